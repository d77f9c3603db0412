"""Simulated days out, as tables and GPX files."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

import geofill
from geofill.core.geo import metres_between, points_of
from geofill.simulating.journey import Journey

HOUR, DAY = 3600, 86_400
VIENNA, PARIS, TOKYO = (48.2, 16.37), (48.86, 2.35), (35.68, 139.77)


def spelled(seconds):
    return np.datetime_as_string(np.asarray(seconds).round().astype("datetime64[s]"))


def seconds_of(text):
    return (datetime.fromisoformat(text) - datetime(1970, 1, 1)).total_seconds()


@dataclass
class Walks:
    """A walk from sight to sight on each of some days. Times are local, and `east` of UTC."""

    days: int = 3
    home: tuple = VIENNA
    start: str = "2024-05-03"
    east: int = 2 * HOUR
    seed: int = 0
    sights: int = 12
    halts: bool = True

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        self.journey, self.midnight, self.spans = Journey(self.home, self.random), seconds_of(self.start), []
        for _ in range(self.days):
            self.journey.wait_for_morning()
            morning = self.journey.seconds[-1]
            for _ in range(self.sights):
                self.journey.go(self.journey.somewhere(1100), 1.2)
                self.journey.stay(self.random.uniform(60, 200) if self.halts else 0.01, sight=True)
            self.spans.append((morning, self.journey.seconds[-1]))
        self.scenes = self.random.normal(size=(len(self.journey.stops), 32))

    def pictures(self, device, *, located=False, ahead=0, share=0.8, days=None):
        """Taken at the sights. `ahead` is a number, or a function of the days since the start."""
        arrived, left = np.array(self.journey.stops).T
        wanted = np.isin(arrived // DAY, range(self.days) if days is None else days)
        at = np.flatnonzero((self.random.random(len(arrived)) < share) & wanted)
        seconds = self.random.uniform(arrived[at], left[at]).round()
        lat, lon = self.journey.positions(seconds)
        error = ahead(seconds / DAY) if callable(ahead) else ahead
        looks = self.scenes[at] + self.random.normal(0, 0.5, (len(at), 32))
        table = pl.DataFrame(
            {
                "id": [f"{device}-{self.seed}-{sight}.jpg" for sight in at],
                "device": device,
                "taken": spelled(self.midnight + seconds + error),
                "true_lat": lat,
                "true_lon": lon,
                "true_local": self.midnight + seconds,
                "day": (seconds // DAY).astype(int),
                "embedding": looks.astype(np.float32),
            }
        )
        return table.with_columns(lat=pl.when(located).then("true_lat"), lon=pl.when(located).then("true_lon"))

    def gpx(self, path, *, days=None, zone="Z", share=1.0):
        """`zone` is `Z`, or `east` as text."""
        spans = [span for day, span in enumerate(self.spans) if days is None or day in days]
        seconds = np.concatenate([np.arange(start, start + share * (end - start) + 60, 10) for start, end in spans])
        times = spelled(self.midnight + seconds - self.east * (zone == "Z"))
        points = "".join(
            f'<trkpt lat="{lat:.6f}" lon="{lon:.6f}"><time>{time}{zone}</time></trkpt>'
            for lat, lon, time in zip(*self.journey.positions(seconds), times, strict=True)
        )
        path.write_text(f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>')
        return path


def place(*tables, **options):
    """The estimates, with their `error` in metres and the columns of the input; and everything else that was found."""
    table = pl.concat(tables, how="diagonal_relaxed")
    found = geofill.explain(table.drop("^true_.*$", "day", strict=False), **options)
    estimates = found.estimates.join(table.drop("lat", "lon", "path", strict=False), on="id", maintain_order="left")
    truth = estimates.select(lat="true_lat", lon="true_lon")
    error = metres_between(points_of(estimates), points_of(truth))
    return estimates.with_columns(error=error, confident=pl.col("status") == "confident"), found
