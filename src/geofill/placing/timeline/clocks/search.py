"""Searches one device's probes for its clocks, a window at a time, describing pictures only while undecided."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from geofill.core.arrays import Floats, Mask, Rows
from geofill.placing.timeline.clocks.carving import CARRIES_S, Carving, carve
from geofill.placing.timeline.clocks.clock import RIGHT, ZONES_S, Clock
from geofill.placing.timeline.clocks.proposals import propose, whole_hours
from geofill.placing.timeline.clocks.reference import Judge, Reference
from geofill.placing.timeline.probes import Probes, spread
from geofill.placing.timeline.signs.likeness import Likeness, Pictures

_WINDOW, _CONTEXT = 400, 50
_SAMPLES = (24, 96, 250, 500)  # probes to describe in each round
_FIRST_ALLOWANCE, _ALLOWANCE_A_WINDOW = 2000, 100  # pictures
_FAR_SEARCHES = 6  # fruitless ones, and one more for every ten windows
_FEW = 8
_ON_TRACK = 0.9
_PRECISE_S = 20
_REMEMBERED = 4


@dataclass(frozen=True)
class Findings:
    """For each probe: how much earlier than it claims it was taken, and how well that is known."""

    error_s: Floats
    doubt_s: Floats
    jump_s: Floats
    """As in `Carving`."""
    sure: Mask
    """A clock is established for it or for its neighbours."""
    proven: Mask
    """It lies within the very stretch that established the clock."""

    @classmethod
    def none(cls, count: int) -> Findings:
        return cls(
            np.zeros(count), np.full(count, np.nan), np.zeros(count), np.zeros(count, bool), np.zeros(count, bool)
        )


class Search:
    def __init__(self, probes: Probes, reference: Reference, pictures: Pictures, wariness: float) -> None:
        self._probes, self._reference, self._pictures, self._wariness = probes, reference, pictures, wariness
        self._known: list[Clock] = []
        self._allowance, self._far_searches = _FIRST_ALLOWANCE, float(_FAR_SEARCHES)
        self._has_pictures = pictures.possible[probes.rows].any() and pictures.possible[reference.rows].any()

    def run(self, advance: Callable[[int], None]) -> Findings:
        count = len(self._probes)
        clocks: list[Clock] = []
        owner, sure, jump_s = np.full(count, -1), np.zeros(count, bool), np.zeros(count)
        for core in np.array_split(np.arange(count), -(-count // _WINDOW)):
            start = max(core[0] - _CONTEXT, 0)
            found = self._window(self._probes[start : core[-1] + 1 + _CONTEXT])
            here = core - start
            owner[core] = np.where(found.owner[here] < 0, -1, found.owner[here] + len(clocks))
            sure[core], jump_s[core] = found.sure[here], found.jump_s[here]
            clocks += found.clocks
            advance(len(core))
            held = [found.clocks[entry] for entry in dict.fromkeys(found.owner[found.sure])]
            self._known = [*self._known, *(clock for clock in held if clock != RIGHT)][-_REMEMBERED:]
        return self._spread_out(clocks, owner, sure, jump_s)

    def _window(self, probes: Probes) -> Carving:
        self._allowance += _ALLOWANCE_A_WINDOW
        self._far_searches += 0.1
        adrift = np.median(self._reference.gap_s(probes.seconds)) > ZONES_S
        tracked = any((lane.outside_s(probes.seconds) == 0).mean() > _ON_TRACK for lane in self._reference.lanes)
        everyone = np.arange(len(probes))
        judge = self._judge(probes)
        found = self._carve(judge, everyone, [], far=False)
        went_far = False
        for round_, sample in enumerate(_SAMPLES):
            unexplained = _unexplained(found)
            vague = [entry for entry, clock in enumerate(found.clocks) if clock.doubt_s > _PRECISE_S]
            undecided = np.union1d(unexplained, np.flatnonzero(np.isin(found.owner, vague)))
            if not round_ and not self._known:
                undecided = everyone  # the first stretch is always checked against a few pictures
            lost = len(unexplained) >= min(_FEW, len(probes)) and (adrift or (round_ > 1 and not tracked))
            far = lost and self._far_searches >= 1
            described = self._describe(judge, found, spread(undecided, sample), unexplained, far=far)
            if described or (far and not went_far):
                judge, before = self._judge(probes) if described else judge, found
                kept = [replace(found.clocks[entry], doubt_s=np.inf) for entry in set(found.owner) - {-1}]
                kept = [clock for clock in (*kept, found.runner_up) if clock != RIGHT]
                found = self._carve(judge, unexplained if len(unexplained) else everyone, kept, far=far)
                self._far_searches -= far and not went_far and found.sure.sum() < before.sure.sum() + _FEW
                went_far |= far
        return found

    def _judge(self, probes: Probes) -> Judge:
        reference = self._reference
        return Judge(
            probes, reference, Likeness(self._pictures, probes.rows, probes.seconds, reference.rows, reference.times)
        )

    def _carve(self, judge: Judge, among: Rows, kept: list[Clock], *, far: bool) -> Carving:
        proposed = [*kept, *whole_hours(judge), *propose(judge, among, far=False)]
        proposed += propose(judge, among, far=True) if far else []
        # Where the companions are in several zones at once, the clock may be right for any one of them.
        probes = judge.probes
        zones = np.unique(self._reference.east(probes.seconds))
        naive = len(zones) > 1 and (probes.steady == probes.wall).all()
        at_home = [Clock("steady", east, probes.wall[0]) for east in zones if naive]
        return carve(judge, [*self._known, *at_home], proposed, self._wariness)

    def _describe(self, judge: Judge, found: Carving, sample: Rows, unexplained: Rows, *, far: bool) -> bool:
        """The sampled probes, the anchors beside them as things stand, and others that the unexplained might match."""
        if not self._has_pictures or not len(sample) or (len(sample) > max(self._allowance, _SAMPLES[0])):
            return False
        reference, probes = self._reference, judge.probes
        beside = np.searchsorted(reference.times, found.times(judge)[sample])[:, None] + np.array([-1, 0])
        lost = probes.seconds[np.intersect1d(sample, unexplained)]
        first, last = (np.searchsorted(reference.times, lost + reach) for reach in (-ZONES_S, ZONES_S))
        edges = np.bincount(first, minlength=len(reference.times) + 1) - np.bincount(
            last, minlength=len(reference.times) + 1
        )
        pool = np.arange(len(reference.times)) if far else np.flatnonzero(np.cumsum(edges))
        anchors = np.r_[beside.ravel().clip(0, len(reference.times) - 1), spread(pool, 3 * len(lost))]
        described = self._pictures.describe(np.r_[probes.rows[sample], reference.rows[anchors]])
        self._allowance = max(self._allowance - described, 0)
        return described > 0

    def _spread_out(self, clocks: list[Clock], owner: Rows, sure: Mask, jump_s: Floats) -> Findings:
        """A probe that no clock explains takes that of the closest stretch, if one is near."""
        probes, proven = self._probes, sure.copy()
        owned = np.flatnonzero(owner >= 0)
        if len(owned):
            halfway = (probes.seconds[owned[1:]] + probes.seconds[owned[:-1]]) / 2
            closest = owned[np.searchsorted(halfway, probes.seconds)]
            away_s = np.abs(probes.seconds - probes.seconds[closest])
            owner, sure = np.where(away_s < CARRIES_S, owner[closest], -1), sure[closest] & (away_s < CARRIES_S)
        error_s, doubt_s = np.zeros(len(probes)), np.full(len(probes), np.nan)
        for entry in np.unique(owner[owner >= 0]):
            index, clock = np.flatnonzero(owner == entry), clocks[entry]
            error_s[index] = probes.seconds[index] - clock.times(probes[index], self._reference)
            doubt_s[index] = np.where(sure[index] | (clock != RIGHT), clock.doubt_s, np.nan)
        return Findings(error_s, doubt_s, jump_s, sure, proven)


def _unexplained(found: Carving) -> Rows:
    """The probes with no sure clock, and those in a run of which their clock explains nothing."""
    total = np.r_[0, np.cumsum(found.support)]
    everyone = np.arange(len(found.owner))
    around = total[(everyone + 2 * _FEW).clip(max=len(everyone))] - total[(everyone - 2 * _FEW).clip(0)]
    return np.flatnonzero(~found.sure | (around <= 0))
