"""Chooses, for each probe without a position, the devices whose anchors it uses."""

import numpy as np
import polars as pl

from geofill.placing.timeline.company.verdicts import Grounds
from geofill.placing.timeline.line import IS_ANCHOR
from geofill.placing.timeline.stamps import DAY_S, HOUR_S
from geofill.placing.timeline.zones import nearest

_OWN_SUFFICES_S = 3 * HOUR_S
_PAIRED_WITHIN_S = 6 * HOUR_S
_CLASH_LASTS_S = 7 * DAY_S


def choose(links: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The best link of each probe that borrows positions, and every `probe` and `companion` that it borrows from.

    The best link says whether the two were `together`.
    """
    met = _meetings(links)
    links = links.filter(~IS_ANCHOR).with_columns(together=pl.col("grounds") > Grounds.NONE)
    last_seen = _last_seen(links, "device", met)
    # An unproven companion is only a guess, and a poor one against the device's own fixes.
    own_gap = pl.col("own_gap").fill_null(np.inf)
    was_elsewhere = (last_seen["state"] < 0).fill_null(False) & (last_seen["gap"] < _CLASH_LASTS_S)
    worth_a_guess = (own_gap > _OWN_SUFFICES_S) & (own_gap > 3 * pl.col("gap")) & ~was_elsewhere
    refused = pl.col("said").eq_missing(False)
    appeal = pl.when("together").then(1.0).otherwise(pl.col("chance") + 0.01) / (pl.col("gap") + HOUR_S)
    links = links.with_columns(refused=refused, appeal=appeal).filter(pl.col("together") | worth_a_guess | refused)
    links = links.sort(
        "probe", "refused", "grounds", "appeal", descending=[False, False, True, True], maintain_order=True
    )
    is_best = (pl.col("probe").diff() != 0).fill_null(True)
    best = links.filter(is_best)
    return _with_others(best, links.filter(~is_best), met)


def _with_others(best: pl.DataFrame, others: pl.DataFrame, met: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A companion's own companions join the trail, and those that were somewhere else never do."""
    others = others.join(best.filter("together").select("probe", best="companion", best_grounds="grounds"), on="probe")
    seen = _last_seen(others, "best", met)
    state = pl.when(seen["gap"] <= _PAIRED_WITHIN_S).then(seen["state"]).otherwise(0)
    others = others.with_columns(state=state).filter(~pl.col("refused"))
    joins = (pl.col("state") > 0) & ~pl.col("clash") | (pl.col("state") == 0) & (
        pl.col("grounds") > Grounds.GIVEN_CLOCK
    )
    # `--clock` does not say which of two people, in two places, had the camera.
    rivals = others.filter((pl.col("best_grounds") == Grounds.GIVEN_CLOCK) & pl.col("together") & ~joins)
    best = best.with_columns(pl.col("together") & ~pl.col("probe").is_in(rivals["probe"].implode()))
    lenders = pl.concat(
        [table.select("probe", "companion") for table in (best.filter(~pl.col("refused")), others.filter(joins))]
    )
    return best, lenders


def _meetings(links: pl.DataFrame) -> pl.DataFrame:
    """What their fixes say of each `pair` of devices: a `state` of 1 for together and -1 for apart."""
    apart = pl.col("clash") | pl.col("said").eq_missing(False)
    state = pl.when(apart).then(-1).when(pl.col("grounds") > Grounds.GIVEN_CLOCK).then(1)
    return links.filter(IS_ANCHOR).select("seconds", pair=_pair("device"), state=state).drop_nulls()


def _last_seen(links: pl.DataFrame, first: str, met: pl.DataFrame) -> pl.DataFrame:
    return nearest(links.select("seconds", pair=_pair(first)), met, on="seconds", by="pair", take="state")


def _pair(first: str) -> pl.Expr:
    return pl.min_horizontal(first, "companion") * 2**32 + pl.max_horizontal(first, "companion")


def number_trails(probes: pl.DataFrame, lenders: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `trail` of each `probe` that borrows, counting from `first`, and each trail's devices."""
    sets = lenders.sort("probe", "companion").group_by("probe", maintain_order=True).agg("companion")
    sets = sets.join(probes.select("probe", "device"), on="probe", maintain_order="left")
    sets = sets.with_columns(key=pl.col("companion").hash())
    distinct = sets.unique(["device", "key"], keep="first", maintain_order=True)
    distinct = distinct.with_columns(trail=pl.int_range(pl.len()) + first)
    members = [distinct.select("trail", "device"), distinct.select("trail", device="companion").explode("device")]
    return sets.join(distinct.drop("probe"), on=["device", "key"]).select("probe", "trail"), pl.concat(members)
