"""Learns the odds of a match, from trials on the collection's own located pictures.

The picture is from where the collection's pictures usually are, or from about one of its matches, at one of a few
spreads. The odds of each are log-linear in the match's features, and fall with the number of pictures searched.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix
from geofill.core.geo import squared_metres
from geofill.placing.sources.pictures.gallery import Gallery
from geofill.placing.sources.pictures.scope import Photos
from geofill.placing.sources.pictures.trials import Trials
from geofill.runtime.threads import one_blas_thread

_UNSEEN = 100  # however few pictures are located, there are other places
_FIRMNESS = 3.0
_PLAIN_ODDS, _PER_STANDING_OUT = 3, 25
_SAME_PLACE_M, _VISIT_S = 400, 600
_LONE_ODDS, _RECURS = 6, 0.25
_TOWN = 3  # the place in `SPREADS_M` of the size of a town


def odds(weights: Floats, features: Matrix, present: Mask, searched: Floats | float) -> Matrix:
    """Of (queries, matches, spreads), against the picture telling nothing."""
    logits = (features.reshape(-1, len(weights)) @ weights.astype(np.float32)).reshape(*present.shape, -1)
    return np.asarray(
        np.exp(logits.clip(max=40)) * (present / np.reshape(searched + _UNSEEN, (-1, 1)))[..., None], np.float32
    )


def capped(odds: Matrix, standing_out: Matrix) -> Matrix:
    """Caps each query's odds by how far its best match stands out: one beach never proves another, however alike."""
    most = _PLAIN_ODDS * np.exp(_PER_STANDING_OUT * standing_out[:, :, None].clip(0, 1))
    return np.asarray(odds / np.maximum(odds.sum(axis=(1, 2), keepdims=True) / most, 1), np.float32)


def allowing_for_recurrence(odds: Matrix, matches: Photos, support: Matrix) -> Matrix:
    """Doubts a look-alike that stands alone, since the same sign or bench recurs all over a town.

    It is corroborated by a match from another visit to that place, or by the rest of the query's album.
    """
    each, totals = np.arange(len(odds)), odds.sum(axis=2)
    best = matches[each, totals.argmax(axis=1)]
    there = squared_metres(best.points[:, None], matches.points)[:, 0] < _SAME_PLACE_M**2
    same_visit = (matches.users == best.users[:, None]) & (np.abs(matches.seconds - best.seconds[:, None]) < _VISIT_S)
    second = (totals * (there & ~same_visit & (matches.rows != best.rows[:, None]))).sum(axis=1)
    corroboration = ((1 + second) * np.maximum(support[each, totals.argmax(axis=1)], 1)) ** 2
    recurring = odds[..., :_TOWN] * (_RECURS / corroboration)[:, None, None]
    odds = odds.copy()
    odds[..., :_TOWN] -= recurring
    odds[..., _TOWN] += recurring.sum(axis=2)
    return np.asarray(
        odds / np.maximum(totals.sum(axis=1) / (_LONE_ODDS * corroboration), 1)[:, None, None], np.float32
    )


@cache
def shipped_weights(with_patches: bool) -> Floats:
    """`fitting/pictures.py` fits them."""
    stored = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
    return np.array(stored["patches" if with_patches else "vectors"])


def learn(gallery: Gallery, trials: Trials) -> Floats:
    return fit(trials, shipped_weights(gallery.has_patches), _FIRMNESS)


def fit(trials: Trials, start: Floats, firmness: float) -> Floats:
    """The likeliest weights, drawn towards `start`, which few trials hardly move."""
    if trials.present.any(axis=1).sum() < 5:
        return start
    from scipy.optimize import minimize

    flat = trials.features.reshape(-1, len(start))

    def loss(values: Floats) -> tuple[float, Floats]:
        weights = values.reshape(start.shape)
        chances = odds(weights, trials.features, trials.present, trials.searched).astype(np.float64)
        hits = chances * trials.gains
        total, right = 1 + chances.sum(axis=(1, 2)), 1 + hits.sum(axis=(1, 2))
        pull = (chances / total[:, None, None] - hits / right[:, None, None]).reshape(len(flat), -1)
        value = np.log(total / right).sum() + (firmness * (weights - start) ** 2).sum() / 2
        return float(value), (flat.T @ pull.astype(np.float32) + firmness * (weights - start)).ravel()

    with one_blas_thread():
        best = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-5})
    return np.asarray(best.x.reshape(start.shape))
