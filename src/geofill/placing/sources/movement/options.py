"""The places where an item may have been taken, given its neighbours in time, and what speaks for each."""

from dataclasses import dataclass

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, metres_between, squared_metres
from geofill.placing.density import FINEST_M, Density
from geofill.placing.sources.movement.captions import Sketches, likeness
from geofill.placing.sources.movement.habits import log_metres, log_seconds
from geofill.placing.sources.movement.pace import wander_m
from geofill.placing.sources.movement.spots import SPOTS, busy_spots, visits_at
from geofill.placing.sources.movement.trails import Gaps
from geofill.placing.sources.movement.ways import ways_through
from geofill.text.times import DAY_S

_AT_ANCHORS = ("before", "after", "near before", "near after", "earlier", "later", "caption", "yesterday", "tomorrow")
_ON_LINES = ("between", "paced", "onward", "backward", "bent", "curved")
KINDS = (*_AT_ANCHORS, *_ON_LINES, *["spot"] * SPOTS)

LOGGED_S = 1800
"""Track points this close in time come from a running logger, and are joined by a line."""
_AROUND = (*range(-8, 0), *range(1, 9))


@dataclass(frozen=True)
class Options:
    """Arrays of (items, `KINDS`)."""

    points: Floats
    present: Mask
    anchors: Rows
    """The item at the option's position; -1 if none."""
    features: Matrix
    context: Matrix
    """(items, features): what all of an item's options share."""
    scale_m: Floats
    """(items,): the rough distance that time allows."""


def kinds_in_use(present: Mask) -> Rows:
    """Only these need features and a weighing. Between the points of a logger there are two."""
    return np.flatnonzero(present.any(axis=0))


def options_for(
    rows: Rows, gaps: Gaps, rhythm: Floats, habits: Matrix, sketches: Sketches, density: Density | None
) -> Options:
    """`rhythm` and `habits` have a row for each item. Without a `density`, no usual place is an option."""
    trails, anchor_rows = gaps.on, gaps.on.rows
    (before, has_before), (after, has_after) = gaps.neighbour(-1), gaps.neighbour(1)
    since, until = gaps.since_and_until_s
    span_m = metres_between(trails.points[before], trails.points[after])
    scale_m = wander_m(np.minimum(since, until).clip(max=DAY_S))
    nearby, near_exists = gaps.neighbours(_AROUND)
    alike = likeness(sketches, rows, anchor_rows[nearby]) * near_exists
    tracked = anchor_rows[np.column_stack([before, after])] < 0
    logged = tracked.all(axis=1) & (since + until <= LOGGED_S)

    at, at_present = _at_anchors(gaps, nearby, alike)
    lines, line_present = ways_through(gaps, np.where(logged, gaps.share, rhythm[:, 0]))
    line_present[logged, :2] = True
    spots, spot_anchors, spot_visits = busy_spots(
        None if logged.all() else density, trails.points[gaps.nearest], lines[:, 0], scale_m
    )
    points = np.hstack([trails.points[at], lines, spots])
    present = np.hstack([at_present, line_present, spot_visits > 0])
    if density is None:
        present &= ~np.isin(KINDS, ("yesterday", "tomorrow"))
    present[logged] &= np.isin(KINDS, ("between", "paced"))
    anchors = np.hstack([anchor_rows[at], np.full(line_present.shape, -1), spot_anchors])

    # In turn: the distances to both neighbours and to the line; the nearby anchors at the option, and those with a
    # like caption; its own anchor's caption, twice, and time; its visits, twice; and the other options beside it.
    features = np.zeros((*present.shape, 11), np.float32)
    kinds = kinds_in_use(present)
    used = points[:, kinds]
    features[:, kinds, :3] = log_metres(np.sqrt(squared_metres(used, points[:, [0, 1, len(_AT_ANCHORS)]])))
    stood = _nearness(used, trails.points.take(nearby, axis=0), FINEST_M) ** 2
    shares = np.stack([near_exists, 4 * alike**2], axis=2, dtype=np.float32)
    features[:, kinds, 3:5] = np.log(1 + stood @ shares)
    features[:, kinds, 5] = 2 * likeness(sketches, rows, anchors[:, kinds])
    features[..., 6] = features[..., 5] - 2 * alike.max(axis=1, keepdims=True)
    features[:, : at.shape[1], 7] = log_seconds(trails.seconds[at] - gaps.seconds[:, None])
    features[:, -SPOTS:, 8] = np.log1p(spot_visits) / 2
    if density:
        flat = np.flatnonzero(present)
        visits = visits_at(density, points.reshape(-1, 3).take(flat, axis=0), anchors.take(flat))
        features[present, 9] = np.log1p(visits)
    features[:, kinds, 10:] = np.log(1 + _nearness(used, used, 50) @ present[:, kinds, None].astype(np.float32))

    context = [
        *(np.where(np.isinf(side), 0, log_seconds(side.clip(max=100 * DAY_S))) for side in (since, until)),
        log_seconds(np.minimum(since, until).clip(max=100 * DAY_S)),
        *(has_before, has_after, tracked, logged, 2 * gaps.share - 1, log_metres(span_m), span_m < 1),
        *(_step(gaps, *steps) for steps in ((-2, -1), (1, 2))),
        *(rhythm, sketches[rows, 0] > 0, alike[:, 7:9], habits),
    ]
    return Options(points, present, anchors, features, np.column_stack(context).astype(np.float32), scale_m)


def _nearness(a: Floats, b: Floats, scale_m: float) -> Matrix:
    """Of (items, a's, b's): from 1 for the same place, through a half at `scale_m`."""
    cosines, scale = a @ np.ascontiguousarray(b.mT), (scale_m / EARTH_RADIUS_M) ** 2 / 2
    nearness = np.subtract(1 + scale, cosines, out=np.empty(cosines.shape, np.float32))
    return np.divide(scale, nearness, out=nearness)


def _at_anchors(gaps: Gaps, nearby: Rows, alike: Floats) -> tuple[Rows, Mask]:
    found = [gaps.neighbour(step) for step in (-1, 1, -1, 1, -2, 2)]
    most_alike = (alike - 1e-3 * np.abs(_AROUND)).argmax(axis=1)
    found.append((nearby[np.arange(len(most_alike)), most_alike], alike.max(axis=1) > alike[:, 7:9].max(axis=1)))
    for shift in (-DAY_S, DAY_S):  # the same hotel, or home, at the same hour
        other_day = gaps.shifted(shift).nearest
        found.append((other_day, np.abs(gaps.on.seconds[other_day] - gaps.seconds - shift) < DAY_S / 6))
    anchors, present = zip(*found, strict=True)
    return np.column_stack(anchors), np.column_stack(present)


def _step(gaps: Gaps, start: int, end: int) -> Floats:
    """The length and duration of the step beside the gap."""
    (first, has_first), (second, has_second) = gaps.neighbour(start), gaps.neighbour(end)
    metres = metres_between(gaps.on.points[first], gaps.on.points[second])
    seconds = (gaps.on.seconds[second] - gaps.on.seconds[first]).clip(max=DAY_S)
    return np.column_stack([log_metres(metres), log_seconds(seconds)]) * (has_first & has_second)[:, None]
