"""Turns hypotheses about companions into trails: the sets of devices whose anchors an item uses."""

from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.time_index import nearest
from geofill.placing.timeline.clocks import prior
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.chains import Solution
from geofill.placing.timeline.clocks.companions import Role
from geofill.placing.timeline.clocks.likelihoods.fixes import agreement
from geofill.placing.timeline.timeline import RIVALS
from geofill.text.times import HOUR_S

_OWN_SUFFICES_S = 3 * HOUR_S
_AGREES, _DISAGREES = 1, -1  # log ratios


class Lending(NamedTuple):
    episodes: pl.DataFrame
    """`episode`, and its `trail`, `probability` and `nearby` as in `MOMENTS`; and whether it `borrows`."""
    rivals: pl.DataFrame
    trails: pl.DataFrame
    """`TRAILS`, for those of several devices. A device alone is the trail of its own number."""


def lend(solution: Solution, first_trail: int) -> Lending:
    anchors, asked = solution.anchors, solution.items.filter(pl.col("lat").is_null())
    gap_s = nearest(asked, anchors.bursts.filter(~pl.col("stale")), on="seconds", by="device", take="row")["gap"]
    episodes = (
        asked.with_columns(own_gap=gap_s)
        .group_by("episode", maintain_order=True)
        .agg(
            pl.col(
                "device", "companion", "role", "gap_s", "probability", "together", "related", "doubt_s", "withheld_s"
            ).first(),
            pl.col("own_gap", "share").max(),
            pl.col("seconds").median(),
            unchecked=~(pl.col("searched") | pl.col("trusted") | pl.col("given")).first(),
        )
    )
    own_gap, together = pl.col("own_gap"), pl.col("together")
    wrong = (1 - prior.RIGHT) * (1 - pl.col("share")) ** prior.SET_BY_GPS
    # An unproven companion is only a guess, and a poor one against the device's own fixes.
    own_suffices = (own_gap <= pl.max_horizontal(_OWN_SUFFICES_S, 3 * pl.col("gap_s"))) | (pl.col("related") < 0.1)
    episodes = episodes.with_columns(
        own_suffices=own_gap.is_not_null() & own_suffices,
        probability=pl.col("probability") * pl.when("unchecked").then(prior.RIGHT / (prior.RIGHT + wrong)).otherwise(1),
    ).with_columns(borrows=(pl.col("role") < Role.APART) & ((together >= 0.5) | ~pl.col("own_suffices")))

    own = episodes.filter(own_gap.is_not_null()).select("episode", member="device")
    shared = pl.concat([own, episodes.select("episode", member="companion"), _mates(episodes, solution)])
    numbers, trails = _numbered(shared, first_trail)
    episodes = episodes.join(numbers, on="episode", maintain_order="left")

    rivals = solution.hypotheses.rivals.join(episodes.filter("borrows"), on="episode", suffix="_main")
    merged = rivals.join(shared, left_on=["episode", "companion"], right_on=["episode", "member"], how="semi")
    rivals = pl.concat(
        [merged, rivals.join(merged, on=["episode", "companion"], how="anti").with_columns(trail="companion")]
    )
    taken = rivals.group_by("episode").agg(taken=pl.col("probability").sum())
    episodes = episodes.join(taken, on="episode", how="left", maintain_order="left")
    taken_in_all = pl.col("probability") + pl.col("taken").fill_null(0)
    still = {"shift_s": pl.lit(0.0), "width_s": pl.lit(0.0)}
    others = [
        episodes.filter("borrows", "own_suffices").with_columns(**still, trail="device", probability=1 - taken_in_all),
        episodes.filter(~pl.col("borrows")).with_columns(shift_s="withheld_s", width_s="doubt_s", probability=together),
    ]
    rivals = pl.concat(table.select(*RIVALS) for table in (rivals, *others)).filter(pl.col("probability") > 1e-3)
    borrows = pl.col("borrows")
    episodes = episodes.select(
        "episode",
        "borrows",
        trail=pl.when(borrows).then("trail").otherwise("device"),
        probability=pl.when(borrows).then("probability").otherwise(1 - together),
        nearby=(pl.col("related") - taken_in_all).clip(0) * (borrows & ~pl.col("own_suffices")),
    )
    return Lending(episodes, rivals.sort("episode", "trail", "shift_s"), trails)


def _mates(episodes: pl.DataFrame, solution: Solution) -> pl.DataFrame:
    """The other companions that lend too: those that were beside the main one, or are said to have been."""
    others = solution.hypotheses.others.join(episodes, on="episode", suffix="_main").filter(pl.col("role") < Role.APART)
    ratio, is_stale = _agreement(solution.anchors, others)
    vouched = (pl.col("role") < Role.UNKNOWN) & (pl.col("role_main") < Role.UNKNOWN) | is_stale
    vouched |= (pl.col("role") < Role.UNKNOWN) & (pl.col("together") >= 0.5)
    return others.filter(ratio > pl.when(vouched).then(_DISAGREES).otherwise(_AGREES)).select(
        "episode", member="companion"
    )


def _agreement(anchors: Anchors, others: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """How well the anchor of each that is nearest in time fits the other's way, and whether the main one's is stale."""
    seconds, devices = (
        others["seconds"].to_numpy(),
        [others[name].to_numpy() for name in ("companion", "companion_main")],
    )
    ratios = []
    for one, other in (devices, devices[::-1]):
        at = anchors.index.around(one, seconds).nearest
        points, leeway_m = anchors.whereabouts(other, anchors.index.seconds[at])
        ratios.append(agreement((points * anchors.points[at]).sum(axis=1), leeway_m + anchors.stale_m[at]))
    strongest = np.where(np.abs(ratios[0]) > np.abs(ratios[1]), *ratios)
    return pl.Series(strongest), pl.Series(anchors.stale_m[at] > 0)


def _numbered(members: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `trail` of each `episode`, and the devices of each new trail."""
    sets = members.unique().sort("episode", "member").group_by("episode", maintain_order=True).agg("member")
    member = pl.col("member")
    several = member.list.len() > 1
    number = pl.when(several).then(member.hash()).rank("dense").cast(pl.Int64) + first - 1
    sets = sets.with_columns(trail=pl.coalesce(number, member.list.first()))
    trails = sets.filter(several).unique("trail", maintain_order=True).select("trail", device=member).explode("device")
    return sets.select("episode", "trail"), trails
