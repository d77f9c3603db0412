"""Where items fall among the anchors of their trails."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import metres_between
from geofill.placing.sources.movement.options import (
    LONG_AWAY_S,
)
from geofill.placing.sources.movement.pace import wander_m
from geofill.placing.sources.movement.trails import Gaps, Trails, ordered_seconds
from geofill.placing.timeline.timeline import Timeline


@dataclass(frozen=True)
class Timed:
    """The items whose trail has anchors, sorted by trail and time."""

    rows: Rows
    gaps: Gaps
    doubt_s: Floats

    @classmethod
    def among(cls, rows: Rows, timeline: Timeline, trails: Trails) -> Self:
        seconds, trail = ordered_seconds(timeline)[rows], timeline.moments["trail"].fill_null(-1).to_numpy()[rows]
        order = np.lexsort((seconds, trail))
        order = order[~np.isnan(seconds[order])]
        gaps = trails.gaps(trail[order], seconds[order])
        anchored = gaps.first <= gaps.last
        kept = rows[order[anchored]]
        return cls(kept, gaps[anchored], timeline.moments["doubt_s"].fill_null(0).to_numpy()[kept])

    def drift_m(self) -> Floats:
        """How far along the trail the doubt about the clock reaches."""
        drift, doubted = np.zeros(len(self.rows)), self.doubt_s > 0
        gaps = self.gaps[doubted]
        here = gaps.on_line()
        for share in (-1, -0.5, 0.5, 1):
            other = gaps.shifted(share * self.doubt_s[doubted])
            drift[doubted] = np.maximum(drift[doubted], metres_between(here, other.on_line()))
        # In hours, people also leave the trail that the anchors show.
        return np.where(self.doubt_s > LONG_AWAY_S, np.maximum(drift, wander_m(self.doubt_s)), drift)
