"""Counts where the located items use each word, by distinct authors.

For everyone's words the author is the user, so a bulk upload counts once. For a user's own words each day is an
author, so that one person's library teaches "Grandma's" (many days, one place) and "Birthday" (no place).
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.gazetteer.spelling import Words
from geofill.placing.collection import Collection
from geofill.placing.sources.words.counts import ANY_WORD, WordCounts, author_numbers, cells
from geofill.placing.sources.words.tokens import Corpus, slices
from geofill.runtime.threads import in_threads

_MIXER = np.uint64(0xD6E8FEB86659FD93)
_KILOMETRE_BITS = 10


def as_own(words: Words, users: Rows) -> Words:
    """The words as these users' own, which no other user's words match."""
    return (words ^ (words >> 29) ^ ((users.astype(np.uint64) + 1) * _MIXER)) * _MIXER


class WordFilter:
    """A set of words that may hold a few others too."""

    def __init__(self, size: int) -> None:
        bits = min(int(size + 1).bit_length() + 4, 26)
        self._shift, self._flags = np.uint64(64 - bits), np.zeros(2**bits, bool)

    def add(self, words: Words) -> None:
        self._flags[words >> self._shift] = True

    def among(self, words: Words) -> Rows:
        return np.flatnonzero(self._flags[words >> self._shift])


def word_counts_of(items: pl.DataFrame) -> pl.DataFrame:
    """`WORD_COUNTS` of located items for all their words, sorted by word: what an index stores for one part."""
    rows = np.flatnonzero(items["lat"].is_not_null().to_numpy())
    runs = in_threads(lambda part: Corpus(items, part).informative(), slices(items, rows))
    uses = [(np.searchsorted(rows, part["row"].to_numpy()), part["word"].to_numpy()) for part in runs]
    return WordCounts.build(_by_user(items, rows), [_for_any_word(rows), *uses]).table()


def count_words(collection: Collection, wanted: WordFilter, stored: pl.DataFrame) -> WordCounts:
    """For the wanted words: everyone's uses, the asked users' own, and the `stored` `WORD_COUNTS`."""
    items, users = collection.items, collection.users
    rows = np.flatnonzero(collection.located)
    has_asked = np.isin(users, users[collection.asked]) & collection.located
    has_asked[collection.own :] = False
    shared_observation, own_observation = np.cumsum(collection.located) - 1, len(rows) + np.cumsum(has_asked) - 1

    def read(part: Rows) -> list[tuple[Rows, Words]]:
        runs = Corpus(items, part).informative()
        row, word = runs["row"].to_numpy(), runs["word"].to_numpy()
        row, word = row[(hit := wanted.among(word))], word[hit]
        own_row = row[has_asked[row]]
        own_word = as_own(word[has_asked[row]], users[own_row])
        hit = wanted.among(own_word)
        return [(shared_observation[row], word), (own_observation[own_row[hit]], own_word[hit])]

    def uses() -> Iterator[tuple[Rows, Words]]:
        yield _for_any_word(rows)
        yield len(rows) + has_asked.sum() + np.arange(len(stored)), stored["word"].to_numpy()
        for found in in_threads(read, slices(items, rows)):
            yield from found

    observations = [_by_user(items, rows), _by_day(items, np.flatnonzero(has_asked), users), stored]
    return WordCounts.build(pl.concat(part.select("author", "lat", "lon", "row") for part in observations), uses())


def _for_any_word(rows: Rows) -> tuple[Rows, Words]:
    return np.arange(len(rows)), np.full(len(rows), ANY_WORD)


def _by_user(items: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    return items.select("lat", "lon")[rows].with_columns(author=author_numbers(items["user"].gather(rows)), row=rows)


def _by_day(items: pl.DataFrame, rows: Rows, users: Rows) -> pl.DataFrame:
    """Without a date, a square kilometre stands for a day."""
    observations = items.select("lat", "lon")[rows]
    dates = items["taken"].gather(rows).str.head(10)
    square = cells(observations["lat"].to_numpy(), observations["lon"].to_numpy()) >> _KILOMETRE_BITS
    day = np.where(dates.is_null().to_numpy(), square, author_numbers(dates).to_numpy())
    return observations.with_columns(author=(as_own(day, users[rows]) >> 40).astype(np.uint32), row=rows)
