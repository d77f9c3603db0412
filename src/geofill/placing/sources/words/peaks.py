"""The few spots around which a word is used, and how closely."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, points_of, to_degrees
from geofill.gazetteer.spelling import Words
from geofill.placing.sources.words.threads import in_threads
from geofill.placing.sources.words.votes import ANY_WORD, CELL_BITS, Votes, cells, opens

RADII_M = np.array([100, 1_000, 10_000, 100_000, 1_000_000], np.float32)
PEAKS = 3

_SUMMED_CELLS = (2, 6, 10, 14, 18, 22)  # low bits dropped: cells of 76 m to 78 km
_CROWD_CELLS = (6, 14, 22, 28)  # 300 m to 600 km
_VOTES_AT_ONCE = 100_000

_Summary = tuple[Matrix, Matrix, Matrix, NDArray[np.int32], Matrix]


def nearness(squared_m: Matrix, radius_m: Matrix | float) -> Matrix:
    """A soft "within the radius": 1 at no distance, 1/2 at the radius."""
    return np.asarray(radius_m**2 / (radius_m**2 + squared_m), np.float32)


class Busyness:
    """Where pictures are taken at all: a word that is used only where everything is says little."""

    def __init__(self, votes: Votes) -> None:
        spots = votes.spots[votes.spot[: np.searchsorted(votes.words, ANY_WORD, "right")]]
        spots = spots.select("cell", mass=1 / pl.len().over("voter")).sort("cell")
        self._cells, self._sums = spots["cell"].to_numpy(), np.r_[0, spots["mass"].to_numpy().cumsum()]
        self.voters = float(self._sums[-1])
        in_widest = np.diff(self._sums[np.r_[np.flatnonzero(opens(self._cells >> _CROWD_CELLS[-1])), len(self._cells)]])
        self.roaming = float(in_widest[in_widest < 1.5].sum() / self.voters) if self.voters else 1.0
        """The share of voters who are alone in their part of the world: how often the next one breaks new ground."""

    def around(self, points: Matrix) -> Matrix:
        """The share of the voters in the cell of each point, at several sizes."""
        distinct, back = np.unique(
            cells(*to_degrees(points.astype(np.float64))) >> _CROWD_CELLS[0], return_inverse=True
        )
        shares = []
        for bits in _CROWD_CELLS:
            cell = distinct << _CROWD_CELLS[0] >> bits
            low, high = (self._sums[np.searchsorted(self._cells, edge << bits)] for edge in (cell, cell + 1))
            shares.append((high - low) / max(self.voters, 1))
        return np.stack(shares, axis=1).astype(np.float32)[back]


@dataclass(frozen=True)
class Terms:
    """Words that have just the same votes are one term: a repeated sentence is not many pieces of evidence."""

    words: Words
    """Sorted, and shortened."""
    term: Rows
    """Of each word. The other arrays have a row for each term, and then one for each of its peaks."""
    voters: Matrix
    votes: Matrix
    points: Matrix
    anchors: NDArray[np.int32]
    """The row of the item at the peak; -1 if that is in an index, -2 if there is no such peak."""
    shares: Matrix
    """Of its voters, within each of `RADII_M`."""

    @classmethod
    def of(cls, votes: Votes) -> Self:
        starts = np.flatnonzero(opens(votes.words))
        sizes = np.diff(starts, append=len(votes.words))
        starts, sizes = starts[votes.words[starts] != ANY_WORD], sizes[votes.words[starts] != ANY_WORD]
        tickets = np.random.default_rng(0).integers(2**64, size=len(votes.spots), dtype=np.uint64)
        signatures = np.add.reduceat(tickets[votes.spot], starts)
        _, first, term = np.unique(signatures, return_index=True, return_inverse=True)
        spots = _Spots(votes.spots)

        def summarise(part: Rows) -> _Summary:
            size = sizes[part]
            return _peaks(
                spots, votes.spot[np.repeat(starts[part] + size - size.cumsum(), size) + np.arange(size.sum())], size
            )

        parts = np.split(first, np.flatnonzero(np.diff(sizes[first].cumsum() // _VOTES_AT_ONCE)) + 1)
        columns = zip(*in_threads(summarise, parts), strict=True)
        return cls(votes.words[starts], term, *map(np.concatenate, columns))


class _Spots:
    def __init__(self, spots: pl.DataFrame) -> None:
        self.voter, self.cell = spots["voter"].to_numpy(), spots["cell"].to_numpy()
        self.row = spots["row"].fill_null(-1).cast(pl.Int32).to_numpy()
        self.metres = (points_of(spots).T * EARTH_RADIUS_M).astype(np.float32, order="C")


def _peaks(spots: _Spots, spot: NDArray[np.int32], sizes: Rows) -> _Summary:
    """`spot` holds the votes of one term after another, by voter."""
    count, starts = len(sizes), sizes.cumsum() - sizes
    term = np.repeat(np.arange(count, dtype=np.uint64), sizes)
    of_voter = np.diff(np.flatnonzero(opens(term, spots.voter[spot])), append=len(spot))
    key = term << CELL_BITS | spots.cell[spot]
    order = np.argsort(key)
    key, spot, mass = key[order], spot[order], np.repeat(1 / of_voter.astype(np.float32), of_voter)[order]
    voters, where = np.add.reduceat(mass, starts), spots.metres[:, spot]

    # The sum over cells of every size is highest where the expected logarithm of the error is least.
    height = np.zeros(len(spot), np.float32)
    for bits in _SUMMED_CELLS:
        edges = np.flatnonzero(opens(key >> bits))
        height += np.repeat(np.add.reduceat(mass, edges), np.diff(edges, append=len(spot)))

    points = np.zeros((count, PEAKS, 3), np.float32)
    anchors = np.full((count, PEAKS), -2, np.int32)
    shares = np.zeros((count, PEAKS, len(RADII_M)), np.float32)
    for peak in range(PEAKS):
        highest = np.maximum.reduceat(height, starts)
        top = np.maximum.reduceat(np.where(height == np.repeat(highest, sizes), np.arange(len(spot)), 0), starts)
        offsets = where - np.repeat(where[:, top], sizes, axis=1)
        pull = mass * nearness(_squared(offsets), 80.0) ** 2
        shift = np.add.reduceat(offsets * pull, starts, axis=1) / np.add.reduceat(pull, starts)
        squared = _squared(offsets - np.repeat(shift, sizes, axis=1))
        points[:, peak] = (where[:, top] + shift).T / EARTH_RADIUS_M
        anchors[:, peak] = np.where(highest > 0, spots.row[spot[top]], -2)
        shares[:, peak] = (np.add.reduceat(mass * nearness(squared, RADII_M[:, None]), starts, axis=1) / voters).T
        height *= (np.log(squared / 150**2 + 1e-9) / 8).clip(0, 1)
    return voters, sizes.astype(np.float32), points, anchors, shares


def _squared(offsets: Matrix) -> Matrix:
    return np.asarray(np.einsum("ij,ij->j", offsets, offsets), np.float32)
