"""Condenses each episode's samples into a main hypothesis and its rivals."""

from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.companions import Companions, Role
from geofill.placing.timeline.clocks.inference import Samples
from geofill.text.times import HOUR_S

_BANDS_S = np.array([15, 90, 400, 1800])
"""Samples within the first of these of the main offset belong to it. Each further band, on each side, is one rival."""
_MOST_RIVALS = 8
_ALIKE_S = 60  # the scale below which two offsets hardly differ
_CLOSE_S = 900  # of two companions, the one with an anchor within about this is preferred
_ANOTHER_ERROR_S = 600
_BLOCK = 64  # episodes, whose pairs of samples fit in the processor's cache


class Hypotheses(NamedTuple):
    main: pl.DataFrame
    """For each `episode`:

    - `companion` and its `role`, the `gap_s` to its anchors, and `offset_s` and `rezone_s`, to add to the times;
    - the `probability` of just that, of being `together` at any offset, and of being `related`;
    - `doubt_s` and `widest_s`, within which lie 90% and 99% of the offsets, and `rival_s`, the likeliest other offset.
    """
    rivals: pl.DataFrame
    """`episode`, `companion`, `shift_s` from the main time, `width_s` and `probability`."""
    others: pl.DataFrame
    """`episode`, and each other `companion` that it was compared with, with its `role`."""

    def of_episodes(self, episodes: slice) -> Hypotheses:
        """Numbered from 0."""
        within = pl.col("episode").is_between(episodes.start, episodes.stop, closed="left")
        return Hypotheses(*(table.filter(within).with_columns(pl.col("episode") - episodes.start) for table in self))


def condense(samples: Samples, episodes: pl.DataFrame, companions: Companions, anchors: Anchors) -> Hypotheses:
    each, offsets_s = np.arange(len(episodes)), samples.offsets_s
    offset_s = _least_log_error(offsets_s, samples.together.max(axis=0) + 0.02)
    times = episodes["middle"].to_numpy()[:, None] + companions.rezone_s + offset_s[:, None]
    gap_s, chance = anchors.gap_s(companions.device, times), samples.together.mean(axis=2).T
    preference = (chance + 1e-3) / (np.minimum(gap_s, 1e12) + _CLOSE_S) * (companions.role < Role.APART)
    slot, *others = np.argsort(-preference, axis=1, kind="stable").T

    shifts_s, weights = offsets_s - offset_s[:, None], samples.together[slot, each] / offsets_s.shape[1]
    apart_s = np.sort(np.abs(shifts_s), axis=1)
    main = pl.DataFrame(
        {
            "episode": episodes["episode"],
            "companion": companions.device[each, slot],
            "role": companions.role[each, slot],
            "gap_s": gap_s[each, slot],
            "offset_s": offset_s,
            "rezone_s": companions.rezone_s[each, slot],
            "probability": (weights * (np.abs(shifts_s) <= _BANDS_S[0])).sum(axis=1, dtype=np.float64),
            "together": chance[each, slot].astype(np.float64),
            "related": samples.related.mean(axis=1, dtype=np.float64),
            "doubt_s": apart_s[:, int(0.9 * apart_s.shape[1])],
            "widest_s": apart_s[:, -1],
            "rival_s": _rival_offset(offsets_s, shifts_s),
        },
        nan_to_null=True,
    )
    rivals = [_other_errors(shifts_s, weights, main)]
    rivals += (_other_companion(main, companions, chance, other) for other in others[:1])
    at = np.nonzero((companions.role < Role.EMPTY) & (np.arange(chance.shape[1]) != slot[:, None]))
    rest = main.select("episode")[at[0]].with_columns(companion=companions.device[at], role=companions.role[at])
    return Hypotheses(main, pl.concat(rivals).filter(pl.col("probability") > 1e-3), rest)


def _least_log_error(offsets_s: Floats, weights: Matrix) -> Floats:
    """The sample from which the others are least far, on a logarithmic scale: a mode, not a mean of two."""
    best, undecided = offsets_s[:, 0].copy(), np.flatnonzero(np.ptp(offsets_s, axis=1))
    for start in range(0, len(undecided), _BLOCK):
        at = undecided[start : start + _BLOCK]
        relative_s = (offsets_s[at] - offsets_s[at, offsets_s.shape[1] // 2, None]).astype(np.float32)
        apart_s = np.abs(relative_s[:, 2::4, None] - relative_s[:, None]).clip(0, int(_BANDS_S[-1]))
        cost = np.log(apart_s + _ALIKE_S) @ weights[at, :, None]
        best[at] = offsets_s[at, 2 + 4 * cost[..., 0].argmin(axis=1)]
    return best


def _rival_offset(offsets_s: Floats, shifts_s: Floats) -> Floats:
    """NaN where every sample is near the main offset."""
    far = np.abs(shifts_s) > _ANOTHER_ERROR_S
    rival, doubted = np.full(len(far), np.nan), far.any(axis=1)
    others = np.where(far, offsets_s, offsets_s[np.arange(len(far)), far.argmax(axis=1)][:, None])[doubted]
    rival[doubted] = _least_log_error(others, far[doubted].astype(np.float32))
    return rival


def _other_errors(shifts_s: Floats, weights: Matrix, main: pl.DataFrame) -> pl.DataFrame:
    episode, sample = np.nonzero(np.abs(shifts_s) > _BANDS_S[0])
    shift_s = shifts_s[episode, sample]
    band = np.searchsorted(_BANDS_S, np.abs(shift_s)) + np.rint(np.abs(shift_s) / HOUR_S)
    samples: pl.DataFrame = main.select("episode", "companion")[episode].with_columns(
        shift_s=shift_s, band=band * np.sign(shift_s), probability=weights[episode, sample].astype(np.float64)
    )
    shift = pl.col("shift_s")
    bands = samples.group_by("episode", "companion", "band").agg(
        shift.median(), pl.col("probability").sum(), width_s=(shift.max() - shift.min()) / 2
    )
    bands = bands.sort("episode", "probability", "band", descending=[False, True, False])
    kept = bands.filter(pl.int_range(pl.len()).over("episode") < _MOST_RIVALS)
    return kept.select("episode", "companion", "shift_s", "width_s", "probability")


def _other_companion(main: pl.DataFrame, companions: Companions, chance: Matrix, slot: Rows) -> pl.DataFrame:
    at = np.arange(len(main)), slot
    return main.select(
        "episode",
        companion=companions.device[at],
        shift_s=pl.Series(companions.rezone_s[at]) - pl.col("rezone_s"),
        width_s="doubt_s",
        probability=pl.min_horizontal(pl.Series(chance[at].astype(np.float64)), 1 - pl.col("together")),
    )
