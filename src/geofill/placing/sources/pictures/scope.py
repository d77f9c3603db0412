"""Which located pictures each query may be compared with."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import metres_to_chord

_BLOCK = 256


@dataclass(frozen=True)
class Photos:
    """Arrays with a value for each picture."""

    rows: Rows
    points: Floats
    users: Rows
    albums: Rows
    """A number for each folder of each user."""
    seconds: Floats
    """NaN without a time."""

    def __getitem__(self, index: Rows | Mask | slice | tuple[Rows, Rows]) -> Photos:
        return Photos(*(getattr(self, field.name)[index] for field in fields(self)))


@dataclass(frozen=True)
class Scope:
    photos: Photos
    """The queries. Their points are the centres of their reach."""
    reach_m: Floats
    """Infinite where the picture can be from anywhere."""
    apart_s: Floats
    """The same user's pictures are left out if they are closer in time than this; all of them, if it is infinite."""

    def __getitem__(self, index: Rows | Mask | slice) -> Scope:
        return Scope(self.photos[index], self.reach_m[index], self.apart_s[index])

    def allows(self, others: Photos) -> Mask:
        """Of (queries, others)."""
        allowed = np.ones((len(self.reach_m), len(others.rows)), bool)
        if np.isfinite(self.reach_m).any():
            allowed &= ~(self.photos.points @ others.points.T < 1 - metres_to_chord(self.reach_m)[:, None] ** 2 / 2)
        # In a reference of many users, few queries meet a picture of their own.
        meeting = np.flatnonzero(np.isin(self.photos.users, others.users))
        own, apart_s = self.photos[meeting], self.apart_s[meeting, None]
        left_out = own.rows[:, None] == others.rows
        if apart_s.any():
            earliest, latest = own.seconds[:, None] - apart_s, own.seconds[:, None] + apart_s
            close = (others.seconds > earliest) & (others.seconds < latest) | np.isinf(apart_s)
            left_out |= close & (own.users[:, None] == others.users)
        allowed[meeting] &= ~left_out
        return allowed

    def blocks(self, others: Photos) -> Iterator[tuple[Rows, Rows]]:
        """Groups of queries with a like reach, and those of `others` that lie about them."""
        bounded = np.isfinite(self.reach_m)
        if not bounded.all():
            yield np.flatnonzero(~bounded), np.arange(len(others.rows))
        at = np.flatnonzero(bounded)
        reach, points = metres_to_chord(self.reach_m[at] + 1), self.photos.points[at]
        size = 8 ** np.ceil(np.log(reach) / np.log(8))
        order = np.lexsort((*np.floor(points / size[:, None]).T, size))
        for start in range(0, len(at), _BLOCK):
            block = order[start : start + _BLOCK]
            low, high = (
                (points[block] - reach[block, None]).min(axis=0),
                (points[block] + reach[block, None]).max(axis=0),
            )
            about = np.flatnonzero((others.points[:, 0] >= low[0]) & (others.points[:, 0] <= high[0]))
            yield at[block], about[((others.points[about] >= low) & (others.points[about] <= high)).all(axis=1)]
