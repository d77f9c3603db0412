"""Turns a rough offset into the best clock near it."""

from dataclasses import replace

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.placing.timeline.clocks.clock import (
    RIGHT_CHANCE,
    Clock,
    chance_of,
    was_reset,
)
from geofill.placing.timeline.clocks.reference import Judge
from geofill.placing.timeline.clocks.runs import best_runs
from geofill.placing.timeline.stamps import DAY_S

_NUDGES_S = np.array([-400, -240, -150, -90, -50, -20, 0, 20, 50, 90, 150, 240, 400])
_DRIFTS = np.sinh(np.linspace(-4.8, 4.8, 25)) / DAY_S  # up to a minute a day
DRIFT_COST = 5.0
_CELL_S = 60


def cost_of(clocks: list[Clock], times: Floats, judge: Judge) -> Floats:
    """The evidence that it takes to make each clock, which gives these `times`, as likely as a right one."""
    at = np.abs(judge.probes.wall - np.array([clock.pivot for clock in clocks])[:, None]).argmin(axis=1)
    around = times[np.arange(len(clocks)), at] + np.linspace(-_CELL_S, _CELL_S, 7)[:, None] / 2
    cell = chance_at(judge, at, around).mean(axis=0) * _CELL_S
    return np.asarray(-np.log(cell / RIGHT_CHANCE) + DRIFT_COST * np.array([clock.drift != 0 for clock in clocks]))


def improved(clock: Clock, judge: Judge, to_beat: Floats | None, run: slice) -> Clock:
    """The nearby clock, drifting or not, that gains the most over `to_beat` on any run, or else on just this `run`."""
    index = np.arange(len(judge.probes))[run if to_beat is None else slice(None)]
    probes, places = judge.probes[index], np.arange(len(index))

    def best(clocks: list[Clock]) -> tuple[Clock, Floats]:
        times = np.array([each.times(probes, judge.reference) for each in clocks])
        gains = judge.weigh(index, times) - (0 if to_beat is None else to_beat)
        sums, starts, ends = best_runs(gains)
        top = int(np.argmax(sums - DRIFT_COST * np.array([each.drift != 0 for each in clocks])))
        return clocks[top], np.where((places >= starts[top]) & (places < ends[top]), gains[top], 0)

    clock, gains = best([replace(clock, shift=clock.shift + nudge) for nudge in _NUDGES_S])
    for step in (None, 120.0, 40.0):
        centre = index[np.searchsorted(np.cumsum(gains), gains.sum() / 2).clip(0, len(gains) - 1)]
        span = np.ptp(probes.wall[gains != 0]) if gains.any() else 0
        drifts = _DRIFTS if step is None else clock.drift + np.arange(-4, 5) * step / max(span, DAY_S)
        drifts = drifts[(np.abs(drifts) <= _DRIFTS[-1]) & (np.abs(drifts) * 3 * span > _CELL_S) & (span > DAY_S)]
        clock, gains = best(
            [replace(each, drift=drift) for each in _through(clock, judge, centre) for drift in (0.0, *drifts)]
        )
        clock, gains = best([replace(clock, shift=clock.shift + nudge) for nudge in _NUDGES_S])
        if not clock.drift:
            break
    return clock


def _through(clock: Clock, judge: Judge, probe: int) -> list[Clock]:
    """The clocks that agree with this one at that probe. The two kinds differ only where the zone changes."""
    probes, reference = judge.probes, judge.reference
    times = clock.times(probes, reference)
    east = reference.east(times)
    steady = Clock("steady", probes.steady[probe] - times[probe], probes.wall[probe])
    local = Clock("local", probes.wall[probe] - times[probe] - east[probe], probes.wall[probe])
    return [steady, local] if np.ptp(east - probes.wall + probes.steady) else [steady]


def chance_at(judge: Judge, index: Rows, times: Floats) -> Floats:
    """The density beforehand, for each second, of a wrong clock that puts these probes at these times."""
    present, wall = judge.reference.present, judge.probes.wall
    ahead = wall[index] - times - judge.reference.east(times)
    reset = was_reset(wall[0]) or wall[-1] < present[0] - 365 * DAY_S
    return chance_of(ahead, present[-1] - present[0] + np.ptp(wall).clip(max=365 * DAY_S), reset=reset)
