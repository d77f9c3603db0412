"""The few likeliest places of each item, as `--candidates` and the review show them."""

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Rows
from geofill.core.geo import to_degrees
from geofill.placing.collection import Collection
from geofill.placing.explain import as_seen_from
from geofill.placing.fusion.belief import Belief
from geofill.placing.fusion.mixture import Mixture

_LEAST_LISTED = 0.01
_FINGERPRINT = np.sqrt([2, 3, 5])  # turns a position into one number, which no other of the item's will share
_RANKS = pl.Schema(
    {
        "row": pl.Int64(),
        "rank": pl.Int64(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "score": pl.Float64(),
        "candidate": pl.Int64(),
    }
)


def ranked_candidates(belief: Belief, collection: Collection, count: int) -> pl.DataFrame:
    """The chosen candidate first, then the others by weight. Those at one position count as one."""
    parts = [
        _leading(part, components == belief.chosen[items, None], count, items)
        for items, components, part in (belief.mixture.blocks() if count else ())
    ]
    best = pl.concat([_RANKS.to_frame(), *parts]).sort("row", "rank")
    rows = pl.Series("row", collection.asked).gather(best["row"])
    details = as_seen_from(belief.candidates[best["candidate"]], rows, collection)
    return best.with_columns(rows).drop("candidate").hstack(details.select("evidence", "anchor", "why"))


def _leading(mixture: Mixture, is_chosen: Mask, count: int, items: Rows) -> pl.DataFrame:
    """`_RANKS` of a block of items."""
    points, weight = mixture.points, mixture.weight * (is_chosen | (mixture.weight > _LEAST_LISTED))
    place = np.where(weight > 0, np.einsum("ijk,k->ij", points, _FINGERPRINT), np.nan)
    same = place[:, :, None] == place[:, None]
    score = np.einsum("ijk,ik->ij", same, weight)
    stands_for_place = (same.argmax(axis=2) == np.arange(place.shape[1])) & (place != place[is_chosen][:, None])
    priority = score * stands_for_place + 2 * is_chosen * (weight > 0)
    order = np.argsort(-priority, axis=1, kind="stable")[:, :count]
    item, rank = np.nonzero(np.take_along_axis(priority, order, axis=1))
    at = item, order[item, rank]
    columns = (items[item], rank + 1, *to_degrees(points[at]), score[at], mixture[at].candidate)
    return pl.DataFrame(dict(zip(_RANKS, columns, strict=True)), _RANKS)
