"""The default method: every kind of evidence, joined, with a radius and a reason."""

from dataclasses import replace

import numpy as np
import polars as pl

from geofill.placing.candidates import ITEM_NAME
from geofill.placing.collection import Collection
from geofill.placing.context import Context
from geofill.placing.explain import CAUSES, explain
from geofill.placing.fusion.belief import believe
from geofill.placing.fusion.calibration import calibrated_radius
from geofill.placing.ranking import ranked_candidates
from geofill.placing.settings import Settings
from geofill.placing.sources.movement.trails import AGED_M
from geofill.placing.status import Cause
from geofill.placing.timeline.timeline import Timeline

_BEST_FIX_M = 10


def auto(collection: Collection, timeline: Timeline, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The estimates and the ranked candidates of each, both by `row`."""
    outliers = collection.items["id"].is_in(timeline.ignored["id"].implode()).to_numpy()
    collection = collection.hiding(outliers, collection.asked)
    shots = _shots(collection)
    leaders = shots.filter(pl.col("row") == pl.col("leader"))["row"].to_numpy()
    leading = replace(collection, only=leaders)
    belief = believe(context := Context(leading, timeline, settings))
    estimates = explain(belief, calibrated_radius(belief, context), context)
    estimates = pl.concat([estimates, _of_located_shots(shots, collection, timeline, settings)], how="diagonal")
    ranked = ranked_candidates(belief, leading, settings.candidates)
    return _for_each_file(estimates, shots), _for_each_file(ranked, shots)


def _for_each_file(of_leaders: pl.DataFrame, shots: pl.DataFrame) -> pl.DataFrame:
    if (shots["row"] == shots["leader"]).all():
        return of_leaders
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


def _of_located_shots(
    shots: pl.DataFrame, collection: Collection, timeline: Timeline, settings: Settings
) -> pl.DataFrame:
    """The estimates of shots that have a located file: its position, as good as its fix."""
    leaders = shots["leader"].to_numpy()
    rows = np.unique(leaders[collection.located[leaders]])
    accuracy_m = pl.max_horizontal("accuracy_m", AGED_M, _BEST_FIX_M)
    files = collection.items.select(pl.all().gather(rows)).hstack(
        timeline.moments.select("age_s", "age_is_dated")[rows]
    )
    files = files.with_columns(row=rows, radius_m=(1.5 * accuracy_m).ceil())
    rough = pl.col("radius_m") > settings.max_radius_m
    cause = pl.when(rough).then(CAUSES[Cause.ROUGH_FIX])
    return files.select(
        *("row", "lat", "lon", "radius_m"),
        status=pl.when(rough).then(pl.lit("unsure")).otherwise(pl.lit("confident")),
        score=1 / (1 + (pl.col("radius_m") / 3 / settings.max_radius_m) ** 2),
        cause=cause,
        code=pl.when(rough).then(pl.lit(Cause.ROUGH_FIX, pl.Enum(Cause))),
        reason=pl.concat_str("the same shot as " + ITEM_NAME, cause, separator="; ", ignore_nulls=True),
        before="id",
    )
