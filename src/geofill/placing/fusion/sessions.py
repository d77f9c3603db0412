"""Groups the asked items into sessions, within which one recognised place says something about the others."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.core.items import DATE_ONLY
from geofill.placing.context import Context
from geofill.placing.sources.movement.trails import ordered_seconds


def sessions_of(context: Context, trust: Floats) -> pl.DataFrame:
    """For each asked `row`: its `slot` among them, `seconds`, `trail` and `session`.

    A session ends at an anchor, since what was seen before a known position says nothing about what came after it.
    `before` and `after` are those anchors, and `way` is the trail on which the session's pseudo-anchors go. A device
    that was probably not on its trail is solved without it; `trust_in_trail` is then the prior's total weight, `trust`.
    """
    collection, timeline, timed, settings = context.collection, context.timeline, context.timed, context.settings
    asked, ends = collection.asked, np.full((2, collection.own), -1)
    for end, step in zip(ends, (-1, 1), strict=True):
        anchor, exists = timed.gaps.neighbour(step)
        end[timed.rows[exists]] = anchor[exists]
    items = collection.items.select("origin", "taken")[asked]
    on_trail, from_camera = pl.col("together") >= 0.5, items["origin"].is_null()
    seconds = pl.Series(ordered_seconds(timeline)[asked], nan_to_null=True)
    before, after = (pl.when(on_trail).then(pl.Series(end[asked]).replace(-1, None)) for end in ends)
    moments = timeline.moments[asked].with_columns(
        row=asked,
        slot=pl.int_range(pl.len()),
        # Even a wrong clock orders its own device's pictures; a date alone does not.
        group=pl.coalesce(pl.when(on_trail).then("trail"), -1 - pl.col("device")),
        seconds=pl.when(from_camera & ~items.select(DATE_ONLY).to_series()).then(seconds),
        trust_in_trail=pl.Series(trust) * ~on_trail,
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
        .select("row", "slot", "trust_in_trail", "seconds", "trail", "session", "before", "after", "way")
    )
