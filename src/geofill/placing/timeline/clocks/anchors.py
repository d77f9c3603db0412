"""Where each device and track is known to have been, for comparing another device with it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, metres_between, points_of
from geofill.core.time_index import TimeIndex
from geofill.placing.timeline.clocks.spans import Spans
from geofill.text.times import DAY_S, HOUR_S

_LOGGER_LOST_S = 1800
_LOGGER_PAUSED_S, _LOGGER_PAUSED_M = 3 * HOUR_S, 300
_BESIDE_M = 50
_WALK_M_PER_S, _DRIVE_AFTER_S, _DRIVE_M_PER_S = 1.0, 1800, 10


class Whereabouts(NamedTuple):
    points: Floats
    leeway_m: Floats
    """How far from there the device may well have been."""


class Anchors:
    def __init__(self, bursts: pl.DataFrame, track_points: pl.DataFrame, marks: pl.DataFrame) -> None:
        """From the bursts that have a fix, and `Layout.track_points` and `Layout.marks`."""
        self.bursts, self.marks = bursts.sort("device", "seconds"), marks
        self.pictures = _index(self.bursts)
        self.rows: Rows = self.bursts["row"].to_numpy()
        """The item behind each entry of `pictures`."""
        visit = (pl.col("until") > pl.col("time")) & (pl.col("until") == pl.col("until").shift(-1))
        # Tracks are numbered after all other devices.
        both = pl.concat(
            [
                self.bursts.select("device", "seconds", "lat", "lon", "age_s", visit=False),
                track_points.select("device", "seconds", "lat", "lon", age_s=0.0, visit=visit.fill_null(False)).sort(
                    "device", "seconds", maintain_order=True
                ),
            ]
        )
        self.index, self.points, self._visit = _index(both), points_of(both), both["visit"].to_numpy()
        self._axes = np.ascontiguousarray(self.points.T)
        self.stale_m = _roaming_m(both["age_s"].to_numpy())
        """How far the device may have moved since each entry's fix was made."""
        self.tracks: Rows = track_points["device"].unique().to_numpy()
        self.rates: dict[tuple[int, int, tuple[float, ...]], Matrix] = {}
        """What `likelihoods.stops` has worked out, by track, day and weights."""

    @cached_property
    def in_use(self) -> Spans:
        """Each picture, and each stretch that a track recorded."""
        last = ~self._recorded()
        return Spans(self.index.groups[last], self.index.seconds[np.roll(last, 1)], self.index.seconds[last])

    @cached_property
    def by_hand(self) -> Spans:
        """The pictures that no timer took."""
        kept = ~_on_a_timer(self.pictures.seconds)
        return Spans(self.pictures.groups[kept], self.pictures.seconds[kept], self.pictures.seconds[kept])

    def _recorded(self) -> Mask:
        """For each entry of `index`: a logger was running until the next, or was paused while standing."""
        steps = pl.DataFrame({"device": self.index.groups, "seconds": self.index.seconds}).select(
            "device", seconds=pl.when(pl.col("device").diff(-1) == 0).then(-pl.col("seconds").diff(-1))
        )
        usual = steps.select(pl.col("seconds").median().over("device")).to_series().to_numpy()
        seconds, metres = steps["seconds"].to_numpy(), metres_between(self.points, np.roll(self.points, -1, axis=0))
        running = seconds <= np.clip(3 * usual, _LOGGER_LOST_S, _LOGGER_PAUSED_S)
        paused = (seconds <= _LOGGER_PAUSED_S) & (metres < _LOGGER_PAUSED_M)
        return np.asarray(
            np.isin(self.index.groups, self.tracks) & (running | paused | self._visit) & ~np.isnan(seconds)
        )

    def gap_s(self, devices: Rows, seconds: Floats) -> Floats:
        """The time to the device's nearest anchor; 0 while a track was being recorded."""
        return self.in_use.gap_s(self.in_use.nearest(devices, seconds), seconds)

    def whereabouts(self, devices: Rows, seconds: Floats) -> Whereabouts:
        """Between each device's two anchors around that time; at the nearer, if they are a day or more apart."""
        around = self.index.around(devices, seconds)
        since, until = np.minimum(around.since_s, 1e12), np.minimum(around.until_s, 1e12)
        share = np.where(since + until < DAY_S, since / np.maximum(since + until, 1e-9), since > until)
        start, step = (self._axes.take(side, axis=1) for side in (around.before, around.after))
        step -= start
        detour_m = np.minimum(share, 1 - share) * EARTH_RADIUS_M * np.sqrt(np.einsum("ij,ij->j", step, step))
        leeway_m = _BESIDE_M + _roaming_m(np.minimum(since, until)) + detour_m + self.stale_m[around.nearest]
        # The chord will do for the arc: the two part by less than the detour.
        step *= share
        step += start
        return Whereabouts(step.T, leeway_m)


def _on_a_timer(seconds: Floats) -> Mask:
    """Pictures at even intervals line up with any others at those intervals, and so prove nothing."""
    gaps = np.diff(seconds)
    even = np.abs(np.diff(gaps)) <= 0.25 * gaps[1:]
    starts = np.flatnonzero(even[:-2] & even[1:-1] & even[2:])
    timed = np.zeros(len(seconds), bool)
    timed[starts[:, None] + np.arange(5)] = True
    return timed


def _roaming_m(seconds: Floats) -> Floats:
    return np.asarray(_WALK_M_PER_S * seconds + _DRIVE_M_PER_S * np.maximum(seconds - _DRIVE_AFTER_S, 0))


def _index(table: pl.DataFrame) -> TimeIndex:
    return TimeIndex(table["device"].to_numpy(), table["seconds"].to_numpy())
