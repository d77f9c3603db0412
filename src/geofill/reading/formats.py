"""Tells tables and tracks from other files."""

import os
from pathlib import Path
from typing import Literal

from geofill.core.errors import InputError
from geofill.reading.tables.read import PARQUET_SUFFIXES
from geofill.reading.tables.yfcc import yfcc_width
from geofill.reading.tracks.detect import format_of, looks_like_a_track
from geofill.reading.tracks.source import ESTIMATE_MARK
from geofill.reading.unpacking import inner_suffix, read_head

_TABLES = (".csv", ".tsv", ".tab", *PARQUET_SUFFIXES)
_TRACKS = (".gpx", ".kml", ".kmz", ".tcx", ".fit", ".nmea", ".nma", ".geojson")
_EITHER = ("", ".txt", ".log", ".json", ".jsonl", ".rec", ".xml")


def role_of(path: str | os.PathLike[str]) -> Literal["table", "track"] | None:
    """For a file that was given as an input."""
    path = Path(path)
    suffix = inner_suffix(path)
    if suffix in _TABLES:
        return "table"
    if suffix in _TRACKS:
        return "track"
    head = _head(path) if suffix in _EITHER else b""
    if yfcc_width(head) or format_of(head) == "csv":
        return "table"
    return "track" if looks_like_a_track(head) else None


def is_track(path: str | os.PathLike[str]) -> bool:
    """For a file that was found in a folder, where a logger's CSV is a track and our own exports are nothing."""
    path = Path(path)
    suffix = inner_suffix(path)
    if suffix not in (*_TRACKS, *_EITHER, ".csv", ".tsv"):
        return False
    head = _head(path)
    return ESTIMATE_MARK.encode() not in head and (suffix in _TRACKS or looks_like_a_track(head))


def _head(path: Path) -> bytes:
    try:
        return read_head(path) if path.is_file() else b""
    except InputError:
        return b""
