"""People who are together take pictures at the same moments."""

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix
from geofill.core.time_index import TimeIndex
from geofill.placing.timeline.clocks.alignment import Alignment

_AT_ONCE_S = 60
_AROUND_S = 1800
_PROMPTED = 0.6  # the share of pictures that the other person's prompts


def rhythm(alignment: Alignment) -> Matrix:
    """Compares each moment's closeness to a companion's picture with that of the half hours around it.

    So neither the daylight that strangers share nor two busy hours that happen to overlap count.
    """
    every = alignment.anchors.pictures
    first, last = np.searchsorted(every.groups, [alignment.devices[0], alignment.devices[-1] + 1])
    groups, seconds = every.groups[first:last], every.seconds[first:last]
    kept = ~_on_a_timer(seconds)
    if not kept.any():
        return alignment.total_of(np.zeros(len(alignment.seconds)))
    index = TimeIndex(groups[kept], seconds[kept])
    area_until = np.r_[0, np.cumsum(2 * _area(np.abs(np.diff(index.seconds)) / 2))]

    def area(shift_s: float) -> Floats:
        at = index.around(alignment.devices, alignment.seconds + shift_s).nearest
        return np.asarray(area_until[at] + _area(alignment.seconds + shift_s - index.seconds[at]))

    gap_s = index.around(alignment.devices, alignment.seconds).gap_s
    usual = np.maximum(area(_AROUND_S) - area(-_AROUND_S), 0) / (2 * _AROUND_S)
    closeness = (1 / np.hypot(1, gap_s / _AT_ONCE_S) + 1e-3) / (usual + 1e-3)
    return alignment.total_of(np.where(np.isfinite(gap_s), np.log1p(_PROMPTED * (closeness - 1)), 0))


def _area(gap_s: Floats) -> Floats:
    """The integral of the closeness, from a picture to this long after it."""
    return np.asarray(_AT_ONCE_S * np.arcsinh(gap_s / _AT_ONCE_S))


def _on_a_timer(seconds: Floats) -> Mask:
    """Pictures at even intervals line up with any others at those intervals, and so prove nothing."""
    gaps = np.diff(seconds)
    even = np.abs(np.diff(gaps)) <= 0.25 * gaps[1:]
    starts = np.flatnonzero(even[:-2] & even[1:-1] & even[2:])
    timed = np.zeros(len(seconds), bool)
    timed[starts[:, None] + np.arange(5)] = True
    return timed
