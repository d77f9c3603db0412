"""Clocks that the user settles by naming two pictures that were taken together."""

import numpy as np
import polars as pl

from geofill.core.arrays import Mask
from geofill.core.time_index import nearest
from geofill.placing.rules import Rules
from geofill.placing.settings import Settings
from geofill.placing.timeline.layout import numbered, with_given_clocks
from geofill.text.times import DAY_S

_IDLE_S = 14 * DAY_S  # a pair holds for a device until it lies unused for this long
_SAME_OUTING_S = DAY_S / 2
_PRECISION_S, _DRIFT_S_A_DAY = 15, 2


def _read_pairs(items: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """For each `--same-moment`, the row of the picture whose clock is `wrong`, and of the `right` one."""
    pairs = [items["id"].is_in([pair.first, pair.second]).arg_true().to_list() for pair in rules.same_moments]
    if pairs:
        trust = items.select(pl.col("lat").is_not_null().mean().over("device") + pl.col("given")).to_series()
        pairs = [sorted(rows, key=lambda row: trust[row]) for rows in pairs if len(rows) == 2]
    return pl.DataFrame(pairs, schema={"wrong": pl.Int64, "right": pl.Int64}, orient="row")


def apply_pairs(items: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Shifts the items around each pair's wrong picture, unless `--clock` applies to them.

    Adds their `precision_s`, and for those of the same outing the `partner`: the device that they were with.
    """
    if (pairs := _read_pairs(items, rules)).is_empty():
        return items.with_columns(precision_s=0.0, partner=pl.lit(None, pl.Int64), paired=False)
    steady, wall = pl.col("wall") - pl.col("stated").fill_null(0), pl.col("wall")
    ordered = items.drop_nulls("wall").sort("device", "utc", "wall")
    starts = (pl.col("device").diff() != 0) | (pl.col("utc") != pl.col("utc").shift()) | (wall.diff() > _IDLE_S)
    spells = ordered.select("row", spell=starts.fill_null(True).cum_sum())
    items = items.join(spells, on="row", how="left", maintain_order="left")
    right = items[pairs["right"]]
    shifts = items[pairs["wrong"]].with_columns(shift=steady - right["seconds"], partner=right["device"])
    closest, partner = (nearest(items, shifts, on="wall", by="spell", take=name) for name in ("shift", "partner"))
    applies = closest["shift"].is_not_null() & items["ahead"].is_null() & items["home"].is_null()
    return items.drop("spell").with_columns(
        seconds=pl.when(applies).then(steady - closest["shift"]).otherwise("seconds"),
        precision_s=pl.when(applies).then(_PRECISION_S + _DRIFT_S_A_DAY * closest["gap"] / DAY_S).otherwise(0),
        partner=pl.when(partner["gap"] < _SAME_OUTING_S).then(partner["partner"]),
        given=pl.col("given") | applies,
        paired=applies,
    )


def told(own: pl.DataFrame, settings: Settings) -> Mask:
    """The items whose clock the user states, with `--clock` or `--same-moment`."""
    items = with_given_clocks(*numbered(own, np.zeros(len(own), np.int64)), settings).with_columns(seconds="wall")
    return apply_pairs(items, settings.rules)["given"].to_numpy()
