"""Checks the radius on the user's own located items, by hiding some and placing them again."""

from dataclasses import replace

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import FARTHEST_M, metres_between
from geofill.placing.collection import Collection
from geofill.placing.context import Context
from geofill.placing.fusion.belief import Belief, believe
from geofill.placing.fusion.decision import NOISE_M
from geofill.placing.fusion.holdout import FEWEST_TRIALS, like_timed, like_untimed
from geofill.placing.settings import Settings
from geofill.placing.timeline.timeline import Timeline

_ENOUGH, _MOST_ROUNDS = 400, 5  # a small collection is hidden several times over
_LEAST_FACTOR = 0.5
_SIZES = np.log(30 * 6.0 ** np.arange(8))  # each size of radius is judged on the trials up to its two neighbours


def calibrated_radius(belief: Belief, context: Context) -> Floats:
    """Items placed by time and the others are checked apart, each on trials like themselves."""
    collection, timeline, settings = context.collection, context.timeline, context.settings
    radius, random = belief.radius_m.copy(), np.random.default_rng(0)
    timed = np.isin(collection.asked, context.timed.rows)
    if "trials" in settings.without:
        return radius
    rounds = [like_timed(context.timed, collection, random)]
    if (count := len(rounds[0][0])) * _MOST_ROUNDS >= 2 * FEWEST_TRIALS:
        rounds += [like_timed(context.timed, collection, random) for _ in range(1, min(_ENOUGH // count, _MOST_ROUNDS))]
        # Pictures have trials of their own, and trying them here would decode more of them.
        without_pictures = replace(settings, without=(*settings.without, "pictures", "scenery"))
        results = (
            _tried(trials, collection.hiding(hidden, np.flatnonzero(hidden)), collection, timeline, without_pictures)
            for trials, hidden in rounds
        )
        radius[timed] = corrected(radius[timed], *np.hstack([np.array(result) for result in results]))
        # No trial has a doubt about its clock or companion, so none can shrink a radius that is due to one.
        doubted = belief.radius_m > 1.2 * belief.settled_radius_m
        radius[doubted] = np.maximum(radius, belief.radius_m)[doubted]
    trials, hidden = like_untimed(collection.asked[~timed], collection, random)
    if len(trials) >= FEWEST_TRIALS:
        timeless = replace(settings, without=(*settings.without, "time", "sequence", "scenery"))
        again = collection.hiding(hidden, trials)
        checked = corrected(radius[~timed], *_tried(trials, again, collection, timeline, timeless))
        # A single hidden item often has a near twin that stays located, which makes its trial too easy to shrink by.
        whole_users = not np.isin(collection.users[hidden], again.users[again.located]).any()
        radius[~timed] = checked if whole_users else np.maximum(checked, radius[~timed])
    return np.minimum(radius, FARTHEST_M)


def _tried(
    trials: Rows, again: Collection, truth: Collection, timeline: Timeline, settings: Settings
) -> tuple[Floats, Floats]:
    found, at = believe(Context(again, timeline, settings)), np.searchsorted(again.asked, trials)
    return found.radius_m[at], metres_between(found.points[at], truth.points[trials])


def corrected(radius_m: Floats, tried_m: Floats, errors_m: Floats) -> Floats:
    """Scales small and large radii apart, each by what would have held 9 in 10 of the trials of that size."""
    placed = ~np.isnan(errors_m)
    tried = np.log(tried_m[placed] + NOISE_M)
    excess = np.log(errors_m[placed] + NOISE_M) - tried
    bands = (excess[np.abs(tried - size) < _SIZES[1] - _SIZES[0]] for size in _SIZES)
    shifts = [_shift(band) if len(band) >= FEWEST_TRIALS else 0 for band in bands]
    shift = np.interp(np.log(radius_m + NOISE_M), _SIZES, shifts)
    return np.asarray(radius_m * np.maximum(np.exp(shift), _LEAST_FACTOR))


def _shift(excess: Floats) -> float:
    """The shipped radius stands while the trials differ from it only by chance, and gives way fully to clear ones."""
    chance = np.sqrt(0.9 * 0.1 / len(excess))
    low, best, high = np.quantile(excess, [0.9 - 1.2 * chance, 0.9, min(0.9 + 1.5 * chance, 1)])
    margin = best - np.clip(0, low, high)
    return float(best - margin**2 / best) if best else 0
