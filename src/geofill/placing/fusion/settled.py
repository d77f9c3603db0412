"""What would be believed if the user settled each clock and companion. It tells whether asking them would help."""

import numpy as np

from geofill.core.arrays import Floats, Mask, Rows
from geofill.placing.candidates import Kind
from geofill.placing.fusion.decision import decide, shares_within
from geofill.placing.fusion.mixture import Mixture, product
from geofill.placing.fusion.pool import Pool

_LEAST_DOUBT = 0.025  # less widens a radius by under a fifth, and makes no estimate unsure by itself
_PULLED_AWAY = 0.05


class Settled:
    """The prior without its rival clock errors and companions."""

    def __init__(self, prior: Mixture, pool: Pool) -> None:
        self._prior, self._is_main = prior, ~pool.of_kinds(prior, Kind.CLOCK, Kind.COMPANION)
        self._total = prior.weight.sum(axis=1, where=self._is_main)

    def radius_m(self) -> Floats:
        """From time alone. NaN for an item without doubt."""
        radius_m = np.full(len(self._total), np.nan)
        doubted = np.flatnonzero((self._total > 0) & (self._total < 1 - _LEAST_DOUBT))
        radius_m[doubted] = decide(self._of(doubted)).radius_m
        return radius_m

    def conflicts(self, content: Mixture, max_radius_m: float) -> Mask:
        """The items that time would place within `max_radius_m`, but that their `content` pulls away from there."""
        both = np.flatnonzero((self._total > 0) & content.weight.any(axis=1))
        prior, limit_m = self._of(both), np.full(len(both), float(max_radius_m))
        _, centres, radius_m = decide(prior)
        alone, joined = (shares_within(one, centres, limit_m)[0] for one in (prior, product(prior, content[both])))
        conflicts = np.zeros(len(self._total), bool)
        conflicts[both] = (radius_m <= max_radius_m) & (alone - joined > _PULLED_AWAY)
        return conflicts

    def _of(self, items: Rows) -> Mixture:
        main = self._prior[items]
        main.weight[:] *= self._is_main[items] / self._total[items, None]
        return main
