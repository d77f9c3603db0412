"""Reduces a distribution over thousands of places to a few mixture components."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Matrix
from geofill.placing.sources.scenery.places import COUNTRYSIDE_M, Places

NEAR_M = 150_000
"""Places this close to each other are one answer, and not rivals."""

_SHORTLIST = 48
_MOST_MODES = 3
_LEAST_RIVAL = 0.1
_BANDS_M = np.array([1e3, 5e3, 2e4, 1e5, 5e5, 2e6])  # a mode has one component for each band of spread
_FLOOR_M = 1_000  # smaller errors count alike in the choice of the best place
_FAINT = 1e-3


def components(beliefs: Matrix, places: Places) -> pl.DataFrame:
    """For each belief, as `step`: the `place` at the centre, `spread_m` and `weight` of each component."""
    rows = [(step, *component) for step, belief in enumerate(beliefs) for component in _components(belief, places)]
    schema = {"step": pl.Int64, "place": pl.Int64, "spread_m": pl.Float64, "weight": pl.Float64}
    weight = pl.col("weight")
    return pl.DataFrame(rows, schema, orient="row").with_columns(weight / weight.sum().over("step"))


def _components(belief: Matrix, places: Places) -> Iterator[tuple[int, float, float]]:
    shortlist = np.argpartition(-belief, min(_SHORTLIST, len(belief) - 1))[:_SHORTLIST]
    apart, own_m = places.metres_from(places.points[shortlist]), places.column("radius_m") / 3
    # The first mode has the least expected log error, and takes whatever no rival does.
    modes = [int((np.log(apart**2 + own_m**2 + _FLOOR_M**2) @ belief).argmin())]
    mode_of, free = np.full(len(belief), modes[0]), apart[modes[0]] > NEAR_M
    while len(modes) < _MOST_MODES and (mass := (apart < NEAR_M) @ (belief * free)).max() > _LEAST_RIVAL:
        modes.append(int((mass * belief[shortlist] * free[shortlist]).argmax()))
        taken = free & (apart[modes[-1]] < NEAR_M)
        mode_of[taken], free = modes[-1], free & ~taken

    around = places.column("around")
    spreads = np.hypot(apart[mode_of, np.arange(len(belief))], [own_m, np.hypot(own_m, COUNTRYSIDE_M)])
    weights, band = belief * np.array([1 - around, around]), np.searchsorted(_BANDS_M, spreads)
    for mode in dict.fromkeys(modes):
        own = mode_of == mode
        total, logs = (
            np.bincount(band[:, own].ravel(), (weights[:, own] * x).ravel()) for x in (1, np.log(spreads[:, own]))
        )
        for kept in np.flatnonzero(total > _FAINT):
            yield int(shortlist[mode]), float(np.exp(logs[kept] / total[kept])), float(total[kept])
