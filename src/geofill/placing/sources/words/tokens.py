"""Turns the text of items into numbered words."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.gazetteer.spelling import Words, spell
from geofill.gazetteer.vocabulary import numbered, usage
from geofill.placing.sources.words.captions import FIELDS, FOLDER, captions, has_text

LONGEST_RUN = 4
"""Up to this many words in a row also count as one, so "Great Basin National Park" meets `greatbasinnationalpark`."""

_FILLERS = "a an and at by for from in is it my of on our s the this to with und der die das im mit de et du y e di en"
_LONGEST_QUOTE = 60
_SLICE_CHARACTERS = 1_500_000
_ROW_CHARACTERS = 100  # what a row costs besides its text


class Corpus:
    """The texts of some rows, split into words."""

    def __init__(self, items: pl.DataFrame, rows: Rows, longest_run: int = LONGEST_RUN) -> None:
        texts = captions(items[rows])
        self.texts = texts.with_columns(row=rows[texts["row"].to_numpy()])
        self.words = spell(texts["text"])
        self.singles = self.words.numbers(self.words.first, self.words.last)
        self.runs = self._runs(longest_run)
        """`row`, `word`, and the first and last word (`head`, `tail`) of each run that no punctuation parts."""

    @cached_property
    def usage(self) -> pl.DataFrame:
        """What the vocabulary knows of each single word."""
        return usage(self.singles)

    def informative(self) -> pl.DataFrame:
        """The runs that are worth learning, with their number as `run`."""
        head, tail = self.runs["head"].to_numpy(), self.runs["tail"].to_numpy()
        filler = np.isin(self.singles, _fillers())
        return self.runs.with_row_index("run").filter(~filler[head] & ~filler[tail])

    def in_folder(self, run: Rows) -> pl.Series:
        """Whether each of these runs is part of a folder's name."""
        return pl.Series(self.texts["field"].to_numpy()[self.words.text[self.runs["head"].to_numpy()[run]]] == FOLDER)

    def quotes(self, run: Rows) -> pl.Series:
        """How a reason cites each of these runs: `its caption says “Lisboa”`."""
        words, head, tail = self.words, self.runs["head"].to_numpy()[run], self.runs["tail"].to_numpy()[run]
        length = (words.end[tail] - words.start[head]).clip(max=_LONGEST_QUOTE)
        introduction = pl.lit(pl.Series(list(FIELDS.values()))).gather(pl.col("field"))
        quoted = pl.col("text").str.slice(pl.Series(words.start[head]), pl.Series(length))
        texts: pl.DataFrame = self.texts[words.text[head]]
        return texts.select(why=pl.format("{} “{}”", introduction, quoted)).to_series()

    def _runs(self, longest: int) -> pl.DataFrame:
        words = self.words
        continues = np.r_[words.joined[1:], False]
        head = np.arange(len(words.text))
        heads = [head[(words.last - words.first > 1) | words.syllable]]
        for extra in range(1, longest):
            head = head[continues[head + extra - 1]]
            heads.append(head)
        head, tail = np.concatenate(heads), np.concatenate([head + extra for extra, head in enumerate(heads)])
        row = self.texts["row"].to_numpy()[words.text[head]]
        word = words.numbers(words.first[head], words.last[tail])
        return pl.DataFrame({"row": row, "word": word, "head": head, "tail": tail})


@cache
def _fillers() -> Words:
    return numbered(_FILLERS)


def tokenise(items: pl.DataFrame, longest_run: int = 1) -> pl.DataFrame:
    """Each item's distinct words, as `row` and `word`. A word is a number that ignores case and accents."""
    found = (
        Corpus(items, rows, longest_run).runs.select("row", "word").unique()
        for rows in slices(items, np.arange(len(items)))
    )
    return pl.concat([pl.DataFrame(schema={"row": pl.Int64, "word": pl.UInt64}), *found])


def slices(items: pl.DataFrame, rows: Rows) -> Iterator[Rows]:
    """Those of `rows` that have text, in parts small enough for the processor's cache and for bounded memory."""
    rows = rows[has_text(items).to_numpy()[rows]]
    if len(rows):
        sizes = [pl.col(field).cast(pl.String).str.len_bytes() for field in FIELDS if field in items.columns]
        size = items.select(pl.sum_horizontal(sizes).cast(pl.Int64) + _ROW_CHARACTERS).to_series().to_numpy()[rows]
        yield from np.split(rows, np.flatnonzero(np.diff(np.cumsum(size) // _SLICE_CHARACTERS)) + 1)
