import pytest

from geofill.reading.services.takeout_names import TakeoutNames
from tests.reading.media.making import box, movie, photo, scanned, takeout, xmp

HERE, THERE, ELSEWHERE = (10, 20), (11, 21), (12, 22)


@pytest.mark.parametrize("name", ["a.jpg.xmp", "a.xmp", "a.XMP"])
def test_both_namings(tmp_path, name):
    photo(tmp_path / "a.jpg")
    (tmp_path / name).write_bytes(xmp(HERE))
    assert scanned(tmp_path, "lat", "lon") == {"a.jpg": HERE}
    assert scanned(tmp_path / "a.jpg", "lat", "lon") == {"a.jpg": HERE}


@pytest.mark.parametrize(
    ("in_exif", "embedded", "sidecar", "expected"),
    [
        (None, None, xmp(HERE, ours=HERE), (10, "estimate", 250)),
        (None, None, xmp(THERE, ours=HERE), (11, "user", None)),
        (None, None, xmp(ours=HERE), (None, None, None)),
        (THERE, None, xmp(HERE, ours=HERE), (11, "fix", None)),
        (HERE, None, xmp(ours=HERE), (10, "estimate", 250)),
        (HERE, None, xmp(HERE), (10, "fix", None)),
        (HERE, None, xmp(THERE), (11, "user", None)),
        (HERE, xmp(ours=HERE), None, (10, "estimate", 250)),
        (HERE, xmp(ours=HERE), xmp(HERE), (10, "estimate", 250)),
        (THERE, xmp(HERE, ours=HERE), None, (11, "user", None)),
        (HERE, xmp(ours=HERE), xmp(ELSEWHERE), (12, "user", None)),
        (HERE, xmp(ours=HERE)[:-20], None, (None, None, None)),
        (HERE, xmp(ours=HERE).replace(b"g:Radius", b"g:Version"), None, (None, None, None)),
    ],
    ids=range(13),
)
def test_our_estimate_is_never_taken_for_a_fix_and_never_hides_one(tmp_path, in_exif, embedded, sidecar, expected):
    photo(tmp_path / "a.jpg", at=in_exif, xmp=embedded)
    if sidecar:
        (tmp_path / "a.jpg.xmp").write_bytes(sidecar)
    assert scanned(tmp_path, "lat", "source", "accuracy_m") == {"a.jpg": expected}


def test_a_mark_inside_a_video(tmp_path):
    position = box(b"\xa9xyz", b"\0\x0b\0\0+10.0+020.0")
    movie(tmp_path / "a.mov", box(b"udta", position, box(b"XMP_", xmp(ours=HERE))))
    uuid = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
    movie(tmp_path / "b.mp4", box(b"udta", position), after=box(b"uuid", uuid, xmp(ours=HERE)))
    assert scanned(tmp_path, "source") == {"a.mov": "estimate", "b.mp4": "estimate"}


@pytest.mark.parametrize(
    ("in_sidecar", "expected"),
    [
        ("2024-05-03T10:00:00", "2024-05-03T10:00:00.5+02:00"),
        ("2024-05-03T08:00:00Z", "2024-05-03T10:00:00.5+02:00"),
        ("2024-05-03", "2024-05-03T10:00:00.5+02:00"),
        ("2024:05:03 07:53:00", "2024-05-03T07:53:00"),
        ("2024-05-03T10:00:00+09:00", "2024-05-03T10:00:00+09:00"),
    ],
)
def test_a_sidecars_time_wins_only_where_it_differs(tmp_path, in_sidecar, expected):
    photo(tmp_path / "a.jpg", exif={0x9291: "5", 0x9011: "+02:00"})
    (tmp_path / "a.xmp").write_bytes(xmp(DateTimeOriginal=in_sidecar))
    assert scanned(tmp_path, "taken") == {"a.jpg": expected}


def test_a_videos_utc_copied_without_its_zone_stays_utc(tmp_path):
    movie(tmp_path / "a.mp4")
    (tmp_path / "a.mp4.xmp").write_bytes(xmp(DateTimeOriginal="2024-05-03T08:00:00"))
    assert scanned(tmp_path, "taken") == {"a.mp4": "2024-05-03T08:00:00Z"}


def test_a_raw_files_sidecar_is_not_for_another_shot_of_the_same_name(tmp_path):
    photo(tmp_path / "a.dng", format="TIFF")
    photo(tmp_path / "a.jpg", taken="2019:01:01 12:00:00")
    body = "<ps:SidecarForExtension>DNG</ps:SidecarForExtension>"
    (tmp_path / "a.xmp").write_bytes(xmp(HERE, body=body, DateTimeOriginal="2024-05-03T10:00:00"))
    assert scanned(tmp_path, "lat") == {"a.dng": 10, "a.jpg": None}


def test_a_damaged_sidecar_is_named_and_costs_the_file_nothing(tmp_path):
    photo(tmp_path / "a.jpg", at=HERE)
    (tmp_path / "a.xmp").write_text("<x")
    assert scanned(tmp_path, "lat", "problem") == {"a.jpg": (10, "sidecar a.xmp: its XMP is damaged")}


def test_entities_are_not_expanded(tmp_path):
    photo(tmp_path / "a.jpg")
    (tmp_path / "secret").write_text("private")
    prologue = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'.encode()
    (tmp_path / "a.xmp").write_bytes(prologue + xmp(body="<dc:title>&e;</dc:title>"))
    assert "private" not in str(scanned(tmp_path, "title"))


def test_takeout_fills_in_what_the_file_lacks(tmp_path):
    photo(tmp_path / "bare.jpg", taken=None)
    takeout(
        tmp_path / "bare.jpg.supplemental-metadata.json",
        HERE,
        description="Ferry",
        geoDataExif={"latitude": HERE[0] + 4e-5, "longitude": HERE[1]},
    )
    photo(tmp_path / "fix.jpg", at=THERE)
    takeout(tmp_path / "fix.jpg.json", HERE)
    photo(tmp_path / "edited.jpg")
    takeout(tmp_path / "edited.jpg.json", HERE, geoDataExif={"latitude": 0, "longitude": 0})
    photo(tmp_path / "nowhere.jpg")
    takeout(tmp_path / "nowhere.jpg.json")
    assert scanned(tmp_path, "taken", "lat", "source", "description") == {
        "bare.jpg": ("2024-05-03T08:00:00Z", 10, "fix", "Ferry"),
        "fix.jpg": ("2024-05-03T10:00:00", 11, "fix", None),
        "edited.jpg": ("2024-05-03T10:00:00", 10, "user", None),
        "nowhere.jpg": ("2024-05-03T10:00:00", None, None, None),
    }


def test_takeouts_names():
    long = "PXL_20240503_080000123.LONG_EXPOSURE-01.COVER"
    pairs = {
        "a.jpg": "a.jpg.json",
        "a(1).jpg": "a.jpg(1).json",
        "a(2).jpg": None,
        "a-edited.jpg": "a.jpg.json",
        "a-modifié(1).jpg": "a.jpg(1).json",
        "b(1).jpg": "b(1).jpg.json",
        "c.JPG": "c.jpg.supplemental-me.json",
        "c(1).jpg": "c.jpg.supplemental-me(1).json",
        "d.png": "d.json",
        f"{long}.jpg": f"{long}..json",
        f"{long}(1).jpg": f"{long}.(1).json",
        f"{'x' * 47}.jpg": f"{'x' * 46}.json",
        f"{'😀' * 25}.jpg": f"{'😀' * 23}.json",
        "ab.jpg": None,
        "a-sunset.jpg": None,
        "a(1)-edited.jpg": "a.jpg(1).json",
        "a-düzenlendi.jpg": "a.jpg.json",
        "a-imehaririwa.jpg": "a.jpg.json",
        "c-imehaririwa.jpg": "c.jpg.supplemental-me.json",
        "e-edited.jpg": "e.HEIC.supplemental-metadata.json",
        "e.MP4": "e.HEIC.supplemental-metadata.json",
        "f(1).jpg": "f.jpg(1).supplemental-metadata.json",
        "g.jpg": "g.jpg.metadati-supplementari.json",
        "cafe\u0301.jpg": "café.jpg.json",
        f"{'y' * 40}-ha edi.jpg": f"{'y' * 40}.jpg.s.json",
    }
    names = TakeoutNames(filter(None, pairs.values()), list(pairs))
    assert {name: names.find(name) for name in pairs} == pairs


def test_a_drones_subtitles_give_its_first_fix_and_its_wall_clock(tmp_path):
    movie(tmp_path / "DJI_0001.MP4")
    cue = "1\n00:00:00,000 --> 00:00:01,000\n2024.05.03 10:00:00\nGPS({},{},16)\n\n"
    (tmp_path / "DJI_0001.SRT").write_text(cue.format("0.0000", "0.0000") + cue.format("20.5", "10.5"))
    assert scanned(tmp_path, "taken", "lat", "device") == {"DJI_0001.MP4": ("2024-05-03T10:00:00", 10.5, "DJI")}


def test_one_files_prefixes_do_not_change_how_the_next_is_read(tmp_path):
    ours = xmp(ours=HERE)
    theirs = ours.replace(b"urn:geofill:xmp/", b"urn:another/")
    for name, packet in [("a.webp", theirs), ("b.webp", ours), ("c.webp", theirs), ("d.webp", ours)]:
        photo(tmp_path / name, at=HERE, xmp=packet)
    assert list(scanned(tmp_path, "source").values()) == ["fix", "estimate", "fix", "estimate"]


def test_a_corrected_date_in_takeout_beside_a_creation_date_without_an_hour(tmp_path):
    body = '<b:CreateDate xmlns:b="http://ns.adobe.com/xap/1.0/">2024-05-03</b:CreateDate><dc:title>Ferry</dc:title>'
    photo(tmp_path / "a.jpg", exif={0x9011: "+02:00"}, xmp=xmp(body=body))
    takeout(tmp_path / "a.jpg.json", seconds=1_600_000_000)
    assert scanned(tmp_path, "taken") == {"a.jpg": "2020-09-13T12:26:40Z"}
