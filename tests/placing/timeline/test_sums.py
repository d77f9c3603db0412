"""The two vectorised recurrences, against brute force."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.placing.timeline.clocks.runs import best_division
from geofill.placing.timeline.company.smoothing import chance_together


@given(st.integers(0, 10_000))
def test_the_best_division_is_the_best(seed):
    random = np.random.default_rng(seed)
    evidence, costs, changes = random.normal(0, 2, (3, 5)), random.uniform(0, 2, 3), random.uniform(0, 1, 5)

    def worth(owner):
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        return evidence[owner, range(5)].sum() - costs[owner[starts]].sum() - changes[starts[1:]].sum()

    found = np.concatenate([[row] * (run.stop - run.start) for row, run in best_division(evidence, costs, changes)])
    assert worth(found) == pytest.approx(max(worth(np.array(owner)) for owner in product(range(3), repeat=5)))


@given(st.integers(0, 10_000))
def test_smoothing_gives_the_chains_marginals(seed):
    random = np.random.default_rng(seed)
    first, seconds, evidence = np.r_[True, random.random(6) < 0.3], np.cumsum(random.random(7)), random.normal(0, 3, 7)
    states = np.array(list(product([0, 1], repeat=7)))
    stays = np.where(first, 0, 0.999 * np.exp(-np.diff(seconds, prepend=0)))
    steps = stays * (states == np.roll(states, 1, axis=1)) + (1 - stays) * np.where(states, 0.3, 0.7)
    weights = (steps * np.exp(states * evidence)).prod(axis=1)
    found = chance_together(first, seconds, evidence, np.full(7, 0.3), np.ones(7))
    assert found == pytest.approx(weights @ states / weights.sum())
