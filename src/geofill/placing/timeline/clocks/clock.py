"""A guess at how a clock runs, and how likely each kind of error is beforehand."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from geofill.core.arrays import Floats
from geofill.placing.timeline.clocks.reference import Reference
from geofill.placing.timeline.probes import Probes
from geofill.placing.timeline.stamps import DAY_S, HOUR_S

ZONES_S = 26 * HOUR_S
"""The most that two time zones differ by."""
WRONG_S = 45
"""A smaller error is no error."""
RIGHT_CHANCE = 0.6
_RESET_BEFORE_S = 1_041_379_200  # 2003
_YEAR_S = 365.2425 * DAY_S


@dataclass(frozen=True)
class Clock:
    kind: Literal["zoned", "steady", "local"]
    """A `steady` clock is never changed. A `local` one is changed with every zone, and stays as wrong as it was.

    A `zoned` one is so nearly right that it is in the zone that it was first taken to be in.
    """
    shift: float = 0.0
    pivot: float = 0.0
    """The wall time at which `shift` holds."""
    drift: float = 0.0
    """Seconds gained each second."""
    doubt_s: float = field(default=np.inf, compare=False)

    def times(self, probes: Probes, reference: Reference) -> Floats:
        """When the probes were taken, in UTC."""
        error = self.shift + self.drift * (probes.wall - self.pivot)
        if self.kind == "zoned":
            return probes.seconds - error
        return probes.steady - error if self.kind == "steady" else reference.to_utc(probes.wall - error)


RIGHT = Clock("zoned")


def was_reset(wall: float) -> bool:
    """A flat battery starts a clock on the first of January, of 1980, 2000 or the year that the camera was made."""
    return wall < _RESET_BEFORE_S or (wall + DAY_S) % _YEAR_S < 3 * DAY_S


def chance_of(ahead: Floats, far_span_s: float, *, reset: bool) -> Floats:
    """The density, for each second, of a wrong clock being this far ahead of local time."""
    past_hour = (ahead + HOUR_S / 2) % HOUR_S - HOUR_S / 2
    hours = np.abs(np.round(ahead / HOUR_S))
    whole_hours = np.select([hours == 0, hours == 1, hours <= 14, hours <= 26], [0, 0.03, 0.005, 0.0005], 0)
    return np.asarray(
        0.15 * _peak(ahead, 240) * (np.abs(ahead) < ZONES_S)
        + whole_hours * (_peak(past_hour, 10) + _peak(past_hour, 120)) / 2
        + 0.05 / (2 * ZONES_S) * (np.abs(ahead) < ZONES_S)
        + (0.5 if reset else 0.01) / max(far_span_s, 3 * DAY_S)
    )


def _peak(distance: Floats, width: float) -> Floats:
    return np.asarray(1 / (np.pi * width * (1 + (distance / width) ** 2)))


def middle_and_doubt(values: Floats, log_weights: Floats) -> tuple[float, float]:
    """The weighted median of ascending values, and the distance from it that holds 9 tenths of the weight."""
    weights = np.exp(log_weights - log_weights.max())
    middle = values[np.searchsorted(np.cumsum(weights), weights.sum() / 2)]
    return float(middle), nine_in_ten(np.abs(values - middle), log_weights)


def nine_in_ten(distances: Floats, log_weights: Floats) -> float:
    order = np.argsort(distances)
    total = np.cumsum(np.exp(log_weights - log_weights.max())[order])
    return float(distances[order][np.searchsorted(total, 0.9 * total[-1])])
