"""DINOv2-small as an ONNX graph with int8 matrix products, built from the official weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from geofill.core.arrays import Matrix
from geofill.core.vectors import GRID
from geofill.runtime.inference import open_session

PATCH, WIDTH, HEADS, LAYERS = 14, 384, 6, 12
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class _Graph:
    def __init__(self, weights: Mapping[str, Matrix], signed: bool) -> None:
        self.weights, self.signed = weights, signed
        # A few channels of the stream between blocks are huge, and would take all 8 bits. The stream is kept turned,
        # which spreads them over every channel, and centred, which leaves layer normalisation only a division.
        cosines = np.cos(np.pi / WIDTH * np.outer(np.arange(WIDTH) + 0.5, np.arange(WIDTH) + 0.5)) * np.sqrt(2 / WIDTH)
        self.turn: Matrix = (cosines - cosines.mean(axis=1, keepdims=True)).astype(np.float32)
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

    def finish(self, source: onnx.ValueInfoProto, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        body = helper.make_graph(self.nodes, "geofill", [source], [result], self.constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(body, opset_imports=operators, ir_version=9).SerializeToString())

    def layer(self, name: str) -> tuple[Matrix, Matrix]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def product(self, x: str, weight: Matrix, bias: Matrix | str = "") -> str:
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-20) / 127
        zero = np.full(len(scale), 0 if self.signed else 128, np.int8 if self.signed else np.uint8)
        levels = (np.rint(weight.T / scale) + zero).astype(zero.dtype)
        return self.op("com.microsoft.DynamicQuantizeMatMul", x, levels, scale, zero, bias)

    def normalise(self, x: str) -> str:
        return self.op("SimplifiedLayerNormalization", x, np.ones(WIDTH, np.float32), epsilon=1e-6)

    def read(self, normal: str, norm: str, linear: str) -> str:
        """A linear layer on the normalised stream, with the norm's own gain and shift folded in."""
        (gain, shift), (weight, bias) = self.layer(norm), self.layer(linear)
        return self.product(normal, (weight * gain) @ self.turn.T, bias + weight @ shift)

    def writer(self, linear: str, gain: str) -> tuple[Matrix, Matrix]:
        """The weights of a linear layer that adds to the stream."""
        (weight, bias), scaled = self.layer(linear), self.turn * self.weights[f"{gain}.lambda1"]
        return scaled @ weight, scaled @ bias

    def embed(self, pixels: str) -> str:
        weight, bias = self.layer("embeddings.patch_embeddings.projection")
        weight = weight.transpose(0, 2, 3, 1) / _DEVIATION  # the colours' normalisation is folded in
        bias = (bias - (weight * _MEAN).sum(axis=(1, 2, 3))).astype(np.float32)
        x = self.op("Transpose", self.op("Reshape", pixels, [GRID, PATCH, GRID, PATCH * 3]), perm=[0, 2, 1, 3])
        x = self.op("Cast", self.op("Reshape", x, [1, GRID * GRID, -1]), to=TensorProto.FLOAT)
        x = self.op("MatMul", x, (weight.reshape(WIDTH, -1).T / 255).astype(np.float32))
        positions = self.weights["embeddings.position_embeddings"]
        trained = np.ascontiguousarray(positions[0, 1:].T + bias[:, None]).reshape(1, WIDTH, 37, 37)
        resized = self.op("Resize", trained, "", "", [1, WIDTH, GRID, GRID], mode="cubic")
        x = self.op("Add", x, self.op("Transpose", self.op("Reshape", resized, [1, WIDTH, -1]), perm=[0, 2, 1]))
        x = self.op("Concat", self.weights["embeddings.cls_token"] + positions[:, :1], x, axis=1)
        return self.op("MatMul", x, self.turn.T)

    def block(self, x: str, name: str) -> str:
        normal = self.normalise(x)
        query, key, value = (
            self.read(normal, f"{name}.norm1", f"{name}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        mixed = self.op("com.microsoft.MultiHeadAttention", query, key, value, num_heads=HEADS)
        x = self.op(
            "Add", x, self.product(mixed, *self.writer(f"{name}.attention.output.dense", f"{name}.layer_scale1"))
        )
        hidden = self.op("Gelu", self.read(self.normalise(x), f"{name}.norm2", f"{name}.mlp.fc1"))
        # Here it is a few tokens that are huge, so each token is scaled on its own.
        peak = self.op("Max", self.op("ReduceMax", hidden, [-1]), np.float32(1))
        weight, bias = self.writer(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        update = self.op("Mul", self.product(self.op("Mul", hidden, self.op("Reciprocal", peak)), weight), peak)
        return self.op("Add", x, self.op("Add", update, bias))


def build_graph(weights: Mapping[str, Matrix], *, signed: bool) -> bytes:
    """From `pixels`, 224 by 224 RGB bytes, to the class token and then the patch tokens.

    Signed and unsigned weights give the same results. Signed ones are faster where `signed_is_exact`.
    """
    graph = _Graph(weights, signed)
    x = graph.embed("pixels")
    for layer in range(LAYERS):
        x = graph.block(x, f"encoder.layer.{layer}")
    tokens = graph.op("LayerNormalization", graph.op("MatMul", x, graph.turn), *graph.layer("layernorm"), epsilon=1e-6)
    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [GRID * PATCH, GRID * PATCH, 3])
    return graph.finish(pixels, tokens)


def signed_is_exact() -> bool:
    """On x86 processors without VNNI, large products of signed and unsigned bytes are silently clipped."""
    graph, ones = _Graph({}, signed=True), np.ones((64, 64), np.float32)
    probe = graph.finish(helper.make_tensor_value_info("x", TensorProto.FLOAT, ones.shape), graph.product("x", ones))
    return np.allclose(open_session(probe).run(None, {"x": ones})[0], 64)
