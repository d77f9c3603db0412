"""How far each asked item's time is trusted, and with which others it is solved."""

import numpy as np
import polars as pl

from geofill.core.items import DATE_ONLY
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import ordered_seconds
from geofill.placing.timeline.timeline import Timeline

_TRUST_ADRIFT = 0.7  # neither the clock nor the company is known, and both may still be right
_CHANCE_APART = 0.08  # on a day without evidence, between days spent together
_TRUST_NO_CAMERA = 0.5  # a download's or a scan's time is not when the scene was seen


def moments_of(collection: Collection, timeline: Timeline, timed: Timed, settings: Settings) -> pl.DataFrame:
    """For each asked `row`: `slot`, `seconds`, `trail`, `session`, the `trust` in its time, and the chance that
    its device was `apart` from the trail.

    A session ends at an anchor, since what was seen before a known position says nothing about what came after it.
    `before` and `after` are those anchors, and `way` is the trail on which the session's pins go.
    """
    asked, ends = collection.asked, np.full((2, collection.own), -1)
    for end, step in zip(ends, (-1, 1), strict=True):
        anchor, exists = timed.gaps.neighbour(step)
        end[timed.rows[exists]] = anchor[exists]
    items = collection.items.select("origin", "taken")[asked]
    vouched, from_camera = pl.col("vouched").fill_null(False), items["origin"].is_null()
    on_trail = vouched | pl.col("likely").fill_null(False)
    seconds = pl.Series(ordered_seconds(timeline)[asked], nan_to_null=True)
    has_anchor = pl.Series(ends[:, asked].max(axis=0) >= 0)
    before, after = (pl.when(on_trail).then(pl.Series(end[asked]).replace(-1, None)) for end in ends)
    moments = timeline.moments[asked].with_columns(
        pl.col("trail").fill_null(-1),
        row=asked,
        slot=pl.int_range(pl.len()),
        trust=pl.when(~from_camera).then(_TRUST_NO_CAMERA).when(on_trail).then(1.0).otherwise(_TRUST_ADRIFT),
        # Even a wrong clock orders its own device's pictures; a date alone does not.
        group=pl.coalesce(pl.when(on_trail).then("trail"), -1 - pl.col("device")),
        seconds=pl.when(from_camera & ~items.select(DATE_ONLY).to_series()).then(seconds),
        trust_in_trail=_TRUST_ADRIFT * (~on_trail & has_anchor),
        apart=_CHANCE_APART * (on_trail & ~vouched & has_anchor),
        before=before,
        after=after,
    )
    keys = pl.struct("group", "before", "after")
    starts = keys.ne_missing(keys.shift()) | (pl.col("seconds").diff() > settings.session_gap_s)
    session = pl.when(pl.col("seconds").is_not_null()).then(starts.fill_null(True).cum_sum().cast(pl.Int64))
    anchored = pl.col("before").is_not_null() | pl.col("after").is_not_null()
    return (
        moments.sort("group", "seconds")
        .with_columns(session=session)
        .with_columns(way=pl.when(anchored).then("trail").otherwise(-2 - pl.col("session")))
        .sort("slot")
        .select(
            "row", "slot", "trust", "trust_in_trail", "apart", "seconds", "trail", "session", "before", "after", "way"
        )
    )
