"""Bursts laid against a companion at every offset of a window: what each likelihood term is given."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts
from geofill.placing.timeline.clocks.pictures import Pictures


class Alignment:
    """Neighbouring bursts reach nearly the same moments, so a term is worked out once for each such moment.

    Those moments are the lattice: `devices` and `seconds`, sorted by both. A burst's offsets are one slice of it.
    """

    def __init__(
        self, bursts: Bursts, companion: Rows, offsets_s: Floats, episodes: int, anchors: Anchors, pictures: Pictures
    ) -> None:
        """`bursts.episode` counts from 0 to `episodes`. `offsets_s` are evenly spaced."""
        self.bursts, self.companion, self.anchors, self.pictures = bursts, companion, anchors, pictures
        self.width, self.episodes = len(offsets_s), episodes
        step_s = offsets_s[1] - offsets_s[0] if self.width > 1 else 1
        cells = np.rint((bursts.seconds + offsets_s[0]) / step_s).astype(np.int64)
        order = np.lexsort((cells, companion))
        shared = np.where(np.diff(companion[order]) == 0, np.diff(cells[order]), self.width)
        lengths = np.r_[np.minimum(shared, self.width), self.width][: len(order)]
        starts = np.cumsum(lengths) - lengths
        self.devices: Rows = np.repeat(companion[order], lengths)
        self.seconds: Floats = (np.repeat(cells[order] - starts, lengths) + np.arange(lengths.sum())) * float(step_s)
        self._starts = np.empty_like(starts)
        self._starts[order] = starts

    def by_burst[T: np.generic](self, on_lattice: NDArray[T], bursts: Rows | Mask) -> NDArray[T]:
        """Of (bursts, ..., offsets), from values whose first axis is the lattice."""
        return np.asarray(sliding_window_view(on_lattice, self.width, axis=0)[self._starts[bursts]])

    def total(self, values_of: Callable[[Rows], Matrix | Floats], among: Mask | None = None) -> Matrix:
        """Sums the bursts' values over each episode, by their weights: (episodes, offsets)."""
        counted = np.flatnonzero((self.bursts.weight > 0) & (True if among is None else among))
        episode, total = self.bursts.episode[counted], np.zeros((self.episodes, self.width), np.float32)
        place = np.arange(len(counted)) - np.searchsorted(episode, episode)
        for turn in range(place.max(initial=-1) + 1):
            at = counted[place == turn]
            total[self.bursts.episode[at]] += values_of(at) * self.bursts.weight[at, None].astype(np.float32)
        return total

    def total_of(self, on_lattice: Matrix | Floats) -> Matrix:
        """`total`, for a value that depends only on the companion and the moment."""
        values = on_lattice.astype(np.float32)
        if len(self.bursts) > self.width:
            return self.total(lambda bursts: self.by_burst(values, bursts))
        # A few long slices are added quicker one by one, in place.
        total = np.zeros((self.episodes, self.width), np.float32)
        parts = (self.bursts.episode, self._starts, self.bursts.weight)
        for episode, start, weight in zip(*(part.tolist() for part in parts), strict=True):
            part = values[start : start + self.width]
            total[episode] += part if weight == 1 else weight * part
        return total

    @property
    def weights(self) -> Matrix:
        """The bursts' total weight in each episode, as a column."""
        return np.bincount(self.bursts.episode, self.bursts.weight, self.episodes).astype(np.float32)[:, None]


type Term = Callable[[Alignment], Matrix]
"""Gives (episodes, offsets): a log likelihood ratio, which is 0 where the evidence tells nothing."""
