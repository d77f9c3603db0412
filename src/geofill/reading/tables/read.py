"""A table or a data frame in, items out."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from geofill.core.items import ITEMS
from geofill.core.paths import path_to_text
from geofill.reading.tables import names
from geofill.reading.tables.delimited import read_delimited
from geofill.reading.tables.frames import read_frame, read_parquet
from geofill.reading.tables.numbers import check_positions, position_columns, read_positions
from geofill.reading.tables.raw import CellError, RawTable, refuse, refuse_unread, with_fallback
from geofill.reading.tables.text import MAX_GB
from geofill.reading.tables.times import read_times, time_column, without_zero_dates
from geofill.reading.tables.vectors import read_vectors
from geofill.reading.tables.workbooks import WORKBOOK_SUFFIXES, read_workbook
from geofill.reading.tables.yfcc import read_yfcc, yfcc_width
from geofill.reading.unpacking import InputFile, read_head
from geofill.runtime.progress import notices

PARQUET_SUFFIXES = (".parquet", ".pq")
_SOURCES = {"fix": "fix", "gps": "fix", "exif": "fix", "user": "user", "manual": "user"}
_SOURCES |= {"estimate": "estimate", "estimated": "estimate"}
_DECOMPOSED = r"[\p{M}\x{1100}-\x{11ff}]"  # an accent or a Korean letter that stands apart
_MEDIA = {"photo": "photo", "image": "photo", "video": "video"}
_ORIGINS = {name: name for name in ("screenshot", "scan", "download")}


def read_table(source: str | os.PathLike[str] | pl.DataFrame | Any) -> pl.DataFrame:
    """`ITEMS`, then MediaEval's `hash` if the table has one, then its vector columns as arrays of Float32."""
    if isinstance(source, str | os.PathLike):
        file = InputFile(Path(source))
        table, home = read_raw(file), os.path.dirname(os.path.abspath(source))
        for warning in file.warnings:
            notices.warning("%s", warning)
    else:
        table, home = read_frame(source), os.getcwd()
    with table.naming_rows():
        with ThreadPoolExecutor() as pool:  # Polars works on one column with one core
            columns = list(chain.from_iterable(pool.map(lambda read: read(table), (_texts, _taken, _positions, _ids))))
        columns += read_vectors(table)
        absent = (pl.lit(None, kind).alias(name) for name, kind in ITEMS.items())
        items = pl.DataFrame(height=table.cells.height).with_columns(absent).with_columns(columns)
        items = items.with_columns(_absolute(items["path"], home))
        source = _sources(table, items["source"])
    located = pl.col("lat").abs() + pl.col("lon").abs() > 0
    return items.with_columns(
        pl.when(located).then(pl.col("lat", "lon")).name.keep(),
        source=pl.when(located).then(source),
        accuracy_m=pl.when(located, pl.col("accuracy_m") > 0, pl.col("accuracy_m").is_finite()).then("accuracy_m"),
        media=_keywords(items["media"], _MEDIA),
        origin=_keywords(items["origin"], _ORIGINS),
    )


def read_raw(file: InputFile, limit_gb: float = MAX_GB) -> RawTable:
    head, suffix = read_head(file), file.path.suffix.lower()
    if not file.member and (head.startswith(b"PAR1") or suffix in PARQUET_SUFFIXES):
        return read_parquet(file.path)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(file)
    if width := yfcc_width(head):
        return read_yfcc(file, width)
    return read_delimited(file, limit_gb)


def _texts(table: RawTable) -> list[pl.Series]:
    found = []
    for name, others in {**names.TEXT, names.RUN_KEY: [names.RUN_KEY]}.items():
        if name != "id" and (values := table.find(others)) is not None:
            text = _as_text(values)
            spellings = text.unique().drop_nulls() if name == "user" else text
            # A path must keep its exact spelling, as an id does. Elsewhere, é is é however macOS stored it.
            if name != "path" and not _is_latin(spellings) and spellings.str.contains(_DECOMPOSED).any():
                text = text.str.normalize("NFC")
            if name == "user":
                _mention_lookalike_users(table.name, spellings)
            found.append(text.alias(name))
    return found


def _is_latin(text: pl.Series) -> bool:
    """Whether every character comes before the first accent, U+0300, which the bytes show sooner than a pattern."""
    joined = (part.to_series().str.join("").cast(pl.Binary).item() for part in text.to_frame().iter_slices(20_000))
    return all(np.frombuffer(part, np.uint8).max(initial=0) < "\u0300".encode()[0] for part in joined)


def _as_text(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.List | pl.Array) and not values.dtype.inner.is_nested():
        values = values.cast(pl.List(pl.String)).list.join(",")
    elif values.dtype.is_nested():
        refuse(values, values.is_not_null(), "holds nested values where text belongs")
    elif values.dtype.is_float():  # pandas turns a column of whole numbers into this as soon as one is missing
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String, strict=False)
    return text.set(empty, None) if (empty := text.eq_missing("")).any() else text


def _taken(table: RawTable) -> list[pl.Series]:
    if (values := time_column(table)) is None:
        return []
    if (times := read_times(values)).null_count() > values.null_count():
        refuse_unread(without_zero_dates(values), times, "is not a date such as 2024-01-31T14:05:00")
    return [times.alias("taken")]


def _positions(table: RawTable) -> list[pl.Series]:
    if (columns := position_columns(table)) is None:
        return []
    positions = read_positions(table, columns)
    check_positions(columns, positions)
    if (accuracy := table.find(names.ACCURACY)) is not None:
        refuse_unread(accuracy, positions["accuracy_m"], "is not a number of metres")
    return positions.get_columns()


def _ids(table: RawTable) -> list[pl.Series]:
    given = table.find(names.TEXT["id"])
    absent = pl.repeat(None, table.cells.height, dtype=pl.String, eager=True)
    return [read_ids(table, absent if given is None else _as_text(given)).alias("id")]


def read_ids(table: RawTable, given: pl.Series) -> pl.Series:
    if given.null_count() == len(given):
        return pl.int_range(1, len(given) + 1, eager=True).cast(pl.String).alias("id")
    ids = given.fill_null(pl.int_range(1, len(given) + 1).cast(pl.String)) if given.has_nulls() else given
    hashes = np.sort(ids.hash().to_numpy())
    if (hashes[1:] == hashes[:-1]).any() and len(again := (~ids.is_first_distinct()).arg_true()):
        column = table.find(names.TEXT["id"])
        first = (ids == ids[again[0]]).arg_true()[0] + 1
        named = ids if column is None else ids.alias(column.name)
        raise CellError(named, again[0], f"is repeated from row {first}; each row needs an id of its own")
    return ids


def _absolute(paths: pl.Series, home: str) -> pl.Series:
    if paths.null_count() == len(paths):
        return paths
    rooted = paths.str.contains(r"^(/|\\\\|[A-Za-z]:[/\\]|[a-z]+://)").fill_null(True)
    paths = paths.zip_with(rooted, os.path.join(path_to_text(home), "") + paths.str.strip_prefix("./"))
    untidy = paths.str.contains("/" if os.name == "nt" else r"/\.\.?/") & ~paths.str.contains("://", literal=True)
    tidy = paths.set(untidy.fill_null(False), None)
    return with_fallback(paths, tidy, lambda rest: pl.Series(list(map(os.path.normpath, rest))))


def _sources(table: RawTable, stated: pl.Series) -> pl.Expr:
    if stated.null_count() == len(stated) and not estimated_rows(table).any():
        return pl.lit("fix")
    sources = refuse_unread(stated, _keywords(stated, _SOURCES), "is not fix, user or estimate")
    if (estimated := estimated_rows(table)).any():
        sources = sources.set(estimated & sources.is_null(), "estimate")
    return pl.lit(sources.fill_null("fix"))


def estimated_rows(table: RawTable) -> pl.Series:
    """The rows that came from our own estimates or candidates, even if the user has since removed some columns."""
    status, radius, evidence = (table.find([name]) for name in names.OF_ESTIMATES)
    found = pl.repeat(False, table.cells.height, eager=True)
    if status is not None:
        found |= _as_text(status).str.to_lowercase().is_in(["confident", "unsure", "unplaced"]).fill_null(False)
    if radius is not None and radius.name.lower() == "radius_m":
        found |= radius.is_not_null()
    if evidence is not None and table.find(["rank"]) is not None:
        found |= True
    return found


def _keywords(values: pl.Series, meanings: dict[str, str]) -> pl.Series:
    if values.null_count() == len(values):
        return values
    return values.str.strip_chars(" .").str.to_lowercase().replace_strict(meanings, default=None)


def _mention_lookalike_users(table: str, users: pl.Series) -> None:
    folded = users.str.normalize("NFKC").str.to_lowercase().str.strip_chars(" .")
    if folded.n_unique() == len(users):
        return
    named = pl.DataFrame({"user": users.str.normalize("NFC"), "folded": folded}).unique().sort("folded", "user")
    if len(twins := named.filter(pl.col("folded").is_duplicated())):
        notices.warning("%s: %r and %r count as different users", table, *twins["user"][:2])
