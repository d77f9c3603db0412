import os

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.core.geo import metres_between, points_of, to_points
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.gazetteer.nearest import name_places
from geofill.placing.baselines.words import rank
from geofill.placing.candidates import CANDIDATES
from geofill.placing.collection import Collection
from geofill.placing.place import place
from geofill.placing.settings import Settings
from geofill.placing.sources.words.counting import word_counts_of
from geofill.placing.sources.words.source import candidates_for
from geofill.placing.sources.words.tokens import tokenise

PLACES = {
    "Sunset in Lisboa": "Lisbon, Portugal",
    "Paris at night": "Paris, Île-de-France",
    "Paris, Texas": "Paris, Texas",
    "Paris Texas": "Paris, Texas",
    "paris texas": "Paris, Texas",
    "Paris TX": "Paris, Texas",
    "London, Ontario": "London, Ontario",
    "Reading, PA": "Reading, Pennsylvania",
    "Atlanta, Georgia": "Atlanta, Georgia, United States",
    "Tbilisi, Georgia": "Tbilisi, Georgia",
    "A weekend in Nice": "Nice, Provence",
    "Nice, France": "Nice, Provence",
    "Nice view of Porto": "Porto, Portugal",
    "Turkey dinner in Boston": "Boston, Massachusetts",
    "Trip to Turkey": "Turkey",
    "Turkey trip": "Turkey",
    "New York": "New York City",
    "#sanfrancisco": "San Francisco, California",
    "Urlaub in München": "Munich",
    "Toskana 2018": "Tuscany",
    "Москва зимой": "Moscow",
    "東京タワーの夜景": "Tokyo",
}
NO_PLACES = """Nice view; nice view; NICE VIEW; Nice View; Turkey dinner; Thanksgiving Turkey; Reading a book;
    Bath time; Banana split; Orange cat; Mountain view; Sunset; Happy birthday; Jack London; Paris Hilton;
    George Washington; Charlotte's birthday; Emma and David; Austin playing soccer; Boston terrier; Oxford Street;
    Essen mit Freunden; Sonnenuntergang am Strand; Cena con amigos; OLYMPUS DIGITAL CAMERA; IMG_1234.JPG;
    Nice day; Nice, quiet morning; Turkey, stuffing and pie; Geburtstag Oma; Sofia's 3rd birthday"""


def collection(*rows, **more):
    items = conform(pl.DataFrame(rows, infer_schema_length=None), ITEMS)
    return Collection(items, len(items), TRACK_POINTS.to_frame(), Vectors(items), **more)


def answers(*rows, **more):
    return rank(collection(*rows, **more), Settings()).filter(rank=1)


def off_m(found, lat, lon):
    return metres_between(points_of(found), to_points(lat, lon))


def crowd(tags, lat, lon, users=12, **more):
    """Simulated: each user has one picture within some 20 m of the spot."""
    scatter = np.random.default_rng(0).normal(0, 1e-4, (users, 2))
    return [
        {"user": f"{tags} {lat} {n}", "tags": tags, "lat": lat + north, "lon": lon + east, **more}
        for n, (north, east) in enumerate(scatter)
    ]


def test_places_need_no_reference():
    found = answers(*({"title": title} for title in PLACES))
    labels = dict(zip(found["row"], name_places(found["lat"], found["lon"])["label"], strict=True))
    assert {
        title: labels.get(row) for row, title in enumerate(PLACES) if PLACES[title] not in labels.get(row, "")
    } == {}
    assert found["why"][0] == "its caption says “Lisboa”"


def test_a_name_is_not_read_with_the_next_item_s():
    assert answers({"title": "Paris"}, {"title": "Texas"})["lon"][0] == pytest.approx(2.35, abs=0.1)


def test_words_and_people_are_not_places():
    rows = [
        *({"title": title.strip()} for title in NO_PLACES.split(";")),
        {"tags": "nice,view"},
        {"tags": "turkey,dinner"},
    ]
    assert [rows[row] for row in answers(*rows)["row"]] == []


def test_folder_names_count_but_not_plain_or_home_folders():
    found = answers(
        {"folder": "Photos/2019 Lisbon/DCIM/100CANON"},
        {"folder": "Pictures/Mobile/DCIM"},
        {"folder": "sydney/Pictures", "path": "/home/sydney/Pictures/a.jpg"},
        {"folder": "Florence/Pictures", "path": r"C:\Users\Florence\Pictures\a.jpg"},
        {"folder": "Pictures/Sydney", "path": "/home/kim/Pictures/Sydney/a.jpg"},
    )
    assert found.select("row", "why").rows() == [
        (0, "its folder is called “Lisbon”"),
        (4, "its folder is called “Sydney”"),
    ]


@pytest.mark.parametrize(
    ("folder", "lat", "lon", "extent_km"),
    [
        ("GrandCanyon2012", 36.12, -112.1, 40),
        ("Italy/Rome/Colosseum", 41.89, 12.492, 0.4),
        ("Rome/Pompeii", 40.75, 14.487, 1),
        ("Paris 2010/Disneyland", 48.871, 2.779, 1.2),
        ("Scotland/Perth", 56.395, -3.431, 3.4),
        ("Kretaurlaub", 35.25, 24.85, 115),
    ],
)
def test_an_album_gets_the_extent_of_its_narrowest_place(folder, lat, lon, extent_km):
    found = place(collection({"id": "a", "folder": f"Pictures/{folder}"}), Settings(without=("pictures", "scenery")))
    assert off_m(found.estimates, lat, lon) < 300
    assert found.estimates["radius_m"].item() == pytest.approx(extent_km * 1000, rel=0.3)


def test_an_album_is_confident_only_for_someone_who_accepts_rough_answers():
    names = ["Eiffel Tower", "Paris/Day 2", "Spain", "Baby Florence", "Cambridge"]
    albums = collection(*({"id": name, "folder": f"Pictures/{name}"} for name in names))
    usual, rough = (
        place(albums, Settings(max_radius_m=metres, without=("pictures", "scenery"))).estimates for metres in (1e3, 5e4)
    )
    assert usual["status"].to_list() == ["unsure", "unsure", "unsure", "unplaced", "unsure"]
    assert rough["status"].to_list() == ["confident", "confident", "unsure", "unplaced", "unsure"]
    assert rough["place"][2] == "Spain"


def test_the_folder_that_holds_everything_teaches_nothing():
    located = {"folder": "shoebox/Hut", "lat": 47.0, "lon": 11.0}
    assert answers(located, {"folder": "shoebox/Hut"}, {"folder": "shoebox"})["row"].to_list() == [1]


def test_boilerplate_is_no_word():
    titles = ["IMG_1234", "DSC00530.JPG", "OLYMPUS DIGITAL CAMERA", "http://example.com/rome", "<b>7</b>", None, "Rome"]
    assert tokenise(pl.DataFrame({"title": titles}))["row"].to_list() == [6]


def test_no_words_load_no_gazetteer(run, tmp_path):
    (tmp_path / "items.csv").write_text("title,lat,lon\nIMG_1,1,1\nIMG_2,,\n")
    cache = tmp_path / "cache"
    run("locate", tmp_path / "items.csv", "--method", "words", env=os.environ | {"GEOFILL_CACHE": str(cache)})
    assert not list(cache.glob("gazetteer/[nv]*"))


@pytest.mark.parametrize(
    ("learned", "asked"),
    [
        ("greatbasinnationalpark", "Great Basin National Park"),
        ("Zirbel Hütte", "#zirbelhutte"),
        ("清水寺", "秋の清水寺"),
    ],
)
def test_a_learned_word_matches_in_any_spelling(learned, asked):
    rows = [*crowd(learned, 39.0, -114.2), *crowd("elsewhere", 10.0, 10.0, 40)]
    found = answers(*rows, {"user": "new", "title": asked})
    assert off_m(found, 39.0, -114.2) < 30
    assert rows[found["anchor"].item()]["tags"] == learned


def test_words_that_differ_in_one_letter_stay_apart():
    spellings = ["zennack", "bennack", "zinnack", "zennacl"]
    rows = [row for lat, word in enumerate(spellings) for row in crowd(word, 10.0 + lat, 10.0)]
    found = answers(*rows, *({"user": "new", "tags": word} for word in spellings))
    assert found["lat"].round().to_list() == [10, 11, 12, 13]


def test_a_bulk_upload_counts_once():
    bulk = crowd("zirbelhut", 20.0, 20.0, 500, user="bulk")
    assert off_m(answers(*bulk, *crowd("zirbelhut", 47.0, 11.0, 4), {"user": "new", "tags": "zirbelhut"}), 47, 11) < 30


def test_a_second_word_picks_among_the_places_of_the_first():
    rows = [
        *crowd("lighthouse", 10.0, 10.0, 20),
        *crowd("lighthouse", 50.0, -5.0, 8),
        *crowd("zennack", 50.03, -5.0),
    ]
    rows += crowd("zennack", 49.97, -5.04)
    found = answers(*rows, {"user": "new", "tags": "lighthouse"}, {"user": "new", "tags": "lighthouse,zennack"})
    assert off_m(found[0], 10, 10) < 30
    assert off_m(found[1], 50, -5) < 6000


def test_a_common_word_does_not_outvote_a_name_that_the_reference_lacks():
    rows = [*crowd("sunset", 52.4, 16.9, 60), *crowd("church", 52.41, 16.92, 60)]
    found = answers(*rows, {"user": "new", "title": "Sunset in Lisboa"}, {"user": "new", "title": "Sunset"})
    assert off_m(found[0], 38.72, -9.14) < 5000
    assert off_m(found[1], 52.4, 16.9) < 100


def test_across_the_date_line():
    rows = [*crowd("zennack", -16.8, 179.9995, 5), *crowd("zennack", -16.8001, -179.9995, 5)]
    assert off_m(answers(*rows, {"user": "new", "tags": "zennack"}), -16.8, 180) < 100


def test_one_library_teaches_its_own_words():
    days = [{"taken": f"2020-01-{day:02}T12:00:00"} for day in range(1, 9)]
    allotment = [{**day, "title": "Allotment", "lat": 51.0, "lon": 0.0} for day in days]
    cake = [{**day, "title": "Cake", "lat": 40.0 + n, "lon": 5.0 + n} for n, day in enumerate(days)]
    found = candidates_for(collection(*allotment, *cake, {"title": "Allotment"}, {"title": "Cake"}))
    near = found.filter(pl.col("spread_m") < 5000).group_by("row", "lat").agg(pl.col("weight").sum())
    assert near.filter(pl.col("weight") > 0.3).select("row", pl.col("lat").round(3)).rows() == [(16, 51.0)]


def test_stored_counts_answer_as_their_rows_do():
    rows = [*crowd("zirbelhut", 47.0, 11.0, 900), *crowd("zirbelhut", 48.0, 12.0, 300)]
    items, asked = collection(*rows).items, {"user": "new", "tags": "zirbelhut"}
    parts = pl.concat(word_counts_of(part) for part in items.iter_slices(500))
    from_store, from_rows = answers(asked, stored_counts=lambda words: parts), answers(*rows, asked)
    assert from_store.select("lat", "lon", "score").row(0) == pytest.approx(
        from_rows.select("lat", "lon", "score").row(0)
    )


WORDS = st.sampled_from(["in", "Nice", "Paris", ",", "TX", "zennack", "東京", "IMG_1", "\n", "'s"]) | st.text(
    max_size=4
)
ROWS = st.fixed_dictionaries(
    {"user": st.sampled_from(["a", "b", None]), "lat": st.none() | st.floats(-90, 90), "lon": st.floats(-180, 180)}
    | {field: st.none() | st.lists(WORDS, max_size=4).map(" ".join) for field in ("title", "tags", "folder")}
)


@given(st.lists(ROWS, min_size=1, max_size=5))
def test_candidates_are_sound_for_any_text(rows):
    given_ = collection(*rows)
    found = candidates_for(given_)
    assert found.schema == CANDIDATES
    assert set(found["row"]) <= set(given_.asked)
    assert found.select((pl.col("weight").sum().over("row") <= 1) & (pl.col("spread_m") > 0)).to_series().all()
    assert np.isfinite(found.select("lat", "lon", "weight", "spread_m").to_numpy()).all()


def test_real_captions_of_strangers(shared):
    """The networks were fitted without every fifth user."""
    table = pl.read_parquet(shared / "text" / "world.parquet")
    hidden = pl.col("user").rank("dense") % 5 == 0
    found = answers(*table.with_columns(pl.when(~hidden).then(pl.col("lat", "lon"))).to_dicts())
    errors = metres_between(points_of(found), points_of(table[found["row"]]))
    assert (errors < 25_000).sum() > 0.6 * len(table.filter(hidden))


def test_a_folder_that_is_no_place_says_that_located_pictures_share_it():
    located = ({"id": f"{n}", "folder": "shoebox/Zyx", "lat": 47 + n / 1e3, "lon": 11.0} for n in range(5))
    elsewhere = {"id": "far", "folder": "shoebox/Other", "lat": 40.0, "lon": 3.0}
    found = candidates_for(collection({"id": "a", "folder": "shoebox/Zyx"}, *located, elsewhere))
    assert found["why"][0] == "its folder is called “Zyx”, as is that of located pictures"
