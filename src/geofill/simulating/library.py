"""A simulated weekend in Vienna: a phone with GPS, and a camera without it whose clock is wrong."""

from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import polars as pl

from geofill.core.paths import path_to_text
from geofill.simulating.files import write_jpeg, write_mp4
from geofill.simulating.journey import Journey
from geofill.simulating.scenes import draw_scene, photograph

_CAMERA_AHEAD = timedelta(hours=2, minutes=7)
_HOTEL = (48.2052, 16.3665)
_START = datetime(2024, 5, 4, tzinfo=timezone(timedelta(hours=2)))
_SIGHTS_A_DAY = 14


def make_library(folder: Path) -> pl.DataFrame:
    """Returns each file's `id` and true `lat` and `lon`. Files that are there already are left as they are."""
    random = np.random.default_rng(0)
    journey = _weekend(random)
    truth: list[tuple[str, float, float]] = []
    for sight, (arrived, left) in enumerate(journey.stops):
        scene = draw_scene(random)
        # The phone stays in the pocket at some sights, and on the last day's trip out of town.
        phone_out = random.random() < 0.8 and sight < len(journey.stops) - 2
        kinds = ["phone"] * phone_out * random.integers(1, 3) + ["camera"] * random.integers(1, 4)
        for kind in kinds + ["video"] * (sight % 12 == 5):
            seconds = np.array([random.uniform(arrived, min(left, arrived + 75))]).round()
            taken, picture = _START + timedelta(seconds=seconds[0]), photograph(scene, random)
            lat, lon = (float(degrees[0]) for degrees in journey.positions(seconds, noise_m=6))
            names = {"phone": "phone/IMG_{}.jpg", "camera": "camera/DSC_{}.JPG", "video": "phone/VID_{}.mp4"}
            path = folder.resolve() / names[kind].format(1001 + len(truth))
            truth.append((path_to_text(path), lat, lon))
            if path.exists():
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if kind == "phone":
                write_jpeg(path, picture, "Phone", taken, (lat, lon))
            elif kind == "camera":
                write_jpeg(path, picture, "Camera", taken.replace(tzinfo=None) + _CAMERA_AHEAD)
            else:
                write_mp4(path, picture, "Phone", taken)
    return pl.DataFrame(truth, ["id", "lat", "lon"], orient="row")


def _weekend(random: np.random.Generator) -> Journey:
    journey = Journey(_HOTEL, random)
    for _ in range(2):
        journey.go(0j, 1.3)
        journey.wait_for_morning()
        for _ in range(_SIGHTS_A_DAY):
            journey.go(journey.somewhere(350), 1.2)
            journey.stay(random.uniform(60, 420), sight=True)
            journey.stay(random.exponential(400))
    journey.stay(3600)
    for metres in (6000, 500):
        journey.go(journey.somewhere(metres), 4)
        journey.stay(600, sight=True)
    return journey
