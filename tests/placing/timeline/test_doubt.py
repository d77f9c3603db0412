"""Where a clock, a companion or a fix is not what it seems, the answer is right or unsure."""

import shlex
import shutil
import subprocess
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from PIL import Image

import geofill
from geofill.core.geo import metres_between, points_of, to_points
from geofill.simulating.files import write_jpeg
from tests.placing.timeline.outings import DAY, HOUR, PARIS, Walks, place, seconds_of, spelled

START = seconds_of("2024-05-03T10:00")


def way(minutes):
    """Straight north at a walk, with no stop to tell the time by."""
    return 48.2 + np.asarray(minutes) * 6e-4, np.full(len(minutes), 16.37)


def track(folder, minutes=range(121), ahead=0):
    times = spelled(START - 2 * HOUR + ahead + 60 * np.array(minutes))
    rows = (f"{time}Z,{lat},{lon}\n" for time, lat, lon in zip(times, *way(minutes), strict=True))
    (path := folder / "walk.csv").write_text("time,lat,lon\n" + "".join(rows))
    return path


def photos(device, minutes, *, ahead=0, at=None):
    """`at` are the minutes whose positions they carry."""
    lat, lon = way(minutes)
    columns = {"id": [f"{device}-{minute}" for minute in minutes], "device": device, "true_lat": lat, "true_lon": lon}
    table = pl.DataFrame(columns).with_columns(taken=spelled(START + ahead + 60 * np.array(minutes)))
    return table if at is None else table.with_columns(**dict(zip(("lat", "lon"), way(at), strict=True)))


def fooled(estimates):
    return estimates.filter("confident", pl.col("error") > pl.max_horizontal(300, 3 * pl.col("radius_m")))


def test_photos_that_fill_a_track_are_confident(tmp_path):
    estimates, _ = place(photos("camera", [11, 52, 101]), track=track(tmp_path))
    assert estimates["confident"].all()
    assert estimates["error"].max() < 1


@pytest.mark.parametrize("first", [-173, -240, 140, 240])
def test_photos_before_or_after_a_track_are_not_moved_onto_it_for_sure(tmp_path, first):
    estimates, found = place(photos("camera", first + np.array([3, 20, 41, 66, 85, 99, 117])), track=track(tmp_path))
    assert fooled(estimates).is_empty()
    assert found.times["corrected"].null_count() == len(found.times)


def test_where_an_hour_off_fits_as_well_one_question_settles_every_photo(tmp_path):
    camera, log = photos("camera", [65, 70, 84, 91, 103, 110], ahead=-HOUR), track(tmp_path, range(-70, 240))
    estimates, _ = place(camera, track=log)
    assert not estimates["confident"].any()
    (question,) = estimates["question"].unique()
    assert question.startswith("Was the clock of camera right, or 1 h ")
    assert place(camera, track=log, clock=shlex.split(question.partition("Add ")[2])[1])[0]["confident"].all()


def test_a_stated_clock_makes_no_companions_and_the_advice_does():
    mine, theirs = (
        photos("phone", np.cumsum([0, 4, 9, 2, 7, 3, 11, 5]), at=np.cumsum([0, 4, 9, 2, 7, 3, 11, 5])),
        photos("camera", [8, 19, 30]),
    )
    estimates, _ = place(mine, theirs, clock="camera=0")
    assert not estimates["confident"].any()
    (question,) = estimates["question"].unique()
    assert question == "Was camera with phone? If so, add --together camera+phone"
    assert place(mine, theirs, clock="camera=0", together="camera+phone")[0]["confident"].all()


def test_no_question_is_asked_whose_answer_would_not_help():
    estimates, _ = place(photos("phone", [0, 700], at=[0, 700]), photos("camera", [200, 390]))
    assert not estimates["confident"].any()
    assert estimates["question"].null_count() == len(estimates)
    assert not estimates["reason"].str.contains("would settle").any()


@pytest.mark.parametrize("ahead", [2 * HOUR, -2 * HOUR, HOUR])
def test_a_track_in_the_wrong_time_is_put_right_and_the_camera_left_alone(tmp_path, ahead):
    phone = photos("phone", range(3, 120, 9), at=range(3, 120, 9))
    estimates, found = place(phone, photos("camera", [11, 33, 52, 78, 101]), track=track(tmp_path, ahead=ahead))
    assert estimates["error"].max() < 10
    assert found.times["corrected"].null_count() == len(found.times)
    assert found.ignored["id"].to_list() == ["walk.csv"]


def test_an_error_that_a_track_in_local_time_would_also_explain_is_not_written(tmp_path):
    walks = Walks()
    log = walks.gpx(tmp_path / "walk.gpx")
    for ahead, written in ((-walks.east, False), (walks.east, True)):
        estimates, found = place(walks.pictures("camera", ahead=ahead), track=log)
        assert estimates["error"].max() < 50
        assert found.times["corrected"].count() == len(estimates) * written


@pytest.mark.parametrize("companion", ["track", "phone"])
def test_a_repeated_fix_gives_way_to_what_moves(tmp_path, companion):
    stuck = photos("old", [2, 40, 44, 50, 56], at=[2] * 5), photos("old", [41, 45, 51])
    minutes = np.cumsum([1, 1, 7, 9, 4, 8, 9, 3, 4, 6, 7])
    moving = {"track": track(tmp_path)} if companion == "track" else {"together": "old+new"}
    estimates, _ = place(*stuck, *[photos("new", minutes, at=minutes)] * (companion == "phone"), **moving)
    assert estimates["error"].max() < 150
    assert estimates["confident"].all()


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool: apt install libimage-exiftool-perl")
def test_a_fix_that_its_gps_time_shows_to_be_old_is_a_rough_anchor(tmp_path):
    for minute, position in ((40, (48.2, 16.37)), (41, None)):
        taken = datetime(2024, 5, 3, 10) + timedelta(minutes=minute)
        write_jpeg(tmp_path / f"{minute}.jpg", Image.new("RGB", (16, 16)), "Phone", taken, position)
    assert geofill.locate(tmp_path, pictures=False)["status"].item() == "confident"
    stamp = ["-GPSDateStamp=2024:05:03", "-GPSTimeStamp=07:50:00"]
    subprocess.run(["exiftool", "-overwrite_original", *stamp, tmp_path / "40.jpg"], check=True)
    assert geofill.locate(tmp_path, pictures=False)["status"].item() == "unsure"


@pytest.mark.parametrize(("accuracy_m", "status"), [(None, "confident"), (30, "confident"), (4500, "unsure")])
def test_a_twin_is_as_sure_as_the_fix(accuracy_m, status):
    columns = {"lat": [48.2, None], "lon": [16.37, None], "accuracy_m": pl.Series([accuracy_m, None], dtype=pl.Float64)}
    (found,) = geofill.explain(pl.DataFrame(columns).with_columns(shot=pl.lit("a"))).estimates.to_dicts()
    assert (found["status"], found["code"]) == (status, "rough_fix" if status == "unsure" else None)
    assert found["radius_m"] >= (accuracy_m or 10)
    assert metres_between(points_of(pl.DataFrame([found])), to_points(48.2, 16.37)) < 1


def test_a_camera_that_was_reset_twice_to_one_date_has_two_errors():
    walks, reset = Walks(days=8), seconds_of("2000-01-01") - seconds_of("2024-05-03")
    camera = walks.pictures("camera", ahead=lambda days: np.where(days < 4, reset, reset - 4 * DAY + 1000))
    camera = camera.with_columns(id=pl.format("DSC_{}.JPG", pl.int_range(pl.len()) + 1000))
    estimates, found = place(walks.pictures("phone", located=True), camera)
    assert sorted(found.clocks["ahead_s"]) == pytest.approx([reset - 4 * DAY + 1000, reset], abs=45)
    assert estimates["error"].median() < 100
    assert fooled(estimates).is_empty()


def test_a_track_from_another_year_proves_nothing_about_a_clock(tmp_path):
    old = Walks(days=1, start="2008-10-22", home=PARIS, seed=1).pictures("camera", located=True)
    old = old.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then(pl.col("lat", "lon")))
    _, found = place(old, track=Walks(days=1).gpx(tmp_path / "walk.gpx"))
    assert found.clocks.select("companion", "together", "summary").rows() == [
        (None, False, "camera: nothing to check its clock by on 22 October 2008")
    ]


def test_an_answer_far_from_a_track_does_not_cite_it(tmp_path):
    reset = Walks(days=1, start="2000-01-01").pictures("camera").head(1).with_columns(folder=pl.lit("Beijing"))
    estimates, _ = place(reset.with_columns(tags=pl.lit("Beijing")), track=Walks(days=1).gpx(tmp_path / "walk.gpx"))
    assert estimates["place"].item().endswith("China")
    assert "walk.gpx" not in estimates["reason"].item()


def test_a_look_alike_against_a_track_is_not_blamed_on_the_clock(tmp_path):
    looks = np.random.default_rng(0).normal(size=(3000, 64)).astype(np.float32)
    others = pl.DataFrame({"lat": 48.23 + np.arange(3000) / 1000, "lon": 16.39, "embedding": looks})
    tables = (
        photos("camera", [52]).with_columns(embedding=looks[:1]),
        others.with_columns(id=pl.format("old-{}", "lat")),
    )
    log = track(tmp_path, range(0, 121, 20))
    assert not place(*tables, track=log, clock="camera=0")[0]["confident"].any()
    (found,) = place(*tables, track=log)[0].to_dicts()
    assert (found["code"], found["question"]) == ("conflict", None)
    assert found["reason"].endswith("point to different places (all but the same picture as old-48.23)")


def test_a_phone_that_is_days_away_casts_no_doubt_on_a_cameras_own_fixes():
    own = photos("old", [0, 30, 100, 130], at=[0, 30, 100, 130]), photos("old", [15, 60, 70, 115])
    alone, _ = place(*own, without="places")
    beside, _ = place(*own, photos("phone", [4000, 4010], at=[1, 2]), without="places")
    assert beside["radius_m"].to_list() == pytest.approx(alone["radius_m"].to_list(), rel=0.01)
    assert beside["question"].null_count() == len(beside)
