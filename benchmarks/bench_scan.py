"""`scan` on copies of the sample JPEGs under 300 KB: against ExifTool, and again when nothing has changed."""

import json
import os
import shutil
import sys
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import GEOFILL, SHARED_DATA, measure, target

TAGS = (
    *("DateTimeOriginal", "SubSecTimeOriginal", "OffsetTimeOriginal", "GPSLatitude", "GPSLongitude"),
    *("Make", "Model", "SerialNumber", "Title", "Description", "Subject", "Keywords"),
)
PER_FOLDER = 1000


def copy_samples(folder: Path, count: int) -> Path:
    stills = (SHARED_DATA / "formats" / "stills").rglob("*")
    samples = sorted(path for path in stills if path.suffix.lower() == ".jpg" and path.stat().st_size < 300_000)
    for number, sample in enumerate(islice(cycle(samples), count)):
        copy = folder / f"{number // PER_FOLDER:03}" / f"IMG_{number:06}.jpg"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sample, copy)
    return folder


def split_takeout(scratch: Path, photos: Path) -> None:
    """50,000 photos in two parts. Half of the JSON files lie in the part that their photo is not in."""
    item = {"title": "", "description": "", "imageViews": "3", "url": "https://photos.example/" + "x" * 44}
    item["photoTakenTime"] = {"timestamp": "1686385800", "formatted": "Jun 10, 2023, 8:30:00 AM UTC"}
    item |= {key: {"latitude": 46.1, "longitude": 14.5, "altitude": 300.0} for key in ("geoData", "geoDataExif")}
    item["creationTime"] = {"timestamp": "1700000000"}
    places = list(enumerate(islice(cycle(sorted(photos.rglob("*.jpg"))), 50_000)))

    def path_in(part: int, number: int) -> Path:
        album = scratch / "takeout" / f"takeout-00{part}" / "Takeout" / "Google Photos" / f"Album {number // 2000}"
        album.mkdir(parents=True, exist_ok=True)
        return album / f"IMG_{number:06}.jpg"

    for number, photo in places:
        os.link(photo, path_in(number % 2, number))
    alone = measure([*GEOFILL, "scan", scratch / "takeout"])
    for number, _ in places:
        Path(f"{path_in(number // 2 % 2, number)}.supplemental-metadata.json").write_text(json.dumps(item, indent=2))
    whole = measure([*GEOFILL, "scan", scratch / "takeout"])
    print(f"50,000 JPEGs: alone {alone}; as a Takeout in two parts {whole}")
    target("a split Takeout against its photos alone", whole.seconds / alone.seconds, at_most=2)


def run(scratch: Path) -> None:
    if not SHARED_DATA.is_dir():
        print("skipped: needs the sample data in ../shared/data")
        return
    small, medium, large = copy_samples(scratch / "100", 100), copy_samples(scratch / "10k", 10_000), scratch / "100k"
    for number in range(10):
        shutil.copytree(medium, large / str(number), copy_function=os.link)

    first = {}
    for count, folder in ((100, small), (10_000, medium), (100_000, large)):
        home, command = scratch / f"home-{count}", [*GEOFILL, "scan", folder, "--out", scratch / "rows.parquet"]
        first[count], again = measure(command, home=home), measure(command, home=home)
        python = measure([sys.executable, "-c", "import geofill, sys; geofill.scan(sys.argv[1])", folder])
        print(f"{count:,} JPEGs: first scan {first[count]}; from Python {python}; unchanged {again}")
    target("seconds to scan 100,000 unchanged files", again.seconds, at_most=3)
    split_takeout(scratch, medium)

    if not shutil.which("exiftool"):
        print("no comparison: needs exiftool")
        return
    peer = measure(["exiftool", "-fast2", "-n", "-json", "-r", *(f"-{tag}" for tag in TAGS), medium])
    print(f"10,000 JPEGs: exiftool -fast2 {peer}")
    target("times as fast as ExifTool on 10,000 JPEGs", peer.seconds / first[10_000].seconds, at_least=20)
