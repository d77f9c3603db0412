"""Real cameras' files, against what ExifTool reads from them."""

import re

import polars as pl
import pytest

import geofill
from geofill.reading.media.gopro import first_fix
from geofill.reading.media.subtitles import read_subtitles
from geofill.reading.media.xmp import read_xmp
from geofill.reading.services.takeout_names import TakeoutNames


@pytest.fixture
def rows(shared):
    home = shared / "formats"
    items = geofill.scan([home / "stills", home / "videos"])
    return {row["path"][len(str(home)) + 1 :].replace("\\", "/"): row for row in items.iter_rows(named=True)}


def test_positions_and_exif_times_agree_with_exiftool(shared, rows):
    expected = pl.read_csv(shared / "formats" / "expected.csv", infer_schema=False)
    for want in expected.filter(~pl.col("file").str.ends_with(".exif")).iter_rows(named=True):
        got, lat, lon = rows[want["file"]], float(want["lat"] or 0), float(want["lon"] or 0)
        real = (lat or lon) and abs(lat) <= 90
        assert (got["lat"], got["lon"]) == (pytest.approx((lat, lon), abs=1e-4) if real else (None, None)), want["file"]
        if want["datetime_tag"] in ("ExifIFD:DateTimeOriginal", "Keys:CreationDate", "H264:DateTimeOriginal"):
            assert re.sub(r"\D", "", got["taken"])[:14] == re.sub(r"\D", "", want["datetime"])[:14], want["file"]


def test_times_shots_and_stated_reasons(rows):
    times = {
        "videos/gopro/max-heromode.mp4": "2019-11-18T15:45:32",
        "videos/gopro/karma.mp4": "2017-04-17T19:27:57Z",
        "videos/androidx/pixel7_videoOnly_cleaned.mp4": None,
        "videos/nom-exif/sony-a7-xavc.MP4": "2026-04-26T10:25:15+01:00",
        "videos/drewnoakes/Sony ILCE-7M3 (A7M3).mts": "2019-04-24T22:24:00+02:00",
        "videos/drewnoakes/MVI_4823.AVI": "2012-09-10T20:52:00",
        "stills/exif-samples/DSCN0010.jpg": "2008-10-22T16:28:39",
        "stills/exif-samples/HMD_Nokia_8.3_5G_hdr.heif": "2022-01-12T07:30:14Z",
        "stills/pigallery2/UTC-20240413-203531-Kathmandu.jpg": "2024-04-14T02:20:31+05:45",
        "stills/drewnoakes/FLIR iPhone device.jpg": "2021-05-16T12:27:36-07:00",
    }
    assert {name: rows[name]["taken"] for name in times} == times
    assert rows["videos/lychee/train.mov"]["shot"] == rows["stills/lychee/train.jpg"]["id"]
    assert rows["videos/pigallery2/IMG_7943_HEVC.MOV"]["shot"] == rows["stills/pigallery2/IMG_7943.HEIC"]["id"]
    assert "lost its fix" in rows["stills/photoprism/snake_lime_brown.jpg"]["problem"]
    assert "213.64" in rows["stills/photoprism/buggy_panorama.jpg"]["problem"]
    assert "cut short" in rows["stills/nom-exif/canon-r6.cr3"]["problem"]


@pytest.mark.parametrize(
    ("name", "read", "position"),
    [
        ("videos/dji-srt/matrice_300.srt", read_subtitles, (36.6146, -6.112)),
        ("videos/dji-srt/mavic_pro.SRT", read_subtitles, (-20.2533, 149.0251)),
        ("videos/dji-srt/mavic_2_style.SRT", read_subtitles, (-20.2533, 149.0251)),
        ("videos/dji-srt/p4_rtk.SRT", read_subtitles, (-34.2379, -58.8517)),
        ("sidecars/xmp/apple-photos/iphone-export-2.xmp", read_xmp, (-33.4519, -70.6505)),
        ("sidecars/xmp/other/iso-value-array.xmp", read_xmp, (40.2346, -76.2871)),
        ("sidecars/xmp/immich/IMG_2477.CR2.xmp", read_xmp, (48.4084, -3.0906)),
    ],
)
def test_sidecars(shared, name, read, position):
    assert read((shared / "formats" / name).read_bytes()).position == pytest.approx(position, abs=1e-4)


def test_both_generations_of_gopro_telemetry(shared):
    folder = shared / "formats" / "videos" / "gopro-gpmf-payloads"
    assert first_fix((folder / "hero5.raw").read_bytes()) == (33.1264969, -117.3273542, "2017-04-17T17:31:03Z")
    assert first_fix((folder / "hero11.raw").read_bytes())[:2] == pytest.approx((42.4262, -8.65), abs=1e-4)


def test_every_json_of_a_real_takeout_finds_its_file(shared):
    listing = (shared / "formats" / "sidecars" / "takeout" / "names" / "small.lst").read_text(encoding="utf-8")
    names = set(re.findall(r"Google.Photos/.*/(.*)", listing))
    sidecars = {name for name in names if name.endswith(".json")}
    found = set(map(TakeoutNames(sidecars).find, names - sidecars))
    assert sidecars - found == {"métadonnées.json"}
