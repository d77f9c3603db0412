"""The hidden Markov model: a state is a relation to one companion and a clock error. Solved by forward-backward."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Matrix, Rows, moving_sum
from geofill.placing.timeline.clocks import prior
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S
from geofill.placing.timeline.clocks.companions import Companions, Role
from geofill.placing.timeline.clocks.evidence import Evidence
from geofill.placing.timeline.clocks.grid import Grid

_IS_PHONE = 0.2  # a device with fixes on this share of its pictures is probably someone else's phone


@dataclass(frozen=True)
class Relations:
    """The first is "unrelated to every companion". Then comes each of `prior.RELATIONS` for each slot that needs it."""

    slot: Rows
    together: Matrix
    kind: Rows
    """The place in `prior.RELATIONS`; -1 for the first."""

    @classmethod
    def of(cls, companions: Companions) -> Relations:
        slots, kinds = np.flatnonzero((companions.role == Role.UNKNOWN).any(axis=0)), len(prior.RELATIONS)
        kind = np.r_[-1, np.tile(np.arange(kinds), len(slots))]
        together = np.array([relation.together for relation in prior.RELATIONS] + [0], np.float32)[kind]
        return cls(np.r_[0, np.repeat(slots, kinds)], together, kind)

    def emissions(self, evidence: Evidence) -> Matrix:
        """Of (episodes, relations, cells)."""
        share = self.together[:, None]
        emissions = share * self.ratios(evidence.together, evidence.in_step) + (1 - share)
        emissions[:, 1:] *= evidence.nearby[:, self.slot[1:]]
        return np.asarray(emissions * evidence.clock[:, None])

    def ratios(self, together: Matrix, in_step: Matrix) -> Matrix:
        """Each relation's likelihood ratio of being together, from arrays whose second axis is the slots."""
        steps = [kind >= 0 and prior.RELATIONS[kind].in_step for kind in self.kind]
        return np.stack(
            [(in_step if step else together)[:, slot] for slot, step in zip(self.slot, steps, strict=True)], axis=1
        )

    def switches(self, episodes: pl.DataFrame, companions: Companions) -> Matrix:
        """Of (episodes, from, to): how each episode's relation follows from the one before."""
        weights = np.array([(one.of_cameras, one.of_phones) for one in prior.RELATIONS] + [(1, 1)])[self.kind]
        is_phone = (episodes["share"] >= _IS_PHONE).cast(pl.Int64).to_numpy()
        possible = (companions.role[:, self.slot] == Role.UNKNOWN) | (self.kind < 0)
        fresh = weights.T[is_phone] * possible
        fresh /= fresh.sum(axis=1, keepdims=True)
        device = np.where(self.kind < 0, -2, np.where(possible, companions.device[:, self.slot], -1))
        same = (np.roll(device, 1, axis=0)[:, :, None] == device[:, None]) & (self.kind[:, None] == self.kind)
        same &= possible[:, None]
        # Being unrelated to the earlier companions says nothing about a new one.
        same[:, 0, 0] = (same.any(axis=1) | ~possible).all(axis=1)
        pause = episodes["pause"].to_numpy()
        lasts = np.where(
            pause > OUTING_GAP_S,
            (1 - prior.PARTS_OVERNIGHT) * np.exp(-pause / prior.PARTS_EVERY_S),
            1 - prior.PARTS_DURING_OUTING,
        )
        stays = same * lasts[:, None, None]
        return np.asarray(stays + (1 - stays.sum(axis=2, keepdims=True)) * fresh[:, None], np.float32)


class ErrorChanges:
    """How the error follows from the one before: it drifts, it jumps when the zone changes, or the clock is set."""

    def __init__(self, grid: Grid, pause_s: Floats, zone_change_s: Floats, reset: Mask) -> None:
        self._grid, self._zone_change_s, self._reset = grid, zone_change_s, reset.astype(int)
        overnight = 1 - (1 - prior.SET_OVERNIGHT) * np.exp(-pause_s / prior.SET_EVERY_S)
        self._set: list[float] = np.where(pause_s > OUTING_GAP_S, overnight, prior.SET_DURING_OUTING).tolist()
        cells = np.minimum(pause_s, prior.SET_EVERY_S) * prior.DRIFT_S_PER_S / grid.step_s
        self._drift: list[float] = np.where(pause_s > OUTING_GAP_S, cells, 0).tolist()

    def forward(self, belief: Matrix, episode: int) -> Matrix:
        belief = self._drifted(self._rezoned(belief, episode, backward=False), episode)
        fresh = self._grid.chances[self._reset[episode]] * belief.sum(axis=-1, keepdims=True)
        return np.asarray(belief + self._set[episode] * (fresh - belief))

    def backward(self, message: Matrix, episode: int) -> Matrix:
        fresh = (message @ self._grid.chances[self._reset[episode]])[..., None]
        message = message + self._set[episode] * (fresh - message)
        return self._rezoned(self._drifted(message, episode), episode, backward=True)

    def _drifted(self, values: Matrix, episode: int) -> Matrix:
        if not (cells := self._drift[episode]):
            return values
        reach = int(np.ceil(cells))
        blurred = (moving_sum(values, reach) / (2 * reach + 1)).astype(np.float32).clip(0)
        return np.asarray(values + min(cells, prior.MOST_DRIFTING) * (blurred - values))

    def _rezoned(self, values: Matrix, episode: int, *, backward: bool) -> Matrix:
        """A clock that is left alone when the zone changes is wrong by that much more."""
        if not (change_s := self._zone_change_s[episode]):
            return values
        offsets_s = self._grid.offsets_s
        to = np.searchsorted(offsets_s, offsets_s + change_s).clip(max=len(offsets_s) - 1)
        left_alone = 1 - np.where(offsets_s == 0, prior.FOLLOWS_ZONE_IF_RIGHT, prior.FOLLOWS_ZONE)
        origin = np.flatnonzero(offsets_s[to] == offsets_s + change_s)
        share, result = left_alone[origin].astype(np.float32), values.copy()
        result[..., origin] *= 1 - share
        result[..., origin if backward else to[origin]] += share * values[..., to[origin] if backward else origin]
        return result


def smooth(
    emissions: Matrix, switches: Matrix, starts: Mask, changes: ErrorChanges | None, earlier: Matrix
) -> tuple[Matrix, Matrix]:
    """Each episode's belief given all episodes, and given only those up to it.

    Chains begin at `starts`, and are solved side by side; with `changes`, there is just one. `earlier` is the belief
    that the first episode follows on.
    """
    each = np.arange(len(starts))
    depth = each - np.maximum.accumulate(np.where(starts, each, 0))
    order = np.argsort(depth, kind="stable")
    steps = np.split(order, np.flatnonzero(np.diff(depth[order])) + 1)
    filtered = np.empty_like(emissions)
    for number, at in enumerate(steps):
        belief = switches[at].transpose(0, 2, 1) @ (filtered[at - 1] if number else earlier)
        filtered[at] = _normalised((changes.forward(belief, at[0]) if changes else belief) * emissions[at])
    messages = np.ones_like(emissions)
    for at in reversed(steps[1:]):
        message = _normalised(messages[at] * emissions[at])
        messages[at - 1] = switches[at] @ (changes.backward(message, at[0]) if changes else message)
    messages *= filtered
    return _normalised(messages), filtered


def _normalised(values: Matrix) -> Matrix:
    values += np.float32(1e-30)  # arithmetic on denormal numbers is a hundred times slower
    values /= values.sum(axis=(1, 2), keepdims=True)
    return values
