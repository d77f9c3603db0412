"""Evidence from time: the neighbours on an item's trail, how this person moves, and where people stand."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.core.geo import to_degrees
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.density import Density
from geofill.placing.sources.base import Query
from geofill.placing.sources.movement.captions import Sketches
from geofill.placing.sources.movement.habits import habits_of
from geofill.placing.sources.movement.options import KINDS, Options, options_for
from geofill.placing.sources.movement.pace import wander_m
from geofill.placing.sources.movement.rhythm import rhythm_of
from geofill.placing.sources.movement.rivals import nearby, rivals_of, travelled_m
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import Gaps
from geofill.placing.sources.movement.weighing import weigh
from geofill.runtime.threads import in_threads

_BLOCK = 2048
_NEGLIGIBLE = 0.003
_LEAST_SPREAD_M = 3.0
_WIDEST_SPREAD_M = 5_000_000.0
_OUTING_CHANCE, _OUTING_S, _LONGEST_OUTING_S = 0.4, 6 * 3600, 30 * 86_400

_PHRASES = {
    **dict.fromkeys(("between", "paced", "bent", "curved"), "between its neighbours in time"),
    "onward": "further along the way",
    "backward": "further back along the way",
    "caption": "where a picture with a like caption was taken",
    "yesterday": "where the day before was spent at this hour",
    "tomorrow": "where the day after was spent at this hour",
    "spot": "at a spot nearby where pictures are often taken",
}
_REASONS = pl.DataFrame(
    {
        "evidence": [str(Kind.PLACES if kind in ("spot", "yesterday", "tomorrow") else Kind.TIME) for kind in KINDS],
        "why": [_PHRASES.get(kind, "beside a neighbour in time") for kind in KINDS],
    }
)


def blocks_of_options(timed: Timed, sketches: Sketches, density: Density | None) -> Iterator[tuple[slice, Options]]:
    rhythm, habits = rhythm_of(timed.gaps), habits_of(timed.gaps.on, timed.gaps.nearest)

    def options_of(block: slice) -> tuple[slice, Options]:
        return block, options_for(timed.rows[block], timed.gaps[block], rhythm[block], habits[block], sketches, density)

    return in_threads(options_of, (slice(start, start + _BLOCK) for start in range(0, len(timed.rows), _BLOCK)))


def propose(query: Query) -> pl.DataFrame:
    """What an item's weights leave of 1 is the chance that its device was nowhere near its trail."""
    context, timed = query.context, query.context.timed
    if context.timeline.moments["episode"].gather(timed.rows).is_null().all():
        return candidates_for(timed, context.sketches, context.spots)
    rivals = rivals_of(timed, context.timeline)
    blurred = replace(timed, precision_s=np.hypot(timed.precision_s, rivals.blur_s))
    parts, main = [], np.zeros(context.collection.own)
    main[timed.rows] = rivals.main.clip(1e-3)
    for found in _proposals(blurred, context.sketches, context.spots):
        found = found.with_columns(pl.col("weight") * main[found["row"].to_numpy()])
        parts += [found, nearby(found, context.timeline)]
    return pl.concat([*parts, rivals.candidates])


def candidates_for(timed: Timed, sketches: Sketches, density: Density | None) -> pl.DataFrame:
    """`CANDIDATES`. An item's weights add up to 1."""
    return pl.concat([CANDIDATES.to_frame(), *(_proposals(timed, sketches, density) if len(timed.rows) else ())])


def _proposals(timed: Timed, sketches: Sketches, density: Density | None) -> Iterator[pl.DataFrame]:
    # Nine tenths of a component lie within three times its spread.
    blur_m = np.hypot(timed.gaps.on.accuracy_m[timed.gaps.nearest] / 2, travelled_m(timed.gaps, timed.precision_s) / 3)
    for block, options in blocks_of_options(timed, sketches, density):
        chances, spreads = weigh(options)
        _allow_for_an_outing(chances, spreads, timed.gaps[block])
        spreads = np.hypot(spreads, blur_m[block, None]).clip(_LEAST_SPREAD_M, _WIDEST_SPREAD_M)
        chances[chances < _NEGLIGIBLE] = 0
        chances /= chances.sum(axis=1, keepdims=True)
        item, option = np.nonzero(chances)
        lat, lon = to_degrees(options.points[item, option])
        columns = {"row": timed.rows[block][item], "lat": lat, "lon": lon, "spread_m": spreads[item, option]}
        yield pl.DataFrame(columns).with_columns(
            weight=chances[item, option],
            evidence=_REASONS["evidence"].gather(option),
            anchor=pl.Series(options.anchors[item, option]).replace(-1, None),
            why=_REASONS["why"].gather(option),
        )


def _allow_for_an_outing(chances: Floats, spreads: Floats, gaps: Gaps) -> None:
    """Two anchors at home, 30 hours apart, can have a day trip between them, however still this person usually is."""
    since, until = gaps.since_and_until_s
    away = np.minimum(since, until)
    outing = _OUTING_CHANCE * -np.expm1(-((away / _OUTING_S) ** 2))
    loose = np.arange(len(away)), np.where(since <= until, KINDS.index("near before"), KINDS.index("near after"))
    chances *= 1 - outing[:, None]
    mostly_outing = outing / (outing + chances[loose] + 1e-9)
    spreads[loose] *= np.maximum(wander_m(away.clip(max=_LONGEST_OUTING_S)) / spreads[loose], 1) ** mostly_outing
    chances[loose] += outing
