"""Whether the companion was in use at all. This tells the hour of a clock, but not that two devices were together."""

import numpy as np

from geofill.core.arrays import Matrix
from geofill.placing.timeline.clocks.alignment import Alignment
from geofill.text.times import HOUR_S

_ACTIVE_S = 2 * HOUR_S
_GRACE_S = 300  # loggers are started a little late, and stopped a little early


def activity(alignment: Alignment) -> Matrix:
    """From 0 to 1: how close in time an episode is to the companion's anchors. People are out at the same hours."""
    gap_s = alignment.anchors.gap_s(alignment.devices, alignment.seconds)
    return np.asarray(alignment.total_of(1 / (1 + gap_s / _ACTIVE_S)) / alignment.weights.clip(1))


def coverage(alignment: Alignment) -> Matrix:
    """The weight of an episode's bursts that fall outside the recorded part of a track."""
    return alignment.total_of((alignment.anchors.gap_s(alignment.devices, alignment.seconds) > _GRACE_S) * 1.0)
