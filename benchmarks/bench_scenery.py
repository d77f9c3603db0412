"""Scenery's model against Transformers, a library with no GPS at all, and folder names.

PyTorch is no dependency: GEOFILL_PEER_PYTHON names an interpreter that has `torch`, `transformers` and `pillow`.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.bench_describe import peer_command, pictures
from benchmarks.harness import GEOFILL, measure, target
from geofill.core.geo import metres_between, points_of
from geofill.simulating.files import write_jpeg

FEW, MANY = 8, 136
ALBUMS, DAYS, PHOTOS_A_DAY = 200, 4, 25
DESCRIBE = """
import sys, pathlib, numpy as np, polars as pl
from geofill.describing.source import Vectors
files = sorted(map(str, pathlib.Path(sys.argv[1]).iterdir()))
np.save(sys.argv[2], Vectors(pl.DataFrame({"path": files})).get("scenery", np.arange(len(files))))
"""


def run(scratch: Path) -> None:
    folder_names(scratch)
    folders = {count: pictures(scratch / f"pictures-{count}", count) for count in (FEW, MANY)}
    against_transformers(scratch, folders)
    cost = measure([*GEOFILL, "locate", shoebox(scratch / "Pictures", folders[MANY])], cache=scratch / "cache")
    print(f"{ALBUMS * DAYS * PHOTOS_A_DAY:,} photos with no GPS in {ALBUMS} albums: {cost}")
    target("minutes", cost.seconds / 60, at_most=10)
    target("GB", cost.peak_gb, at_most=2)


def folder_names(scratch: Path) -> None:
    """The list was at hand while the rules were written, so this guards them, and does not tell how they generalise."""
    lines = (Path(__file__).parent / "data" / "albums.txt").read_text("utf-8").splitlines()[1:]
    names = [(line.split(" | ")[0], *map(float, (line.partition(" | ")[2] or "nan nan nan").split())) for line in lines]
    albums = pl.DataFrame(names, ["folder", "lat", "lon", "km"], orient="row")
    for number, folder in enumerate(albums["folder"]):
        (home := scratch / "Named" / "Pictures" / folder).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8)).save(home / f"{number:04}.jpg")
    measure([*GEOFILL, "locate", scratch / "Named" / "Pictures", "--no-pictures", "--out", scratch / "named.parquet"])
    found = pl.read_parquet(scratch / "named.parquet").sort(pl.col("path").str.tail(8))
    within, radius = albums["km"].to_numpy() * 1000, found["radius_m"].fill_null(np.inf).to_numpy()
    right = (metres_between(points_of(found), points_of(albums)) <= within) & (radius <= np.maximum(3 * within, 5000))
    target("share of place names found, with a fitting radius", right[within > 0].mean(), at_least=0.9)
    target("share of other names given a place", (radius[np.isnan(within)] <= 1e5).mean(), at_most=0.06)


def against_transformers(scratch: Path, folders: dict) -> None:
    cache, describe = scratch / "cache", [sys.executable, "-c", DESCRIBE]
    measure([*describe, folders[FEW], scratch / "ours.npy"], cache=cache)  # fetches the model
    if not (command := peer_command("scenery")):
        return
    measure([*command, folders[FEW], scratch / "peer.npy"])
    ours, peer = {}, {}
    for count, folder in folders.items():
        (cache / "vectors.sqlite").unlink()
        ours[count] = measure([*describe, folder, scratch / "ours.npy"], cache=cache)
        peer[count] = measure([*command, folder, scratch / "peer.npy"])
    print(f"{MANY} pictures: {ours[MANY]}; Transformers {peer[MANY]}")
    target("speed / Transformers', whole process", peer[MANY].seconds / ours[MANY].seconds, at_least=3)
    our_pace, peer_pace = ((costs[MANY].seconds - costs[FEW].seconds) / (MANY - FEW) for costs in (ours, peer))
    target("speed / Transformers', without start-up", peer_pace / our_pace, at_least=3)
    vectors, theirs = np.load(scratch / "ours.npy"), np.load(scratch / "peer.npy")
    cosines = (vectors * theirs).sum(axis=1) / np.linalg.norm(theirs, axis=1)
    target("lowest cosine with Transformers'", np.nanmin(cosines), at_least=0.99)


def shoebox(root: Path, samples: Path) -> Path:
    """Simulated albums whose names tell nothing. Each photo is another crop, so that none is found in the cache."""
    scenes = [Image.open(file).convert("RGB") for file in sorted(samples.iterdir())]
    for number in range(ALBUMS * DAYS * PHOTOS_A_DAY):
        day, nth = divmod(number, PHOTOS_A_DAY)
        album, (crop, scene) = day // DAYS, divmod(number, len(scenes))
        (folder := root / f"Album {album}").mkdir(parents=True, exist_ok=True)
        picture = scenes[scene].crop((crop % 13, crop // 13, *scenes[scene].size))
        taken = datetime(1999, 1, 1, 9) + timedelta(days=album * 20 + day % DAYS, minutes=15 * nth)
        write_jpeg(folder / f"IMG_{number:05}.jpg", picture, "Camera", taken)
    return root
