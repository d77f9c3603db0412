"""Turns the records of a scan into items."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from geofill.core.items import FILE_COLUMNS, ITEMS, conform
from geofill.reading.media.devices import with_devices
from geofill.reading.media.names import VIDEOS
from geofill.reading.media.record import NUMBERS, TEXTS
from geofill.reading.media.shots import with_shots

SCANNED = pl.Schema({**ITEMS, **FILE_COLUMNS})
_ROWS = dict.fromkeys(("directory", "name", "stamp", *TEXTS), pl.String()) | dict.fromkeys(NUMBERS, pl.Float64())


def assemble(
    rows: Sequence[tuple[Any, ...]],
    folders: dict[str, str],
    sidecars: dict[str, str],
    recognise: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """`SCANNED`, in the order of the paths. `recognise` may change a file's `source` before its shot shares it."""
    directory, name = pl.col("directory"), pl.col("name")
    path = pl.when(name == "").then(directory).otherwise(directory.str.strip_suffix(os.sep) + os.sep + name)
    suffix = name.str.extract(r"(\.[^.]*)$").str.to_lowercase()
    files = pl.DataFrame(rows, pl.Schema(_ROWS), orient="row").with_columns(id=path, path=path, suffix=suffix)
    is_video = pl.col("suffix").is_in(list(VIDEOS))
    files = files.sort("id").with_columns(
        pl.col("flags").cast(pl.Int64),
        media=pl.when(is_video).then(pl.lit("video")).when(~is_video).then(pl.lit("photo")),
        folder=directory.replace_strict(folders, default=None, return_dtype=pl.String),
        sidecar=pl.col("id").replace_strict(sidecars, default=None, return_dtype=pl.String),
    )
    return conform(with_shots(with_devices(recognise(files))), SCANNED).select(*SCANNED)
