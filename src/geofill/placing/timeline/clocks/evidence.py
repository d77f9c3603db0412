"""Joins the likelihood terms into the model's emissions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.placing.timeline.clocks import prior
from geofill.placing.timeline.clocks.alignment import Alignment, Term
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts
from geofill.placing.timeline.clocks.companions import Companions, Role
from geofill.placing.timeline.clocks.grid import Grid
from geofill.placing.timeline.clocks.likelihoods.fixes import fixes
from geofill.placing.timeline.clocks.likelihoods.looks import area, scene
from geofill.placing.timeline.clocks.likelihoods.presence import activity, coverage
from geofill.placing.timeline.clocks.likelihoods.rhythm import rhythm
from geofill.placing.timeline.clocks.likelihoods.stops import stops
from geofill.placing.timeline.clocks.likelihoods.weights import shipped_weights
from geofill.placing.timeline.clocks.pictures import Pictures

OF_TOGETHER: dict[str, Term] = {"scene": scene, "stops": stops}
"""The terms that tell being together from being apart, by the name of their fitted weight."""
OF_AREA: dict[str, Term] = {"area": area}
"""Those that tell being in one area, together or not, from being unrelated."""
OF_CLOCK: dict[str, Term] = {"activity": activity}
"""Those that tell only the error, because strangers share them too."""
_STRONGEST = 14  # no one episode proves more, which also keeps products within single precision


@dataclass(frozen=True)
class Evidence:
    """An array that does not depend on the error has just one cell."""

    nearby: Matrix
    """(episodes, slots, cells): the likelihood ratio of being in that companion's area to being unrelated to it."""
    together: Matrix
    """The same shape: that of being with the companion to being merely in its area."""
    in_step: Matrix
    """The same, for two who take their pictures at the same moments."""
    outings: tuple[Matrix, Matrix]
    """For each of those two, the log ratio of the episode's whole outing, without that of fixes."""
    given: Matrix
    """The same shape: the chance of being with a companion that the user named; 0 in the other slots."""
    clock: Matrix
    """(episodes, cells): the likelihood of each error, whoever else the device was with."""


def weigh(
    bursts: Bursts, outing: Rows, reset: Mask, companions: Companions, grid: Grid, anchors: Anchors, pictures: Pictures
) -> Evidence:
    """`outing` and `reset` (the date looks like that of a clock that was reset) have an entry for each episode."""
    is_given, is_named = companions.role <= Role.NAMED_TRACK, companions.role == Role.NAMED_TRACK
    is_guide = (companions.role < Role.APART) & ~is_named  # its hours of activity tell the error
    terms = _terms_that_apply(bursts, companions, grid, anchors, pictures)
    found, weights = _evaluated(terms, bursts, companions, grid, anchors, pictures), shipped_weights()
    nothing = np.zeros((*is_given.shape, 1), np.float32)

    def weighed(names: Iterable[str]) -> Matrix:
        parts = [getattr(weights, name) * found[name] for name in names if name in found]
        return reduce(np.add, parts) if parts else nothing

    ratios = weighed(OF_TOGETHER)
    if "stops" in found:
        ratios = ratios + _allowance_for_no_stops(weighed(["stops"]), outing)
    styles = [ratios, ratios + found["rhythm"]] if "rhythm" in found else [ratios]
    together = [_exp(one + found["fixes"] if "fixes" in found else one) for one in styles]
    outings = [_over_outings(one, outing) if is_guide.any() else nothing for one in styles]

    nearby, clock, given = _exp(weighed(OF_AREA)), np.ones((len(outing), len(grid)), np.float32), nothing
    if is_guide.any():
        clock *= _exp(reduce(np.maximum, (weighed(OF_CLOCK) * is_guide[..., None]).swapaxes(0, 1)))
        clock /= _gain_by_absence(clock, reset, grid)
    if is_given.any():
        with_it = (together[0] + together[-1]) * (prior.WITH_GIVEN_COMPANION / 2)
        if "fixes" in found:
            # What the user said gives way only to fixes, and those speak for their whole outing.
            with_it = np.multiply(with_it, _exp(_against(found["fixes"], outing)))
        support: Matrix = np.where(is_given[..., None], nearby, 0)
        if "coverage" in found:
            support = np.where(
                is_named[..., None], _fit_to_track(bursts, outing, found["activity"], found["coverage"]), support
            )
        total = (support * (with_it + (1 - prior.WITH_GIVEN_COMPANION))).sum(axis=1)
        total += ~is_given.any(axis=1, keepdims=True)
        given = np.asarray(support * with_it / total[:, None], np.float32)
        clock *= total / _gain_by_absence(support.max(axis=1), reset, grid)
    if grid.has_far:
        # The dates that were not searched are taken to fit as well, by chance, as those that were.
        chance = np.exp(weights.activity * found["activity"][..., ~grid.near][..., :-1].max(axis=1)).mean(axis=1)
        clock[:, -1] = np.where(reset, chance, 1)
    clock /= clock.max(axis=1, keepdims=True)
    return Evidence(nearby, together[0], together[-1], (outings[0], outings[-1]), given, clock)


def _exp(ratios: Matrix) -> Matrix:
    bounded = ratios.clip(-_STRONGEST, _STRONGEST)
    return np.exp(bounded, out=bounded)


def _terms_that_apply(
    bursts: Bursts, companions: Companions, grid: Grid, anchors: Anchors, pictures: Pictures
) -> dict[str, Term]:
    tracks, is_named = np.isin(companions.device, anchors.tracks), companions.role == Role.NAMED_TRACK
    cameras = bool((~tracks & (companions.role < Role.APART)).any())
    pictured = cameras and pictures.known[bursts.rows].any()
    applies = {
        "stops": (tracks & ((len(grid) > 1) | ~is_named)).any(),
        "rhythm": cameras,
        "scene": pictured,
        "area": pictured,
        "fixes": np.isfinite(bursts.points[:, 0]).any(),
        "activity": len(grid) > 1,
        "coverage": len(grid) > 1 and is_named.any(),
    }
    every = OF_TOGETHER | OF_AREA | OF_CLOCK | {"fixes": fixes, "rhythm": rhythm, "coverage": coverage}
    return {name: term for name, term in every.items() if applies.get(name, True)}


def _allowance_for_no_stops(ratios: Matrix, outing: Rows) -> Matrix:
    """What to add to the log ratios of stops, since some outings are shot from a moving vehicle or by a timer."""
    total = _over_outings(ratios, outing)
    mixed = np.log((1 - prior.IGNORES_STOPS) + prior.IGNORES_STOPS * np.exp(-total.clip(-60, 60)))
    return np.asarray((mixed - np.minimum(total + 60, 0)) / _over_outings(np.ones_like(ratios[..., :1]), outing))


def _evaluated(
    terms: dict[str, Term], bursts: Bursts, companions: Companions, grid: Grid, anchors: Anchors, pictures: Pictures
) -> dict[str, Matrix]:
    """Each term's values, as (episodes, slots, cells)."""
    count, slots = companions.device.shape
    found = {name: np.zeros((count, slots, len(grid)), np.float32) for name in terms}
    for slot, present in enumerate(companions.role.T < Role.APART):
        own = bursts[present[bursts.episode]]
        own, start = replace(own, seconds=own.seconds + companions.rezone_s[own.episode, slot]), 0
        for offsets_s in grid.windows if len(own) else ():
            aligned = Alignment(own, companions.device[own.episode, slot], offsets_s, count, anchors, pictures)
            for name, term in terms.items():
                found[name][:, slot, start : start + len(offsets_s)] = term(aligned)
            start += len(offsets_s)
    return found


def _fit_to_track(bursts: Bursts, outing: Rows, active: Matrix, outside: Matrix) -> Matrix:
    """Whoever names a track means it for some outing. The outing's episodes share the likelihood ratio among them."""
    weight = np.bincount(bursts.episode, bursts.weight, len(outing)).astype(np.float32)[:, None, None]
    episodes, total = _over_outings(np.ones_like(weight), outing), np.maximum(_over_outings(weight, outing), 1e-6)
    missed = _over_outings(outside, outing) / total
    near = _over_outings(active * np.maximum(weight, 1), outing) / total
    fit = np.where(missed == 0, 1, prior.LOGGER_WAS_OFF * (np.square(near) + 3 * np.square(np.square(1 - missed))))
    return np.asarray(np.exp(np.log(1 + prior.PHOTOS_ON_NAMED_TRACK * fit * (near > 0)) / episodes), np.float32)


def _gain_by_absence(likelihood: Matrix, exempt: Mask, grid: Grid) -> Matrix | float:
    """What a distant date gains merely because the companion has no anchors near the recorded one."""
    if not grid.has_far or likelihood.shape[1] == 1:
        return 1
    best_near = likelihood[:, grid.near].max(axis=1, keepdims=True)
    return np.where(exempt[:, None], np.float32(1), np.maximum(likelihood / np.maximum(best_near, 1), 1) ** ~grid.near)


def _against(ratios: Matrix, outing: Rows) -> Matrix:
    """What the rest of each episode's outing says against being together."""
    return np.asarray((_over_outings(ratios, outing) - np.minimum(ratios, 0)).clip(-_STRONGEST, 0))


def _over_outings(values: Matrix, outing: Rows) -> Matrix:
    """Gives each episode the sum over its outing."""
    starts = np.diff(outing, prepend=-1) != 0
    number, first = np.cumsum(starts) - 1, np.flatnonzero(starts)
    if len(first) == 1:
        return np.broadcast_to(values.sum(axis=0), values.shape)
    total, place = values[first], np.arange(len(outing)) - first[number]
    for turn in range(1, place.max() + 1):
        total[number[place == turn]] += values[place == turn]
    return np.asarray(total[number])
