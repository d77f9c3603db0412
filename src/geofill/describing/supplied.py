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
        self._column = column

    def take(self, rows: Rows) -> Matrix:
        """All NaN for a row without a vector, or with one that is not finite."""
        present = self.present[rows]
        if not present.any():
            return np.full((len(rows), self.length), np.nan, np.float32)
        found: Matrix = (
            self._column.gather(rows[present]).cast(pl.Array(pl.Float32, self.length)).to_numpy(writable=True)
        )
        found[~np.isfinite(found.sum(axis=1))] = np.nan
        if present.all():
            return found
        vectors = np.full((len(rows), self.length), np.nan, np.float32)
        vectors[present] = found
        return vectors
