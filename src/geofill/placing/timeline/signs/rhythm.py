"""People who are together take pictures at the same moments."""

import numpy as np

from geofill.core.arrays import Floats, Mask
from geofill.placing.timeline.stamps import HOUR_S

AT_ONCE_S = 60
_WIDEST_S = 2 * HOUR_S
_NARROWEST_S = 120
_FAR_S = 1e18


class Rhythm:
    def __init__(self, times: Floats) -> None:
        """`times` are the companion's probes, in order."""
        self._times = np.concatenate([[-_FAR_S], times[~_by_timer(times)], [_FAR_S]])
        self._area = np.concatenate([[0], np.cumsum(2 * _area(np.diff(self._times) / 2))])

    def closeness(self, times: Floats, pause: Floats) -> Floats:
        """How close each time is to a probe, over how close the times around it are.

        "Around" is only as wide as the `pause` before the picture. So neither the daylight that strangers share nor
        two busy hours that happen to overlap count more than once.
        """
        reach = np.clip(3 * pause, _NARROWEST_S, _WIDEST_S)
        usual = (self._area_until(times + reach) - self._area_until(times - reach)) / (2 * reach)
        pull = 1 / np.hypot(1, self._nearest(times)[1] / AT_ONCE_S)
        return np.asarray((pull + 1e-3) / (usual + 1e-3))

    def _nearest(self, times: Floats) -> tuple[Floats, Floats]:
        after = np.searchsorted(self._times, times)
        nearest = after - (times - self._times[after - 1] < self._times[after] - times)
        return self._area[nearest], times - self._times[nearest]

    def _area_until(self, times: Floats) -> Floats:
        area, since = self._nearest(times)
        return area + _area(since)


def _area(gap: Floats) -> Floats:
    return np.asarray(AT_ONCE_S * np.arcsinh(gap / AT_ONCE_S))


def _by_timer(times: Floats) -> Mask:
    """Pictures at even intervals line up with any others at those intervals, and so prove nothing."""
    gaps = np.diff(times)
    even = np.abs(np.diff(gaps)) <= 0.25 * gaps[1:]
    starts = np.flatnonzero(even[:-2] & even[1:-1] & even[2:])
    timed = np.zeros(len(times), bool)
    timed[starts[:, None] + np.arange(5)] = True
    return timed
