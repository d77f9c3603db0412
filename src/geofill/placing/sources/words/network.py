"""Two small networks that turn counts into chances. `fitting/words.py` fits them."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from geofill.core.arrays import Matrix

Layers = list[Matrix]
"""Weights and biases, in turn."""
Networks = dict[str, Layers]


@cache
def shipped_networks() -> Networks:
    stored = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
    return {name: [np.array(layer, np.float32) for layer in layers] for name, layers in stored.items()}


def forward(layers: Layers, features: Matrix) -> tuple[Matrix, Matrix]:
    """The hidden layer and the output, for a row of features each."""
    hidden = features @ layers[0]
    hidden += layers[1]
    np.maximum(hidden, 0, out=hidden)
    return hidden, hidden @ layers[2] + layers[3]
