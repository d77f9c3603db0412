"""Chooses the errors that are tried for a chain: which hours, and how finely."""

from dataclasses import replace

import numpy as np

from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S
from geofill.placing.timeline.clocks.companions import Lenders, Role
from geofill.placing.timeline.clocks.grid import NEAR_HOURS, Grid
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.problem import Problem
from geofill.text.times import HOUR_S

_TRACK_STEP_S, PICTURE_STEP_S, _RHYTHM_STEP_S = 10, 30, 60
"""By the finest evidence that there is."""
_MANY = 20_000  # episodes; from there on bare times get half as fine a grid, which costs under 1% of accuracy


def grid_for(problem: Problem, chain: slice, far: frozenset[int], lenders: Lenders, pictures: Pictures) -> Grid:
    """The near hours and the `far` ones."""
    anchors, episodes = lenders.anchors, problem.episodes[chain]
    if np.isin(problem.companions.device[chain], anchors.tracks).any():
        step_s = _TRACK_STEP_S
    elif pictures.possible[episodes["row"].to_numpy()].any():
        step_s = PICTURE_STEP_S
    else:
        step_s = _RHYTHM_STEP_S * (2 if len(problem.episodes) > _MANY else 1)
    grid = Grid(_near_hours(problem, chain, anchors) | far, step_s, episodes["share"][0])
    if not far:
        return grid
    # The bursts could lie on any half day on which a companion has anchors.
    devices = lenders.open_to(*episodes.select("user", "device").row(0))
    times = anchors.index.seconds[np.isin(anchors.index.groups, devices)]
    return replace(grid, possible_hours=12 * len(np.unique(times // (12 * HOUR_S))))


def _near_hours(problem: Problem, chain: slice, anchors: Anchors) -> frozenset[int]:
    """Against named tracks alone, the hours that take every episode far from them need no cells of their own."""
    companions, hours = problem.companions[chain], np.array(sorted(NEAR_HOURS))
    if (companions.role[:, 0] != Role.NAMED_TRACK).any() or (companions.role == Role.UNKNOWN).any():
        return NEAR_HOURS
    times = problem.episodes["middle"][chain].to_numpy()[:, None, None] + hours * HOUR_S
    gap_s = anchors.gap_s(companions.device[..., None], times).min(axis=(0, 1))
    return frozenset(hours[(gap_s < OUTING_GAP_S) | (np.abs(hours) <= 1)].tolist())
