"""Scores MediaEval run files against a ground truth."""

from pathlib import Path

import numpy as np
import polars as pl

from geofill.core.errors import InputError
from geofill.evaluating.evaluation import Evaluation, summarise
from geofill.evaluating.scores import errors_in_metres
from geofill.reading.tables.placed import read_placed


def score_runs(runs: list[Path], truth_file: Path, *, haversine: bool, seed: int) -> Evaluation:
    """An item that a run leaves out counts as missed at every radius."""
    truth = read_placed(truth_file).drop_nulls("lat")
    if truth.is_empty():
        raise InputError(f"{truth_file}: no item has a position")
    answers, notes = {}, []
    names_differ = len({path.name for path in runs}) == len(runs)
    for path in runs:
        run = read_placed(path)
        name = path.name if names_differ else str(path)
        unknown = len(run.join(truth, on="id", how="anti"))
        if unknown == len(run):
            raise InputError(f"{path}: none of its items is in {truth_file}")
        found = truth.select("id").join(run, on="id", how="left", maintain_order="left")
        answers[name] = found.with_columns(
            radius_m=pl.lit(None, pl.Float64),
            status=pl.lit(None, pl.String),
            error_m=errors_in_metres(found, truth, haversine=haversine),
        )
        if missing := found["lat"].null_count():
            notes.append(f"{name} has no position for {missing:,} of the {len(truth):,} items; they count as missed.")
        if unknown:
            notes.append(f"{name}: left out {unknown:,} that the ground truth does not have.")
    by_user = truth["user"].n_unique() > 1
    units = truth["user"].fill_null("").rank("dense").to_numpy() if by_user else np.arange(len(truth))
    noun = "users" if by_user else "items"
    return summarise(
        answers, truth, units, noun, hidden=f"the ground truth in {truth_file.name}", notes=notes, seed=seed
    )
