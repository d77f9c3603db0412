"""Places JPEGs from a GPX and embeds the positions, from a cold catalogue, against ExifTool and gpscorrelate.

The photos are copies of the shared camera JPEGs under 300 KB, without their positions and with new times. A run of
seconds feels a busy machine more than ExifTool's minutes do, so the two quick programs take turns, and medians count.
"""

import math
import os
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks.harness import GEOFILL, SHARED_DATA, Cost, measure, target

PHOTOS, ROUNDS = 10_000, 5
START = datetime(2024, 1, 8, 8)  # London in winter, so that local time is UTC for every program
STAMP = "2001:02:03 04:05:06"
IN_PYTHON = "import sys, geofill; geofill.write(sys.argv[1], track=sys.argv[2], embed=True)"


def run(scratch: Path) -> None:
    if not (SHARED_DATA.is_dir() and shutil.which("exiftool") and shutil.which("gpscorrelate")):
        print("skipped: needs ../shared/data, exiftool and gpscorrelate")
        return
    originals, folder, home = blank_photos(scratch / "originals"), scratch / "library", scratch / "home"
    gpx = scratch / "walk.gpx"

    def locate_and_write(count: int) -> Cost:
        fill(folder, originals, count)
        write_track(gpx, count)
        shutil.rmtree(home, ignore_errors=True)
        return measure([*GEOFILL, "write", folder, "--track", gpx, "--embed", "--yes"], home=home)

    def correlate() -> Cost:
        return measure(["gpscorrelate", "-g", gpx, "-z", "0", *fill(folder, originals, PHOTOS)], codes=(0, 1, 2))

    for count in (100, PHOTOS):
        write = locate_and_write(count)
        inside = written_inside(folder)
        undo = measure([*GEOFILL, "undo", folder, "--yes"], home=home)
        sidecars = measure([*GEOFILL, "write", folder, "--yes"], home=home)
        print(f"{count:,} JPEGs: write --track --embed {write} ({inside:,} written inside)")
        print(f"{count:,} JPEGs: undo {undo}; scan again, place and write sidecars {sidecars}")
    fill(folder, originals, PHOTOS)
    print(f"{PHOTOS:,} JPEGs, locate and write in Python: {measure([sys.executable, '-c', IN_PYTHON, folder, gpx])}")

    rounds = [(locate_and_write(PHOTOS).seconds, correlate().seconds) for _ in range(ROUNDS)]
    print("geofill and gpscorrelate in turn:", "; ".join(f"{one:.1f} s and {other:.1f} s" for one, other in rounds))
    ours, gpscorrelate = map(median, zip(*rounds, strict=True))
    fill(folder, originals, PHOTOS)
    geotag = ["exiftool", "-q", "-overwrite_original", "-geotag", gpx, "-geotime<${DateTimeOriginal}+00:00"]
    exiftool = measure([*geotag, folder], codes=(0, 1)).seconds
    for name, seconds in (("geofill", ours), ("gpscorrelate", gpscorrelate), ("exiftool", exiftool)):
        print(f"{name}: {seconds:.1f} s, {PHOTOS / seconds:,.0f} files a second")
    target("share of the JPEGs written inside", inside / PHOTOS, at_least=0.95)
    target("locate and write against exiftool -geotag", exiftool / ours, at_least=20)
    target("locate and write against gpscorrelate (the aim is 2)", gpscorrelate / ours, at_least=1)


def blank_photos(folder: Path) -> list[bytes]:
    samples = pl.read_csv(SHARED_DATA / "formats" / "expected.csv", infer_schema=False)
    cameras = samples.filter(type="JPEG", datetime_tag="ExifIFD:DateTimeOriginal").drop_nulls(["make", "model"])
    folder.mkdir()
    for number, name in enumerate(cameras["file"]):
        if (path := SHARED_DATA / "formats" / name).stat().st_size < 300_000:
            shutil.copyfile(path, folder / f"{number}.jpg")
    blanking = [
        "-gps:all=",
        "-xmp:gps*=",
        "-xmp:*date*=",
        "-OffsetTime*=",
        "-ImageUniqueID=",
        "-TimeZone=+00:00",
        "-DaylightSavings#=0",
        f"-exif:AllDates={STAMP}",
    ]
    subprocess.run(["exiftool", "-overwrite_original", *blanking, folder], capture_output=True)
    photos = (path.read_bytes() for path in sorted(folder.iterdir()))
    return [photo for photo in photos if STAMP.encode() in photo and b"FLIR" not in photo]


def fill(folder: Path, originals: list[bytes], count: int) -> list[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        taken = f"{START + timedelta(seconds=33 + 4 * number):%Y:%m:%d %H:%M:%S}"
        path.write_bytes(originals[number % len(originals)].replace(STAMP.encode(), taken.encode()))
    os.sync()
    return paths


def write_track(path: Path, photos: int) -> Path:
    points = "\n".join(
        f'<trkpt lat="{51.5 + 0.02 * math.sin(second / 2000):.6f}" lon="{-0.12 + second * 2e-6:.6f}">'
        f"<time>{START + timedelta(seconds=second):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>"
        for second in range(0, 4 * photos + 100, 10)
    )
    path.write_text(
        f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>\n{points}\n</trkseg></trk></gpx>'
    )
    return path


def written_inside(folder: Path) -> int:
    return sum(b"geofill:Latitude" in path.read_bytes() for path in folder.glob("*.jpg"))
