"""Fits the shipped weights of a picture match: `uv run python -m fitting.pictures DATA`.

It uses only the walks in DATA that lie west of 151° E, so that the coast stays unseen for scoring. Libraries come in
all sizes, and whitening behaves differently in each, so the trials are drawn from large and small parts of that region.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from fitting.samples import parse_arguments, tables
from geofill.core.arrays import Floats
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.collection import Collection
from geofill.placing.sources.pictures import weighing
from geofill.placing.sources.pictures.source import searches
from geofill.placing.sources.pictures.trials import SPREADS_M, Trials, run_trials

SHIPPED = Path(weighing.__file__).with_name("weights.json")


def parts(walks: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The whole region, and the pictures nearest to a few random spots in it."""
    yield walks
    random = np.random.default_rng(0)
    for size in (400, 400, 100, 100, 100, 100):
        lat, lon = walks.select("lat", "lon").row(int(random.integers(len(walks))))
        around = walks.sort((pl.col("lat") - lat) ** 2 + (pl.col("lon") - lon) ** 2, "id").head(size * 2)
        drawn = [around.sample(size * 3 // 4, seed=0), walks.sample(size // 4, seed=size)]
        yield pl.concat(drawn).unique("id").sort("id")


def trials_in(items: pl.DataFrame) -> Trials:
    """Every picture is asked about as a stranger's, which keeps its own walk out of its trials."""
    asked = items.sample(min(len(items), 600), seed=0).head(max(20, len(items) // 4))
    hidden = items["id"].is_in(asked["id"].implode())
    user = pl.when(hidden).then(pl.lit("stranger")).otherwise("user")
    items = items.with_columns(pl.when(~hidden).then(pl.col("lat", "lon")), user=user)
    collection = Collection(items, len(items), TRACK_POINTS.to_frame(), Vectors(items, needs_model=True))
    nothing = pl.lit(None, pl.Float64)
    reach = pl.DataFrame({"row": collection.asked}).with_columns(lat=nothing, lon=nothing, reach_m=nothing)
    (search,) = searches(collection, reach)
    return run_trials(search.gallery, search.reference, search.scope, search.found)


def fit(libraries: Iterable[pl.DataFrame]) -> Floats:
    each = list(map(trials_in, libraries))
    trials = Trials(*(np.concatenate([getattr(one, field.name) for one in each]) for field in fields(Trials)))
    return weighing.fit(trials, np.zeros((trials.features.shape[2], len(SPREADS_M))), firmness=1)


def main(data: Path) -> None:
    walks = pl.concat(table for _, table in tables(data, "walks"))
    walks = conform(walks.filter(pl.col("lon").max().over("user") < 151).drop("taken"), ITEMS)
    vectors = walks.with_columns(embedding=Vectors(walks, needs_model=True).get("embedding", np.arange(len(walks))))
    # A table's vectors may mean nothing at all, so the defaults for them are also shown random ones.
    noise = walks.with_columns(embedding=np.random.default_rng(0).standard_normal((len(walks), 384), np.float32))
    weights = {"patches": fit(parts(walks)), "vectors": fit([*parts(vectors), *parts(noise)])}
    SHIPPED.write_text(json.dumps({name: values.round(3).tolist() for name, values in weights.items()}) + "\n")


if __name__ == "__main__":
    main(parse_arguments(__doc__, report=False).data)
