"""The protocol of a source of evidence: a `Query` in, `CANDIDATES` out."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import polars as pl

from geofill.core.arrays import Rows
from geofill.placing.collection import Collection
from geofill.placing.context import Context

SHARPEST_M = 75
"""Words and pictures do not improve on a tighter radius, so they are not read for it."""


@dataclass(frozen=True)
class Query:
    """What a source is asked. Sources run in order, and each sees what is known by its turn."""

    context: Context
    summarise: Callable[[], pl.DataFrame]
    proposed: pl.DataFrame
    """The `CANDIDATES` of the earlier sources but for the prior."""

    @property
    def collection(self) -> Collection:
        return self.context.collection

    @cached_property
    def known(self) -> pl.DataFrame:
        """For each asked `row`: the best `lat` and `lon` so far, and the `radius_m` and `reach_m` that hold 90% and 99%
        of the belief. Where nothing bounds an item, both are infinite and the position is null.

        This takes time, so a source first checks that it has anything to go by.
        """
        return self.summarise()

    def wider_than(self, radius_m: float) -> Rows:
        """The asked rows that are not yet placed this sharply, in ascending order."""
        return self.known.filter(pl.col("radius_m") > radius_m)["row"].to_numpy()


class Role(Enum):
    """How a source's candidates enter the belief."""

    PRIOR = auto()
    """They are the belief to start from."""
    LIKELIHOOD = auto()
    """They are independent of the prior, and are multiplied with it."""
    REFINEMENT = auto()
    """They have taken what is known into account, so they replace the belief so far, but for its look-alikes."""
    FALLBACK = auto()
    """They share the probability that is still unassigned. A null `row` stands for every item."""


@dataclass(frozen=True)
class Source:
    name: str
    """What `--without` calls it."""
    role: Role
    propose: Callable[[Query], pl.DataFrame]
