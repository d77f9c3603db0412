import os
import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tzfpy import timezonenames

import geofill
from geofill.core.geo import metres_between, points_of, to_points
from geofill.placing.timeline.zones import offsets_at
from geofill.simulating.files import write_jpeg, write_mp4
from tests.placing.timeline.outings import Walks, place

BERLIN, NEW_YORK = ZoneInfo("Europe/Berlin"), ZoneInfo("America/New_York")
GREY = Image.new("RGB", (64, 64), "grey")


def naive(moment, zone):
    return moment.astimezone(zone).replace(tzinfo=None)


@pytest.fixture
def trip():
    """Mornings in Berlin around its change to summer time, then in New York: UTC, zone, latitude and longitude."""
    days = [(30, 3, BERLIN, 52.5, 13.4), (31, 3, BERLIN, 52.5, 13.4), (2, 4, NEW_YORK, 40.7, -74.0)]
    return [
        (
            datetime(2024, month, day, 0, 10, tzinfo=zone).astimezone(UTC) + timedelta(minutes=10 * step),
            zone,
            lat + step / 500,
            lon,
        )
        for day, month, zone, lat, lon in days
        for step in range(31)
    ]


@pytest.mark.parametrize("method", ["auto", "interpolate"])
@pytest.mark.parametrize("anchors", ["phone", "track"])
@pytest.mark.parametrize("clock", ["camera=Europe/Berlin", "camera=+2:07:00", "camera=etc/gmt-1"])
def test_a_trip_over_two_zones_and_a_change_of_daylight_saving(trip, tmp_path, clock, anchors, method):
    shown = {
        "camera=Europe/Berlin": lambda utc, _: naive(utc, BERLIN),
        "camera=+2:07:00": lambda utc, zone: naive(utc, zone) + timedelta(minutes=127),
        "camera=etc/gmt-1": lambda utc, _: naive(utc, UTC) + timedelta(hours=1),
    }[clock]
    camera = pl.DataFrame([("camera", shown(utc, zone)) for utc, zone, _, _ in trip], ["device", "taken"], orient="row")
    if anchors == "phone":
        rows = [("phone", naive(utc, zone), lat, lon) for utc, zone, lat, lon in trip]
        phone = pl.DataFrame(rows, ["device", "taken", "lat", "lon"], orient="row")
        found = geofill.locate(pl.concat([camera, phone], how="diagonal"), clock=clock, method=method)
    else:
        track = tmp_path / "track.csv"
        track.write_text("time,lat,lon\n" + "".join(f"{utc.isoformat()},{lat},{lon}\n" for utc, _, lat, lon in trip))
        found = geofill.locate(camera, clock=clock, track=track, method=method)
    assert metres_between(points_of(found), to_points(*np.array([row[2:] for row in trip]).T)).max() < 50


def test_a_camera_left_on_home_time_is_found_across_zones():
    home, away = Walks(), Walks(start="2024-05-07", home=(40.7, -74.0), seed=1)
    phone = home.pictures("phone", located=True), away.pictures("phone", located=True)
    estimates, found = place(*phone, home.pictures("camera"), away.pictures("camera", ahead=6 * 3600))
    assert found.clocks["ahead_s"].to_list() == pytest.approx([0, 6 * 3600], abs=30)
    assert estimates["error"].median() < 60


def test_a_track_on_the_wall_clock_is_in_the_zone_of_its_places(tmp_path):
    track = tmp_path / "track.csv"
    track.write_text("local time,lat,lon\n" + "".join(f"2024-05-03 10:{m:02},{35 + m / 1000},139\n" for m in range(60)))
    found = geofill.locate(pl.DataFrame({"taken": ["2024-05-03T01:30:00Z", "2024-05-03T10:30:00"]}), track=track)
    assert found["lat"].to_list() == pytest.approx([35.03, 35.03], abs=1e-4)


@pytest.fixture
def tokyo(tmp_path):
    """A phone's photos in local time, and between the middle two its video in UTC."""
    start = datetime(2024, 5, 3, 10, tzinfo=ZoneInfo("Asia/Tokyo"))
    for step in range(6):
        taken = naive(start + timedelta(minutes=4 * step), start.tzinfo)
        write_jpeg(tmp_path / f"{step}.jpg", GREY, "Phone", taken, (35.68 + step / 500, 139.77))
    write_mp4(tmp_path / "clip.mp4", GREY, "Phone", start + timedelta(minutes=10))
    return tmp_path


@pytest.mark.parametrize("method", ["auto", "interpolate"])
def test_a_video_in_utc_lands_beside_photos_in_local_time(tokyo, method):
    assert geofill.locate(tokyo, pictures=False, method=method)["lat"].item() == pytest.approx(35.685, abs=0.0011)


def test_the_computers_zone_never_matters(tokyo, run, tmp_path_factory):
    outs = [tmp_path_factory.mktemp("out") / "found.csv" for _ in range(2)]
    for zone, out in zip(("Pacific/Kiritimati", "America/Los_Angeles"), outs, strict=True):
        run("locate", tokyo, "--no-pictures", "--out", out, env=os.environ | {"TZ": zone})
    assert outs[0].read_text() == outs[1].read_text()


@pytest.mark.parametrize("ahead", [0, 427, 7620])
@pytest.mark.parametrize("claim", ["true", "wall clock"])
def test_a_cameras_videos_follow_its_photos_whatever_utc_means_to_it(ahead, claim):
    walks = Walks()
    clips = walks.pictures("camera", ahead=ahead - walks.east * (claim == "true"), share=0.2)
    clips = clips.with_columns(id=pl.col("id") + ".mp4", taken=pl.col("taken") + "Z")
    estimates, found = place(walks.pictures("phone", located=True), walks.pictures("camera", ahead=ahead), clips)
    assert estimates.filter(pl.col("id").str.ends_with("mp4"))["error"].median() < 100
    assert len(found.clocks) == 1


def test_a_date_alone_is_never_confident(tmp_path):
    walks = Walks(days=1)
    dated = walks.pictures("camera").with_columns(pl.col("taken").str.head(10))
    estimates, _ = place(dated, track=walks.gpx(tmp_path / "walk.gpx"))
    assert not estimates["confident"].any()
    assert (estimates["error"] < estimates["radius_m"]).mean() > 0.8


def test_the_files_of_a_shot_share_a_moment():
    taken = ["2024-05-03T10:00:00", "2024-05-03T10:01:00", "2024-05-03T03:33:00Z"]
    items = pl.DataFrame({"taken": taken, "shot": [None, "a", "a"], "media": ["photo", "photo", "video"]})
    times = geofill.explain(
        items.with_columns(lat=pl.Series([48.2, None, None]), lon=pl.Series([16.4, None, None]))
    ).times
    assert times["seconds"].diff().to_list()[1:] == [60, 0]


@given(st.sampled_from(sorted(timezonenames())), st.integers(946_684_800, 1_700_000_000))
def test_offsets_agree_with_the_standard_library(zone, seconds):
    local = datetime.fromtimestamp(seconds, ZoneInfo(zone)).replace(fold=0)
    wall = pl.Series([local.replace(tzinfo=UTC).timestamp()])
    assert offsets_at(pl.Series([zone]), wall, local=True).item() == local.utcoffset().total_seconds()


@pytest.mark.parametrize("told", [True, False])
def test_the_arezzo_walk_with_a_camera_two_hours_fast(shared, tmp_path, told):
    truth = geofill.scan(shared / "arezzo").sort("taken")
    for number, (path, taken) in enumerate(truth.select("path", "taken").iter_rows()):
        if number % 2:
            fast = datetime.fromisoformat(taken) + timedelta(minutes=127)
            write_jpeg(tmp_path / f"{number}.jpg", Image.open(path).copy(), "Camera", fast)
        else:
            shutil.copy(path, tmp_path / f"{number}.jpg")
    said = {"clock": "camera=+2:07:00", "together": "camera+coolpix"}
    found = geofill.locate(tmp_path, pictures=False, **said if told else {}).sort("path")
    errors = metres_between(points_of(found), points_of(truth[1::2]))
    assert set(found["status"]) == {"confident" if told else "unsure"}
    assert errors.max() < 120 or not told
