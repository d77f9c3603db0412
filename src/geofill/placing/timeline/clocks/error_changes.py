"""How a clock's error follows from the one before: it drifts, it jumps when the zone changes, or the clock is set."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.placing.timeline.clocks import prior
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S
from geofill.placing.timeline.clocks.grid import Grid


class ErrorChanges:
    """Transitions of arrays of (relations, cells). They work in place, and up to a constant factor."""

    def __init__(self, grid: Grid, pause_s: Floats, zone_change_s: Floats, reset: Mask) -> None:
        self._grid, self._fresh = grid, [grid.chances[int(one)] for one in reset]
        self._zone_change_s: list[float] = zone_change_s.tolist()
        overnight = 1 - (1 - prior.SET_OVERNIGHT) * np.exp(-pause_s / prior.SET_EVERY_S)
        is_set = np.where(pause_s > OUTING_GAP_S, overnight, prior.SET_DURING_OUTING)
        self._odds_of_set: list[float] = (is_set / np.maximum(1 - is_set, 1e-9)).tolist()
        cells = np.minimum(pause_s, prior.SET_EVERY_S) * prior.DRIFT_S_PER_S / grid.step_s
        self._drift: list[float] = np.where(pause_s > OUTING_GAP_S, cells, 0).tolist()

    def forward(self, belief: Matrix, episode: int) -> Matrix:
        if change_s := self._zone_change_s[episode]:
            jump = _zone_jump(self._grid, change_s)
            belief = belief * jump.stays + belief.take(jump.origin, axis=-1) * jump.arrives
        belief = _drifted(belief, self._drift[episode])
        belief += (self._odds_of_set[episode] * np.einsum("ij->i", belief))[:, None] * self._fresh[episode]
        return belief

    def backward(self, message: Matrix, episode: int) -> Matrix:
        message += (self._odds_of_set[episode] * (message @ self._fresh[episode]))[:, None]
        message = _drifted(message, self._drift[episode])
        if change_s := self._zone_change_s[episode]:
            jump = _zone_jump(self._grid, change_s)
            message = message * jump.stays + message.take(jump.to, axis=-1) * jump.leaves
        return message


def _drifted(values: Matrix, cells: float) -> Matrix:
    """Adds a box blur that reaches about `cells` to either side. A power of two takes few additions."""
    if not cells:
        return values
    doublings, share = max(round(math.log2(cells + 0.5)), 0), min(cells, prior.MOST_DRIFTING)
    reach, count = 2**doublings, values.shape[1]
    spread = share / (2 * reach + 1)
    # The padded rows are summed as one flat array, which takes a third of the time.
    padded = np.zeros((len(values) + 1, count + 2 * reach), np.float32)
    padded[:-1, reach:-reach] = values
    sums, size = padded.ravel(), padded[:-1].size
    for width in (2**power for power in range(doublings)):
        sums = sums[:-width] + sums[width:]
    sides = sums[:size] + sums[reach + 1 :][:size]
    sides *= spread / (1 - share + spread)
    values += sides.reshape(len(values), -1)[:, :count]
    return values


class _ZoneJump(NamedTuple):
    """For each cell: the share that stays, the share that leaves `to` a cell, and that which arrives from `origin`."""

    stays: Matrix
    leaves: Matrix
    to: Rows
    arrives: Matrix
    origin: Rows


@lru_cache(maxsize=64)
def _zone_jump(grid: Grid, change_s: float) -> _ZoneJump:
    """A clock that is left alone when the zone changes is wrong by that much more."""
    offsets_s = grid.offsets_s
    to, origin = (
        np.searchsorted(offsets_s, offsets_s + step).clip(max=len(grid) - 1) for step in (change_s, -change_s)
    )
    left_alone = 1 - np.where(offsets_s == 0, prior.FOLLOWS_ZONE_IF_RIGHT, prior.FOLLOWS_ZONE).astype(np.float32)
    leaves = left_alone * (offsets_s[to] == offsets_s + change_s)
    return _ZoneJump(1 - leaves, leaves, to, leaves[origin] * (to[origin] == np.arange(len(grid))), origin)
