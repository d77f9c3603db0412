"""A device's own fix shows whether it was where its companion was."""

from dataclasses import dataclass

import numpy as np

from geofill.core.arrays import Floats
from geofill.core.geo import metres_between

_BESIDE_M = 50
_WALK_M_PER_S = 1.0
_SAME_TOWN_M = 3000
_DRIVE_AFTER_S, _DRIVE_M_PER_S = 1800, 10
_WORST = -8.0
_MOVING_WITHIN_S = 86_400


@dataclass(frozen=True)
class Path:
    """The companion's anchors, in order of time."""

    times: Floats
    points: Floats

    def weigh(self, times: Floats, points: Floats) -> Floats:
        after = np.searchsorted(self.times, times)
        before, after = (after - 1).clip(0), after.clip(max=len(self.times) - 1)
        since, until = np.abs(times - self.times[before]), np.abs(self.times[after] - times)
        gap = np.minimum(since, until)
        share = np.where(since + until < _MOVING_WITHIN_S, since / np.maximum(since + until, 1e-9), since > until)
        start, end = self.points[before], self.points[after]
        between = start + share[..., None] * (end - start)
        between /= np.maximum(np.linalg.norm(between, axis=-1, keepdims=True), 1e-9)
        detour = np.minimum(share, 1 - share) * metres_between(start, end)
        leeway = _BESIDE_M + _WALK_M_PER_S * gap + _DRIVE_M_PER_S * np.maximum(gap - _DRIVE_AFTER_S, 0) + detour
        away = metres_between(between, points) / leeway
        return np.asarray(np.maximum(np.log1p(_SAME_TOWN_M / leeway) - 1.25 * np.log1p(away**2), _WORST))
