"""The learned descriptor against Transformers on PyTorch, and placing by supplied vectors.

PyTorch is no dependency: GEOFILL_PEER_PYTHON names an interpreter that has `torch`, `transformers` and `pillow`.
"""

import os
import shutil
import subprocess
import sys
import tarfile
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import GEOFILL, SHARED_DATA, measure, target
from geofill.simulating.scenes import draw_scene

FEW, MANY = 40, 540


def run(scratch: Path) -> None:
    cache = scratch / "cache"
    folders = {count: pictures(scratch / f"pictures-{count}", count) for count in (FEW, MANY)}
    measure([*GEOFILL, "describe", next(folders[FEW].iterdir())], cache=cache)  # fetches the model
    ours = {}
    for count, folder in folders.items():
        (cache / "vectors.sqlite").unlink()
        ours[count] = measure([*GEOFILL, "describe", folder, "--out", scratch / "ours.parquet"], cache=cache)
        print(f"describe {count} pictures: {ours[count]}")
    call = [sys.executable, "-c", "import sys, geofill; geofill.describe(sys.argv[1])", folders[MANY]]
    print(f"the same from the cache, in Python: {measure(call, cache=cache)}")
    against_transformers(scratch, folders, ours)

    costs = {}
    for count in (100, 10_000, 100_000):
        walks(count).write_parquet(scratch / "walks.parquet")
        costs[count] = measure([*GEOFILL, "locate", scratch / "walks.parquet", "--out", scratch / "out.parquet"])
        print(f"locate {count:,} simulated items with times and vectors: {costs[count]}")
    target("seconds for 100,000 items with times and vectors", costs[100_000].seconds, at_most=60)


def peer_command(feature: str) -> list | None:
    python = os.environ.get("GEOFILL_PEER_PYTHON", sys.executable)
    if (
        not shutil.which(python)
        or subprocess.run([python, "-c", "import torch, transformers"], capture_output=True).returncode
    ):
        print(f"not compared with Transformers: {python} lacks it; set GEOFILL_PEER_PYTHON")
        return None
    return [python, Path(__file__).with_name("transformers_peer.py"), feature]


def against_transformers(scratch: Path, folders: dict, ours: dict) -> None:
    if not (command := peer_command("embedding")):
        return
    measure([*command, folders[FEW], scratch / "peer.npy"])  # fetches the model
    peer = {count: measure([*command, folder, scratch / "peer.npy"]) for count, folder in folders.items()}
    print(f"Transformers, {MANY} pictures: {peer[MANY]}")
    target("speed / Transformers', whole process", peer[MANY].seconds / ours[MANY].seconds, at_least=4)
    our_pace, peer_pace = ((costs[MANY].seconds - costs[FEW].seconds) / (MANY - FEW) for costs in (ours, peer))
    print(f"a picture takes {our_pace * 1000:.1f} ms, and Transformers {peer_pace * 1000:.1f} ms")
    target("speed / Transformers', without start-up", peer_pace / our_pace, at_least=4)
    vectors, tokens = (
        pl.read_parquet(scratch / "ours.parquet").sort("path")["embedding"].to_numpy(),
        np.load(scratch / "peer.npy"),
    )
    cosines = (vectors * tokens).sum(axis=1) / np.linalg.norm(tokens, axis=1)
    print(f"mean cosine {cosines.mean():.4f}")
    target("lowest cosine with Transformers'", cosines.min(), at_least=0.99)


def pictures(folder: Path, count: int) -> Path:
    """From the Sydney walks, or else drawn."""
    folder.mkdir()
    if (walks := SHARED_DATA / "walks" / "sydney.tar").exists():
        with tarfile.open(walks) as archive:
            for number, member in enumerate(islice((m for m in archive if m.isfile()), count)):
                (folder / f"{number:04}.jpg").write_bytes(archive.extractfile(member).read())
    else:
        for number in range(count):
            draw_scene(np.random.default_rng(number)).save(folder / f"{number:04}.jpg")
    return folder


def walks(count: int) -> pl.DataFrame:
    """People who walk the same streets, each with a GPS outage. A picture's vector is its spot's, with noise."""
    random, number = np.random.default_rng(0), np.arange(count)
    walk, step = np.divmod(number, 50)
    spot = walk // 4 * 50 + step
    looks = random.standard_normal((spot.max() + 1, 384), np.float32)
    east, north = random.normal(0.0005, 0.001, (2, spot.max() + 1)).cumsum(axis=1)[:, spot]
    shown = pl.when(pl.Series((step - 5 - walk % 4 * 8) % 50 >= 15))
    return pl.DataFrame(
        {
            "user": (walk % 4).astype(str),
            "taken": np.datetime_as_string(np.datetime64("2020-01-01T09:00:00") + walk * 86_400 + step * 120),
            "lat": 40 + north,
            "lon": east,
            "embedding": looks[spot] + random.standard_normal((count, 384), np.float32),
        }
    ).with_columns(shown.then(pl.col("lat", "lon")))
