"""Divides each device's items into stretches of one clock error and one companion."""

import polars as pl

from geofill.placing.timeline.clocks.bursts import SPELL_GAP_S
from geofill.placing.timeline.clocks.companions import Role
from geofill.placing.timeline.corrections import basis

_JUMP_S = 600
_FEWEST_APART = 8  # items that were apart, for the stretch to be split around them


def in_stretches(items: pl.DataFrame) -> pl.DataFrame:
    """The items in order of device and recorded time, with their `basis` and a `stretch` that counts from 0."""
    items = items.sort("device", "run", "wall", "row")
    # A camera's videos and screenshots follow their neighbours.
    follows = pl.col("uninformative") & ~pl.col("uninformative").all().over("device")
    leading = items.filter(~follows)
    apart = pl.col("role") == Role.APART
    changes = pl.any_horizontal(kind != kind.shift() for kind in (pl.col("device", "run", "given"), apart))
    jumps = (pl.col("ahead").diff().abs() > _JUMP_S) & (pl.max_horizontal("related", pl.col("related").shift()) > 0.5)
    leading = leading.with_columns(
        error=(changes | jumps | (pl.col("wall").diff() > SPELL_GAP_S)).fill_null(True).cum_sum()
    )
    leading = leading.with_columns(evidence=pl.col("related").max().over("error"), joined=pl.col("together") >= 0.9)
    run = pl.struct("error", "joined").rle_id()
    elsewhere = ~pl.col("joined") & (pl.len().over(run) >= _FEWEST_APART)
    elsewhere &= (pl.col("joined").mean().over("error") > 0.25) & (pl.col("together").median().over(run) < 0.5)
    leading = leading.select(
        "row", "evidence", stretch=pl.struct("error", elsewhere.alias("elsewhere")).rle_id().cast(pl.Int64)
    )
    items = items.join(leading, on="row", how="left", maintain_order="left").with_columns(follows=follows)
    return items.with_columns(pl.col("stretch", "evidence").forward_fill().backward_fill().over("device")).with_columns(
        basis=basis()
    )
