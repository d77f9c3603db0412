"""Joins rhythm and likeness.

A companion's picture is either prompted (same moment, same subject) or just taken nearby (same kind of place).
"""

from typing import NamedTuple

import numpy as np

from geofill.core.arrays import Floats

HABITS = (0.03, 0.3, 0.8)
"""The share of prompted pictures: for devices that are used in turn, for most, and for those used in step."""
USUAL, IN_STEP = 1, 2
HABIT_COSTS = np.array([1.0, 0.0, 2.0])


class Looks(NamedTuple):
    """The odds from a picture alone, if it was taken `nearby` and if `prompted`, and how much of that is `fresh`."""

    nearby: Floats
    prompted: Floats
    fresh: Floats


def weigh_rhythm(closeness: Floats, habit: float) -> Floats:
    return np.asarray(np.log1p(habit * (closeness - 1)))


def weigh_both(closeness: Floats, looks: Looks, habit: float) -> Floats:
    both = np.log((1 - habit) * looks.nearby + habit * closeness * looks.prompted)
    return np.asarray(looks.fresh * both + (1 - looks.fresh) * weigh_rhythm(closeness, habit))
