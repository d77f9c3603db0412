"""Rewrites the tables that converters make of Google's data, and tables of visits, into a track's plain columns."""

import re
from dataclasses import replace

import polars as pl

from geofill.reading.tables import names
from geofill.reading.tables.raw import RawTable, key_of

_PAIR = r"([-+]?\d+\.\d+)°?\s*[,; ]\s*([-+]?\d+\.\d+)"
_CLOCK_ALONE = r"^\d{1,2}:\d\d(:[\d.]+)?\s?([AaPp][Mm])?$"


def with_plain_positions(table: RawTable) -> RawTable:
    """Gives the table a `lat` and a `lon`, where it has them in another form."""
    if table.find(names.LAT) is not None:
        return table
    if (lat := table.find(names.LAT_E7)) is not None and (lon := table.find(names.LON_E7)) is not None:
        return _with(table, lat=_from_e7(lat), lon=_from_e7(lon))
    if (pairs := table.find(names.LAT_LON)) is not None:
        text = pairs.cast(pl.String)
        return _with(table, lat=text.str.extract(_PAIR, 1), lon=text.str.extract(_PAIR, 2))
    if (lat := table.find(names.START_LAT)) is not None and (lon := table.find(names.START_LON)) is not None:
        return _with(table, lat=lat, lon=lon)
    return table


def end_positions(table: RawTable) -> tuple[pl.Series, pl.Series] | None:
    """Of a table whose rows are journeys."""
    lat, lon = table.find(names.END_LAT), table.find(names.END_LON)
    return None if lat is None or lon is None else (lat, lon)


def span_columns(table: RawTable) -> tuple[pl.Series, pl.Series | None] | None:
    """When each row starts and ends, with its date joined on where that stands in a column of its own."""
    start = _dated(table, names.START, (*names.START_DATE, *names.DATE))
    end = _dated(table, names.END, (*names.END_DATE, *names.START_DATE, *names.DATE))
    return None if start is None else (start, end)


def with_last_names(table: RawTable) -> RawTable:
    """Flattened JSON repeats a name under several parents, as in `activity.0.timestamp`. The outermost stays."""
    depths = {name: len(re.findall(r"[./]|__", name)) for name in table.cells.columns}
    outermost = {key_of(name): name for name in sorted(depths, key=depths.__getitem__)[::-1]}
    nested = [name for name, depth in depths.items() if depth and outermost[key_of(name)] != name]
    return replace(table, cells=table.cells.drop(nested))


def _dated(table: RawTable, time_names: tuple[str, ...], date_names: tuple[str, ...]) -> pl.Series | None:
    time = table.find(time_names)
    if time is None:
        return table.find(date_names[:1])
    text = time.cast(pl.String)
    if text.str.contains(_CLOCK_ALONE).any() and (day := table.find(date_names)) is not None:
        return (day.cast(pl.String) + " " + text).alias(time.name)
    return time


def _from_e7(values: pl.Series) -> pl.Series:
    """Some exports wrote negative numbers as unsigned ones."""
    return ((values.cast(pl.Float64, strict=False) + 2**31) % 2**32 - 2**31) / 1e7


def _with(table: RawTable, **columns: pl.Series) -> RawTable:
    return replace(table, cells=table.cells.with_columns(**columns))
