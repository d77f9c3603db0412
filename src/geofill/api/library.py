"""A folder with its last `auto` run, as `write` and `review` act on it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from geofill.api.options import FilePath, LocateOptions, PlacingOptions, RunOptions, run_options
from geofill.api.run import Run, Subject, decided, run_placing
from geofill.core.errors import InputError
from geofill.core.geo import metres_between, points_of
from geofill.core.paths import path_to_text
from geofill.placing.place import place
from geofill.runtime.cluster import on_cluster
from geofill.storing.runs import last_run

_NEAR_ITEMS = 600  # on either side of a decision


@dataclass(frozen=True)
class Library(Run):
    """The run may have had other folders too. Their items are here, but not their estimates or verdicts."""

    folder: Path


def open_library(folder: FilePath, typed: PlacingOptions | None = None, *, trial: bool = False) -> Library:
    """The last run, with any `typed` options on top of its own. It is made again if anything has changed since."""
    if not os.path.isdir(folder):
        raise InputError(f"{os.fspath(folder)}: {'not a folder' if os.path.exists(folder) else 'no such folder'}")
    folder = Path(folder).resolve()
    name, typed = path_to_text(folder), typed or {}
    earlier = last_run([path_to_text(one) for one in (folder, *folder.parents)])
    options = run_options(cast(LocateOptions, typed), RunOptions.from_stored(earlier.options) if earlier else None)
    inputs = list(earlier.inputs) if earlier else [str(folder)]
    for path in (*inputs, *(() if typed.get("reference") is not None else options.references)):
        if not os.path.exists(path):
            raise InputError(f"{path}, which the last run on {folder} used, is gone: run `geofill locate` again")
    subject = Subject((name,), (os.path.join(name, ""),))
    with on_cluster(typed.get("cluster"), [*inputs, *options.references]):
        run = run_placing(inputs, options, subject=subject, earlier=earlier, trial=trial)
    inside = pl.col("id").str.starts_with(subject.prefixes[0])
    return Library(
        run.options,
        run.loaded,
        replace(run.decisions, verdicts=run.decisions.verdicts.filter(inside)),
        replace(run.placement, estimates=run.placement.estimates.filter(inside)),
        run.lost_tracks,
        folder,
    )


def replace_near(library: Library, ids: Sequence[str]) -> Library:
    """Places again the neighbours of items that were moved, or whose move was taken back.

    It answers at once because it uses time alone and keeps the clocks. The next full run uses everything.
    """
    old, timeline = library.placement, library.placement.timeline
    assert timeline is not None
    changed = library.items["id"].is_in(ids).to_numpy()
    rows = np.flatnonzero(changed | _near_in_time(timeline.moments["seconds"].to_numpy(), changed))
    moments = timeline.moments[rows]
    day = pl.col("seconds").is_between(moments["seconds"].min() or 0, moments["seconds"].max() or 0)
    around = day | day.shift(1) | day.shift(-1)
    part = replace(timeline, moments=moments, track_points=timeline.track_points.filter(around))
    quick = replace(library.options.settings, without=("pictures", "words", "trials"))
    new = place(decided(library.items[rows], library.loaded, RunOptions(quick), library.decisions), quick, part)

    beside = pl.any_horizontal(pl.col("id", "before", "after").is_in(ids))
    was_beside = old.estimates.filter(beside)["id"].implode()
    own = pl.col("id").is_in(old.estimates["id"].implode()) | pl.col("id").is_in(ids)
    fresh = new.estimates.filter(own & (beside | pl.col("id").is_in(was_beside)))
    fresh = fresh.join(library.decisions.pins.filter(~pl.col("id").is_in(ids)), on="id", how="anti")
    fresh = fresh.filter(~_still_better(old.estimates.filter(~beside), fresh))
    gone = ~pl.col("id").is_in([*ids, *fresh["id"]])
    return replace(
        library,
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
