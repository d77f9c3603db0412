"""Parquet files and data frames, which bring their own types. Only the columns that mean something are read."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tables.names import KNOWN
from geofill.reading.tables.raw import RawTable, key_of
from geofill.reading.tables.vectors import is_vector_type

_FRAME = "the data frame"


def read_parquet(path: Path) -> RawTable:
    try:
        return _wanted(str(path), pl.scan_parquet(path, glob=False, hive_partitioning=False))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file: {str(error).splitlines()[0]}") from error


def read_frame(frame: Any) -> RawTable:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _wanted(_FRAME, frame.lazy())
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        if frame.index.name is not None and frame.index.name not in frame.columns:
            frame = frame.reset_index()
        if frame.columns.has_duplicates:
            raise InputError(
                f"{_FRAME}: more than one column is named {frame.columns[frame.columns.duplicated()][0]!r}"
            )
        columns = [_from_pandas(str(name), column) for name, column in frame.items()]
        return _wanted(_FRAME, pl.LazyFrame(columns))
    if hasattr(frame, "__arrow_c_stream__"):
        return _wanted(_FRAME, pl.DataFrame(frame).lazy())
    raise InputError(f"an input must be a path or a data frame, not {type(frame).__name__}")


def _wanted(name: str, table: pl.LazyFrame) -> RawTable:
    schema = table.collect_schema()
    if not KNOWN.intersection(map(key_of, schema)):
        raise InputError(f"{name}: no known column, such as id, path, taken, lat, lon or title")
    wanted = [column for column, kind in schema.items() if key_of(column) in KNOWN or is_vector_type(kind)]
    cells = table.select(pl.nth([schema.names().index(column) for column in wanted])).collect()
    return RawTable(name, pl.DataFrame([_printed(column) if column.dtype == pl.Object else column for column in cells]))


def _from_pandas(name: str, column: Any) -> pl.Series:
    """`polars.from_pandas` needs PyArrow, and refuses the columns of mixed types that pandas allows."""
    if zone := getattr(column.dtype, "tz", None):
        moments = pl.Series(name, column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        wall_clock = pl.Series(column.dt.tz_localize(None).to_numpy())
        east = (wall_clock - moments.dt.replace_time_zone(None)).dt.total_minutes()
        offset = {m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in east.drop_nulls().unique()}
        if str(zone) == "UTC" or not offset:
            return moments
        return (wall_clock.dt.to_string("%Y-%m-%dT%H:%M:%S%.f") + east.replace_strict(offset, default=None)).alias(name)
    if (values := column.to_numpy()).dtype.kind in "biufM":
        return pl.Series(name, values, nan_to_null=True)
    present = pl.Series(column.notna().to_numpy())
    cells = column.dropna().astype(object).tolist()
    is_lists = all(isinstance(cell, np.ndarray | list | tuple) for cell in cells)
    try:
        values = pl.Series(name, cells if is_lists else list(map(str, cells)))
    except TypeError, pl.exceptions.PolarsError:  # lists of mixed types
        values = pl.Series(name, list(map(str, cells)))
    return values.gather(pl.select(pl.when(present).then(present.cum_sum() - 1)).to_series())


def _printed(objects: pl.Series) -> pl.Series:
    """Python objects, such as paths and dates, as the text that they print as."""
    return pl.Series(objects.name, [None if value is None else str(value) for value in objects], pl.String)
