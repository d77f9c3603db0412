"""Divides some probes into stretches, each with the clock that explains it."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from geofill.core.arrays import Floats, Mask, Rows
from geofill.placing.timeline.clocks.clock import RIGHT, ZONES_S, Clock, was_reset
from geofill.placing.timeline.clocks.reference import Judge
from geofill.placing.timeline.clocks.runs import best_division, best_runs
from geofill.placing.timeline.clocks.settling import settled
from geofill.placing.timeline.clocks.tuning import cost_of, improved
from geofill.placing.timeline.stamps import DAY_S, HOUR_S

# All in natural logarithms of odds.
_SURE, _SURE_BESIDE_ANOTHER = 5.0, 1.0  # evidence beyond a clock's cost
_LUCK = 2.0
_RIVAL_MARGIN = 3.0
_ONE_DAY_OF_MANY = 6.0
_SAME_SCENERY, _SCENE_S = 1.0, 600
_SAME_ROUTE = 15.0  # one outing that matches another day's may be the same walk, done twice
_KNOWN_COST, _UNEXPLAINED_COST = 1.5, 0.5
_CHANGE_COST, _CHANGE_COST_AFTER_A_MONTH = 5.0, 1.5

CARRIES_S = 30 * DAY_S
"""How long a clock is taken to stay as it is, without evidence."""
_RIVAL_BEYOND_S = 1800
_ROUGH_DISCOUNT = 0.6  # a clock that is yet to be tuned may turn out better than it looks
_MOST_ROUNDS = 8
_DRIFT_S_A_DAY = 2
_CERTAIN = 0.9

Run = tuple[int, slice]


@dataclass
class Carving:
    clocks: list[Clock]
    owner: Rows
    """For each probe, its place in `clocks`, or -1."""
    support: Floats
    sure: Mask
    jump_s: Floats
    """For a probe that may be on either side of a change of clock, the size of the change."""
    runner_up: Clock
    """The likeliest clock for the probes that none explains."""

    def times(self, judge: Judge) -> Floats:
        options = [clock.times(judge.probes, judge.reference) for clock in (*self.clocks, self.runner_up)]
        return np.array(options)[self.owner, np.arange(len(self.owner))]


class _Contest:
    """Clocks with their cost, and each one's times and evidence for every probe."""

    def __init__(self, judge: Judge, known: list[Clock], proposed: list[Clock], wariness: float) -> None:
        self.judge, self.everyone, self.wariness = judge, np.arange(len(judge.probes)), wariness
        self.clocks = [RIGHT, *known, *proposed]
        self.times = np.array([clock.times(judge.probes, judge.reference) for clock in self.clocks])
        self.evidence = judge.weigh(self.everyone, self.times)
        self.rough = np.arange(len(self.clocks)) > len(known)
        self.costs = np.r_[0, [_KNOWN_COST] * len(known), cost_of(proposed, self.times[self.rough], judge) + wariness]
        # Clocks are changed, and people part, between outings more often than within one.
        pause = np.log(judge.probes.pause.clip(HOUR_S / 6, 30 * DAY_S))
        self.change_costs = np.interp(
            pause, np.log([HOUR_S / 6, 30 * DAY_S]), [_CHANGE_COST, _CHANGE_COST_AFTER_A_MONTH]
        )

    def divide(self) -> list[Run]:
        """The best division, in which no clock is rough."""
        for _ in range(_MOST_ROUNDS):
            runs = self._division(np.where(self.rough, _ROUGH_DISCOUNT * self.costs, self.costs))
            if not any(self.rough[entry] for entry, _ in runs):
                return runs
            for entry, run in runs:
                if self.rough[entry]:
                    self._tune(entry, run, runs)
        return self._division(np.where(self.rough, np.inf, self.costs))

    def _division(self, costs: Floats) -> list[Run]:
        unexplained = np.zeros(len(self.everyone))
        runs = best_division(
            np.vstack([self.evidence, unexplained]), np.r_[costs, _UNEXPLAINED_COST], self.change_costs
        )
        return [(entry, run) for entry, run in runs if entry < len(self.clocks)]

    def _tune(self, entry: int, run: slice, runs: list[Run]) -> None:
        # A drifting clock shows as several runs with nearly the same offset, and has to beat none of those.
        to_beat = np.zeros(len(self.everyone))
        for other, its_run in runs:
            if self._distance_s(entry, its_run)[other] > _RIVAL_BEYOND_S:
                to_beat[its_run] = self.evidence[other, its_run]
        for rivals in (to_beat, None) if len(runs) > 1 else (to_beat,):
            clock = improved(self.clocks[entry], self.judge, rivals, run)
            times = clock.times(self.judge.probes, self.judge.reference)[None]
            self.clocks.append(clock)
            self.times = np.vstack([self.times, times])
            self.evidence = np.vstack([self.evidence, self.judge.weigh(self.everyone, times)])
            self.costs = np.r_[self.costs, cost_of([clock], times, self.judge) + self.wariness]
            self.rough = np.r_[self.rough, False]
        self.costs[self.rough & (self._distance_s(entry, run) < 120)] = np.inf

    def _distance_s(self, entry: int, run: slice) -> Floats:
        return np.asarray(np.median(np.abs(self.times[:, run] - self.times[entry, run]), axis=1))

    def surplus(self, entry: int, run: slice, *, alone: bool) -> float:
        """The evidence beyond what luck could give; none if a very different clock does nearly as well."""
        net = self.evidence[:, run].sum(axis=1) - self.costs
        rivals = self._distance_s(entry, run) > max(_RIVAL_BEYOND_S, self.judge.likeness.lasting_s)
        if net[entry] < net[rivals].max(initial=-np.inf) + _RIVAL_MARGIN:
            return 0
        wall = self.judge.probes.wall[run]
        days_off = np.abs(wall[0] - self.times[entry, run][0]) > ZONES_S
        if np.ptp(wall) < DAY_S / 2:
            net -= _SAME_ROUTE * (days_off and not was_reset(wall[0]))
            net -= _ONE_DAY_OF_MANY * (np.ptp(self.judge.probes.wall) > 2 * DAY_S and alone)
        # Where scenery lasts for hours, whole days look alike by chance.
        net -= _SAME_SCENERY * np.log(max(self.judge.likeness.lasting_s / _SCENE_S, 1))
        # A short run is the best of many.
        return float(net[entry] - _LUCK * np.log(len(self.everyone) / (run.stop - run.start)))


def carve(judge: Judge, known: list[Clock], proposed: list[Clock], wariness: float) -> Carving:
    """`known` clocks held nearby, and so need less proof. Every other one costs `wariness` more."""
    contest, count = _Contest(judge, known, proposed, wariness), len(judge.probes)
    runs = contest.divide()
    proven = {entry for entry, run in runs if contest.surplus(entry, run, alone=True) > _SURE}
    if proven:
        proven |= {entry for entry, run in runs if contest.surplus(entry, run, alone=False) > _SURE_BESIDE_ANOTHER}
        contest.costs[list(proven)] = contest.costs[list(proven)].clip(max=_KNOWN_COST)
        # A clock that holds on both sides of a stretch is paid for once.
        runs = contest.divide()
    owner, support, sure = np.full(count, -1), np.zeros(count), np.zeros(count, bool)
    runs = [(entry, run) for entry, run in runs if entry in proven or contest.clocks[entry] != RIGHT or not proven]
    for entry, run in runs:
        owner[run], support[run], sure[run] = entry, contest.evidence[entry, run], entry in proven
    runner_up = int(np.argmax(best_runs(contest.evidence * (owner < 0))[0] - contest.costs))
    if (
        not proven
        and was_reset(judge.probes.wall[0])
        and np.median(judge.reference.gap_s(judge.probes.seconds)) > 365 * DAY_S
    ):
        # Any guess is better than the date that the camera gives.
        adrift = np.median(judge.reference.gap_s(contest.times), axis=1) > 365 * DAY_S
        owner[:] = runner_up = int(np.argmax(np.where(adrift, -np.inf, contest.evidence.sum(axis=1))))
        runs = []
    found = Carving(contest.clocks, owner, support, sure, np.zeros(count), contest.clocks[runner_up])
    _join(found, contest, [(entry, run) for entry, run in runs if entry in proven], runs)
    _judge_spells(found, contest)
    _settle(found, judge)
    return found


def _judge_spells(found: Carving, contest: _Contest) -> None:
    """After a long rest, a clock holds only if the new pictures bear it out."""
    spell = np.cumsum(contest.judge.probes.pause > CARRIES_S)
    support = np.bincount(spell, contest.evidence[found.owner, contest.everyone] * (found.owner >= 0))[spell]
    if spell[-1] > spell[0]:
        found.sure &= support > _KNOWN_COST
        found.owner[support <= 0], found.jump_s[~found.sure] = -1, 0


def _settle(found: Carving, judge: Judge) -> None:
    """Settles each clock. Two that come out the same within their doubt are one."""
    done: list[int] = []
    for entry in dict.fromkeys(found.owner[found.owner >= 0]):
        index = np.flatnonzero(found.owner == entry)
        found.clocks[entry] = clock = _settled(found, judge, entry)
        probes = judge.probes[index]
        for other in done:
            apart_s = np.abs(clock.times(probes, judge.reference) - found.clocks[other].times(probes, judge.reference))
            same = apart_s.max() < min(clock.doubt_s + found.clocks[other].doubt_s, _RIVAL_BEYOND_S)
            if same and found.sure[index].any() and found.sure[found.owner == other].any():
                found.owner[index], found.jump_s[found.jump_s < _RIVAL_BEYOND_S] = other, 0
                found.clocks[other] = _settled(found, judge, other)
                break
        else:
            done.append(entry)


def _settled(found: Carving, judge: Judge, entry: int) -> Clock:
    """A clock from the last window keeps its offset if that was known better than these probes can tell."""
    index, before = np.flatnonzero(found.owner == entry), found.clocks[entry]
    if before == RIGHT and not found.sure[index].any():
        return before
    clock, probes = settled(before, judge, index, sure=bool(found.sure[index].any())), judge.probes[index]
    inherited_s = before.doubt_s + _DRIFT_S_A_DAY * np.abs(probes.wall - before.pivot).max() / DAY_S
    moved_s = np.abs(clock.times(probes, judge.reference) - before.times(probes, judge.reference)).max()
    return replace(before, doubt_s=inherited_s) if max(inherited_s, moved_s) < clock.doubt_s else clock


def _join(found: Carving, contest: _Contest, proven: list[Run], runs: list[Run]) -> None:
    """Gives out the probes between proven stretches, and marks those that could be on either side of a change."""
    for (old, early), (new, late) in pairwise(runs):
        if (old, early) not in proven or (new, late) not in proven:
            continue
        index = np.arange((early.start + early.stop - 1) // 2, (late.start + late.stop) // 2 + 1)
        found.owner[index], found.sure[index] = old, True
        if old != new:
            jump_s = float(np.median(contest.times[new, index] - contest.times[old, index]))
            stays = _chance_before_change(
                contest.judge.probes.wall[index], contest.evidence[[old, new]][:, index], jump_s
            )
            found.owner[index] = np.where(stays > 0.5, old, new)
            found.jump_s[index] = (np.maximum(stays, 1 - stays) < _CERTAIN) * abs(jump_s)


def _chance_before_change(wall: Floats, evidence: Floats, jump_s: float) -> Floats:
    """For each probe, the chance that it is on the old clock, given its evidence under the old and the new one."""
    lean, pauses = evidence[0] - evidence[1], np.maximum(np.diff(wall), 1)
    # A clock that is put back shows the same times twice, so the two sides mingle. One put forward leaves a gap.
    twice_s = jump_s if 0 < jump_s < ZONES_S else 0
    room = np.maximum(pauses + min(jump_s, 0), 1e-3 * pauses)
    distance = wall - (wall[1:] + wall[:-1])[:, None] / 2
    prior = np.clip(0.5 - distance / max(twice_s, 1e-3), 0, 1)
    odds = np.exp(lean.clip(-30, 30))
    either = prior * odds + 1 - prior
    changes = np.log(either).sum(axis=1) + np.log(room)
    weights = np.exp(changes - changes.max())
    return np.asarray(weights @ (prior * odds / either) / weights.sum())
