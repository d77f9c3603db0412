"""Clocks that the user settles by naming two pictures that were taken together."""

import numpy as np
import polars as pl

from geofill.core.arrays import Mask
from geofill.placing.settings import Settings
from geofill.placing.timeline.line import numbered, with_given_clocks
from geofill.placing.timeline.stamps import DAY_S
from geofill.placing.timeline.zones import nearest

_IDLE_S = 14 * DAY_S  # a pair speaks for a device until it lies unused for this long
_DOUBT_S, _DRIFT_S_A_DAY = 15, 2


def read_pairs(own: pl.DataFrame, items: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """For each `--same-moment`, the row of the picture whose clock is `wrong`, and of the `right` one."""
    if not settings.rules.same_moments:
        return pl.DataFrame(schema={"wrong": pl.Int64, "right": pl.Int64})
    trust = items.select(pl.col("lat").is_not_null().mean().over("device") + pl.col("given")).to_series()
    pairs = []
    for pair in settings.rules.same_moments:
        rows = own["id"].is_in([pair.first, pair.second]).arg_true().to_list()
        if len(rows) == 2:
            pairs.append(sorted(rows, key=lambda row: trust[row]))
    return pl.DataFrame(pairs, schema={"wrong": pl.Int64, "right": pl.Int64}, orient="row")


def apply_pairs(items: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Shifts the items around each pair's wrong picture, unless `--clock` speaks for them."""
    if pairs.is_empty():
        return items
    steady, wall = pl.col("wall") - pl.col("stated").fill_null(0), pl.col("wall")
    ordered = items.drop_nulls("wall").sort("device", "utc", "wall")
    starts = (pl.col("device").diff() != 0) | (pl.col("utc") != pl.col("utc").shift()) | (wall.diff() > _IDLE_S)
    spells = ordered.select("row", spell=starts.fill_null(True).cum_sum())
    items = items.join(spells, on="row", how="left", maintain_order="left")
    shifts = items[pairs["wrong"]].with_columns(shift=steady - items["seconds"].gather(pairs["right"]))
    closest = nearest(items, shifts, on="wall", by="spell", take="shift")
    applies = closest["shift"].is_not_null() & items["ahead"].is_null() & items["home"].is_null()
    return items.drop("spell").with_columns(
        seconds=pl.when(applies).then(steady - closest["shift"]).otherwise("seconds"),
        doubt_s=pl.when(applies).then(_DOUBT_S + _DRIFT_S_A_DAY * closest["gap"] / DAY_S).otherwise("doubt_s"),
        given=pl.col("given") | applies,
    )


def told(own: pl.DataFrame, settings: Settings) -> Mask:
    """The items whose clock the user states, with `--clock` or `--same-moment`."""
    items = with_given_clocks(*numbered(own, np.zeros(len(own), np.int64)), settings)
    items = items.with_columns(seconds="wall", doubt_s=0.0)
    return apply_pairs(items, read_pairs(own, items, settings))["given"].to_numpy()
