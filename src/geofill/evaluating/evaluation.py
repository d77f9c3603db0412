"""Hides positions, runs every estimator, and scores them side by side."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.evaluating import cautions
from geofill.evaluating.choices import Hiding
from geofill.evaluating.estimators import Estimator
from geofill.evaluating.hiding import ROUNDS, Plan, plan_hiding
from geofill.evaluating.scores import errors_in_metres, score
from geofill.evaluating.trial import run_trial
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.sessions import sessions

_ENOUGH_USERS, _ENOUGH_SESSIONS = 10, 5


@dataclass(frozen=True)
class Evaluation:
    hidden: str
    """What was hidden, in words."""
    resampled: str
    """What the intervals come from: `42 users`."""
    scores: pl.DataFrame
    """One row for each method."""
    answers: pl.DataFrame
    """`method`, `id`, `lat`, `lon`, `radius_m`, `status` and `error_m`, which is infinite for an unplaced item."""
    truth: pl.DataFrame
    """The scored items, with their real positions."""
    notes: list[str]


def run_evaluation(
    collection: Collection, estimators: list[Estimator], hiding: Hiding, settings: Settings, *, haversine: bool
) -> Evaluation:
    by_session = sessions(collection, settings)
    plan = plan_hiding(collection, by_session, hiding)
    # Answers name their anchors by id, and a reference may use the same ids as the user's own items.
    own = pl.int_range(pl.len()) < collection.own
    ids = pl.when(own).then("id").otherwise(pl.format("reference row {}", pl.int_range(pl.len())))
    collection = replace(collection, items=collection.items.with_columns(id=ids))
    truth = collection.items[plan.scored]

    tried = [(one, run_trial(collection, plan, one, each_alone=hiding.hide == "one")) for one in estimators]
    answers = {
        estimator.name: found.with_columns(truth["id"], error_m=errors_in_metres(found, truth, haversine=haversine))
        for estimator, found in tried
    }
    notes = [
        *cautions.batch_tagging(collection, plan),
        *cautions.own_items(collection, plan, tried),
        *cautions.shared_fixes(collection, plan),
    ]
    approximate = [
        one.name for one in estimators if not (one.method in ("interpolate", "nearest") or one.by_vectors_alone)
    ]
    if hiding.hide == "one" and approximate and len(np.unique(plan.groups[plan.scored])) > ROUNDS:
        notes.append(f"{', '.join(approximate)}: run in {ROUNDS} rounds, each of which hides every {ROUNDS}th burst.")
    units, noun = _independent_units(collection, by_session, plan)
    if noun == "bursts":
        notes.append("There are too few users and sessions to resample, so the intervals are probably too narrow.")
    return summarise(answers, truth, units, noun, hidden=str(hiding), notes=notes, seed=hiding.seed)


def summarise(
    answers: dict[str, pl.DataFrame],
    truth: pl.DataFrame,
    units: Rows,
    noun: str,
    *,
    hidden: str,
    notes: list[str],
    seed: int,
) -> Evaluation:
    """Each method's `answers` are in the order of `truth`."""
    scores = pl.DataFrame([{"method": name, **score(found, units, seed)} for name, found in answers.items()])
    status = pl.when(pl.col("lat").is_null()).then(pl.lit("unplaced")).otherwise(pl.col("status").fill_null("unsure"))
    listed = pl.concat(
        found.select(pl.lit(name).alias("method"), "id", "lat", "lon", "radius_m", status.alias("status"), "error_m")
        for name, found in answers.items()
    )
    scores = scores.with_columns(pl.exclude("method", "items").cast(pl.Float64))
    return Evaluation(hidden, f"{len(np.unique(units)):,} {noun}", scores, listed, truth, notes)


def _independent_units(collection: Collection, by_session: pl.DataFrame, plan: Plan) -> tuple[Rows, str]:
    """One person's errors go together, so resampling single items would promise too much."""
    users = collection.users[plan.scored]
    if len(np.unique(users)) >= _ENOUGH_USERS:
        return users, "users"
    session_of = -1 - collection.users  # a user's items without a time count as one session
    session_of[by_session["row"].to_numpy()] = by_session["session"].to_numpy()
    if len(np.unique(session_of[plan.scored])) >= _ENOUGH_SESSIONS:
        return session_of[plan.scored], "sessions"
    return plan.groups[plan.scored], "bursts"
