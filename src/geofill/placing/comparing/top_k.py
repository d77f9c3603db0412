"""Keeps each query's best rows while blocks of scores go by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from geofill.core.arrays import Mask, Matrix, Rows

Keys = NDArray[np.int64]
"""A likeness in the upper 32 bits and a row in the lower, so that one sort orders by likeness, then earlier row."""

NO_MATCH = np.iinfo(np.int64).max
ROW_BITS = 0xFFFFFFFF


class TopK:
    """Once a list is full, few scores beat its worst. Those are put aside, and sorted in when there are enough."""

    def __init__(self, queries: int, k: int) -> None:
        self._best = np.full((queries, k), NO_MATCH)
        self._worst = likeness_of(self._best[:, -1:])
        self._aside: list[tuple[Rows, Rows, Matrix]] = []

    def add(self, likeness: NDArray[Any], first_row: int, allowed: Mask | None) -> None:
        """Takes a block of (queries, rows), in float32 or int32. Blocks come in the order of their rows."""
        k, width = self._best.shape[1], likeness.shape[1]
        worst = self._worst if likeness.dtype == np.float32 else self._worst.clip(-(2**31)).astype(np.int32)
        with np.errstate():
            np.setbufsize(16)  # with its usual buffer, NumPy spends half of the time spreading `worst` over it
            better = likeness > worst
        if allowed is not None:
            better &= allowed
        if width > 2 * k and np.count_nonzero(better) > 4 * self._best.size:
            better &= likeness >= np.partition(np.where(better, likeness, worst), -k, axis=1)[:, -k, None]
        hits = np.flatnonzero(better)
        query = hits // width
        self._aside.append((query, hits - query * width + first_row, likeness.take(hits).astype(np.float32)))
        if sum(len(query) for query, _, _ in self._aside) >= self._best.size:
            self._worst = likeness_of(self.best()[:, -1:])

    def best(self) -> Keys:
        """(queries, k), best first."""
        if self._aside:
            query, rows, likeness = map(np.concatenate, zip(*self._aside, strict=True))
            (queries, k), order = self._best.shape, np.argsort(query, kind="stable")
            query, counts = query[order], np.bincount(query, minlength=queries)
            merged = np.hstack([self._best, np.full((queries, counts.max()), NO_MATCH)])
            merged[query, k + np.arange(len(query)) - (np.cumsum(counts) - counts)[query]] = keys_of(likeness, rows)[
                order
            ]
            self._best, self._aside = np.sort(merged, axis=1)[:, :k], []
        return self._best


def keys_of(likeness: Matrix, rows: Rows) -> Keys:
    return _in_float_order((np.float32(0) - likeness).view(np.int32)).astype(np.int64) << 32 | rows


def likeness_of(keys: Keys) -> Matrix:
    likeness = np.float32(0) - _in_float_order((keys >> 32).astype(np.int32)).view(np.float32)
    return np.where(keys == NO_MATCH, np.float32(-np.inf), likeness)


def _in_float_order(bits: NDArray[np.int32]) -> NDArray[np.int32]:
    """Makes the bits of floats sort as the floats do. It is its own inverse."""
    return np.asarray(bits ^ (bits >> 31 & 0x7FFFFFFF))
