"""A belief about where each item was taken: a few weighted, heavy-tailed components.

A component of spread `s` is a bivariate Student's t with two degrees of freedom: it holds the share `r² / (r² + s²)`
of its weight within `r` of its centre. Its tails fall slowly, so one wrong piece of evidence cannot outvote the rest,
and its radius and its expected log error have closed forms.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import FARTHEST_M, points_of, squared_metres

NOISE_M = 10.0
"""Errors below this are GPS noise, and count alike."""

_HIT_M = 100
_FOR_THE_BEST_HIT, _FAINTEST_HIT = 0.5, 0.01  # the log error that is given up for the best chance of one
_TIE = 5e-4  # of two components at one point, the heavier gives the reason
_BLOCK = 1024  # items at a time, so that the pairs of components stay in the processor's cache


@dataclass(frozen=True)
class Mixture:
    """Arrays of (items, components). Unused components have no weight."""

    points: Floats
    spread: Floats
    weight: Floats
    """What an item's weights leave of 1 means "no idea"."""
    background: Floats
    """How dense the collection is at the component, per m²: evidence for a usual place is less of a surprise."""
    candidate: Rows
    """The row in the table of candidates that the component came from."""

    @classmethod
    def of(cls, candidates: pl.DataFrame, count: int) -> Self:
        """From `CANDIDATES` with `candidate`, `background` and `slot` (the item, out of `count`), sorted by slot."""
        slots = candidates["slot"].to_numpy()
        columns = np.arange(len(slots)) - np.searchsorted(slots, slots)
        shape = (count, int(columns.max(initial=0)) + 1)
        mixture = cls(np.zeros((*shape, 3)), np.ones(shape), np.zeros(shape), np.ones(shape), np.zeros(shape, np.int64))
        mixture.points[slots, columns] = points_of(candidates)
        mixture.spread[slots, columns] = candidates["spread_m"].to_numpy()
        for name in ("weight", "background", "candidate"):
            getattr(mixture, name)[slots, columns] = candidates[name].to_numpy()
        return mixture

    def __getitem__(self, index: Rows | Mask | slice | tuple[Rows, Rows]) -> Mixture:
        return Mixture(*(getattr(self, field.name)[index] for field in fields(self)))

    def beside(self, other: Mixture) -> Mixture:
        return Mixture(*(np.hstack([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def filling(self, other: Mixture) -> Mixture:
        """`other` as it is, and this belief in the probability that `other` leaves unassigned."""
        return replace(self, weight=self.weight * other.undecided).beside(other)

    def strongest(self, count: int) -> Mixture:
        """Exactly `count` components an item, heaviest first."""
        order = np.argsort(-self.weight, axis=1, kind="stable")
        kept = self[np.arange(len(order))[:, None], order[:, np.minimum(np.arange(count), order.shape[1] - 1)]]
        kept.weight[:, order.shape[1] :] = 0
        return kept

    @property
    def undecided(self) -> Floats:
        return np.asarray(np.maximum(1 - self.weight.sum(axis=1, keepdims=True), 0))


def product(first: Mixture, second: Mixture) -> Mixture:
    """The normalised product of two independent beliefs. Of two components that overlap, the narrower gains."""
    parts = [_product(first[block], second[block]) for block in _blocks(first)]
    return Mixture(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Mixture)))


def _product(first: Mixture, second: Mixture) -> Mixture:
    own, other = first.spread[:, :, None] ** 2, second.spread[:, None, :] ** 2
    joint = own + other
    overlap = joint / (np.pi * (joint + squared_metres(first.points, second.points)) ** 2)
    # A belief from time is the prior itself and has no background of its own.
    wider_is_first = (own > other) & (first.background[:, :, None] > 0)
    overlap /= np.where(wider_is_first, first.background[:, :, None], second.background[:, None, :])
    overlap *= first.weight[:, :, None] * second.weight[:, None, :]
    to_first = overlap * other / joint
    both = first.beside(second)
    both.weight[:] = np.hstack(
        [
            first.weight * second.undecided + to_first.sum(axis=2),
            second.weight * first.undecided + (overlap - to_first).sum(axis=1),
        ]
    )
    total = both.weight.sum(axis=1, keepdims=True) + first.undecided * second.undecided
    both.weight[:] /= np.maximum(total, np.finfo(float).tiny)
    return both


def best_component(belief: Mixture, seeks_hit: Mask | None = None) -> Rows:
    """The component whose centre has the least expected log error: always a candidate, never a midpoint of two.

    An item that `seeks_hit` gives up a little of that for the best chance of being within `_HIT_M`. Otherwise a vague
    middle would beat a faint but exact clue, by a margin that helps nobody.
    """
    chosen = np.zeros(len(belief.weight), np.int64)
    for block in _blocks(belief):
        part, weight = belief[block], belief.weight[block, :, None].astype(np.float32)
        squared = (squared_metres(part.points, part.points) + part.spread[:, None, :] ** 2).astype(np.float32)
        expected = (np.log(squared + NOISE_M**2) @ weight)[:, :, 0] / 2
        if seeks_hit is not None and seeks_hit[block].any():
            hit = (1 / (1 + squared / _HIT_M**2) @ weight)[:, :, 0] * seeks_hit[block, None]
            expected -= _FOR_THE_BEST_HIT * hit / np.maximum(hit.max(axis=1, keepdims=True), _FAINTEST_HIT)
        chosen[block] = np.where(part.weight > 0, expected - _TIE * part.weight, np.inf).argmin(axis=1)
    return chosen


def share_within(belief: Mixture, centres: Floats, radius: Floats) -> Floats:
    """How much of each item's belief lies within `radius` of its centre."""
    return _share_within(belief, squared_metres(centres[:, None], belief.points)[:, 0], radius)


def radius_holding(belief: Mixture, centres: Floats, share: float) -> Floats:
    """The radius about each centre that holds `share` of the belief, by bisection on its logarithm."""
    radius = np.full(len(centres), np.sqrt(FARTHEST_M))
    for block in _blocks(belief):
        part, step = belief[block], np.sqrt(FARTHEST_M)
        apart = squared_metres(centres[block, None], part.points)[:, 0]
        for _ in range(13):
            step = np.sqrt(step)
            radius[block] *= np.where(_share_within(part, apart, radius[block]) < share, step, 1 / step)
    return radius


def _blocks(mixture: Mixture) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, max(len(mixture.weight), 1), _BLOCK)]


def _share_within(belief: Mixture, squared_apart: Floats, radius: Floats) -> Floats:
    reach, spread = radius[:, None] ** 2, belief.spread**2
    excess = reach - squared_apart - spread
    inside = (1 + excess / np.sqrt(excess**2 + 4 * reach * spread)) / 2
    return np.asarray(np.einsum("ij,ij->i", inside, belief.weight))
