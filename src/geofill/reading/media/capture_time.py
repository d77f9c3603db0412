"""Decides when a picture was taken, from what the file, its sidecars, its export and its name say."""

from datetime import datetime
from typing import NamedTuple

from geofill.core import mark
from geofill.core.flags import Flag
from geofill.reading.media.names import time_in
from geofill.reading.media.tags import Listed, ListedTime, Tags, overlaid
from geofill.reading.media.values import has_hour, has_zone, seconds_since, zone_between

_SAME_MOMENT_S = 90  # Apple's table has no seconds, and a Live Photo's video starts before its still


class CaptureTime(NamedTuple):
    """The columns of these names."""

    taken: str | None
    recorded: str | None = None
    clock: str | None = None
    flags: int = 0


def capture_time(name: str, inside: Tags, xmp: list[Tags], others: list[Tags], marks: list[mark.Mark]) -> CaptureTime:
    """The first of: a correction in an XMP sidecar or an export, the file's own time, the export's, and the name's."""
    if not (xmp or others or marks) and (time := inside.taken or inside.created):
        return CaptureTime(time)  # most files
    sidecar, beside = overlaid(xmp), overlaid(others)
    own, listed = inside.taken or beside.taken or inside.created or beside.created, beside.listed
    if sidecar.taken and not (own and repeats(sidecar.taken, own, inside.created)):
        time = sidecar.taken
    elif own:
        if listed and not _was_written(inside, marks) and _corrects(listed, own, inside):
            return CaptureTime(listed.time, own, "given", Flag.EXPORT_TIME)
        time = own
    elif sidecar.created and not listed:
        time = sidecar.created
    else:
        return _listed_or_named(listed, time_in(name))
    return CaptureTime(*mark.corrected_time(time, marks))


def repeats(copy: str, recorded: str, created: str | None) -> bool:
    """Whether a sidecar's time is a copy of the file's, which may have lost its zone or its sub-seconds."""
    if created in (copy, f"{copy}Z"):  # a video's header
        return True
    if not has_zone(copy):
        return recorded.startswith(copy[:19])
    if copy.endswith("Z") and has_zone(recorded):
        return abs(seconds_since(recorded, copy)) < 1
    return copy[:19] == recorded[:19] and (copy.endswith("Z") or copy[-6:] == recorded[-6:])


def agrees(listed: str, own: str) -> bool:
    """Whether an export's time is the file's. Services guess a camera's zone, so UTC may be any zone away."""
    if "T" not in own or "T" not in listed:
        return abs((datetime.fromisoformat(own[:10]) - datetime.fromisoformat(listed[:10])).days) <= 1
    one, other = datetime.fromisoformat(own[:19]), datetime.fromisoformat(listed[:19])
    if not listed.endswith("Z") and not own.endswith("Z"):
        return abs((one - other).total_seconds()) <= _SAME_MOMENT_S
    pairs = [(one, other), (other, one)] if own.endswith("Z") else [(one, other)]
    return any(zone_between(*pair, within_s=_SAME_MOMENT_S) is not None for pair in pairs)


def _was_written(inside: Tags, marks: list[mark.Mark]) -> bool:
    """Whether `write --times` gave the file its time."""
    own = inside.taken or inside.created
    return bool(own and mark.corrected_time(own, marks)[2])


def _listed_or_named(listed: Listed | None, named: str | None) -> CaptureTime:
    """A time in the name beats only the time of an upload."""
    if listed and not (listed.kind is ListedTime.UPLOADED and named and named != listed.time[:10]):
        return CaptureTime(listed.time, flags=Flag.EXPORT_TIME)
    return CaptureTime(named, flags=Flag.NAME_TIME if named else 0)


def _corrects(listed: Listed, own: str, inside: Tags) -> bool:
    """Whether the user has changed the time in the photo service."""
    if listed.kind is ListedTime.UPLOADED or (listed.kind is ListedTime.ORIGINAL and inside.taken):
        return False
    # The service may have read another of the file's times than we do.
    others = list(filter(has_hour, (inside.created, inside.fix_time)))
    if inside.states_offset and listed.time.endswith("Z"):
        # It had no zone to guess, so a shift by whole hours is the user's, unless it took the wall clock for UTC.
        return all(abs(seconds_since(time, listed.time)) > _SAME_MOMENT_S for time in (own, own[:19], *others))
    return not any(agrees(listed.time, time) for time in (own, *others))
