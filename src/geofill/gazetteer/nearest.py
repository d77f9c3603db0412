"""Names for positions."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pykdtree.kdtree import KDTree

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import EARTH_RADIUS_M, metres_between, metres_to_chord, points_of, to_degrees, to_points
from geofill.gazetteer.borders import countries_at
from geofill.gazetteer.landmarks import landmarks
from geofill.gazetteer.towns import LABEL, TOWN_RADIUS_M, towns

PLACE_NAMES = pl.Schema(dict.fromkeys(("city", "region", "country", "country_code", "label"), pl.String()))

_OUTSKIRTS_M = 3_000  # farther than this from a town's edge is only "near" it
_NEAR_M = 30_000  # with a wider radius, a position is not near any one town
_NAMELESS_BEYOND_M = 200_000
_WIDEST_COUNTRY_M = 3_000_000
_DEGREE_M = 111_000
_NO_TOWN = -1

# Where a truth may lie, in radii east and north. A name is given if it holds for most of these.
_SAMPLES = np.outer([0.2, 0.45], np.exp(2j * np.pi * np.arange(6) / 6)).ravel()
_MOST = 0.74


def name_places(lat: ArrayLike, lon: ArrayLike, radius_m: ArrayLike | None = None) -> pl.DataFrame:
    """`PLACE_NAMES` of the nearest town in the same country as each position: `Arezzo, Tuscany, Italy`.

    Outside the town the label starts with `near` and `city` is null. All is null far from any town, and for NaN.
    With `radius_m`, names that are narrower than the radius are left out, and a landmark's own position gets its label.
    """
    lat, lon = np.asarray(lat, np.float64), np.asarray(lon, np.float64)
    points = to_points(lat, lon)
    town, apart = _towns_at(points)
    named = _names(town, apart)
    if radius_m is None:
        return named
    radius = np.nan_to_num(np.asarray(radius_m, np.float64))
    if not len(rough := np.flatnonzero((radius > _OUTSKIRTS_M) & np.isfinite(lat))):
        return named
    circles, back = np.unique(np.c_[lat, lon, radius][rough], axis=0, return_inverse=True)
    supported = _supported_names(*circles.T)
    rows = np.arange(len(named))
    rows[rough] = len(named) + back
    return pl.concat([named, supported])[rows]


def _supported_names(lat: Floats, lon: Floats, radius_m: Floats) -> pl.DataFrame:
    """`PLACE_NAMES` of circles: only the names that hold for most of the `_SAMPLES` in each."""
    points = to_points(lat, lon)
    east = to_points(np.zeros_like(lat), lon + 90)
    steps = _SAMPLES.real[:, None, None] * east + _SAMPLES.imag[:, None, None] * np.cross(points, east)
    samples = points + steps * np.tan(np.minimum(radius_m / EARTH_RADIUS_M, 1.5))[:, None]
    samples /= np.linalg.norm(samples, axis=2, keepdims=True)
    town, apart = _towns_at(np.vstack([points, *samples]))
    town = town.reshape(-1, len(points))
    on_land = town[1:] != _NO_TOWN

    def holds(column: str) -> pl.Series:
        codes = towns()[column].gather(town.ravel()).rank("dense").to_numpy().reshape(town.shape)
        return pl.Series(((codes[1:] == codes[0]) & on_land).sum(axis=0) > _MOST * on_land.sum(axis=0).clip(1))

    in_country = holds("country_code") & pl.Series(radius_m < _WIDEST_COUNTRY_M)
    in_region, near = holds("region_code") & in_country, pl.Series(radius_m <= _NEAR_M)
    in_city = pl.Series(radius_m <= 2 * _town_radii(towns()["city"].gather(town[0]).to_numpy()))
    named = _names(town[0], apart[: len(points)]).with_columns(
        pl.when(in_city & in_country).then("city"),
        pl.when(in_region | (in_city & in_country)).then("region"),
        pl.when(in_country).then(pl.col("country", "country_code")),
        pl.when(in_city).then("label").when(near).then("near " + pl.col("label").str.strip_prefix("near ")),
    )
    exact = pl.DataFrame({"lat": lat, "lon": lon, "within_m": radius_m}).with_columns(pl.col("lat", "lon").round(5))
    sights = landmarks().select("lat", "lon", "radius_m", label=LABEL).unique(["lat", "lon"], keep="first")
    sight = exact.join(sights, on=["lat", "lon"], how="left", maintain_order="left")
    sight_label = sight.select(pl.when(pl.col("within_m") < 2 * pl.col("radius_m")).then("label")).to_series()
    area = pl.concat_list("region", "country").list.drop_nulls().list.unique(maintain_order=True).list.join(", ")
    return named.with_columns(label=pl.coalesce(pl.lit(sight_label), "label", area.replace("", None)))


def _town_radii(town: Rows) -> Floats:
    """In metres, with the outskirts."""
    return np.asarray(towns().select("population")[town].select(TOWN_RADIUS_M).to_series().to_numpy() + _OUTSKIRTS_M)


def _names(town: Rows, apart_m: Floats) -> pl.DataFrame:
    """`PLACE_NAMES` of positions this far from these towns. Each town's two labels are built only once."""
    used, back = np.unique(town, return_inverse=True)
    inside = towns()[towns()["city"].gather(used)].with_columns(city="name", label=LABEL).select(*PLACE_NAMES)
    outside = inside.with_columns(city=pl.lit(None, pl.String), label="near " + pl.col("label"))
    form = np.where(town == _NO_TOWN, 2 * len(used), back + len(used) * (apart_m > _town_radii(used)[back]))
    return pl.concat([inside, outside, inside.clear(1)], rechunk=True)[form]


def _towns_at(points: Floats) -> tuple[Rows, Floats]:
    """The row in `towns` of the nearest one that is not across a border, and the metres to it."""
    town, apart = np.full(len(points), _NO_TOWN), np.full(len(points), np.inf)
    if not len(rows := np.flatnonzero(np.isfinite(points[:, 0]))):
        return town, apart
    lat, lon = to_degrees(points[rows])
    around = _towns_around(lat, points[rows])
    town[rows], apart[rows] = _nearest(points[rows], around)
    if around["country_code"].n_unique() > 1:
        # A position that is as good as on its town's centre is in its town's country.
        doubtful = np.flatnonzero((town[rows] != _NO_TOWN) & (apart[rows] > 100))
        found = countries_at(lat[doubtful], lon[doubtful]).to_frame("countries").with_columns(row=rows[doubtful])
        taken = pl.lit(towns()["country_code"].gather(town[rows[doubtful]]))
        across = found.filter(~pl.col("countries").list.contains(taken))
        for country, wrong in across.group_by(pl.col("countries").list.first()).agg("row").drop_nulls().iter_rows():
            town[wrong], apart[wrong] = _nearest(points[wrong], around.filter(country_code=country))
    return town, apart


def _towns_around(lat: Floats, points: Floats) -> pl.DataFrame:
    margin = _NAMELESS_BEYOND_M / _DEGREE_M
    band = towns().select("lat", "lon", "country_code").with_row_index("town")
    band = band.filter(pl.col("lat").is_between(lat.min() - margin, lat.max() + margin))
    centres, reach = points_of(band), metres_to_chord(_NAMELESS_BEYOND_M)
    return band.filter(((centres > points.min(0) - reach) & (centres < points.max(0) + reach)).all(1))


def _nearest(points: Floats, among: pl.DataFrame) -> tuple[Rows, Floats]:
    if among.is_empty():
        return np.full(len(points), _NO_TOWN), np.full(len(points), np.inf)
    # Neighbouring queries share their path through the tree, and so the processor's cache.
    order = np.argsort((np.floor(points * 15.9 + 16) @ [1024, 32, 1]).astype(np.uint16), kind="stable")
    centres, nearest = points_of(among), np.empty(len(points), np.int64)
    reach = float(metres_to_chord(_NAMELESS_BEYOND_M))
    nearest[order] = KDTree(centres).query(points[order], distance_upper_bound=reach)[1]
    found, nearest = nearest < len(centres), np.minimum(nearest, len(centres) - 1)
    town = among["town"].to_numpy().astype(np.int64)[nearest]
    return np.where(found, town, _NO_TOWN), metres_between(points, centres[nearest])
