"""Where the collection's located pictures are, at every scale."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import RLock
from typing import Self

import numpy as np
import polars as pl
from pykdtree.kdtree import KDTree

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import EARTH_RADIUS_M, points_of
from geofill.placing.collection import Collection

FINEST_M = 25.0
GROWTH = 3
LEVELS = 12

ELSEWHERE = 0.03
"""The chance that a picture is from nowhere near any located one."""
_LAND_M2 = 1.5e14
_TRACK_SAMPLE = 100_000


@dataclass(frozen=True)
class Spots:
    """The occupied cells of one grid. Each is placed at its busiest point, where somebody really stood."""

    size_m: float
    points: Floats
    visits: Floats
    """Counted once for each user and finest cell, so that a burst or a bulk upload is one visit."""
    anchors: Rows

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

    def around(self, points: Floats, count: int) -> tuple[Rows, Floats]:
        """The nearest spots to each point, and the metres to them."""
        count = min(count, len(self.points))
        chords, found = self._tree.query(np.ascontiguousarray(points), k=count)
        return found.reshape(-1, count).astype(np.int64), chords.reshape(-1, count) * EARTH_RADIUS_M

    def visits_near(self, points: Floats, spread_m: Floats | float) -> Floats:
        found, metres = self.around(points, 4)
        nearness = 1 / (1 + (metres / np.reshape(spread_m, (-1, 1))) ** 2)
        return np.asarray(np.einsum("ij,ij,ij->i", self.visits.take(found), nearness, nearness))


@dataclass
class Density:
    points: Floats
    users: Rows
    anchors: Rows
    """The item behind each point; -1 for a track's."""
    _levels: dict[int, Spots] = field(default_factory=dict)
    _lock: RLock = field(default_factory=RLock)

    @classmethod
    def of(cls, collection: Collection, track_points: pl.DataFrame) -> Self:
        rows = np.flatnonzero(collection.located)
        track = points_of(track_points.gather_every(len(track_points) // _TRACK_SAMPLE + 1))
        nobody = np.full(len(track), -1)
        return cls(
            np.vstack([collection.points[rows], track]), np.r_[collection.users[rows], nobody], np.r_[rows, nobody]
        )

    def spots(self, level: int) -> Spots:
        with self._lock:
            if level not in self._levels:
                self._levels[level] = self._coarsen(self.spots(level - 1)) if level else self._finest()
            return self._levels[level]

    def at(self, points: Floats, spread_m: Floats) -> Floats:
        """The share of all visits per m², seen through a component of this spread."""
        density, levels = np.full(len(points), ELSEWHERE / _LAND_M2), level_for(2 * spread_m)
        for level in np.unique(levels) if len(self.points) else ():
            at, spots = levels == level, self.spots(level)
            share = spots.visits_near(points[at], 2 * spread_m[at]) / spots.visits.sum()
            density[at] += share / (np.pi * (2 * spread_m[at]) ** 2)
        return density

    def _finest(self) -> Spots:
        visits = pl.DataFrame({"cell": _cells(self.points, FINEST_M), "user": self.users}).with_row_index("index")
        cells = visits.group_by("cell").agg(pl.col("index").first(), visits=pl.col("user").n_unique())
        return _spots(cells, FINEST_M, self.points, self.anchors)

    def _coarsen(self, finer: Spots) -> Spots:
        size = finer.size_m * GROWTH
        spots = pl.DataFrame({"cell": _cells(finer.points, size), "visits": finer.visits}).with_row_index("index")
        busiest = pl.col("index").get(pl.col("visits").arg_max())
        return _spots(spots.group_by("cell").agg(busiest, pl.col("visits").sum()), size, finer.points, finer.anchors)


def level_for(metres: Floats) -> Rows:
    """The grid whose cells are about this wide."""
    return np.asarray(np.rint(np.log(metres / FINEST_M) / np.log(GROWTH)).clip(0, LEVELS - 1), np.int64)


def _cells(points: Floats, size_m: float) -> Rows:
    x, y, z = ((points + 1) * (EARTH_RADIUS_M / size_m)).astype(np.int64).T
    return np.asarray(x << 40 | y << 20 | z)


def _spots(cells: pl.DataFrame, size_m: float, points: Floats, anchors: Rows) -> Spots:
    cells = cells.sort("index")
    kept = cells["index"].to_numpy()
    return Spots(size_m, points[kept], cells["visits"].cast(pl.Float64).to_numpy(), anchors[kept])
