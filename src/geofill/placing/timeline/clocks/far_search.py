"""Proposes errors of more than a day, by a Hough transform: each pair that might be together votes for its offset."""

from collections.abc import Iterator

import numpy as np

from geofill.core.arrays import Floats, Rows, evenly_spaced
from geofill.core.geo import metres_to_chord
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts
from geofill.placing.timeline.clocks.likelihoods.looks import similarities
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.prior import ZONES_S
from geofill.text.times import HOUR_S

type Votes = tuple[Floats, Floats, float]
"""Offsets, their weights, and the seconds within which two agree."""

_PEAKS, _HOURS_AROUND = 3, 2
_MOST_VOTERS, _FEWEST_VOTERS, _MOST_PAIRS, _MOST_ANCHORS = 200, 20, 1_000_000, 20_000
_BEST_MATCHES, _PASSING_M = 4, 300


def far_hours(bursts: Bursts, anchors: Anchors, devices: Rows, pictures: Pictures) -> set[int]:
    """The whole hours around the offsets that would best lay these bursts on those devices' anchors."""
    hours: set[int] = set()
    for offsets_s, weights, width_s in _votes(bursts[bursts.weight > 0], anchors, devices, pictures):
        far = np.flatnonzero(np.abs(offsets_s) > ZONES_S)
        far = far[np.argsort(offsets_s[far])]
        for peak in _peaks(offsets_s[far], weights[far], width_s):
            hours.update(range(round(peak / HOUR_S) - _HOURS_AROUND, round(peak / HOUR_S) + _HOURS_AROUND + 1))
    return hours


def _votes(bursts: Bursts, anchors: Anchors, devices: Rows, pictures: Pictures) -> Iterator[Votes]:
    theirs = np.flatnonzero(np.isin(anchors.pictures.groups, devices))
    marks = anchors.marks.filter(anchors.marks["device"].is_in(devices))["seconds"].to_numpy()
    yield (*_coincidences(bursts, np.sort(anchors.pictures.seconds[theirs])), 60)
    yield (*_coincidences(bursts, np.sort(marks)), HOUR_S / 4)

    seen = bursts[evenly_spaced(np.flatnonzero(pictures.known[bursts.rows]), _MOST_VOTERS)]
    shown = evenly_spaced(theirs[pictures.known[anchors.rows[theirs]]], _MOST_ANCHORS)
    if len(seen) and len(shown) > 1:
        similar = similarities(pictures.vectors(seen.rows), pictures.vectors(anchors.rows[shown]))
        standing = np.maximum(similar / (similar.std(axis=1, keepdims=True) + 1e-4), 0) ** 2
        yield (*_best_of(seen, anchors.pictures.seconds[shown], standing.astype(np.float64)), 600)

    located = bursts[evenly_spaced(np.flatnonzero(np.isfinite(bursts.points[:, 0])), _FEWEST_VOTERS)]
    passed = evenly_spaced(np.flatnonzero(np.isin(anchors.index.groups, devices)), 5 * _MOST_ANCHORS)
    squared = np.maximum(2 - 2 * located.points @ anchors.points[passed].T, 0)
    yield (*_best_of(located, anchors.index.seconds[passed], 1 / (1 + squared / metres_to_chord(_PASSING_M) ** 2)), 120)


def _coincidences(bursts: Bursts, times: Floats) -> tuple[Floats, Floats]:
    """Every burst with every one of the ascending `times`. Those in a busy stretch count for less."""
    count = int(np.clip(_MOST_PAIRS // max(len(times), 1), _FEWEST_VOTERS, _MOST_VOTERS))
    voters = bursts[np.argsort(-bursts.weight, kind="stable")[:count]]
    crowding = np.searchsorted(times, times + 600) - np.searchsorted(times, times - 600)
    return (times - voters.seconds[:, None]).ravel(), np.outer(voters.weight, 1 / crowding).ravel()


def _best_of(bursts: Bursts, times: Floats, scores: Floats) -> tuple[Floats, Floats]:
    best = np.argsort(-scores, axis=1)[:, :_BEST_MATCHES]
    weights = np.take_along_axis(scores, best, axis=1) * bursts.weight[:, None]
    return (times[best] - bursts.seconds[:, None]).ravel(), weights.ravel()


def _peaks(offsets_s: Floats, weights: Floats, width_s: float) -> Iterator[float]:
    """The densest places among ascending offsets, by non-maximum suppression."""
    total = np.r_[0, np.cumsum(weights)]
    heights = (
        total[np.searchsorted(offsets_s, offsets_s + width_s)] - total[np.searchsorted(offsets_s, offsets_s - width_s)]
    )
    for _ in range(_PEAKS):
        if heights.max(initial=0) > 1e-6:
            yield (peak := float(offsets_s[heights.argmax()]))
            heights[np.abs(offsets_s - peak) < (_HOURS_AROUND + 1) * HOUR_S] = 0
