"""Decides between what a file, its sidecars and its name say."""

import math
import re
from collections.abc import Sequence
from datetime import datetime

from geofill.core import mark
from geofill.core.errors import InputError
from geofill.core.flags import Flag
from geofill.reading.media.names import VIDEOS, maker_in, origin_in, suffix_of, time_in
from geofill.reading.media.record import Record
from geofill.reading.media.tags import Tags
from geofill.reading.media.values import has_zone, seconds_since
from geofill.reading.media.video_times import start_of_video

Position = tuple[str | None, float | None, float | None, float | None, str | None]
"""Source, latitude, longitude, accuracy, and the receiver's time."""

_NOWHERE: Position = (None, None, None, None, None)
_OVERRULED = "an earlier estimate in its sidecar hides its own position: `geofill write` takes that out"
# What cameras put in the description when the photographer has said nothing.
_NO_DESCRIPTION = re.compile(
    r"[A-Z ]*DIGITAL (STILL )?CAMERA|SONY DSC|SAMSUNG( [A-Z ]+)?|DCIM\\.*|\w+_PICTURE|LEAD Technologies.*|Exif_JPEG.*"
    r"|(?i:default|smart|dav|cof|mde|rbt|rpt|sdr|hdr|oznor|ptr|edf|btr|bty|qrf|smacap_\w+)"
)
_SCANNER = re.compile(r"scan|noritsu|perfection|opticfilm|plustek|^sp-?(500|[123]000)|fastfoto|^ff-6[48]0|^ls-\d+")


def merge(name: str, own: list[Tags], xmp: list[Tags], others: list[Tags]) -> Record:
    """`own` is from inside the file, `xmp` from its XMP sidecars, and `others` from Takeout and subtitles."""
    inside, is_video = _overlaid(own), suffix_of(name) in VIDEOS
    if is_video and not inside.taken:
        inside.taken = start_of_video(name, next((tags for tags in own if tags.created), inside))
    xmp = [tags for tags in xmp if not _is_anothers(tags, name, inside)] if xmp else xmp
    everything = _overlaid([inside, *xmp, *others]) if xmp or others else inside
    # A caption that someone has typed is in XMP, and replaces the one in Exif.
    words = _overlaid([*xmp, *own[1:], *own[:1], *others]) if len(own) > 1 or xmp else everything
    marks = [tags.mark for tags in (*xmp, *own) if tags.mark]
    taken = _capture_time(inside, xmp, others) or time_in(name)
    problems = [tags.problem for tags in (*own, *xmp, *others) if tags.problem] if everything.problem else []
    flags = everything.flags
    try:
        for one in marks:
            mark.check_version(one)
        source, *position, fix_time = _position(own, xmp, others, marks) if everything.position else _NOWHERE
        if xmp and _hides_a_position(xmp[0], own, marks):
            problems.append(_OVERRULED)
            flags |= Flag.OVERRULED
    except InputError as error:
        source, *position, fix_time = _NOWHERE
        problems = problems or [str(error)]
        flags |= Flag.UNKNOWN_MARK
    taken, recorded, clock = mark.corrected_time(taken, marks) if taken and marks else (taken, None, None)
    return (
        "; ".join(dict.fromkeys(problems)) or None,
        everything.make or (maker_in(name) if is_video else None),
        everything.model,
        everything.serial,
        taken,
        source,
        words.title,
        None if words.description and _NO_DESCRIPTION.fullmatch(words.description) else words.description,
        ",".join(words.keywords) or None,
        _origin(name, inside, everything, is_video),
        everything.live_id,
        recorded,
        clock,
        *position,
        seconds_since(taken, fix_time) if fix_time and taken and "T" in taken else None,
        int(flags),
    )


def _is_anothers(sidecar: Tags, name: str, inside: Tags) -> bool:
    """`IMG_1.xmp` may be for `IMG_1.CR2` alone, while `IMG_1.JPG` is from another day or camera."""
    if not sidecar.made_for or suffix_of(name) == f".{sidecar.made_for.lower()}":
        return False
    recorded = inside.taken or inside.created
    return not (sidecar.mark or (recorded and sidecar.taken and _repeats(sidecar.taken, recorded, inside.created)))


def _overlaid(layers: Sequence[Tags]) -> Tags:
    """Each field from the first layer that has it."""
    if len(layers) == 1:
        return layers[0]
    top = Tags()
    for tags in reversed(layers):
        top.taken, top.created = tags.taken or top.taken, tags.created or top.created
        top.make, top.model, top.serial = tags.make or top.make, tags.model or top.model, tags.serial or top.serial
        top.title, top.description = tags.title or top.title, tags.description or top.description
        top.keywords, top.origin = tags.keywords or top.keywords, tags.origin or top.origin
        top.position, top.live_id = tags.position or top.position, tags.live_id or top.live_id
        top.problem, top.flags = tags.problem or top.problem, tags.flags | top.flags
    return top


def _capture_time(inside: Tags, xmp: list[Tags], others: list[Tags]) -> str | None:
    if not (xmp or others):
        return inside.taken or inside.created
    sidecar, other = _overlaid(xmp), _overlaid(others)
    # Google's time is better than one of saving or encoding, but worse than a camera's wall clock.
    wall_clock = inside.created if inside.created and not has_zone(inside.created) else None
    recorded = inside.taken or other.taken or wall_clock or other.created or inside.created
    if sidecar.taken and not (recorded and _repeats(sidecar.taken, recorded, inside.created)):
        return sidecar.taken
    return recorded or sidecar.created


def _repeats(copy: str, recorded: str, created: str | None) -> bool:
    """Programs copy a file's time into the sidecar, and lose its zone or its sub-seconds on the way."""
    if created in (copy, f"{copy}Z"):  # a video's header
        return True
    if not has_zone(copy):
        return recorded.startswith(copy[:19])
    if copy.endswith("Z") and has_zone(recorded):
        return abs((datetime.fromisoformat(copy) - datetime.fromisoformat(recorded)).total_seconds()) < 1
    return copy[:19] == recorded[:19] and (copy.endswith("Z") or copy[-6:] == recorded[-6:])


def _position(own: list[Tags], xmp: list[Tags], others: list[Tags], marks: list[mark.Mark]) -> Position:
    """The first that is not our own estimate. A sidecar that only repeats the file's position adds nothing."""
    inside = [_judged(tags, tags.position, marks, _is_marked(own)) for tags in own if tags.position]
    overrules = any(source != "estimate" for source, *_ in inside)
    known = [tags.position for tags in own if tags.position]
    found = [
        _judged(tags, tags.position, marks, overrules or _is_marked([tags, *own]))
        for tags in xmp
        if tags.position and not any(mark.same_position(*tags.position, *position) for position in known)
    ]
    found += inside + [_judged(tags, tags.position, marks, False) for tags in others if tags.position]
    return next((position for position in found if position[0] != "estimate"), found[0])


def _hides_a_position(sidecar: Tags, own: list[Tags], marks: list[mark.Mark]) -> bool:
    """Photo programs prefer the sidecar, also where the file has since been given something better."""
    if not (sidecar.position and sidecar.mark and mark.is_estimate(*sidecar.position, [sidecar.mark])):
        return False
    return any(tags.position and not mark.is_estimate(*tags.position, marks) for tags in own)


def _is_marked(layers: list[Tags]) -> bool:
    return any(tags.mark and "Latitude" in tags.mark for tags in layers)


def _judged(tags: Tags, position: tuple[float, float], marks: list[mark.Mark], replaced: bool) -> Position:
    """`replaced`: a position stood here before, so one that is not ours was put here by the user."""
    source, radius = mark.source_of(*position, marks)
    if source == "estimate":
        return source, *position, radius, None
    if replaced or tags.by_hand:
        return "user", *position, None, None
    accuracy_m = tags.accuracy_m if tags.accuracy_m and 0 < tags.accuracy_m < math.inf else None
    return "fix", *position, accuracy_m, tags.fix_time


def _origin(name: str, inside: Tags, everything: Tags, is_video: bool) -> str | None:
    if found := everything.origin or origin_in(name):
        return found
    if everything.make or everything.model:
        scanner = _SCANNER.search((everything.model or "").lower()) or _SCANNER.search((everything.make or "").lower())
        return "scan" if scanner else None
    from_a_camera = inside.taken or inside.position or (is_video and inside.created)
    return None if from_a_camera or inside.problem else "download"
