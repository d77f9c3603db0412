import numpy as np
import polars as pl

from fitting import scenery
from fitting.scenery_places import Catalogue, towns_and_regions, with_fame
from geofill.core.arrays import unit
from geofill.core.geo import points_of


def test_scenery_learns_to_place_simulated_pictures_of_other_owners():
    random, count = np.random.default_rng(0), 60
    table = pl.DataFrame({"lat": random.uniform(-50, 60, count), "lon": random.uniform(-180, 180, count)})
    table = table.with_columns(name=pl.lit("a"), country=pl.col("lon") // 60, radius_m=3000.0, group=0)
    texts = unit(random.standard_normal((3, count, 32), np.float32).reshape(-1, 32)).reshape(3, count, 32)
    at = np.repeat(random.integers(count, size=40), 3)
    vectors = unit(texts[1, at] + 0.1 * random.standard_normal((120, 32), np.float32))
    pictures = scenery.Pictures(np.arange(120) // 6, np.arange(120) * 3600.0, points_of(table)[at], vectors)
    report = scenery.report(Catalogue(table, texts, random.standard_normal((count, 2), np.float32)), pictures)
    assert report["<25 km"].min() > 0.8


def test_the_chosen_places_cover_the_world():
    assert towns_and_regions(with_fame({}))["country"].n_unique() > 190
