"""The vision tower of SigLIP 2 (base, patches of 16, 224 pixels) as an ONNX graph, built from the official weights."""

from collections.abc import Mapping

import numpy as np

from geofill.core.arrays import Matrix
from geofill.describing.graph import Graph, Precision, picture_input

PATCH, GRID, WIDTH, HEADS, LAYERS = 16, 14, 768, 12, 12


def fastest_precision() -> Precision:
    """Seven bits are close enough, and give every processor the same vectors."""
    return Precision.SEVEN_BITS


def tensors(content: bytes) -> dict[str, Matrix]:
    """The weights, from the vision tower's part of their file. It holds them end to end, sorted by name."""
    wide = 4 * WIDTH
    mlp: dict[str, tuple[int, ...]] = {"mlp.fc1": (wide, WIDTH), "mlp.fc2": (WIDTH, wide)}
    in_block = mlp | {"layer_norm1": (WIDTH,), "layer_norm2": (WIDTH,)}
    in_block |= {f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
    in_head = mlp | {"layernorm": (WIDTH,), "attention.out_proj": (WIDTH, WIDTH)}
    layers = {f"encoder.layers.{n}.{name}": shape for n in range(LAYERS) for name, shape in in_block.items()}
    layers |= {f"head.{name}": shape for name, shape in in_head.items()}
    layers |= {"embeddings.patch_embedding": (WIDTH, 3, PATCH, PATCH), "post_layernorm": (WIDTH,)}
    shapes = {
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
        "embeddings.position_embedding.weight": (GRID * GRID, WIDTH),
        "head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "head.attention.in_proj_bias": (3 * WIDTH,),
        "head.probe": (WIDTH,),
    }
    names = sorted(shapes)
    parts = np.split(np.frombuffer(content, "<f4"), np.cumsum([np.prod(shapes[name]) for name in names])[:-1])
    return {f"vision_model.{name}": part.reshape(shapes[name]) for name, part in zip(names, parts, strict=True)}


def build_graph(weights: Mapping[str, Matrix], precision: Precision) -> bytes:
    """From `pixels`, 224 by 224 RGB bytes, to the picture's vector."""
    graph = Graph(weights, WIDTH, Precision.FLOAT)
    x = _embed(graph, "pixels")
    for layer in range(LAYERS):
        # Rounding the first block's weights would cost five times the accuracy that all the others cost together.
        graph.precision = precision if layer else Precision.FLOAT
        x = block(graph, x, f"vision_model.encoder.layers.{layer}")
    graph.precision = Precision.FLOAT
    pooled = _attention_pool(graph, graph.final_norm(x, "vision_model.post_layernorm"), "vision_model.head")
    return graph.finish([picture_input(GRID * PATCH)], pooled)


def block(graph: Graph, x: str, name: str) -> str:
    """One block of either tower."""
    normal = graph.normalise(x)
    parts = [graph.read(normal, f"{name}.layer_norm1", f"{name}.self_attn.{part}_proj") for part in "qkv"]
    mixed = graph.op("com.microsoft.MultiHeadAttention", *parts, num_heads=HEADS)
    x = graph.op("Add", x, graph.product(mixed, *graph.writer(f"{name}.self_attn.out_proj")))
    hidden = graph.read(graph.normalise(x), f"{name}.layer_norm2", f"{name}.mlp.fc1")
    hidden = graph.op("com.microsoft.FastGelu", hidden)
    return graph.op("Add", x, graph.product_by_token(hidden, *graph.writer(f"{name}.mlp.fc2")))


def _embed(graph: Graph, pixels: str) -> str:
    weight, bias = graph.layer("vision_model.embeddings.patch_embedding")
    weight = weight.transpose(0, 2, 3, 1).reshape(WIDTH, -1)
    # Scaling the bytes to run from -1 to 1 is folded in.
    shift = graph.weights["vision_model.embeddings.position_embedding.weight"] + bias - weight.sum(axis=1)
    return graph.product(graph.patches(pixels, GRID, PATCH), graph.rotation @ weight / 127.5, shift @ graph.rotation.T)


def _attention_pool(graph: Graph, tokens: str, name: str) -> str:
    """The one query is a constant, so it is folded into the keys, and values are projected after pooling."""
    query, key, value = np.split(graph.weights[f"{name}.attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(graph.weights[f"{name}.attention.in_proj_bias"], 3)
    probe = (query @ graph.weights[f"{name}.probe"].ravel() + query_bias).reshape(HEADS, -1)
    folded = np.einsum("hd,hdw->hw", probe, key.reshape(HEADS, -1, WIDTH)) / probe.shape[1] ** 0.5
    attention = graph.op("Softmax", graph.op("Transpose", graph.product(tokens, folded), perm=[2, 0, 1]))
    values = value.reshape(HEADS, -1, WIDTH).transpose(0, 2, 1)
    x = graph.op("Reshape", graph.op("MatMul", graph.op("MatMul", attention, tokens), values), [1, WIDTH])
    x = graph.product(graph.op("Add", x, value_bias), *graph.layer(f"{name}.attention.out_proj"))
    normal = graph.op("LayerNormalization", x, *graph.layer(f"{name}.layernorm"), epsilon=1e-6)
    hidden = graph.op("com.microsoft.FastGelu", graph.product(normal, *graph.layer(f"{name}.mlp.fc1")))
    return graph.op("Add", x, graph.product(hidden, *graph.layer(f"{name}.mlp.fc2")))
