"""Where items fall among the anchors of their trails."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.placing.sources.movement.trails import Gaps, Trails, ordered_seconds
from geofill.placing.timeline.timeline import Timeline


@dataclass(frozen=True)
class Timed:
    """The items whose trail has anchors, sorted by trail and time."""

    rows: Rows
    gaps: Gaps
    precision_s: Floats

    @classmethod
    def among(cls, rows: Rows, timeline: Timeline, trails: Trails) -> Self:
        seconds, trail = ordered_seconds(timeline)[rows], timeline.moments["trail"].fill_null(-1).to_numpy()[rows]
        order = np.lexsort((seconds, trail))
        order = order[~np.isnan(seconds[order])]
        gaps = trails.gaps(trail[order], seconds[order])
        anchored = gaps.first <= gaps.last
        kept = rows[order[anchored]]
        return cls(kept, gaps[anchored], timeline.moments["precision_s"].to_numpy()[kept])
