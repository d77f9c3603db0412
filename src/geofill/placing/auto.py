"""The default method: every kind of evidence, joined, with a radius and a reason."""

from dataclasses import replace

import numpy as np
import polars as pl

from geofill.placing.candidates import ITEM_NAME
from geofill.placing.collection import Collection
from geofill.placing.explain import explain, told
from geofill.placing.fusion.belief import Belief, believe
from geofill.placing.fusion.calibration import calibrated_radius
from geofill.placing.settings import Settings
from geofill.placing.sources.movement.trails import without_repeats
from geofill.placing.timeline.timeline import Timeline


def auto(collection: Collection, timeline: Timeline, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The estimates and the ranked candidates, both by `row`."""
    phantoms = collection.items["id"].is_in(timeline.ignored["id"].implode()).to_numpy()
    collection = collection.hiding(phantoms, collection.asked)
    timeline, shots = without_repeats(timeline, collection.located[: collection.own]), _shots(collection)
    leaders = shots.filter(pl.col("row") == pl.col("leader"))["row"].to_numpy()
    leading = replace(collection, only=leaders)
    belief = believe(leading, timeline, settings)
    estimates = explain(belief, calibrated_radius(belief, leading, timeline, settings), leading, timeline, settings)
    estimates = pl.concat([estimates, _located_twins(shots, collection)], how="diagonal")
    return _for_each_file(estimates, shots), _for_each_file(_ranked(belief, leading, settings.candidates), shots)


def _for_each_file(of_leaders: pl.DataFrame, shots: pl.DataFrame) -> pl.DataFrame:
    return shots.join(of_leaders.rename({"row": "leader"}), on="leader", maintain_order="left_right").drop("leader")


def _shots(collection: Collection) -> pl.DataFrame:
    """For each asked `row`, the `leader` that is placed for its whole shot: a located file, else the first photo."""
    asked = pl.DataFrame({"row": collection.asked})
    files = collection.items[: collection.own].with_columns(row=pl.int_range(pl.len())).drop_nulls("shot")
    files = files.filter(pl.col("lat").is_not_null() | pl.col("row").is_in(asked["row"].implode()))
    best_first = files.sort(pl.col("lat").is_null(), pl.col("media").ne_missing("photo"), "row")
    leaders = best_first.select("row", leader=pl.col("row").first().over("user", "shot"))
    return asked.join(leaders, on="row", how="left", maintain_order="left").with_columns(
        pl.col("leader").fill_null(pl.col("row"))
    )


def _located_twins(shots: pl.DataFrame, collection: Collection) -> pl.DataFrame:
    leaders = np.unique(shots["leader"].to_numpy())
    rows = leaders[collection.located[leaders]]
    return (
        collection.items.select(pl.all().gather(rows))
        .with_columns(row=rows, status=pl.lit("confident"), score=1.0)
        .select(
            *("row", "lat", "lon", "status", "score"),
            radius_m=(1.5 * pl.col("accuracy_m").fill_null(0)).clip(15).ceil(),
            reason="the same shot as " + ITEM_NAME,
            before="id",
        )
    )


def _ranked(belief: Belief, collection: Collection, count: int) -> pl.DataFrame:
    """The chosen candidate first, then the others by weight. Those at one position count as one."""
    mixture = belief.mixture
    item, bump = np.nonzero(mixture.weight > 0.01)
    item, bump = (np.r_[pair] for pair in ((np.arange(len(belief.chosen)), item), (belief.chosen, bump)))
    is_choice = np.arange(len(item)) < len(belief.chosen)
    kept = (mixture.weight[item, bump] > 0) & (is_choice | (bump != belief.chosen[item]))
    item, bump = item[kept], bump[kept]
    weighed = pl.DataFrame(
        {
            "row": collection.asked[item],
            "candidate": mixture.candidate[item, bump],
            "score": mixture.weight[item, bump],
            "chosen": is_choice[kept],
        }
    )
    best = (
        weighed.hstack(belief.candidates.select("lat", "lon")[weighed["candidate"]])
        .group_by("row", "lat", "lon", maintain_order=True)
        .agg(pl.col("candidate").first(), pl.col("score").sum(), pl.col("chosen").any())
        .sort("row", "chosen", "score", descending=[False, True, True], maintain_order=True)
        .with_columns(rank=1 + pl.int_range(pl.len()) - pl.col("row").search_sorted(pl.col("row"), side="left"))
        .filter(pl.col("rank") <= count)
    )
    details = told(belief.candidates[best["candidate"]], best["row"], collection)
    return best.select("row", "rank", "lat", "lon", "score").hstack(details.select("evidence", "anchor", "why"))
