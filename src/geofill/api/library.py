"""A library with its last `auto` run, as `write` and `review` act on it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from geofill.api.options import FilePath, LocateOptions, PlacingOptions, RunOptions, run_options
from geofill.api.run import Run, Subject, decided, run_placing
from geofill.core.errors import InputError
from geofill.core.geo import metres_between, points_of
from geofill.core.paths import text_to_path
from geofill.libraries.base import WritableLibrary
from geofill.libraries.opening import is_address, open_writable
from geofill.placing.place import place
from geofill.runtime.cluster import on_cluster
from geofill.storing.runs import last_run

_NEAR_ITEMS = 100  # on either side of a decision


@dataclass(frozen=True)
class LibraryRun(Run):
    """The run may have had other folders too. Their items are here, but not their estimates or verdicts."""

    library: WritableLibrary


def open_library(
    folder: FilePath | WritableLibrary, typed: PlacingOptions | None = None, *, trial: bool = False
) -> LibraryRun:
    """The last run, with any `typed` options on top of its own. It is made again if anything has changed since."""
    typed = typed or {}
    library = open_writable(folder, typed.get("album"))
    earlier = last_run([library.name, *library.within])
    options = run_options(cast(LocateOptions, typed), RunOptions.from_stored(earlier.options) if earlier else None)
    sources = earlier.inputs if earlier else [text_to_path(library.name)]
    for path in (*sources, *(() if typed.get("reference") is not None else options.references)):
        if not (is_address(path) or os.path.exists(path)):
            raise InputError(f"{path}, which the last run on {library.name} used, is gone: run `geofill locate` again")
    # The open server already has its key.
    inputs = [library if is_address(one) and one == library.name else one for one in sources]
    subject = Subject((library.name,), (library.prefix,), library.album)
    with on_cluster(typed.get("cluster"), [*inputs, *options.references]):
        run = run_placing(inputs, replace(options, album=None), subject=subject, earlier=earlier, trial=trial)
    inside = pl.col("id").str.starts_with(library.prefix)
    return LibraryRun(
        run.options,
        run.loaded,
        replace(run.decisions, verdicts=run.decisions.verdicts.filter(inside)),
        replace(run.placement, estimates=run.placement.estimates.filter(inside)),
        run.lost_tracks,
        library,
    )


def replace_near(run: LibraryRun, ids: Sequence[str]) -> LibraryRun:
    """Places again the neighbours of items that were moved, or whose move was taken back.

    It answers at once because it uses time alone and keeps the clocks. The next full run uses everything.
    """
    old, timeline = run.placement, run.placement.timeline
    assert timeline is not None
    changed = run.items["id"].is_in(ids).to_numpy()
    rows = np.flatnonzero(changed | _near_in_time(timeline.moments["seconds"].to_numpy(), changed))
    moments = timeline.moments[rows]
    day = pl.col("seconds").is_between(moments["seconds"].min() or 0, moments["seconds"].max() or 0)
    around = day | day.shift(1) | day.shift(-1)
    part = replace(timeline, moments=moments, track_points=timeline.track_points.filter(around))
    quick = replace(run.options.settings, without=("places", "pictures", "words", "trials"))
    new = place(decided(run.items[rows], run.loaded, RunOptions(quick), run.decisions), quick, part)

    beside = pl.any_horizontal(pl.col("id", "before", "after").is_in(ids))
    was_beside = old.estimates.filter(beside)["id"].implode()
    own = pl.col("id").is_in(old.estimates["id"].implode()) | pl.col("id").is_in(ids)
    fresh = new.estimates.filter(own & (beside | pl.col("id").is_in(was_beside)))
    fresh = fresh.join(run.decisions.pins.filter(~pl.col("id").is_in(ids)), on="id", how="anti")
    fresh = fresh.filter(~_still_better(old.estimates.filter(~beside), fresh))
    gone = ~pl.col("id").is_in([*ids, *fresh["id"]])
    return replace(
        run,
        placement=replace(
            old,
            estimates=pl.concat([old.estimates.filter(gone), fresh]),
            candidates=pl.concat([old.candidates.filter(gone), new.candidates.join(fresh, on="id", how="semi")]),
        ),
    )


def _near_in_time(seconds: np.ndarray, changed: np.ndarray) -> np.ndarray:
    order = np.argsort(seconds, kind="stable")
    passed = np.r_[0, np.cumsum(changed[order])]
    at, near = np.arange(len(order)), np.zeros(len(order), bool)
    near[order] = passed[(at + _NEAR_ITEMS).clip(max=len(order))] > passed[(at - _NEAR_ITEMS).clip(0)]
    return near


def _still_better(old: pl.DataFrame, fresh: pl.DataFrame) -> pl.Series:
    """An estimate that a picture or caption had pinned stays, unless the new anchor speaks against it."""
    old = fresh.select("id").join(old, on="id", how="left", maintain_order="left")
    apart = pl.Series(metres_between(points_of(old), points_of(fresh)), nan_to_null=True)
    return ((old["radius_m"] < fresh["radius_m"] / 2) & (apart < fresh["radius_m"])).fill_null(False)
