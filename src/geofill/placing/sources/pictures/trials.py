"""Asks about located pictures as if they were not, to see how far off matches of each kind turn out to be."""

from dataclasses import dataclass, replace

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix
from geofill.core.geo import squared_metres
from geofill.core.time_index import TimeIndex
from geofill.placing.search import Matches
from geofill.placing.sources.pictures.albums import album_support
from geofill.placing.sources.pictures.gallery import Gallery
from geofill.placing.sources.pictures.matching import Reference, features_of
from geofill.placing.sources.pictures.scope import Scope
from geofill.text.times import DAY_S

SPREADS_M = np.array([15.0, 70, 400, 2500, 15_000])

_USUAL_SPREADS_M = np.array([*SPREADS_M, 100_000, 2_000_000], np.float32)
_USUAL_SAMPLE = 2000
_MOST_SEARCHED, _MOST_KEPT = 5000, 2000
_BURST_S = 60
_TOO_EASY = 0.3  # the share of trials


@dataclass(frozen=True)
class Trials:
    features: Matrix
    present: Mask
    searched: Floats
    gains: Matrix
    """How much likelier the truth is about each match, at each spread, than among the usual places."""


def run_trials(gallery: Gallery, reference: Reference, asked: Scope, answers: Matches) -> Trials:
    """Each trial is given the reach of an asked item, and is kept as far from its own user's pictures as that is."""
    count = min(_MOST_SEARCHED, len(reference.entries), 1000 + 4 * len(asked.reach_m))
    like = np.random.default_rng(0).integers(len(asked.reach_m), size=count)
    apart_s = np.maximum(asked.apart_s, _distance_in_time(asked, reference))[like]
    scope = Scope(reference.photos[:count], asked.reach_m[like], apart_s)
    found, searched = reference.search(reference.vectors[:count], scope, answers.rows.shape[1])
    found.rows[_too_easy(answers, found, gallery.deviation)] = -1
    timed_alike = replace(scope.photos, seconds=asked.photos.seconds[like])
    support = album_support(timed_alike, found, reference.photos, gallery.deviation)

    # Verifying is dear, and good matches are rare. Choosing by likeness, never by outcome, biases nothing.
    best = np.argsort(-found.scores[:, 0], kind="stable")[: count // 5]
    kept = np.union1d(best, np.arange(min(count, max(count // 4, 300) if gallery.has_patches else _MOST_KEPT)))
    scope, found = scope[kept], Matches(found.rows[kept], found.scores[kept])
    rivals = reference.anywhere(reference.vectors[kept], scope, found)
    features, _ = features_of(gallery, reference.entries[kept], reference, found, rivals, support[kept])
    apart = squared_metres(scope.photos.points[:, None], reference.photos.points[found.rows])[:, 0]
    gains = _density(apart[..., None], SPREADS_M.astype(np.float32)) / _usual_density(scope, reference)[:, None, None]
    return Trials(features, found.rows >= 0, searched[kept], gains.astype(np.float32))


def _distance_in_time(asked: Scope, reference: Reference) -> Floats:
    """From each asked item to its user's nearest located one; infinite if the user has none."""
    own, known = asked.photos, reference.photos
    timed = np.flatnonzero(~np.isnan(known.seconds))
    timed = timed[np.lexsort((known.seconds[timed], known.users[timed]))]
    gap = TimeIndex(known.users[timed], known.seconds[timed]).around(own.users, own.seconds).gap_s
    gap = np.nan_to_num(gap, nan=DAY_S).clip(_BURST_S, DAY_S)
    return np.where(np.isin(own.users, known.users), gap, np.inf)


def _too_easy(answers: Matches, found: Matches, deviation: float) -> Mask:
    """The trials whose best match is far better than those of the asked items. If many are, then all.

    Located pictures often come in runs of one view that no time or user gives away. Such trials would teach that a
    match is always right.
    """
    best = np.nan_to_num(found.scores[:, 0])
    ceiling = np.quantile(np.nan_to_num(answers.scores[:, 0]), (np.argsort(np.argsort(best)) + 1) / len(best))
    # A few asked items say little about how good their matches could have been.
    easy = (best > ceiling + deviation) & (len(answers.rows) >= 10)
    return np.asarray(easy | (easy.mean() > _TOO_EASY))


def _usual_density(scope: Scope, reference: Reference) -> Floats:
    """At each trial's true position, knowing only where the pictures that it may match are."""
    densities = np.zeros((len(scope.reach_m), len(_USUAL_SPREADS_M)))
    for block, about in scope.blocks(reference.photos):
        sample = reference.photos[about[:_USUAL_SAMPLE]]
        allowed = scope[block].allows(sample)
        shares = allowed / np.maximum(allowed.sum(axis=1, keepdims=True), 1).astype(np.float32)
        apart = squared_metres(scope.photos.points[None, block], sample.points[None])[0]
        densities[block] = np.column_stack([(shares * _density(apart, s)).sum(axis=1) for s in _USUAL_SPREADS_M])
    densities += 1e-18
    blend = np.full(len(_USUAL_SPREADS_M), 1 / len(_USUAL_SPREADS_M))
    for _ in range(30):
        blend = (densities * blend / (densities @ blend)[:, None]).mean(axis=0)
    return np.asarray(densities @ blend)


def _density(squared_apart: Floats, spread_m: Matrix) -> Floats:
    return np.asarray((spread_m / (spread_m**2 + squared_apart)) ** 2 / np.float32(np.pi))
