"""Merges what a file, its sidecars and its name say into one record."""

from collections.abc import Sequence

from geofill.core import mark
from geofill.core.errors import InputError
from geofill.core.flags import Flag
from geofill.reading.media.capture_time import agrees, capture_time, repeats
from geofill.reading.media.names import VIDEOS, maker_in, suffix_of
from geofill.reading.media.origin import origin_of
from geofill.reading.media.position import NO_POSITION, hides_own_position, position_of
from geofill.reading.media.record import Record
from geofill.reading.media.tags import Tags, overlaid
from geofill.reading.media.values import has_hour, has_zone, seconds_since
from geofill.reading.media.video_times import start_of_video

_OVERRULED = "an earlier estimate in its sidecar hides its own position: `geofill write` takes that out"
_NOTHING_TO_REPEAT = Flag.NOTHING_TO_REPEAT.value  # most files have it, and a `Flag` is slow to combine


def merge(name: str, own: list[Tags], xmp: list[Tags], others: list[Tags]) -> Record:
    """`own` is from inside the file, `xmp` from its XMP sidecars, and `others` from an export or a clip's log."""
    inside, is_video = overlaid(own), suffix_of(name) in VIDEOS
    if is_video:
        inside.taken = inside.taken or start_of_video(name, next((tags for tags in own if tags.created), inside))
        others = [tags for tags in others if not _is_for_another_still(tags, inside)]
    xmp = [tags for tags in xmp if not _is_for_another_file(tags, name, inside)]
    everything = overlaid([inside, *xmp, *others])
    marks = [tags.mark for tags in (*xmp, *own) if tags.mark]
    problems = [tags.problem for tags in (*own, *xmp, *others) if tags.problem]
    flags, position = everything.flags, NO_POSITION
    try:
        for each in marks:
            mark.check_version(each)
    except InputError as error:
        problems = problems or [str(error)]
        flags |= Flag.UNKNOWN_MARK
    else:
        if everything.position:
            position = position_of(own, xmp, others, marks)
        if xmp and hides_own_position(xmp[0], own, marks):
            problems.append(_OVERRULED)
            flags |= Flag.OVERRULED

    time = capture_time(name, inside, xmp, others, marks)
    # A caption that someone has typed is in XMP, and replaces the one in Exif, which is the first layer.
    words = without_export = overlaid([*xmp, *own[1:], *own[:1]])
    if others:
        words = overlaid([without_export, *others])
        flags |= Flag.EXPORT_WORDS if _words(words) != _words(without_export) else 0
    has_more = bool(inside.problem or any(_words(inside)) or any(tags.packet or tags.extras for tags in own))
    if not has_more:
        flags |= _NOTHING_TO_REPEAT
    if marks and any(_is_incomplete(sidecar, None if time.flags else time.taken, has_more) for sidecar in xmp):
        flags |= Flag.INCOMPLETE_SIDECAR

    return (  # in the order of `FIELDS`
        "; ".join(dict.fromkeys(problems)) or None,
        everything.make or (maker_in(name) if is_video else None),
        everything.model,
        everything.serial,
        time.taken,
        position.source,
        words.title,
        words.description,
        ",".join(words.keywords) or None,
        origin_of(name, own, inside, everything, is_video=is_video),
        everything.live_id,
        time.recorded,
        time.clock,
        position.lat,
        position.lon,
        position.accuracy_m,
        seconds_since(time.taken, position.fix_time) if position.fix_time and has_hour(time.taken) else None,
        int(flags | time.flags | position.flags),
    )


def _words(tags: Tags) -> tuple[str | None, str | None, Sequence[str]]:
    return tags.title, tags.description, tags.keywords


def _is_for_another_file(sidecar: Tags, name: str, inside: Tags) -> bool:
    """`IMG_1.xmp` may be for `IMG_1.CR2` alone, while `IMG_1.JPG` is from another day or camera."""
    if not sidecar.made_for or suffix_of(name) == f".{sidecar.made_for.lower()}":
        return False
    recorded = inside.taken or inside.created
    return not (sidecar.mark or (recorded and sidecar.taken and repeats(sidecar.taken, recorded, inside.created)))


def _is_for_another_still(export: Tags, video: Tags) -> bool:
    """A still's JSON serves its Live Photo's video, but not another video that happens to have its name."""
    if not export.made_for or f".{export.made_for}" in VIDEOS or not export.listed:
        return False
    own = video.taken or video.created
    return bool(own and not agrees(export.listed.time, own))


def _is_incomplete(sidecar: Tags, taken: str | None, file_has_more: bool) -> bool:
    """Whether a sidecar that we wrote may hide what the file says, or lacks the file's time beside our position."""
    if sidecar.is_bare and file_has_more:
        return True
    if not (sidecar.mark and "Latitude" in sidecar.mark and has_hour(taken)) or sidecar.taken:
        return False
    copy = sidecar.mark.get(mark.COPIED_TIME, "")
    return copy != taken and not (taken.endswith("Z") and has_zone(copy))
