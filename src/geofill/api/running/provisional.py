"""Updates a placement at once after a decision in review. The full run follows later."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from geofill.api.running.library import LibraryRun
from geofill.api.running.options import RunOptions
from geofill.api.running.pinning import METHOD, pinned_estimates
from geofill.api.running.run import collect_decided
from geofill.core.geo import metres_between, points_of
from geofill.placing.place import place
from geofill.placing.placement import Placement

_NEAR_ITEMS = 100  # on either side of a decision


def place_provisionally(run: LibraryRun, moved: list[str], pins: pl.DataFrame) -> Placement:
    """The neighbours of moved items follow by time alone. Those of pinned items wait for the full run."""
    placement = place_neighbours(run, moved) if moved else run.placement
    if pins.is_empty():
        return placement
    # An earlier pin gives way, however small its radius.
    earlier = placement.estimates.with_columns(radius_m=pl.when(pl.col("method") != METHOD).then("radius_m"))
    pinned = pinned_estimates(earlier, pins)
    return replace(placement, estimates=placement.estimates.update(pinned, on="id", include_nulls=True))


def place_neighbours(run: LibraryRun, ids: Sequence[str]) -> Placement:
    """Places again the neighbours of items that were moved, or whose move was taken back.

    It answers at once because it uses time alone and keeps the clocks. The next full run uses everything.
    """
    old, timeline = run.placement, run.placement.timeline
    assert timeline is not None
    changed = run.items["id"].is_in(ids).to_numpy()
    rows = np.flatnonzero(changed | _near_in_time(timeline.moments["seconds"].to_numpy(), changed))
    moments = timeline.moments[rows]
    during = pl.col("seconds").is_between(moments["seconds"].min() or 0, moments["seconds"].max() or 0)
    around = during | during.shift(1) | during.shift(-1)
    part = replace(timeline, moments=moments, track_points=timeline.track_points.filter(around))
    quick = replace(run.options.settings, without=("places", "pictures", "words", "trials"))
    new = place(collect_decided(run.items[rows], run.loaded, RunOptions(quick), run.decisions), quick, part)

    beside = pl.any_horizontal(pl.col("id", "before", "after").is_in(ids))
    was_beside = old.estimates.filter(beside)["id"].implode()
    own = pl.col("id").is_in(old.estimates["id"].implode()) | pl.col("id").is_in(ids)
    fresh = new.estimates.filter(own & (beside | pl.col("id").is_in(was_beside)))
    fresh = fresh.join(run.decisions.pins.filter(~pl.col("id").is_in(ids)), on="id", how="anti")
    fresh = fresh.filter(~_still_better(old.estimates.filter(~beside), fresh))
    stays = ~pl.col("id").is_in([*ids, *fresh["id"]])
    return replace(
        old,
        estimates=pl.concat([old.estimates.filter(stays), fresh]),
        candidates=pl.concat([old.candidates.filter(stays), new.candidates.join(fresh, on="id", how="semi")]),
    )


def _near_in_time(seconds: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Which items are at most `_NEAR_ITEMS` from a `changed` one, in the order of their times."""
    order = np.argsort(seconds, kind="stable")
    passed = np.r_[0, np.cumsum(changed[order])]
    at, near = np.arange(len(order)), np.zeros(len(order), bool)
    near[order] = passed[(at + _NEAR_ITEMS).clip(max=len(order))] > passed[(at - _NEAR_ITEMS).clip(0)]
    return near


def _still_better(old: pl.DataFrame, fresh: pl.DataFrame) -> pl.Series:
    """An estimate that a picture or caption had made sharp stays, unless the new anchor speaks against it."""
    old = fresh.select("id").join(old, on="id", how="left", maintain_order="left")
    apart = pl.Series(metres_between(points_of(old), points_of(fresh)), nan_to_null=True)
    return ((old["radius_m"] < fresh["radius_m"] / 2) & (apart < fresh["radius_m"])).fill_null(False)
