"""All that is kept of one media file. Plain tuples, because millions cross between processes and into SQLite."""

from geofill.core.flags import Flag
from geofill.reading.media.tags import Problem

READER = 5
"""Raise it when a reader learns something, so that catalogued files are read again."""

TEXTS = (
    *("problem", "make", "model", "serial", "taken", "source", "title", "description", "tags"),
    *("origin", "live_id", "recorded", "clock"),
)
NUMBERS = ("lat", "lon", "accuracy_m", "fix_age_s", "flags")

Record = tuple[str | float | None, ...]
"""`TEXTS`, then `NUMBERS`."""


def failed(problem: Problem) -> Record:
    return (problem.text, *[None] * (len(TEXTS) + len(NUMBERS) - 2), int(problem.flags))


def is_lasting(record: Record) -> bool:
    """Whether reading the unchanged file again would give the same."""
    flags = record[-1]
    return not (flags and Flag.INACCESSIBLE in Flag(int(flags)))
