"""The small multilayer perceptrons that weigh evidence. `fitting/training.py` trains them."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from geofill.core.arrays import Matrix

type Layers = list[Matrix]
"""Weights and biases, in turn."""
type Networks = dict[str, Layers]


@cache
def shipped_networks(package: str) -> Networks:
    """By name, from the package's `weights.json`."""
    return read_networks(files(package).joinpath("weights.json").read_text("utf-8"))


def read_networks(text: str) -> Networks:
    return {name: [np.array(layer, np.float32) for layer in layers] for name, layers in json.loads(text).items()}


def activations(layers: Layers, inputs: Matrix) -> list[Matrix]:
    """The inputs, each hidden layer after its ReLU, and the output. Features are in the last axis.

    A bias may be any array that broadcasts against its layer, which lets rows share part of the work.
    """
    values = [inputs]
    for weights, bias in zip(layers[::2], layers[1::2], strict=True):
        if len(values) > 1:
            values[-1].clip(0, np.inf, out=values[-1])  # three times as fast as `maximum`
        # One flat product is several times as fast as a stack of small ones.
        layer = (values[-1].reshape(-1, len(weights)) @ weights).reshape(*inputs.shape[:-1], weights.shape[1])
        layer += bias
        values.append(layer)
    return values


def forward(layers: Layers, inputs: Matrix) -> Matrix:
    return activations(layers, inputs)[-1]
