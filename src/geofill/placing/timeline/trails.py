"""Turns hypotheses about companions into trails: the sets of devices whose anchors an item uses."""

from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import metres_between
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


class FormedTrails(NamedTuple):
    episodes: pl.DataFrame
    """`episode`, and its `trail`, `probability`, `together` and `nearby` as in `MOMENTS`."""
    rivals: pl.DataFrame
    trails: pl.DataFrame
    """`TRAILS`, for those of several devices. A device alone is the trail of its own number."""


def form_trails(solution: Solution, first_trail: int) -> FormedTrails:
    """An episode `borrows` its companion's anchors unless its own suffice. New trails count from `first_trail`."""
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
    out_of_reach = (pl.col("gap_s") > pl.max_horizontal(prior.ZONES_S, own_gap)) & own_gap.is_not_null()
    episodes = episodes.with_columns(
        together * ~out_of_reach,
        own_suffices=own_gap.is_not_null() & own_suffices,
        probability=pl.col("probability") * pl.when("unchecked").then(prior.RIGHT / (prior.RIGHT + wrong)).otherwise(1),
    ).with_columns(borrows=(pl.col("role") < Role.APART) & ((together >= 0.5) | ~pl.col("own_suffices")))

    own = episodes.filter(own_gap.is_not_null()).select("episode", member="device")
    shared = pl.concat([own, episodes.select("episode", member="companion"), _other_members(episodes, solution)])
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
        trail=pl.when(borrows).then("trail").otherwise("device"),
        probability=pl.when(borrows).then("probability").otherwise(1 - together),
        together=pl.when(borrows).then(together).otherwise(1 - together),
        nearby=(pl.col("related") - taken_in_all).clip(0) * (borrows & ~pl.col("own_suffices")),
    )
    return FormedTrails(episodes, rivals.sort("episode", "trail", "shift_s"), trails)


def _other_members(episodes: pl.DataFrame, solution: Solution) -> pl.DataFrame:
    """The other companions on the trail: those that were beside the main one, or are said to have been."""
    others = solution.hypotheses.others.join(episodes, on="episode", suffix="_main").filter(pl.col("role") < Role.APART)
    other, main, seconds = (others[name].to_numpy() for name in ("companion", "companion_main", "seconds"))
    anchors = solution.anchors
    of_other, of_main = (anchors.index.around(devices, seconds).nearest for devices in (other, main))
    ratios = _agreement(anchors, of_other, main), _agreement(anchors, of_main, other)
    ratio = pl.Series(np.where(np.abs(ratios[0]) > np.abs(ratios[1]), *ratios))
    named, main_is_named = pl.col("role") < Role.UNKNOWN, pl.col("role_main") < Role.UNKNOWN
    presumed = named & (main_is_named | (pl.col("together") >= 0.5)) | pl.Series(anchors.stale_m[of_main] > 0)
    return others.filter(ratio > pl.when(presumed).then(_DISAGREES).otherwise(_AGREES)).select(
        "episode", member="companion"
    )


def _agreement(anchors: Anchors, entries: Rows, devices: Rows) -> Matrix:
    """How well these anchors fit where those devices were at the time, as a log ratio."""
    points, leeway_m = anchors.whereabouts(devices, anchors.index.seconds[entries])
    return agreement(metres_between(points, anchors.points[entries]) ** 2, leeway_m + anchors.stale_m[entries])


def _numbered(members: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `trail` of each `episode`, and the devices of each new trail."""
    sets = members.unique().sort("episode", "member").group_by("episode", maintain_order=True).agg("member")
    member = pl.col("member")
    several = member.list.len() > 1
    number = pl.when(several).then(member.hash()).rank("dense").cast(pl.Int64) + first - 1
    sets = sets.with_columns(trail=pl.coalesce(number, member.list.first()))
    trails = sets.filter(several).unique("trail", maintain_order=True).select("trail", device=member).explode("device")
    return sets.select("episode", "trail"), trails
