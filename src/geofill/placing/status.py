"""Reads each estimate's status off its belief, with the cause of any doubt as a code."""

from enum import StrEnum, auto

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.core.geo import metres_between, to_degrees
from geofill.core.items import DATE_ONLY, NOT_KNOWN_BEYOND_M
from geofill.placing.candidates import Kind
from geofill.placing.context import Context
from geofill.placing.fusion.belief import Belief
from geofill.placing.fusion.decision import shares_within
from geofill.placing.settings import Settings
from geofill.placing.sources.movement.trails import LONG_AWAY_S
from geofill.placing.sources.movement.ways import LEAP_M
from geofill.placing.timeline.clocks.prior import ZONES_S
from geofill.placing.timeline.outliers import JET_M_PER_S
from geofill.text.times import DAY_S

_STRONG = 0.8
_FAR_OFF = 5  # times the largest confident radius
_FAR_OFF_CHANCE, _FAR_OFF_BY_WORDS = 0.05, 0.025  # captions also mislead in ways that no trial shows
_BLUNDER_RADII, _BLUNDER_M, _BLUNDER_CHANCE = 3, 300, 0.05
_CLOCK_IN_DOUBT_S, _COMPANION_IN_DOUBT = 60, 0.95


class Cause(StrEnum):
    """Why an estimate is not confident."""

    UNREADABLE = auto()
    NO_ANCHORS = auto()
    NOT_A_CAMERA = auto()
    SAID_APART = auto()
    CONFLICT = auto()
    CLOCK = auto()
    COMPANION = auto()
    CLOCK_AND_COMPANION = auto()
    ADRIFT = auto()
    NO_TIME = auto()
    NOTHING_NEAR = auto()
    LONG_GAP = auto()
    DATE_ONLY = auto()
    SPARSE_ANCHORS = auto()
    VAGUE_CONTENT = auto()
    WEAK_CONTENT = auto()
    DISTANT_RIVAL = auto()
    ROUGH_FIX = auto()


IS_GUESS = pl.col("evidence").eq_missing(Kind.USUAL) & pl.col("taken").is_null()
BY_TIME = pl.col("evidence").is_in([Kind.TIME, Kind.PLACES, Kind.CLOCK, Kind.COMPANION])
IS_TIMED = ((pl.col("away_s") < DAY_S) | (pl.col("away_s").is_not_null() & BY_TIME)).fill_null(False)
"""Time had a say. An anchor that is days away has had none where a picture or a caption decided."""
# The time of a scan or a copy misleads, but its album and its scenery do not.
_BY_CONTENT = pl.col("origin").ne_missing("screenshot") & pl.col("evidence").is_in([Kind.FOLDER, Kind.SCENERY])


def assess(belief: Belief, radius_m: Floats, evidence: pl.Series, context: Context) -> pl.DataFrame:
    """For each asked `row`: its position, `radius_m`, `score`, `status` and `code`, and the facts behind them."""
    asked, mixture, max_radius_m = context.collection.asked, belief.mixture, context.settings.max_radius_m
    lat, lon = to_degrees(belief.points)
    wide = np.full(len(asked), float(max_radius_m))
    blunder_m = np.maximum(_BLUNDER_RADII * radius_m, _BLUNDER_M)
    score, not_far_off, no_blunder = shares_within(mixture, belief.points, wide, _FAR_OFF * wide, blunder_m)
    away_s = np.full(len(asked), np.nan)
    timed, gaps = np.searchsorted(asked, context.timed.rows), context.timed.gaps
    away_s[timed] = gaps.away_s
    # An answer that is out of reach of its neighbours in time owes them nothing.
    from_anchor_m = metres_between(belief.points[timed], gaps.on.points[gaps.nearest])
    away_s[timed[from_anchor_m > LEAP_M + JET_M_PER_S * away_s[timed]]] = np.nan
    facts = pl.DataFrame(
        {
            "row": asked,
            "lat": lat,
            "lon": lon,
            "radius_m": np.ceil(radius_m),
            "score": score,
            "far_off": 1 - not_far_off,
            "blunder": 1 - no_blunder,
            "settled_radius_m": belief.settled_radius_m,
            "conflict": belief.conflicts,
            "away_s": away_s,
        },
        nan_to_null=True,
    )
    moments = context.timeline.moments.select("together", "clock_doubt_s", "stretch")[asked]
    facts = facts.with_columns(
        evidence,
        *moments,
        *context.collection.items.select("taken", "origin", "problem")[asked],
        strength=_strength(belief, context.settings),
        anchored=bool(context.collection.located.any()) or not context.timeline.track_points.is_empty(),
        said_apart=context.timeline.clocks["apart"].gather(moments["stretch"]),
        has_companion=context.timeline.clocks["companion"].gather(moments["stretch"]).is_not_null(),
    )
    unplaced = pl.col("lat").is_null() | (pl.col("problem").is_not_null() & IS_GUESS)
    facts = facts.with_columns(pl.when(~unplaced).then(pl.col("lat", "lon", "radius_m", "score")))
    facts = facts.with_columns(code=_cause(max_radius_m))
    status = pl.when(unplaced).then(pl.lit("unplaced")).when(pl.col("code").is_null()).then(pl.lit("confident"))
    return facts.with_columns(status=status.otherwise(pl.lit("unsure")))


def _cause(max_radius_m: float) -> pl.Expr:
    """The first that applies; null for a confident estimate."""
    evidence, wide, unplaced = pl.col("evidence"), pl.col("radius_m") > max_radius_m, pl.col("lat").is_null()
    far_off = pl.col("far_off") > pl.when(evidence == Kind.WORDS).then(_FAR_OFF_BY_WORDS).otherwise(_FAR_OFF_CHANCE)
    clock, companion = pl.col("clock_doubt_s") > _CLOCK_IN_DOUBT_S, pl.col("together") < _COMPANION_IN_DOUBT
    long_gap = (pl.col("away_s") > LONG_AWAY_S).fill_null(True)
    shaky = wide | far_off | (pl.col("blunder") > _BLUNDER_CHANCE)
    in_doubt, named = wide | far_off | (shaky & (clock | companion)), companion & pl.col("has_companion")
    # A question is asked only where its answer would make the estimate confident.
    answerable = shaky & (pl.col("settled_radius_m") <= max_radius_m) & ~long_gap
    only_scenery = (evidence == Kind.SCENERY) & ~pl.col("anchored")
    causes = {
        Cause.UNREADABLE: unplaced & pl.col("problem").is_not_null(),
        Cause.NO_ANCHORS: unplaced | (only_scenery & (pl.col("radius_m") > NOT_KNOWN_BEYOND_M)),
        Cause.NOT_A_CAMERA: pl.col("origin").is_not_null() & ~_BY_CONTENT,
        Cause.SAID_APART: pl.col("said_apart") & wide & pl.col("away_s").is_null(),
        Cause.CONFLICT: in_doubt & pl.col("conflict"),
        Cause.CLOCK_AND_COMPANION: answerable & clock & named,
        Cause.CLOCK: answerable & clock,
        Cause.COMPANION: answerable & named,
        Cause.NO_TIME: IS_GUESS,
        Cause.ADRIFT: wide & pl.col("stretch").is_not_null() & (pl.col("away_s") > ZONES_S),
        Cause.NOTHING_NEAR: (evidence == Kind.USUAL) & ~IS_TIMED,
        Cause.LONG_GAP: BY_TIME & long_gap,
        Cause.DATE_ONLY: wide & BY_TIME & DATE_ONLY,
        Cause.SPARSE_ANCHORS: wide & IS_TIMED,
        Cause.VAGUE_CONTENT: wide,
        Cause.WEAK_CONTENT: long_gap & (pl.col("strength") < _STRONG),
        Cause.DISTANT_RIVAL: in_doubt,
    }
    return pl.coalesce(pl.when(applies).then(pl.lit(cause, pl.Enum(Cause))) for cause, applies in causes.items())


def _strength(belief: Belief, settings: Settings) -> pl.Series:
    """The weight that the kind of evidence behind each answer has by itself.

    A folder can hold pictures from anywhere, so its name counts only for someone who asks for rough answers.
    """
    if not belief.candidates:
        return pl.zeros(len(belief.chosen), eager=True)
    rough = settings.max_radius_m > Settings().max_radius_m
    said = belief.proposed.filter((pl.col("evidence") != Kind.FOLDER) | rough)
    strengths = said.group_by("row", "evidence").agg(pl.col("weight").sum())
    chosen = belief.candidates[belief.mixture.at(belief.chosen).candidate]
    return chosen.join(strengths, on=["row", "evidence"], how="left", maintain_order="left")["weight"].fill_null(0)
