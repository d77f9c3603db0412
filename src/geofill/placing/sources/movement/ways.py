"""Points on the ways that someone may have taken through a gap: straight, bent by their heading, or onward."""

import numpy as np

from geofill.core.arrays import Floats, Mask
from geofill.core.geo import metres_between
from geofill.placing.sources.movement.trails import Gaps

LEAP_M = 100_000
"""Over a longer gap the way is unknown, and the straight line may cross a sea."""


def ways_through(gaps: Gaps, paced_share: Floats) -> tuple[Floats, Mask]:
    """Between, paced, onward, backward, bent and curved; and which of them exist."""
    (before, has_before), (after, has_after) = gaps.neighbour(-1), gaps.neighbour(1)
    start, end, line, share = gaps.on.points[before], gaps.on.points[after], gaps.on_line(), gaps.share[:, None]
    since, until = gaps.seconds - gaps.on.seconds[before], gaps.on.seconds[after] - gaps.seconds
    joined = has_before & has_after & (metres_between(start, end) < LEAP_M)
    headed = [gaps.neighbour(-2)[1], gaps.neighbour(2)[1]]

    def velocities(look_back: Floats, look_ahead: Floats) -> tuple[Floats, Floats]:
        """Into the gap and out of it, each measured over this many seconds."""
        look_back, look_ahead = np.abs(look_back) + 10, np.abs(look_ahead) + 10
        earlier, later = gaps.shifted(-since - look_back).on_line(), gaps.shifted(until + look_ahead).on_line()
        return (start - earlier) / look_back[:, None], (later - end) / look_ahead[:, None]

    entering, leaving = velocities(since, until)
    points = [
        line,
        gaps.between(paced_share),
        start + 0.7 * entering * since[:, None],
        end - 0.7 * leaving * until[:, None],
    ]
    whole = (since + until)[:, None]
    # Hermite curves, with only part of the heading kept: the recent heading, and that of a longer stretch.
    for stretch, kept in ((0.15, 0.5), (0.6, 0.7)):
        entering, leaving = velocities(*(stretch * np.sqrt(np.abs(side * whole[:, 0])) for side in (since, until)))
        turn_in = (entering * whole - (end - start)) * headed[0][:, None]
        turn_out = (leaving * whole - (end - start)) * headed[1][:, None]
        points.append(line + kept * share * (1 - share) * ((1 - share) * turn_in - share * turn_out))
    stacked = np.stack(points, axis=1)
    stacked /= np.sqrt(np.einsum("ijk,ijk->ij", stacked, stacked))[..., None]
    present = np.column_stack([joined, joined, *headed, joined, joined])
    origins = np.stack([start, end, line, line], axis=1)
    present[:, 2:] &= metres_between(stacked[:, 2:], origins) < LEAP_M / 10
    return stacked, present
