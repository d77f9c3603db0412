"""Downsamples years of tracks to a size that placing can hold, and least on the days that have items."""

import numpy as np
import polars as pl

from geofill.runtime.progress import notices

MOST_POINTS = 1_000_000
_MOST_ON_OTHER_DAYS = 50_000
_GAP_S = 600
_STRIDE_DEGREES = 0.002  # about 200 m, which counts for as much as a gap's worth of time


def thinned(points: pl.DataFrame, taken: pl.Series, most: int = MOST_POINTS) -> pl.DataFrame:
    """`points` are in order of track and time. Other days keep a coarser track, for clocks that are far off."""
    if len(points) <= min(most, _MOST_ON_OTHER_DAYS):
        return points
    days = taken.str.head(10).str.to_date(strict=False).drop_nulls().unique().cast(pl.Int32)
    around = pl.concat([days - 1, days, days + 1])  # a day either way covers every time zone
    point_days = points["time"].dt.date().cast(pl.Int32)
    near = point_days.is_in(around.implode()).to_numpy()
    # An item from before all the tracks may be from a camera that was reset, and belong to any of their days.
    may_be_reset = days.is_empty() or (days + 1 < point_days.min()).any()
    on_other_days = min(int((~near).sum()), most if may_be_reset else _MOST_ON_OTHER_DAYS)
    if len(points) <= min(most, near.sum() + on_other_days):
        return points
    step = points.select(
        seconds=(pl.col("time").diff().dt.total_milliseconds().abs() / 1000).fill_null(np.inf).cast(pl.Float32),
        degrees=(pl.col("lat").diff().abs() + pl.col("lon").diff().abs()).fill_null(0).cast(pl.Float32),
    )
    # Points are kept at even steps of this mix of time and distance.
    advance = ((step["seconds"] / _GAP_S).clip(0, 1) + (step["degrees"] / _STRIDE_DEGREES).clip(0, 1)).to_numpy()
    gap = (step["seconds"] > _GAP_S).to_numpy()
    kept = gap | np.r_[gap[1:], True] | points["until"].is_not_null().to_numpy()
    for_near = min(int(near.sum()), max(most * 3 // 4, most - on_other_days))
    for rows, allowed in ((near, for_near), (~near, min(on_other_days, most - for_near))):
        if rows.sum() <= allowed:
            kept |= rows
        else:
            travelled = np.cumsum(advance[rows], dtype=np.float64)
            kept[rows] |= np.diff(np.floor(travelled * (allowed / (travelled[-1] or 1))), prepend=-1) > 0
    notices.info("Using %s of %s track points, most densely on the items' days", f"{kept.sum():,}", f"{len(points):,}")
    return points.filter(kept)
