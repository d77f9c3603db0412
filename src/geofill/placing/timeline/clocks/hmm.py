"""The hidden Markov model: a state is a relation to one companion and a clock error. Solved by forward-backward."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.placing.timeline.clocks import prior
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S
from geofill.placing.timeline.clocks.companions import Companions, Role
from geofill.placing.timeline.clocks.error_changes import ErrorChanges
from geofill.placing.timeline.clocks.evidence import Evidence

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
        emissions = np.empty((len(evidence.clock), len(self.slot), evidence.clock.shape[1]), np.float32)
        emissions[:, 0] = evidence.clock
        for number in range(1, len(self.slot)):
            slot, relation = self.slot[number], prior.RELATIONS[self.kind[number]]
            ratio = relation.together * (evidence.in_step if relation.in_step else evidence.together)[:, slot]
            ratio += 1 - relation.together
            np.multiply(ratio * evidence.nearby[:, slot], evidence.clock, out=emissions[:, number])
        return emissions

    def ratios(self, together: Matrix, in_step: Matrix) -> Matrix:
        """Each relation's likelihood ratio of being together, from arrays whose first axis is the slots."""
        steps = [kind >= 0 and prior.RELATIONS[kind].in_step for kind in self.kind]
        return np.stack([(in_step if step else together)[slot] for slot, step in zip(self.slot, steps, strict=True)])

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


def filter_forward(
    emissions: Matrix, switches: Matrix, starts: Mask, changes: ErrorChanges | None, earlier: Matrix
) -> Matrix:
    """Each episode's belief given those up to it, up to a constant factor.

    Chains begin at `starts`, and are solved side by side; with `changes`, there is just one. `earlier` is the belief
    that the first episode follows on.
    """
    beliefs = np.empty_like(emissions)
    for at, before in _steps(starts):
        last = earlier if before is None else beliefs[before]
        belief = _scaled(switches[at].mT, last) @ last
        belief = changes.forward(belief, at) if changes else belief
        belief *= emissions[at]
        beliefs[at] = belief
    return beliefs


def smooth_backward(
    beliefs: Matrix, emissions: Matrix, switches: Matrix, starts: Mask, changes: ErrorChanges | None
) -> None:
    """Turns what `filter_forward` gave into beliefs given all episodes. Uses up the `emissions`."""
    for at, before in reversed(_steps(starts)[1:]):
        message = changes.backward(emissions[at], at) if changes else emissions[at]
        message = _scaled(switches[at], message) @ message
        emissions[before] *= message
        beliefs[before] *= message


def _steps(starts: Mask) -> list[tuple[Any, Any]]:
    """The episodes at each depth of their chains, and those before them: numbers for one chain, else arrays."""
    if not starts[1:].any():
        return [(at, at - 1 if at else None) for at in range(len(starts))]
    each = np.arange(len(starts))
    depth = each - np.maximum.accumulate(np.where(starts, each, 0))
    order = np.argsort(depth, kind="stable")
    first, *others = np.split(order, np.flatnonzero(np.diff(depth[order])) + 1)
    return [(first, None), *((at, at - 1) for at in others)]


def _scaled(switches: Matrix, values: Matrix) -> Matrix:
    """Dividing the few switches by the total of the values spares dividing the many values."""
    return np.asarray(switches / np.einsum("...ij->...", values)[..., None, None])
