"""RECOD's content module with the learned descriptor: copy the position of the located picture that looks most alike.

The score is the likeness of the whitened vectors, averaged with how well the patches match where there are pixels.
A video goes by its best key frame.
"""

import numpy as np
import polars as pl

from geofill.placing.baselines.ranking import among, described, ranked_anchors
from geofill.placing.candidates import RANKING
from geofill.placing.collection import Collection
from geofill.placing.search import Matches, nearest
from geofill.placing.settings import Settings
from geofill.placing.sources.pictures.gallery import galleries

_VERIFIED = 30


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    lists = [RANKING.to_frame()]
    for gallery, queries, known in galleries(collection, *described(collection, "embedding")):
        depth = max(settings.candidates, _VERIFIED if gallery.has_patches else 1)
        found = among(known, nearest(gallery.vectors[queries], gallery.vectors[known], depth))
        scores = found.scores
        if gallery.has_patches:
            scores = (scores + gallery.verify(queries, found.rows)[..., 1:].mean(axis=2)) / np.float32(2)
        matches = among(gallery.rows, Matches(found.rows, scores))
        lists.append(ranked_anchors(collection, gallery.rows[queries], matches, "looks like"))
    best = pl.concat(lists).sort("row", "score", "anchor", descending=[False, True, False])
    best = best.unique(["row", "anchor"], keep="first", maintain_order=True)
    ranked = best.with_columns(rank=pl.int_range(1, pl.len() + 1).over("row"))
    return ranked.filter(pl.col("rank") <= settings.candidates)
