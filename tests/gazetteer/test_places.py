import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.gazetteer.compiled import compiled
from geofill.gazetteer.names import names, places
from geofill.gazetteer.nearest import name_places
from geofill.gazetteer.search import search_places
from geofill.gazetteer.spelling import number_names
from geofill.gazetteer.towns import largest_towns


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


@pytest.mark.parametrize(
    ("lat", "lon", "country"),
    [(45.983, 7.785, "CH"), (48.574, 7.79, "FR"), (48.98, -113.9, "US"), (21.03, 105.85, "VN"), (42.66, 21.16, "XK")],
    ids=["Gornergrat", "Strasbourg's port, beside Kehl", "south of Waterton", "Hanoi", "Pristina"],
)
def test_the_country_comes_from_borders(lat, lon, country):
    assert name_places([lat, 0], [lon, 0])["country_code"][0] == country


@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(0, 2e7))
def test_a_radius_only_takes_names_away(lat, lon, radius_m):
    sharp, rough = (name_places([lat], [lon], radius).drop("label").row(0) for radius in (None, [radius_m]))
    assert all(name in (None, whole) for name, whole in zip(rough, sharp, strict=True))


@pytest.mark.parametrize(
    ("lat", "lon", "radius_m", "names"),
    [
        (48.857, 2.35, 11_000, ("Paris", "Île-de-France", "France", "Paris, Île-de-France, France")),
        (39.72, 2.91, 52_000, (None, "Balearic Islands", "Spain", "Balearic Islands, Spain")),
        (39.62, 2.98, 52_000, (None, "Balearic Islands", "Spain", "Mallorca, Balearic Islands, Spain")),
        (40.42, -3.7, 500_000, (None, None, "Spain", "Spain")),
        (49.61, 6.13, 500_000, (None, None, None, None)),
        (40.42, -3.7, 2e7, (None, None, None, None)),
    ],
)
def test_names_are_no_narrower_than_the_radius(lat, lon, radius_m, names):
    assert name_places([lat], [lon], [radius_m]).drop("country_code").row(0) == names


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
        ("yosem", "Yosemite National Park, California, United States"),
        ("Kolosseum, Rom", "Colosseum, Lazio, Italy"),
    ],
)
def test_search(text, label):
    assert search_places(text)["label"][0] == label


def test_search_tells_a_clear_name_from_an_ambiguous_or_unfinished_one():
    chances = [search_places(text)["chance"][0] for text in ("Mallorca", "Springfield", "Mallor")]
    assert chances[0] > 0.95 > 0.5 > chances[1] > chances[2] == 0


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


def test_the_shipped_names_were_built_from_these_places_with_this_spelling():
    own = pl.DataFrame(number_names(places()["name"])).with_row_index("place").filter(pl.col("word") != 0)
    assert own.join(names(), on=["word", "place"], how="anti").is_empty(), "run fitting/gazetteer_names.py"


@pytest.mark.parametrize(("start", "name"), [("Wrocl", "Wrocław"), ("Giesse", "Gießen"), ("Helsingo", "Helsingør")])
def test_the_start_of_a_name_may_be_typed_in_plain_letters(start, name):
    assert name in search_places(start)["name"]


def test_a_byte_that_is_no_text_does_not_stop_a_search():
    assert search_places("Paris\udce9")["name"][0] == "Paris"
