"""Discounts words that the neighbours in time share, whose positions have been counted already."""

import numpy as np
import polars as pl

from geofill.placing.collection import Collection
from geofill.placing.sources.movement.captions import Sketches, likeness
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import LONG_AWAY_S


def discounted(candidates: pl.DataFrame, collection: Collection, timed: Timed, sketches: Sketches) -> pl.DataFrame:
    """Near an anchor, a caption counts for as much as it differs from the anchors' own, and only as others used it."""
    if candidates.is_empty():
        return candidates
    near = timed.gaps.away_s + timed.precision_s / 4 < LONG_AWAY_S
    rows, gaps = timed.rows[near], timed.gaps[near]
    around = gaps.neighbours((-3, -2, -1, 1, 2, 3))[0]
    alike = np.full(collection.own, np.nan)
    alike[rows] = likeness(sketches, rows, gaps.on.rows[around]).max(axis=1)

    asked, anchors = candidates["row"].to_numpy(), candidates["anchor"].fill_null(-1).to_numpy()
    own = (anchors >= 0) & (collection.users[anchors] == collection.users[asked])
    discount = np.nan_to_num((1 - alike[asked]) ** 3 * ~own, nan=1)
    return candidates.with_columns(pl.col("weight") * discount).filter(pl.col("weight") > 1e-4)
