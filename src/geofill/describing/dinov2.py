"""DINOv2-small as an ONNX graph, built from the official weights."""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import load

from geofill.core.arrays import Matrix
from geofill.core.vectors import GRID
from geofill.describing.graph import Graph, Precision, picture_input, signed_is_exact

PATCH, WIDTH, HEADS, LAYERS = 14, 384, 6, 12
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def fastest_precision() -> Precision:
    return Precision.SIGNED if signed_is_exact() else Precision.UNSIGNED


def tensors(content: bytes) -> dict[str, Matrix]:
    """The weights, from their file."""
    return load(content)


def build_graph(weights: Mapping[str, Matrix], precision: Precision) -> bytes:
    """From `pixels`, 224 by 224 RGB bytes, to the class token and then the patch tokens."""
    graph = Graph(weights, WIDTH, precision)
    x = _embed(graph, "pixels")
    for layer in range(LAYERS):
        x = _block(graph, x, f"encoder.layer.{layer}")
    return graph.finish([picture_input(GRID * PATCH)], graph.final_norm(x, "layernorm"))


def _embed(graph: Graph, pixels: str) -> str:
    weight, bias = graph.layer("embeddings.patch_embeddings.projection")
    weight = (weight.transpose(0, 2, 3, 1) / _DEVIATION).astype(np.float32)  # folds in the colours' scaling
    bias = (bias - (weight * _MEAN).sum(axis=(1, 2, 3))).astype(np.float32)
    x = graph.op("MatMul", graph.patches(pixels, GRID, PATCH), (weight.reshape(WIDTH, -1).T / 255).astype(np.float32))
    positions = graph.weights["embeddings.position_embeddings"]
    trained = np.ascontiguousarray(positions[0, 1:].T + bias[:, None]).reshape(1, WIDTH, 37, 37)
    resized = graph.op("Resize", trained, "", "", [1, WIDTH, GRID, GRID], mode="cubic")
    x = graph.op("Add", x, graph.op("Transpose", graph.op("Reshape", resized, [1, WIDTH, -1]), perm=[0, 2, 1]))
    x = graph.op("Concat", graph.weights["embeddings.cls_token"] + positions[:, :1], x, axis=1)
    return graph.op("MatMul", x, graph.rotation.T)


def _block(graph: Graph, x: str, name: str) -> str:
    first_gain, second_gain = (graph.weights[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2))
    normal = graph.normalise(x)
    parts = (graph.read(normal, f"{name}.norm1", f"{name}.attention.attention.{p}") for p in ("query", "key", "value"))
    mixed = graph.op("com.microsoft.MultiHeadAttention", *parts, num_heads=HEADS)
    x = graph.op("Add", x, graph.product(mixed, *graph.writer(f"{name}.attention.output.dense", first_gain)))
    hidden = graph.op("Gelu", graph.read(graph.normalise(x), f"{name}.norm2", f"{name}.mlp.fc1"))
    return graph.op("Add", x, graph.product_by_token(hidden, *graph.writer(f"{name}.mlp.fc2", second_gain)))
