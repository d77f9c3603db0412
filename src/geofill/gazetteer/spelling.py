"""Splits text into words, and gives every spelling of a name the same number.

A word's number is a polynomial hash of its folded letters, so "São Paulo", "SaoPaulo" and the tag `saopaulo` agree, any
run of letters is numbered in constant time, and stored numbers mean the same in every release.
"""

import unicodedata
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Mask, Rows

Words = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_BREAK, _SPACE, _LOWER, _UPPER, _KATAKANA, _SYLLABLE = range(6)
_STROKED = dict(zip("łøđðħıς", "loddhiσ", strict=True))
_LIGATURES = {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th"}
_UNSPACED_SCRIPTS = {"CJK": _SYLLABLE, "HIRAGANA": _SYLLABLE, "KATAKANA": _KATAKANA, "KATAKANA-HIRAGANA": _KATAKANA}


@dataclass(frozen=True)
class Spelling:
    """The words of a column of text. Each array has one entry a word, in reading order."""

    text: Rows
    """Which text it is in."""
    start: Rows
    """Where it starts and ends in `tidy` text, in characters."""
    end: Rows
    first: Rows
    """Where it starts and ends among all the letters: the arguments of `numbers`."""
    last: Rows
    joined: Mask
    """Only spaces, hyphens or the like lie between it and the word before."""
    capital: Mask
    shouted: Mask
    """Its last letter is a capital too."""
    syllable: Mask
    """It is one character of a script that has no spaces."""
    _sums: Words
    _inverses: Words

    def numbers(self, first: Rows, last: Rows) -> Words:
        """The number of each run of letters. No run has the number 0."""
        return (self._sums[last] - self._sums[first]) * self._inverses[first]


def tidy(text: pl.Expr) -> pl.Expr:
    """One character a letter, which is what `spell` takes."""
    return text.str.normalize("NFKC").str.replace_many(_LIGATURES)


def spell(texts: pl.Series) -> Spelling:
    """Takes about 50 bytes of memory a character, so hand it a large column in slices."""
    codes = np.frombuffer(f"\n{texts.str.join(chr(10)).item()}\n".encode("utf-32-le"), np.uint32)
    seen = np.bincount(codes)
    kinds, letters = np.zeros(len(seen), np.uint8), np.zeros(len(seen), np.uint64)
    for code in np.flatnonzero(seen).tolist():
        kinds[code], letters[code] = _read_character(chr(code))
    kind = kinds[codes]
    is_letter = kind >= _LOWER
    before, after = kind[:-1], kind[1:]
    cut = (before == _SYLLABLE) | (after == _SYLLABLE) | ((before == _LOWER) & (after == _UPPER))
    cut |= (is_letter[:-1] != is_letter[1:]) | ((before == _KATAKANA) != (after == _KATAKANA))
    start, end = np.flatnonzero(cut & is_letter[1:]) + 1, np.flatnonzero(cut & is_letter[:-1]) + 1

    folded = letters[codes[is_letter]]
    powers, inverses = (np.full(len(folded) + 1, base, np.uint64).cumprod() for base in (_BASE, _INVERSE))
    sums = np.zeros(len(folded) + 1, np.uint64)
    np.cumsum(folded * powers[1:], out=sums[1:])  # even a word's first letter is spread over all the bits
    last = np.cumsum(end - start)
    breaks = np.cumsum(kind == _BREAK, dtype=np.int32)[start]
    sizes = texts.str.len_chars().to_numpy().astype(np.int64) + 1
    offsets = np.cumsum(sizes) - sizes + 1
    text = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(start, offsets), append=len(start)))
    return Spelling(
        text=text,
        start=start - offsets[text],
        end=end - offsets[text],
        first=last - (end - start),
        last=last,
        joined=np.diff(breaks, prepend=0) == 0,
        capital=kind[start] == _UPPER,
        shouted=kind[end - 1] == _UPPER,
        syllable=kind[start] == _SYLLABLE,
        _sums=sums,
        _inverses=np.asarray(inverses, np.uint64),
    )


def number_names(names: pl.Series) -> pl.Series:
    """The number of each whole name; 0 for one without letters."""
    numbers = [np.empty(0, np.uint64)]
    for part in names.to_frame("name").select(tidy(pl.col("name").fill_null(""))).iter_slices(50_000):
        words = spell(part["name"])
        bounds = np.r_[0, words.last][np.searchsorted(words.text, np.arange(len(part) + 1))]
        numbers.append(words.numbers(bounds[:-1], bounds[1:]))
    return pl.Series("word", np.concatenate(numbers))


def letters_of(names: pl.Series) -> pl.Series:
    """Without case, accents or spaces: `lodz` for `Łódź`. For matching the start of a name, which numbers cannot."""
    return (
        names.str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_many(_STROKED | _LIGATURES)
        .str.replace_all(r"\P{L}", "")
    )


def _read_character(character: str) -> tuple[int, int]:
    """Its kind, and its letter without case or accent."""
    if unicodedata.category(character)[0] not in "LM" or character in "ʻʼʹ\ufe0f" or "\u0300" <= character <= "\u036f":
        return (_SPACE if character in " -_'’‘ʻʼʹ.・" or unicodedata.combining(character) else _BREAK), 0
    if kind := _UNSPACED_SCRIPTS.get(unicodedata.name(character, "").partition(" ")[0]):
        return kind, ord(character)
    letter = character.lower()[0]
    if letter < "\u0530" or "\u1e00" <= letter < "\u2000":  # Latin, Greek and Cyrillic
        letter = unicodedata.normalize("NFD", letter)[0]
    return _UPPER if character.isupper() else _LOWER, ord(_STROKED.get(letter, letter))
