"""Says, for each estimate of `auto`, how sure it is and why."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.core.geo import metres_between, to_degrees
from geofill.core.items import DATE_ONLY
from geofill.placing.collection import Collection
from geofill.placing.fusion.belief import Belief
from geofill.placing.fusion.mixture import share_within
from geofill.placing.settings import Settings
from geofill.placing.sources.movement.options import LOGGED_S, LONG_AWAY_S, away_seconds
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.timeline.stamps import DAY_S
from geofill.placing.timeline.timeline import Timeline

_STRONG = 0.8
_FAR_OFF = 5  # times the largest confident radius
_FAR_OFF_CHANCE, _FAR_OFF_BY_WORDS = 0.05, 0.025  # captions also mislead in ways that no trial shows
_NOT_A_CAMERA = {"screenshot": "a screenshot", "scan": "a scan", "download": "a download or a forwarded copy"}


def explain(
    belief: Belief, radius_m: Floats, collection: Collection, timeline: Timeline, settings: Settings
) -> pl.DataFrame:
    """`row` and the columns of `DETAILED_ESTIMATES` that depend on the method."""
    asked, mixture = collection.asked, belief.mixture
    winners = _winners(belief, collection)
    lat, lon = to_degrees(belief.points)
    wide = np.full(len(asked), float(settings.max_radius_m))
    facts = pl.DataFrame(
        {
            "row": asked,
            "lat": lat,
            "lon": lon,
            "radius_m": np.ceil(radius_m),
            "score": share_within(mixture, belief.points, wide),
            "far_off": 1 - share_within(mixture, belief.points, _FAR_OFF * wide),
        },
        nan_to_null=True,
    ).with_columns(
        *winners,
        _stands_alone(belief, settings),
        *collection.items.select("taken", "origin", "problem")[asked],
        *timeline.moments.select("vouched", "note")[asked],
    )
    facts = facts.join(_neighbours(belief.timed, collection), on="row", how="left", maintain_order="left")
    unplaced = pl.col("lat").is_null() | (pl.col("problem").is_not_null() & _GUESS)
    facts = facts.with_columns(pl.when(~unplaced).then(pl.col("lat", "lon", "radius_m", "score")))
    cause = _cause(settings.max_radius_m)
    status = pl.when(unplaced).then(pl.lit("unplaced")).when(cause.is_null()).then(pl.lit("confident"))
    return facts.with_columns(cause=cause, status=status.otherwise(pl.lit("unsure"))).with_columns(reason=_reason())


_GUESS = pl.col("evidence").eq_missing("usual") & pl.col("taken").is_null()
_BY_TIME = pl.col("evidence").is_in(["time", "places"])
# An anchor that is days away has had no say where a picture or a caption decided.
_TIMED = ((pl.col("away_s") < DAY_S) | (pl.col("away_s").is_not_null() & _BY_TIME)).fill_null(False)


def _cause(max_radius_m: float) -> pl.Expr:
    evidence, wide = pl.col("evidence"), pl.col("radius_m") > max_radius_m
    return (
        pl.when(pl.col("lat").is_null())
        .then(pl.coalesce("problem", pl.lit("nothing has a position to go by: add a track, or photos with GPS")))
        .when(pl.col("origin").is_not_null())
        .then("it looks like " + pl.col("origin").replace_strict(_NOT_A_CAMERA, default="no camera's own picture"))
        .when(_TIMED & ~pl.col("vouched") & (evidence != "copy"))
        .then(pl.coalesce("note", pl.lit("its clock is not settled")))
        .when(_GUESS)
        .then(pl.lit("it has no time, and no picture or caption tells the place"))
        .when((evidence == "usual") & ~_TIMED)
        .then(pl.coalesce("note", pl.lit("nothing near it in time has a position")))
        .when(_BY_TIME & (pl.col("away_s") > LONG_AWAY_S))
        .then(pl.lit("no position is known within 2 hours of it"))
        .when(wide & _BY_TIME & DATE_ONLY)
        .then(pl.lit("only its date is known"))
        .when(wide & _TIMED)
        .then(pl.lit("the known positions around it are too far apart, in time or place"))
        .when(wide)
        .then(pl.lit("its picture or caption does not pin the place closely"))
        .when(~(pl.col("away_s") <= LONG_AWAY_S).fill_null(False) & ~pl.col("stands_alone"))
        .then(pl.lit("no picture or caption settles it, and a folder can hold pictures from anywhere"))
        .when(pl.col("far_off") > pl.when(evidence == "words").then(_FAR_OFF_BY_WORDS).otherwise(_FAR_OFF_CHANCE))
        .then(pl.lit("a distant place fits it too"))
    )


def _reason() -> pl.Expr:
    evidence = pl.col("evidence")
    decided = pl.when(evidence == "usual").then("a guess from " + pl.col("why")).when(evidence != "time").then("why")
    support = pl.when(pl.col("support").ne_missing(pl.col("why"))).then("support")
    grounds = pl.concat_str(
        pl.when(_TIMED).then("when"), decided, support, separator=", and ", ignore_nulls=True
    ).replace("", None)
    note = pl.when(_TIMED & (evidence != "copy") & pl.col("note").ne_missing(pl.col("cause"))).then("note")
    whole = pl.concat_str(grounds, note, "cause", separator="; ", ignore_nulls=True)
    return pl.when(pl.col("lat").is_null()).then("cause").otherwise(whole)


def _winners(belief: Belief, collection: Collection) -> pl.DataFrame:
    """The `evidence` and `why` of the chosen candidate, and the picture or caption that best `support`s it."""
    mixture, candidates, items = belief.mixture, belief.candidates, np.arange(len(belief.chosen))
    if candidates.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(("evidence", "why", "support"), pl.String)).clear(len(items))
    agrees = metres_between(mixture.points, belief.points[:, None]) < 3 * mixture.spread
    worth = np.where(agrees & (mixture.background > 0), mixture.weight, 0)
    best = worth.argmax(axis=1)
    chosen, supporter = (
        told(candidates[mixture.candidate[items, bump]], pl.Series(collection.asked), collection)
        for bump in (belief.chosen, best)
    )
    return chosen.select(
        "evidence", "why", support=pl.when(pl.Series(worth[items, best] > 0.15)).then(supporter["why"])
    )


def _stands_alone(belief: Belief, settings: Settings) -> pl.Series:
    """Whether the picture or the caption behind each answer is strong by itself.

    A folder's name counts only for someone who asked for rougher answers than the default.
    """
    if belief.candidates.is_empty():
        return pl.repeat(False, len(belief.chosen), eager=True).alias("stands_alone")
    said = belief.proposed.filter((pl.col("evidence") != "folder") | (settings.max_radius_m > Settings.max_radius_m))
    strengths = said.group_by("row", "evidence").agg(stands_alone=pl.col("weight").sum() >= _STRONG)
    chosen = belief.candidates[belief.mixture.candidate[np.arange(len(belief.chosen)), belief.chosen]]
    return chosen.join(strengths, on=["row", "evidence"], how="left", maintain_order="left")["stands_alone"].fill_null(
        False
    )


def told(candidates: pl.DataFrame, rows: pl.Series, collection: Collection) -> pl.DataFrame:
    """The candidates as seen from `rows`: one that was proposed for another item came along the session."""
    borrowed = (candidates["row"] != rows).fill_null(False)
    names = collection.named(candidates["row"].set(~borrowed, None))["name"]
    return candidates.with_columns(
        evidence=pl.when(borrowed).then(pl.lit("sequence")).otherwise("evidence"),
        why=pl.when(borrowed).then(pl.format("taken near in time to {} ({})", names, "why")).otherwise("why"),
    )


def _neighbours(timed: Timed, collection: Collection) -> pl.DataFrame:
    """For the items on a trail: the anchors around them, and a phrase for the nearer one."""
    gaps, anchors = timed.gaps, timed.gaps.on.anchors
    (before, has_before), (after, has_after), nearest = gaps.neighbour(-1), gaps.neighbour(1), gaps.nearest()
    since, until = away_seconds(gaps, np.zeros(len(timed.rows)))
    earlier, later, closest = (
        collection.named(anchors["row"].gather(at).replace(-1, None)) for at in (before, after, nearest)
    )
    ahead, track = pl.Series(gaps.seconds - gaps.on.seconds[nearest]), anchors["track"].gather(nearest)
    side = pl.when(ahead >= 0).then(pl.lit("after")).otherwise(pl.lit("before"))
    logged = pl.Series(since + until <= LOGGED_S) & track.is_not_null()
    low, high = (anchors["altitude_m"].gather(at) for at in (before, after))
    when = (
        pl.when(logged & anchors["stays"].gather(before))
        .then("during a visit in " + track)
        .when(logged)
        .then(pl.format("on the track {}, {} from a point", track, _duration(ahead)))
        .when(track.is_not_null())
        .then(pl.format("{} {} the nearest point of {}", _duration(ahead), side, track))
        .otherwise(pl.format("{} {} {}", _duration(ahead), side, closest["name"]))
    )
    return pl.DataFrame({"row": timed.rows, "away_s": np.minimum(since, until)}).with_columns(
        before=pl.when(pl.Series(has_before)).then(earlier["id"]),
        after=pl.when(pl.Series(has_after)).then(later["id"]),
        altitude_m=pl.when(logged).then(low + (high - low) * pl.Series(gaps.share())),
        when=when,
    )


def _duration(seconds: pl.Series) -> pl.Expr:
    size = pl.lit(seconds).abs()
    units = (
        (2 * 365 * DAY_S, 365 * DAY_S, "years"),
        (2 * DAY_S, DAY_S, "days"),
        (7200, 3600, "h"),
        (90, 60, "min"),
    )
    spelled = (
        pl.when(size >= least).then(pl.format("{} " + name, (size / unit).round().cast(pl.Int64)))
        for least, unit, name in (*units, (0, 1, "s"))
    )
    return pl.coalesce(spelled)
