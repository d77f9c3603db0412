"""Runs one method on a collection."""

from importlib import import_module

import polars as pl

from geofill.core.items import conform
from geofill.gazetteer.load import loading_ahead
from geofill.gazetteer.nearest import name_places
from geofill.placing.collection import Collection
from geofill.placing.placement import DETAILED_ESTIMATES, RANKED_CANDIDATES, TIMES, Placement
from geofill.placing.settings import Method, Settings
from geofill.placing.timeline.timeline import CLOCKS, IGNORED, Timeline

_BY_TIME: tuple[Method, ...] = ("interpolate", "nearest", "reachable")
_NO_PICTURE = "it has no picture or vector, or no located item has one"
_WHY_UNPLACED: dict[Method, str] = {
    **dict.fromkeys(_BY_TIME, "no position is known in its session"),
    "cedd": _NO_PICTURE,
    "pictures": _NO_PICTURE,
    "hmp": "it has no video or vector, or no located item has one",
    "words": "none of its words is tied to a place",
    "ranks": "neither its words nor its picture match a located item",
}


def place(collection: Collection, settings: Settings, timeline: Timeline | None = None) -> Placement:
    """`auto` builds the timeline unless it is given one."""
    # Each method is imported only when it runs: some of them load large libraries.
    if settings.method != "auto":
        ranking = import_module(f"geofill.placing.baselines.{settings.method}").rank(collection, settings)
        ranked = ranking.filter(pl.col("rank") <= settings.candidates).with_columns(evidence=pl.lit(settings.method))
        return Placement(
            _completed(_first_ranked(ranking, collection, settings.method), collection, settings.method),
            _by_id(ranked, collection),
            TIMES.to_frame(),
            CLOCKS.to_frame(),
            IGNORED.to_frame(),
        )

    from geofill.placing.auto import auto
    from geofill.placing.timeline.build import build_timeline

    with loading_ahead(with_names=collection.has_folders):
        timeline = timeline or build_timeline(collection, settings)
        estimates, ranked = auto(collection, timeline, settings)
    return Placement(
        _completed(estimates, collection, "auto"),
        _by_id(ranked, collection),
        timeline.moments.select(collection.items["id"][: collection.own], "seconds", "corrected"),
        timeline.clocks,
        timeline.ignored,
        timeline,
    )


def _by_id(ranked: pl.DataFrame, collection: Collection) -> pl.DataFrame:
    ids = collection.items["id"]
    return ranked.with_columns(id=ids.gather(ranked["row"]), anchor=ids.gather(ranked["anchor"])).select(
        *RANKED_CANDIDATES
    )


def _first_ranked(ranking: pl.DataFrame, collection: Collection, method: Method) -> pl.DataFrame:
    asked = pl.DataFrame({"row": collection.asked})
    found = asked.join(ranking.filter(rank=1), on="row", how="left", maintain_order="left")
    problems = collection.vectors.problems()
    problem = pl.col("row").replace_strict(problems, default=None, return_dtype=pl.String)
    unplaced = pl.col("lat").is_null()
    no_time = pl.when(collection.items["taken"].gather(asked["row"]).is_null() & (method in _BY_TIME))
    cause = pl.coalesce(
        problem,
        collection.items["problem"].gather(asked["row"]),
        no_time.then(pl.lit("it has no time")),
        pl.lit(_WHY_UNPLACED[method]),
    )
    return found.with_columns(
        status=pl.when(unplaced).then(pl.lit("unplaced")).otherwise(pl.lit("unsure")),
        reason=pl.when(unplaced).then(cause).otherwise("why"),
        cause=pl.when(unplaced).then(cause).otherwise(pl.lit("only auto gives a radius")),
    )


def _completed(estimates: pl.DataFrame, collection: Collection, method: Method) -> pl.DataFrame:
    named = collection.items.select("id", "path")[estimates["row"]]
    estimates = conform(estimates.hstack(named).with_columns(method=pl.lit(method)), DETAILED_ESTIMATES)
    places = name_places(estimates["lat"].to_numpy(), estimates["lon"].to_numpy(), estimates["radius_m"].to_numpy())
    return estimates.with_columns(place=places["label"]).select(*DETAILED_ESTIMATES)
