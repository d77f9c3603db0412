"""Builds what placing is given, from loaded items and a run's options."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from geofill.api.loading.inputs import load_inputs, picture_files_of
from geofill.api.running.options import RunOptions
from geofill.core.errors import InputError
from geofill.core.items import ITEMS
from geofill.core.vectors import FEATURES
from geofill.describing.source import Vectors
from geofill.gazetteer.load import Gazetteer
from geofill.indexing.manifest import is_index
from geofill.libraries.base import WritableLibrary
from geofill.placing.collection import Collection

IS_ANCHOR = pl.col("lat").is_not_null() & pl.col("source").ne_missing("estimate")


class Reference(NamedTuple):
    """The located items of the references that are not indexes, and the servers that hold pictures of them."""

    items: pl.DataFrame
    servers: Sequence[WritableLibrary] = ()


def load_reference(options: RunOptions) -> Reference:
    if not (others := [reference for reference in options.references if not is_index(reference)]):
        return Reference(ITEMS.to_frame())
    loaded = load_inputs(others)
    return Reference(loaded.items.filter(IS_ANCHOR), loaded.servers)


def collect(
    items: pl.DataFrame,
    tracks: pl.DataFrame,
    options: RunOptions,
    *,
    reference: Reference | None = None,
    servers: Sequence[WritableLibrary] = (),
    evaluating: bool = False,
) -> Collection:
    """An estimate loses its position here, so that nothing downstream can take it for an anchor.

    When `evaluating`, located items will be asked about too, and by any method.
    """
    reference = reference or load_reference(options)
    files = picture_files_of([*servers, *reference.servers])

    def of(rows: pl.DataFrame) -> Collection:
        vectors = Vectors(rows, model=options.model, needs_model=options.settings.method == "pictures", files=files)
        return Collection(rows, len(items), tracks, vectors, Gazetteer(options.gazetteer))

    rows = items.with_columns(pl.when(IS_ANCHOR).then(pl.col("lat", "lon", "accuracy_m")))
    if len(reference.items):
        # An item in both would be its own best match.
        same_file = pl.col("path").is_in(items["path"].drop_nulls().implode()).fill_null(False)
        rows = _with_reference(rows, reference.items.filter(~same_file))
    if not (indexes := [Path(one) for one in options.references if is_index(one)]):
        return of(rows)

    from geofill.indexing.consult import consult

    found = consult(indexes, of(rows), options.settings, evaluating=evaluating)
    return replace(
        of(_with_reference(rows, _preferring_files(found.rows, found.computed))), stored_counts=found.word_counts
    )


def _with_reference(rows: pl.DataFrame, reference: pl.DataFrame) -> pl.DataFrame:
    for feature in (name for name in FEATURES if name in rows.columns and name in reference.columns):
        ours, theirs = (table[feature].dtype for table in (rows, reference))
        if isinstance(ours, pl.Array) and isinstance(theirs, pl.Array) and ours.size != theirs.size:
            raise InputError(f"`{feature}` has {ours.size} values in the input, but {theirs.size} in the reference")
    return pl.concat([rows, reference], how="diagonal_relaxed")


def _preferring_files(rows: pl.DataFrame, computed: bool) -> pl.DataFrame:
    """The cache also holds a picture's patches, which sharpen a match, so it goes before the index's bare vector."""
    if not computed or "embedding" not in rows.columns:
        return rows
    cached = Vectors(rows.select("id", "path")).ready("embedding", pl.int_range(len(rows), eager=True).to_numpy())
    return rows.with_columns(pl.when(pl.Series(~cached)).then("embedding"))
