"""Tracks as tables, from apps, GPS loggers and spreadsheets: passing points, visits or journeys."""

import re
from pathlib import Path

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.media.fix_quality import METRES_PER_DOP
from geofill.reading.tables import names
from geofill.reading.tables.numbers import (
    check_positions,
    has_decimal_comma,
    position_columns,
    read_degrees,
    read_metres,
    read_positions,
)
from geofill.reading.tables.raw import CellError, RawTable, refuse_unread
from geofill.reading.tables.read import estimated_rows, read_raw
from geofill.reading.tables.times import read_times, time_column, without_zero_dates
from geofill.reading.tracks.points import to_points
from geofill.reading.tracks.source import MAX_GB
from geofill.reading.tracks.table_layouts import end_positions, span_columns, with_last_names, with_plain_positions
from geofill.reading.unpacking import InputFile

_START_IN_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_\[(\d\d)-(\d\d)-(\d\d)\]")
_IN_FEET = re.compile("feet|ft", re.IGNORECASE)


def read_table_track(file: InputFile) -> pl.DataFrame:
    """A row that cannot be read is left out, with a notice: loggers leave half a line when their battery dies."""
    table = with_plain_positions(with_last_names(read_raw(file, MAX_GB)))
    if (columns := position_columns(table)) is None:
        raise InputError(f"{table.name}: no points: there are no columns for latitude and longitude")
    with table.naming_rows():
        raw = read_positions(table, columns)
        written, ended = _written_times(table), None
        if (span := span_columns(table)) and (span[1] is not None or written is None):
            written, ended = span
        if written is None:
            raise InputError(f"{table.name}: no times: there is no column for the date and time")
        raw = raw.with_columns(time=read_times(written), until=None if ended is None else read_times(ended))
        if (altitude := table.find(names.ALTITUDE)) is not None:
            metres = read_metres(altitude, decimal_comma=has_decimal_comma(columns[0]))
            raw = raw.with_columns(altitude_m=metres * (0.3048 if _IN_FEET.search(altitude.name) else 1))
        if "accuracy_m" not in raw.columns and (hdop := table.find(["hdop"])) is not None:
            raw = raw.with_columns(accuracy_m=read_metres(hdop) * METRES_PER_DOP)
        estimated = estimated_rows(table)
    try:
        check_positions(columns, raw)
        refuse_unread(written, raw["time"], "is not a date and time")
    except CellError as error:
        file.warnings.append(f"{table.describe(error)}; left out")
    estimated |= _rows_matching(table, ["source"], "^estimate")
    if estimated.any() and (estimated | raw["lat"].is_null()).all():
        raise InputError(f"{table.name}: holds geofill's own estimates, which are never taken for a track")
    usable = ~estimated & ~_rows_matching(table, ["valid", "fix", "fixmode"], "^(no ?fix|none|invalid|false|v)$")
    points = to_points(_with_ends_of_journeys(table, raw, usable))
    return points.with_columns(local=False) if _is_utc(table, written) else points


def _with_ends_of_journeys(table: RawTable, raw: pl.DataFrame, usable: pl.Series) -> pl.DataFrame:
    """A row that ends somewhere else is two passing points, and no visit."""
    raw = raw.with_columns(pl.col("until").cast(pl.String))
    if (ends := end_positions(table)) is None:
        return raw.filter(usable)
    lat, lon = read_degrees(ends[0], "NS"), read_degrees(ends[1], "EW")
    moved = ((lat != raw["lat"]) | (lon != raw["lon"])).fill_null(False)
    passing = raw.with_columns(until=pl.when(~moved).then("until"))
    arrivals = passing.with_columns(time=raw["until"], lat=lat, lon=lon).filter(usable & moved)
    return pl.concat([passing.filter(usable), arrivals])


def _written_times(table: RawTable) -> pl.Series | None:
    # DJI's flight logs count seconds from the local time in the file's name.
    elapsed = [values for values in table.cells if values.name.lower() == "time(seconds)"]
    if elapsed and (start := _START_IN_NAME.search(Path(table.name).name)):
        began = pl.lit("{}T{}:{}:{}".format(*start.groups())).str.to_datetime(time_unit="us", strict=False)
        micros = (pl.lit(read_metres(elapsed[0])) * 1e6).round().cast(pl.Int64, strict=False)
        return pl.select(time=began + pl.duration(microseconds=micros)).to_series()
    written = time_column(table)
    if written is not None and table.find(["poslat"]) is not None:  # POS systems put the day first
        written = written.cast(pl.String).str.replace_all("/", ".")
    return None if written is None else without_zero_dates(written)


def _is_utc(table: RawTable, times: pl.Series) -> bool:
    """Loggers that number their rows and say why each was recorded (`RCR`, `TAG`) write the satellites' time.

    So do columns named `GPS…`, and the converter of Google's data that has `DetectedActivties`, spelled so.
    """
    is_logger = table.find(["index"]) is not None and table.find(["rcr", "tag"]) is not None
    is_logger = is_logger or times.name.lower().startswith("gps") or table.find(["detectedactivties"]) is not None
    return is_logger and "local" not in times.name.lower()


def _rows_matching(table: RawTable, column: list[str], pattern: str) -> pl.Series:
    if (values := table.find(column)) is None:
        return pl.repeat(False, table.cells.height, eager=True)
    return values.cast(pl.String).str.to_lowercase().str.contains(pattern).fill_null(False)
