"""What Google, Flickr and Apple hand out, logs beside clips, and times in odd places."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import geofill
from geofill.reading.media.names import time_in
from geofill.reading.media.subtitles import read_subtitles
from geofill.reading.services.read import read_json_sidecar
from tests.reading.media.making import movie, photo, scanned, takeout, xmp
from tests.writing.support import jpeg_bytes

HERE = (46.0, 14.5)
SAME = {"latitude": HERE[0], "longitude": HERE[1]}


def test_a_json_is_found_in_another_part_unless_it_is_another_files(tmp_path):
    one, two, other = (
        tmp_path / part / "Google Fotos" / "Fotos von 2024" for part in ("takeout-1", "takeout-2", "Takeout 3")
    )
    for path in (one / "a.jpg", one / "a-bearbeitet.jpg", one / "b.jpg", two / "c.jpg", other / "b.jpg"):
        photo(path)
    takeout(two / "a.jpg.supplemental-metadata.json", HERE)
    takeout(other / "b.jpg.json", HERE)
    found = scanned(tmp_path / "takeout-1", "lat")
    assert set(found.values()) == {None}

    rows = geofill.scan(tmp_path).drop_nulls("lat")["path"].to_list()
    assert sorted(rows) == sorted(map(str, (one / "a.jpg", one / "a-bearbeitet.jpg", other / "b.jpg")))


def test_which_time_of_a_takeout_counts(tmp_path):
    ten_local, uploaded = 1714723200, {"creationTime": {"timestamp": "1800000000"}}
    for name, taken, seconds, more in (
        ("zone.jpg", "2024:05:03 10:00:00", ten_local + 7 * 3600, {}),
        ("corrected.jpg", "2011:01:01 00:20:00", ten_local, {}),
        ("minutes.jpg", "2024:05:03 10:00:00", ten_local + 420, {}),
        ("unread.jpg", "2024:05:03 10:00:00", 1800000000, uploaded),
        ("IMG_20240503_100000.jpg", None, 1800000000, uploaded),
        ("wedding.jpg", None, -238507200, {}),
    ):
        takeout(photo(tmp_path / name, taken).with_name(f"{name}.json"), seconds=seconds, **more)
    assert scanned(tmp_path, "taken") == {
        **dict.fromkeys(("zone.jpg", "unread.jpg", "IMG_20240503_100000.jpg"), "2024-05-03T10:00:00"),
        "corrected.jpg": "2024-05-03T08:00:00Z",
        "minutes.jpg": "2024-05-03T08:07:00Z",
        "wedding.jpg": "1962-06-11T12:00:00Z",
    }


def test_a_shift_by_whole_hours_counts_where_the_file_states_its_offset(tmp_path):
    ten_local = 1714723200
    for name, hours in (("same.jpg", 0), ("wall clock.jpg", 2), ("shifted.jpg", -6)):
        (tmp_path / name).write_bytes(jpeg_bytes("2024:05:03 10:00:00", offset="+02:00"))
        takeout(tmp_path / f"{name}.json", HERE, seconds=ten_local + 3600 * hours)
    # Without one, Google takes the zone that it was uploaded in, whatever place it is given later.
    takeout(
        photo(tmp_path / "guessed.jpg", "2024:05:03 10:00:00").with_suffix(".jpg.json"), HERE, seconds=ten_local - 21600
    )
    assert scanned(tmp_path, "taken") == {
        **dict.fromkeys(("same.jpg", "wall clock.jpg"), "2024-05-03T10:00:00+02:00"),
        "shifted.jpg": "2024-05-03T02:00:00Z",
        "guessed.jpg": "2024-05-03T10:00:00",
    }


def test_a_position_set_in_google_photos_is_the_users(tmp_path):
    for name, more in {
        "camera": {"geoDataExif": SAME},
        "snapped": {"geoDataExif": {**SAME, "latitude": 46.00004}},
        "added": {},
        "moved": {"geoDataExif": {**SAME, "latitude": 46.1}},
        "picked": {"geoDataExif": SAME, "geoData": {**SAME, "latitudeSpan": 0.0013}},
    }.items():
        takeout(photo(tmp_path / f"{name}.jpg").with_suffix(".jpg.json"), HERE, **more)
    assert [name for name, source in scanned(tmp_path, "source").items() if source == "fix"] == [
        "camera.jpg",
        "snapped.jpg",
    ]


def test_a_stills_json_serves_only_its_own_video(tmp_path):
    for name, created in (("live", "2024-05-03T08:00:00"), ("other", "2020-01-01T08:00:00")):
        takeout(tmp_path / f"{name}.HEIC.json", HERE, title=f"{name}.HEIC")
        movie(tmp_path / f"{name}.mp4", created=created)
    assert scanned(tmp_path, "taken", "lat") == {
        "live.mp4": ("2024-05-03T08:00:00Z", 46),
        "other.mp4": ("2020-01-01T08:00:00Z", None),
    }


def test_flickr(tmp_path):
    (tmp_path / "account").mkdir()
    for number, name, geo in (
        (5296123, "the-bridge_5296123_o.jpg", [{"latitude": "-46066500", "longitude": "14507456", "accuracy": "16"}]),
        (77, "77_a1b2c3d4e5_o.jpg", {"latitude": 46.5, "longitude": 14.5, "accuracy": 11}),
        (78, "img_2024_78_o.jpg", []),
    ):
        photo(tmp_path / "data-download-1" / name, None)
        item = {"name": "Fish &amp; chips", "date_taken": "2023-06-10 10:30:00", "geo": geo, "tags": [{"tag": "river"}]}
        (tmp_path / "account" / f"photo_{number}.json").write_text(json.dumps(item))
    shared = ("2023-06-10T10:30:00", "Fish & chips", "river")
    assert scanned(tmp_path, "taken", "title", "tags", "lat", "accuracy_m") == {
        "the-bridge_5296123_o.jpg": (*shared, -46.0665, None),
        "77_a1b2c3d4e5_o.jpg": (*shared, 46.5, 1600),
        "img_2024_78_o.jpg": (*shared, None, None),
    }


def test_apples_table(tmp_path):
    one, two = (tmp_path / f"iCloud Photos Part {part} of 2" / "Photos" for part in (1, 2))
    for path in (one / "a.jpg", one / "twice.jpg", two / "b.jpg"):
        photo(path, None)
    photo(one / "camera.jpg")
    rows = [("a", "12:05 AM"), ("b", "8:30\u202fPM"), ("camera", "1:11 PM"), ("twice", "1:00 PM"), ("twice", "2:00 PM")]
    text = "imgName,originalCreationDate\n" + "".join(f'{n}.jpg,"Saturday June 10,2023 {t} GMT"\n' for n, t in rows)
    (one / "Photo Details-1.csv").write_text(text, encoding="utf-8")
    times = {"a.jpg": "2023-06-10T00:05:00Z", "b.jpg": "2023-06-10T20:30:00Z", "camera.jpg": "2024-05-03T10:00:00"}
    assert scanned(tmp_path, "taken") == {**times, "twice.jpg": None}
    (one / "Photo Details-1.csv").write_text(text.replace("12:05", "3:05"), encoding="utf-8")
    assert scanned(tmp_path, "taken")["a.jpg"] == "2023-06-10T03:05:00Z"


def test_a_clip_takes_the_first_fix_of_its_own_log(tmp_path):
    def log(*clocks):
        return "".join(
            f"[1714723200000]$GPRMC,{t},A,46{n}0.000,N,01430.000,E,,,030524,,\n" for n, t in enumerate(clocks)
        )

    for clip, name, clocks in (
        ("FILE0001.MP4", "FILE0001.NMEA", ("080000", "080100")),
        ("20240503_100000_NF.mp4", "20240503_100000_N.gps", ("080000", "080100")),
        ("hike.mp4", "hike.nmea", ("060000", "160000")),
    ):
        movie(tmp_path / clip)
        (tmp_path / name).write_text(log(*clocks))
    assert scanned(tmp_path, "lat") == {"FILE0001.MP4": 46, "20240503_100000_NF.mp4": 46, "hike.mp4": None}


@pytest.mark.parametrize(
    ("name", "time"),
    [
        *((name, "2024-05-03T08:00:00Z") for name in ("1714723200.jpg", "IMG_1714723200123 (1).jpg")),
        *((name, "2024-05-03T08:00:00Z") for name in ("photo-1714723200.png", "PicsArt_1714723200123-edited.jpg")),
        *(
            (name, None)
            for name in ("Snapchat-1714723200.jpg", "received_1714723200123.jpeg", "bridge_1714723200_o.jpg")
        ),
        *((name, None) for name in ("1714723200_a1b2c3d4e5_o.jpg", "10150123456789012_n.jpg", "1999999999.jpg")),
        ("IMG_20240503_241500.jpg", "2024-05-03T00:15:00"),
    ],
)
def test_numbers_in_names(name, time):
    assert time_in(name) == time


def test_hour_24_is_the_hour_after_midnight(tmp_path):
    photo(tmp_path / "a.jpg", "2024:05:03 24:15:00")
    assert scanned(tmp_path, "taken") == {"a.jpg": "2024-05-03T00:15:00"}


def test_subtitles_in_radians():
    text = f"[latitude : {math.radians(-33.5):.8f}] [longtitude : {math.radians(151.25):.8f}]"
    assert read_subtitles(text.encode()).position == pytest.approx((-33.5, 151.25))


def test_a_sidecar_past_its_limit_is_not_called_damaged(tmp_path):
    takeout(photo(tmp_path / "a.jpg").with_suffix(".jpg.json"), description="x" * 1_100_000)
    photo(tmp_path / "b.jpg").with_suffix(".xmp").write_bytes(xmp(body=" " * 34_000_000))
    assert scanned(tmp_path, "problem") == {
        "a.jpg": "sidecar a.jpg.json: larger than the limit of 1 MB",
        "b.jpg": "sidecar b.xmp: larger than the limit of 32 MB",
    }


KEYS = ("photoTakenTime", "timestamp", "geoData", "geoDataExif", "latitude", "longitude", "date_taken", "geo", "tags")
SCALARS = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8)
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner))


@given(st.dictionaries(st.sampled_from(KEYS), JSON))
def test_any_json_gives_a_position_on_the_globe_or_none(item):
    lat, lon = read_json_sidecar(json.dumps(item).encode()).position or (0, 0)
    assert abs(lat) <= 90
    assert abs(lon) <= 180


@pytest.mark.parametrize(
    "table",
    [
        "imgName;originalCreationDate\r\na.jpg;{}\r\n;\r\n",
        "My photos\n\nIMGNAME\tOriginal Creation Date\na.jpg\t{}\n",
        'imgName, originalCreationDate\na.jpg, "{}"\n',
    ],
)
def test_apples_table_as_a_spreadsheet_saves_it(tmp_path, table):
    photo(tmp_path / "a.jpg", None)
    (tmp_path / "Photo Details.csv").write_bytes(table.format("Saturday June 10,2023 8:30 AM GMT").encode())
    assert scanned(tmp_path, "taken") == {"a.jpg": "2023-06-10T08:30:00Z"}
