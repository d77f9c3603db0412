"""Names for positions."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pykdtree.kdtree import KDTree

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import metres_between, metres_to_chord, points_of, to_points
from geofill.gazetteer.towns import LABEL, TOWN_RADIUS_M, towns

PLACE_NAMES = pl.Schema(dict.fromkeys(("city", "region", "country", "country_code", "label"), pl.String()))

_OUTSKIRTS_M = 3_000  # farther than this from a town's edge is only "near" it
_NAMELESS_BEYOND_M = 200_000
_DEGREE_M = 111_000


def name_places(lat: ArrayLike, lon: ArrayLike) -> pl.DataFrame:
    """`PLACE_NAMES` of the town nearest to each position: `Arezzo, Tuscany, Italy`.

    Outside the town the label starts with `near` and `city` is null. All is null far from any town, and for NaN.
    """
    lat = np.asarray(lat, np.float64)
    points = to_points(lat, lon)
    rows = np.flatnonzero(np.isfinite(points[:, 0]))
    around = _towns_around(lat[rows], points[rows]) if len(rows) else pl.DataFrame()
    if around.is_empty():
        return PLACE_NAMES.to_frame().clear(len(points))
    centres = points_of(around)
    nearest = _nearest(points[rows], centres)
    apart = metres_between(points[rows], centres[nearest])

    # Text is made once a town, in its two forms, and then gathered.
    used, town = np.unique(nearest, return_inverse=True)
    inside = towns()[around["city"].gather(used)].with_columns(city="name", label=LABEL).select(*PLACE_NAMES)
    outside = inside.with_columns(city=pl.lit(None, pl.String), label="near " + pl.col("label"))
    edge = around[used].select(TOWN_RADIUS_M).to_series().to_numpy() + _OUTSKIRTS_M
    form = np.full(len(points), 2 * len(used))
    form[rows] = np.where(apart > _NAMELESS_BEYOND_M, 2 * len(used), town + len(used) * (apart > edge[town]))
    return pl.concat([inside, outside, inside.clear(1)], rechunk=True)[form]


def _towns_around(lat: Floats, points: Floats) -> pl.DataFrame:
    margin = _NAMELESS_BEYOND_M / _DEGREE_M
    band = towns().select("lat", "lon", "population", "city")
    band = band.filter(pl.col("lat").is_between(lat.min() - margin, lat.max() + margin))
    centres, reach = points_of(band), metres_to_chord(_NAMELESS_BEYOND_M)
    return band.filter(((centres > points.min(0) - reach) & (centres < points.max(0) + reach)).all(1))


def _nearest(points: Floats, centres: Floats) -> Rows:
    # Neighbouring queries share their path through the tree, and so the processor's cache.
    order = np.argsort((np.floor(points * 15.9 + 16) @ [1024, 32, 1]).astype(np.uint16), kind="stable")
    nearest, reach = np.empty(len(points), np.int64), float(metres_to_chord(_NAMELESS_BEYOND_M))
    nearest[order] = KDTree(centres).query(points[order], distance_upper_bound=reach)[1]
    return np.minimum(nearest, len(centres) - 1)  # where none is in reach, any town is too far
