"""People who are together take pictures at the same moments."""

import numpy as np

from geofill.core.arrays import Floats, Matrix
from geofill.placing.timeline.clocks.alignment import Alignment

_AT_ONCE_S = 60
_AROUND_S = 1800
_REACH_S = 2 * _AROUND_S  # farther from any picture, the ratio is as good as 1
_PROMPTED = 0.6  # the share of pictures that the other person's prompts


def rhythm(alignment: Alignment) -> Matrix:
    """Compares each moment's closeness to a companion's picture with that of the half hours around it.

    So neither the daylight that strangers share nor two busy hours that happen to overlap count.
    """
    pictures, ratios = alignment.anchors.by_hand, np.zeros(len(alignment.seconds), np.float32)
    near = np.flatnonzero(alignment.gap_s < _REACH_S)
    earlier, at, later = (alignment.nearest(pictures, shift_s)[near] for shift_s in (-_AROUND_S, 0, _AROUND_S))
    exists = np.isfinite(pictures.start_s[at])
    if exists.any():
        near, earlier, at, later = (each[exists] for each in (near, earlier, at, later))
        first, seconds = earlier.min(), alignment.seconds[near]
        taken_s = pictures.start_s[first : later.max() + 1]
        area_until = np.r_[0, np.cumsum(2 * _area(np.diff(taken_s) / 2), dtype=np.float64)]
        area = (area_until[later - first] - area_until[earlier - first]).astype(np.float32)
        area += _area(seconds + _AROUND_S - pictures.start_s[later])
        area -= _area(seconds - _AROUND_S - pictures.start_s[earlier])
        gap = ((seconds - pictures.start_s[at]) / _AT_ONCE_S).astype(np.float32)
        closeness = (1 / np.sqrt(1 + gap * gap) + 1e-3) / (np.maximum(area, 0) / (2 * _AROUND_S) + 1e-3)
        ratios[near] = np.log(1 - _PROMPTED + _PROMPTED * closeness)
    return alignment.total_of(ratios)


def _area(gap_s: Floats) -> Matrix:
    """The integral of the closeness, from a picture to this long after it."""
    gap = (gap_s / _AT_ONCE_S).astype(np.float32)
    # This is arcsinh, which NumPy does not vectorise on most processors.
    return np.asarray(_AT_ONCE_S * np.copysign(np.log(np.abs(gap) + np.sqrt(1 + gap * gap)), gap))
