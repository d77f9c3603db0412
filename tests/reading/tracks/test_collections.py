"""Folders and zips of tracks, tracks of no real journey, and loggers whose dates are wrong."""

import gzip
import io
import random
import struct
import zipfile
from datetime import datetime, timedelta

import pytest

import geofill
from geofill import InputError
from geofill.api.loading import track_files
from geofill.api.loading.inputs import load_inputs
from tests.reading.media.making import photo
from tests.reading.tracks.support import read_track
from tests.reading.tracks.test_formats import FILES, GPX, fit, save

START = datetime(2024, 5, 3, 10)


def gpx(steps=((0, 46.0), (60, 46.001)), *, start=START, inside="", creator="logger", before="", lon=14.5):
    points = (
        f'<trkpt lat="{lat:.6f}" lon="{lon}"><time>{start + timedelta(seconds=s):%FT%TZ}</time></trkpt>'
        for s, lat in steps
    )
    return f'<gpx creator="{creator}">{before}<trk>{inside}<trkseg>{"".join(points)}</trkseg></trk></gpx>'


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_folder_or_a_zip_gives_its_tracks_at_any_depth(tmp_path, caplog):
    files = {
        "activities/1.gpx": gpx(),
        "activities/2.fit.gz": gzip.compress(fit()),
        "uploads/part1.zip": zipped({"3.gpx": GPX}),
        "routes/plan.gpx": '<gpx><trk><trkpt lat="1" lon="2"/></trk></gpx>',
        "profile.csv": "name,city\nAnn,Oslo\n",
        "Saved Places.json": '{"features":[{"geometry":{"type":"Point","coordinates":[1,2]},'
        '"properties":{"date":"2024-05-03T10:00:00Z","google_maps_url":""}}]}',
    }
    for name, content in files.items():
        (tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
        save(tmp_path / "export" / name, content)
    save(tmp_path / "export.zip", zipped({**files, "../escape.txt": "x"}))
    for given in ("export", "export.zip"):
        assert sorted(read_track(tmp_path / given)["track"].unique()) == ["1.gpx", "2.fit.gz", "3.gpx"]
    assert caplog.text.count("plan.gpx: no times") == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["export", "export.zip"]


def test_archives_that_cannot_be_used_say_why(tmp_path):
    with pytest.raises(InputError, match="there is no track in it"):
        read_track(save(tmp_path / "notes.zip", zipped({"a.txt": "Dear diary"})))
    with pytest.raises(InputError, match="cannot be read"):
        read_track(save(tmp_path / "broken.zip", zipped({"a.gpx": GPX})[:-30]))
    with pytest.raises(InputError, match="200 times its size"):
        read_track(save(tmp_path / "bomb.zip", zipped({f"{n}.gpx": GPX + " " * 3_000_000 for n in range(5)})))
    (tmp_path / "downloads").mkdir()
    takeout = save(tmp_path / "downloads" / "takeout-001.zip", zipped({"Takeout/a.jpg": "x"}))
    for given in (takeout, takeout.parent):
        with pytest.raises(InputError, match=r"takeout-001\.zip: .*unpack it"):
            geofill.scan(given)


def test_a_second_run_reads_only_the_tracks_that_changed(tmp_path, monkeypatch, caplog):
    for number in range(30):
        save(tmp_path / f"{number}.gpx", gpx(start=START + timedelta(days=number)) if number else FILES["cut.gpx"])
    first, read, real = read_track(tmp_path), [], track_files.read_tracks
    monkeypatch.setattr(track_files, "read_tracks", lambda paths, **how: read.extend(paths) or real(paths, **how))
    assert read_track(tmp_path).equals(first)
    assert (read, caplog.text.count("cut short")) == ([], 2)
    save(tmp_path / "7.gpx", gpx(lon=99))
    (tmp_path / "8.gpx").unlink()
    again = read_track(tmp_path)
    assert read == [str(tmp_path / "7.gpx")]
    assert again.filter(lon=99)["track"].to_list() == ["7.gpx"] * 2
    assert again.filter(lon=14.5).equals(first.filter(~first["track"].is_in(["0.gpx", "7.gpx", "8.gpx"])))


def with_fit_message(number, field, value):
    whole = fit()
    body = b"\x42\0\0" + struct.pack("<HB3B", number, 1, field, len(value), 0) + b"\2" + value + whole[12:-2]
    return whole[:4] + struct.pack("<I", len(body)) + whole[8:12] + body + b"\0\0"


def uneven_walk(wobble):
    chance, seconds, lat, steps = random.Random(1), 0, 46.0, []
    for _ in range(60):
        metres = chance.uniform(20, 200)
        seconds, lat = seconds + metres / 1.2 * chance.uniform(1 - wobble, 1 + wobble), lat + metres / 111_195
        steps.append((round(seconds), lat))
    return steps


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.gpx", gpx(inside="<type>VirtualRide</type>"), "virtual"),
        ("a.gpx", gpx(inside="<name>ROUVY - Passo Stelvio</name>"), "virtual"),
        ("a.gpx", gpx(inside="<type>17</type>", creator="StravaGPX"), "virtual"),
        ("a.gpx", gpx(creator="FulGaz iOS"), "virtual"),
        ("a.csv", "time,lat,lon\n2024-05-03T10:00:00Z,-11.64,166.95\n", "virtual"),
        (
            "a.tcx",
            FILES["a.tcx"].replace("</Tra" + "ining", "<Creator><Name>Zwift</Name></Creator></Training"),
            "virtual",
        ),
        ("a.fit", with_fit_message(18, 6, b"\x3a"), "virtual"),
        ("a.fit", with_fit_message(0, 1, struct.pack("<H", 260)), "virtual"),
        ("a.fit", with_fit_message(0, 0, b"\6"), "planned"),
        ("a.gpx", gpx(uneven_walk(0)), "planned"),
        ("a.gpx", gpx(uneven_walk(0.15)), None),
        ("a.gpx", gpx(inside="<name>Outdoors with the Zwift club</name>"), None),
        ("a.fit", with_fit_message(18, 6, b"\7"), None),
    ],
    ids=range(13),
)
def test_a_track_of_no_real_journey_is_left_out_with_a_notice(tmp_path, caplog, name, content, cause):
    assert read_track(save(tmp_path / name, content)).is_empty() == bool(cause)
    assert cause in caplog.text if cause else not caplog.text


def test_a_virtual_ride_does_not_cost_the_other_tracks_of_its_file(tmp_path):
    ride = gpx(inside="<type>virtual_ride</type>", lon=1).partition(">")[2].removesuffix("</gpx>")
    assert read_track(save(tmp_path / "all.gpx", gpx(before=ride)))["lon"].to_list() == [14.5, 14.5]


def test_a_logger_that_is_1024_weeks_behind(tmp_path):
    old = START - timedelta(weeks=1024)
    saved = "<metadata><time>2024-05-04T08:00:00Z</time></metadata>"
    for name, content in (("2024-05-03.gpx", gpx(start=old)), ("saved.gpx", gpx(start=old, before=saved))):
        assert read_track(save(tmp_path / name, content))["time"][0] == START
    track = save(tmp_path / "plain.gpx", gpx(start=old))
    assert read_track(track)["time"][0] == old
    photo(tmp_path / "photos" / "a.jpg")
    assert load_inputs(tmp_path / "photos", tracks=[track]).tracks["time"][0] == START
    photo(tmp_path / "photos" / "b.jpg", f"{old:%Y:%m:%d %H:%M:%S}")
    assert load_inputs(tmp_path / "photos", tracks=[track]).tracks["time"][0] == old


@pytest.mark.parametrize(
    "text",
    [
        "Place,Latitude,Longitude,Start Time,End Time\nMarket,46,14,2024-05-03 10:00,2024-05-03 10:40\n",
        "Date;Arrival;Departure;Lat;Lon\n03.05.2024;10:00;10:40;46;14\n",
        "placeVisit.location.latitudeE7,placeVisit.location.longitudeE7,placeVisit.duration.startTimestamp,"
        "placeVisit.duration.endTimestamp\n460000000,140000000,2024-05-03T10:00:00Z,2024-05-03T10:40:00Z\n",
    ],
    ids=range(3),
)
def test_a_table_of_visits(tmp_path, text):
    points = read_track(save(tmp_path / "visits.csv", text))
    assert points.select("time", "until", "lat", "lon").rows() == [(START, START + timedelta(minutes=40), 46, 14)]


def test_a_damaged_zip_inside_a_zip_does_not_cost_the_other_tracks(tmp_path, caplog):
    export = zipped(
        {"a.gpx": gpx(), "part1.zip": zipped({"b.gpx": gpx()})[:-30], "part2.zip": zipped({"c.gpx": gpx()})}
    )
    assert set(read_track(save(tmp_path / "export.zip", export))["track"]) == {"a.gpx", "c.gpx"}
    assert "part1.zip: cannot be read" in caplog.text
