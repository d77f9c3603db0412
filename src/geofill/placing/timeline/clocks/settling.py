"""Centres a stretch's clock on what its own probes say, and measures the doubt that is left."""

from dataclasses import replace

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.placing.timeline.clocks.clock import RIGHT, RIGHT_CHANCE, WRONG_S, Clock, middle_and_doubt, nine_in_ten
from geofill.placing.timeline.clocks.reference import Judge
from geofill.placing.timeline.clocks.tuning import DRIFT_COST, chance_at
from geofill.placing.timeline.signs.turns import NUDGES_S, Turns
from geofill.placing.timeline.stamps import DAY_S

_WIDE_NUDGES_S = 12 * np.sinh(np.linspace(-7.5, 7.5, 71))  # seconds apart in the middle, out to three hours
_TILTS_S = np.array([-1200, -600, -300, -120, 120, 300, 600, 1200])  # more or less drift, from end to end
_FASTEST_DRIFT = 60 / DAY_S
_CAUTION = 0.6  # neighbouring pictures are not as independent as the signs assume
_BENEFIT_OF_DOUBT = 1.0
_MINUTES_S = 900
_LEAST_DOUBT_S = 5


def settled(clock: Clock, judge: Judge, index: Rows, *, sure: bool) -> Clock:
    """A clock that may well be right is left alone."""
    probes = judge.probes[index]
    turns = _turns(judge, index, clock.times(probes, judge.reference)) if sure else None
    if turns:
        clock, evidence = _by_turns(clock, judge, index, turns)
    times, nudges = clock.times(probes, judge.reference), NUDGES_S if turns else _WIDE_NUDGES_S
    undone_s = float(np.median(times - probes.seconds))
    if turns:
        as_is = np.interp(undone_s, nudges, evidence)
    else:
        weights = _CAUTION * judge.weigh(index, np.vstack([times - nudges[:, None], probes.seconds])).sum(axis=1)
        evidence, as_is = weights[:-1], weights[-1]
    middle = slice(len(index) // 2, len(index) // 2 + 1)
    chance = chance_at(judge, index[middle], times[middle] - nudges[:, None])[:, 0] * np.gradient(nudges)
    wrong, right = evidence + np.log(chance), as_is + np.log(RIGHT_CHANCE)
    nudge, doubt_s = middle_and_doubt(nudges, wrong)

    error_s = np.abs(times - nudge - probes.seconds).max()
    may_be_right = not clock.drift and np.logaddexp.reduce(wrong) < right + _BENEFIT_OF_DOUBT
    if error_s < WRONG_S or (may_be_right and (error_s < _MINUTES_S or clock == RIGHT)):
        doubt_s = nine_in_ten(np.r_[np.abs(undone_s - nudges), 0], np.r_[wrong, right])
        return replace(RIGHT, doubt_s=max(doubt_s, WRONG_S / 2))
    # The ends of a drifting stretch are known less well than its middle.
    doubt_s = max(doubt_s * (1.5 if clock.drift else 1), _LEAST_DOUBT_S)
    return replace(clock, shift=clock.shift + nudge, pivot=clock.pivot or probes.wall[middle][0], doubt_s=doubt_s)


def _turns(judge: Judge, index: Rows, times: Floats) -> Turns | None:
    """Only where pictures are the evidence: a track or a fix is finer still."""
    reference = judge.reference
    tracked = any((lane.outside_s(times) == 0).any() for lane in reference.lanes)
    pictures = judge.likeness.vectors_near(index, times)
    if tracked or pictures is None or np.isfinite(judge.probes.points[index]).any():
        return None
    first, last = np.searchsorted(reference.times, [times.min() - DAY_S / 4, times.max() + DAY_S / 4])
    if last - first < 2:
        return None
    turns = Turns(times, reference.times[first:last], pictures)
    return turns if turns.fits else None


def _by_turns(clock: Clock, judge: Judge, index: Rows, turns: Turns) -> tuple[Clock, Floats]:
    """The clock with the drift that fits best, which is mostly none, and the evidence for each nudge to it."""
    wall = judge.probes.wall[index]
    pivot, span_s = float(wall.mean()), max(np.ptp(wall), 1)
    drifts = np.r_[0, clock.drift, clock.drift + _TILTS_S / span_s]
    drifts = drifts[np.abs(drifts) <= _FASTEST_DRIFT]
    curves = np.array([turns.weigh((drift - clock.drift) * (wall - pivot)) for drift in drifts])
    best = int(np.argmax(np.logaddexp.reduce(curves, axis=1) - DRIFT_COST * (drifts != 0)))
    if drifts[best] == clock.drift:
        return clock, curves[best]
    shift = clock.shift + clock.drift * (pivot - clock.pivot)
    return replace(clock, shift=shift, pivot=pivot, drift=drifts[best]), curves[best]
