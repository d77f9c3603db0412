"""Pools the pictures of a trip: a hidden Markov model whose states are the places."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from geofill.core.arrays import Floats, Matrix, unit
from geofill.placing.sources.scenery.places import Places
from geofill.placing.sources.scenery.travel import MOVES, Travel, gap_shares
from geofill.text.times import DAY_S

SHIPPED = Path(__file__).with_name("weights.json")

_UNRELATED = 0.5  # the usual cosine between two pictures that have nothing in common
_SAME_TRIP_S = 3 * DAY_S
_SAME_PLACE_M, _RECOGNISED, _MOST_DOUBT = 50_000, 0.25, 0.6


@dataclass(frozen=True)
class TripModel:
    moves: Matrix
    """(`GAPS_S`, `MOVES`): the probability of each move."""
    errors: Matrix
    """(`MOVES`): the same, from where the classifier puts a picture to where it is."""

    def moves_after(self, gaps_s: Floats) -> Matrix:
        return gap_shares(gaps_s) @ self.moves

    def likelihoods(self, classified: Matrix, vectors: Matrix, seconds: Floats, travel: Travel) -> Matrix:
        """(pictures, places). Pictures that are alike err alike, so n of them count as the square root of n."""
        alike = ((unit(vectors) @ unit(vectors).T - _UNRELATED) / (1 - _UNRELATED)).clip(0) ** 2
        copies = (alike / (1 + np.abs(seconds[:, None] - seconds) / _SAME_TRIP_S)).sum(axis=1, dtype=np.float32)
        ratios = np.array([self.errors @ travel.ratios(belief) for belief in classified]).reshape(classified.shape)
        return np.asarray(ratios ** (1 / np.sqrt(copies[:, None])), np.float32)


def smooth(likelihoods: Matrix, moves: Matrix, travel: Travel, usual: Matrix) -> Matrix:
    """Forward-backward: the probability of each place at each step, given all the steps.

    `moves` has the weights of the moves into each step. One to "anywhere" ends at the prior times `usual`.
    """
    prior = travel.prior
    beliefs, arriving = np.empty_like(likelihoods), usual
    for step, likelihood in enumerate(likelihoods):
        if step:
            arriving = moves[step, :-1] @ travel.ratios(beliefs[step - 1])[:-1] + moves[step, -1] * usual
        beliefs[step] = _normalised(prior * arriving * likelihood)
    later = np.ones_like(prior)
    for step in range(len(likelihoods) - 1, 0, -1):
        ahead = _normalised(prior * later * likelihoods[step])
        later = moves[step, :-1] @ travel.ratios(ahead)[:-1] + moves[step, -1] * (ahead @ usual)
        beliefs[step - 1] = _normalised(beliefs[step - 1] * later)
    return beliefs


def doubted(beliefs: Matrix, alone: Matrix, seconds: Floats, places: Places, travel: Travel) -> Matrix:
    """Spreads out the belief in a place that no step within a day points to `alone`.

    Many weak resemblances that agree are right less than half the time: every cactus looks a little like Saguaro.
    """
    near = places.metres_from(places.points[beliefs.argmax(axis=1)]) < _SAME_PLACE_M
    support = ((near @ alone.T) * (np.abs(seconds[:, None] - seconds) < DAY_S)).max(axis=1)
    doubt = _MOST_DOUBT * (1 - support / _RECOGNISED).clip(0) * (1 - support / (beliefs * near).sum(axis=1)).clip(0)
    moved = (beliefs * near * doubt[:, None]).astype(np.float32)
    for step in np.flatnonzero(doubt):
        beliefs[step] += travel.prior * travel.ratios(moved[step])[MOVES.index("zone")] - moved[step]
    return beliefs


def _normalised(weights: Matrix) -> Matrix:
    return np.asarray(weights / weights.sum(), np.float32)


@cache
def shipped_trip_model() -> TripModel:
    stored = json.loads(SHIPPED.read_text("utf-8"))
    return TripModel(np.array(stored["moves"], np.float32), np.array(stored["errors"], np.float32))
