"""Codes in, sentences out: the reason for each estimate of `auto`. Nothing reads these sentences."""

from collections.abc import Callable

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import metres_between
from geofill.placing.candidates import Kind
from geofill.placing.collection import Collection
from geofill.placing.context import Context
from geofill.placing.fusion.belief import Belief
from geofill.placing.questions import questions
from geofill.placing.sources.movement.options import LOGGED_S
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.status import BY_TIME, IS_TIMED, Cause, assess
from geofill.placing.timeline.timeline import Basis
from geofill.text.times import DAY_S, spell_error, spell_span

_NOT_A_CAMERA = {"screenshot": "a screenshot", "scan": "a scan", "download": "a download or a forwarded copy"}
_LEAST_SUPPORT = 0.15  # the least weight of a component that is named beside the chosen one
_SETTLE = "--clock or --same-moment"
_DEVICE, _COMPANION = pl.col("device"), pl.col("companion")
CAUSES: dict[Cause, pl.Expr] = {
    Cause.UNREADABLE: pl.col("problem"),
    Cause.NO_ANCHORS: pl.lit("nothing has a position to go by: add a track, or say where it was with `geofill pin`"),
    Cause.NOT_A_CAMERA: "it looks like "
    + pl.col("origin").replace_strict(_NOT_A_CAMERA, default="no camera's own picture"),
    Cause.SAID_APART: pl.format(
        "{} was not with {}, as given; a --track of its own would place it", _DEVICE, _COMPANION
    ),
    Cause.CONFLICT: pl.lit("its time and its picture or caption point to different places"),
    Cause.CLOCK: pl.lit(f"another error of its clock fits too; {_SETTLE} would settle it"),
    Cause.COMPANION: pl.format(
        "nothing shows that {} was with {} then; --together would settle it", _DEVICE, _COMPANION
    ),
    Cause.CLOCK_AND_COMPANION: pl.format(
        "nothing shows that {} was with {} then, or what its clock said; --together with --clock would settle it",
        _DEVICE,
        _COMPANION,
    ),
    Cause.ADRIFT: pl.lit(
        "no position is known within a day of it; add a track or pin its folder or, if its date is wrong, give --clock"
    ),
    Cause.NO_TIME: pl.lit("it has no time, and no picture or caption tells the place"),
    Cause.NOTHING_NEAR: pl.lit("nothing near it in time has a position"),
    Cause.LONG_GAP: pl.lit("no position is known within 2 hours of it"),
    Cause.DATE_ONLY: pl.lit("only its date is known"),
    Cause.SPARSE_ANCHORS: pl.lit("the known positions around it are too far apart, in time or place"),
    Cause.VAGUE_CONTENT: pl.lit("its picture or caption does not pin the place closely"),
    Cause.WEAK_CONTENT: pl.lit("no picture or caption settles it, and a folder can hold pictures from anywhere"),
    Cause.DISTANT_RIVAL: pl.lit("a distant place fits it too"),
    Cause.ROUGH_FIX: pl.lit("the fix of that shot is rough"),
}


def explain(belief: Belief, radius_m: Floats, context: Context) -> pl.DataFrame:
    """`row` and the columns of `DETAILED_ESTIMATES` that depend on the method."""
    winners, clocks = _winners(belief, context.collection), context.timeline.clocks
    facts = assess(belief, radius_m, winners["evidence"], context).hstack(winners.drop("evidence"))
    facts = facts.join(_neighbours(context.timed, context.collection), on="row", how="left", maintain_order="left")
    wrong = pl.col("basis").is_in([Basis.GIVEN, Basis.FOUND]) & (pl.col("ahead_s").abs() >= 1)
    noted = clocks.select("device", "companion", error=pl.when(wrong).then(_spelled(clocks["ahead_s"], spell_error)))
    facts = facts.hstack(noted.select(pl.all().gather(facts["stretch"])))
    present = [Cause(code) for code in facts["code"].drop_nulls().unique()]
    cause = pl.coalesce(
        pl.lit(None, pl.String), *(pl.when(pl.col("code") == code).then(CAUSES[code]) for code in present)
    )
    return facts.with_columns(questions(facts, clocks), cause=cause).with_columns(reason=_reason())


def _reason() -> pl.Expr:
    evidence = pl.col("evidence")
    decided = (
        pl.when(evidence == Kind.USUAL)
        .then("a guess from " + pl.col("why"))
        .when(~BY_TIME | ((evidence == Kind.PLACES) & (pl.col("away_s") < DAY_S)))
        .then("why")
    )
    support = pl.when(pl.col("support").ne_missing(pl.col("why"))).then("support")
    grounds = pl.concat_str(
        pl.when(IS_TIMED).then("when"), decided, support, separator=", and ", ignore_nulls=True
    ).replace("", None)
    clock = pl.when(IS_TIMED & (evidence != Kind.COPY)).then("camera clock " + pl.col("error"))
    rival = pl.when((pl.col("code") == Cause.CONFLICT) & BY_TIME).then(pl.format(" ({})", "rival")).fill_null("")
    whole = pl.concat_str(grounds, clock, pl.col("cause") + rival, separator="; ", ignore_nulls=True)
    return pl.when(pl.col("lat").is_null()).then("cause").otherwise(whole)


def _winners(belief: Belief, collection: Collection) -> pl.DataFrame:
    """The chosen candidate's `evidence` and `why`, and the picture or caption that is its `support` or its `rival`."""
    mixture, count = belief.mixture, len(belief.chosen)
    if not belief.candidates:
        return pl.DataFrame(schema=dict.fromkeys(("evidence", "why", "support", "rival"), pl.String)).clear(count)

    def described(items: Rows, components: Rows) -> pl.DataFrame:
        candidates = belief.candidates[mixture[items, components].candidate]
        return as_seen_from(candidates, pl.Series(collection.asked[items]), collection)

    def heaviest(items: Rows, components: Rows, *, agreeing: bool) -> pl.Series:
        """The `why` of each item's heaviest of these components that is no part of the prior."""
        found = mixture[items, components]
        agrees = metres_between(found.points, belief.points[items]) < 3 * found.spread
        kept = np.flatnonzero((found.background > 0) & (agrees == agreeing))
        kept = kept[np.argsort(found.weight[kept], kind="stable")][::-1]
        kept = kept[np.unique(items[kept], return_index=True)[1]]
        whys = described(items[kept], components[kept])["why"]
        return pl.repeat(None, count, dtype=pl.String, eager=True).scatter(items[kept], whys)

    return described(np.arange(count), belief.chosen).select(
        "evidence",
        "why",
        support=heaviest(*np.nonzero(mixture.weight > _LEAST_SUPPORT), agreeing=True),
        rival=heaviest(*np.nonzero(belief.conflicts[:, None] & (mixture.weight > 0)), agreeing=False),
    )


def as_seen_from(candidates: pl.DataFrame, rows: pl.Series, collection: Collection) -> pl.DataFrame:
    """A candidate that was proposed for another item came along the session, and says so."""
    borrowed = (candidates["row"] != rows).fill_null(False)
    if not borrowed.any():
        return candidates
    names = collection.named(candidates["row"].set(~borrowed, None))["name"]
    return candidates.with_columns(
        evidence=pl.when(borrowed).then(pl.lit(Kind.SEQUENCE.value)).otherwise("evidence"),
        why=pl.when(borrowed).then(pl.format("taken near in time to {} ({})", names, "why")).otherwise("why"),
    )


def _neighbours(timed: Timed, collection: Collection) -> pl.DataFrame:
    """For the items on a trail: the anchors around them, and a phrase for the nearer one."""
    gaps, anchors = timed.gaps, timed.gaps.on.anchors
    (before, has_before), (after, has_after), nearest = gaps.neighbour(-1), gaps.neighbour(1), gaps.nearest
    since, until = gaps.since_and_until_s
    earlier, later, closest = (
        collection.named(anchors["row"].gather(at).replace(-1, None)) for at in (before, after, nearest)
    )
    ahead, track = pl.Series(gaps.seconds - gaps.on.seconds[nearest]), anchors["track"].gather(nearest)
    side, span = (
        pl.when(ahead >= 0).then(pl.lit("after")).otherwise(pl.lit("before")),
        _spelled(ahead.abs(), spell_span),
    )
    logged = pl.Series(since + until <= LOGGED_S) & track.is_not_null()
    low, high = (anchors["altitude_m"].gather(at) for at in (before, after))
    when = (
        pl.when(logged & anchors["stays"].gather(before))
        .then("during a visit in " + track)
        .when(logged)
        .then(pl.format("on the track {}, {} from a point", track, span))
        .when(track.is_not_null())
        .then(pl.format("{} {} the nearest point of {}", span, side, track))
        .otherwise(pl.format("{} {} {}", span, side, closest["name"]))
    )
    return pl.DataFrame({"row": timed.rows}).with_columns(
        before=pl.when(pl.Series(has_before)).then(earlier["id"]),
        after=pl.when(pl.Series(has_after)).then(later["id"]),
        altitude_m=pl.when(logged).then(low + (high - low) * pl.Series(gaps.share)),
        when=when,
    )


def _spelled(seconds: pl.Series, spell: Callable[[float], str]) -> pl.Series:
    """Rounds as `spell_span` does, so that only a few distinct values need spelling."""
    size = pl.col("seconds").abs()
    step = pl.when(size < 60).then(1).when(size < 86_400).then(60).otherwise(3600)
    rounded = seconds.to_frame("seconds").select((pl.col("seconds") / step).round() * step).to_series()
    return rounded.replace_strict(
        {value: spell(value) for value in rounded.drop_nulls().unique()}, default=None, return_dtype=pl.String
    )
