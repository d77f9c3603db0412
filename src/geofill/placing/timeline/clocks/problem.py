"""Chains of episodes with their companions, ready for inference."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from geofill.placing.timeline.clocks.bursts import Bursts, in_episodes
from geofill.placing.timeline.clocks.companions import Companions, Lenders


@dataclass(frozen=True)
class Problem:
    table: pl.DataFrame
    """The bursts, with an `episode` that counts from 0."""
    bursts: Bursts
    episodes: pl.DataFrame
    companions: Companions

    @classmethod
    def of(
        cls, table: pl.DataFrame, lenders: Lenders, far_s: Iterable[float] = (), alone: pl.Expr | None = None
    ) -> Problem:
        table = in_episodes(table, alone)
        first = table["episode"].search_sorted(table["episode"].unique(maintain_order=True), "left")
        middle = table["seconds"].gather((first + first.shift(-1, fill_value=len(table))) // 2)
        episodes = table[first].with_columns(middle=middle)
        return cls(table, Bursts.of(table), episodes, lenders.choose(episodes, far_s))

    def chains(self) -> list[tuple[int, slice]]:
        """Each chain's number and episodes."""
        chain = self.episodes["chain"].to_numpy()
        edges = [0, *(np.flatnonzero(chain[1:] != chain[:-1]) + 1).tolist(), len(chain)]
        return [(int(chain[start]), slice(start, end)) for start, end in pairwise(edges)]

    def arrays(self, episodes: slice) -> tuple[pl.DataFrame, Bursts, Companions]:
        """Those episodes, their bursts numbered from 0, and the slots that they use."""
        bursts, companions = self.bursts[self._bursts_of(episodes)], self.companions[episodes]
        slots = max(int((companions.device >= 0).sum(axis=1).max()), 1)
        return self.episodes[episodes], replace(bursts, episode=bursts.episode - episodes.start), companions[:, :slots]

    def __getitem__(self, episodes: slice) -> Problem:
        renumbered = pl.col("episode") - episodes.start
        some, bursts, companions = self.arrays(episodes)
        return Problem(
            self.table[self._bursts_of(episodes)].with_columns(renumbered),
            bursts,
            some.with_columns(renumbered),
            companions,
        )

    def _bursts_of(self, episodes: slice) -> slice:
        return slice(*np.searchsorted(self.bursts.episode, [episodes.start, episodes.stop]).tolist())
