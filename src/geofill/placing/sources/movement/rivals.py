"""Where an item was if its clock's error or its companion is not the likeliest one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import metres_between, to_degrees
from geofill.placing.candidates import Kind
from geofill.placing.sources.movement.pace import wander_m
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import LONG_AWAY_S, Gaps
from geofill.placing.sources.movement.ways import LEAP_M
from geofill.placing.timeline.clocks.likelihoods.weights import shipped_weights
from geofill.placing.timeline.timeline import Timeline
from geofill.text.times import DAY_S

_BLURS = 2  # a shift under this many times the time to the nearest anchor only blurs the main hypothesis
_LONGEST_S = 30 * DAY_S
_OTHER_ERROR, _APART = "if its clock has another error", "if it was not beside that device"


class Rivals(NamedTuple):
    candidates: pl.DataFrame
    main: Floats
    """For each of `Timed.rows`, the probability that is left to the main hypothesis."""
    blur_s: Floats
    """And the root mean square shift of the rivals that it has absorbed."""


def rivals_of(timed: Timed, timeline: Timeline) -> Rivals:
    moments = timeline.moments.select("episode", "probability", "device")[timed.rows]
    main, gaps = moments["probability"].to_numpy(writable=True), timed.gaps
    rivals = moments.select("episode", item=pl.int_range(pl.len())).join(
        timeline.rivals, on="episode", maintain_order="left_right"
    )
    item, trail, shift_s, width_s, chance = (
        rivals[name].to_numpy() for name in ("item", "trail", "shift_s", "width_s", "probability")
    )
    away_s = gaps.away_s
    # A device's own fixes are on its own clock, however wrong that is.
    by_own_fix = (gaps.on.anchors["device"].gather(gaps.nearest) == moments["device"]).fill_null(False).to_numpy()
    same_trail = trail == gaps.trails[item]
    absorbed = same_trail & ((np.abs(shift_s) + width_s < _BLURS * away_s[item]) | by_own_fix[item])
    main += np.bincount(item, chance * absorbed, len(main))
    variance = np.bincount(item, chance * (absorbed & ~by_own_fix[item]) * (shift_s**2 + width_s**2 / 3), len(main))

    others = gaps.on.gaps(trail, gaps.seconds[item] + shift_s)
    kept = ~absorbed & (others.first <= others.last)
    elsewhere = _candidates(timed.rows[item[kept]], others[kept], width_s[kept], chance[kept], same_trail[kept])
    return Rivals(elsewhere, main, np.sqrt(variance / main.clip(1e-3)))


def nearby(main: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """A wide candidate about the likeliest of each item's `main` ones, for its device being merely in that area."""
    # An item's candidates are adjacent.
    weight, is_first = main["weight"].to_numpy(), np.diff(main["row"].to_numpy(), prepend=-1) != 0
    item = np.cumsum(is_first) - 1
    heaviest = np.flatnonzero(weight == np.maximum.reduceat(weight, np.flatnonzero(is_first))[item])
    likeliest: pl.DataFrame = main[heaviest[np.diff(item[heaviest], prepend=-1) != 0]]
    likeliest = likeliest.with_columns(weight=timeline.moments["nearby"].gather(likeliest["row"]))
    spread_m = (pl.col("spread_m") ** 2 + shipped_weights().nearby_m ** 2).sqrt()
    wide = likeliest.with_columns(spread_m=spread_m, evidence=pl.lit(Kind.COMPANION.value), why=pl.lit(_APART))
    return wide.filter(pl.col("weight") > 1e-3)


def travelled_m(gaps: Gaps, within_s: Floats) -> Floats:
    """How far along the trail one gets within this time, forwards or back."""
    metres, at = np.zeros(len(within_s)), within_s > 0
    some = gaps[at]
    here = some.on_line()
    for share in (-1, -0.5, 0.5, 1):
        metres[at] = np.maximum(metres[at], metres_between(here, some.shifted(share * within_s[at]).on_line()))
    # In hours, people also leave the way that the anchors show.
    return np.where(within_s > LONG_AWAY_S, np.maximum(metres, wander_m(within_s)), metres)


def _candidates(rows: Rows, gaps: Gaps, width_s: Floats, chance: Floats, same_trail: Mask) -> pl.DataFrame:
    points, nearest = gaps.on_line(), gaps.nearest
    from_anchor_m = metres_between(points, gaps.on.points[nearest])
    points = np.where(from_anchor_m[:, None] < LEAP_M / 10, points, gaps.on.points[nearest])
    away_s = gaps.away_s.clip(max=_LONGEST_S)
    parts = (
        wander_m(away_s) / 2,
        np.minimum(from_anchor_m, LEAP_M) / 3,
        gaps.on.accuracy_m[nearest] / 2,
        travelled_m(gaps, width_s) / 2,
    )
    lat, lon = to_degrees(points)
    columns = {"row": rows, "lat": lat, "lon": lon, "spread_m": np.linalg.norm(parts, axis=0), "weight": chance}
    of_clock = pl.when(pl.Series(same_trail))
    return pl.DataFrame(columns).with_columns(
        evidence=of_clock.then(pl.lit(Kind.CLOCK.value)).otherwise(pl.lit(Kind.COMPANION.value)),
        anchor=pl.lit(None, pl.Int64),
        why=of_clock.then(pl.lit(_OTHER_ERROR)).otherwise(pl.lit(_APART)),
    )
