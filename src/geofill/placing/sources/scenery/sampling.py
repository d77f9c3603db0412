"""Chooses the pictures to look at: a few of each outing that nothing else places."""

import numpy as np
import polars as pl

from geofill.core.geo import metres_between
from geofill.core.items import NOT_KNOWN_BEYOND_M
from geofill.placing.context import Context
from geofill.placing.sources.base import Query
from geofill.text.times import DAY_S

_PLACED = 0.7  # an item is left alone if one place has this much of its belief, within `NOT_KNOWN_BEYOND_M`
_TRUST_IN_TIME = 0.97
_PICTURES = 2400  # for a whole run, but at least one for each outing: five minutes on two cores
_MOST_AN_OUTING = 10
_FEWEST_BESIDE_GPS = 10  # a library with GPS is not worth a large download for a few stray pictures
_CONTEXT_S = 7 * DAY_S


def other_evidence(query: Query) -> pl.DataFrame:
    """`row`, `lat`, `lon`, `spread_m` and `weight`: where each item is by its time, or else by its words and looks."""
    bounded = query.known.drop_nulls("lat")
    by_time = bounded.select("row", "lat", "lon", spread_m=pl.col("radius_m") / 3, weight=_TRUST_IN_TIME)
    return pl.concat([by_time, query.proposed.join(bounded, on="row", how="anti").select(by_time.columns)])


def outings(query: Query, evidence: pl.DataFrame) -> pl.DataFrame:
    """The items in the order in which they were taken: `row`, `user`, `seconds`, `album`, `outing` and `wanted`.

    An outing is one user's session in one folder, with the same other evidence. Items without a time follow their file
    names. Those that are not wanted tell where a wanted one's trip went. Empty if none is wanted.
    """
    collection, rows = query.collection, query.collection.asked
    share = pl.col("weight") / (1 + (pl.col("spread_m") / NOT_KNOWN_BEYOND_M) ** 2)
    sites = evidence.group_by("row", pl.col("lat", "lon").round()).agg(share=share.sum())
    best = sites.sort("share", "lat", "lon").unique("row", keep="last")
    origin, sound = pl.col("origin"), pl.col("problem").is_null() | pl.col("taken").is_not_null()
    items = collection.items[rows].select(
        *("path", "origin"),
        row=rows,
        user=collection.users[rows],
        album=pl.col("folder").cast(pl.String) if "folder" in collection.items.columns else pl.lit(None, pl.String),
        seconds=pl.when(origin.is_null()).then(query.context.timeline.moments["seconds"].gather(rows)),
        readable=pl.Series(collection.vectors.possible("scenery")[rows]) & origin.ne_missing("screenshot") & sound,
    )
    placed = pl.col("share").fill_null(0) >= _PLACED
    items = items.join(best, on="row", how="left").with_columns(wanted=pl.col("readable") & ~placed)
    if not _worth_asking(items.filter("wanted"), query.context):
        return items.clear()
    items = items.filter(pl.col("wanted") | (placed & pl.col("seconds").is_not_null()))
    untimed = pl.col("seconds").is_null()
    items = items.sort("user", "seconds", "album", "path", "row", nulls_last=True)
    wanted_at = pl.when("wanted").then("seconds")
    away = pl.min_horizontal(
        pl.col("seconds") - wanted_at.forward_fill(), wanted_at.backward_fill() - pl.col("seconds")
    )
    items = items.filter(pl.col("wanted") | (away.over("user") < _CONTEXT_S))
    pause = pl.col("seconds").diff() > query.context.settings.session_gap_s
    session = (pause.fill_null(False) | (untimed & pl.col("album").is_null())).cum_sum()
    outing = pl.struct(
        "user", untimed.alias("untimed"), session.alias("session"), "album", "lat", "lon", "wanted"
    ).rank("dense")
    return items.select("row", "user", "seconds", "album", "wanted", outing=outing)


def _worth_asking(wanted: pl.DataFrame, context: Context) -> bool:
    if wanted.is_empty() or not len(points := context.density.points):
        return not wanted.is_empty()
    # Where other people's located pictures all come from one area, the collection is about that area.
    collection = context.collection
    one_area = np.quantile(metres_between(points, np.median(points, axis=0)), 0.95) < NOT_KNOWN_BEYOND_M
    strangers = (
        collection.located.any() and not np.isin(wanted["user"].to_numpy(), collection.users[collection.located]).all()
    )
    return len(wanted) >= _FEWEST_BESIDE_GPS and not (one_area and strangers)


def sampled(items: pl.DataFrame) -> pl.DataFrame:
    """Adds the `step` that an item shares with its sample, whether it is that `sample`, and its outing's `size`."""
    sizes = items.filter("wanted")["outing"].unique_counts()
    each = max(n for n in range(1, _MOST_AN_OUTING + 1) if n == 1 or sizes.clip(upper_bound=n).sum() <= _PICTURES)
    count = pl.when("wanted").then(pl.min_horizontal(pl.len(), each)).otherwise(1).over("outing")
    part = pl.int_range(pl.len()).over("outing") * count // pl.len().over("outing")
    middle = (pl.int_range(pl.len()) == pl.len() // 2).over("outing", "part")
    items = items.with_columns(part=part).with_columns(sample=middle)
    step = (pl.col("sample").cum_sum().cast(pl.Int64) - 1) * pl.col("sample")
    return (
        items.with_columns(step=step)
        .with_columns(pl.col("step").max().over("outing", "part"), size=pl.len().over("outing"))
        .drop("part")
    )
