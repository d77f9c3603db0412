"""Every real sample file, with ExifTool and the decoders as witnesses. GEOFILL_FULL_TESTS=1 runs it at full size."""

import hashlib
import json
import re
from collections import Counter

import av
import pillow_heif
import pytest
from PIL import Image, ImageSequence

from geofill.writing import targets
from geofill.writing.exiftool_formats import FORMATS
from tests.writing.support import (
    FULL,
    HEMISPHERES,
    copy_flat,
    exiftool,
    needs_exiftool,
    outcomes_of_undo,
    photo,
    put,
    snapshot,
)

pytestmark = needs_exiftool
pillow_heif.register_heif_opener()

OURS = re.compile(
    r"XMP-geofill:.*|(GPS|XMP-exif):GPS(L.*itude(Ref)?|VersionID|ProcessingMethod|HPos.*|Status|MapDatum)|.*:(GPSCoordinates|LocationInformation)"
)
LAYOUT = re.compile(
    r"SourceFile|System:.*|File:FileType.*|.*(Offset(s|64)?|Wide|Start|MPImageLength|MediaData(Size)?|WebP_Flags)|ExifTool:.*"
)


@pytest.fixture(autouse=True)
def past_the_guard(monkeypatch):
    """Most samples have a fix, which the product never changes. Here they test the editors all the same."""
    monkeypatch.setattr(targets, "holds_foreign_position", lambda *_: False)


def all_tags(folder):
    found = json.loads(exiftool("-j", "-G1:4", "-a", "-n", "-u", "-b", "-e", "-ext", "*", folder), strict=False)
    return {
        tags["System:FileName" if "System:FileName" in tags else "System::FileName"]: [
            (re.sub(r":(Copy\d+)?:", ":", name), str(value)) for name, value in tags.items()
        ]
        for tags in found
    }


def positions(tags):
    last = dict(tags)
    if "GPS:GPSLatitude" in last:
        sides = (
            (last["GPS:GPSLatitude"], last["GPS:GPSLatitudeRef"]),
            (last["GPS:GPSLongitude"], last["GPS:GPSLongitudeRef"]),
        )
        yield tuple(float(size) * {"N": 1, "E": 1, "S": -1, "W": -1}[side] for size, side in sides)
    if "XMP-exif:GPSLatitude" in last:
        assert "XMP-exif:GPSLongitudeRef" not in last
        yield float(last["XMP-exif:GPSLatitude"]), float(last["XMP-exif:GPSLongitude"])
    yield from (tuple(map(float, value.split()[:2])) for name, value in tags if "GPSCoordinates" in name)


def pixels(path):
    state = hashlib.sha1()
    try:
        if path.suffix.lower() in (".mp4", ".mov"):
            with av.open(path) as container:
                for _, frame in zip(range(3), container.decode(video=0), strict=False):
                    state.update(frame.to_ndarray(format="gray").tobytes())
        else:
            with Image.open(path) as image:
                for frame in ImageSequence.Iterator(image):
                    state.update(frame.tobytes())
    except (
        OSError,
        ValueError,
        EOFError,
        SyntaxError,
        RuntimeError,
        TypeError,
    ):  # some samples were cut short upstream
        return None
    return state.digest()


def check_written(before, after, position):
    found = list(positions(after))
    assert found
    assert found == [pytest.approx(position[:2], abs=1e-5)] * len(found)
    assert dict(after)["XMP-geofill:Source"] == "estimate"
    lost = [
        name for name, _ in Counter(before) - Counter(after) if not (OURS.fullmatch(name) or LAYOUT.fullmatch(name))
    ]
    assert not lost
    assert {value for name, value in after if name == "ExifTool:Warning"} <= {value for name, value in before}


def write_check_and_undo(folder, files, changed, position, *, embed):
    """`changed` are the files whose tags are to hold the position."""
    start, before = snapshot(folder), all_tags(folder)
    decoded = {path: pixels(path) for path in files} if embed else {}
    assert sum(map(bool, decoded.values())) >= len(decoded) // 2
    results = put(folder, files, position, embed=embed, marked=False)
    after, middle = all_tags(folder), snapshot(folder)

    problems = {}
    for path, holder, result in zip(files, changed, results, strict=True):
        assert result.outcome == "written", result
        try:
            if result.target == str(holder):
                check_written(before[holder.name], after[holder.name], position)
                assert not embed or (middle[path.name][1:] == start[path.name][1:] and pixels(path) == decoded[path])
            else:
                assert result.reason
                assert middle[path.name] == start[path.name]
                check_written([], after[f"{path.name}.xmp"], position)
        except AssertionError as error:
            problems[holder.name] = str(error)[:300]
    assert not problems, "\n".join(map(str, problems.items()))

    assert {result.outcome for result in put(folder, files, position, embed=embed)} == {"unchanged"}
    assert set(outcomes_of_undo(folder)) <= {"restored", "removed"}
    assert snapshot(folder) == start
    return [result for result, holder in zip(results, changed, strict=True) if result.target != str(holder)]


def share(paths, hemisphere, most):
    """At full size, all of them. Else a different part for each hemisphere, and no large file."""
    return paths if FULL else [path for path in paths if path.stat().st_size < 400_000][hemisphere::4][:most]


def media(shared):
    return sorted(path for kind in ("stills", "videos") for path in (shared / "formats" / kind).rglob("*.*"))


@pytest.mark.parametrize("hemisphere", range(4))
def test_jpegs(shared, tmp_path, hemisphere):
    files = copy_flat(
        share([p for p in media(shared) if p.suffix.lower() in (".jpg", ".jpeg")], hemisphere, 30), tmp_path
    )
    refused = write_check_and_undo(tmp_path, files, files, HEMISPHERES[hemisphere], embed=True)
    print(*refused, sep="\n")
    assert len(refused) <= len(files) // 5


@pytest.mark.parametrize("hemisphere", range(4))
def test_other_formats(shared, tmp_path, hemisphere):
    others = [p for p in media(shared) if p.suffix.lower() not in (".jpg", ".jpeg", ".srt", ".raw")]
    inside = share([path for path in others if path.suffix.lower() in FORMATS], hemisphere, 8)
    files = copy_flat(inside + share([p for p in others if p.suffix.lower() not in FORMATS], hemisphere, 2), tmp_path)
    refused = write_check_and_undo(tmp_path, files, files, HEMISPHERES[hemisphere], embed=True)
    print(*refused, sep="\n")
    assert len(refused) < len(files)


@pytest.mark.parametrize("hemisphere", range(4))
def test_sidecars(shared, tmp_path, hemisphere):
    sidecars = copy_flat(share(sorted((shared / "formats" / "sidecars").rglob("*.xmp")), hemisphere, 8), tmp_path)
    files = [photo(path.with_suffix("" if "." in path.stem[-5:] else ".jpg")) for path in sidecars]
    assert not write_check_and_undo(tmp_path, files, sidecars, HEMISPHERES[hemisphere], embed=False)
