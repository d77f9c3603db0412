"""Results as tables."""

from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from geofill.text.spreadsheets import as_inert_text


def write_parquet(frame: pl.DataFrame, file: BinaryIO) -> None:
    frame.write_parquet(file)


def write_csv(frame: pl.DataFrame, file: BinaryIO) -> None:
    _as_cells(frame).write_csv(file)


def write_tsv(frame: pl.DataFrame, file: BinaryIO) -> None:
    _as_cells(frame).write_csv(file, separator="\t")


def write_run(frame: pl.DataFrame, file: BinaryIO, separator: str = ";") -> None:
    """MediaEval's `hash;lat;lon`, without a header: one line for each item that was placed."""
    key = pl.coalesce("hash", "id") if "hash" in frame.columns else pl.col("id")
    placed = frame.drop_nulls(["lat", "lon"]).unique("id", keep="first", maintain_order=True)
    placed.select(key, "lat", "lon").write_csv(file, separator=separator, include_header=False, float_scientific=False)


def _as_cells(frame: pl.DataFrame) -> pl.DataFrame:
    lists = (cs.list() | cs.array()).as_expr().cast(pl.List(pl.String)).list.join(",")
    return frame.with_columns(as_inert_text(pl.col(pl.String)), ("[" + lists + "]").name.keep())
