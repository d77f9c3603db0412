"""One user's or one folder's pictures tend to be from the same few areas, which helps where they have no time."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M
from geofill.placing.search import Matches
from geofill.placing.sources.pictures.scope import Photos

_AREAS_M = (700, 2000, 6000)
_EVEN_ODDS_AT = 7  # roughly: the weight of the support is learned
_PRIOR_PICTURES = 20  # a pseudo-count, so that a burst does not confirm itself


def album_support(queries: Photos, found: Matches, reference: Photos, deviation: float) -> Matrix:
    """How many times likelier each match's area is than usual, going by the other pictures of the query's album."""
    support = np.ones(found.rows.shape, np.float32)
    if (untimed := np.isnan(queries.seconds)).any():
        likeness = found.scores[untimed] / deviation
        support[untimed] = _support(likeness, found.rows[untimed], reference.points, queries.albums[untimed])
    return support


def _support(likeness: Matrix, matches: Rows, points: Floats, groups: Rows) -> Matrix:
    odds = np.nan_to_num(np.exp(1.2 * (likeness - _EVEN_ODDS_AT)))
    query = np.repeat(np.arange(len(odds)), odds.shape[1])
    chance = (odds / (1 + odds.sum(axis=1, keepdims=True))).ravel()
    table = pl.DataFrame(
        {"query": query, "group": groups[query], "anchor": matches.ravel(), "chance": chance.astype(np.float64)}
    )
    album_size: pl.Expr = pl.len().over("group") / odds.shape[1] + _PRIOR_PICTURES

    def of_others(*keys: str) -> pl.Expr:
        return (pl.col("chance").sum().over("group", *keys) - pl.col("chance").sum().over("query", *keys)) / album_size

    factor = table.select(1 - of_others()).to_series().to_numpy()
    for size in _AREAS_M:
        cells = pl.DataFrame(np.floor(points * EARTH_RADIUS_M / size)).hash_rows().to_numpy()
        _, area, counts = np.unique(cells, return_inverse=True, return_counts=True)
        # Others that resemble the very same picture are no second opinion.
        elsewhere_in_area = (of_others("area") - of_others("anchor")).clip(0)
        there = table.with_columns(area=area[matches.ravel()]).select(elsewhere_in_area).to_series().to_numpy()
        factor = factor + there * len(points) / counts[area[matches.ravel()]] / len(_AREAS_M)
    return np.asarray(factor.reshape(odds.shape), np.float32)
