"""Prepares results to be shared: beside the positions that were known, and without the user's own folders."""

import json
import os
import re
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


def with_relative_paths(frame: pl.DataFrame, folders: Sequence[str]) -> pl.DataFrame:
    """Paths count from the library, or from above each of several. Other files keep only their names."""
    texts = pl.col(pl.String)
    for root in _private_prefixes(folders):
        texts = texts.str.replace_all(rf"(^|\s){pl.escape_regex(root)}", "$1")
    named = [name for name in ("id", "path") if name in frame.columns]
    return frame.with_columns(texts).with_columns(pl.col(named).str.replace(_ABSOLUTE_FOLDER, ""))


def json_with_relative_paths(text: str, folders: Sequence[str]) -> str:
    for root in _private_prefixes(folders):
        for spelled in {json.dumps(root, ensure_ascii=ascii_only)[1:-1] for ascii_only in (False, True)}:
            text = re.sub(rf'(?<=["\s]){re.escape(spelled)}', "", text)
    return text


def _private_prefixes(folders: Sequence[str]) -> list[str]:
    """The longest first."""
    roots = [*(folder if len(folders) == 1 else os.path.dirname(folder) for folder in folders), str(Path.home())]
    prefixes = (os.path.join(path_to_text(root), "") for root in roots)
    return sorted((prefix for prefix in prefixes if len(prefix) > len("C:/")), key=len, reverse=True)
