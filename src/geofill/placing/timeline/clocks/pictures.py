"""The picture vectors that the clock model may use."""

from functools import cached_property

import numpy as np

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.core.vectors import Feature
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings


class Pictures:
    """Only supplied and requested vectors count, not those that are merely cached, so a rerun gives the same."""

    def __init__(self, collection: Collection, settings: Settings) -> None:
        self._collection, self._wanted = collection, "pictures" not in settings.without

    @cached_property
    def _feature(self) -> Feature:
        return "embedding" if self._collection.vectors.possible("embedding").any() else "cedd"

    @cached_property
    def possible(self) -> Mask:
        if not self._wanted:
            return np.zeros(len(self._collection.items), bool)
        return self._collection.vectors.possible(self._feature).copy()

    @cached_property
    def known(self) -> Mask:
        return self.possible & self._collection.vectors.supplied(self._feature) if self._wanted else self.possible

    def describe(self, rows: Rows) -> int:
        """Returns how many pictures had to be described."""
        new = np.unique(rows[self.possible[rows] & ~self.known[rows]])
        if len(new):
            self.known[new] = self.possible[new] = np.isfinite(self.vectors(new)).all(axis=1)
        return len(new)

    def vectors(self, rows: Rows) -> Matrix:
        return self._collection.vectors.get(self._feature, rows)
