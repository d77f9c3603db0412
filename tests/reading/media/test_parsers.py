from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.reading.media.devices import device_name
from geofill.reading.media.ffmpeg import read_camcorder_data
from geofill.reading.media.gopro import first_fix
from geofill.reading.media.iptc import read_iptc
from geofill.reading.media.names import time_in
from geofill.reading.media.read import read_file
from geofill.reading.media.record import NUMBERS, TEXTS
from geofill.reading.media.values import degrees, iso_6709, iso_time, numbers_in
from tests.reading.media.making import keys, movie, photo, takeout, xmp

times = st.datetimes(datetime(1971, 1, 1), datetime(2099, 1, 1)).map(lambda time: time.replace(microsecond=0))


@given(times, st.sampled_from(["%Y:%m:%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S.000"]))
def test_times_round_trip(time, spelling):
    assert iso_time(time.strftime(spelling)) == time.isoformat()


@given(times, st.sampled_from(["IMG_%Y%m%d_%H%M%S.jpg", "%Y-%m-%d %H.%M.%S.jpg", "S %Y-%m-%d at %I.%M.%S %p.png"]))
def test_times_in_names_round_trip(time, spelling):
    assert time_in(time.strftime(spelling)) == time.isoformat()


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("PXL_20231006_063000139.NIGHT.jpg", "2023-10-06T06:30:00.139Z"),
        ("IMG-20240503-WA0001.jpg", "2024-05-03"),
        ("Screenshot_2024-05-03-10-15-00-123_app.jpg", "2024-05-03T10:15:00"),
        ("Screen Shot 2024-05-03 at 9.05.00\u202fPM.png", "2024-05-03T21:05:00"),
        ("DJI_20240503101500_0001_D.JPG", "2024-05-03T10:15:00"),
        ("drone_20180719194940+0200.jpg", "2018-07-19T19:49:40+02:00"),
        ("FB_IMG_1714723200000.jpg", "2024-05-03T08:00:00Z"),
        ("20240503_0001.jpg", "2024-05-03"),
        ("IMG_20241341_101500.jpg", None),
        ("2012030412_ab12cd34ef.jpg", None),
        ("IMG_2041.jpg", None),
    ],
)
def test_times_in_names(name, time):
    assert time_in(name) == time


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_positions_round_trip(lat, lon):
    assert iso_6709(f"{lat:+09.5f}{lon:+010.5f}+012.3/") == pytest.approx((lat, lon), abs=1e-5)
    spelled = f"{int(abs(lon))},{abs(lon) % 1 * 60:.6f}"
    assert degrees(numbers_in(spelled), "W" if lon < 0 else "E") == pytest.approx(lon, abs=1e-6)


def test_packed_minutes_and_seconds():
    assert iso_6709("+4830.0-0021500/") == (48.5, -2.25)


@pytest.mark.parametrize(
    ("make", "model", "name"),
    [
        ("NIKON CORPORATION", "NIKON D70", "Nikon D70"),
        ("OLYMPUS IMAGING CORP.", "E-P3", "Olympus E-P3"),
        ("RICOH IMAGING COMPANY, LTD.", "PENTAX K-3 II", "Pentax K-3 II"),
        ("samsung", "SM-G988U", "Samsung SM-G988U"),
        (None, "a=b", "a b"),
        (None, None, None),
    ],
)
def test_device_names(make, model, name):
    assert device_name(make, model) == name


def test_iptc_is_utf8_or_else_latin():
    for encoding in ("utf-8", "cp1252"):
        text = "Café".encode(encoding)
        block = b"\x1c\x01\x00\0\2\0\4\x1c\x02\x05" + len(text).to_bytes(2) + text
        assert read_iptc(block, 0, len(block)).title == "Café"


@given(st.binary(max_size=80), st.sampled_from([b"GPS5", b"GPS9", b"GLPI"]))
def test_telemetry_of_any_content_gives_a_value_or_nothing(noise, key):
    fix = first_fix(b"SCALl\4\0\1\0\0\0\1" + key + b"l\1" + len(noise).to_bytes(2) + noise)
    assert fix is None or len(noise) >= 8
    position = read_camcorder_data(bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + noise).position
    assert position is None or abs(position[0]) <= 90


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    files = [
        photo(folder / f"a.{suffix}", at=(1, 2), xmp=xmp((1, 2), ours=(1, 2))) for suffix in ("jpg", "heic", "tif")
    ]
    files.append(movie(folder / "a.mov", keys(location_ISO6709="+01+002/", creationdate="2024-05-03T10:00:00+0200")))
    takeout(folder / "a.json", (1, 2))
    (folder / "a.xmp").write_bytes(xmp((1, 2), ours=(1, 2), DateTimeOriginal="2024-05-03T10:00:00Z"))
    (folder / "a.srt").write_text("2024.05.03 10:00:00\nGPS(2.0,1.0,16)")
    return [*files, folder / "a.json", folder / "a.xmp", folder / "a.srt"]


@pytest.mark.parametrize("which", range(7))
@given(changes=st.lists(st.tuples(st.integers(12, 900), st.integers(0, 255)), min_size=1, max_size=8))
def test_any_damage_gives_a_row(whole_files, which, changes):
    data = bytearray(whole_files[which].read_bytes())
    for at, value in changes:
        data[at % len(data)] = value
    damaged = whole_files[which].with_stem("damaged")
    damaged.write_bytes(data)
    record = read_file(str(damaged)) if which < 4 else read_file(str(whole_files[3]), [str(damaged)])
    row = dict(zip((*TEXTS, *NUMBERS), record, strict=True))
    assert row["lat"] is None or (abs(row["lat"]) <= 90 and abs(row["lon"]) <= 180)
    assert row["taken"] is None or datetime.fromisoformat(row["taken"])
