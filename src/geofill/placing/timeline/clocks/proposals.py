"""Proposes offsets: every pair that might have been taken together votes for its time difference."""

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import metres_to_chord
from geofill.placing.timeline.clocks.clock import ZONES_S, Clock
from geofill.placing.timeline.clocks.reference import Judge, freshness
from geofill.placing.timeline.probes import spread
from geofill.placing.timeline.stamps import HOUR_S

Votes = tuple[Rows, Floats, Floats]
"""Probes, the time at which each might have been taken, and a weight."""

_PART = 40  # probes that vote on their own too, so that a short stretch is heard
_BEST_OF_ALL, _BEST_OF_A_PART = 6, 2
_LOOK_ALIKES = 4
_MOST_PAIRS, _MOST_FAR_PAIRS = 60_000, 1_000_000
_FAR_PROBES = 150
_FIXES, _PASSES, _PASSING_M, _MOST_ANCHORS = 30, 6, 300, 100_000


def propose(judge: Judge, among: Rows, *, far: bool) -> list[Clock]:
    """Clocks within a day of right, or if `far` at any distance, that would explain the probes `among`."""
    probes = judge.probes
    among = spread(among, _FAR_PROBES) if far else among
    reach = np.inf if far else ZONES_S
    start, end = probes.seconds[among[0]] - reach, probes.seconds[among[-1]] + reach
    ballots = (
        (judge.likeness.look_alikes(among, start, end, _LOOK_ALIKES), 240),
        (_beats(judge, among, reach), 60),
        (_passes(judge, among, start, end), 120),
    )
    clocks = []
    for (voters, times, weights), width in ballots:
        shifts, weights = probes.steady[voters] - times, weights * freshness(probes.pause[voters])
        order = np.argsort(shifts)
        voters, shifts, weights = voters[order], shifts[order], weights[order]
        parts = np.searchsorted(among, voters) // _PART
        polls = [(parts == part, _BEST_OF_A_PART) for part in range(len(among) // _PART + 1) if len(among) > _PART]
        for poll, count in [(parts >= 0, _BEST_OF_ALL), *polls]:
            peaks = _peaks(shifts[poll], weights[poll], width, count)
            clocks += [Clock("steady", shift, probes.wall[voters[poll][vote]]) for vote, shift in peaks]
    return clocks


def whole_hours(judge: Judge) -> list[Clock]:
    """A clock that is right, but for another zone."""
    pivot = judge.probes.wall[len(judge.probes) // 2]
    return [Clock("local", hours * HOUR_S, pivot) for hours in range(-14, 15) if hours]


def _peaks(shifts: Floats, weights: Floats, width: float, count: int) -> list[tuple[int, float]]:
    """A vote from each of the densest places among the ascending `shifts`, and the mean shift there."""
    first, last = np.searchsorted(shifts, shifts - width), np.searchsorted(shifts, shifts + width)
    total = np.r_[0, np.cumsum(weights)]
    heights = total[last] - total[first]
    peaks: list[tuple[int, float]] = []
    while len(peaks) < count and heights.max(initial=0) > 1e-6:
        top = int(heights.argmax())
        around = slice(first[top], last[top])
        peaks.append((top, float(np.average(shifts[around], weights=weights[around]))))
        heights[slice(*np.searchsorted(shifts, shifts[top] + np.array([-4, 4]) * width))] = 0
    return peaks


def _beats(judge: Judge, among: Rows, reach: float) -> Votes:
    beats, seconds = judge.reference.beats, judge.probes.seconds[among]
    first, last = np.searchsorted(beats, seconds - reach), np.searchsorted(beats, seconds + reach)
    # Where there are too many pairs, the pictures after the longest pauses tell the most.
    order = np.argsort(-judge.probes.pause[among], kind="stable")
    kept = order[np.cumsum((last - first)[order]) <= (_MOST_PAIRS if np.isfinite(reach) else _MOST_FAR_PAIRS)]
    counts = (last - first)[kept]
    chosen = np.repeat(first[kept] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    density = np.searchsorted(beats, beats[chosen] + 600) - np.searchsorted(beats, beats[chosen] - 600)
    voters = np.repeat(among[kept], counts)
    return voters, beats[chosen], np.minimum(judge.probes.pause[voters] / 600, 1) ** 0.5 / density**0.7


def _passes(judge: Judge, among: Rows, start: float, end: float) -> Votes:
    """The times at which the companions passed the device's own fixes."""
    fixes = spread(among[np.isfinite(judge.probes.points[among, 0])], _FIXES)
    if not len(fixes):
        return fixes, np.zeros(0), np.zeros(0)
    path = judge.reference.path
    anchors = spread(np.arange(*np.searchsorted(path.times, [start, end])), _MOST_ANCHORS)
    squared = np.maximum(2 - 2 * judge.probes.points[fixes] @ path.points[anchors].T, 0)
    closest = np.argsort(squared, axis=1)[:, :_PASSES]
    weights = 1 / (1 + np.take_along_axis(squared, closest, axis=1) / metres_to_chord(_PASSING_M) ** 2)
    return np.repeat(fixes, closest.shape[1]), path.times[anchors[closest]].ravel(), weights.ravel()
