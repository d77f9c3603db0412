"""Forward-backward over a session's candidates, to find those that make one possible journey.

A journey runs from the anchor before the session to the one after it, through any candidates in order of time. Each
candidate on it earns its likelihood ratio, and each leg costs the chance of covering that distance in that time.
"""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import metres_between, points_of
from geofill.placing.sources.movement.pace import Pace
from geofill.placing.sources.movement.trails import Trails

_LOOK_BACK = 40  # candidates that a leg may skip
_LONGEST_LEG_S = 86_400
_BLOCK = 8192


def chances_on_the_way(stops: pl.DataFrame, trails: Trails) -> Floats:
    """The chance that each candidate is on the journey.

    `stops` is sorted by `session` and `seconds`. It has each candidate's `slot` (its item), `lat`, `lon`, `spread_m`,
    `background` and `odds`, its `trail`, and the anchors `before` and `after` its session, or nulls.
    """
    session, slot, trail = (stops[name].to_numpy() for name in ("session", "slot", "trail"))
    seconds, spread, points = stops["seconds"].to_numpy(), stops["spread_m"].to_numpy(), points_of(stops)
    background, pace = np.log(stops["background"].to_numpy()), Pace.of(trails, trail)
    gain = np.log(stops["odds"].to_numpy()) - background

    each = np.arange(len(stops))
    earlier = each[:, None] - np.arange(1, _LOOK_BACK + 1)
    legs = np.full(earlier.shape, -np.inf, np.float32)
    for start in range(0, len(each), _BLOCK):
        block = slice(start, start + _BLOCK)
        source = earlier[block].clip(0)
        possible = (
            (earlier[block] >= 0) & (session[source] == session[block, None]) & (slot[source] != slot[block, None])
        )
        to, source = np.nonzero(possible)[0] + start, source[possible]
        apart = metres_between(points[source], points[to])
        legs[block][possible] = pace.log_density(
            trail[to], seconds[to] - seconds[source], apart, np.hypot(spread[source], spread[to])
        )

    firsts = np.flatnonzero(np.diff(session, prepend=-1))
    number = np.searchsorted(firsts, each, side="right") - 1
    (before, opens), (after, closes) = (
        _end(stops[name], seconds, firsts, number, trails) for name in ("before", "after")
    )

    def from_anchor(anchors: Rows, there: Mask, to: Floats, at: Floats, blur_m: Floats) -> Floats:
        density = np.zeros(len(each))
        anchors = anchors[there]
        apart, accuracy = metres_between(trails.points[anchors], to[there]), trails.accuracy_m[anchors]
        density[there] = pace.log_density(
            trail[there], at[there] - trails.seconds[anchors], apart, np.hypot(blur_m[there], accuracy / 2)
        )
        return density

    arrive = np.where(opens | closes, from_anchor(before, opens, points, seconds, spread), background)
    leave = from_anchor(after, closes, points, seconds, spread)
    direct = np.zeros(len(each))
    if (opens & closes).any():
        direct = from_anchor(before, opens & closes, trails.points[after], trails.seconds[after], np.zeros(len(each)))

    # Sessions are solved side by side: each step takes the next candidate of every one.
    order = np.argsort(each - firsts[number], kind="stable")
    steps = np.split(order, np.flatnonzero(np.diff((each - firsts[number])[order])) + 1)
    forward, backward = np.full(len(each), -np.inf), leave.copy()
    for at in steps:
        via = np.logaddexp.reduce(forward[earlier[at].clip(0)] + legs[at], axis=1)
        forward[at] = np.logaddexp(arrive[at], via) + gain[at]
    for at in reversed(steps):
        to, leg = np.nonzero(np.isfinite(legs[at]))
        source, to = earlier[at[to], leg], at[to]
        backward[source] = np.logaddexp(backward[source], legs[to, leg] + gain[to] + backward[to])
    total = np.logaddexp(direct[firsts], np.logaddexp.reduceat(forward + leave, firsts))
    return np.asarray(np.exp(forward + backward - total[number]).clip(max=1))


def _end(anchors: pl.Series, seconds: Floats, firsts: Rows, number: Rows, trails: Trails) -> tuple[Rows, Mask]:
    """One end of each candidate's session. An anchor more than a day from it says nothing about the way."""
    there, at = anchors.is_not_null().to_numpy(), anchors.fill_null(0).to_numpy()
    away = np.full(len(at), np.inf)
    away[there] = np.abs(trails.seconds[at[there]] - seconds[there])
    return at, np.minimum.reduceat(away, firsts)[number] < _LONGEST_LEG_S
