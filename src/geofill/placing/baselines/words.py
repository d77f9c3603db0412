"""RECOD's text module: places an item by its title, description, tags and folder name alone."""

import polars as pl

from geofill.placing.candidates import RANKING
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.sources.words.mixture_network import Mixtures
from geofill.placing.sources.words.model import place_by_words


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    """The score runs from 0, no better than anywhere on Earth, to 1, certainly at the spot."""
    found = (
        _best(part, settings.candidates) for part in place_by_words(collection, Mixtures.ranking, folder_names=True)
    )
    return pl.concat([RANKING.to_frame(), *found])


def _best(scored: pl.DataFrame, count: int) -> pl.DataFrame:
    ranked = (
        scored.sort("row", "score", descending=[False, True], maintain_order=True)
        .unique(["row", pl.col("lat").round(4), pl.col("lon").round(4)], keep="first", maintain_order=True)
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("row"))
    )
    return ranked.filter(pl.col("rank") <= count).select(*RANKING).cast(RANKING)
