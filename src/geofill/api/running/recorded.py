"""Keeps times that `write --times` has corrected from being corrected twice."""

import polars as pl

from geofill.placing.settings import Settings
from geofill.placing.timeline.same_moment import told


def as_recorded(items: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The items as placing should see them: with the times that their devices recorded, so every run agrees.

    A correction that the user gave cannot be found again, so it stands unless a clock is given for it anew.
    """
    if items["recorded"].null_count() == len(items):
        return items
    again = (pl.col("clock") == "found") | clock_is_given(items, settings)
    return items.with_columns(taken=pl.coalesce(pl.when(again).then("recorded"), "taken"))


def clock_is_given(items: pl.DataFrame, settings: Settings) -> pl.Series:
    """For each item, whether `--clock` or `--same-moment` sets its clock."""
    if not (settings.rules.clocks or settings.rules.same_moments):
        return pl.repeat(False, len(items), eager=True)
    return pl.Series(told(items.with_columns(taken=pl.coalesce("recorded", "taken")), settings))
