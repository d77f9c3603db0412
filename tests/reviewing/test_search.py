import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geofill.reading.tables.coordinates import read_coordinates
from geofill.reviewing.search import find_places


def search(text, lat=48.2, lon=16.37):
    return find_places(text, pl.DataFrame({"lat": [lat], "lon": [lon]}))


@pytest.mark.parametrize(
    "text",
    [
        "48°11'04.2\"N 16°18'43.9\"W",
        "48° 11′ 4.2″ N, 16° 18′ 43.9″ W",
        "48.1845N 16.3122W",
        "48.1845N16.3122W",
        "N 48 11.07 W 16 18.732",
        "16.3122 W, 48.1845 N",
        "(48.1845, −16.3122)",
        "[48.1845,-16.3122]",
        "48,1845 -16,3122",
        "48,1845; -16,3122",
        "48,1845, -16,3122",
        "geo:48.1845,-16.3122",
    ],
)
def test_coordinates_as_people_write_them(text):
    assert search(text).select("lat", "lon").rows() == [pytest.approx((48.1845, -16.3122), abs=1e-4)]


@pytest.mark.parametrize("text", ["48.1845N", "91.5N 16.3E", "48 11 16 18", "", ","])
def test_what_is_not_one_position_finds_no_town(text):
    assert search(text).is_empty()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(-90, 90), st.floats(-180, 180), st.sampled_from([", ", " ", "; "]), st.sampled_from(".,"))
def test_written_coordinates_are_read_back(lat, lon, separator, point):
    text = separator.join(f"{degrees:.6f}".replace(".", point) for degrees in (lat, lon))
    assert read_coordinates(text) == pytest.approx((lat, lon), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "first"),
    [("Salzburk", "Salzburg"), ("Insbruck", "Innsbruck"), ("Eiffel Tower", "Eiffel Tower"), ("Paris", "Paris")],
)
def test_names_landmarks_and_typos(text, first):
    assert search(text)["label"][0].partition(",")[0] == first


def test_places_near_the_photos_come_first_and_another_name_is_said():
    assert search("Paris")["lon"][0] > 0 > search("Paris", 33.7, -95.5)["lon"][0]
    assert search("Wien").select("label", "note").row(0) == ("Vienna, Austria", "also called “Wien”")
