"""Nearest-neighbour search, a block at a time, so that memory does not grow with queries times reference."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.placing.comparing.kernels import Measure, Scorer, kernel_for
from geofill.placing.comparing.top_k import NO_MATCH, ROW_BITS, Keys, TopK, keys_of, likeness_of
from geofill.runtime.progress import progress

Allowed = Callable[[slice, slice], Mask]
"""Given a range of queries and a range of reference rows, says which pairs may match."""

_QUERY_BLOCK = _REFERENCE_BLOCK = 1024
_RESCORED_BLOCK = 32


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
    allowed: Allowed | None = None,
    quiet: bool = False,
) -> Matches:
    """The `k` best rows for each query; of equal ones, the earlier.

    A vector of NaN matches nothing, and neither do histograms with no bin in common.
    """
    queries = np.ascontiguousarray(queries, np.float32)
    kernel = kernel_for(queries, reference, measure)
    query_blocks = _blocks(len(queries), _QUERY_BLOCK)
    lists = [TopK(len(queries[some]), k) for some in query_blocks]

    def compare(likeness_to: Scorer, block: slice, some: slice, top: TopK) -> None:
        top.add(likeness_to(kernel.queries[some]), block.start, allowed(some, block) if allowed else None)

    bar = nullcontext(lambda _: None) if quiet else progress("Comparing", len(reference))
    with bar as advance, ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        spread = pool.map if kernel.one_thread else map
        for block in _blocks(len(reference), _REFERENCE_BLOCK):
            vectors = np.ascontiguousarray(reference[block], np.float32)
            list(spread(partial(compare, kernel.against(vectors), block), query_blocks, lists))
            advance(len(vectors))
    best = np.vstack([np.empty((0, k), np.int64), *map(TopK.best, lists)])
    return _matches(best, queries, reference, measure)


def nearest_roughly(
    queries: Matrix,
    reference: Matrix,
    k: int,
    columns: slice = slice(None),
    allowed: Allowed | None = None,
    quiet: bool = False,
) -> Matches:
    """As `nearest` for unit vectors, in half the time. The scores are exact, but a close call may be missed.

    A first pass over these `columns`, rounded to bytes, picks the rows that are compared in full.
    """
    rows, scores = nearest(queries[:, columns], reference[:, columns], 2 * k, "rough", allowed=allowed, quiet=quiet)
    for some in _blocks(len(queries) if len(reference) else 0, _RESCORED_BLOCK):
        scores[some] = (reference[rows[some]] @ queries[some, :, None])[..., 0]
    missing = (rows < 0) | np.isnan(scores)
    rows[missing], scores[missing] = -1, np.nan
    best = np.lexsort((rows, -scores))[:, :k]
    return Matches(np.take_along_axis(rows, best, axis=1), np.take_along_axis(scores, best, axis=1))


def _blocks(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _matches(best: Keys, queries: Matrix, reference: Matrix, measure: Measure) -> Matches:
    found, scores = (best != NO_MATCH) & ~np.isnan(queries[:, :1]), likeness_of(best)
    if measure == "intersection":
        found &= scores > 0
        scores = np.minimum(scores / np.fmax(queries.sum(axis=1, keepdims=True), np.float32(1e-30)), np.float32(1))
    elif measure in ("l1", "l2"):
        # The kernels lose digits between close vectors, so the few that are left are measured directly.
        query, place = np.nonzero(found)
        for pairs in _blocks(len(query), _QUERY_BLOCK):
            some = query[pairs], place[pairs]
            step = queries[some[0]] - reference[best[some] & ROW_BITS]
            scores[some] = np.linalg.norm(step, ord=1 if measure == "l1" else 2, axis=1)
        best = np.sort(np.where(found, keys_of(-scores, best & ROW_BITS), NO_MATCH), axis=1)
        scores = np.float32(0) - likeness_of(best)
    return Matches(np.where(found, best & ROW_BITS, -1), np.where(found, scores, np.float32(np.nan)))
