"""The place that a folder is named after. Unlike a caption, such a name is meant to say where its pictures are."""

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.collection import Collection
from geofill.placing.sources.base import SHARPEST_M, Query
from geofill.placing.sources.words.mentions import mentions
from geofill.placing.sources.words.tokens import Corpus

_LONGEST_NAME = 8  # words, or characters of a script without spaces
_MEANT = 0.5  # a reading that is at least this likely is taken as the one that was meant
_IN_PLACE = 0.985  # the share of an album that is taken to belong to its place
_SPREADS_IN_RADIUS = (0.9 / (_IN_PLACE - 0.9)) ** 0.5  # so that the radius that holds 90% is the place's extent
_INNER_WINS = 0.97  # the chance that "Rome/Pompeii" is in Pompeii


def propose(query: Query) -> pl.DataFrame:
    if not query.collection.has_folders:
        return CANDIDATES.to_frame()
    return candidates_for(query.collection, query.wider_than(SHARPEST_M))


def candidates_for(collection: Collection, rows: Rows) -> pl.DataFrame:
    """`CANDIDATES` of those of `rows` whose folders name a place. Each distinct folder is read once."""
    filed = collection.items.select(pl.col("folder").cast(pl.String), "path")[rows].with_columns(row=rows)
    folders = filed.drop_nulls("folder").unique("folder", keep="first", maintain_order=True).drop("row")
    corpus = Corpus(folders, np.arange(len(folders)), _LONGEST_NAME)
    if corpus.runs.is_empty():
        return CANDIDATES.to_frame()
    found = _weighted(mentions(corpus, collection.gazetteer), corpus)
    found = found.select(
        *("lat", "lon", "weight"),
        folder=folders["folder"].gather(found["row"]),
        spread_m=pl.col("radius_m") / _SPREADS_IN_RADIUS,
        evidence=pl.lit(Kind.FOLDER.value),
        anchor=None,
        why=corpus.quotes(found["run"].to_numpy()),
    )
    return filed.join(found, on="folder", maintain_order="left_right").select(*CANDIDATES).cast(CANDIDATES)


def _weighted(mentioned: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Adds the `weight` of each place. The narrowest wins, and of places that lie apart, that of the inner folder."""
    head = corpus.runs["head"].to_numpy()[mentioned["run"].to_numpy()]
    before = corpus.texts["text"].gather(corpus.words.text[head]).str.head(pl.Series(corpus.words.start[head]))
    found = mentioned.with_columns(depth=before.str.count_matches("/"))
    chance, weight = pl.col("chance"), pl.col("weight")
    # Whether a name means a place at all, and then which of its namesakes.
    is_place = chance.sum().over("run").clip(upper_bound=1)
    share = chance**3 / (chance**3).sum().over("run")
    found = found.with_columns(
        is_place=_decided(is_place), weight=share * _decided(is_place) * (1 - _decided(pl.col("narrowed")))
    )
    levels = found.group_by("row", "depth").agg(named=weight.sum().clip(upper_bound=1)).sort("row", "depth")
    unnamed_below = (1 - _INNER_WINS * pl.col("named")).cum_prod(reverse=True).shift(-1, fill_value=1).over("row")
    found = found.join(levels.with_columns(left=unnamed_below), on=["row", "depth"], maintain_order="left")
    found = found.with_columns(weight * pl.col("left"))
    total = weight.sum().over("row")
    whole = pl.max_horizontal(total.clip(upper_bound=1), pl.col("is_place").max().over("row"))
    return found.with_columns(weight / total * whole * _IN_PLACE).filter(weight > 0.003)


def _decided(chance: pl.Expr) -> pl.Expr:
    return pl.when(chance >= _MEANT).then(1.0).otherwise(chance)
