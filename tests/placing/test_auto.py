"""`auto` through the Python API, on small made-up tables and on simulated holidays."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from PIL import Image

import geofill
from geofill.core.geo import metres_between, points_of, to_points
from geofill.simulating.files import write_jpeg
from geofill.simulating.journey import holiday, tour

NOON = datetime(2024, 5, 4, 12)
BERLIN, LISBON, MUNICH = (52.52, 13.405), (38.7223, -9.1393), (48.137, 11.575)


def table(*rows, **columns):
    """Each row is minutes after noon, or None, and a position, or None."""
    taken = [None if minutes is None else (NOON + timedelta(minutes=minutes)).isoformat() for minutes, _ in rows]
    lat, lon = zip(*(position or (None, None) for _, position in rows), strict=True)
    return pl.DataFrame(
        {"taken": taken, "lat": lat, "lon": lon, **columns}, schema_overrides={"lat": float, "lon": float}
    )


def only(items, **options):
    return geofill.locate(items, **options).row(0, named=True)


def off(found, position):
    return metres_between(to_points(found["lat"], found["lon"]), to_points(*position))


def simulated(make, seed, hidden_share=0.4):
    random = np.random.default_rng(seed)
    journey = make((46.0, 8.0), 40, random)
    seconds = journey.picture_times(2)
    lat, lon = journey.positions(seconds, 5)
    truth = pl.DataFrame({"taken": pl.from_epoch(pl.Series(seconds + 1.7e9).cast(int)), "lat": lat, "lon": lon})
    hidden = pl.Series(random.random(len(truth)) < hidden_share)
    return truth.with_columns(pl.when(~hidden).then(pl.col("lat", "lon"))), points_of(truth.filter(hidden))


def test_a_photo_between_two_close_ones_is_confident_and_says_why():
    found = only(table((0, BERLIN), (1, None), (5, (52.5205, 13.405)), id=["a.jpg", "b.jpg", "c.jpg"]))
    assert (found["status"], found["method"]) == ("confident", "auto")
    assert off(found, BERLIN) < 60
    assert found["reason"].startswith("1 min after a.jpg")
    assert "Germany" in found["place"]


@pytest.mark.parametrize(("start", "end"), [((10, 179.9995), (10, -179.9995)), ((89.9995, 0), (89.9995, 180))])
def test_the_date_line_and_the_pole_are_no_obstacle(start, end):
    found = only(table((0, start), (1, None), (2, end)))
    assert max(off(found, start), off(found, end)) < 120
    assert found["status"] == "confident"


def test_the_radius_grows_with_the_time_away_from_home():
    found = [only(table((0, BERLIN), (gap / 2, None), (gap, BERLIN))) for gap in (2, 30, 300, 30 * 60)]
    radii = [one["radius_m"] for one in found]
    assert radii == sorted(radii)
    assert radii[0] < 100 < 4000 < radii[-1]
    assert found[-1]["status"] == "unsure"


@pytest.mark.parametrize("minutes", [10, 100, 180, 260, 350])
def test_a_photo_around_a_flight_is_at_one_end(minutes):
    found = only(table((0, BERLIN), (minutes, None), (360, LISBON)))
    assert min(off(found, BERLIN), off(found, LISBON)) < 1
    assert found["status"] == "unsure" or minutes in (10, 350)


def test_users_never_share_a_timeline():
    items = table((0, BERLIN), (30, None), (30.1, LISBON), user=["a", "a", "b"])
    assert off(only(items), BERLIN) < 1


def test_an_estimate_is_placed_afresh_and_is_no_anchor():
    items = table((0, BERLIN), (2, LISBON), (2.1, None), source=["fix", "estimate", None])
    found = geofill.locate(items)
    assert found["id"].len() == 2
    assert metres_between(points_of(found), to_points(*BERLIN)).max() < 1


def test_with_nothing_to_go_by_it_guesses_the_usual_place_or_says_why_not():
    guess = only(table((0, BERLIN), (9, BERLIN), (None, None)))
    assert (guess["status"], off(guess, BERLIN) < 1) == ("unsure", True)
    assert "no time" in guess["reason"]
    nothing = only(table((0, None)))
    assert (nothing["status"], nothing["lat"], nothing["radius_m"]) == ("unplaced", None, None)
    assert "add a track" in nothing["reason"]


def test_one_caption_pins_a_session_that_has_no_gps():
    items = table((0, None), (10, None), (20, None), (60 * 24 * 9, None), title=[None, "Sunset in Lisboa", None, None])
    before, named, after, other_week = geofill.locate(items).iter_rows(named=True)
    assert max(off(one, LISBON) for one in (before, named, after)) < 5000
    assert "Lisboa" in after["reason"]
    assert other_week["status"] == "unplaced"


def test_a_caption_does_not_override_good_evidence_from_time():
    found = only(table((0, BERLIN), (1, None), (2, BERLIN), title=[None, "Poster of Lisboa, Portugal", None]))
    assert off(found, BERLIN) < 1


def test_a_caption_decides_at_which_end_of_a_journey_a_photo_was_taken():
    for title, position in (("Marienplatz, München", MUNICH), ("Morning in Berlin", BERLIN)):
        assert (
            off(only(table((0, BERLIN), (24 * 60, None), (48 * 60, MUNICH), title=[None, title, None])), position)
            < 5000
        )


def test_candidates_start_with_the_answer():
    found = only(table((0, BERLIN), (170, None), (360, MUNICH)), candidates=2)
    first, second = found["candidates"]
    assert (first["rank"], first["lat"], second["rank"]) == (1, pytest.approx(found["lat"]), 2)
    assert off(first, (second["lat"], second["lon"])) > 100_000


@pytest.mark.parametrize(("make", "rival"), [(holiday, "nearest"), (holiday, "interpolate"), (tour, "nearest")])
def test_it_beats_a_simple_rule_and_its_radius_holds(make, rival):
    items, truth = simulated(make, seed=2027)
    found, simple = geofill.locate(items), geofill.locate(items, method=rival)
    placed = simple["lat"].is_not_null().to_numpy()
    ours, theirs = (metres_between(points_of(one), truth) for one in (found, simple))
    assert np.log(ours[placed] + 10).mean() < np.log(theirs[placed] + 10).mean()
    assert 0.85 < np.mean(ours <= found["radius_m"].to_numpy()) < 0.96


def test_the_radius_learns_that_this_receiver_is_noisy():
    items, truth = simulated(holiday, seed=5)
    noise = np.random.default_rng(0).standard_t(2, (2, len(items))) * 0.001
    noisy = items.with_columns(pl.col("lat") + noise[0], pl.col("lon") + noise[1])
    radius = geofill.locate(noisy)["radius_m"]
    assert radius.median() > 2 * geofill.locate(items)["radius_m"].median()
    assert np.mean(metres_between(points_of(geofill.locate(noisy)), truth) <= radius.to_numpy()) > 0.86


def test_a_second_run_gives_the_same():
    items, _ = simulated(holiday, seed=1)
    assert geofill.locate(items).equals(geofill.locate(items))


@pytest.mark.parametrize(
    "method", ["auto", "interpolate", "nearest", "cedd", "reachable", "hmp", "words", "pictures", "ranks"]
)
def test_nothing_to_place_is_an_empty_table(method):
    assert geofill.locate(table((0, BERLIN)), method=method).is_empty()
    assert geofill.locate(table((0, BERLIN)).clear(), method=method).is_empty()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "method must be one of"),
        ({"max_radius": "wide"}, "not a distance"),
        ({"session_gap": 0}, "above 0"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(geofill.InputError, match=cause):
        geofill.locate(table((0, BERLIN)), **options)


def test_a_shared_folder_name_counts_once_and_is_never_confident(tmp_path):
    days = [(24 * 60 * day, BERLIN) for day in range(12)]
    for number, (minutes, position) in enumerate([*days, (10**5, None), (10**5 + 5, None), (10**6, LISBON)]):
        (folder := tmp_path / ("Trip" if position == LISBON else "Family")).mkdir(exist_ok=True)
        write_jpeg(
            folder / f"{number}.jpg", Image.new("RGB", (8, 8)), "Phone", NOON + timedelta(minutes=minutes), position
        )
    first, second = geofill.locate(tmp_path, pictures=False).iter_rows(named=True)
    assert "Family" in first["reason"]
    assert (first["status"], second["status"]) == ("unsure", "unsure")
    assert second["radius_m"] == pytest.approx(first["radius_m"], rel=0.5)


def test_a_faint_likeness_does_not_make_a_folder_name_sure(shared):
    found = geofill.locate(shared / "formats" / "stills").filter(pl.col("id").str.contains("exif-samples"))
    assert found["reason"].str.contains("looks like|folder").sum() >= 5
    assert found.filter(pl.col("reason").str.starts_with("looks like"), status="confident").is_empty()


@pytest.mark.parametrize(
    ("anchor", "asked"),
    [("2024-05-04", "2024-05-04"), ("2024-05-04", "2024-05-04T12:01:00"), ("2024-05-04T12:01:00", "2024-05-04")],
)
def test_a_date_alone_is_not_noon(anchor, asked):
    found = only(pl.DataFrame({"taken": [anchor, asked], "lat": [BERLIN[0], None], "lon": [BERLIN[1], None]}))
    assert (found["status"], off(found, BERLIN) < 1) == ("unsure", True)
    assert found["radius_m"] > 3000
