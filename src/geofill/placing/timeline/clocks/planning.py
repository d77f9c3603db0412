"""Decides whose clock is in doubt, and which chains of bursts are searched for an error."""

import polars as pl

from geofill.core.time_index import nearest
from geofill.placing.timeline.clocks import prior
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.layout import IS_ANCHOR
from geofill.text.times import DAY_S

PHONE_SHARE = 0.8
"""A device with a fix on this share of its pictures is a phone, and gets its time from the network."""
_MOST_SMALL_CHAINS, _SMALL = 300, 100  # bursts
_MOST_RESETS, _MOST_WRONG_DATES = 8, 2  # searched for each device
_RESET_BEFORE_S, _YEAR_S = 1_041_379_200, 365.2425 * DAY_S  # 2003
LENDS = IS_ANCHOR & ~pl.col("uninformative")


def with_trust(items: pl.DataFrame, *, tracked: bool) -> pl.DataFrame:
    """The items of users who can borrow, with the device's `share` of fixes, and whether it `asks` and is `trusted`."""
    counted = ~pl.col("uninformative")
    devices = items.group_by("user", "device").agg(
        share=IS_ANCHOR.filter(counted).mean().fill_null(0),
        lends=LENDS.any(),
        asks=(pl.col("lat").is_null() & pl.col("wall").is_not_null()).any(),
    )
    share = pl.col("share")
    has_lender = (pl.col("lends").sum().over("user") > pl.col("lends")) | tracked
    devices = devices.sort("device").with_columns(pl.col("asks") & has_lender).filter(pl.col("asks").any().over("user"))
    # With nothing better to go by, the device with the most fixes defines the time.
    best = (pl.col("device") == pl.col("device").get(share.arg_max()).over("user")) & (share > 0) & (not tracked)
    devices = devices.with_columns(trusted=(share >= PHONE_SHARE) | best).drop("user", "lends")
    return items.join(devices, on="device", maintain_order="left").drop_nulls("seconds")


def in_chains(bursts: pl.DataFrame, anchors: Anchors, pictures: Pictures) -> pl.DataFrame:
    """Adds each burst's `chain`, and whether its error is `searched` for.

    A spell is `adrift` if no companion has an anchor within a day of it, and `reset` if it also starts where a flat
    battery starts a clock: on the first of January, of 1980, 2000 or the year that the camera was made.
    """
    doubted = ~pl.col("trusted") & ~pl.col("given")
    times = bursts.select("user", pl.when(doubted).then("seconds"))
    gap_s = pl.min_horizontal(
        nearest(times, anchors.bursts, on="seconds", by="user", take="device")["gap"],
        nearest(times, anchors.marks, on="seconds", by=None, take="device")["gap"],
    )
    bursts = bursts.with_columns(gap_s=gap_s, pictured=pictures.possible[bursts["row"].to_numpy()])
    start = pl.col("wall").min().over("spell")
    adrift = (pl.col("gap_s").min().over("spell") > prior.ZONES_S).fill_null(False)
    bursts = bursts.with_columns(
        adrift=adrift, reset=adrift & ((start < _RESET_BEFORE_S) | ((start + DAY_S) % _YEAR_S < 3 * DAY_S))
    ).with_columns(chain=pl.struct("device", "given", "run", pl.col("spell") * pl.col("adrift")).rank("dense"))

    size, is_reset, is_adrift = pl.col("size"), pl.col("reset"), pl.col("adrift")
    chains = (
        bursts.filter(pl.col("gap_s").is_not_null())
        .group_by("chain")
        .agg(pl.col("device", "adrift", "reset").first(), pl.col("pictured").any(), size=(pl.col("weight") > 0).sum())
        .filter(size > 0)
        .sort("chain")
    )
    largest = size.rank("ordinal", descending=True)
    provable = pl.col("pictured") | is_adrift.all().over("device")
    chains = chains.filter(
        ~is_adrift
        | (
            largest.over("device", "adrift", "reset")
            <= pl.when(is_reset).then(_MOST_RESETS).when(provable).then(_MOST_WRONG_DATES)
        )
    )
    # In a table of thousands of users, a few dozen bare times are not worth a search: they cannot prove an error.
    chains = chains.filter((largest <= _MOST_SMALL_CHAINS) | (size >= _SMALL) | pl.col("pictured"))
    return bursts.with_columns(searched=pl.col("chain").is_in(chains["chain"].implode())).drop("gap_s", "pictured")
