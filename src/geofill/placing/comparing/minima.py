"""Histogram intersection of many rows with many: a matrix product with `min` in place of multiplication."""

import numpy as np

from geofill.core.arrays import Matrix
from geofill.runtime.compiled import compiled

_QUERIES_IN_CACHE = 16


def summed_minima(queries: Matrix, reference: Matrix) -> Matrix:
    sums = np.empty((len(queries), len(reference)), np.float32)
    for start in range(0, len(queries), _QUERIES_IN_CACHE):
        tile = slice(start, start + _QUERIES_IN_CACHE)
        _fill(queries[tile], reference, sums[tile])
    return sums


@compiled(any_order=True)
def _fill(queries: Matrix, reference: Matrix, sums: Matrix) -> None:
    # Four rows against two keep the sums in registers. The last row is repeated to fill a tile, so that every pair
    # is added up in the same order and equal rows tie exactly.
    last_query, last_row = len(queries) - 1, len(reference) - 1
    for x in range(0, len(reference), 2):
        y = min(x + 1, last_row)
        for a in range(0, len(queries), 4):
            b, c, d = min(a + 1, last_query), min(a + 2, last_query), min(a + 3, last_query)
            ax = bx = cx = dx = ay = by = cy = dy = np.float32(0)
            for column in range(queries.shape[1]):
                of_x, of_y = reference[x, column], reference[y, column]
                of_a, of_b, of_c, of_d = queries[a, column], queries[b, column], queries[c, column], queries[d, column]
                ax, ay = ax + min(of_a, of_x), ay + min(of_a, of_y)
                bx, by = bx + min(of_b, of_x), by + min(of_b, of_y)
                cx, cy = cx + min(of_c, of_x), cy + min(of_c, of_y)
                dx, dy = dx + min(of_d, of_x), dy + min(of_d, of_y)
            sums[a, x], sums[b, x], sums[c, x], sums[d, x] = ax, bx, cx, dx
            sums[a, y], sums[b, y], sums[c, y], sums[d, y] = ay, by, cy, dy
