"""Solves chains of episodes: on a grid of errors where the clock is in doubt, describing pictures while that helps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import covered, evenly_spaced
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S, Bursts
from geofill.placing.timeline.clocks.companions import Lenders
from geofill.placing.timeline.clocks.far_search import far_hours
from geofill.placing.timeline.clocks.grid import NEAR_HOURS, Grid
from geofill.placing.timeline.clocks.grid_choice import PICTURE_STEP_S, grid_for
from geofill.placing.timeline.clocks.hypotheses import Hypotheses, condense
from geofill.placing.timeline.clocks.inference import Samples, infer
from geofill.placing.timeline.clocks.picture_choice import helpful, with_anchors
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.prior import ZONES_S
from geofill.placing.timeline.clocks.problem import Problem
from geofill.text.times import HOUR_S

type Solved = tuple[pl.DataFrame, Hypotheses]
"""Bursts with their `episode`, and the hypotheses of at least those episodes."""

_CONDENSED_AT_ONCE = 4000  # episodes
_ROUNDS = (60, 500)
"""How many bursts are described in each round, with up to three times as many of their companions'."""
_FEWEST_FOR_A_DATE = 8  # bursts; fewer cannot prove a wrong date against a companion that also has pictures on theirs
_JUMP_S = 900
_AGAIN = 100  # episodes to either side of a jump that are solved again; as many more give them their context
_IN_DOUBT = (pl.col("together") < 0.95) | (pl.col("doubt_s") > 2 * PICTURE_STEP_S)


@dataclass(frozen=True)
class Solver:
    lenders: Lenders
    pictures: Pictures

    def known_clocks(self, bursts: pl.DataFrame) -> Solved:
        """Finds only the companions, for any number of chains at once."""
        problem = Problem.of(bursts, self.lenders)
        found = self._infer(problem, None)
        undecided = pl.col("together").is_between(0.05, 0.95) & (pl.col("gap_s") < HOUR_S / 2)
        if self._describe(problem, found, undecided, _ROUNDS[-1], reach_s=0):
            found = self._infer(problem, None)
        return problem.table, found

    def unknown_clocks(self, bursts: pl.DataFrame) -> Iterator[Solved]:
        """The same with each chain's error. Most are done after one pass together; the rest go on alone."""
        for spell in bursts.filter("adrift").partition_by("chain"):
            problem = Problem.of(spell, self.lenders)
            far = self._far(problem, problem.bursts)
            problem = self._with_far(spell, far)
            yield from self._refined(problem, self._infer(problem, far), far)
        if (near := bursts.filter(~pl.col("adrift")).sort("chain", maintain_order=True)).is_empty():
            return
        problem = Problem.of(near, self.lenders)
        found, chain = self._infer(problem, frozenset()), problem.table["chain"]
        pictured = pl.Series(helpful(problem, found, _IN_DOUBT, self.lenders.anchors, self.pictures))
        unfinished = chain.filter(pictured | _jumps(problem, found).gather(problem.table["episode"])).unique()
        yield problem.table.filter(~chain.is_in(unfinished.implode())), found
        numbers = set(unfinished)
        for number, episodes in problem.chains():
            if number in numbers:
                yield from self._refined(problem[episodes], found.of_episodes(episodes), frozenset())

    def _refined(self, problem: Problem, found: Hypotheses, far: frozenset[int]) -> Iterator[Solved]:
        """Describes pictures while a chain is undecided, looks for a wrong date, and finds where its clock was set."""
        bursts, adrift = problem.table, bool(problem.table["adrift"][0])
        for count in _ROUNDS:
            lost = _unexplained(problem, found)
            anywhere = adrift or (count == _ROUNDS[-1] and len(lost) >= _FEWEST_FOR_A_DATE)
            described = self._describe(problem, found, _IN_DOUBT, count, np.inf if anywhere else ZONES_S)
            pictured = self.pictures.known[lost.rows].any()
            wider = self._far(problem, lost) if anywhere and pictured and (described or not adrift) else far
            if described or wider != far:
                problem, far = (self._with_far(bursts, wider) if wider != far else problem), wider
                found = self._infer(problem, far)
        yield from self._around_jumps(problem, found, far)

    def _around_jumps(self, problem: Problem, found: Hypotheses, far: frozenset[int]) -> Iterator[Solved]:
        """Solves the part of a chain near each jump again, with each burst beside the jump as an episode of its own."""
        jumps, count = np.flatnonzero(_jumps(problem, found)), len(problem.episodes)

        def within(before: int, after: int) -> pl.Expr:
            return pl.col("episode").is_in(covered((jumps - before).clip(0), (jumps + after).clip(0, count), count))

        table = problem.table.with_columns(alone=within(1, 1), again=within(_AGAIN, _AGAIN))
        yield table.filter(~pl.col("again")), found
        if len(jumps):
            part = self._with_far(table.filter(within(2 * _AGAIN, 2 * _AGAIN)), far, pl.col("alone"))
            yield part.table.filter("again"), self._infer(part, far)

    def _infer(self, problem: Problem, far: frozenset[int] | None) -> Hypotheses:
        """With `far`, each chain on its own grid of the near hours and those. Without, all clocks are known."""
        anchors, parts, waiting, done = self.lenders.anchors, [], [], 0
        for chain in [slice(0, len(problem.episodes))] if far is None else [span for _, span in problem.chains()]:
            grid = Grid() if far is None else grid_for(problem, chain, far, self.lenders, self.pictures)
            for block, samples in infer(*problem.arrays(chain), grid, anchors, self.pictures):
                waiting.append(samples)
                end = min(chain.start + block.stop, chain.stop)
                if end - done >= _CONDENSED_AT_ONCE or end == len(problem.episodes):
                    episodes, companions = problem.episodes[done:end], problem.companions[done:end]
                    parts.append(
                        condense(Samples.joined(waiting, companions.device.shape[1]), episodes, companions, anchors)
                    )
                    waiting, done = [], end
        return Hypotheses(*(pl.concat(tables) for tables in zip(*parts, strict=True)))

    def _describe(self, problem: Problem, found: Hypotheses, undecided: pl.Expr, count: int, reach_s: float) -> int:
        """Describes `count` bursts of the `undecided` episodes, and anchors for them. Returns how many were new."""
        anchors = self.lenders.anchors
        at = evenly_spaced(np.flatnonzero(helpful(problem, found, undecided, anchors, self.pictures)), count)
        return self.pictures.describe(with_anchors(problem.bursts[at], found, anchors, count, reach_s))

    def _with_far(self, bursts: pl.DataFrame, far: frozenset[int], alone: pl.Expr | None = None) -> Problem:
        """With the companions at the `far` hours too."""
        return Problem.of(bursts, self.lenders, [hour * HOUR_S for hour in far if hour - 1 not in far], alone)

    def _far(self, problem: Problem, bursts: Bursts) -> frozenset[int]:
        """The hours beyond the near ones at which these bursts might fit."""
        devices = self.lenders.open_to(*problem.table.select("user", "device").row(0))
        return frozenset(far_hours(bursts, self.lenders.anchors, devices, self.pictures)) - NEAR_HOURS


def _unexplained(problem: Problem, found: Hypotheses) -> Bursts:
    """The bursts of the largest spell that no companion accounts for; all of them, for a chain that is adrift."""
    lost = (found.main["related"] < 0.5).gather(problem.table["episode"]) | problem.table["adrift"]
    spell = problem.table["spell"]
    return problem.bursts[(lost & spell.is_in(spell.filter(lost).mode().sort().head(1).implode())).to_numpy()]


def _jumps(problem: Problem, found: Hypotheses) -> pl.Series:
    """The episodes before which the error changes during an outing, and so perhaps in the middle of an episode."""
    jumps = found.main.select((pl.col("offset_s").diff().abs() > _JUMP_S) & (pl.col("related") > 0.9)).to_series()
    return (jumps & (problem.episodes["pause"] < OUTING_GAP_S)).fill_null(False)
