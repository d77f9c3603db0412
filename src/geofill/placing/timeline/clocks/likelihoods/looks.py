"""Pictures that were taken together look alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix, Rows, covered, moving_sum, unit
from geofill.placing.timeline.clocks.alignment import Alignment
from geofill.placing.timeline.clocks.spans import Spans

_NEIGHBOURS = np.arange(-2, 2)[:, None]
_POOL = 32  # a similarity is judged against the companion's pictures this far to either side
_BLOCK = 128
_SUREST = 0.9
_PRIOR_PICTURES = 10  # a pseudo-count, which keeps the mean of a few from being just those few
_MATCH_ODDS, _MATCH_WITHIN_S = 3, 1800


class _Neighbours(NamedTuple):
    """For each moment of the lattice, the companion's described pictures around it."""

    rows: Rows
    """The item behind each described picture."""
    devices: Rows
    near: Rows
    """Of (`_NEIGHBOURS`, moments), as is `gap_s`."""
    gap_s: Matrix


class Resemblance(NamedTuple):
    """A mixture: with a chance that fades with time, a picture resembles its neighbour more than usual."""

    rise: float
    """Of the log odds, for each standard deviation of similarity."""
    baseline: float
    """The similarity, in the same unit, that the alternative already explains."""
    lasts_s: float


SAME_SCENE = Resemblance(1.6, 0.4, 250)
SAME_AREA = Resemblance(0.8, 0.0, 3000)


def scene(alignment: Alignment) -> Matrix:
    """The ratio of showing the same scene to merely showing the same kind of country in the same weather."""
    return _resemblance(alignment, SAME_SCENE)


def area(alignment: Alignment) -> Matrix:
    """The ratio of showing the same country and weather to showing any."""
    # An episode's pictures share their country and weather, so together they tell little more than one does.
    return np.asarray(_resemblance(alignment, SAME_AREA) / np.sqrt(alignment.weights.clip(1)))


def _resemblance(alignment: Alignment, kind: Resemblance) -> Matrix:
    seen, around = alignment.shared(_described)
    ratios = np.zeros((seen.sum(), alignment.width), np.float32)
    place = np.cumsum(seen) - 1
    if around is not None:
        same = _SUREST * kind.lasts_s / (kind.lasts_s + around.gap_s)
        shares, by_picture = same * same, np.zeros(len(around.rows), np.float32)
        shares *= same.max(axis=0) / np.maximum(shares.sum(axis=0), 1e-30)
        for bursts, pooled, excess in _compared(alignment, kind):
            for at, start, row in zip(place[bursts], alignment.starts[bursts], excess, strict=True):
                by_picture[pooled], window = row, np.s_[:, start : start + alignment.width]
                np.einsum("ij,ij->j", by_picture.take(around.near[window]), shares[window], out=ratios[at])
        np.log(1 + ratios, out=ratios)
    return alignment.total(lambda bursts: ratios[place[bursts]], seen)


def matches(alignment: Alignment) -> tuple[Rows, Floats]:
    """For each burst at the one offset: the row of a look-alike from about that time, or -1, and its odds."""
    rows, odds = np.full(len(alignment.bursts), -1), np.zeros(len(alignment.bursts))
    _, around = alignment.shared(_described)
    for bursts, pooled, excess in _compared(alignment, SAME_SCENE):
        assert around
        near, gap_s = around.near[:, alignment.starts[bursts]].T, around.gap_s[:, alignment.starts[bursts]].T
        columns = np.searchsorted(pooled, near).clip(max=len(pooled) - 1)
        found = (1 + np.take_along_axis(excess, columns, axis=1)) * (gap_s <= _MATCH_WITHIN_S)
        best = near[np.arange(len(bursts)), found.argmax(axis=1)]
        odds[bursts] = found.max(axis=1)
        rows[bursts] = np.where(odds[bursts] >= _MATCH_ODDS, around.rows[best], -1)
    return rows, odds


def similarities(ours: Matrix, theirs: Matrix) -> Matrix:
    """Of (ours, theirs), without what a device's pictures share, and without how much each resembles everything."""
    ours, theirs = unit(np.nan_to_num(ours)), unit(np.nan_to_num(theirs))
    centre = theirs.sum(axis=0) / np.float32(len(theirs) + 1)
    our_centre = (ours.sum(axis=0) + np.float32(_PRIOR_PICTURES) * centre) / np.float32(len(ours) + _PRIOR_PICTURES)
    similar = unit(ours - our_centre) @ unit(theirs - centre).T
    return np.asarray(similar - similar.sum(axis=0) / (len(ours) + _PRIOR_PICTURES))


def _described(alignment: Alignment) -> tuple[Mask, _Neighbours | None]:
    anchors, known = alignment.anchors, alignment.pictures.known
    seen = known[alignment.bursts.rows] & ~np.isin(alignment.companion, anchors.tracks)
    if not seen.any() or not (shown := known[anchors.rows]).any():
        return seen & False, None
    devices, taken_s = anchors.pictures.groups[shown], anchors.pictures.seconds[shown]
    spans = Spans(devices, taken_s, taken_s)
    nearest = alignment.nearest(spans)
    # Beyond either end lies the span that is infinitely far away.
    near = (nearest + (spans.start_s.take(nearest) < alignment.seconds) + _NEIGHBOURS).clip(-1, len(devices))
    gap_s = np.abs((spans.start_s.take(near) - alignment.seconds).astype(np.float32))
    gap_s[spans.devices.take(near) != alignment.devices] = np.inf
    return seen, _Neighbours(anchors.rows[shown], devices, near.clip(0, len(devices) - 1, out=near), gap_s)


def _compared(alignment: Alignment, kind: Resemblance) -> Iterator[tuple[Rows, Rows, Matrix]]:
    """The blocks of `_standing_out`, with each pair's odds less 1."""
    for bursts, pooled, deviations in alignment.shared(_standing_out):
        odds = np.exp(kind.rise * deviations)
        yield bursts, pooled, np.asarray(odds / _local_mean(odds) * math.exp(-kind.rise * kind.baseline) - 1)


def _standing_out(alignment: Alignment) -> list[tuple[Rows, Rows, Matrix]]:
    """Blocks of bursts; the pictures that they are compared with; and each pair's similarity, in standard deviations.

    Only how far a similarity stands out among its neighbours counts, so vectors of any kind and scale will do.
    """
    (seen, around), blocks = alignment.shared(_described), list[tuple[Rows, Rows, Matrix]]()
    if around is None:
        return blocks
    at = np.flatnonzero(seen)
    at = at[np.lexsort((alignment.companion[at], alignment.bursts.device[at]))]
    pairs = np.flatnonzero(np.diff(alignment.bursts.device[at]) | np.diff(alignment.companion[at])) + 1
    for pair in np.split(at, pairs):
        for bursts in np.array_split(pair, -(-len(pair) // _BLOCK)):
            starts = alignment.starts[bursts]
            first, last = np.searchsorted(around.devices, alignment.companion[bursts[0]] + np.arange(2))
            earliest, latest = around.near[0, starts] - _POOL, around.near[-1, starts + alignment.width - 1] + _POOL + 1
            if len(pooled := covered(earliest.clip(first, last), latest.clip(first, last), last)) < 2:
                continue
            vectors = alignment.pictures.vectors
            similar = similarities(vectors(alignment.bursts.rows[bursts]), vectors(around.rows[pooled]))
            similar -= _local_mean(similar)
            blocks.append((bursts, pooled, np.asarray(similar / (np.sqrt(_local_mean(similar**2)) + 1e-4))))
    return blocks


def _local_mean(values: Matrix) -> Matrix:
    return (moving_sum(values, _POOL) / moving_sum(np.ones(values.shape[1]), _POOL)).astype(np.float32)
