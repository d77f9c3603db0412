"""Location hypotheses: the spots that an item's words point to. Each is a mode of a word's use, or a toponym."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import metres_between, points_of
from geofill.placing.network import Layers, forward
from geofill.placing.sources.words.captions import TAGS
from geofill.placing.sources.words.counting import as_own
from geofill.placing.sources.words.counts import run_starts, shortened
from geofill.placing.sources.words.modes import MODES, NO_MODE, RADII_M, SHARE_RADII_M, Background, Terms
from geofill.placing.sources.words.tokens import Corpus

MOST_HYPOTHESES = 14
MOST_PLACES = 6
_SURE_ODDS = 0.5
_FAR_M = 100_000
_LEAST_EXPECTED = 0.05
_LEARNED_SPREAD_M = 2_000.0

# The features are, in turn: what the gazetteer knows, what was learned, the background there, and how it is written.
_NAMED, _LEARNED = 9, len(SHARE_RADII_M) + 5
_PLAIN = -3  # the column that says whether it is a dictionary word


@dataclass(frozen=True)
class Hypotheses:
    row: Rows
    run: Rows
    """The words behind it, in the corpus's runs."""
    points: Matrix
    anchor: NDArray[np.int32]
    """The located item at the spot; negative if there is none."""
    named: NDArray[np.bool_]
    """It comes from the gazetteer."""
    generic: NDArray[np.bool_]
    """It is a dictionary word, used no more in this region than the collection's other words are."""
    odds: Matrix
    spread_m: Matrix
    """A first guess at its odds and its spread, which the item's other hypotheses then correct."""
    chances: Matrix
    """That the item lies within each of `RADII_M`, on this hypothesis alone."""
    features: Matrix

    def __getitem__(self, index: Rows | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    def beside(self, other: Self) -> Self:
        return type(self)(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))


def strongest(rows: Rows, strength: Matrix, count: int) -> Rows:
    """The entries that are among their row's `count` strongest, by row and then strongest first."""
    order = np.argsort(rows - strength / (strength.max(initial=0) + 1.0).astype(np.float64), kind="stable")
    starts = np.flatnonzero(run_starts(rows[order]))
    return order[np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order))) < count]


def matches(runs: pl.DataFrame, terms: Terms, users: Rows) -> pl.DataFrame:
    """`row`, `term`, `own` and `run`: the terms that each item has, each by the longest of its runs that match."""
    runs = runs.sort(pl.col("tail") - pl.col("head"), descending=True, maintain_order=True)
    words = runs["word"].to_numpy()
    found: list[pl.DataFrame] = []
    for own, keys in enumerate((words, as_own(words, users[runs["row"].to_numpy()]))):
        keys = shortened(keys)
        order = np.argsort(keys)  # sorted keys are found several times as fast
        slot = np.empty(len(keys), np.int64)
        slot[order] = np.searchsorted(terms.words, keys[order])
        hit = np.flatnonzero(slot < len(terms.words))
        hit = hit[terms.words[slot[hit]] == keys[hit]]
        found.append(runs.select("row", "run")[hit].with_columns(term=terms.term[slot[hit]], own=pl.lit(bool(own))))
    return pl.concat(found).group_by("row", "term", maintain_order=True).agg(pl.all().first(), repeats=pl.len())


def mode_features(
    corpus: Corpus, found: pl.DataFrame, terms: Terms, background: Background
) -> tuple[Rows, Rows, Matrix]:
    """For every mode of the terms `found`: which of them it belongs to, which mode it is, and what is known of it."""
    term = found["term"].to_numpy()
    which, mode = np.nonzero(terms.anchors[term] != NO_MODE)
    term, authors = term[which], terms.authors[term[which]]
    _, first, back = np.unique(term * MODES + mode, return_index=True, return_inverse=True)
    columns = [
        np.sqrt(terms.shares[term, mode]),
        *(np.log(authors) / 3, 1 / authors, np.log(terms.uses[term] / authors)),
        found["own"].to_numpy()[which],
        np.log(found["repeats"].to_numpy(), dtype=np.float32)[which] / 2,
        _surroundings(background, terms.points[term[first], mode[first]])[back],
        _writing(corpus, found["run"].to_numpy())[which],
    ]
    return which, mode, np.column_stack(columns)


def learned_hypotheses(
    corpus: Corpus, found: pl.DataFrame, terms: Terms, background: Background, network: Layers
) -> Hypotheses:
    which, mode, known = mode_features(corpus, found, terms, background)
    chances = 1 / (1 + np.exp(-forward(network, known).clip(-12, 12)))
    # Ranked by their gain over the background: a word that is used where all pictures are says little.
    expected = np.exp(known[:, _LEARNED : _LEARNED + 4] * 6 - 6)
    gain = (chances[:, :4] * (1 - 0.7 * expected)).sum(axis=1)
    row = found["row"].to_numpy()[which]
    kept = strongest(row, gain * np.float32(0.7) ** mode, MOST_HYPOTHESES)
    which, mode, term = which[kept], mode[kept], found["term"].to_numpy()[which[kept]]
    return Hypotheses(
        row=row[kept],
        run=found["run"].to_numpy()[which].astype(np.int64),
        points=terms.points[term, mode],
        anchor=terms.anchors[term, mode],
        named=np.zeros(len(kept), bool),
        generic=(known[kept, _PLAIN] > 0) & (chances[kept, 3] < 3 * expected[kept, 3]),
        odds=chances[kept, 1] / (1.02 - chances[kept, 2]),
        spread_m=np.full(len(kept), _LEARNED_SPREAD_M, np.float32),
        chances=chances[kept],
        features=np.hstack([np.zeros((len(kept), _NAMED), np.float32), known[kept]]),
    )


def named_hypotheses(corpus: Corpus, mentioned: pl.DataFrame, background: Background) -> Hypotheses:
    """Most pictures of a country or a region are taken in its largest town, so that is a hypothesis too."""
    mentioned = _given_the_collection(mentioned, background)
    seats = mentioned.drop_nulls("seat_lat").filter(pl.col("narrowed") < 0.7)
    seats = seats.with_columns(lat="seat_lat", lon="seat_lon", spread_m=4_000.0, seat=True)
    found = pl.concat([mentioned.with_columns(seat=False), seats])
    chance = pl.col("chance") * pl.when("seat").then(0.25).otherwise(1.0) * (1 - 0.9 * pl.col("narrowed"))
    found = found.with_columns(likely=chance, rank=chance * (15 - pl.col("spread_m").clip(1_000, 1e6).log()))
    found = found[strongest(found["row"].to_numpy(), found["rank"].to_numpy(), MOST_PLACES)]
    points, spread = points_of(found).astype(np.float32), found["spread_m"].to_numpy().astype(np.float32)
    # A landmark's fame is a rough grade, and is not comparable with a town's.
    landmark = pl.col("kind") == "landmark"
    known = found.select(
        named=pl.lit(1.0),
        chance="chance",
        fame=pl.when(landmark).then(0).otherwise((pl.col("fame").log(10) - 6) / 2),
        size=(pl.col("spread_m").clip(1_000) / 10_000).log() / 2,
        area=pl.col("kind").is_in(["country", "region", "district"]) & ~pl.col("seat"),
        seat="seat",
        sure=(pl.col("chance") / (1.01 - pl.col("chance"))).log() / 3,
        agreement=pl.col("agreement").log().clip(-5, 7) / 5,
        narrowed="narrowed",
    )
    run = found["run"].to_numpy().astype(np.int64)
    nothing_learned = np.zeros((len(found), _LEARNED), np.float32)
    features = [
        known.cast(pl.Float32).to_numpy(),
        nothing_learned,
        _surroundings(background, points),
        _writing(corpus, run),
    ]
    within = RADII_M**2 / (RADII_M**2 + spread[:, None] ** 2)
    return Hypotheses(
        row=found["row"].to_numpy(),
        run=run,
        points=points,
        anchor=np.full(len(found), -1, np.int32),
        named=np.ones(len(found), bool),
        generic=np.zeros(len(found), bool),
        odds=(found["likely"] / (1.05 - found["likely"])).cast(pl.Float32).to_numpy(),
        spread_m=spread,
        chances=(0.85 * found["likely"].to_numpy()[:, None] * within).astype(np.float32),
        features=np.hstack(features),
    )


def without_stop_words(learned: Hypotheses, named: Hypotheses) -> Hypotheses:
    """In a collection from one region every word points there. "Sunset" must not outweigh "Lisboa" on those grounds."""
    sure = np.flatnonzero(named.odds > _SURE_ODDS)
    if not len(sure):
        return learned
    best = sure[np.searchsorted(named.row[sure], learned.row).clip(max=len(sure) - 1)]
    far = (
        metres_between(learned.points.astype(np.float64), named.points[best].astype(np.float64))
        > _FAR_M + 3 * named.spread_m[best]
    )
    return learned[np.flatnonzero(~(learned.generic & far & (named.row[best] == learned.row)))]


def _given_the_collection(mentioned: pl.DataFrame, background: Background) -> pl.DataFrame:
    """Where everyone stays in one region, a name from far outside it is more often a coincidence: a Cadillac."""
    nearby = background.around(points_of(mentioned).astype(np.float32))[:, 3]
    chance, expected = pl.col("chance"), pl.col("expected")
    found = mentioned.with_columns(
        expected=mentioned["chance"] * (30 * nearby + 10 * background.novelty).clip(_LEAST_EXPECTED, 1)
    )
    return found.with_columns(chance=expected / (expected.sum().over("run") + 1 - chance.sum().over("run")))


def _surroundings(background: Background, points: Matrix) -> Matrix:
    shares = np.log(background.around(points) + 0.2 / (background.authors + 1) ** 1.2 + 1e-5) / 6 + 1
    return np.hstack([shares, np.full((len(points), 1), np.log1p(background.authors) / 5)], dtype=np.float32)


def _writing(corpus: Corpus, run: Rows) -> Matrix:
    """How common its rarest word is, whether that is in the dictionary, how long it is, and whether it is a tag."""
    head, tail = (corpus.runs[end].to_numpy()[run] for end in ("head", "tail"))
    words, usual, plain = corpus.words, corpus.usage["usual"].to_numpy(), corpus.usage["plain"].to_numpy()
    columns = [
        np.log1p(3 * np.minimum(usual[head], usual[tail])) / 4,
        plain[head] & plain[tail],
        np.log((words.last[tail] - words.first[head]) / 8),
        corpus.texts["field"].to_numpy()[words.text[head]] == TAGS,
    ]
    return np.stack(columns, axis=1, dtype=np.float32)
