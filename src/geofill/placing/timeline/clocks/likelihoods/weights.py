"""The fitted weights of the likelihood terms. `fitting/clocks.py` fits them."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Weights(NamedTuple):
    halts: tuple[float, ...]
    """Of the features in `stops.features`."""
    nearby_m: float
    """How far apart two people typically are who are out in one area, but not side by side."""
    activity: float
    area: float
    scene: float
    stops: float


@cache
def shipped_weights() -> Weights:
    stored = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
    return Weights(**stored | {"halts": tuple(stored["halts"])})
