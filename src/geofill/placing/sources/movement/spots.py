"""The spots near an item's way at which pictures are often taken."""

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.placing.density import FINEST_M, Density, level_for

SPOTS = 4


def busy_spots(
    density: Density | None, nearest: Floats, between: Floats, scale_m: Floats
) -> tuple[Floats, Rows, Floats]:
    """Where people really stood, near the likely way. Half of them are sought about each of the two guesses.

    Returns their points, anchors and visits, of (items, `SPOTS`). A spot without visits stands for none.
    """
    shape = (len(nearest), SPOTS)
    points, anchors, visits = np.repeat(nearest[:, None], SPOTS, axis=1), np.full(shape, -1), np.zeros(shape)
    levels = level_for(scale_m / 2)
    for level in np.unique(levels) if density else ():
        assert density
        at, spots = np.flatnonzero(levels == level), density.spots(level)
        searches = [spots.around(guess[at], 10) for guess in (between, nearest)]
        taken = searches[1][0][:, :1]
        for column, (found, metres) in zip(range(0, SPOTS, 2), searches, strict=True):
            appeal = spots.visits[found] / (1 + (metres / scale_m[at, None]) ** 2)
            appeal *= (found != taken.T[..., None]).all(axis=0) & (metres <= 20 * scale_m[at, None])
            order = np.argsort(-appeal, axis=1)[:, :2]
            best, columns = np.take_along_axis(found, order, 1), slice(column, column + order.shape[1])
            points[at, columns], anchors[at, columns] = spots.points[best], spots.anchors[best]
            visits[at, columns] = spots.visits[best] * (np.take_along_axis(appeal, order, 1) > 0)
            taken = np.hstack([taken, best])
    return points, anchors, visits


def visits_at(density: Density, points: Floats, anchors: Rows) -> Floats:
    """Near each point. Many stand at the same `anchors`, which are looked up once; the others have -1."""
    spots, visits = density.spots(0), np.empty(len(points))
    anchored, free = np.flatnonzero(anchors >= 0), np.flatnonzero(anchors < 0)
    _, first, back = np.unique(anchors[anchored], return_index=True, return_inverse=True)
    visits[anchored] = spots.visits_near(points.take(anchored[first], axis=0), FINEST_M)[back]
    visits[free] = spots.visits_near(points.take(free, axis=0), FINEST_M)
    return visits
