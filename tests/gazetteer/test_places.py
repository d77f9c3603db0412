import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.core.geo import metres_between, points_of, to_points
from geofill.gazetteer.compiled import compiled
from geofill.gazetteer.nearest import name_places
from geofill.gazetteer.search import search_places
from geofill.gazetteer.towns import largest_towns, towns


@pytest.mark.parametrize(
    ("lat", "lon", "label"),
    [
        (43.467, 11.885, "Arezzo, Tuscany, Italy"),
        (48.858, 2.2945, "Paris, Île-de-France, France"),  # not the district that GeoNames lists there
        (40.745, -74.03, "Hoboken, New Jersey, United States"),  # not the city across the river
        (36.3, -117.0, "near Death Valley, California, United States"),
        (0.0, -30.0, None),
        (-90.0, 0.0, None),
        (np.nan, np.nan, None),
    ],
)
def test_labels(lat, lon, label):
    assert name_places([lat], [lon])["label"].to_list() == [label]


def test_only_a_position_in_town_has_a_city():
    named = name_places([43.467, 36.3, np.nan, -16.8], [11.885, -117.0, np.nan, -179.99])
    assert named.select("city", "country_code").rows() == [("Arezzo", "IT"), (None, "US"), (None, None), (None, "FJ")]
    assert name_places([], []).schema == named.schema


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_the_country_is_that_of_the_nearest_town(lat, lon):
    band = towns().filter((pl.col("lat") - lat).abs() < 2)
    apart = metres_between(points_of(band), to_points(lat, lon))
    expected = band["country_code"][int(apart.argmin())] if apart.min(initial=np.inf) <= 200_000 else None
    assert name_places([lat], [lon])["country_code"].item() == expected


def test_map_labels_leave_districts_out():
    names = largest_towns(500)["name"].to_list()
    assert len(names) == 500
    assert "New York City" in names
    assert "Brooklyn" not in names


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("lisb", "Lisbon, Portugal"),
        ("LISBOA", "Lisbon, Portugal"),
        ("sao paulo", "São Paulo, Brazil"),
        ("東京", "Tokyo, Japan"),
        ("Toskana", "Tuscany, Italy"),
        ("Paris", "Paris, Île-de-France, France"),
        ("Paris, Texas", "Paris, Texas, United States"),
        ("paris tx", "Paris, Texas, United States"),
        ("Arezzo, Tuscany, Italy", "Arezzo, Tuscany, Italy"),
    ],
)
def test_search(text, label):
    assert search_places(text)["label"][0] == label


@pytest.mark.parametrize("text", ["", " , ", "1234", "(.*", "qqqqzzzz", "x" * 100_000], ids=lambda text: text[:8])
def test_search_finds_nothing_in_nonsense(text):
    assert search_places(text).is_empty()


def test_a_table_is_built_once_and_again_when_damaged(tmp_path):
    builds = []

    def build():
        builds.append(1)
        return pl.DataFrame({"n": [len(builds)]})

    folder = tmp_path / "odd [name]"
    folder.mkdir()
    assert [compiled("table", build, folder).item() for _ in range(2)] == [1, 1]
    (stored,) = (folder / "gazetteer").iterdir()
    stored.write_bytes(stored.read_bytes()[:40])
    assert compiled("table", build, folder).item() == 2
