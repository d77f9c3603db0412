"""Being together lasts, so evidence from one moment also counts for those around it: a two-state Markov chain."""

import numpy as np

from geofill.core.arrays import Floats, Mask

_STAYS = 0.999
_STRONGEST = 20


def chance_together(first: Mask, seconds: Floats, evidence: Floats, prior: Floats, lasting_s: Floats) -> Floats:
    """For chains that lie end to end, each in order of time and beginning where `first` is set."""
    odds = np.exp(evidence.clip(-_STRONGEST, _STRONGEST))
    stays = np.where(first, 0, _STAYS * np.exp(-np.abs(seconds - np.roll(seconds, 1)) / lasting_s))
    longest = int(np.diff(np.r_[np.flatnonzero(first), len(first)]).max(initial=0))
    from_before = _foreseen(odds, stays, prior, longest)
    from_after = _foreseen(odds[::-1], np.roll(stays, -1)[::-1], prior[::-1], longest)[::-1]
    posterior = from_before * odds * from_after * (1 - prior) / prior
    return np.asarray(posterior / (1 + posterior))


def _foreseen(odds: Floats, stays: Floats, prior: Floats, longest: int) -> Floats:
    """The odds at each step, from the steps before it.

    A step turns odds x into (ax + b) / (cx + d). Such maps compose like matrices, so doubling does all steps at once.
    """
    joins, leaves, earlier = (1 - stays) * prior, (1 - stays) * (1 - prior), np.roll(odds, 1)
    a, b, c, d = (stays + joins) * earlier, joins, leaves * earlier, stays + leaves
    step = 1
    while step < longest:
        now, then = slice(step, None), slice(None, -step)
        product = [
            a[now] * a[then] + b[now] * c[then],
            a[now] * b[then] + b[now] * d[then],
            c[now] * a[then] + d[now] * c[then],
            c[now] * b[then] + d[now] * d[then],
        ]
        size = product[0] + product[3]
        a[now], b[now], c[now], d[now] = (entry / size for entry in product)
        step *= 2
    return np.asarray((a + b) / (c + d))
