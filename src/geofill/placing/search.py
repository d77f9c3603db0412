"""Exact nearest-neighbour search, a block at a time, so that memory does not grow with queries times reference."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.placing.comparing.kernels import Measure, Scorer, kernel_for
from geofill.runtime.progress import progress

Allowed = Callable[[slice, slice], Mask]
"""Given a range of queries and a range of reference rows, says which pairs may match."""
Keys = NDArray[np.int64]
"""A likeness in the upper 32 bits and a row in the lower, so that one sort orders by likeness, then earlier row."""

_QUERY_BLOCK = 512
_REFERENCE_BLOCK = 2048
_NO_MATCH = np.iinfo(np.int64).max
_ROW_BITS = 0xFFFFFFFF


class Matches(NamedTuple):
    rows: Rows
    """For each query, `k` rows of the reference, best first; -1 where there are no more."""
    scores: Matrix
    """The dot product, the distance, or the share of the query's histogram that is matched; NaN beside -1."""


def nearest(
    queries: Matrix,
    reference: Matrix,
    k: int,
    measure: Measure = "dot",
    groups: tuple[Rows, Rows] | None = None,
    allowed: Allowed | None = None,
    quiet: bool = False,
) -> Matches:
    """The `k` best rows for each query; of equal ones, the earlier.

    A vector of NaN matches nothing, and neither do histograms with no bin in common. `groups` gives a number to each
    query and to each reference row: a query never matches a row with its own number.
    """
    queries = np.ascontiguousarray(queries, np.float32)
    kernel = kernel_for(queries, reference, measure)
    best = np.full((len(queries), k), _NO_MATCH)

    def compare(likeness_to: Scorer, block: slice, some: slice) -> None:
        likeness = likeness_to(kernel.queries[some])
        if groups is not None:
            likeness[groups[0][some, None] == groups[1][block]] = -np.inf
        if allowed is not None:
            likeness[~allowed(some, block)] = -np.inf
        _keep_best(best[some], likeness, block.start)

    bar = nullcontext(lambda _: None) if quiet else progress("Comparing", len(reference))
    with bar as advance, ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        spread = pool.map if kernel.one_thread else map
        for block in _blocks(len(reference), _REFERENCE_BLOCK):
            vectors = np.ascontiguousarray(reference[block], np.float32)
            list(spread(partial(compare, kernel.against(vectors), block), _blocks(len(queries), _QUERY_BLOCK)))
            advance(len(vectors))
    return _matches(best, queries, reference, measure)


def _blocks(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _keep_best(best: Keys, likeness: Matrix, first_row: int) -> None:
    """Merges a block into `best`. Once a list is full, few scores beat its worst, and only those are sorted."""
    k, width = best.shape[1], likeness.shape[1]
    better = likeness > _likeness_of(best[:, -1:])
    if width > 2 * k and np.count_nonzero(better) > 4 * best.size:
        better &= likeness >= np.partition(np.fmax(likeness, -np.inf), -k, axis=1)[:, -k, None]
    hits = np.flatnonzero(better)
    query, column = np.divmod(hits, width)
    counts = np.bincount(query, minlength=len(best))
    merged = np.full((len(best), k + counts.max()), _NO_MATCH)
    merged[:, :k] = best
    slot = k + np.arange(len(hits)) - (np.cumsum(counts) - counts)[query]
    merged[query, slot] = _keys(likeness.ravel()[hits], first_row + column)
    merged.sort(axis=1)
    best[:] = merged[:, :k]


def _keys(likeness: Matrix, rows: Rows) -> Keys:
    return _in_float_order((np.float32(0) - likeness).view(np.int32)).astype(np.int64) << 32 | rows


def _likeness_of(keys: Keys) -> Matrix:
    likeness = np.float32(0) - _in_float_order((keys >> 32).astype(np.int32)).view(np.float32)
    return np.where(keys == _NO_MATCH, np.float32(-np.inf), likeness)


def _in_float_order(bits: NDArray[np.int32]) -> NDArray[np.int32]:
    """Makes the bits of floats sort as the floats do. It is its own inverse."""
    return np.asarray(bits ^ (bits >> 31 & 0x7FFFFFFF))


def _matches(best: Keys, queries: Matrix, reference: Matrix, measure: Measure) -> Matches:
    found, scores = (best != _NO_MATCH) & ~np.isnan(queries[:, :1]), _likeness_of(best)
    if measure == "intersection":
        found &= scores > 0
        scores = np.minimum(scores / np.fmax(queries.sum(axis=1, keepdims=True), np.float32(1e-30)), np.float32(1))
    elif measure in ("l1", "l2"):
        # The kernels lose digits between close vectors, so the few that are left are measured directly.
        query, place = np.nonzero(found)
        for pairs in _blocks(len(query), _QUERY_BLOCK):
            some = query[pairs], place[pairs]
            step = queries[some[0]] - reference[best[some] & _ROW_BITS]
            scores[some] = np.linalg.norm(step, ord=1 if measure == "l1" else 2, axis=1)
        best = np.sort(np.where(found, _keys(-scores, best & _ROW_BITS), _NO_MATCH), axis=1)
        scores = np.float32(0) - _likeness_of(best)
    return Matches(np.where(found, best & _ROW_BITS, -1), np.where(found, scores, np.float32(np.nan)))
