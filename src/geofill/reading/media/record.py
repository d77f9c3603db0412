"""All that is kept of one media file. Plain tuples, because millions cross between processes and into SQLite."""

import math

from geofill.core.flags import Flag
from geofill.reading.media.tags import Problem

READER = 7
"""Raise it when a reader learns something, so that catalogued files are read again."""

TEXTS = (
    *("problem", "make", "model", "serial", "taken", "source", "title", "description", "tags"),
    *("origin", "live_id", "recorded", "clock"),
)
NUMBERS = ("lat", "lon", "accuracy_m", "fix_age_s", "flags")

FIELDS = (*TEXTS, *NUMBERS)
_NOT_PLAIN = ("problem", "source", "title", "description", "tags", "recorded")

Record = tuple[str | float | None, ...]
"""The values of `FIELDS`."""


def failed(problem: Problem) -> Record:
    return (problem.text, *[None] * (len(FIELDS) - 2), int(problem.flags))


def is_lasting(record: Record) -> bool:
    """Whether reading the unchanged file again would give the same."""
    return not int(record[-1] or 0) & Flag.INACCESSIBLE.value


def with_estimate(record: Record, lat: float, lon: float, radius_m: float | None, *, inside: bool) -> Record | None:
    """What a file without sidecars will read as, once an estimate is inside it or in a new sidecar.

    `None` unless that is plain: where it has words, a sidecar may join or respell them.
    """
    fields: dict[str, str | float | None] = dict(zip(FIELDS, record, strict=True))
    if any(map(fields.get, _NOT_PLAIN)) or fields["flags"] not in (0, Flag.NOTHING_TO_REPEAT):
        return None
    if "T" not in str(fields["taken"]):  # its sidecar will look like an incomplete one
        return None
    # Rounded as our XMP tags hold them.
    fields.update(lat=round(lat, 7), lon=round(lon, 7), accuracy_m=radius_m and float(math.ceil(radius_m)))
    fields.update(source="estimate", flags=0 if inside else fields["flags"])
    return tuple(fields.values())
