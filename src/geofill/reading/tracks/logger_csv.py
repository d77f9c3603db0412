"""Tracks as CSV, from apps and from GPS loggers."""

import re
from pathlib import Path

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tables import names
from geofill.reading.tables.delimited import read_delimited
from geofill.reading.tables.numbers import (
    check_positions,
    has_decimal_comma,
    position_columns,
    read_metres,
    read_positions,
)
from geofill.reading.tables.read import estimated_rows
from geofill.reading.tables.sheet import CellError, Sheet, refuse_unread
from geofill.reading.tables.times import read_times, time_column, without_zero_dates
from geofill.reading.tracks.points import to_points
from geofill.reading.tracks.source import MAX_GB, METRES_PER_HDOP
from geofill.runtime.progress import notices

_START_IN_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_\[(\d\d)-(\d\d)-(\d\d)\]")


def read_csv_track(path: Path) -> pl.DataFrame:
    return points_of_sheet(read_delimited(path, MAX_GB))


def points_of_sheet(sheet: Sheet) -> pl.DataFrame:
    """A row that cannot be read is left out, with a notice: loggers leave half a line when their battery dies."""
    if (columns := position_columns(sheet)) is None:
        raise InputError(f"{sheet.name}: no points: there are no columns for latitude and longitude")
    with sheet.naming_rows():
        raw = read_positions(sheet, columns)
        if (written := _written_times(sheet)) is None:
            raise InputError(f"{sheet.name}: no times: there is no column for the date and time")
        raw = raw.with_columns(time=read_times(written))
        if (altitude := sheet.find(names.ALTITUDE)) is not None:
            metres = read_metres(altitude, decimal_comma=has_decimal_comma(columns[0]))
            raw = raw.with_columns(altitude_m=metres * (0.3048 if re.search("feet|ft", altitude.name) else 1))
        if "accuracy_m" not in raw.columns and (hdop := sheet.find(["hdop"])) is not None:
            raw = raw.with_columns(accuracy_m=read_metres(hdop) * METRES_PER_HDOP)
        estimated = estimated_rows(sheet)
    try:
        check_positions(columns, raw)
        refuse_unread(written, raw["time"], "is not a date and time")
    except CellError as error:
        notices.warning("%s; left out", sheet.describe(error))
    estimated |= _says(sheet, ["source"], "^estimate")
    if estimated.any() and (estimated | raw["lat"].is_null()).all():
        raise InputError(f"{sheet.name}: holds geofill's own estimates, which are never taken for a track")
    points = to_points(
        raw.filter(~estimated & ~_says(sheet, ["valid", "fix", "fixmode"], "^(no ?fix|none|invalid|v)$"))
    )
    return points.with_columns(local=False) if _is_logger_time(sheet, written) else points


def _written_times(sheet: Sheet) -> pl.Series | None:
    # DJI's flight logs count seconds from the local time in the file's name.
    elapsed = [values for values in sheet.cells if values.name.lower() == "time(seconds)"]
    if elapsed and (start := _START_IN_NAME.search(Path(sheet.name).name)):
        began = pl.lit("{}T{}:{}:{}".format(*start.groups())).str.to_datetime(time_unit="us", strict=False)
        micros = (pl.lit(read_metres(elapsed[0])) * 1e6).round().cast(pl.Int64, strict=False)
        return pl.select(time=began + pl.duration(microseconds=micros)).to_series()
    written = time_column(sheet)
    return None if written is None else without_zero_dates(written)


def _is_logger_time(sheet: Sheet, times: pl.Series) -> bool:
    """Loggers that number their rows and say why each was recorded (`RCR`, `TAG`) write the satellites' time."""
    is_logger = sheet.find(["index"]) is not None and sheet.find(["rcr", "tag"]) is not None
    return is_logger and "local" not in times.name.lower()


def _says(sheet: Sheet, column: list[str], pattern: str) -> pl.Series:
    if (values := sheet.find(column)) is None:
        return pl.repeat(False, sheet.cells.height, eager=True)
    return values.cast(pl.String).str.to_lowercase().str.contains(pattern).fill_null(False)
