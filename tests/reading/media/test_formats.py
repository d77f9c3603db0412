import struct

import pytest
from PIL.TiffImagePlugin import IFDRational

from tests.reading.media.making import box, keys, movie, photo, scanned, video, xmp


def test_every_kind_of_still_gives_the_same_row(tmp_path):
    words = "<dc:title><rdf:Alt><rdf:li>Fähre</rdf:li></rdf:Alt></dc:title>"
    words += "<dc:subject><rdf:Bag><rdf:li>sea</rdf:li><rdf:li>boat</rdf:li></rdf:Bag></dc:subject>"
    suffixes = ("jpg", "HEIC", "avif", "webp", "png", "tif")
    for suffix in suffixes:
        exif = {0x9291: "045", 0x9011: "-03:00"}
        photo(tmp_path / f"{suffix}.{suffix}", at=(-33.5, -0.25), exif=exif, xmp=xmp(body=words))
    rows = scanned(tmp_path, "taken", "lat", "lon", "device", "problem")
    assert list(rows.values()) == [("2024-05-03T10:00:00.045-03:00", -33.5, -0.25, "Canon EOS R6", None)] * 6
    captions = scanned(tmp_path, "title", "tags")
    assert [captions[f"{suffix}.{suffix}"] for suffix in suffixes[:4]] == [("Fähre", "sea,boat")] * 4


def test_the_content_decides_and_not_the_extension(tmp_path):
    photo(tmp_path / "a.jpg", at=(1, 2), format="HEIF")
    photo(tmp_path / "b.heic", at=(3, 4), format="JPEG")
    assert scanned(tmp_path, "lat") == {"a.jpg": 1, "b.heic": 3}


def test_doubtful_positions(tmp_path):
    photo(tmp_path / "zero.jpg", at=(0, 0))
    photo(tmp_path / "equator.jpg", at=(0, 30))
    photo(tmp_path / "beyond.jpg", at=(213, 30))
    photo(tmp_path / "sideless.jpg", at=(10, 30), gps={3: ""})
    photo(tmp_path / "typed.jpg", at=(10, 30), gps={27: b"ASCII\0\0\0MANUAL"})
    assert scanned(tmp_path, "lon", "source", "problem") == {
        "zero.jpg": (None, None, None),
        "equator.jpg": (30, "fix", None),
        "beyond.jpg": (None, None, "its position (213, 30) is not on the globe"),
        "sideless.jpg": (None, None, "its position does not say which hemisphere it is in"),
        "typed.jpg": (30, "user", None),
    }


@pytest.mark.parametrize("suffix", ["mp4", "mov", "3gp", "mkv"])
def test_videos_from_ffmpeg_are_in_utc(tmp_path, suffix):
    video(tmp_path / f"a.{suffix}", creation_time="2024-05-03T08:00:00Z", location="-33.5000+151.2500/")
    assert scanned(tmp_path, "taken", "lat", "lon", "media", "problem") == {
        f"a.{suffix}": ("2024-05-03T08:00:00Z", -33.5, 151.25, "video", None)
    }


def test_makers_give_a_video_the_name_and_the_clock_of_their_stills(tmp_path):
    thumbnail = photo(tmp_path / "still.jpg").read_bytes()
    nikon = b"".join(
        struct.pack(">IHH", tag, 2, len(text)) + text
        for tag, text in [(1, b"NIKON CORPORATION\0"), (2, b"NIKON D750\0"), (0x12, b"2024:05:03 10:00:00\0")]
    )
    sony = b'<CreationDate value="2024-05-03T10:00:00+02:00"/><Device manufacturer="Sony" modelName="ILCE-7M3"/>'
    apple = keys(make="Apple", model="iPhone 15", creationdate="2024-05-03T10:00:00+0200")
    movie(tmp_path / "canon.mov", box(b"udta", box(b"CNTH", box(b"CNDA", thumbnail))))
    movie(tmp_path / "nikon.mov", box(b"udta", box(b"NCDT", box(b"NCTG", nikon))))
    movie(tmp_path / "fuji.mov", box(b"udta", box(b"\xa9inf", b"\0\x1c\0\0FUJIFILM DIGITAL CAMERA X-T3")))
    movie(tmp_path / "sony.mp4", brand=b"XAVC", after=box(b"meta", bytes(4), box(b"xml ", bytes(4), sony)))
    movie(tmp_path / "apple.mov", apple, created="2025-01-01T00:00:00")
    assert scanned(tmp_path, "device", "taken") == {
        "still.jpg": ("Canon EOS R6", "2024-05-03T10:00:00"),
        "canon.mov": ("Canon EOS R6", "2024-05-03T10:00:00"),
        "nikon.mov": ("Nikon D750", "2024-05-03T10:00:00"),
        "fuji.mov": ("Fujifilm X-T3", "2024-05-03T08:00:00"),
        "sony.mp4": ("Sony ILCE-7M3", "2024-05-03T10:00:00+02:00"),
        "apple.mov": ("Apple iPhone 15", "2024-05-03T10:00:00+02:00"),
    }


def test_a_file_that_is_cut_short_says_so(tmp_path):
    whole = [photo(tmp_path / f"a.{suffix}") for suffix in ("jpg", "heic", "webp", "png", "tif")]
    whole += [video(tmp_path / f"a.{suffix}") for suffix in ("mp4", "avi", "mkv")]
    for path in whole:
        path.write_bytes(path.read_bytes()[:-60])
    rows = scanned(tmp_path, "problem", "taken")
    assert [name for name, (problem, _) in rows.items() if "cut short" not in (problem or "")] == []
    assert rows["a.jpg"][1] == "2024-05-03T10:00:00"


def test_a_video_after_the_picture_is_no_damage(tmp_path):
    path = photo(tmp_path / "motion.jpg")
    path.write_bytes(path.read_bytes() + bytes(100_000))
    assert scanned(tmp_path, "problem") == {"motion.jpg": None}


def test_a_playlist_named_as_a_video_opens_nothing_else(tmp_path):
    video(tmp_path / "real.mkv", creation_time="2024-05-03T08:00:00Z")
    (tmp_path / "list.avi").write_text("ffconcat version 1.0\nfile real.mkv\n")
    assert scanned(tmp_path, "problem")["list.avi"] == "not a video in a known format, or damaged"


@pytest.mark.parametrize("suffix", ["jpg", "heic"])
def test_damaged_exif_does_not_cost_a_file_its_xmp(tmp_path, suffix):
    path = photo(tmp_path / f"a.{suffix}", xmp=xmp((10, 20)))
    path.write_bytes(path.read_bytes().replace(b"MM\0*", b"??\0*", 1))
    assert scanned(tmp_path, "lat", "problem") == {path.name: (10, "its Exif block is damaged")}


@pytest.mark.parametrize("suffix", ["jpg", "webp"])
def test_a_fix_whose_seconds_are_zero_over_zero_is_a_fix(tmp_path, suffix):
    unknown = IFDRational(0, 0)
    photo(tmp_path / f"a.{suffix}", at=(1, 1), gps={2: (48, 30, unknown), 4: (16, 15, unknown)})
    photo(tmp_path / f"none.{suffix}", at=(1, 1), gps={2: (48, unknown, unknown), 4: (unknown,) * 3})
    assert list(scanned(tmp_path, "lat", "lon", "source").values()) == [(48.5, 16.25, "fix"), (None, None, None)]
