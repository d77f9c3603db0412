"""Builds ONNX graphs of transformers with 8-bit matrix products."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from geofill.core.arrays import Matrix
from geofill.runtime.inference import open_session


class Precision(Enum):
    """How a matrix product stores its weights: the largest level, and the level that stands for zero."""

    FLOAT = None
    SIGNED = (127, np.int8(0))
    """Only right where `signed_is_exact`."""
    UNSIGNED = (127, np.uint8(128))
    """The same results as `SIGNED`, on every processor, but slower."""
    SEVEN_BITS = (63, np.int8(0))
    """As fast as `SIGNED`, on every processor, but coarser."""


class Graph:
    """A graph under construction. Its methods add nodes, and take and return the names of tensors."""

    def __init__(self, weights: Mapping[str, Matrix], width: int, precision: Precision) -> None:
        self.weights, self.width, self.precision = weights, width, precision
        # A few channels of the residual stream are huge, and would take all 8 bits. The stream is kept rotated, which
        # spreads them over every channel, and centred, which leaves layer normalisation only a division.
        cosines = np.cos(np.pi / width * np.outer(np.arange(width) + 0.5, np.arange(width) + 0.5)) * np.sqrt(2 / width)
        self.rotation: Matrix = (cosines - cosines.mean(axis=1, keepdims=True)).astype(np.float32)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node and names its output. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(np.asarray(value)) for value in inputs]
        domain, _, kind = kind.rpartition(".")
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], domain=domain, **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def finish(self, sources: list[onnx.ValueInfoProto], output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        body = helper.make_graph(self.nodes, "geofill", sources, [result], self.constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(body, opset_imports=operators, ir_version=9).SerializeToString())

    def layer(self, name: str) -> tuple[Matrix, Matrix]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def patches(self, pixels: str, grid: int, side: int) -> str:
        """RGB bytes as one row of floats for each square patch."""
        rows = self.op("Transpose", self.op("Reshape", pixels, [grid, side, grid, side * 3]), perm=[0, 2, 1, 3])
        return self.op("Cast", self.op("Reshape", rows, [1, grid * grid, -1]), to=TensorProto.FLOAT)

    def product(self, x: str, weight: Matrix, bias: Matrix | None = None) -> str:
        """A linear layer, at the current `precision`."""
        if self.precision.value is None:
            exact = self.op("MatMul", x, weight.T)
            return exact if bias is None else self.op("Add", exact, bias)
        top, zero = self.precision.value
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-20) / top
        levels = (np.rint(weight.T / scale) + zero).astype(zero.dtype)
        zeros = np.full(len(scale), zero)
        return self.op("com.microsoft.DynamicQuantizeMatMul", x, levels, scale, zeros, "" if bias is None else bias)

    def product_by_token(self, x: str, weight: Matrix, bias: Matrix) -> str:
        """The same after GELU, where a few tokens are huge: each token is scaled on its own."""
        peak = self.op("Max", self.op("ReduceMax", x, [-1]), np.float32(1))
        scaled = self.product(self.op("Mul", x, self.op("Reciprocal", peak)), weight)
        return self.op("Add", self.op("Mul", scaled, peak), bias)

    def normalise(self, x: str) -> str:
        return self.op("SimplifiedLayerNormalization", x, np.ones(self.width, np.float32), epsilon=1e-6)

    def read(self, normal: str, norm: str, linear: str) -> str:
        """A linear layer on the normalised stream, with the norm's own gain and shift folded in."""
        (gain, shift), (weight, bias) = self.layer(norm), self.layer(linear)
        return self.product(normal, (weight * gain) @ self.rotation.T, bias + weight @ shift)

    def writer(self, linear: str, gain: Matrix | float = 1.0) -> tuple[Matrix, Matrix]:
        """The weights of a linear layer that adds to the stream."""
        (weight, bias), scaled = self.layer(linear), self.rotation * gain
        return scaled @ weight, scaled @ bias

    def final_norm(self, x: str, norm: str) -> str:
        """The stream, rotated back and normalised."""
        return self.op("LayerNormalization", self.op("MatMul", x, self.rotation), *self.layer(norm), epsilon=1e-6)


def picture_input(side: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info("pixels", TensorProto.UINT8, [side, side, 3])


def signed_is_exact() -> bool:
    """On x86 processors without VNNI, large products of signed and unsigned bytes are silently clipped."""
    graph, ones = Graph({}, 1, Precision.SIGNED), np.ones((64, 64), np.float32)
    probe = graph.finish([helper.make_tensor_value_info("x", TensorProto.FLOAT, ones.shape)], graph.product("x", ones))
    return np.allclose(open_session(probe).run(None, {"x": ones})[0], 64)
