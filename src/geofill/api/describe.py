"""`geofill.describe`."""

import os

import numpy as np
import polars as pl

from geofill.api.loading.inputs import Inputs, load_inputs, several
from geofill.core.errors import InputError
from geofill.core.vectors import FEATURES, Feature
from geofill.describing.source import Vectors
from geofill.runtime.cluster import on_cluster
from geofill.writing.exports.export import TABLE_SUFFIXES, check_export, export


def describe(
    inputs: Inputs,
    feature: Feature = "embedding",
    *,
    out: str | os.PathLike[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
) -> pl.DataFrame:
    """One row for each item: `id`, `path`, the feature's vector, and the `problem` if it has none."""
    if feature not in FEATURES:
        raise InputError(f"the feature must be one of {', '.join(FEATURES)}, not {feature!r}")
    given = list(several(inputs))
    if out is not None:
        check_export(out, given, suffixes=TABLE_SUFFIXES)
    with on_cluster(cluster, given):
        loaded = load_inputs(given)
        items = loaded.items
        source = Vectors(
            items, model=None if model is None else os.fspath(model), needs_model=True, files=loaded.picture_files
        )
        rows = np.flatnonzero(source.possible(feature))
        vectors = source.get(feature, rows)
    found = pl.DataFrame({"row": rows, feature: vectors}).filter(~np.isnan(vectors[:, 0]))
    no_input = pl.when(pl.col("path").is_null()).then(pl.lit("it names no file"))
    otherwise = "it is not a video" if feature == "hmp" else "the table gives it no usable vector"
    failure = pl.col("row").replace_strict(source.problems(), default=None, return_dtype=pl.String)
    described = (
        items.select("id", "path", row=pl.int_range(pl.len()))
        .join(found, on="row", how="left", maintain_order="left")
        .with_columns(
            problem=pl.when(pl.col(feature).is_null()).then(pl.coalesce(failure, no_input, pl.lit(otherwise)))
        )
        .drop("row")
    )
    if out is not None:
        export(described, out)
    return described
