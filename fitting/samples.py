"""Reads the folder of sample data that the scripts here fit on."""

import argparse
import tarfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from geofill.runtime.folders import cache_folder


def tables(data: Path, kind: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each Parquet table in the subfolder `kind`, by name. Pictures in a tar beside it are unpacked into the cache."""
    for file in sorted((data / kind).glob("*.parquet")):
        table, home = pl.read_parquet(file), file.parent
        if file.with_suffix(".tar").exists():
            home = cache_folder() / "samples"
            if not (home / file.stem).exists():
                with tarfile.open(file.with_suffix(".tar")) as pictures:
                    pictures.extractall(home, filter="data")
        yield file.stem, table.with_columns(path=f"{home}/" + pl.col("path")) if "path" in table.columns else table


def seconds_of(table: pl.DataFrame) -> pl.Series:
    return table["taken"].str.head(19).str.to_datetime().dt.epoch("s")


def as_taken(seconds: pl.Series) -> pl.Series:
    return pl.from_epoch(seconds.cast(pl.Int64)).dt.strftime("%FT%T").alias("taken")


def parse_arguments(description: str, *, report: bool = True) -> argparse.Namespace:
    """The `data` folder and, if the script has one, whether `report` is asked for."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    if report:
        parser.add_argument("--report", action="store_true")
    return parser.parse_args()
