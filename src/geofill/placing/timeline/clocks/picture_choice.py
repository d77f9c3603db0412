"""Chooses the pictures to describe where times alone leave a clock or a companion in doubt."""

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Rows, covered, evenly_spaced
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts
from geofill.placing.timeline.clocks.companions import Role
from geofill.placing.timeline.clocks.hypotheses import Hypotheses
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.problem import Problem


def helpful(problem: Problem, found: Hypotheses, undecided: pl.Expr, anchors: Anchors, pictures: Pictures) -> Mask:
    """The bursts whose picture could help, among the episodes that are `undecided`."""
    comparable = (pl.col("role") < Role.APART) & ~pl.col("companion").is_in(anchors.tracks)
    bursts, wanted = problem.bursts, found.main.select(undecided & comparable).to_series().to_numpy()
    usable = pictures.possible[bursts.rows] & (bursts.weight > 0) & np.isnan(bursts.points[:, 0])
    return np.asarray(wanted[bursts.episode] & usable)


def with_anchors(sample: Bursts, found: Hypotheses, anchors: Anchors, count: int, reach_s: float) -> Rows:
    """The sample's rows, its neighbours under the main hypothesis, and `count` other anchors within `reach_s`."""
    companion, offset_s = (found.main[name].to_numpy()[sample.episode] for name in ("companion", "offset_s"))
    index = anchors.pictures
    around = index.around(companion, sample.seconds + offset_s)
    first, last = (index.following(companion, sample.seconds + shift_s) for shift_s in (-reach_s, reach_s))
    others = evenly_spaced(covered(first, last, len(index)), count)
    return np.concatenate([sample.rows, anchors.rows[np.r_[around.before, around.after, others]]])
