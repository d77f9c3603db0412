"""Runs one estimator on what a plan hides."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Rows
from geofill.evaluating.blinding import blinded
from geofill.evaluating.estimators import ANSWERS, Estimator
from geofill.evaluating.hiding import Plan
from geofill.placing.collection import Collection
from geofill.runtime.progress import progress

_LONGEST_LIST = 100


def run_trial(collection: Collection, plan: Plan, estimator: Estimator, *, each_alone: bool) -> pl.DataFrame:
    """`ANSWERS`, one for each scored row; null where it was left unplaced."""
    parts, rounds = [ANSWERS.to_frame()], plan.rounds()
    if each_alone and estimator.by_vectors_alone:
        sizes = np.bincount(plan.groups[collection.located], minlength=len(plan.groups))[plan.groups[plan.scored]]
        listed = sizes < _LONGEST_LIST
        if listed.any():
            parts.append(_best_of_others(collection, plan, estimator, plan.scored[listed], int(sizes[listed].max())))
        rounds = _group_by_group(plan, plan.scored[~listed])
    with progress(f"Trying {estimator.name}", len(plan.scored)) as advance:
        for hidden, scored in rounds:
            parts.append(estimator.answer(blinded(collection, hidden, scored), 1))
            advance(len(scored))
    best = pl.concat(parts).unique("row", keep="first")
    return pl.DataFrame({"row": plan.scored}).join(best, on="row", how="left", maintain_order="left")


def _best_of_others(collection: Collection, plan: Plan, estimator: Estimator, rows: Rows, burst: int) -> pl.DataFrame:
    """RECOD's leave-one-out: one search of all against all, and each item's own burst is struck from its list."""
    ranked = estimator.answer(replace(collection, only=rows), burst + 1)
    return ranked.filter(plan.groups[ranked["row"].to_numpy()] != plan.groups[ranked["anchor"].to_numpy()])


def _group_by_group(plan: Plan, rows: Rows) -> Iterator[tuple[Mask, Rows]]:
    for group in np.unique(plan.groups[rows]):
        yield plan.groups == group, rows[plan.groups[rows] == group]
