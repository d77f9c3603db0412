"""Matrix products in 8-bit integers, on ONNX Runtime: several times as fast as floats, and exact for CEDD."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geofill.core.arrays import Matrix
from geofill.runtime.inference import open_session

Bytes = NDArray[np.uint8]

_ZERO = 128
_QUERY_LIMIT = 127
_REFERENCE_LIMIT = 63  # with more, processors without VNNI overflow while adding two products
_GRAPH = f"""
<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
products (uint8[n, d] queries, int8[d, m] block, float[m] scale, float[m] bias) => (float[n, m] sums)
<float one = {{1}}, uint8 zero = {{{_ZERO}}}>
{{ sums = com.microsoft.MatMulIntegerToFloat(queries, block, one, scale, zero, , bias) }}
"""


def fits(vectors: Matrix) -> bool:
    """Whether all the values are small whole numbers, or NaN."""
    blocks = (vectors[start : start + 512] for start in range(0, len(vectors), 512))
    return not any((np.abs(np.rint(block).clip(0, _REFERENCE_LIMIT) - block) > 0).any() for block in blocks)


def whole_queries(queries: Matrix) -> Bytes:
    return (_rounded(queries) + _ZERO).astype(np.uint8)


def rounded_queries(queries: Matrix) -> Bytes:
    return whole_queries(queries / _steps(queries, _QUERY_LIMIT)[:, None])


def whole_products(block: Matrix, bias: Matrix) -> Callable[[Bytes], Matrix]:
    return _products(block, np.ones(len(block), np.float32), bias)


def rough_products(block: Matrix) -> Callable[[Bytes], Matrix]:
    steps = _steps(block, _REFERENCE_LIMIT)
    return _products(block / steps[:, None], steps, np.zeros(len(block), np.float32))


def _steps(vectors: Matrix, limit: int) -> Matrix:
    return np.asarray(np.maximum(np.abs(vectors).max(axis=1), np.float32(1e-30)) / np.float32(limit))


def _rounded(vectors: Matrix) -> Matrix:
    """NaN becomes a number here. A missing row's scale or bias is NaN too, and keeps it from matching."""
    return np.asarray(np.rint(np.fmax(vectors, np.float32(-_QUERY_LIMIT))))


def _products(block: Matrix, scale: Matrix, bias: Matrix) -> Callable[[Bytes], Matrix]:
    session, levels = _session(), np.ascontiguousarray(_rounded(block).astype(np.int8).T)
    return lambda queries: session.run(None, {"queries": queries, "block": levels, "scale": scale, "bias": bias})[0]


@cache
def _session() -> Any:
    import onnx.parser

    return open_session(onnx.parser.parse_model(_GRAPH).SerializeToString())
