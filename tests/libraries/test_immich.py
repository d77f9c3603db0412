"""Every verb on an Immich server. These pass against the stand-in and against a real server; see conftest.py."""

import io
import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from PIL import ExifTags, Image

import geofill
from geofill.api.reviewed_library import ReviewedLibrary
from geofill.api.running.library import open_library
from geofill.libraries.immich.marks import on_grid
from geofill.reviewing.server import listen, serving
from geofill.reviewing.session import ReviewSession
from geofill.runtime.folders import cache_folder, state_folder
from geofill.simulating.files import write_mp4
from tests.reviewing.conftest import Client
from tests.writing.support import FULL, photo, track, walk

NAMES = ["a.jpg", "b.jpg", "c.jpg"]
FIRST_LAT = pytest.approx(43.7706, abs=1e-4)
READ_ONLY = ["asset.read", "asset.view", "album.read", "stack.read"]


@pytest.fixture
def gpx(me, tmp_path):
    """Three uploads along a track: one states its offset, and two do not."""
    path = walk(tmp_path / "files", NAMES)
    photo(tmp_path / "files" / "b.jpg", "2024:05:03 12:01:10", offset=None)
    photo(tmp_path / "files" / "c.jpg", "2024:05:03 12:01:20", offset=None)
    me.upload(*sorted((tmp_path / "files").iterdir()))
    me.server.wait_for_jobs()
    return path


def by_name(frame, *columns):
    rows = frame.select(pl.col("path").str.extract(r"([^/]+)$"), *columns).rows()
    return {name: values[0] if len(values) == 1 else tuple(values) for name, *values in rows}


def write(me, **options):
    return by_name(geofill.write(me.address, pictures=False, **options), "outcome")


def test_times_are_read_as_the_files_have_them(me, tmp_path):
    Image.new("RGB", (40, 30), "teal").save(undated := tmp_path / "undated.jpg")
    Image.new("RGB", (40, 30), "gray").save(named := tmp_path / "IMG-20240503-WA0001.jpg")
    write_mp4(video := tmp_path / "clip.mp4", Image.new("RGB", (64, 64)), "Phone", datetime(2024, 5, 3, 10, tzinfo=UTC))
    # A card that is read in UTC gives each file the date of its picture.
    os.utime(card := photo(tmp_path / "card.jpg", "2024:05:03 12:00:04", offset=None), (1714737604, 1714737604))
    me.upload(undated, named, video, card, photo(tmp_path / "bare.jpg", offset=None))
    me.upload(photo(tmp_path / "india.jpg", offset="+05:30"), photo(tmp_path / "london.jpg", offset="+00:00"))
    me.upload(photo(tmp_path / "fix.jpg", offset=None, fix=(43.7, 11.2)), photo(tmp_path / "lima.jpg", offset="-05:00"))
    me.server.wait_for_jobs()
    columns = ("taken", "source", "lat", "media")
    assert by_name(geofill.scan(me.address), *columns) == by_name(geofill.scan(tmp_path), *columns)


def test_a_position_set_in_immich_is_the_users_and_has_the_cameras_time(me, gpx):
    me.ask("PATCH", f"/assets/{me.assets()['b.jpg']['id']}", latitude=43.7707, longitude=11.25)
    assert me.shown()["b.jpg"][0] == "2024-05-03T14:01:10.000Z"
    assert by_name(geofill.scan(me.address), "source", "taken")["b.jpg"] == ("user", "2024-05-03T12:01:10")


def test_write_and_undo_keep_every_shown_time_and_a_real_fix(me, gpx, tmp_path, run):
    me.upload(photo(tmp_path / "fix.jpg", "2024:05:03 12:01:05", fix=on_grid(43.77065, 11.25), model="Pocket 8"))
    before, read = me.shown(), by_name(geofill.scan(me.address), "taken", "source")
    preview = run("write", me.address, "--track", gpx, "--no-pictures", code=2)
    assert all(text in preview.stdout for text in ("3 positions, in Immich", "a.jpg", "43.770"))
    assert me.shown() == before

    assert "/map" in run("write", me.address, "--yes").stdout
    after = me.shown()
    assert {name: values[0] for name, values in after.items()} == {name: values[0] for name, values in before.items()}
    assert (after["a.jpg"][1], after["fix.jpg"]) == (FIRST_LAT, before["fix.jpg"])
    assert write(me) == dict.fromkeys(NAMES, "unchanged")

    assert me.address in run("undo", me.address, "--list").stdout
    assert "Restored: 3 files" in run("undo", me.address, "--yes").stdout
    assert me.shown() == before
    assert by_name(geofill.scan(me.address), "taken", "source") == read
    assert me.ask("GET", f"/assets/{me.assets()['a.jpg']['id']}/metadata") == []
    assert "Nothing to undo" in run("undo", me.address, "--yes").stdout


def test_an_estimate_is_known_for_one_on_any_machine_and_a_better_one_replaces_it(me, gpx, monkeypatch, tmp_path):
    times = by_name(geofill.scan(me.address), "taken")
    write(me, track=gpx)
    first = me.shown()
    monkeypatch.setenv("GEOFILL_HOME", str(tmp_path / "another machine"))
    items = geofill.scan(me.address)
    assert (set(items["source"]), by_name(items, "taken")) == ({"estimate"}, times)
    assert items["accuracy_m"].min() > 0

    assert write(me, track=track(gpx, 3, north=0.01)) == dict.fromkeys(NAMES, "written")
    assert me.shown()["a.jpg"][1] == pytest.approx(43.7806, abs=1e-4)
    geofill.undo(me.address)
    assert me.shown() == first
    assert set(geofill.scan(me.address)["source"]) == {"estimate"}


def test_undo_and_a_later_write_leave_what_the_user_has_changed(me, gpx):
    write(me, track=gpx)
    ids = {name: asset["id"] for name, asset in me.assets().items()}
    me.ask("PATCH", f"/assets/{ids['a.jpg']}", latitude=43.7705, longitude=11.25)
    me.ask("PATCH", f"/assets/{ids['b.jpg']}", dateTimeOriginal="2024-05-03T12:01:11.000+02:00")
    me.server.wait_for_jobs()
    assert "a.jpg" not in write(me, dry_run=True)
    assert by_name(geofill.undo(me.address), "outcome") == {"a.jpg": "left", "b.jpg": "restored", "c.jpg": "restored"}
    shown = me.shown()
    assert (shown["a.jpg"][1], shown["b.jpg"]) == (43.7705, ("2024-05-03T12:01:11.000Z", None, None))


def test_a_position_set_after_the_preview_is_not_overwritten(me, gpx):
    from geofill.api.write import carry_out, plan_write

    plan = plan_write(open_library(me.address, {"track": gpx, "pictures": False}))
    me.ask("PATCH", f"/assets/{me.assets()['a.jpg']['id']}", latitude=48.0, longitude=2.0)
    assert by_name(carry_out(plan), "outcome")["a.jpg"] == "left"
    assert me.shown()["a.jpg"][1] == 48


def test_a_shown_time_is_kept_where_immich_has_another_zone_than_ours(me, gpx):
    before = me.shown()["b.jpg"][0]
    geofill.pin(f"{me.address}/photos/{me.assets()['b.jpg']['id']}", "43.77,-11.25", radius="5km")
    assert write(me)["b.jpg"] == "written"
    assert me.shown()["b.jpg"] == (before, pytest.approx(43.77, abs=1e-5), pytest.approx(-11.25, abs=1e-5))


def test_an_album_limits_a_run_and_its_name_counts(me, gpx, run):
    ids = {name: asset["id"] for name, asset in me.assets().items()}
    me.ask("POST", "/albums", albumName="Lisbon 2024", assetIds=[ids["a.jpg"], ids["b.jpg"]])
    found = geofill.locate(me.address, album="lisbon 2024", pictures=False)
    assert by_name(found, "lat") == dict.fromkeys(NAMES[:2], pytest.approx(38.72, abs=0.1))
    assert '"Lisbon 2024"' in run("scan", me.address, "--album", "Porto", code=2).stderr

    assert write(me, album="Lisbon 2024", track=gpx) == dict.fromkeys(NAMES[:2], "written")
    assert me.shown()["c.jpg"][1] is None
    assert write(me, album="Lisbon 2024", forget=True) == dict.fromkeys(NAMES[:2], "left")


def test_a_key_that_only_reads_is_enough_to_locate(me, gpx, run, monkeypatch, tmp_path):
    monkeypatch.setenv("IMMICH_API_KEY", key := me.server.new_key(me.user, READ_ONLY))
    said = run("locate", me.address, "--track", gpx, "--no-pictures", "--out", tmp_path / "report.html")
    assert "3 to place" in said.stdout
    assert "asset.update" in run("write", me.address, "--yes", code=2).stderr
    kept = [tmp_path / "report.html", *state_folder().rglob("*.*"), *(cache_folder() / "immich").iterdir()]
    assert key not in said.stdout + said.stderr
    assert not any(key.encode() in path.read_bytes() for path in kept)

    monkeypatch.setenv("IMMICH_API_KEY", me.server.new_key(me.user, ["album.read"]))
    assert "permission asset.read" in run("locate", me.address, code=2).stderr
    monkeypatch.setenv("IMMICH_API_KEY", "wrong")
    assert "does not accept the key" in run("locate", me.address, code=2).stderr


def test_a_second_listing_has_what_was_added_trashed_and_deleted(me, gpx, tmp_path):
    ids = {name: asset["id"] for name, asset in me.assets().items()}
    geofill.scan(me.address)
    me.ask("DELETE", "/assets", ids=[ids["a.jpg"]])
    me.upload(photo(tmp_path / "d.jpg", "2024:05:03 12:01:30"))
    me.server.wait_for_jobs()
    assert sorted(by_name(geofill.scan(me.address), "id")) == ["b.jpg", "c.jpg", "d.jpg"]
    me.ask("DELETE", "/assets", ids=[ids["b.jpg"]], force=True)
    me.server.wait_for_jobs()
    assert sorted(by_name(geofill.scan(me.address), "id")) == ["c.jpg", "d.jpg"]


def test_review_shows_thumbnails_and_writes_a_move(me, gpx):
    session = ReviewSession(ReviewedLibrary(open_library(me.address, {"pictures": False})))
    with listen(0) as listener, serving(session, listener) as address:
        page = Client(address)
        for size in ("thumbnail", "preview"):
            assert Image.open(io.BytesIO(page.ask(f"items/0/{size}"))).format == "JPEG"
        assert page.ask("overview")["writeOptions"] == {}
        assert me.key not in str(page.ask("overview"))
        page.decide("moved", "a.jpg", position=[43.7, 11.2])
        page.post("plan", options=[])
        page.post("write")
    assert by_name(geofill.scan(me.address), "source", "lat")["a.jpg"] == ("user", pytest.approx(43.7, abs=1e-5))


def test_a_servers_pictures_serve_as_a_reference_and_can_be_indexed(me, tmp_path):
    for name, colour, lat in (("red", "red", 41.9), ("blue", "blue", 48.2), ("asked", "blue", None)):
        exif = Image.Exif()
        if lat:
            exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (lat, 0.0, 0.0), 3: "E", 4: (12.0, 0.0, 0.0)}
        Image.new("RGB", (160, 120), colour).save(tmp_path / f"{name}.jpg", exif=exif)
    me.upload(tmp_path / "red.jpg", tmp_path / "blue.jpg")
    me.server.wait_for_jobs()
    assert geofill.index(me.address, out=tmp_path / "index", feature="cedd")["cedd"].item() == 2
    for reference in (me.address, tmp_path / "index"):
        found = geofill.locate(tmp_path / "asked.jpg", reference=reference, method="cedd")
        assert found["lat"].item() == pytest.approx(48.2)


def test_a_whole_library_with_a_partner_external_folders_a_stack_a_live_photo_and_a_wrong_clock(me, log_in, tmp_path):
    count = 75 if FULL else 8
    start, partner = datetime(2024, 5, 3, 12), log_in(me.server, as_user=False)

    def at(path, step, *, fast=timedelta(0), **options):
        return photo(path, f"{start + timedelta(seconds=20 * step) + fast:%Y:%m:%d %H:%M:%S}", **options)

    def camera(folder, name, steps):
        return [at(folder / f"{name}{n}.jpg", n + 0.5, fast=timedelta(hours=2, minutes=7), offset=None) for n in steps]

    steps = range(3 * count + 1)
    partner.upload(
        *(at(tmp_path / f"p{n}.jpg", n, fix=(43.77 + n * 2e-4, 11.25), model="Pocket 8") for n in steps[::3])
    )
    partner.upload(at(tmp_path / "theirs.jpg", 1, model="Pocket 8"))
    me.server.share(partner.user, me.user)
    uploads = me.upload(*camera(tmp_path, "up", steps[:-1:3]))
    edited = photo(tmp_path / "edited.jpeg", "2024:05:03 14:07:10", offset=None, quality=50)
    me.ask("POST", "/stacks", assetIds=[uploads[0], *me.upload(edited), uploads[-1]])
    write_mp4(tmp_path / "motion.mp4", Image.new("RGB", (64, 64)), "Phone", datetime(2024, 5, 3, 10, 0, 29, tzinfo=UTC))
    (motion,) = me.upload(tmp_path / "motion.mp4", visibility="hidden")
    me.upload(at(tmp_path / "live.jpg", 1.5, model="Simulated Phone"), livePhotoVideoId=motion)

    with tempfile.TemporaryDirectory() as shared:
        os.chmod(shared, 0o755)
        for offset, name in enumerate(("open", "locked"), 1):
            camera(Path(shared, name), name, steps[offset::3])
            me.server.add_external_library(me.user, Path(shared, name), read_only=name == "locked")
        before = me.shown()
        shots = by_name(geofill.scan(me.address), "shot")
        assert None is not shots["up0.jpg"] == shots["edited.jpeg"] != shots[f"up{3 * count - 3}.jpg"]
        assert None is not shots["live.jpg"] == shots["motion.mp4"]

        clocks, company = ["Lumen=+2:07:00", "Simulated Phone=+0:00:00"], ["Lumen+Pocket", "Simulated Phone+Pocket"]
        results = geofill.write(me.address, clock=clocks, together=company, pictures=False)
        outcomes, after = by_name(results, "outcome"), me.shown()
        own = {name for name in before if name[0] != "p" and name != "theirs.jpg"}
        assert outcomes == {name: "failed" if name.startswith("locked") else "written" for name in own}
        assert all("read-only" in reason for reason in results.filter(outcome="failed")["reason"])
        assert {name for name in before if before[name] != after[name]} == {n for n in own if outcomes[n] == "written"}
        assert [values[0] for values in after.values()] == [before[name][0] for name in after]
        assert after["up3.jpg"][1] == pytest.approx(43.77 + 3.5 * 2e-4, abs=4e-4)

        assert geofill.evaluate(me.address, method="nearest", pictures=False)["method"].to_list() == ["nearest"]
        assert set(geofill.undo(me.address)["outcome"]) == {"restored"}
        assert me.shown() == before
