"""When the pictures in a gap were taken. People move in the pauses between bursts, not evenly."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.placing.sources.movement.habits import log_seconds
from geofill.placing.sources.movement.trails import Gaps


def rhythm_of(gaps: Gaps) -> Floats:
    """For moments in order of trail and time: the share of the pauses that has passed, then other measures."""
    new_gap = np.r_[True, (np.diff(gaps.following) != 0) | (np.diff(gaps.trails) != 0)]
    start, end = (gaps.on.seconds[gaps.neighbour(step)[0]] for step in (-1, 1))
    pauses = pl.DataFrame(
        {
            "gap": np.cumsum(new_gap),
            "lead": np.maximum(gaps.seconds - np.where(new_gap, start, np.roll(gaps.seconds, 1)), 0),
            "lag": np.maximum(np.where(np.roll(new_gap, -1), end, np.roll(gaps.seconds, -1)) - gaps.seconds, 0),
        }
    )
    sides = []
    for name, reverse in (("lead", False), ("lag", True)):
        pause = pl.col(name)
        sums = pauses.select(
            root=pause.sqrt().cum_sum(reverse=reverse).over("gap"),
            longest=pause.cum_max(reverse=reverse).over("gap"),
            count=pause.cum_count(reverse=reverse).over("gap").cast(pl.Float64),
        )
        sides.append([column.to_numpy() for column in sums])
    (root, longest, count), (root_after, longest_after, count_after) = sides
    share = root / np.maximum(root + root_after, 1e-9)
    counts = np.log(np.minimum([count, count_after], 50)) / 2
    return np.column_stack([share, log_seconds(longest), log_seconds(longest_after), *counts])
