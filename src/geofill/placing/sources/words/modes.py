"""The few spots around which a word is used, and how closely."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, points_of, to_degrees
from geofill.gazetteer.spelling import Words
from geofill.placing.sources.words.counts import ANY_WORD, CELL_BITS, WordCounts, cells, run_starts
from geofill.runtime.threads import in_threads

RADII_M = np.array([100, 1_000, 10_000, 100_000, 1_000_000], np.float32)
SHARE_RADII_M = np.array([100, 300, 1_000, 3_000, 10_000, 100_000, 1_000_000], np.float32)
MODES = 3
NO_MODE = -2

_SUMMED_CELLS = (2, 6, 10, 14, 18, 22)  # low bits dropped: cells of 76 m to 78 km
_BACKGROUND_CELLS = (6, 14, 22, 28, 10, 18)  # 300 m to 600 km
_USES_AT_ONCE = 100_000

_Summary = tuple[Matrix, Matrix, Matrix, NDArray[np.int32], Matrix]


def nearness(squared_m: Matrix, radius_m: Matrix | float) -> Matrix:
    """A soft "within the radius": 1 at no distance, 1/2 at the radius."""
    return np.asarray(radius_m**2 / (radius_m**2 + squared_m), np.float32)


class Background:
    """The background distribution, of all pictures: a word that is used only where everything is says little."""

    def __init__(self, counts: WordCounts) -> None:
        spots = counts.spots[counts.spot[: np.searchsorted(counts.words, ANY_WORD, "right")]]
        spots = spots.select("cell", mass=1 / pl.len().over("author")).sort("cell")
        self._cells, self._sums = spots["cell"].to_numpy(), np.r_[0, spots["mass"].to_numpy().cumsum()]
        self.authors = float(self._sums[-1])
        in_widest = np.diff(
            self._sums[np.r_[np.flatnonzero(run_starts(self._cells >> _BACKGROUND_CELLS[3])), len(self._cells)]]
        )
        self.novelty = float(in_widest[in_widest < 1.5].sum() / self.authors) if self.authors else 1.0
        """The share of authors who are alone in their part of the world: how often the next one breaks new ground."""

    def around(self, points: Matrix) -> Matrix:
        """The share of the authors in the cell of each point, at several sizes."""
        distinct, back = np.unique(
            cells(*to_degrees(points.astype(np.float64))) >> _BACKGROUND_CELLS[0], return_inverse=True
        )
        shares = []
        for bits in _BACKGROUND_CELLS:
            cell = distinct << _BACKGROUND_CELLS[0] >> bits
            low, high = (self._sums[np.searchsorted(self._cells, edge << bits)] for edge in (cell, cell + 1))
            shares.append((high - low) / max(self.authors, 1))
        return np.stack(shares, axis=1).astype(np.float32)[back]


@dataclass(frozen=True)
class Terms:
    """Words that have just the same uses are one term: a repeated sentence is not many pieces of evidence."""

    words: Words
    """Sorted, and shortened."""
    term: Rows
    """Of each word. The other arrays have a row for each term, and then one for each of its modes."""
    authors: Matrix
    uses: Matrix
    points: Matrix
    anchors: NDArray[np.int32]
    """The row of the item at the mode; -1 if that is in an index, `NO_MODE` if there is no such mode."""
    shares: Matrix
    """Of its authors, within each of `SHARE_RADII_M`."""

    @classmethod
    def of(cls, counts: WordCounts) -> Self:
        starts = np.flatnonzero(run_starts(counts.words))
        sizes = np.diff(starts, append=len(counts.words))
        starts, sizes = starts[counts.words[starts] != ANY_WORD], sizes[counts.words[starts] != ANY_WORD]
        hashes = np.random.default_rng(0).integers(2**64, size=len(counts.spots), dtype=np.uint64)
        signatures = np.add.reduceat(hashes[counts.spot], starts)
        _, first, term = np.unique(signatures, return_index=True, return_inverse=True)
        spots = _Spots(counts.spots)

        def summarise(part: Rows) -> _Summary:
            size = sizes[part]
            return _modes(
                spots, counts.spot[np.repeat(starts[part] + size - size.cumsum(), size) + np.arange(size.sum())], size
            )

        parts = np.split(first, np.flatnonzero(np.diff(sizes[first].cumsum() // _USES_AT_ONCE)) + 1)
        columns = zip(*in_threads(summarise, parts), strict=True)
        return cls(counts.words[starts], term, *map(np.concatenate, columns))


class _Spots:
    def __init__(self, spots: pl.DataFrame) -> None:
        self.author, self.cell = spots["author"].to_numpy(), spots["cell"].to_numpy()
        self.row = spots["row"].fill_null(-1).cast(pl.Int32).to_numpy()
        self.metres = (points_of(spots).T * EARTH_RADIUS_M).astype(np.float32, order="C")


def _modes(spots: _Spots, spot: NDArray[np.int32], sizes: Rows) -> _Summary:
    """`spot` holds the uses of one term after another, by author."""
    count, starts = len(sizes), sizes.cumsum() - sizes
    term = np.repeat(np.arange(count, dtype=np.uint64), sizes)
    of_author = np.diff(np.flatnonzero(run_starts(term, spots.author[spot])), append=len(spot))
    key = term << CELL_BITS | spots.cell[spot]
    order = np.argsort(key)
    key, spot, mass = key[order], spot[order], np.repeat(1 / of_author.astype(np.float32), of_author)[order]
    authors, where = np.add.reduceat(mass, starts), spots.metres[:, spot]

    # The sum over cells of every size is highest where the expected logarithm of the error is least.
    height = np.zeros(len(spot), np.float32)
    for bits in _SUMMED_CELLS:
        edges = np.flatnonzero(run_starts(key >> bits))
        height += np.repeat(np.add.reduceat(mass, edges), np.diff(edges, append=len(spot)))

    points = np.zeros((count, MODES, 3), np.float32)
    anchors = np.full((count, MODES), NO_MODE, np.int32)
    shares = np.zeros((count, MODES, len(SHARE_RADII_M)), np.float32)
    for mode in range(MODES):
        highest = np.maximum.reduceat(height, starts)
        top = np.maximum.reduceat(np.where(height == np.repeat(highest, sizes), np.arange(len(spot)), 0), starts)
        offsets = where - np.repeat(where[:, top], sizes, axis=1)
        pull = mass * nearness(_squared(offsets), 80.0) ** 2
        shift = np.add.reduceat(offsets * pull, starts, axis=1) / np.add.reduceat(pull, starts)
        squared = _squared(offsets - np.repeat(shift, sizes, axis=1))
        points[:, mode] = (where[:, top] + shift).T / EARTH_RADIUS_M
        anchors[:, mode] = np.where(highest > 0, spots.row[spot[top]], NO_MODE)
        shares[:, mode] = (
            np.add.reduceat(mass * nearness(squared, SHARE_RADII_M[:, None]), starts, axis=1) / authors
        ).T
        height *= (np.log(squared / 150**2 + 1e-9) / 8).clip(0, 1)
    return authors, sizes.astype(np.float32), points, anchors, shares


def _squared(offsets: Matrix) -> Matrix:
    return np.asarray(np.einsum("ij,ij->j", offsets, offsets), np.float32)
