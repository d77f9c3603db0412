"""All that is kept of one media file. Plain tuples, because millions cross between processes and into SQLite."""

READER = 2
"""Raise it when a reader learns something, so that catalogued files are read again."""

TEXTS = (
    *("problem", "make", "model", "serial", "taken", "source", "title", "description", "tags"),
    *("origin", "live_id", "recorded", "clock"),
)
NUMBERS = ("lat", "lon", "accuracy_m")

Record = tuple[str | float | None, ...]
"""`TEXTS`, then `NUMBERS`."""

OVERRULED = "an earlier estimate in its sidecar hides its own position: `geofill write` takes that out"
_CANNOT_BE_READ = "cannot be read: "


def failed(problem: str) -> Record:
    return (problem, *[None] * (len(TEXTS) + len(NUMBERS) - 1))


def cannot_be_read(error: OSError) -> str:
    return f"{_CANNOT_BE_READ}{error.strerror or error}"


def is_lasting(problem: str | None) -> bool:
    """A disk or a permission can come right without the file changing."""
    return problem is None or _CANNOT_BE_READ not in problem
