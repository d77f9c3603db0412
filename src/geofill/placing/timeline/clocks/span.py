"""Shifts shots that miss a named track, but would fit it."""

import numpy as np

from geofill.core.arrays import Floats, Mask, Rows
from geofill.placing.timeline.clocks.clock import RIGHT_CHANCE, ZONES_S, chance_of, middle_and_doubt, was_reset
from geofill.placing.timeline.probes import OUTING_GAP_S, Probes, spread
from geofill.placing.timeline.signs.stops import Stops
from geofill.placing.timeline.stamps import DAY_S, HOUR_S

GRACE_S = 300
"""Loggers are started a little late, and stopped a little early."""
_TRIP_GAP_S = 5 * DAY_S
_ENDS, _MIDDLE, _OUTINGS = 6, 20, 12  # how many probes, and outings, stand for a trip
_STRAY, _ALL_STRAY = 2.0, 12.0  # evidence against a shift from one shot outside the track, and from one outing
_FITS = 0.9
_STEP_S = 60
_MOST_SHIFTS = 6000
_VAGUE_S = 20 * 60


def fit_spans(probes: Probes, lanes: list[Stops], *, anywhere: bool) -> tuple[Floats, Floats, Mask]:
    """Each probe's error (0 to leave it alone), the doubt, and whether the fit is firm.

    With `anywhere`, no shot is within a day of a track, so the date itself may be wrong.
    """
    error_s, doubt_s, firm = np.zeros(len(probes)), np.full(len(probes), np.nan), np.zeros(len(probes), bool)
    trips = np.split(np.arange(len(probes)), np.flatnonzero(np.diff(probes.seconds) > _TRIP_GAP_S) + 1)
    for trip in [max(trips, key=len)] if anywhere else trips:
        outside_s = outside(lanes, probes.seconds[trip])
        if (outside_s <= GRACE_S).all() or not (anywhere or (outside_s < ZONES_S).any()):
            continue
        shifts = _far_shifts(probes.seconds[trip], lanes) if anywhere else np.arange(-ZONES_S, ZONES_S + 1.0, _STEP_S)
        if fit := _best_shift(probes[trip], outside_s, shifts, lanes):
            error_s[trip], doubt_s[trip], firm[trip] = fit
    return error_s, doubt_s, firm


def outside(lanes: list[Stops], times: Floats) -> Floats:
    return np.asarray(np.min([lane.outside_s(times) for lane in lanes], axis=0))


def _best_shift(
    trip: Probes, outside_s: Floats, shifts: Floats, lanes: list[Stops]
) -> tuple[float, float, bool] | None:
    outings = np.split(np.arange(len(trip)), np.flatnonzero(np.diff(trip.seconds) > OUTING_GAP_S) + 1)
    nearest_first = np.argsort([outside_s[outing].min() // ZONES_S for outing in outings], kind="stable")
    samples = [_sample(outings[outing]) for outing in nearest_first[:_OUTINGS]]
    shifts = np.r_[0.0, shifts]
    inside = [outside(lanes, trip.seconds[sample] - shifts[:, None]) <= GRACE_S for sample in samples]
    hits, sizes = np.array([each.sum(axis=1) for each in inside]), np.array([[len(each)] for each in samples])
    # A track that covers part of a day, or a day without pictures, is no sign of a wrong clock.
    touched = (hits > 0) | (hits[:, :1] > 0)
    fits = hits.sum(axis=0) >= _FITS * np.maximum((sizes * touched).sum(axis=0), 1)
    fits &= hits[:, 0].any() | (hits.sum(axis=0) >= sizes.sum() / 2)
    fits[0] = True
    shifts, strays = shifts[fits], (sizes - hits)[:, fits]

    everyone = trip[np.concatenate(samples)]
    stops = sum(lane.weigh(everyone.seconds - shifts[:, None], everyone.pause).sum(axis=1) for lane in lanes)
    reset = was_reset(trip.wall[0])
    chance = chance_of(shifts, 30 * DAY_S, reset=reset) * _STEP_S
    chance[0] = RIGHT_CHANCE * (not reset or hits[:, 0].any()) + 1e-30
    weights = np.log(chance) + stops - np.minimum(_STRAY * strays, _ALL_STRAY).sum(axis=0)
    far = np.abs(shifts[1:]).min(initial=0) > ZONES_S
    if len(shifts) == 1 or (weights[0] >= np.logaddexp.reduce(weights[1:]) and not far):
        return None
    order = 1 + np.argsort(shifts[1:])
    middle, doubt_s = middle_and_doubt(shifts[order], weights[order])
    best = float(shifts[order][weights[order].argmax()])
    shift = middle if abs(middle - best) < _VAGUE_S and best % HOUR_S else best
    doubt_s += abs(shift - middle) + _STEP_S / 2
    return shift, doubt_s, doubt_s < _VAGUE_S and np.logaddexp.reduce(weights[1:]) > weights[0] + 1


def _sample(outing: Rows) -> Rows:
    return np.unique(np.r_[outing[:_ENDS], spread(outing, _MIDDLE), outing[-_ENDS:]])


def _far_shifts(seconds: Floats, lanes: list[Stops]) -> Floats:
    """Those that put the middle shot somewhere on a track."""
    middle = seconds[len(seconds) // 2]
    spans = [span for lane in lanes for span in zip(lane.starts, lane.ends, strict=True)]
    steps = [np.arange((middle - end) // _STEP_S, (middle - start) // _STEP_S + 1) for start, end in spans]
    return np.asarray(spread(np.unique(np.concatenate(steps)).astype(np.int64), _MOST_SHIFTS) * float(_STEP_S))
