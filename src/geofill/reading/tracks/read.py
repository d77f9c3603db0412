"""A track file in, track points out."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import polars as pl

from geofill.core.errors import InputError
from geofill.core.items import TRACK_POINTS
from geofill.core.paths import path_to_text
from geofill.reading.tables.frames import read_parquet
from geofill.reading.tables.sheet import CellError
from geofill.reading.tracks.detect import Format, format_of
from geofill.reading.tracks.fit import read_fit
from geofill.reading.tracks.gpx import read_gpx, read_tcx
from geofill.reading.tracks.json_tracks import read_json, read_json_lines
from geofill.reading.tracks.kml import read_kml
from geofill.reading.tracks.logger_csv import points_of_sheet, read_csv_track
from geofill.reading.tracks.nmea import read_nmea
from geofill.reading.unpacking import read_head

_READERS: dict[Format, Callable[[Path], pl.DataFrame]] = {
    "gpx": read_gpx,
    "kml": read_kml,
    "tcx": read_tcx,
    "fit": read_fit,
    "nmea": read_nmea,
    "json": read_json,
    "json_lines": read_json_lines,
    "csv": read_csv_track,
}
# Receivers that have not yet found the time write 1970, or 1901 or 1899, which are zero by other counts.
_EARLIEST, _LATEST = datetime(1971, 1, 1), datetime(2100, 1, 1)


def read_track(path: str | os.PathLike[str], *, named: bool) -> pl.DataFrame:
    """`TRACK_POINTS` in order of time, at least one. Otherwise an `InputError` gives the cause."""
    path = Path(path)
    try:
        points = _read_points(path)
    except CellError as error:
        raise InputError(f"{path}: {error}") from None
    if points.is_empty():
        raise InputError(f"{path}: no points: nothing in it has a position")
    timed = points.filter(pl.col("time").is_between(_EARLIEST, _LATEST))
    if timed.is_empty():
        years = points["time"].drop_nulls().dt.year()
        cause = (
            f"are dated {years[0]}, by a clock that was not set" if len(years) else "do not say when they were recorded"
        )
        raise InputError(f"{path}: no times: its {len(points):,} points {cause}")
    return _in_order(timed).with_columns(track=pl.lit(path_to_text(path.name)), named=named).select(*TRACK_POINTS)


def _read_points(path: Path) -> pl.DataFrame:
    head = read_head(path)
    if not head.strip():
        raise InputError(f"{path}: no points: the file is empty")
    if head.startswith(b"PAR1"):
        return points_of_sheet(read_parquet(path))
    if found := format_of(head):
        return _READERS[found](path)
    raise InputError(
        f"{path}: not a track: geofill reads GPX, KML, KMZ, TCX, FIT, NMEA, GeoJSON, CSV and Google Timeline"
    )


def _in_order(points: pl.DataFrame) -> pl.DataFrame:
    """Of passing points at one moment, such as NMEA's two sentences for a fix, the most accurate stays."""
    if not points["time"].is_sorted():
        points = points.sort("time", maintain_order=True)
    shared = (pl.col("time") == pl.col("time").shift()) | (pl.col("time") == pl.col("time").shift(-1))
    repeats = points.with_row_index().filter(shared).sort("accuracy_m", nulls_last=True, maintain_order=True)
    spare = repeats.filter(~pl.struct("time", "until").is_first_distinct())["index"]
    return points.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(spare.implode())) if len(spare) else points
