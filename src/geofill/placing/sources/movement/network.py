"""A small network that gives each option its chance and its spread. `fitting/movement.py` fits it."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix, Rows

Weights = dict[str, Matrix]


@cache
def shipped_weights() -> Weights:
    stored = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
    return {name: np.array(values, np.float32) for name, values in stored.items()}


def layers(weights: Weights, features: Matrix, context: Matrix) -> tuple[Matrix, Matrix, Matrix]:
    """Both hidden layers and the output, each of (items, options, units)."""
    first = _times(features, weights["features"])
    first += (context @ weights["context"])[:, None, :]
    first += weights["kinds"]
    np.maximum(first, 0, out=first)
    second = _times(first, weights["hidden"])
    second += weights["hidden_bias"]
    np.maximum(second, 0, out=second)
    return first, second, _times(second, weights["out"]) + weights["out_bias"]


def output_for(kinds: Rows, weights: Weights, features: Matrix, context: Matrix) -> Matrix:
    """The output of `layers` for these options, and 0 for the rest."""
    *_, some = layers(weights | {"kinds": weights["kinds"][kinds]}, features[:, kinds], context)
    output = np.zeros((*features.shape[:2], some.shape[2]), some.dtype)
    output[:, kinds] = some
    return output


def chances_and_spreads(output: Matrix, present: Mask, scale_m: Floats) -> tuple[Floats, Floats]:
    logits = np.where(present, output[..., 0].astype(np.float64), -np.inf)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True), scale_m[:, None] * np.exp(output[..., 1].clip(-12, 12))


def _times(values: Matrix, weights: Matrix) -> Matrix:
    # One flat product is several times as fast as a stack of small ones.
    return (values.reshape(-1, values.shape[-1]) @ weights).reshape(*values.shape[:-1], -1)
