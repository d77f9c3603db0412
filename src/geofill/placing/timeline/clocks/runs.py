"""Runs of successive probes that one clock explains."""

import numpy as np

from geofill.core.arrays import Floats, Rows

_MOST_RUNS = 24


def best_runs(gains: Floats) -> tuple[Floats, Rows, Rows]:
    """For each row, the largest sum of successive values, and where that run starts and ends."""
    total = _totals(gains)
    rise = total - np.minimum.accumulate(total, axis=1)
    end = rise.argmax(axis=1)
    start = np.where(np.arange(total.shape[1]) <= end[:, None], total, np.inf).argmin(axis=1)
    return rise.max(axis=1), start, end


def best_division(evidence: Floats, costs: Floats, change_costs: Floats) -> list[tuple[int, slice]]:
    """Divides the columns into runs, each given to one row, for the most evidence less the costs.

    Each run costs its row's `costs`, and one that starts at a later column that column's `change_costs` too.
    """
    total, count = _totals(evidence), evidence.shape[1]
    entry_costs = np.r_[0, change_costs[1:], np.inf]
    # `best[k]` is the most that the first k columns can give; each round allows one more run.
    rounds = [np.r_[0, np.full(count, -np.inf)]]
    while len(rounds) <= _MOST_RUNS:
        entering = np.maximum.accumulate(rounds[-1] - entry_costs - total, axis=1)
        best = np.maximum(rounds[-1], (entering + total - costs[:, None]).max(axis=0))
        if np.allclose(best, rounds[-1], rtol=0, atol=1e-9):
            break
        rounds.append(best)
    runs, end = [], count
    for before, after in zip(rounds[-2::-1], rounds[:0:-1], strict=True):
        if end and after[end] > before[end] + 1e-9:
            options = (before - entry_costs - total)[:, :end] + (total[:, end] - costs)[:, None]
            row, start = np.unravel_index(options.argmax(), options.shape)
            runs.append((int(row), slice(int(start), end)))
            end = int(start)
    return runs[::-1]


def _totals(values: Floats) -> Floats:
    return np.concatenate([np.zeros((len(values), 1)), np.cumsum(values, axis=1)], axis=1)
