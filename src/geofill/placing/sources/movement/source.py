"""Evidence from time: the neighbours on an item's trail, how this person moves, and where people stand."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import to_degrees
from geofill.placing.candidates import CANDIDATES
from geofill.placing.density import Density
from geofill.placing.sources.base import Query
from geofill.placing.sources.movement import network
from geofill.placing.sources.movement.captions import Sketches
from geofill.placing.sources.movement.habits import habits_of
from geofill.placing.sources.movement.options import (
    KINDS,
    Options,
    Surroundings,
    away_seconds,
    kinds_in_use,
    options_for,
)
from geofill.placing.sources.movement.pace import wander_m
from geofill.placing.sources.movement.rhythm import rhythm_of
from geofill.placing.sources.movement.routes import Routes
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import Gaps

_BLOCK = 1024
_NEGLIGIBLE = 0.003
_LEAST_SPREAD_M = 3.0
_WRONG_CLOCK_CHANCE = 0.25
_BLURRING_S = 300  # a wider doubt about a clock is a small chance of a large error, not a blur
_LEAP_SPREAD_M = 5_000_000.0
_OUTING_CHANCE, _OUTING_S, _LONGEST_OUTING_S = 0.4, 6 * 3600, 30 * 86_400

_PHRASES = {
    **dict.fromkeys(("between", "paced", "bent", "curved"), "between its neighbours in time"),
    "onward": "further along the way",
    "backward": "further back along the way",
    "route": "along a route that was taken at another time",
    "twin": "where a picture with a like caption was taken",
    "yesterday": "where the day before was spent at this hour",
    "tomorrow": "where the day after was spent at this hour",
    "spot": "at a spot nearby where pictures are often taken",
}


def blocks_of_options(timed: Timed, sketches: Sketches, density: Density | None) -> Iterator[tuple[slice, Options]]:
    trails, rhythm = timed.gaps.on, rhythm_of(timed.gaps)
    around = Surroundings(habits_of(trails), sketches, density, Routes.of(trails, used=density is not None))
    for start in range(0, len(timed.rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        yield (
            block,
            options_for(
                timed.rows[block], timed.gaps[block], timed.doubt_s[block].clip(max=_BLURRING_S), rhythm[block], around
            ),
        )


def propose(query: Query) -> pl.DataFrame:
    context = query.context
    return candidates_for(context.timed, context.sketches, context.spots)


def candidates_for(timed: Timed, sketches: Sketches, density: Density | None) -> pl.DataFrame:
    """`CANDIDATES`. An item's weights add up to 1: this is the prior that other evidence shifts."""
    return pl.concat([CANDIDATES.to_frame(), *(_proposals(timed, sketches, density) if len(timed.rows) else ())])


def _proposals(timed: Timed, sketches: Sketches, density: Density | None) -> Iterator[pl.DataFrame]:
    accuracy = timed.gaps.on.accuracy_m[timed.gaps.nearest()]
    drift_m = timed.drift_m()
    kinds = pl.DataFrame(
        {
            "evidence": ["places" if kind in ("spot", "route", "yesterday", "tomorrow") else "time" for kind in KINDS],
            "why": [_PHRASES.get(kind, "beside a neighbour in time") for kind in KINDS],
        }
    )
    for block, options in blocks_of_options(timed, sketches, density):
        used = kinds_in_use(options.present)
        output = network.output_for(used, network.shipped_weights(), options.features, options.context)
        chances, spreads = network.chances_and_spreads(output, options.present, options.scale_m)
        _allow_for_an_outing(chances, spreads, timed.gaps[block])
        spreads = np.hypot(spreads, accuracy[block, None] / 2).clip(_LEAST_SPREAD_M, _LEAP_SPREAD_M)
        chances[chances < _NEGLIGIBLE] = 0
        chances /= chances.sum(axis=1, keepdims=True)
        item, option, weight, spread_m = _allowing_for_the_clock(chances, spreads, drift_m[block])
        lat, lon = to_degrees(options.points[item, option])
        columns = {"row": timed.rows[block][item], "lat": lat, "lon": lon, "spread_m": spread_m}
        yield pl.DataFrame(columns).with_columns(
            weight=weight,
            evidence=kinds["evidence"].gather(option),
            anchor=pl.Series(options.anchors[item, option]).replace(-1, None),
            why=kinds["why"].gather(option),
        )


def _allow_for_an_outing(chances: Floats, spreads: Floats, gaps: Gaps) -> None:
    """Two anchors at home, 30 hours apart, can have a day trip between them, however still this person usually is."""
    since, until = away_seconds(gaps, np.zeros(len(chances)))
    away = np.minimum(since, until)
    outing = _OUTING_CHANCE * -np.expm1(-((away / _OUTING_S) ** 2))
    loose = np.arange(len(away)), np.where(since <= until, KINDS.index("near before"), KINDS.index("near after"))
    chances *= 1 - outing[:, None]
    mostly_outing = outing / (outing + chances[loose] + 1e-9)
    spreads[loose] *= np.maximum(wander_m(away.clip(max=_LONGEST_OUTING_S)) / spreads[loose], 1) ** mostly_outing
    chances[loose] += outing


def _allowing_for_the_clock(chances: Floats, spreads: Floats, drift_m: Floats) -> tuple[Rows, Rows, Floats, Floats]:
    """Each bump's item, option, weight and spread. A doubt about the clock adds a wide one on the likeliest option."""
    wrong = _WRONG_CLOCK_CHANCE * (drift_m > _LEAST_SPREAD_M)
    item, option = np.nonzero(chances)
    astray = np.flatnonzero(wrong)
    likeliest = chances[astray].argmax(axis=1)
    # With this weight and spread, nine tenths of the whole lie within the drift.
    wide_m = np.hypot(0.8 * drift_m[astray], spreads[astray, likeliest])
    weight = np.r_[chances[item, option] * (1 - wrong[item]), wrong[astray]]
    return np.r_[item, astray], np.r_[option, likeliest], weight, np.r_[spreads[item, option], wide_m]
