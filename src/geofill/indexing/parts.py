"""One part of an index: a folder that is written once and never changed. Its arrays are mapped, not loaded."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.core.errors import InputError
from geofill.core.vectors import Feature
from geofill.gazetteer.spelling import Words
from geofill.indexing.manifest import Contents, flush
from geofill.placing.sources.words.captions import has_text
from geofill.placing.sources.words.counting import word_counts_of
from geofill.placing.sources.words.counts import WORD_COUNTS

Described = dict[Feature, tuple[Rows, Matrix]]
"""For each feature, the rows that have a vector, and those vectors."""

# Where and by whom each row was taken. The names of the file and of its fields are part of the format.
_OBSERVATIONS, _OBSERVATION = "ballots", np.dtype([("voter", "<u4"), ("lat", "<f8"), ("lon", "<f8")])


@dataclass(frozen=True)
class Draft:
    folder: Path
    items: pl.DataFrame
    vectors: Described


def write_part(draft: Draft) -> Contents:
    """Can be repeated, as it is when a worker dies."""
    word_counts = word_counts_of(draft.items)
    observations = np.zeros(len(draft.items), _OBSERVATION)
    for field, column in {"voter": "author", "lat": "lat", "lon": "lon"}.items():
        observations[field][word_counts["row"].to_numpy()] = word_counts[column].to_numpy()
    arrays = {
        _OBSERVATIONS: observations,
        "words": word_counts["word"].to_numpy(),
        "words.rows": word_counts["row"].cast(pl.UInt32).to_numpy(),
    }
    for feature, (rows, vectors) in draft.vectors.items():
        arrays |= {feature: vectors, f"{feature}.rows": rows}

    draft.folder.mkdir(exist_ok=True)
    draft.items.write_parquet(draft.folder / "items.parquet", compression="lz4")
    for name, array in arrays.items():
        np.save(draft.folder / f"{name}.npy", array)
    for file in draft.folder.iterdir():
        flush(file)
    counts = {feature: len(rows) for feature, (rows, _) in draft.vectors.items()}
    size = int(draft.items.estimated_size()) + sum(vectors.nbytes for _, vectors in draft.vectors.values())
    return Contents(len(draft.items), int(has_text(draft.items).sum()), size, counts)


@dataclass(frozen=True)
class Part:
    folder: Path
    contents: Contents

    def items(self, *columns: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.folder / "items.parquet", columns=list(columns) or None, glob=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise self._damaged(error) from error

    def vectors(self, feature: Feature) -> tuple[Rows, Matrix]:
        return np.array(self._array(f"{feature}.rows")), self._array(feature)

    def rows_with(self, feature: Feature) -> Rows:
        return self.vectors(feature)[0] if feature in self.contents.vectors else np.empty(0, np.int64)

    def described(self, rows: Rows, features: list[Feature]) -> Described:
        """The vectors of some rows, which are in ascending order and are numbered afresh."""
        found = {}
        for feature in (feature for feature in features if feature in self.contents.vectors):
            have, vectors = self.vectors(feature)
            _, renumbered, places = np.intersect1d(rows, have, assume_unique=True, return_indices=True)
            if len(places):
                found[feature] = renumbered, np.asarray(vectors[places])
        return found

    def word_counts(self, words: Words, allowed: Mask) -> pl.DataFrame:
        """`WORD_COUNTS` for sorted, shortened words, from the rows that are `allowed`."""
        stored = self._array("words")
        starts = np.searchsorted(stored, words)
        counts = np.searchsorted(stored, words, side="right") - starts
        places = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        rows = self._array("words.rows")[places]
        word_counts = pl.from_numpy(np.take(self._array(_OBSERVATIONS), rows)).rename({"voter": "author"})
        return (
            word_counts.with_columns(word=np.repeat(words, counts), row=None)
            .select(*WORD_COUNTS)
            .cast(WORD_COUNTS)
            .filter(allowed[rows])
        )

    def _array(self, name: str) -> NDArray[Any]:
        try:
            return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> InputError:
        return InputError(
            f"{self.folder}, a part of an index, cannot be read ({error}): restore it, or make a new index"
        )
