"""Real files to write into, and ExifTool as an outside witness."""

import io
import json
import os
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from PIL import Image

from geofill.api.undo import undo
from geofill.reading.media.stamp import stamp_of
from geofill.writing.exiftool import ExifTool
from geofill.writing.requests import Job, Position, Request, Style
from geofill.writing.store import store

FULL = bool(os.environ.get("GEOFILL_FULL_TESTS"))
SYDNEY = Position(-33.8567844, 151.2152967, "estimate", 120.0, "auto")
LIMA = Position(-12.0463731, -77.042754, "estimate", 35.0, "auto")
HEMISPHERES = [SYDNEY, LIMA, SYDNEY._replace(lat=48.8583701, lon=0.2944813), LIMA._replace(lat=0.3712, lon=-0.0042)]
START = datetime(2024, 5, 3, 10)

needs_exiftool = pytest.mark.skipif(not ExifTool().program, reason="needs ExifTool: apt install libimage-exiftool-perl")


def jpeg_bytes(taken="2024:05:03 12:00:00", *, fix=None, offset="+02:00", model="Lumen X1", **options):
    exif = Image.Exif()
    exif[0x010F], exif[0x0110] = model.split()[0], model
    exif.get_ifd(0x8769).update({0x9003: taken, 0x9004: taken} | ({0x9011: offset} if offset else {}))
    if fix:
        exif.get_ifd(0x8825).update({1: "N", 2: (fix[0], 0, 0), 3: "E", 4: (fix[1], 0, 0)})
    buffer = io.BytesIO()
    Image.radial_gradient("L").resize((48, 32)).convert("RGB").save(
        buffer, **{"format": "JPEG", "exif": exif} | options
    )
    return buffer.getvalue()


def photo(path, *arguments, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jpeg_bytes(*arguments, **options))
    os.utime(path, ns=(10**18, 10**18))
    return path


def walk(folder, names, *, fast=timedelta(0), north=0.0):
    """Photos ten seconds apart in Florence, and a track of the same walk beside the folder."""
    for number, name in enumerate(names):
        taken = START + timedelta(hours=2, seconds=60 + 10 * number) + fast
        photo(folder / name, f"{taken:%Y:%m:%d %H:%M:%S}", offset=None if fast else "+02:00")
    return track(folder.parent / "walk.gpx", len(names), north)


def track(path, photos, north=0.0):
    points = "".join(
        f'<trkpt lat="{43.77 + north + step * 5e-5:.6f}" lon="11.25"><ele>52.5</ele>'
        f"<time>{START + timedelta(seconds=5 * step):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>"
        for step in range(2 * photos + 30)
    )
    path.write_text(
        f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'
    )
    return path


def put(folder, paths, position=SYDNEY, *, embed=False, lightroom=False, together=False, may_share=True, **request):
    """Writes with no scan and no placing. Returns the results in the order of `paths`."""
    requests = [Request(str(path), stamp_of(path), position, **{"marked": True} | request) for path in paths]
    jobs = [Job(tuple(requests), may_share)] if together else [Job((each,), may_share) for each in requests]
    results = {result.path: result for result in store(folder, jobs, Style(embed, lightroom), "")}
    return [results[str(path)] for path in paths]


def outcomes_of_undo(folder, **options):
    return undo(folder, **options)["outcome"].to_list()


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in files}


def exiftool(*arguments):
    program = ExifTool().program
    path = os.path.dirname(program) + os.pathsep + os.environ["PATH"]
    return subprocess.run([program, *map(str, arguments)], capture_output=True, env=os.environ | {"PATH": path}).stdout


def tags_of(*arguments):
    """By file name."""
    found = json.loads(exiftool("-j", "-G1", "-a", "-n", *arguments), strict=False)
    return {Path(tags["SourceFile"]).name: tags for tags in found}


def copy_flat(paths, folder):
    folder.mkdir(exist_ok=True)
    copies = [folder / f"{number}-{path.name}" for number, path in enumerate(paths)]
    for path, copy in zip(paths, copies, strict=True):
        shutil.copyfile(path, copy)
    return copies
