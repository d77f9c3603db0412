"""Tracks in JSON. Each record is told by its own keys, so the kinds can share a file."""

from collections.abc import Iterable
from typing import Any

import msgspec
import polars as pl

from geofill.reading.tracks import geojson, google
from geofill.reading.tracks.json_stream import record_batches
from geofill.reading.tracks.points import POINTS, to_points
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile, whole_lines

_COLUMNS = pl.Schema(
    {"time": pl.String(), **dict.fromkeys(("lat", "lon", "altitude_m", "accuracy_m"), pl.Float64())}
    | {"until": pl.String(), "device": pl.Float32()}
)


def read_json(file: InputFile) -> pl.DataFrame:
    return google.without_devices_left_behind(_gather(record_batches(file))).select(*POINTS)


def read_json_lines(file: InputFile) -> pl.DataFrame:
    """One record a line, after any other text: OwnTracks Recorder puts the time and a label first."""
    return _gather(map(_decode_each, map(bytes.splitlines, whole_lines(track_blocks(file))))).select(*POINTS)


def _decode_each(lines: list[bytes]) -> list[Any]:
    records = []
    for line in lines:
        try:
            records.append(msgspec.json.decode(line[line.index(b"{") :]))
        except ValueError, msgspec.DecodeError, RecursionError:
            continue
    return records


def _gather(batches: Iterable[list[Any]]) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={**POINTS, "device": _COLUMNS["device"]})]
    for records in batches:
        if rows := _rows(records):
            raw = map(_column, _COLUMNS.items(), zip(*rows, strict=True), strict=False)
            parts.append(to_points(pl.DataFrame(list(raw))))
    return pl.concat(parts)


def _rows(records: list[Any]) -> list[google.Row]:
    rows: list[google.Row] = []
    for record in records:
        try:
            if "latitudeE7" in record:
                rows.append(google.e7_row(record))
            elif "geometry" in record:
                rows += geojson.feature_rows(record)
            elif "placeVisit" in record or "activitySegment" in record:
                rows += google.semantic_rows(record)
            elif "startTime" in record:
                rows += google.segment_rows(record)
            elif "position" in record or "rawSignal" in record:
                rows.append(google.signal_row(record))
            elif "lat" in record or "latitude" in record:
                rows.append(geojson.point_row(record))
        except LookupError, TypeError, ValueError, AttributeError, OverflowError:
            continue  # exports are full of records that lack a position, such as Wi-Fi scans
    return rows


def _column(field: tuple[str, pl.DataType], cells: tuple[Any, ...]) -> pl.Series:
    try:
        return pl.Series(field[0], cells, field[1])
    except TypeError, OverflowError:  # numbers written as text, and times as numbers
        return pl.Series(field[0], [None if cell is None else str(cell) for cell in cells]).cast(field[1], strict=False)
