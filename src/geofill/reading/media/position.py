"""Chooses a file's position from its own tags, its sidecars and its export, and says where it came from."""

import math
from typing import NamedTuple

from geofill.core import mark
from geofill.core.flags import Flag
from geofill.reading.media.tags import Tags


class Position(NamedTuple):
    source: str | None = None
    """`fix`, `user` or `estimate`."""
    lat: float | None = None
    lon: float | None = None
    accuracy_m: float | None = None
    fix_time: str | None = None
    flags: int = 0


NO_POSITION = Position()


def position_of(own: list[Tags], xmp: list[Tags], others: list[Tags], marks: list[mark.Mark]) -> Position:
    """The first that is not geofill's estimate: from an XMP sidecar, else the file, else another sidecar.

    An XMP sidecar that only repeats the file's position is passed over.
    """
    inside = [_classified(tags, tags.position, marks, replaces=_was_placed(own)) for tags in own if tags.position]
    has_own = any(position.source != "estimate" for position in inside)
    known = [tags.position for tags in own if tags.position]
    found = [
        _classified(tags, tags.position, marks, replaces=has_own or _was_placed([tags, *own]))
        for tags in xmp
        if tags.position and not any(mark.same_position(*tags.position, *position) for position in known)
    ]
    found += inside + [_classified(tags, tags.position, marks, replaces=False) for tags in others if tags.position]
    return min(found, key=lambda position: position.source == "estimate", default=NO_POSITION)


def hides_own_position(sidecar: Tags, own: list[Tags], marks: list[mark.Mark]) -> bool:
    """Whether the sidecar holds an estimate, and the file something better. Photo programs would show the estimate."""
    if not (sidecar.position and sidecar.mark and mark.is_estimate(*sidecar.position, [sidecar.mark])):
        return False
    return any(tags.position and not mark.is_estimate(*tags.position, marks) for tags in own)


def _was_placed(layers: list[Tags]) -> bool:
    """Whether geofill has written a position into any of them."""
    return any(tags.mark and "Latitude" in tags.mark for tags in layers)


def _classified(tags: Tags, position: tuple[float, float], marks: list[mark.Mark], *, replaces: bool) -> Position:
    """`replaces`: there was another position before, so this one is the user's unless it is geofill's."""
    source, radius = mark.source_of(*position, marks)
    if source == "estimate":
        return Position(source, *mark.as_written(*position, marks), radius)
    if radius:
        return Position(source, *position, radius)
    accuracy_m = tags.accuracy_m if tags.accuracy_m and 0 < tags.accuracy_m < math.inf else None
    flags = Flag.EXPORT_POSITION if tags.from_export else 0
    if tags.is_sidecar and not any(mark.repeats(each, *position) for each in marks):
        flags |= Flag.UNMARKED_SIDECAR
    if replaces or tags.by_hand:
        return Position("user", *position, accuracy_m if tags.from_export else None, flags=flags)
    return Position("fix", *position, accuracy_m, tags.fix_time, flags)
