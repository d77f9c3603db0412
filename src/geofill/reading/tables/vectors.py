"""Columns of vectors: lists or arrays of numbers, or in a text file `[0.1,0.2]`."""

import polars as pl

from geofill.reading.tables.names import KNOWN, VECTOR_LENGTHS
from geofill.reading.tables.raw import CellError, RawTable, is_blank, key_of, refuse
from geofill.runtime.progress import notices

_LOOKS_LIKE_A_VECTOR = r"^\[\s*[-+.0-9][-+.0-9eE]*[,\s][-+.0-9eE,\s]*\]$"


def is_vector_type(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric()


def read_vectors(table: RawTable) -> list[pl.Series]:
    """Each as an array of Float32. A fault in one of our own features is refused; another column is just left out."""
    found = []
    for name, length in VECTOR_LENGTHS.items():
        if (values := table.find([name])) is not None:
            found.append(_as_array(values, length).alias(name))
    for values in table.cells:
        is_text_vector = (
            values.dtype == pl.String and values.drop_nulls().head(1).str.contains(_LOOKS_LIKE_A_VECTOR).any()
        )
        if key_of(values.name) not in KNOWN and (is_vector_type(values.dtype) or is_text_vector):
            try:
                found.append(_as_array(values, None))
            except CellError as error:
                notices.warning("%s; the column is left out", table.describe(error))
    return [vectors for vectors in found if vectors.null_count() < len(vectors)]


def _as_array(values: pl.Series, length: int | None) -> pl.Series:
    if values.null_count() == len(values):
        return values
    if values.dtype == pl.String:
        words = values.set(is_blank(values), None).str.extract_all(r"[^\[\](){},;\s]+")
        values = words.cast(pl.List(pl.Float32), strict=False)
    if not is_vector_type(values.dtype):
        refuse(values, values.is_not_null(), "is not a list of numbers")
    sizes = values.arr.len() if isinstance(values.dtype, pl.Array) else values.list.len()
    if (sizes == 0).any():
        values, sizes = _without(values, sizes == 0), _without(sizes, sizes == 0)
    if sizes.null_count() == len(sizes):
        return values
    expected = length or sizes.drop_nulls().mode().sort()[-1]
    if (wrong := sizes != expected).any():
        rule = f"{key_of(values.name)} has {length}" if length else f"the others have {expected}"
        refuse(values, wrong, f"the vector has the wrong length: {sizes.filter(wrong)[0]} values, where {rule}")
    vectors = values.cast(pl.Array(pl.Float32, expected))
    return _finite(vectors)


def _finite(vectors: pl.Series) -> pl.Series:
    """A vector of nothing but NaN is no vector."""
    gaps = ~vectors.arr.sum().is_finite()
    if vectors.explode().null_count() > vectors.null_count():
        gaps |= vectors.arr.contains(None)
    if not gaps.any():
        return vectors
    refuse(vectors, gaps & vectors.arr.max().is_not_nan(), "the vector has a value that is not a finite number")
    return _without(vectors, gaps)


def _without(values: pl.Series, rows: pl.Series) -> pl.Series:
    return pl.select(pl.when(~rows).then(values)).to_series().alias(values.name)
