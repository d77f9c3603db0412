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
    # Single precision is good to half a metre, and takes half the time.
    axes, leeway = np.multiply(points.T, EARTH_RADIUS_M, dtype=np.float32, order="C"), leeway_m.astype(np.float32)

    def of(bursts: Rows) -> Matrix:
        own = (alignment.bursts.points[bursts].T[..., None] * EARTH_RADIUS_M).astype(np.float32)
        steps = (alignment.by_burst(theirs, bursts) - mine for mine, theirs in zip(own, axes, strict=True))
        return agreement(np.asarray(sum(step * step for step in steps)), alignment.by_burst(leeway, bursts))

    return alignment.total(of, located)


def agreement(squared_m: Floats | Matrix, leeway_m: Floats | Matrix) -> Matrix:
    """The log ratio of being together to being in one town, from the squared distance between two positions."""
    ratio = np.log(1 + _SAME_TOWN_M / leeway_m) - 1.25 * np.log(1 + squared_m / leeway_m**2)
    return np.asarray(np.maximum(ratio, _STRONGEST_AGAINST), np.float32)
