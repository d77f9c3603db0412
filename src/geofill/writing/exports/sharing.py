"""Prepares results to be shared: beside the positions that were known, and without the user's own folders."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from geofill.core.items import ESTIMATES, conform
from geofill.core.paths import path_to_text

_ABSOLUTE_FOLDER = r"^(/|\\\\|[A-Za-z]:[/\\])(.*[/\\])?"


def with_located(estimates: pl.DataFrame, items: pl.DataFrame, *, rejected: pl.Series) -> pl.DataFrame:
    """`ESTIMATES` and `source`, with a row for every item.

    The status `located` is for a fix or the user's position, and `stored` for an estimate that a file holds and that
    this run neither confirms nor was told to reject.
    """
    source = pl.col("source")
    is_anchor = source.is_in(["fix", "user"]).fill_null(False)
    from_twin = pl.col("shot").is_not_null() & is_anchor.any().over("shot")
    settled = pl.concat([estimates.filter(status="confident")["id"], rejected]).implode()
    held = items.filter(is_anchor | ((source == "estimate") & ~from_twin), ~pl.col("id").is_in(settled)).select(
        *("id", "path", "lat", "lon", "source"),
        radius_m="accuracy_m",
        status=pl.when(is_anchor).then(pl.lit("located")).otherwise(pl.lit("stored")),
        reason=source.replace_strict({"fix": "GPS fix", "user": "set by hand", "estimate": "from an earlier write"}),
    )
    found = estimates.select(*ESTIMATES).join(held, on="id", how="anti")
    found = found.with_columns(source=pl.when(pl.col("lat").is_not_null()).then(pl.lit("estimate")))
    rows = pl.concat([found, conform(held, ESTIMATES).select(found.columns)])
    return items.select("id").join(rows, on="id", maintain_order="left")


def with_relative_paths(frame: pl.DataFrame, folders: Sequence[Path]) -> pl.DataFrame:
    """Paths count from the library, or from above each of several. Other files keep only their names."""
    roots = [os.path.join(path_to_text(folder if len(folders) == 1 else folder.parent), "") for folder in folders]
    hidden = [root for root in (*roots, os.path.join(path_to_text(Path.home()), "")) if len(root) > len("C:/")]
    texts = pl.col(pl.String)
    for root in sorted(hidden, key=len, reverse=True):
        texts = texts.str.replace_all(rf"(^|\s){pl.escape_regex(root)}", "$1")
    named = [name for name in ("id", "path") if name in frame.columns]
    return frame.with_columns(texts).with_columns(pl.col(named).str.replace(_ABSOLUTE_FOLDER, ""))
