"""`locate` with `auto`: a table at three sizes and in lopsided shapes, a small library, and an unchanged large one."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import GEOFILL, measure, target
from geofill.simulating.library import make_library

ROWS_A_USER = 50


def simulated_rows(count: int, users: int, *, step_s: float = 300, step_m: float = 150) -> pl.DataFrame:
    """Random walks from a few hundred towns, with a fifth of the positions missing."""
    random = np.random.default_rng(0)
    towns = random.uniform((-40, -120), (60, 140), (300, 2))
    user = np.sort(random.integers(users, size=count))
    start, pause = towns[user % len(towns)], random.exponential(1, count)
    steps = random.normal(0, step_m / 111_000, (2, count)) * np.sqrt(pause)
    rows = pl.DataFrame({"user": user.astype(str), "pause": pause * step_s, "north": steps[0], "east": steps[1]})
    rows = rows.with_columns(pl.col("pause", "north", "east").cum_sum().over("user"))
    known = pl.when(pl.Series(random.random(count) > 0.2))
    return rows.select(
        "user",
        taken=pl.from_epoch((1.4e9 + pl.col("pause")).cast(pl.Int64)),
        lat=known.then(pl.col("north") + start[:, 0]),
        lon=known.then(pl.col("east") + start[:, 1]),
    )


def tables(scratch: Path) -> None:
    given, out = scratch / "rows.parquet", scratch / "out.parquet"
    in_python = [sys.executable, "-c", "import sys, geofill; geofill.locate(sys.argv[1])", given]
    for count in (100, 10_000, 1_000_000):
        simulated_rows(count, count // ROWS_A_USER).write_parquet(given)
        cost = measure([*GEOFILL, "locate", given, "--out", out])
        print(f"{count:>9,} rows: command {cost}; Python {measure(in_python)}")
    target("auto on 1,000,000 rows, seconds", cost.seconds, at_most=60)
    target("auto on 1,000,000 rows, GB", cost.peak_gb, at_most=3)
    shapes = {"one user and session": {"step_s": 30}, "one timestamp": {"step_s": 0}, "one place": {"step_m": 0}}
    for shape, steps in shapes.items():
        costs = []
        for count in (50_000, 500_000):
            simulated_rows(count, 1, **steps).write_parquet(given)
            costs.append(measure([*GEOFILL, "locate", given, "--out", out]))
        print(f"{shape}: 50,000 rows {costs[0]}; 500,000 rows {costs[1]}")
        target(f"{shape}, time for ten times the rows", costs[1].seconds / costs[0].seconds, at_most=13)


def libraries(scratch: Path) -> None:
    home, small, large = scratch / "home", scratch / "small", scratch / "large"
    make_library(small)
    measure([*GEOFILL, "locate", small])
    seconds = min(measure([*GEOFILL, "locate", small]).seconds for _ in range(3))
    print(f"the demo's phone and camera, with a clock to find, vectors cached: {seconds:.2f} s")

    rows = simulated_rows(100_000, 1)
    write_photos(rows.head(100), phone := scratch / "phone")
    measure([*GEOFILL, "locate", phone])
    seconds = min(measure([*GEOFILL, "locate", phone]).seconds for _ in range(3))
    target("100 photos from one phone, vectors cached, seconds", seconds, at_most=1.5)

    write_photos(rows, large)
    time.sleep(2)  # a file written this instant may still be changing, so the catalogue would read it again
    print(f"100,000 files, first run: {measure([*GEOFILL, 'locate', large, '--no-pictures'], home=home)}")
    again = measure([*GEOFILL, "locate", large, "--no-pictures"], home=home)
    target("100,000 unchanged files, seconds", again.seconds, at_most=10)


def write_photos(rows: pl.DataFrame, folder: Path) -> None:
    from PIL import Image

    from geofill.simulating.files import write_jpeg

    for number, (_, taken, lat, lon) in enumerate(rows.iter_rows()):
        os.makedirs(folder / str(number // 1000), exist_ok=True)
        picture = Image.frombytes("RGB", (32, 24), np.random.default_rng(number).bytes(32 * 24 * 3))
        write_jpeg(folder / str(number // 1000) / f"IMG_{number}.jpg", picture, "Phone", taken, lat and (lat, lon))


def run(scratch: Path) -> None:
    target("--help, seconds", min(measure([*GEOFILL, "--help"]).seconds for _ in range(3)), at_most=0.3)
    tables(scratch)
    libraries(scratch)
