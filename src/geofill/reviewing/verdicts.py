"""Which files a decision on the page is about, and what is stored for each."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

import polars as pl

from geofill.core.items import conform
from geofill.reviewing.table import ItemTable
from geofill.storing.decisions import PINS, VERDICTS, Decisions

DECIDED = pl.Schema({**VERDICTS, **PINS})


class Action(StrEnum):
    ACCEPTED = auto()
    REJECTED = auto()
    MOVED = auto()
    PINNED = auto()
    RESET = auto()


class Target(NamedTuple):
    """Where photos are put: at a point, or somewhere in a named place."""

    lat: float
    lon: float
    radius_m: float | None = None
    place: str | None = None


def stored_for(ids: pl.DataFrame, decisions: Decisions) -> pl.DataFrame:
    """`DECIDED`, as it stands for each `id`."""
    rows = ids.select("id").join(decisions.verdicts, on="id", how="left", maintain_order="left")
    return rows.join(decisions.pins, on="id", how="left", maintain_order="left").select(*DECIDED)


def rows_for(
    action: Action, numbers: Sequence[int], target: Target | None, table: ItemTable, decisions: Decisions
) -> pl.DataFrame:
    """`DECIDED`, where the action changes it. The files of one shot are decided together. A fix is passed over."""
    chosen = _with_their_shots(table, numbers)
    old = stored_for(chosen, decisions)
    estimated, verdict = chosen["source"].fill_null("estimate") == "estimate", pl.lit(action.value)
    pin = pl.col(*PINS)
    if action is Action.MOVED and target:
        new = old.select(pin, verdict=verdict, lat=target.lat, lon=target.lon)
    elif action is Action.PINNED and target:
        new = old.filter(estimated).select("id", **{f"pin_{key}": pl.lit(one) for key, one in target._asdict().items()})
    elif action is Action.ACCEPTED:
        found = table.updated(table.placement, Decisions()).positions[chosen["item"]]  # also what a rejection hides
        new = old.select(pin, *found.select("lat", "lon", radius_m="radius"), verdict=verdict)
        new = new.filter(chosen["state"].is_in(["confident", "unsure", "rejected"])).drop_nulls("lat")
    elif action is Action.REJECTED:
        new = old.filter(estimated).select(pin, verdict=verdict)
    else:
        new = old.select("id")
    return conform(new, DECIDED).select(*DECIDED).join(old, on=list(DECIDED), how="anti", nulls_equal=True)


def _with_their_shots(table: ItemTable, numbers: Sequence[int]) -> pl.DataFrame:
    files = table.positions.hstack(table.items.select("id", "shot", "source"))
    named = pl.col("item").is_in(pl.Series(numbers, dtype=pl.UInt32).implode())
    same_shot = pl.col("shot").is_in(pl.col("shot").filter(named).implode()).fill_null(False)
    return files.filter(named | same_shot, pl.col("state") != "fix")
