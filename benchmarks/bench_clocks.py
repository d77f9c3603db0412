"""Finding clocks: a simulated phone and camera with supplied vectors, and tables of many users without any."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import GEOFILL, measure, target

DAY_S = 86_400
# Only the timeline, with the check that it found what was hidden.
TIMELINE = """
import sys, polars as pl
from geofill.describing.source import Vectors
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.build import build_timeline

items = conform(pl.read_parquet(sys.argv[1]), ITEMS)
moments = build_timeline(Collection(items, len(items), TRACK_POINTS.to_frame(), Vectors(items)), Settings()).moments
if "utc" in items.columns:
    right = ((moments["seconds"] - items["utc"]).abs() < 120).filter(items["lat"].is_null()).mean()
    assert right > 0.9, f"only {right:.0%} of the camera's times were put right"
"""


def spelled(seconds: np.ndarray) -> pl.Series:
    return pl.from_epoch(pl.Series(seconds.astype(np.int64))).dt.to_string("%Y-%m-%dT%H:%M:%S")


def library(count: int) -> pl.DataFrame:
    """Forty pictures a day at ten sights. The camera takes 40% of them, and has a new error every 200 days."""
    random = np.random.default_rng(0)
    sights = count // 4
    day = np.arange(sights) // 10
    arrived = 1_400_000_000 // DAY_S * DAY_S + day * DAY_S + random.uniform(0, 10 * 3600, sights)
    sight = random.integers(sights, size=count)
    utc = (arrived[sight] + random.uniform(0, 240, count)).round()
    camera = random.random(count) < 0.4
    ahead = random.uniform(-12 * 3600, 12 * 3600, day[-1] // 200 + 1)[day[sight] // 200]
    scenes = random.standard_normal((sights, 384), np.float32)
    lat, lon = (np.where(camera, np.nan, middle + random.normal(0, 0.01, sights)[sight]) for middle in (35.7, 139.7))
    return pl.DataFrame(
        {
            "id": np.arange(count).astype(str),
            "device": np.where(camera, "camera", "phone"),
            "taken": spelled(utc + 9 * 3600 + camera * ahead),
            "lat": lat,
            "lon": lon,
            "utc": utc,
            "embedding": scenes[sight] + random.standard_normal((count, 384), np.float32),
        },
        nan_to_null=True,
    )


def crowd(count: int, devices: int) -> pl.DataFrame:
    """Fifty pictures of each user, a fifth of them without a position."""
    random = np.random.default_rng(0)
    user = np.arange(count) // 50
    start, lat, lon = (random.uniform(*span, user[-1] + 1)[user] for span in ((1.2e9, 1.6e9), (-50, 60), (-170, 170)))
    seconds = start + random.exponential(900, (user[-1] + 1, 50)).cumsum(axis=1).ravel()
    hidden = np.where(random.random(count) < 0.2, np.nan, random.normal(0, 0.002, count))
    names = {"user": user, "device": random.integers(devices, size=count), "id": np.arange(count)}
    columns = {"taken": spelled(seconds), "lat": lat + hidden, "lon": lon + hidden}
    return pl.DataFrame(names | columns, nan_to_null=True).cast(dict.fromkeys(names, pl.String))


def run(scratch: Path) -> None:
    table, costs = scratch / "items.parquet", {}
    for count in (100, 10_000, 100_000):
        library(count).write_parquet(table)
        costs[count] = measure([sys.executable, "-c", TIMELINE, table])
        whole = measure([*GEOFILL, "locate", table, "--out", scratch / "found.parquet"])
        print(f"{count:,} items with vectors: clocks {costs[count]}; all of locate {whole}")
    target("seconds for the clocks of 100,000 items", costs[100_000].seconds, at_most=60)
    target("GB for the same", costs[100_000].peak_gb, at_most=2)
    target("time for ten times the items", costs[100_000].seconds / costs[10_000].seconds, at_most=12)
    for devices in (1, 2):
        crowd(1_000_000, devices).write_parquet(table)
        print(f"1,000,000 rows of 20,000 users with {devices} each: {measure([sys.executable, '-c', TIMELINE, table])}")
