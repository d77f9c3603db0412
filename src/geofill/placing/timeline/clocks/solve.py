"""Solves chains of episodes: on a grid of errors where the clock is in doubt, describing pictures while that helps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows, evenly_spaced
from geofill.placing.timeline.clocks.bursts import Bursts, in_episodes
from geofill.placing.timeline.clocks.companions import Candidates, Companions, Role
from geofill.placing.timeline.clocks.far_search import far_hours
from geofill.placing.timeline.clocks.grid import NEAR_HOURS, Grid
from geofill.placing.timeline.clocks.hypotheses import Hypotheses, condense
from geofill.placing.timeline.clocks.inference import infer
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.prior import ZONES_S
from geofill.text.times import HOUR_S

_TRACK_STEP_S, _PICTURE_STEP_S = 10, 30
_ROUNDS = (60, 500)
"""How many bursts are described in each round, with up to three times as many of their companions'."""
_FEWEST_FOR_A_DATE = 8  # bursts; fewer cannot prove a wrong date against a companion that also has pictures on theirs
_JUMP_S = 900
_IN_DOUBT = (pl.col("together") < 0.95) | (pl.col("doubt_s") > 2 * _PICTURE_STEP_S)
_COMPARABLE = (pl.col("role") < Role.APART) & ~pl.col("on_track")


@dataclass(frozen=True)
class Problem:
    """Some chains, ready for inference."""

    table: pl.DataFrame
    """The bursts, with an `episode` that counts from 0."""
    bursts: Bursts
    episodes: pl.DataFrame
    companions: Companions

    @classmethod
    def of(
        cls, table: pl.DataFrame, candidates: Candidates, far_s: Iterable[float] = (), alone: pl.Expr | None = None
    ) -> Problem:
        table = in_episodes(table, alone)
        first = table["episode"].search_sorted(table["episode"].unique(maintain_order=True), "left")
        middle = table["seconds"].gather((first + first.shift(-1, fill_value=len(table))) // 2)
        episodes = table[first].with_columns(middle=middle)
        return cls(table, Bursts.of(table), episodes, candidates.choose(episodes, far_s))


@dataclass(frozen=True)
class Solver:
    candidates: Candidates
    pictures: Pictures

    def known_clocks(self, bursts: pl.DataFrame) -> tuple[pl.DataFrame, Hypotheses]:
        """Finds only the companions, for any number of chains at once. Returns the bursts with their `episode`."""
        problem = Problem.of(bursts, self.candidates)
        found = self._infer(problem, Grid())
        undecided = pl.col("together").is_between(0.05, 0.95) & (pl.col("gap_s") < HOUR_S / 2)
        if self._describe(problem, found, undecided, _ROUNDS[-1], 0):
            found = self._infer(problem, Grid())
        return problem.table, found

    def unknown_clock(self, bursts: pl.DataFrame) -> tuple[pl.DataFrame, Hypotheses]:
        """The same for one chain, with its error."""
        problem, far = Problem.of(bursts, self.candidates), frozenset[int]()
        adrift = bool(bursts["adrift"][0])
        far = self._far(problem, problem.bursts) if adrift else far
        problem = self._with_far(bursts, far) if far else problem
        found = self._infer(problem, self._grid(problem, far))
        for count in _ROUNDS:
            lost = self._unexplained(problem, found)
            anywhere = adrift or (count == _ROUNDS[-1] and len(lost) >= _FEWEST_FOR_A_DATE)
            described = self._describe(problem, found, _IN_DOUBT, count, np.inf if anywhere else ZONES_S)
            pictured = self.pictures.known[lost.rows].any()
            wider = self._far(problem, lost) if anywhere and pictured and (described or not adrift) else far
            if described or wider != far:
                problem, far = (self._with_far(bursts, wider) if wider != far else problem), wider
                found = self._infer(problem, self._grid(problem, far))
        # A clock may have been set in the middle of an episode.
        jumps = found.main.select((pl.col("offset_s").diff().abs() > _JUMP_S) & (pl.col("related") > 0.5)).to_series()
        jumps &= problem.episodes["pause"] < 3 * HOUR_S
        if jumps.any():
            around = (jumps | jumps.shift(-1)).fill_null(False).gather(problem.table["episode"])
            problem = self._with_far(bursts.with_columns(alone=around), far, pl.col("alone"))
            found = self._infer(problem, self._grid(problem, far))
        return problem.table.drop("alone", strict=False), found

    def _infer(self, problem: Problem, grid: Grid) -> Hypotheses:
        anchors, episodes, companions = self.candidates.anchors, problem.episodes, problem.companions
        blocks = infer(episodes, problem.bursts, companions, grid, anchors, self.pictures)
        parts = [condense(samples, episodes[block], companions[block], anchors) for block, samples in blocks]
        return Hypotheses(*(pl.concat(tables) for tables in zip(*parts, strict=True)))

    def _with_far(self, bursts: pl.DataFrame, far: frozenset[int], alone: pl.Expr | None = None) -> Problem:
        return Problem.of(bursts, self.candidates, [hour * HOUR_S for hour in far if hour - 1 not in far], alone)

    def _grid(self, problem: Problem, far: frozenset[int]) -> Grid:
        anchors, share = self.candidates.anchors, problem.table["share"][0]
        tracked = np.isin(problem.companions.device, anchors.tracks).any()
        grid = Grid(NEAR_HOURS | far, _TRACK_STEP_S if tracked else _PICTURE_STEP_S, share)
        if not far:
            return grid
        # The bursts could lie on any half day on which a companion has anchors.
        times = anchors.index.seconds[np.isin(anchors.index.groups, self._lenders(problem))]
        return replace(grid, possible_hours=12 * len(np.unique(times // (12 * HOUR_S))))

    def _lenders(self, problem: Problem) -> Rows:
        user, device = problem.table.select("user", "device").row(0)
        own = self.candidates.anchors.bursts.filter(pl.col("user") == user, pl.col("device") != device)
        return np.concatenate([own["device"].unique().to_numpy(), self.candidates.anchors.tracks])

    def _far(self, problem: Problem, bursts: Bursts) -> frozenset[int]:
        return frozenset(far_hours(bursts, self.candidates.anchors, self._lenders(problem), self.pictures)) - NEAR_HOURS

    def _unexplained(self, problem: Problem, found: Hypotheses) -> Bursts:
        """The bursts of the largest spell that no companion accounts for; all of them, for a chain that is adrift."""
        lost = (found.main["related"] < 0.5).gather(problem.table["episode"]) | problem.table["adrift"]
        spell = problem.table["spell"]
        return problem.bursts[(lost & spell.is_in(spell.filter(lost).mode().sort().head(1).implode())).to_numpy()]

    def _describe(self, problem: Problem, found: Hypotheses, undecided: pl.Expr, count: int, reach_s: float) -> int:
        """A sample of the undecided bursts, their neighbours as things stand, and other anchors within `reach_s`."""
        anchors, pictures, bursts = self.candidates.anchors, self.pictures, problem.bursts
        main = found.main.with_columns(on_track=pl.col("companion").is_in(anchors.tracks))
        wanted = main.select(undecided & _COMPARABLE).to_series().to_numpy()[bursts.episode]
        wanted &= pictures.possible[bursts.rows] & (bursts.weight > 0) & np.isnan(bursts.points[:, 0])
        if not wanted.any():
            return 0
        sample = bursts[evenly_spaced(np.flatnonzero(wanted), count)]
        companion, offset_s = (main[name].to_numpy()[sample.episode] for name in ("companion", "offset_s"))
        around = anchors.pictures.around(companion, sample.seconds + offset_s)
        others = evenly_spaced(
            self._within(companion, sample.seconds, reach_s), max(len(sample), count) * (reach_s > 0)
        )
        return pictures.describe(np.r_[sample.rows, anchors.rows[np.r_[around.before, around.after, others]]])

    def _within(self, devices: Rows, seconds: Floats, reach_s: float) -> Rows:
        index = self.candidates.anchors.pictures
        first, last = (index.following(devices, seconds + shift) for shift in (-reach_s, reach_s))
        edges = np.bincount(first, minlength=len(index) + 1) - np.bincount(last, minlength=len(index) + 1)
        return np.flatnonzero(np.cumsum(edges))
