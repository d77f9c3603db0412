"""Searches times within groups, such as each device's anchors."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from geofill.core.arrays import Floats, Rows


class Around(NamedTuple):
    """The entries on either side of some moments. Where the group has none, the gap is infinite."""

    before: Rows
    after: Rows
    since_s: Floats
    until_s: Floats

    @property
    def nearest(self) -> Rows:
        return np.where(self.since_s <= self.until_s, self.before, self.after)

    @property
    def gap_s(self) -> Floats:
        return np.minimum(self.since_s, self.until_s)


class TimeIndex:
    def __init__(self, groups: Rows, seconds: Floats) -> None:
        """The entries must be sorted by group and then by time."""
        self.groups, self.seconds = groups, seconds
        self._keys = _keys(groups, seconds)

    def __len__(self) -> int:
        return len(self.groups)

    def following(self, groups: ArrayLike, seconds: ArrayLike) -> Rows:
        """Where each moment would be inserted: its group's first entry that is not earlier."""
        return np.searchsorted(self._keys, _keys(groups, seconds))

    def around(self, groups: Rows, seconds: Floats) -> Around:
        following = self.following(groups, seconds)
        if not len(self):
            return Around(following, following, *np.full((2, *following.shape), np.inf))
        before, after = np.maximum(following - 1, 0), np.minimum(following, len(self) - 1)
        since = np.where((before < following) & (self.groups[before] == groups), seconds - self.seconds[before], np.inf)
        until = np.where((after == following) & (self.groups[after] == groups), self.seconds[after] - seconds, np.inf)
        return Around(before, after, since, until)


def nearest(asked: pl.DataFrame, known: pl.DataFrame, *, on: str, by: str | None, take: str) -> pl.DataFrame:
    """For each asked row, `take` from the known row closest `on` that column with the same `by`, and the `gap`."""
    key = (pl.col(by) if by else pl.repeat(0, pl.len())).cast(pl.Int64).alias("group")
    known = known.select(key, time=on, value=take).drop_nulls().sort("group", "time", maintain_order=True)
    asked = asked.select(key, time=pl.col(on).cast(pl.Float64))
    index = TimeIndex(known["group"].to_numpy(), known["time"].cast(pl.Float64).to_numpy())
    around = index.around(asked["group"].fill_null(-1).to_numpy(), asked["time"].to_numpy())
    found = pl.DataFrame({"at": around.nearest, "gap": around.gap_s}).select(
        pl.when(pl.col("gap").is_finite()).then(pl.col("at", "gap"))
    )
    return pl.DataFrame({take: known["value"].gather(found["at"]), "gap": found["gap"]})


def _keys(groups: ArrayLike, seconds: ArrayLike) -> NDArray[np.complex128]:
    # NumPy orders complex numbers by their real and then their imaginary part, so one search covers both.
    keys = np.empty(np.broadcast_shapes(np.shape(groups), np.shape(seconds)), np.complex128)
    keys.real, keys.imag = groups, seconds
    return keys
