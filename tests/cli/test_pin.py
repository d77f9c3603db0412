"""`pin`: from a rough answer to a stored one."""

import os
import sys
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import geofill
from geofill.api.loading.inputs import load_inputs
from geofill.api.pin import find_place
from geofill.simulating.files import write_jpeg
from geofill.storing.decisions import VERDICTS, save_decisions
from tests.writing.support import photo, snapshot, walk


@pytest.fixture
def album(tmp_path):
    for number in range(3):
        photo(tmp_path / "shoebox" / "trip" / f"{number}.jpg", f"1999:07:01 12:0{number}:00")
    photo(tmp_path / "shoebox" / "other.jpg", "1985:01:01 12:00:00")
    return tmp_path / "shoebox" / "trip"


def placed(folder, *columns, **options):
    found = geofill.locate(folder, pictures=False, **options)
    return {os.path.basename(path): tuple(values) for path, *values in found.select("path", *columns).iter_rows()}


def test_a_folder_is_pinned_listed_written_and_unpinned(album, run):
    start = snapshot(album)
    assert "Pinned 3 items" in run("pin", album, "--at", "Lisbon", "--radius", "30km").stdout
    assert snapshot(album) == start
    assert all(text in run("pin", album.parent).stdout for text in ("3 items", "Lisbon", "±30 km"))
    found = placed(album.parent, "status", "method", "radius_m")
    assert (found["0.jpg"], found["other.jpg"][0] != "confident") == (("confident", "pin", 30_000), True)

    assert geofill.write(album.parent)["outcome"].to_list() == ["written"] * 3
    assert geofill.scan(album)["source", "accuracy_m", "lat"].row(0) == (
        "estimate",
        30_000,
        pytest.approx(38.7, abs=0.1),
    )
    assert geofill.write(album.parent)["outcome"].to_list() == ["unchanged"] * 3

    assert "Unpinned 3 items" in run("pin", album, "--undo").stdout
    assert geofill.pin(album).is_empty()
    assert geofill.write(album.parent)["outcome"].to_list() == ["withdrawn"] * 3


def test_a_wider_pin_replaces_an_earlier_one_and_follows_a_rename(album):
    geofill.pin(album, (38.7, -9.1))
    geofill.write(album, pictures=False)
    geofill.pin(album, "38.7,-9.1", radius="5km")
    geofill.write(renamed := album.rename(album.with_name("renamed")), pictures=False)
    assert geofill.scan(renamed)["accuracy_m"].to_list() == [5000] * 3


def test_a_fix_and_a_sharper_estimate_inside_stand_and_one_outside_does_not(tmp_path):
    gpx = walk(folder := tmp_path / "library", ["a.jpg"])
    photo(folder / "fix.jpg", "2020:01:01 12:00:00", fix=(48, 2))
    photo(folder / "evening.jpg", "2024:09:03 22:00:00")
    assert len(geofill.pin(folder, "43.8,11.2", radius="20km")) == 2
    found = placed(folder, "method", "lat", track=gpx)
    assert found == {"a.jpg": ("auto", pytest.approx(43.7706, abs=1e-4)), "evening.jpg": ("pin", 43.8)}
    geofill.pin(folder, "45,9", radius="20km")
    assert placed(folder, "lat")["a.jpg"] == (45,)


def test_a_pin_is_as_rough_an_anchor_as_its_radius(album):
    geofill.pin(album / "0.jpg", "38.7,-9.1")
    status, lat, radius_m = placed(album, "status", "lat", "radius_m")["1.jpg"]
    assert (status, lat, radius_m < 1000) == ("confident", pytest.approx(38.7, abs=1e-3), True)
    geofill.pin(album / "0.jpg", "38.7,-9.1", radius="20km")
    status, lat, radius_m = placed(album, "status", "lat", "radius_m")["1.jpg"]
    assert (status, lat, 15_000 < radius_m < 100_000) == ("unsure", pytest.approx(38.7, abs=0.1), True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--at", "Springfield"], "Springfield, Illinois"),
        (["--at", "Qxzzy"], "no place"),
        (["--at", "120,30"], "latitude"),
        (["--at", "Lisbon", "--radius", "0"], "--radius"),
        (["--at", "Lisbon", "--undo"], "either"),
    ],
)
def test_what_is_unclear_is_refused(album, run, arguments, cause):
    assert cause in run("pin", album, *arguments, code=2).stderr
    assert geofill.pin(album).is_empty()


@given(st.floats(-90, 90), st.floats(1, 180), st.sampled_from(["{:.5f},{:.5f}", "{:.5f} {:.5f}", "({:.5f}°; {:.5f}°)"]))
def test_coordinates_as_people_type_them(lat, lon, form):
    assert find_place(form.format(lat, -lon), None, None)[1:3] == pytest.approx((lat, -lon), abs=1e-5)
    assert find_place(f"{abs(lat):.5f}S, {lon:.5f} w", None, None)[1:3] == pytest.approx((-abs(lat), -lon), abs=1e-5)


def test_naming_a_file_leaves_the_review_of_its_namesake_alone(album, tmp_path):
    namesake = tmp_path / "elsewhere" / "0.jpg"
    photo(namesake, "2001:01:01 12:00:00")
    moved = pl.DataFrame([(str(album / "0.jpg"), "moved", 10.0, 20.0, None)], VERDICTS, orient="row")
    save_decisions(load_inputs(album).items, moved)
    geofill.pin([album, namesake], "48.2,16.4")
    assert placed(album, "lat")["0.jpg"] == (10,)
    geofill.pin(album / "0.jpg", "48.2,16.4")
    assert placed(album, "lat")["0.jpg"] == (48.2,)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_can_be_typed(tmp_path):
    name = os.fsdecode(b"caf\xe9.jpg")
    write_jpeg(tmp_path / name, Image.new("RGB", (8, 8)), "Camera", datetime(2024, 5, 4, 14))
    write_jpeg(tmp_path / "phone.jpg", Image.new("RGB", (8, 8)), "Phone", datetime(2024, 5, 4, 12), (51.5, -0.12))
    found = geofill.explain(tmp_path, same_moment=f"phone.jpg={name}", pictures=False)
    assert found.clocks["ahead_s"].to_list() == [7200]
    assert len(geofill.pin(tmp_path / name, "48.2,16.4")) == 1


def test_the_new_sidecar_of_an_undated_photo_needs_no_completing(tmp_path, run):
    Image.new("RGB", (8, 8)).save(tmp_path / "scan.jpg")
    geofill.pin(tmp_path, "48.2,16.4")
    geofill.write(tmp_path, pictures=False)
    geofill.pin(tmp_path, "47.1,15.4")
    preview = run("write", tmp_path, "--dry-run").stdout
    assert ("To move" in preview, "To complete" in preview) == (True, False)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_broken_link_is_not_counted_as_pinned(album):
    (album / "broken.jpg").symlink_to("nowhere")
    assert len(geofill.pin(album, "48.2,16.4")) == len(geofill.pin(album)) == 3
