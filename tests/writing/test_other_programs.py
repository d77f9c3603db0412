"""Other programs see what they saw before, and the position."""

import shutil
import sqlite3
import struct
import subprocess
import zlib

import pytest
from PIL import Image

import geofill
from geofill.metadata.xmp import BLANK, Packet
from geofill.runtime.folders import state_folder
from geofill.simulating.files import write_mp4
from geofill.writing.requests import Correction, Position
from tests.reading.media.making import box, scanned, takeout
from tests.writing.support import (
    START,
    exiftool,
    needs_exiftool,
    outcomes_of_undo,
    photo,
    put,
    snapshot,
    tags_of,
    walk,
)
from tests.writing.test_targets import RATED, SYDNEY, names, position_in

SAID = ["-XMP:Rating=4", "-XMP:Label=Red", "-XMP:Title=Bridge", "-XMP-lr:HierarchicalSubject=Places|Arno"]
SAID += ["-IPTC:Keywords=river", "-IPTC:Keywords=old town", "-IPTC:By-line=Ann", "-EXIF:ImageDescription=At <noon>"]
REPEATED = {
    "XMP-xmp:Rating": 4,
    "XMP-xmp:Label": "Red",
    "XMP-dc:Title": "Bridge",
    "XMP-lr:HierarchicalSubject": ["Places|Arno", "river", "old town"],
    "XMP-dc:Subject": ["river", "old town"],
    "XMP-dc:Creator": "Ann",
    "XMP-dc:Description": "At <noon>",
    "XMP-exif:DateTimeOriginal": "2024:05:03 12:01:00+02:00",
}
needs_darktable = pytest.mark.skipif(not shutil.which("darktable-cli"), reason="needs darktable: apt install darktable")


@pytest.fixture
def library(tmp_path):
    """One photo, on a track that the library remembers."""
    folder = tmp_path / "library"
    geofill.locate(folder, track=walk(folder, ["a.jpg"]))
    return folder


def among(tags, wanted):
    return {name: tags.get(name) for name in wanted}


@needs_exiftool
def test_a_new_sidecar_repeats_what_the_file_says(library):
    exiftool("-overwrite_original", *SAID, library / "a.jpg")
    before = geofill.scan(library).select("taken", "title", "description", "tags")
    geofill.write(library)
    assert among(tags_of(library / "a.jpg.xmp")["a.jpg.xmp"], REPEATED) == REPEATED
    assert geofill.scan(library).select(before.columns).equals(before)
    assert geofill.write(library)["outcome"].to_list() == ["unchanged"]
    assert outcomes_of_undo(library) == ["removed"]


@needs_exiftool
@pytest.mark.parametrize("source", ["estimate", "user"])
def test_a_sidecar_of_the_first_release_is_completed(library, source):
    exiftool("-overwrite_original", *SAID, library / "a.jpg")
    ours = {"Latitude": "43.7706000", "Longitude": "11.2500000", "Source": source, "Radius": "9", "Version": "1"}
    fields = {f"XMP-geofill:{name}": value for name, value in ours.items()}
    old = Packet(BLANK).edited({**fields, "XMP-exif:GPSLatitude": "43,46.236N", "XMP-exif:GPSLongitude": "11,15E"}).data
    (library / "a.jpg.xmp").write_bytes(old)
    assert geofill.write(library)["outcome"].to_list() == ["written"]
    assert among(tags_of(library / "a.jpg.xmp")["a.jpg.xmp"], REPEATED) == REPEATED
    assert position_in(library / "a.jpg.xmp") == [(43.7706, 11.25)]
    assert "written" not in geofill.write(library)["outcome"]
    geofill.undo(library)
    assert (library / "a.jpg.xmp").read_bytes() == old


def test_the_repeated_time_never_hides_a_later_correction_of_the_file(library):
    geofill.write(library)
    photo(library / "a.jpg", "2024:05:03 12:00:30")
    assert scanned(library, "taken") == {"a.jpg": "2024-05-03T12:00:30+02:00"}
    geofill.write(library)
    assert b'DateTimeOriginal="2024-05-03T12:00:30+02:00"' in (library / "a.jpg.xmp").read_bytes()


def darktable(path, scratch, *options):
    """Imports the photo with its sidecar, and gives the tags of an export."""
    (out := scratch / "export.jpg").unlink(missing_ok=True)
    core = ["--configdir", scratch / "dt", "--cachedir", scratch / "dt", "--disable-opencl"]
    core += ["--conf", "plugins/lighttable/export/metadata_flags=2f", *options]
    subprocess.run(["darktable-cli", path, out, "--core", *core], check=True, capture_output=True)
    return tags_of(out)[out.name]


@needs_exiftool
@needs_darktable
def test_darktable_sees_what_it_saw_before_and_the_position(library, tmp_path):
    exiftool("-overwrite_original", *SAID, library / "a.jpg")
    wanted = ["XMP-xmp:Rating", "XMP-dc:Title", "XMP-dc:Subject", "XMP-dc:Creator", "XMP-dc:Description"]
    before = among(darktable(library / "a.jpg", tmp_path), wanted)
    assert before["XMP-dc:Title"] == "Bridge"
    geofill.write(library)
    after = darktable(library / "a.jpg", tmp_path)
    assert all(after[name] == value for name, value in before.items() if value)
    assert after["Composite:GPSLatitude"] == pytest.approx(43.7706, abs=1e-4)


def test_an_estimate_that_darktable_writes_back_is_still_an_estimate(library):
    lat, lon = geofill.write(library).select("lat", "lon").row(0)
    geofill.undo(library)

    def written_back(lat):
        edits = b'xmlns:darktable="http://darktable.sf.net/" darktable:history_end="0" xmp:R'
        position = {
            "XMP-exif:GPSLatitude": f"43,{lat % 1 * 60:.6f}N",
            "XMP-exif:GPSLongitude": f"11,{lon % 1 * 60:.6f}E",
        }
        (library / "a.jpg.xmp").write_bytes(Packet(RATED.replace(b"xmp:R", edits)).edited(position).data)
        return scanned(library, "source")["a.jpg"]

    assert written_back(lat + 0.01) == "user"
    assert written_back(lat) == "estimate"
    assert geofill.write(library)["outcome"].to_list() == ["written"]
    assert b"geofill:Source" in (library / "a.jpg.xmp").read_bytes()


@pytest.mark.parametrize("existing", [["a.xmp", "a.jpg.xmp"], ["a.XMP"]])
def test_every_sidecar_that_immich_may_read_has_the_position(tmp_path, existing):
    for name in existing:
        (tmp_path / name).write_bytes(RATED)
    put(tmp_path, [photo(tmp_path / "a.jpg")])
    readable = [name for name in ("a.xmp", "a.jpg.xmp") if (tmp_path / name).exists()]
    assert readable
    for name in (*readable, *existing):
        assert position_in(tmp_path / name) == [SYDNEY[:2]]
        assert b'Rating="4"' in (tmp_path / name).read_bytes()


def test_embedding_does_not_contradict_a_sidecar_that_cannot_be_parsed(tmp_path):
    (tmp_path / "a.jpg.xmp").write_bytes(RATED[:-40])
    path, before = photo(tmp_path / "a.jpg"), snapshot(tmp_path)
    assert "a.jpg.xmp cannot be read" in put(tmp_path, [path], embed=True)[0].reason
    assert snapshot(tmp_path) == before


@needs_exiftool
@pytest.mark.parametrize("kind", ["png", "webp", "tiff", "mp4"])
def test_content_credentials_survive(tmp_path, kind):
    path, claim = tmp_path / f"a.{kind}", box(b"jumb", box(b"jumd", b"c2pa", bytes(14)))
    if kind == "mp4":
        write_mp4(path, Image.new("RGB", (64, 64)), "Camcorder", START)
        data = path.read_bytes() + box(b"uuid", bytes.fromhex("d8fec3d61b0e483c92975828877ec481"), claim)
    else:
        Image.new("RGB", (8, 8)).save(path, **({"tiffinfo": {0xCD41: claim}} if kind == "tiff" else {}))
        data = path.read_bytes()
    if kind == "png":
        chunk = len(claim).to_bytes(4) + b"caBX" + claim + zlib.crc32(b"caBX" + claim).to_bytes(4)
        data = data[:33] + chunk + data[33:]
    if kind == "webp":
        data = (
            b"RIFF"
            + struct.pack("<I", len(data) + len(claim))
            + data[8:]
            + b"C2PA"
            + struct.pack("<I", len(claim))
            + claim
        )
    path.write_bytes(data)
    assert "Content Credentials" in put(tmp_path, [path], embed=True)[0].reason
    assert (path.read_bytes(), names(tmp_path)) == (data, [path.name, f"{path.name}.xmp"])


@needs_exiftool
def test_a_lossless_webp_keeps_its_alpha(tmp_path):
    Image.new("RGBA", (8, 8), (9, 9, 9, 99)).save(path := tmp_path / "a.webp", lossless=True)
    assert put(tmp_path, [path], embed=True)[0].target == str(path)
    assert path.read_bytes()[20] & 0x10
    assert Image.open(path).getpixel((0, 0)) == (9, 9, 9, 99)


@needs_exiftool
@pytest.mark.parametrize("kind", ["jpeg", "tiff", "mp4"])
def test_no_date_is_left_to_contradict_a_corrected_one(tmp_path, kind):
    path, wrong = tmp_path / f"a.{kind}", "2011:01:01 00:20:0"
    if kind == "mp4":
        write_mp4(path, Image.new("RGB", (64, 64)), "Camcorder", START)
        dates = [
            f"-QuickTime:{of}{event}Date={wrong}0" for of in ("", "Track", "Media") for event in ("Create", "Modify")
        ]
    else:
        photo(path, f"{wrong}0", offset=None, format=kind)
        dates = [f"-{name}={wrong}1" for name in ("EXIF:ModifyDate", "XMP:CreateDate", "XMP:DateCreated")]
        dates += [
            "-IPTC:DateCreated=2011:01:01",
            "-IPTC:TimeCreated=00:20:00+00:00",
            "-XMP:ModifyDate=2020:02:02 02:02",
        ]
    exiftool("-overwrite_original", *dates, path)
    before, time = snapshot(tmp_path), Correction("2024-05-03T09:53:00-05:00", "2011-01-01T00:20:00", "given")
    assert put(tmp_path, [path], None, time=time, embed=True)[0][1:4] == ("written", str(path), None)
    tags = tags_of(path)[path.name]
    assert [name for name, value in tags.items() if "2011" in str(value)[:4]] == ["XMP-geofill:RecordedTime"]
    assert kind == "mp4" or (tags["IPTC:TimeCreated"], tags["XMP-xmp:ModifyDate"][:4]) == ("09:53:00-05:00", "2020")
    assert put(tmp_path, [path], None, time=time, embed=True)[0].outcome == "unchanged"
    outcomes_of_undo(tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("embed", "kind"), [(False, "jpeg"), (True, "jpeg"), pytest.param(True, "png", marks=needs_exiftool)]
)
def test_an_export_is_repaired(tmp_path, run, embed, kind):
    folder = tmp_path / "Takeout"
    for name in ("bare", "IMG-20240504-WA0001", "Screenshot_20240505-101500"):
        folder.mkdir(exist_ok=True)
        Image.new("RGB", (8, 8)).save(folder / f"{name}.{kind}")
    takeout(folder / f"bare.{kind}.json", (46.05, 14.5), description="Fish & <chips>\non the pier")
    takeout(
        photo(folder / f"reset.{kind}", "2011:01:01 00:20:00", offset=None, format=kind).with_suffix(f".{kind}.json")
    )
    before, origins = snapshot(folder), scanned(folder, "origin")
    said = run("write", folder, "--times", "--yes", *(["--embed"] if embed else [])).stdout
    assert "To store from exports and file names: 1 position, 4 dates and 1 caption" in said
    assert "written" not in geofill.write(folder, embed=embed, times=True)["outcome"]

    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("*.json"))
    found = {name.partition(".")[0]: row for name, row in scanned(elsewhere, "taken", "source", "description").items()}
    assert found["bare"] == ("2024-05-03T10:00:00+02:00", "user", "Fish & <chips>\non the pier")
    assert found["reset"][0] == "2024-05-03T10:00:00+02:00"
    assert found["IMG-20240504-WA0001"][0] == "2024-05-04"
    assert scanned(elsewhere, "origin") == origins
    geofill.undo(folder)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    "damage", ["tags_after = '{\"a'", "tags_before = x'ff00'", "difference = 5", "tags_after = '[1]'"]
)
def test_a_damaged_journal_entry_fails_alone(tmp_path, damage):
    files = [photo(tmp_path / f"{name}.jpg") for name in "ab"]
    put(tmp_path, files, Position(1, 2, "estimate", 5, "auto"), embed=True)
    if "tags" in damage:
        files[0].write_bytes(files[0].read_bytes() + b"edited")
    with sqlite3.connect(state_folder() / "journal.sqlite") as journal:
        journal.execute(f"UPDATE entries SET {damage} WHERE path = 'a.jpg'")
    journal.close()
    assert geofill.undo(tmp_path).select("outcome", "reason").rows() == [
        ("failed", "its entry in the journal is damaged"),
        ("restored", None),
    ]
