"""Says when a score is better than the method would do on items that really lack a position."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from geofill.evaluating.blinding import repeats_a_fix
from geofill.evaluating.estimators import Estimator
from geofill.evaluating.hiding import Plan
from geofill.placing.collection import Collection

_LEAST_SHARE = 0.05


def batch_tagging(collection: Collection, plan: Plan) -> Iterator[str]:
    rows = collection.items.select("user", "lat", "lon", round=pl.Series(plan.round_of))
    shared = rows.select(
        pl.col("round").min().over("user", "lat", "lon") != pl.col("round").max().over("user", "lat", "lon")
    )
    share = shared.to_series().to_numpy()[plan.scored].mean()
    if share >= _LEAST_SHARE:
        yield (
            f"{share:.0%} of the hidden items have exactly the position of a visible item of the same user. "
            "Such batch-tagged sessions flatter every method that copies a neighbour."
        )


def own_items(collection: Collection, plan: Plan, tried: list[tuple[Estimator, pl.DataFrame]]) -> Iterator[str]:
    """Where words or pictures matched the same user's items, their score will not carry over to other users."""
    users = pl.DataFrame({"user": collection.users, "round": plan.round_of}).filter(collection.located)
    partly_visible = users.filter(pl.col("round").n_unique().over("user") > 1)["user"]
    if not np.isin(collection.users[plan.scored], partly_visible.unique()).any():
        return
    shares = []
    for estimator, answers in tried:
        if estimator.uses_time:
            answers = answers.filter(collection.items["taken"].gather(answers["row"]).is_null())
        matched = answers.drop_nulls("anchor")
        same = collection.users[matched["row"].to_numpy()] == collection.users[matched["anchor"].to_numpy()]
        if same.sum() >= _LEAST_SHARE * len(plan.scored):
            shares.append(f"{estimator.name} {same.sum() / len(plan.scored):.0%}")
    if shares:
        yield (
            f"Answers that came from the same user's own items: {', '.join(shares)}. "
            "That flatters a score as a forecast for other people's items; --hide users keeps users apart."
        )


def shared_fixes(collection: Collection, plan: Plan) -> Iterator[str]:
    if count := repeats_a_fix(collection, plan.round_of >= 0).sum():
        yield (
            f"Track points that lie on a hidden position were hidden with it ({count:,}). "
            "If the items were geotagged from that track, the rest of it still flatters the scores."
        )
