"""Chooses located items to hide, so that placing them again is as hard as placing the asked ones."""

import numpy as np

from geofill.core.arrays import Mask, Rows
from geofill.placing.collection import Collection
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import Gaps

FEWEST_TRIALS = 40
_MOST_TRIALS = 1500
_MOST_HIDDEN = 0.2
_WIDEST_GAP = 40  # anchors hidden for one trial
_WORST_MISFIT = np.log(3)


def like_timed(timed: Timed, collection: Collection, random: np.random.Generator) -> tuple[Rows, Mask]:
    """Opens gaps like those being filled, a few anchors away from them. Returns one trial for each, and all hidden."""
    hidden, trials = np.zeros(len(collection.items), bool), []
    anchor_rows = timed.gaps.on.rows
    budget = _MOST_HIDDEN * collection.located[: collection.own].sum()
    for centre, start, end in _windows(timed.gaps[random.permutation(len(timed.rows))[:_MOST_TRIALS]], random):
        rows, flanks = anchor_rows[start:end], anchor_rows[max(start - 1, 0) : end + 1]
        if (rows >= 0).all() and not hidden[flanks[flanks >= 0]].any() and len(rows) <= budget:
            hidden[rows], budget = True, budget - len(rows)
            trials.append(anchor_rows[centre])
    return np.array(trials, np.int64), hidden


def _windows(gaps: Gaps, random: np.random.Generator) -> Rows:
    """For each real gap, the anchor nearby that can be left about as far from the rest, and the range to hide."""
    since, until = gaps.since_and_until_s
    away = np.minimum(since, until)[:, None]
    trail, first, last = gaps.trails[:, None], gaps.first[:, None], gaps.last[:, None]
    centres = (gaps.following[:, None] + random.integers(-8, 8, (len(away), 6))).clip(first, last)
    times, at = gaps.on.seconds, gaps.on.seconds[centres]
    starts = gaps.on.gaps(trail, at - np.minimum(since[:, None], 4 * away) / 2 - 0.1).following
    ends = gaps.on.gaps(trail, at + np.minimum(until[:, None], 4 * away) / 2 + 0.1).following
    left = np.where(starts > first, at - times[starts - 1], np.inf)
    right = np.where(ends <= last, times[ends.clip(max=last)] - at, np.inf)
    misfit = np.abs(np.log((np.minimum(left, right) + 5) / (away + 5)))
    misfit[ends - starts > _WIDEST_GAP] = np.inf
    best = np.arange(len(away)), misfit.argmin(axis=1)
    windows: Rows = np.column_stack([centres[best], starts[best], ends[best]])[misfit[best] < _WORST_MISFIT]
    return windows


def like_untimed(asked: Rows, collection: Collection, random: np.random.Generator) -> tuple[Rows, Mask]:
    """Hides whole users where the asked items' users have nothing located either, else single items."""
    hidden, located = np.zeros(len(collection.items), bool), np.flatnonzero(collection.located[: collection.own])
    if len(asked) < FEWEST_TRIALS or not len(located):
        return asked[:0], hidden
    strangers = np.isin(collection.users[asked], collection.users[located]).mean() < 0.5
    groups = collection.users[located] if strangers else located
    drawn = random.random(groups.max() + 1)[groups] < _MOST_HIDDEN
    hidden[located[drawn]] = True
    # Each group is as likely to be tried as any other, whatever its size.
    priority = random.random(drawn.sum()) * np.bincount(groups)[groups[drawn]]
    return np.sort(located[drawn][np.argsort(priority)[: min(_MOST_TRIALS, 2 * len(asked))]]), hidden
