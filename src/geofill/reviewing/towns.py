"""Town names for the base map."""

from functools import cache

import numpy as np
import polars as pl

from geofill.gazetteer.towns import largest_towns, towns

_MOST_IN_VIEW = 400
_WORLD_TOWNS = 1500
_CELL_DEGREES = 0.25
_MOST_NEARBY = 6000


def towns_in(south: float, west: float, north: float, east: float) -> pl.DataFrame:
    """The largest in a box, whose longitudes may lie beyond the date line."""
    inside = pl.col("lat").is_between(south, north) & ((pl.col("lon") - west) % 360 <= east - west)
    return _towns().filter(inside).head(_MOST_IN_VIEW)


def towns_around(positions: pl.DataFrame) -> pl.DataFrame:
    """For a page with no server: the world's cities, and the towns near these positions."""
    width = round(360 / _CELL_DEGREES)
    cell = ((pl.col("lat") // _CELL_DEGREES) * width + pl.col("lon") // _CELL_DEGREES).cast(pl.Int64)
    cells = positions.select(cell).to_series().drop_nulls().unique().to_numpy()
    near = np.unique(cells[:, None] + np.add.outer([-width, 0, width], [-1, 0, 1]).ravel())
    nearby = _towns().filter(cell.is_in(pl.Series(near).implode())).head(_MOST_NEARBY)
    return pl.concat([largest_towns(_WORLD_TOWNS), nearby]).unique(maintain_order=True)


@cache
def _towns() -> pl.DataFrame:
    """Largest first, with districts after all whole towns: they get a label only where there is room."""
    is_district = pl.col("city") != pl.int_range(pl.len())
    return towns().sort(is_district, maintain_order=True).select("name", "lat", "lon", "population")
