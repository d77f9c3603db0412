"""The bytes of a track file, within the limits, and never those of our own estimates."""

from collections.abc import Iterator

from geofill.core.errors import InputError
from geofill.reading.unpacking import InputFile, read_blocks

ESTIMATE_MARK = "position estimated by geofill"
"""Stands in every estimated point that we export, where it survives conversion by other programs."""

MAX_GB = 0.5
MAX_JSON_GB = 5
MAX_DEPTH = 256  # libxml2's own limit, which JSON shares


def track_blocks(file: InputFile, limit_gb: float = MAX_GB) -> Iterator[bytes]:
    mark, seam = ESTIMATE_MARK.encode(), b""
    for block in read_blocks(file, limit_gb):
        if mark in block or mark in seam + block[: len(mark)]:
            raise InputError(f"{file}: holds geofill's own estimates, which are never taken for a track")
        seam = block[-len(mark) :]
        yield block
