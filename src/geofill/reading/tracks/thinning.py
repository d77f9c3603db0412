"""Keeps years of tracks to a size that placing can hold, at the least cost to the items' own days."""

import numpy as np
import polars as pl

from geofill.runtime.progress import notices

MOST_POINTS = 1_000_000
_GAP_S = 600
_STRIDE_DEGREES = 0.002  # about 200 m, which counts for as much as a gap's worth of time


def thinned(points: pl.DataFrame, taken: pl.Series, most: int = MOST_POINTS) -> pl.DataFrame:
    """`points` are in order of track and time. Other days keep a coarser track, for clocks that are far off."""
    if len(points) <= most:
        return points
    days = taken.str.head(10).str.to_date(strict=False).drop_nulls().unique().cast(pl.Int32)
    around = pl.concat([days - 1, days, days + 1])  # a day either way covers every time zone
    near = points["time"].dt.date().cast(pl.Int32).is_in(around.implode()).to_numpy()
    step = points.select(
        seconds=(pl.col("time").diff().dt.total_milliseconds().abs() / 1000).fill_null(np.inf).cast(pl.Float32),
        degrees=(pl.col("lat").diff().abs() + pl.col("lon").diff().abs()).fill_null(0).cast(pl.Float32),
    )
    news = ((step["seconds"] / _GAP_S).clip(0, 1) + (step["degrees"] / _STRIDE_DEGREES).clip(0, 1)).to_numpy()
    gap = (step["seconds"] > _GAP_S).to_numpy()
    kept = gap | np.r_[gap[1:], True] | points["until"].is_not_null().to_numpy()
    for_near = min(int(near.sum()), max(most * 3 // 4, most - int((~near).sum())))
    for rows, allowed in ((near, for_near), (~near, most - for_near)):
        if rows.sum() <= allowed:
            kept |= rows
        else:
            told = np.cumsum(news[rows], dtype=np.float64)
            kept[rows] |= np.diff(np.floor(told * (allowed / (told[-1] or 1))), prepend=-1) > 0
    notices.info("Using %s of %s track points, most densely on the items' days", f"{kept.sum():,}", f"{len(points):,}")
    return points.filter(kept)
