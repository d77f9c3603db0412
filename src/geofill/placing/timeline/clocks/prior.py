"""What is believed before any evidence. These are assumptions about people and cameras, not fitted values."""

from dataclasses import dataclass

import numpy as np

from geofill.core.arrays import Floats
from geofill.text.times import DAY_S, HOUR_S

ZONES_S = 26 * HOUR_S
"""The most that two time zones differ by."""

# A camera's clock error, as shares of all cameras.
RIGHT = 0.6
MINUTES, MINUTES_SCALE_S = 0.2, 200  # it has drifted, or was set by hand
ONE_HOUR = 0.04  # each way: daylight saving, or the next zone
OTHER_ZONE, FARTHEST_USUAL_HOURS, DISTANT_ZONE = 0.004, 14, 0.0004  # for each whole hour
WITHIN_A_DAY = 0.03
SET_BY_GPS = 4  # the odds of any error fall with this power of the share of pictures without a fix
WRONG_DATE, WRONG_DATE_IF_RESET = 0.01, 0.9

# How the error changes from one episode to the next.
SET_DURING_OUTING, SET_OVERNIGHT, SET_EVERY_S = 2e-4, 0.003, 730 * DAY_S
FOLLOWS_ZONE, FOLLOWS_ZONE_IF_RIGHT = 0.5, 0.85
DRIFT_S_PER_S, MOST_DRIFTING = 10 / DAY_S, 0.5

# How companions change.
PARTS_DURING_OUTING, PARTS_OVERNIGHT, PARTS_EVERY_S = 0.001, 0.01, 90 * DAY_S
WITH_GIVEN_COMPANION = 0.998
"""The chance of being with a named track, or with a device that `--together` names."""
PHOTOS_ON_NAMED_TRACK, LOGGER_WAS_OFF = 300, 0.05
"""How much likelier a named track makes an outing that lies within it; and how much of that is left just outside."""
IGNORES_STOPS = 0.15
"""The share of outings whose pictures are taken whatever the track does."""


@dataclass(frozen=True)
class Relation:
    """A lasting relation of two devices."""

    together: float
    """The share of episodes that they spend side by side. For the rest they are merely in the same area."""
    in_step: bool
    """They tend to take pictures at the same moments, as two people do, rather than in turn."""
    of_cameras: float
    of_phones: float
    """Its prior weight against being unrelated, for a device without and with fixes of its own."""


RELATIONS = (Relation(0.95, False, 0.9, 0.15), Relation(0.95, True, 0.4, 0.15), Relation(0.3, False, 0.7, 0.7))


def near_error_chances(offsets_s: Floats, step_s: float, fix_share: float) -> Floats:
    """The chance of each cell within `ZONES_S`."""
    hours = np.abs(np.round(offsets_s / HOUR_S))
    past_hour = (offsets_s + HOUR_S / 2) % HOUR_S - HOUR_S / 2
    whole = np.select([hours == 0, hours == 1, hours <= FARTHEST_USUAL_HOURS], [0, ONE_HOUR, OTHER_ZONE], DISTANT_ZONE)
    # Cauchy: a drift is mostly a few minutes, and now and then an hour.
    drifted, drifted_too = (
        step_s / (np.pi * MINUTES_SCALE_S * (1 + (seconds / MINUTES_SCALE_S) ** 2))
        for seconds in (offsets_s, past_hour)
    )
    wrong = MINUTES * drifted + whole * ((past_hour == 0) + drifted_too) / 2 + WITHIN_A_DAY * step_s / (2 * ZONES_S)
    chances = RIGHT * (offsets_s == 0) + wrong * (1 - fix_share) ** SET_BY_GPS
    return np.asarray(chances / chances.sum())
