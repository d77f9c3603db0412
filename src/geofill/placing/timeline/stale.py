"""Finds fixes that are older than their picture: a receiver without a signal goes on giving its last position."""

import polars as pl

from geofill.core.flags import Flag
from geofill.core.items import FILE_COLUMNS, conform, has
from geofill.text.times import DAY_S

_FILED = pl.Schema({name: FILE_COLUMNS[name] for name in ("fix_age_s", "flags")})
_FRESH_S = 120
_LOST_S = 900  # how old a fix is taken to be if the receiver says only that it had no signal


def fix_ages(items: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """For laid-out `items` and the same rows as they were read: each fix's `age_s`, which is 0 for a fresh one.

    Its age is `dated` if the file says so. Otherwise the fix only repeats an earlier one exactly, as also happens
    indoors and when pictures are tagged in batches.
    """
    said = conform(own.select("id", "^(fix_age_s|flags)$"), _FILED).select("fix_age_s", lost=has(Flag.LOST_FIX))
    fixes = (
        items.select("row", "device", "lat", "lon", "seconds", "wall", "stated", "utc")
        .hstack(said)
        .drop_nulls(["lat", "seconds"])
    )
    seconds = pl.col("seconds")
    moved = pl.any_horizontal(pl.col("device", "lat", "lon").diff() != 0) | (seconds.diff() > DAY_S / 2)
    fixes = fixes.sort("device", "seconds", maintain_order=True).with_columns(moved=moved.fill_null(True))
    repeated_s = seconds - pl.when("moved").then(seconds).forward_fill()

    behind_s = pl.col("fix_age_s") - (pl.col("wall") - seconds) * (pl.col("stated").is_null() & ~pl.col("utc"))
    if fixes["fix_age_s"].count():
        # What a day's new fixes have in common is the error of the camera's clock, or of its GPS time.
        new, day = behind_s.filter("moved"), ("device", seconds // DAY_S)
        usual_s = pl.when(new.count() > 2).then(new.median()).otherwise(0).over(*day)
        behind_s = pl.min_horizontal(behind_s, behind_s - usual_s).clip(0, DAY_S)
    dated_s = pl.max_horizontal(behind_s, pl.col("lost").fill_null(False) * _LOST_S)
    age_s = pl.max_horizontal(dated_s, repeated_s * behind_s.is_null())
    stale = fixes.select("row", age_s=age_s, dated=dated_s > _FRESH_S).filter(pl.col("age_s") > _FRESH_S)
    return pl.DataFrame(
        {
            "age_s": pl.zeros(len(items), eager=True).scatter(stale["row"], stale["age_s"]),
            "age_is_dated": pl.repeat(False, len(items), eager=True).scatter(stale["row"], stale["dated"]),
        }
    )
