"""Vectors that were computed elsewhere, and came in a table's column."""

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.core.errors import InputError
from geofill.core.vectors import LENGTHS, Feature


class Supplied:
    """One feature's column, if the table has it. An embedding may have any length, so long as all rows agree."""

    def __init__(self, items: pl.DataFrame, feature: Feature) -> None:
        self.length = LENGTHS[feature]
        self.present: Mask = np.zeros(len(items), bool)
        column = items.get_column(feature, default=None)
        if column is None or column.null_count() == len(column):
            return
        if not isinstance(column.dtype, pl.Array | pl.List) or not column.dtype.inner.is_numeric():
            raise InputError(f"the column `{feature}` must hold lists of numbers, not {column.dtype}")
        lengths = (column.arr.len() if isinstance(column.dtype, pl.Array) else column.list.len()).fill_null(0)
        self.present = (lengths > 0).to_numpy()
        if feature == "embedding" and self.present.any():
            self.length = lengths.filter(self.present).mode().min()
        wrong = np.flatnonzero(self.present & (lengths.to_numpy() != self.length))
        if len(wrong):
            row = int(wrong[0])
            raise InputError(f"`{feature}` of item {items['id'][row]} has {lengths[row]} values, not {self.length}")
        # Polars would copy all the chunks into one for every gather.
        self._chunks = column.get_chunks()
        self._starts = np.cumsum([0, *map(len, self._chunks)])

    def take(self, rows: Rows) -> Matrix:
        """All NaN for a row without a vector, or with one that is not finite."""
        vectors = np.empty((len(rows), self.length), np.float32)
        vectors[~self.present[rows]] = np.nan
        if len(places := np.flatnonzero(self.present[rows])):
            places = places[np.argsort(rows[places])]
            by_chunk = np.split(places, np.searchsorted(rows[places], self._starts[1:-1]))
            for chunk, start, some in zip(self._chunks, self._starts, by_chunk, strict=False):
                if len(some):
                    vectors[some] = chunk.gather(rows[some] - start).cast(pl.Array(pl.Float32, self.length)).to_numpy()
        vectors[~np.isfinite(vectors.sum(axis=1))] = np.nan
        return vectors
