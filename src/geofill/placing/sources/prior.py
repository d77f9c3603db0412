"""The last resort: where the collection's pictures usually are."""

import numpy as np
import polars as pl

from geofill.core.geo import metres_between, to_degrees
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.density import ELSEWHERE, LEVELS
from geofill.placing.sources.base import Query

_PLACES, _SIGHTS, _SIGHT_LEVEL = 6, 3, 2
_WORLD_M = 3_000_000.0


def propose(query: Query) -> pl.DataFrame:
    """The same candidates for every item, with weights that add up to 1. Empty if nothing is located."""
    density = query.context.density
    if not len(density.points):
        return CANDIDATES.to_frame()
    level = next((n for n in range(LEVELS) if len(density.spots(n).points) <= 10 * _PLACES), LEVELS - 1)
    spots, finest = density.spots(level), density.spots(0)
    centres = spots.points[np.argsort(-spots.visits, kind="stable")[:_PLACES]]
    sample = slice(None, None, len(finest.points) // 20_000 + 1)
    metres, visits = metres_between(finest.points[sample, None], centres), finest.visits[sample]
    closest, away = metres.argmin(axis=1), metres.min(axis=1)
    weights = np.bincount(closest, visits, len(centres)) / visits.sum()
    spreads = [np.median(away[closest == n]) if weights[n] else 0 for n in range(len(centres))]
    # Within the areas, the few spots that draw a large share of all visits.
    sights = density.spots(_SIGHT_LEVEL)
    busiest = np.argsort(-sights.visits, kind="stable")[:_SIGHTS]
    at_sights = (sights.visits[busiest] - 1) / (finest.visits.sum() + 10)
    # A handful of located pictures says little about where the others are.
    elsewhere = ELSEWHERE + 1 / (finest.visits.sum() + 2)
    lat, lon = to_degrees(np.vstack([centres, sights.points[busiest], centres[:1]]))
    return pl.DataFrame(
        {
            "lat": lat,
            "lon": lon,
            "spread_m": np.r_[np.maximum(spreads, 500), np.full(len(busiest), sights.size_m / 2), _WORLD_M],
            "weight": np.r_[np.r_[weights * (1 - at_sights.sum()), at_sights] * (1 - elsewhere), elsewhere],
        }
    ).with_columns(
        row=pl.lit(None, pl.Int64),
        evidence=pl.lit(Kind.USUAL.value),
        anchor=pl.lit(None, pl.Int64),
        why=pl.lit("where the located pictures usually are"),
    )
