"""Fits the shipped worth of a picture match: `python fitting/pictures.py WALKS.parquet PICTURES_FOLDER`.

It uses only the walks that lie west of 151° E, so that the coast stays unseen for scoring. Libraries come in all sizes,
and whitening behaves differently in each, so the trials are drawn from large and small parts of that region.
"""

import json
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.collection import Collection
from geofill.placing.sources.pictures import worth
from geofill.placing.sources.pictures.source import searches
from geofill.placing.sources.pictures.trials import SPREADS_M, Trials, try_out

WEIGHTS = Path(worth.__file__).with_name("weights.json")


def parts(walks):
    """The whole region, and the pictures nearest to a few random spots in it."""
    yield walks
    random = np.random.default_rng(0)
    for size in (400, 400, 100, 100, 100, 100):
        spot = walks.row(int(random.integers(len(walks))), named=True)
        around = walks.sort((pl.col("lat") - spot["lat"]) ** 2 + (pl.col("lon") - spot["lon"]) ** 2, "id").head(
            size * 2
        )
        yield (
            pl.concat([around.sample(size * 3 // 4, seed=0), walks.sample(size // 4, seed=size)])
            .unique("id")
            .sort("id")
        )


def trials_in(items):
    """Every picture is asked about as a stranger's, which keeps its own walk out of its trials."""
    asked = items.sample(min(len(items), 600), seed=0).head(max(20, len(items) // 4))
    hidden = items["id"].is_in(asked["id"].implode())
    items = items.with_columns(
        pl.when(~hidden).then(pl.col("lat", "lon")), user=pl.when(hidden).then(pl.lit("stranger")).otherwise("user")
    )
    collection = Collection(items, len(items), TRACK_POINTS.to_frame(), Vectors(items, needs_model=True))
    nothing = pl.lit(None, pl.Float64)
    reach = pl.DataFrame({"row": collection.asked}).with_columns(lat=nothing, lon=nothing, reach_m=nothing)
    (search,) = searches(collection, reach)
    return try_out(search.gallery, search.reference, search.scope, search.found)


def fitted(tables):
    each = list(map(trials_in, tables))
    trials = Trials(*(np.concatenate([getattr(t, field.name) for t in each]) for field in fields(Trials)))
    weights = np.zeros((trials.features.shape[2], len(SPREADS_M)))
    return worth.fit(trials, weights, firmness=1).round(3).tolist()


def main(table, pictures):
    walks = pl.read_parquet(table).filter(pl.col("lon").max().over("user") < 151).drop("taken")
    walks = conform(walks.with_columns(path=f"{Path(pictures).resolve()}/" + pl.col("path")), ITEMS)
    vectors = walks.with_columns(embedding=Vectors(walks, needs_model=True).get("embedding", np.arange(len(walks))))
    # A table's vectors may mean nothing at all, so the defaults for them are also shown random ones.
    noise = walks.with_columns(embedding=np.random.default_rng(0).standard_normal((len(walks), 384), np.float32))
    weights = {"patches": fitted(parts(walks)), "vectors": fitted([*parts(vectors), *parts(noise)])}
    WEIGHTS.write_text(json.dumps(weights) + "\n")
    print(f"{len(walks)} pictures: {WEIGHTS.read_text()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
