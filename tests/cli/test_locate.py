"""`locate` and `demo` on folders of real files."""

import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from PIL import Image

import geofill
from geofill.api.running.library import open_library
from geofill.core.geo import metres_between, points_of, to_points
from geofill.simulating.files import write_jpeg

NOON = datetime(2024, 5, 4, 12)
PICTURE = Image.new("RGB", (32, 24), "teal")


def north(minutes):
    """A steady walk through London, where summer time is an hour ahead of UTC."""
    return 51.5 + minutes * 0.0007, -0.12


@pytest.fixture
def folder(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for minutes in (3, 11, 24, 37, 52):
        write_jpeg(photos / f"DSC_{minutes:04}.jpg", PICTURE, "Camera", NOON + timedelta(minutes=minutes, seconds=20))
    return photos


@pytest.fixture
def track(tmp_path):
    start = NOON.replace(hour=11, tzinfo=UTC)
    points = (
        '<trkpt lat="{}" lon="{}">'.format(*north(n))
        + f"<time>{(start + timedelta(minutes=n)).isoformat()}</time></trkpt>"
        for n in range(60)
    )
    (path := tmp_path / "walk.gpx").write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    return path


def test_a_camera_and_a_track_take_one_command(run, folder, track, tmp_path):
    done = run("locate", folder, "--track", track, "--out", tmp_path / "found.csv", "--candidates", 2)
    found = pl.read_csv(tmp_path / "found.csv")
    truth = to_points(*north(np.array([3, 11, 24, 37, 52]) + 1 / 3)[:1], np.full(5, -0.12))
    assert metres_between(points_of(found), truth).max() < 1
    assert found["status"].to_list() == ["confident"] * 5
    assert "walk.gpx" in found["reason"][0]
    assert pl.read_csv(tmp_path / "found.candidates.csv")["rank"].to_list() == [1, 2] * 5
    assert "Simulated Camera" in done.stdout
    assert "geofill write" in done.stdout


def test_when_nothing_matches_each_file_says_why(run, folder):
    (folder / "broken.jpg").write_bytes(b"")
    lines = run("locate", folder, "--without", "scenery").stdout.splitlines()
    assert sum("DSC_" in line and "add a track" in line for line in lines) == 5
    assert any("broken.jpg" in line and "empty" in line for line in lines)


def test_a_broken_file_gets_no_guess(folder, track):
    (folder / "broken.jpg").write_bytes(b"not a picture")
    found = geofill.locate(folder, track=track).filter(pl.col("id").str.ends_with("broken.jpg"))
    assert found["status"].to_list() == ["unplaced"]


def test_the_files_of_one_shot_share_one_position(folder, track):
    shutil.copy(folder / "DSC_0011.jpg", folder / "DSC_0011.dng")
    pair = geofill.locate(folder, track=track).filter(pl.col("id").str.contains("0011"))
    assert (len(pair), pair.n_unique(["lat", "lon", "radius_m"])) == (2, 1)


def test_a_folder_remembers_its_last_auto_run_only(folder, track):
    geofill.locate(folder, track=track, max_radius="2km")
    geofill.locate(folder, track=track, method="nearest")
    library = open_library(folder)
    assert library.options.settings.max_radius_m == 2000
    assert library.placement.estimates["method"].to_list() == ["auto"] * 5


def test_the_remembered_run_is_redone_when_files_change(folder, track):
    geofill.locate(folder, track=track)
    (more := folder / "more").mkdir()
    write_jpeg(more / "DSC_0099.jpg", PICTURE, "Camera", NOON + timedelta(minutes=30))
    assert open_library(folder).placement.estimates["status"].to_list() == ["confident"] * 6
    assert open_library(more).placement.estimates["status"].to_list() == ["confident"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "found.xyz"], "extension"),
        (["--track", "none.gpx"], "none.gpx"),
        (["--clock", "Nikon=+1:00"], "Nikon"),
    ],
)
def test_bad_usage_exits_with_2_and_the_cause(run, folder, arguments, cause):
    assert cause in run("locate", folder, *arguments, code=2).stderr


def test_the_demo_finds_its_wrong_clock(run, tmp_path):
    done = run("demo", cwd=tmp_path)
    assert "geofill review geofill-demo" in done.stdout
    found = geofill.demo(tmp_path / "geofill-demo")
    assert found["error_m"].median() < 50
    assert (found["error_m"] <= found["radius_m"]).mean() > 0.8
    clock = geofill.explain(tmp_path / "geofill-demo").clocks.row(0, named=True)
    assert clock["ahead_s"] == pytest.approx(127 * 60, abs=120)


def test_the_demo_leaves_a_folder_of_the_users_alone(run, folder):
    assert "not empty" in run("demo", folder, code=2).stderr
    assert len(list(folder.iterdir())) == 5


def test_candidates_are_exported_beside_a_report_too(folder, track, tmp_path):
    geofill.locate(folder, track=track, out=tmp_path / "report.html", candidates=2, pictures=False)
    assert pl.read_csv(tmp_path / "report.candidates.csv")["id"].n_unique() == 5


def test_an_export_never_replaces_a_remembered_track(folder, track):
    geofill.locate(folder, track=track, pictures=False)
    recorded = track.read_bytes()
    with pytest.raises(geofill.InputError, match="would be overwritten"):
        geofill.locate(folder, out=track, pictures=False)
    assert track.read_bytes() == recorded


def test_another_method_does_not_claim_to_remember_its_track(run, folder, track):
    said = run("locate", folder, "--track", track, "--method", "nearest").stderr
    assert (track.name in said, "Remembered" in said) == (True, False)
