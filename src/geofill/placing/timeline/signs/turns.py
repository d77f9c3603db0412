"""One person who uses two devices in turn leaves pairs across them that are just like the pairs within each.

So how often two pictures are a given time apart, and how alike they then look, is learned within the devices. That
pins an offset more finely than assuming that look-alikes were simultaneous, which for one person they never are.
"""

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix, Rows

_BIN_S = 5
NUDGES_S = np.arange(-1800, 1801.0, _BIN_S)
_REACH_S = 8000
_BINS = np.arange(-_REACH_S, _REACH_S + 1.0, _BIN_S)
_KNOTS = np.log(np.geomspace(25, 6000, 9))
_LAGS = 32
_RHYTHM_WITHIN_S = 600
# Pairs overlap, so each counts for less than one.
_LOOKS_WORTH, _RHYTHM_WORTH = 0.4, 0.9
_FEWEST_CLOSE_PAIRS, _CLOSE_S = 10, 300
_MOST_EXCESS = 3.0


class Turns:
    def __init__(self, ours: Floats, theirs: Floats, pictures: tuple[Rows, Matrix, Floats, Matrix]) -> None:
        """From the times of both devices' probes, and what `Likeness.vectors_near` gives."""
        self._ours, self._theirs = ours, theirs
        own_gaps = np.concatenate([_pairs(times, times)[1] for times in (np.sort(ours), theirs)])
        own_gaps = own_gaps[own_gaps > 0]
        rate = _near_knots(own_gaps).sum(axis=1) / np.exp(_KNOTS)
        self._rate = np.log(rate / max(rate[-3], 1e-9) + 0.15)
        self._probes, self._gaps = _pairs(ours, theirs)

        index, our_vectors, their_times, their_vectors = pictures
        probe = np.r_[index, np.full(len(their_times), -1)]
        times = np.r_[ours[index], their_times]
        order = np.argsort(times)
        vectors = np.vstack([each - each.mean(axis=0) for each in (our_vectors, their_vectors)])[order]
        first, second, likeness = _likeness_of_neighbours(vectors, probe[order] >= 0)
        probe, times = probe[order], times[order]
        gaps, across = times[second] - times[first], (probe[first] >= 0) != (probe[second] >= 0)
        weights = _near_knots(gaps[~across])
        self._likeness = weights @ likeness[~across] / (weights.sum(axis=1) + 1)
        signed = np.where(probe[second] >= 0, gaps, -gaps)
        self._seen = np.maximum(probe[first], probe[second])[across], signed[across], likeness[across]
        self.fits = self._fits(own_gaps, int((gaps[~across] < _CLOSE_S).sum()))

    def _fits(self, own_gaps: Floats, close_pictures: int) -> bool:
        """Not so for two people who shoot at the same moments, nor for a timer."""
        across = np.abs(self._gaps)
        own_share = (own_gaps < _CLOSE_S).sum() / max((own_gaps < 10 * _CLOSE_S).sum(), 1)
        excess = [(across < s).sum() * _CLOSE_S / s / max((across < 10 * _CLOSE_S).sum(), 1) for s in (30, _CLOSE_S)]
        uneven = len(self._theirs) > 2 and np.median(np.abs(np.diff(np.log(np.diff(self._theirs) + 1)))) > 0.3
        return bool(close_pictures >= _FEWEST_CLOSE_PAIRS and uneven and max(excess) < _MOST_EXCESS * own_share)

    def weigh(self, earlier_s: Floats) -> Floats:
        """The evidence for each of `NUDGES_S`, if our probes were taken that much earlier, and `earlier_s` more."""
        distance = np.log(np.maximum(np.abs(_BINS), 1))
        alike, rate = (np.interp(distance, _KNOTS, law) for law in (self._likeness, self._rate))
        rate = (rate - np.interp(np.log(_RHYTHM_WITHIN_S), _KNOTS, self._rate)) * (np.abs(_BINS) < _RHYTHM_WITHIN_S)
        probes, gaps, likeness = self._seen
        looks = _slid(gaps - earlier_s[probes], likeness, alike) - _slid(gaps - earlier_s[probes], None, alike**2 / 2)
        return _LOOKS_WORTH * looks + _RHYTHM_WORTH * _slid(self._gaps - earlier_s[self._probes], None, rate)


def _pairs(ours: Floats, theirs: Floats) -> tuple[Rows, Floats]:
    """For the pairs that are near in time: the place in `ours`, and how much later that one is."""
    others = np.searchsorted(theirs, ours)[:, None] + np.arange(-4 * _LAGS, 4 * _LAGS)
    gaps = ours[:, None] - theirs[others.clip(0, len(theirs) - 1)]
    near = (np.abs(gaps) < _REACH_S) & (others >= 0) & (others < len(theirs))
    return np.nonzero(near)[0], gaps[near]


def _near_knots(gaps: Floats) -> Floats:
    return np.asarray(np.exp(-2 * (np.log(np.maximum(gaps, 1)) - _KNOTS[:, None]) ** 2))


def _likeness_of_neighbours(vectors: Matrix, ours: Mask) -> tuple[Rows, Rows, Floats]:
    """Pairs of places in the list, and their similarity in standard deviations from what is usual for the two."""
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    lags = range(1, min(_LAGS, len(vectors)))
    similarity = np.concatenate([np.einsum("ij,ij->i", vectors[:-lag], vectors[lag:]) for lag in lags])
    first, second = (np.concatenate([np.arange(len(vectors) - lag) + end * lag for lag in lags]) for end in (0, 1))
    # Two lenses agree less than one does with itself, so each picture has a norm for either device.
    kinds = 2 * np.r_[first, second] + np.tile(ours[first] != ours[second], 2)
    twice, counts = np.tile(similarity, 2), np.maximum(np.bincount(kinds), 1)
    mean = np.bincount(kinds, twice) / counts
    variance = (np.bincount(kinds, (twice - mean[kinds]) ** 2) + twice.var() + 1e-9) / counts
    usual, spread = (np.mean(np.split(each[kinds], 2), axis=0) for each in (mean, variance))
    return first, second, (similarity - usual) / np.sqrt(spread)


def _slid(gaps: Floats, weights: Floats | None, law: Floats) -> Floats:
    """For each nudge, the sum over the pairs of their weight times the law at their nudged gap."""
    edges = np.r_[_BINS, _BINS[-1] + _BIN_S] - _BIN_S / 2
    return np.correlate(np.pad(np.histogram(gaps, edges, weights=weights)[0], len(NUDGES_S) // 2), law, "valid")
