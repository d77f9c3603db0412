"""The model's recurrences, against brute force."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geofill.placing.timeline.clocks.grid import NEAR_HOURS, Grid
from geofill.placing.timeline.clocks.hmm import ErrorChanges, smooth
from tests.placing.timeline.outings import DAY, HOUR


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_chains_side_by_side_give_each_ones_marginals(seed):
    random = np.random.default_rng(seed)
    starts, emissions = np.r_[True, random.random(5) < 0.3], random.lognormal(0, 2, (6, 3))
    switches = random.dirichlet(np.ones(3), (6, 3))
    switches[starts] = switches[starts][:, :1]
    paths = np.array(list(product(range(3), repeat=6)))
    weights = (switches[range(6), np.roll(paths, 1, axis=1), paths] * emissions[range(6), paths]).prod(axis=1)
    expected = np.stack([weights @ (paths == state) for state in range(3)], axis=1) / weights.sum()
    found, _ = smooth(emissions[..., None], switches, starts, None, np.full((1, 3, 1), 1 / 3))
    assert found[..., 0] == pytest.approx(expected)


@pytest.mark.parametrize(("pause_s", "zone_change_s"), [(600, 0), (DAY, 0), (DAY, HOUR), (90 * DAY, -6 * HOUR)])
def test_going_backward_is_the_transpose_of_going_forward(pause_s, zone_change_s):
    grid, random = Grid(NEAR_HOURS, 60), np.random.default_rng(0)
    changes = ErrorChanges(grid, np.array([pause_s]), np.array([zone_change_s]), np.array([False]))
    belief, message = random.random((2, 1, 1, len(grid)), np.float32)
    ahead = changes.forward(belief, 0)
    assert (ahead * message).sum() == pytest.approx((belief * changes.backward(message, 0)).sum(), rel=1e-4)
    assert ahead.sum() == pytest.approx(belief.sum(), rel=0.01)


@pytest.mark.parametrize("hours", [NEAR_HOURS, frozenset({-1, 0, 1, 7}), NEAR_HOURS | {900, 901}, frozenset()])
def test_the_prior_adds_up_to_one_on_any_grid(hours):
    assert Grid(hours, 30 if hours else 1, possible_hours=5000).chances.sum(axis=1) == pytest.approx(1, abs=1e-4)
