"""What to change in a file that has been edited since a write, so that only what the write put in goes."""

import math

from geofill.core import mark
from geofill.metadata import fields as names
from geofill.metadata.fields import Changes, Fields, number, positions_in, same_value
from geofill.writing.tags import differing
from geofill.writing.time_tags import holds_a_copy


def take_back(present: Fields, before: Fields, after: Fields) -> tuple[Changes, bool]:
    """The changes, and whether a later write of ours has replaced part of this one."""
    changed = {name for name in {*before, *after} if not same_value(name, before.get(name), after.get(name))}
    untouched = {name for name in changed if same_value(name, present.get(name), after.get(name))}
    back: set[str] = set()
    gone: set[str] = set()
    superseded = False

    if not changed.isdisjoint((*names.ABOUT_POSITION, *names.MARKS_OF_POSITION)):
        if _has_another_mark(present, after, names.MARKS_OF_POSITION):
            superseded = True
        else:
            back |= untouched.intersection(names.PLACE)
            for altitude, side in zip(names.ALTITUDE[::2], names.ALTITUDE[1::2], strict=True):
                back |= {altitude, side} if altitude in untouched else set()
            if _is_in_place(present, after):
                # Every set of coordinates, as other programs copy ours from Exif to XMP.
                back |= {*names.COORDINATES, *names.PROVENANCE, *names.MARKS_OF_POSITION}
                back |= changed.intersection(names.BESIDE_COORDINATES)
            else:
                gone |= {*names.MARKS_OF_POSITION, *untouched.intersection(names.PROVENANCE)}

    dates = changed.intersection((*names.ABOUT_TIME, *names.MARK_TIME, names.MARK_COPIED_TIME))
    if dates and dates <= {names.SIDECAR_TIME, names.MARK_COPIED_TIME}:  # only repeated, beside a position
        back |= dates if holds_a_copy(present) and not superseded else set()
        gone |= set() if holds_a_copy(present) else {names.MARK_COPIED_TIME}
    elif dates and _has_another_mark(present, after, names.MARK_TIME):
        superseded = True
    elif dates.intersection(present) <= untouched:
        back |= dates
    else:
        gone |= set(names.MARK_TIME)
    back |= untouched.intersection(names.WORDS)

    wanted = {name: _usable(name, before.get(name)) for name in sorted(back)} | dict.fromkeys(gone)
    return differing(wanted, present), superseded


def _has_another_mark(present: Fields, after: Fields, marks: tuple[str, ...]) -> bool:
    return marks[0] in present and any(present.get(name) != after.get(name) for name in marks)


def _is_in_place(present: Fields, after: Fields) -> bool:
    written = positions_in(after)
    return all(any(mark.same_position(*now, *then) for then in written) for now in positions_in(present))


def _usable(name: str, value: str | None) -> str | None:
    """A blank or a 0/0 that stood there before is not worth making again."""
    return None if not value or (name in names.NUMERIC and not math.isfinite(number(value))) else value
