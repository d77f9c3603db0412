"""Trains the networks of `geofill.placing.network`, by backpropagation and AdamW."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from geofill.core.arrays import Floats, Matrix
from geofill.placing.network import Layers, Networks, activations

type Batch = tuple[Matrix, Callable[[Matrix], Matrix | Floats]]
"""Rows of inputs, and the function from the network's output for them to the gradient of the loss."""


def fresh(sizes: Sequence[int], random: np.random.Generator) -> Layers:
    """Random layers of these widths, from the input's to the output's. The output starts near zero."""
    layers = [
        layer.astype(np.float32)
        for inputs, outputs in pairwise(sizes)
        for layer in (random.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs))
    ]
    layers[-2] *= 0.2
    return layers


def train(layers: Layers, batch: Callable[[], Batch], *, steps: int, rate: float, decay: float) -> Layers:
    """In place. The learning rate rises to `rate` and then falls linearly to zero."""
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        now = rate * min(50 * step / steps, 1 - step / steps)
        for layer, mean, square, gradient in zip(layers, means, squares, gradients(layers, *batch()), strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= now * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + decay * layer * (layer.ndim > 1))
    return layers


def gradients(layers: Layers, inputs: Matrix, slope_of: Callable[[Matrix], Matrix | Floats]) -> Layers:
    *values, output = activations(layers, inputs)
    slope, found = slope_of(output).astype(np.float32), list[Matrix]()
    for weights, below in zip(layers[-2::-2], values[::-1], strict=True):
        found += [slope.sum(axis=0), below.T @ slope]
        if below is not inputs:
            slope = (slope @ weights.T) * (below > 0)
    return found[::-1]


def save(networks: Networks, path: Path) -> None:
    stored = {name: [layer.astype(float).round(4).tolist() for layer in layers] for name, layers in networks.items()}
    path.write_text(json.dumps(stored, separators=(",", ":")) + "\n")
