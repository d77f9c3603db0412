"""Applies pins to a run's estimates. A pin says that a picture is within a circle, and nothing more."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from geofill.core.geo import metres_between, points_of, to_points
from geofill.core.items import conform
from geofill.placing.placement import DETAILED_ESTIMATES, Placement
from geofill.placing.timeline.timeline import Timeline
from geofill.text.times import DAY_S

METHOD = "pin"
_REACH_S = 2 * DAY_S  # beyond which a pinned picture says too little of another to place the library again


def with_pins(
    placement: Placement,
    items: pl.DataFrame,
    pins: pl.DataFrame,
    place: Callable[[pl.DataFrame, Timeline | None], Placement],
) -> Placement:
    """Applies pins to a `placement` that was made without them.

    The items that are put at their pin then become anchors of its accuracy, for those that are still not confident.
    """
    pinned = pinned_estimates(placement.estimates, pins)
    placement, at_pin = _updated(placement, pinned), pinned.filter(method=METHOD)
    doubted = placement.estimates.filter(pl.col("status") != "confident")
    if not _any_near_in_time(placement.times, doubted, at_pin):
        return placement
    anchors = at_pin.select("id", "lat", "lon", source=pl.lit("user"), accuracy_m="radius_m")
    again = place(items.update(anchors, on="id"), placement.timeline)
    others = placement.candidates.join(doubted, on="id", how="anti")
    candidates = pl.concat([others, again.candidates.join(doubted, on="id", how="semi")])
    return _updated(replace(placement, candidates=candidates), again.estimates.join(doubted, on="id", how="semi"))


def pinned_estimates(estimates: pl.DataFrame, pins: pl.DataFrame) -> pl.DataFrame:
    """The estimates that the pins change, all confident. One that is sharper than its pin, and inside it, stays put."""
    pinned = estimates.join(pins, on="id")
    apart = pl.Series(metres_between(points_of(pinned), to_points(pinned["pin_lat"], pinned["pin_lon"])))
    sharper = ((pl.col("radius_m") < pl.col("pin_radius_m")) & (pl.col("pin_radius_m") >= apart)).fill_null(False)
    confirmed = pinned.filter(sharper, pl.col("status") != "confident").with_columns(
        reason=pl.format("{}; inside your pin at {}", "reason", "pin_place"), cause=None
    )
    at_pin = pinned.filter(~sharper).select(
        "id",
        "path",
        lat="pin_lat",
        lon="pin_lon",
        radius_m="pin_radius_m",
        place="pin_place",
        method=pl.lit(METHOD),
        reason="pinned at " + pl.col("pin_place"),
    )
    changed = (conform(rows, DETAILED_ESTIMATES).select(*DETAILED_ESTIMATES) for rows in (confirmed, at_pin))
    return pl.concat(changed).with_columns(status=pl.lit("confident"))


def _updated(placement: Placement, rows: pl.DataFrame) -> Placement:
    return replace(placement, estimates=placement.estimates.update(rows, on="id", include_nulls=True))


def _any_near_in_time(times: pl.DataFrame, some: pl.DataFrame, others: pl.DataFrame) -> bool:
    left, right = (
        times.join(rows, on="id", how="semi").drop_nulls("seconds").sort("seconds") for rows in (some, others)
    )
    return bool(left.join_asof(right, on="seconds", strategy="nearest", tolerance=_REACH_S)["id_right"].count())
