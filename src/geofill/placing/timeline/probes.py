"""Probes: the first picture of each burst, which stands for all of it."""

from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import points_of
from geofill.placing.timeline.stamps import DAY_S, HOUR_S

OUTING_GAP_S = 3 * HOUR_S
_BURST_GAP_S = 20
_LONGEST_BURST_S = 120


def in_bursts(items: pl.DataFrame) -> pl.DataFrame:
    """The timed items by device and time, with the number of their `probe` and whether they are its `leader`."""
    items = items.drop_nulls("seconds").sort("device", "seconds", maintain_order=True)
    seconds = pl.col("seconds")
    kinds = (pl.col("device"), pl.col("lat").is_null(), pl.col("casual"), pl.col("given"), pl.col("utc"))
    apart = (seconds.diff() > _BURST_GAP_S) | ((seconds // _LONGEST_BURST_S).diff() != 0)
    leader = pl.any_horizontal(apart, *(kind != kind.shift() for kind in kinds)).fill_null(True)
    return items.with_columns(leader=leader).with_columns(probe=pl.col("leader").cast(pl.Int64).cum_sum() - 1)


def probes_of(bursts: pl.DataFrame) -> pl.DataFrame:
    """The leaders, with the `pause` since their device's last one."""
    pause = pl.when(pl.col("device").diff() == 0).then(pl.col("seconds").diff()).otherwise(DAY_S)
    return bursts.filter("leader").with_columns(pause=pause)


@dataclass(frozen=True)
class Probes:
    """One device's probes as arrays, in order of time."""

    rows: Rows
    wall: Floats
    steady: Floats
    """The wall time less any offset that it states: it runs evenly, even if the owner changes the zone."""
    seconds: Floats
    """UTC, if the clock is right."""
    pause: Floats
    points: Floats

    @classmethod
    def of(cls, table: pl.DataFrame) -> Probes:
        steady = table["wall"] - table["stated"].fill_null(0)
        rows, wall, seconds, pause = (table[name].to_numpy() for name in ("row", "wall", "seconds", "pause"))
        return cls(rows, wall, steady.to_numpy(), seconds, pause, points_of(table))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Rows | Mask | slice) -> Probes:
        return Probes(*(getattr(self, field.name)[index] for field in fields(self)))


def spread(among: Rows, count: int) -> Rows:
    """At most `count` of them, evenly spaced."""
    return among if len(among) <= count else among[((np.arange(count) + 0.5) * len(among) / count).astype(np.int64)]


def keyed(groups: Rows, seconds: Floats) -> Floats:
    """One axis on which each group has its own stretch of 2,000 years, so that one search serves them all."""
    return np.asarray(groups * 2.0**36 + np.clip(seconds, -(2.0**35), 2.0**35))
