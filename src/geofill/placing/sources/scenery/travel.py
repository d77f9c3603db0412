"""How someone moves between places: a mixture of moves of several lengths, weighted by the time that passed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.core.geo import metres_between
from geofill.placing.sources.scenery.places import Places

GAPS_S = np.array([60, 1200, 3 * 3600, 86_400, 4 * 86_400, 30 * 86_400, 365 * 86_400])
"""The gaps in time for which the moves' weights are fitted."""

CLUSTER_RADII_M = {"locality": 15_000, "district": 120_000, "zone": 400_000}
"""Columns of the table of places. Each gives a place the row of the one at the centre of its cluster."""

MOVES = ("stay", "locality", "district", "zone", "country", "anywhere")


@dataclass(frozen=True)
class Move:
    """A transition between clusters of places. It is symmetric, and leaves the prior unchanged."""

    cluster: Rows
    """Of each place."""
    kernel: Matrix
    """Between each two clusters, or within each if it has one axis."""

    @classmethod
    def within(cls, labels: Rows, places: Places) -> Self:
        cluster = np.unique(labels, return_inverse=True)[1]
        return cls(cluster, (1 / np.bincount(cluster, places.prior)).astype(np.float32))

    @classmethod
    def between(cls, centres: Rows, spread_m: float, places: Places) -> Self:
        used, cluster = np.unique(centres, return_inverse=True)
        apart = metres_between(places.points[used, None], places.points[used])
        kernel = (1 / (1 + (apart / spread_m) ** 2) ** 3).astype(np.float32)
        mass = np.bincount(cluster, places.prior).astype(np.float32)
        # Sinkhorn's balancing.
        scale = np.ones(len(used), np.float32)
        for _ in range(30):
            scale = np.sqrt(scale / (kernel @ (scale * mass)))
        return cls(cluster, kernel * np.outer(scale, scale))

    def ratio(self, belief: Matrix) -> Matrix:
        """The belief after this move, divided by the prior."""
        mass = np.bincount(self.cluster, belief).astype(np.float32)
        return np.asarray((self.kernel @ mass if self.kernel.ndim == 2 else self.kernel * mass)[self.cluster])


class Travel:
    def __init__(self, places: Places) -> None:
        def labels(column: str) -> Rows:
            return places.table[column].to_numpy().astype(np.int64)

        self.prior = places.prior
        self._moves = [
            Move.within(labels("locality"), places),
            *(Move.between(labels(name), 2 * CLUSTER_RADII_M[name], places) for name in ("district", "zone")),
            Move.within(places.table["country"].rank("dense").to_numpy().astype(np.int64), places),
        ]

    def ratios(self, belief: Matrix) -> Matrix:
        """(`MOVES`, places): the belief after each move, divided by the prior."""
        anywhere = np.full_like(belief, belief.sum())
        return np.stack([belief / self.prior, *(move.ratio(belief) for move in self._moves), anywhere])


def gap_shares(gaps_s: Floats) -> Matrix:
    """(gaps, `GAPS_S`): the weights of linear interpolation in the logarithm of the gap."""
    shares = [np.interp(np.log1p(gaps_s), np.log1p(GAPS_S), one) for one in np.eye(len(GAPS_S))]
    return np.stack(shares, axis=1, dtype=np.float32)
