"""Tells tables and tracks from other files."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from geofill.core.errors import InputError
from geofill.reading.archives import is_zip, refuse_packed_photos
from geofill.reading.tables.read import PARQUET_SUFFIXES
from geofill.reading.tables.workbooks import WORKBOOK_SUFFIXES
from geofill.reading.tables.yfcc import yfcc_width
from geofill.reading.tracks.detect import EITHER_SUFFIXES, TRACK_SUFFIXES, Format, format_of, looks_like_a_track
from geofill.reading.unpacking import InputFile, inner_suffix, read_head

_TABLES = (".csv", ".tsv", ".tab", *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES)


def role_of(path: str | os.PathLike[str]) -> Literal["table", "track"] | None:
    """For a file that was given as an input. Refuses an archive of photos."""
    path = Path(path)
    suffix = inner_suffix(path)
    refuse_packed_photos(path)
    if suffix in _TABLES:
        return "table"
    if suffix in TRACK_SUFFIXES or is_zip(path):
        return "track"
    head = b""
    with suppress(InputError):
        head = read_head(InputFile(path)) if suffix in EITHER_SUFFIXES else b""
    if yfcc_width(head) or format_of(head) is Format.CSV:
        return "table"
    return "track" if looks_like_a_track(head) else None
