"""A mixture density network gives each of an item's options a chance and a spread. `fitting/movement.py` fits it."""

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix
from geofill.placing.network import Layers, forward, shipped_networks
from geofill.placing.sources.movement.options import KINDS, Options, kinds_in_use


def shipped_layers() -> Layers:
    """The inputs are an option's features, its item's context, and its kind as a one-hot vector."""
    return shipped_networks(__package__)["options"]


def weigh(options: Options) -> tuple[Floats, Floats]:
    """The chances and the spreads in metres, each of (items, `KINDS`)."""
    weights, bias, *deeper = shipped_layers()
    of_features, of_context, of_kinds = np.split(weights, [options.features.shape[2], -len(KINDS)])
    used = kinds_in_use(options.present)
    shared = (options.context @ of_context + bias)[:, None] + of_kinds[used]
    output = np.zeros((*options.present.shape, 2), np.float32)
    output[:, used] = forward([of_features, shared, *deeper], options.features[:, used])
    return chances_and_spreads(output, options.present, options.scale_m)


def chances_and_spreads(output: Matrix, present: Mask, scale_m: Floats) -> tuple[Floats, Floats]:
    logits = np.where(present, output[..., 0].astype(np.float64), -np.inf)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True), scale_m[:, None] * np.exp(output[..., 1].clip(-12, 12))
