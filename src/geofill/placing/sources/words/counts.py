"""Who used each word where. An author counts once at a spot, however many pictures they took there."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from geofill.core.arrays import Floats, Mask, Rows
from geofill.gazetteer.spelling import Words

WORD_COUNTS = pl.Schema({"word": pl.UInt64, "author": pl.UInt32, "lat": pl.Float64, "lon": pl.Float64, "row": pl.Int64})
"""The counts as a table, for storing. `word` is `shortened`; `row` is an item that used it, or null."""

ANY_WORD = np.uint64(0)
"""Every located item counts for this word, so it tells where pictures are taken at all."""

CELL_BITS = 40  # cells of 38 m, numbered along a Z-order curve: a larger cell is a prefix
_SPOT_BITS = 26
_SPOT_MASK = np.uint64(2**_SPOT_BITS - 1)

# More uses than these change little. The authors with the lowest numbers are kept, so thinning the parts of a
# collection and then their union gives the same authors as thinning the whole.
_AUTHORS, _SPOTS_AN_AUTHOR = 400, 8
_AUTHORS_OF_ANY, _SPOTS_AN_AUTHOR_OF_ANY = 20_000, 200


@dataclass(frozen=True)
class WordCounts:
    """Sorted by word, then author."""

    words: Words
    spot: NDArray[np.int32]
    """A row of `spots`."""
    spots: pl.DataFrame
    """`author`, `lat`, `lon`, `row` and `cell`."""

    @classmethod
    def build(cls, observations: pl.DataFrame, uses: Iterable[tuple[Rows, Words]]) -> Self:
        """`observations` has `author`, `lat`, `lon` and `row`. Each of `uses` pairs some of its rows with words."""
        cell = cells(observations["lat"].to_numpy(), observations["lon"].to_numpy())
        author = observations["author"].to_numpy().astype(np.uint64)
        _, first, spot_of = np.unique((author << CELL_BITS) | cell, return_index=True, return_inverse=True)
        spots = observations.select("author", "lat", "lon", "row").with_columns(cell=cell)[first]
        # A word and a spot share one integer, because sorting those is several times as fast as any grouping.
        keys = [_distinct(shortened(words) | spot_of[rows].astype(np.uint64)) for rows, words in uses]
        packed = np.concatenate([np.empty(0, np.uint64), *keys])
        del keys
        packed = _distinct(packed)
        words, spot = shortened(packed), (packed & _SPOT_MASK).astype(np.int32)
        del packed
        kept = _thinned(words, spots["author"].to_numpy()[spot])
        return cls(words[kept], spot[kept], spots)

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        """From `WORD_COUNTS` in any order, such as those of several parts of a collection."""
        return cls.build(table, [(np.arange(len(table)), table["word"].to_numpy())])

    def table(self) -> pl.DataFrame:
        return self.spots[self.spot].with_columns(word=self.words).select(*WORD_COUNTS).cast(WORD_COUNTS)


def shortened(words: Words) -> Words:
    """The form in which the counts hold a word."""
    return words & ~_SPOT_MASK


def author_numbers(names: pl.Series) -> pl.Series:
    """A stable random number of 24 bits for each name."""
    names = names.fill_null("")
    distinct = names.unique()
    numbers = pl.Series([xxhash.xxh32_intdigest(name.encode()) >> 8 for name in distinct], dtype=pl.UInt32)
    return names.replace_strict(distinct, numbers, return_dtype=pl.UInt32).cast(pl.UInt32)


def cells(lat: Floats, lon: Floats) -> Words:
    side = 2 ** (CELL_BITS // 2)
    axes = []
    for degrees in (lat + 90, lon + 180):
        bits = (degrees * (side / 360)).clip(0, side - 1).astype(np.uint64)
        for shift in (16, 8, 4, 2, 1):
            bits = (bits | bits << shift) & np.uint64((2**64 - 1) // (2**shift + 1))
        axes.append(bits)
    return np.asarray(axes[0] << 1 | axes[1], np.uint64)


def run_starts(*sorted_columns: NDArray[np.integer]) -> Mask:
    """Where a run of equal values starts."""
    changed = np.ones(len(sorted_columns[0]), bool)
    changed[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in sorted_columns])
    return changed


def _distinct(keys: Words) -> Words:
    keys.sort()
    return keys[run_starts(keys)]


def _thinned(words: Words, authors: NDArray[np.uint32]) -> Mask:
    starts = np.flatnonzero(run_starts(words, authors))
    sizes, word = np.diff(starts, append=len(words)).astype(np.int32), words[starts]
    is_any, firsts = word == ANY_WORD, np.flatnonzero(run_starts(word))
    nth_author = np.arange(len(starts)) - np.repeat(firsts, np.diff(firsts, append=len(starts)))
    allowed = np.where(is_any, _SPOTS_AN_AUTHOR_OF_ANY, _SPOTS_AN_AUTHOR)
    counted = nth_author < np.where(is_any, _AUTHORS_OF_ANY, _AUTHORS)
    whole = sizes <= allowed
    kept = np.repeat(counted & whole, sizes)
    for limit in (_SPOTS_AN_AUTHOR, _SPOTS_AN_AUTHOR_OF_ANY):
        busy = counted & ~whole & (allowed == limit)
        kept[starts[busy, None] + (sizes[busy, None] * ((np.arange(limit) + 0.5) / limit)).astype(np.int64)] = True
    return kept
