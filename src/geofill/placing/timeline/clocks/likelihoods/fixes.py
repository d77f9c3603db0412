"""A device's own fix shows whether it was where its companion was."""

import numpy as np

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M
from geofill.placing.timeline.clocks.alignment import Alignment

_SAME_TOWN_M = 3000
_STRONGEST_AGAINST = -8.0


def fixes(alignment: Alignment) -> Matrix:
    located = np.isfinite(alignment.bursts.points[:, 0])
    points, leeway_m = alignment.anchors.whereabouts(alignment.devices, alignment.seconds)

    def of(bursts: Rows) -> Floats:
        cosines = (alignment.bursts.points[bursts, None] @ alignment.by_burst(points, bursts))[:, 0]
        return agreement(cosines, alignment.by_burst(leeway_m, bursts))

    return alignment.total(of, located)


def agreement(cosines: Floats, leeway_m: Floats) -> Floats:
    """The log ratio of being together to being in one town, from the cosine of the angle between two positions."""
    squared = np.maximum(1 - cosines, 0) * (2 * EARTH_RADIUS_M**2) / leeway_m**2
    return np.asarray(np.maximum(np.log1p(_SAME_TOWN_M / leeway_m) - 1.25 * np.log1p(squared), _STRONGEST_AGAINST))
