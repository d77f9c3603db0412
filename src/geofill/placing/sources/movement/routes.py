"""Routes that someone took between the same two points: paths bend around lakes, and straight lines do not."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pykdtree.kdtree import KDTree

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import EARTH_RADIUS_M, along_great_circle, metres_between
from geofill.placing.sources.movement.habits import log_metres
from geofill.placing.sources.movement.trails import Gaps, Trails, steps_of

_STRIDE_M = 60  # anchors are searched about this far apart along a trail
_NEAR = 12
_SHORTEST_M = 150
_PACE_ANCHORS = 8
_ONE_OUTING_S = 2 * 3600


@dataclass(frozen=True)
class Routes:
    trails: Trails
    along_m: Floats
    """How far each anchor is along all trails, laid end to end."""
    outing: Rows
    marks: Rows
    tree: KDTree | None

    @classmethod
    def of(cls, trails: Trails, *, used: bool) -> Self:
        metres, seconds = steps_of(trails)
        continues = seconds < _ONE_OUTING_S
        along_m = np.cumsum(np.where(continues, metres, 2 * _STRIDE_M))
        marks = np.flatnonzero(np.diff(along_m // _STRIDE_M, prepend=-1))
        tree = KDTree(trails.points[marks]) if used and len(marks) > _NEAR else None
        return cls(trails, along_m, np.cumsum(~continues), marks, tree)

    def through(self, gaps: Gaps) -> tuple[Floats, Mask, Floats]:
        """The point as far along the best-fitting route as time says, whether there is one, and how well it fits."""
        (before, has_before), (after, has_after) = gaps.neighbour(-1), gaps.neighbour(1)
        points, present, fit = self.trails.points[before], np.zeros(len(before), bool), np.zeros((len(before), 2))
        span_m = metres_between(points, self.trails.points[after])
        at = np.flatnonzero(has_before & has_after & (span_m > _SHORTEST_M))
        if self.tree is None or not len(at):
            return points, present, fit
        (starts, off_start), (ends, off_end) = (self._near(side[at]) for side in (before, after))
        start, end = starts[:, :, None], ends[:, None, :]
        length_m, direct_m = np.abs(self.along_m[end] - self.along_m[start]), span_m[at, None, None]
        cost = off_start[:, :, None] + off_end[:, None, :] + 0.1 * np.maximum(length_m - 2 * direct_m, 0)
        crosses_the_gap = (np.minimum(start, end) <= before[at, None, None]) & (
            np.maximum(start, end) > before[at, None, None]
        )
        cost[(self.outing[start] != self.outing[end]) | (np.abs(start - end) < 2) | crosses_the_gap] = np.inf
        first, last = np.unravel_index(cost.reshape(len(at), -1).argmin(axis=1), (_NEAR, _NEAR))
        best = np.arange(len(at)), first, last
        found = cost[best] < span_m[at] * 0.7
        start_m, end_m = self.along_m[starts[best[0], first]], self.along_m[ends[best[0], last]]
        points[at] = self._at(start_m + gaps[at].share() * (end_m - start_m))
        present[at] = found
        fit[at[found]] = np.column_stack(
            [
                log_metres(cost[best][found]) - log_metres(span_m[at][found]),
                np.log((length_m[best] + 1) / span_m[at])[found],
            ]
        )
        return points, present, fit

    def onward(self, gaps: Gaps, side: int, guess: Floats) -> tuple[Floats, Mask, Floats]:
        """The point that the pace so far reaches along a route past one anchor. Of several, the nearest to `guess`."""
        anchor, exists = gaps.neighbour(side)
        points, present, fit = self.trails.points[anchor], np.zeros(len(anchor), bool), np.zeros((len(anchor), 2))
        far = gaps.neighbour(side * _PACE_ANCHORS)[0]
        times = self.trails.seconds
        pace = np.abs(self.along_m[anchor] - self.along_m[far]) / (np.abs(times[anchor] - times[far]) + 60)
        way_m = pace * np.abs(gaps.seconds - times[anchor])
        at = np.flatnonzero(exists & (way_m > _STRIDE_M) & (self.outing[anchor] == self.outing[far]))
        if self.tree is None or not len(at):
            return points, present, fit
        starts, off = self._near(anchor[at])
        starts, off = np.tile(starts, 2), np.tile(off, 2)
        reached_m = self.along_m[starts] + way_m[at, None] * np.repeat([-1, 1], _NEAR)
        ends = np.searchsorted(self.along_m, reached_m).clip(1, len(self.along_m) - 1)
        miss = metres_between(self.trails.points[ends], guess[at, None])
        cost, own = 2 * off + miss, np.abs(starts - anchor[at, None]) <= _PACE_ANCHORS
        cost[own | (self.outing[ends] != self.outing[starts]) | (self.outing[ends - 1] != self.outing[starts])] = np.inf
        best = np.arange(len(at)), cost.argmin(axis=1)
        found = cost[best] < 1.5 * way_m[at]
        points[at], present[at] = self._at(reached_m[best]), found
        fit[at[found]] = (log_metres(np.column_stack([off[best], miss[best]])) - log_metres(way_m[at, None]))[found]
        return points, present, fit

    def _near(self, anchors: Rows) -> tuple[Rows, Floats]:
        assert self.tree is not None
        chords, found = self.tree.query(self.trails.points[anchors], k=_NEAR)
        return self.marks[found], chords * EARTH_RADIUS_M

    def _at(self, along_m: Floats) -> Floats:
        after = np.searchsorted(self.along_m, along_m).clip(1, len(self.along_m) - 1)
        share = (along_m - self.along_m[after - 1]) / np.maximum(self.along_m[after] - self.along_m[after - 1], 1e-9)
        return along_great_circle(self.trails.points[after - 1], self.trails.points[after], share.clip(0, 1))
