"""The known positions of each trail, in order of time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import along_great_circle, metres_between, points_of
from geofill.core.items import DATE_ONLY
from geofill.placing.timeline.timeline import Timeline

_BRISK_M_PER_S = 10
_DAYS_ROAMING_M = 10_000.0  # an anchor with only a date says just roughly where noon was


@dataclass(frozen=True)
class Trails:
    """Arrays with one entry for each anchor, sorted by trail and time."""

    anchors: pl.DataFrame
    """`row` (-1 for a track point), `track`, `altitude_m`, `accuracy_m`, and `stays` where a visit begins."""
    keys: NDArray[np.complex128]
    points: Floats

    @property
    def seconds(self) -> Floats:
        return self.keys.imag

    @cached_property
    def rows(self) -> Rows:
        return self.anchors["row"].to_numpy()

    @cached_property
    def accuracy_m(self) -> Floats:
        return self.anchors["accuracy_m"].to_numpy()

    @cached_property
    def stays(self) -> Mask:
        return self.anchors["stays"].to_numpy()

    @cached_property
    def numbers(self) -> Rows:
        """Each anchor's trail."""
        return self.anchors["trail"].to_numpy()

    def adding(self, more: pl.DataFrame) -> Trails:
        """With more anchors, which have `trail`, `seconds`, `lat`, `lon`, `row` and `accuracy_m`."""
        anchors = pl.concat([self.anchors, more.with_columns(stays=False)], how="diagonal")
        return _trails_of(anchors.sort("trail", "seconds", maintain_order=True))

    def gaps(self, trails: Rows, seconds: Floats) -> Gaps:
        first = np.searchsorted(self.numbers, trails, side="left")
        last = np.searchsorted(self.numbers, trails, side="right") - 1
        return Gaps(self, trails, seconds, np.searchsorted(self.keys, _keys(trails, seconds)), first, last)


@dataclass(frozen=True)
class Gaps:
    """Where some moments fall among their trails' anchors."""

    on: Trails
    trails: Rows
    seconds: Floats
    following: Rows
    first: Rows
    last: Rows

    def __getitem__(self, index: Rows | Mask | slice) -> Gaps:
        parts = (self.trails, self.seconds, self.following, self.first, self.last)
        return Gaps(self.on, *(part[index] for part in parts))  # type: ignore[arg-type]

    def neighbour(self, step: int) -> tuple[Rows, Mask]:
        """The anchor `step` places later, or earlier if negative, and whether it exists. If not, the trail's end."""
        wanted = self.following + (step if step < 0 else step - 1)
        found = wanted.clip(self.first, self.last)
        return found, found == wanted

    def shifted(self, seconds: Floats | float) -> Gaps:
        return self.on.gaps(self.trails, self.seconds + seconds)

    def share(self) -> Floats:
        """How much of the time between the two neighbours has passed."""
        start, end = (self.on.seconds[self.neighbour(step)[0]] for step in (-1, 1))
        return np.asarray(((self.seconds - start) / np.maximum(end - start, 1e-9)).clip(0, 1))

    def between(self, share: Floats) -> Floats:
        return along_great_circle(self.on.points[self.neighbour(-1)[0]], self.on.points[self.neighbour(1)[0]], share)

    def on_line(self) -> Floats:
        return self.between(self.share())

    def nearest(self) -> Rows:
        return np.where(self.share() <= 0.5, self.neighbour(-1)[0], self.neighbour(1)[0])


def ordered_seconds(timeline: Timeline) -> Floats:
    """Each item's time, nudged by under 10 ms so that ties keep their input order. NaN without a time."""
    seconds = timeline.moments["seconds"].to_numpy()
    return np.asarray(seconds + np.linspace(0, 0.01, len(seconds)))


def without_repeats(timeline: Timeline, located: Mask) -> Timeline:
    """Trails with the same anchors become one, so that twenty cameras on one track do not make twenty copies of it."""
    anchored = pl.concat([timeline.moments["device"].filter(located), timeline.track_points["device"]]).unique()
    members = timeline.trails.filter(pl.col("device").is_in(anchored.implode()))
    sets = (
        members.group_by("trail").agg(pl.col("device").sort()).with_columns(first=pl.col("trail").min().over("device"))
    )
    moments = timeline.moments.with_columns(pl.col("trail").replace(sets["trail"], sets["first"]))
    return replace(timeline, moments=moments, trails=members.filter(pl.col("trail").is_in(sets["first"].implode())))


def build_trails(items: pl.DataFrame, timeline: Timeline) -> Trails:
    """From the user's own items, of which the located ones count, and the timeline's track points."""
    pictures = items.select(
        "lat",
        "lon",
        accuracy_m=pl.when(DATE_ONLY).then(_DAYS_ROAMING_M).otherwise("accuracy_m"),
        device=timeline.moments["device"],
        seconds=pl.Series(ordered_seconds(timeline), nan_to_null=True),
        row=pl.int_range(pl.len()),
    ).drop_nulls(["lat", "seconds"])
    stays = (pl.col("until").is_not_null() & (pl.col("until") == pl.col("until").shift(-1))).fill_null(False)
    track_points = timeline.track_points.select(
        "lat", "lon", "accuracy_m", "device", "seconds", "track", "altitude_m", stays=stays, row=pl.lit(-1, pl.Int64)
    )
    anchors = (
        pl.concat([pictures, track_points], how="diagonal")
        .with_columns(pl.col("accuracy_m").fill_null(0), pl.col("stays").fill_null(False))
        .join(timeline.trails, on="device", maintain_order="left")
        .sort("trail", "seconds", maintain_order=True)
    )
    return _trails_of(anchors.filter(~_outdone()))


def _trails_of(anchors: pl.DataFrame) -> Trails:
    return Trails(anchors, _keys(anchors["trail"].to_numpy(), anchors["seconds"].to_numpy()), points_of(anchors))


def _outdone() -> pl.Expr:
    """A rough fix, from a cell tower say, tells less than a good one from shortly before or after."""
    accuracy, seconds = pl.col("accuracy_m"), pl.col("seconds")
    bounds = [
        pl.when(pl.col("trail").shift(step) == pl.col("trail")).then(
            2 * accuracy.shift(step) + _BRISK_M_PER_S * (seconds - seconds.shift(step)).abs() + 50
        )
        for step in (-2, -1, 1, 2)
    ]
    return (pl.min_horizontal(bounds) < accuracy).fill_null(False)


def _keys(trails: Rows, seconds: Floats) -> NDArray[np.complex128]:
    # NumPy orders complex numbers by their real and then their imaginary part: one search over trail and time.
    return np.asarray(trails + 1j * seconds)


def steps_of(trails: Trails) -> tuple[Floats, Floats]:
    """Metres and seconds from each anchor's predecessor on its trail; NaN for a trail's first."""
    follows = np.r_[False, np.diff(trails.numbers) == 0]
    metres = metres_between(trails.points, np.roll(trails.points, 1, axis=0))
    return np.where(follows, metres, np.nan), np.where(follows, trails.seconds - np.roll(trails.seconds, 1), np.nan)
