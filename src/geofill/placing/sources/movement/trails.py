"""The known positions of each trail, in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import along_great_circle, points_of
from geofill.core.items import DATE_ONLY
from geofill.core.time_index import TimeIndex
from geofill.placing.timeline.timeline import Timeline

LONG_AWAY_S = 2 * 3600
"""Time enough to go far and come back, whatever the anchors suggest."""
_DURING_A_VISIT_S = 120
_BRISK_M_PER_S, _STROLL_M_PER_S = 10, 1
_DAYS_ROAMING_M = 10_000.0  # an anchor with only a date says just roughly where noon was
AGED_M = pl.col("age_s") * pl.col("age_is_dated") * _STROLL_M_PER_S
"""The accuracy of a fix that its file shows to be stale."""


@dataclass(frozen=True)
class Trails:
    """Arrays with one entry for each anchor, sorted by trail and time."""

    anchors: pl.DataFrame
    """`row` (-1 for a track point), `track`, `altitude_m`, `accuracy_m`, and `stays` where a visit begins."""
    index: TimeIndex
    points: Floats

    @property
    def seconds(self) -> Floats:
        return self.index.seconds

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
        return Gaps(self, trails, seconds, self.index.following(trails, seconds), first, last)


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
        found = np.minimum(np.maximum(wanted, self.first), self.last)
        return found, found == wanted

    def neighbours(self, steps: Sequence[int]) -> tuple[Rows, Mask]:
        """`neighbour` for several steps, as columns."""
        wanted = self.following[:, None] + [step - (step > 0) for step in steps]
        found = np.minimum(np.maximum(wanted, self.first[:, None]), self.last[:, None])
        return found, found == wanted

    def shifted(self, seconds: Floats | float) -> Gaps:
        seconds = self.seconds + seconds
        return replace(self, seconds=seconds, following=self.on.index.following(self.trails, seconds))

    @cached_property
    def share(self) -> Floats:
        """How much of the time between the two neighbours has passed."""
        start, end = (self.on.seconds[side] for side in self._sides)
        return np.asarray(((self.seconds - start) / np.maximum(end - start, 1e-9)).clip(0, 1))

    @cached_property
    def nearest(self) -> Rows:
        return np.where(self.share <= 0.5, *self._sides)

    @cached_property
    def since_and_until_s(self) -> tuple[Floats, Floats]:
        """The time to the anchor on either side; infinite where there is none. During a visit both are close."""
        (before, has_before), (after, has_after) = self.neighbour(-1), self.neighbour(1)
        longest_s = np.where(has_before & has_after & self.on.stays[before], _DURING_A_VISIT_S, np.inf)
        since, until = self.seconds - self.on.seconds[before], self.on.seconds[after] - self.seconds
        since, until = np.minimum(since, longest_s), np.minimum(until, longest_s)
        return np.where(has_before, since, np.inf), np.where(has_after, until, np.inf)

    @property
    def away_s(self) -> Floats:
        """The shorter of those two."""
        return np.minimum(*self.since_and_until_s)

    def between(self, share: Floats) -> Floats:
        start, end = (self.on.points.take(side, axis=0) for side in self._sides)
        return along_great_circle(start, end, share)

    def on_line(self) -> Floats:
        return self.between(self.share)

    @cached_property
    def _sides(self) -> tuple[Rows, Rows]:
        return np.maximum(self.following - 1, self.first), np.minimum(self.following, self.last)


def ordered_seconds(timeline: Timeline) -> Floats:
    """Each item's time, nudged by under 10 ms so that ties keep their input order. NaN without a time."""
    seconds = timeline.moments["seconds"].to_numpy()
    return np.asarray(seconds + np.linspace(0, 0.01, len(seconds)))


def build_trails(items: pl.DataFrame, timeline: Timeline) -> Trails:
    """From the user's own items, of which the located ones count, and the timeline's track points."""
    pictures = items.select(
        "lat",
        "lon",
        *timeline.moments.select("age_s", "age_is_dated"),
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
    if anchors["age_s"].max():
        anchors = anchors.filter(~_superseded()).with_columns(accuracy_m=pl.max_horizontal("accuracy_m", AGED_M))
    return _trails_of(anchors.filter(~_too_rough()))


def _superseded() -> pl.Expr:
    """A stale fix gives way to another device's fresh anchor that is closer in time than the fix is old."""
    age_s, closer = pl.col("age_s").fill_null(0), []
    fresh = pl.when(age_s == 0).then(pl.col("trail", "device", "seconds"))
    for beside in (fresh.forward_fill(), fresh.backward_fill()):
        trail, device, seconds = (pl.struct(beside).struct.field(name) for name in ("trail", "device", "seconds"))
        closer.append(
            (trail == pl.col("trail")) & (device != pl.col("device")) & ((seconds - pl.col("seconds")).abs() < age_s)
        )
    return pl.any_horizontal(closer).fill_null(False)


def _trails_of(anchors: pl.DataFrame) -> Trails:
    return Trails(anchors, TimeIndex(anchors["trail"].to_numpy(), anchors["seconds"].to_numpy()), points_of(anchors))


def _too_rough() -> pl.Expr:
    """A rough fix, from a cell tower say, tells less than a good one from shortly before or after."""
    accuracy, seconds = pl.col("accuracy_m"), pl.col("seconds")
    bounds = [
        pl.when(pl.col("trail").shift(step) == pl.col("trail")).then(
            2 * accuracy.shift(step) + _BRISK_M_PER_S * (seconds - seconds.shift(step)).abs() + 50
        )
        for step in (-2, -1, 1, 2)
    ]
    return (pl.min_horizontal(bounds) < accuracy).fill_null(False)
