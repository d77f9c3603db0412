"""A clue is a spot that one word of an item points to: a peak of its use, or a place of that name."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import metres_between, points_of
from geofill.placing.sources.words.ballots import as_own
from geofill.placing.sources.words.captions import TAGS
from geofill.placing.sources.words.network import Layers, forward
from geofill.placing.sources.words.peaks import PEAKS, RADII_M, Busyness, Terms
from geofill.placing.sources.words.tokens import Passage
from geofill.placing.sources.words.votes import opens, shortened

MOST_CLUES = 14
_MOST_PLACES = 6
_SURE_ODDS = 0.5
_FAR_M = 100_000
_LEAST_EXPECTED = 0.05
_LEARNED_SPREAD_M = 2_000.0

# A clue's features: what the gazetteer knows, what was learned, how busy its surroundings are, and how it is written.
_LEARNED, _NAMED = 10, 9
_PLAIN = -3


@dataclass(frozen=True)
class Clues:
    row: Rows
    run: Rows
    """The words behind it, in the passage's runs."""
    points: Matrix
    anchor: NDArray[np.int32]
    """The located item at the spot; negative if there is none."""
    named: NDArray[np.bool_]
    """It comes from the gazetteer."""
    commonplace: NDArray[np.bool_]
    """It is a dictionary word, used no more in this region than the collection's other words are."""
    odds: Matrix
    spread_m: Matrix
    """A first guess at its odds and its spread, which the item's other clues then correct."""
    chances: Matrix
    """That the item lies within each of `RADII_M`, on this clue alone."""
    features: Matrix

    def __getitem__(self, index: Rows | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    def beside(self, other: Self) -> Self:
        return type(self)(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))


def strongest(rows: Rows, strength: Matrix, count: int) -> Rows:
    """The entries that are among their row's `count` strongest, by row and then strongest first."""
    order = np.argsort(rows - strength / (strength.max(initial=0) + 1.0).astype(np.float64), kind="stable")
    starts = np.flatnonzero(opens(rows[order]))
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


def peak_features(passage: Passage, found: pl.DataFrame, terms: Terms, busyness: Busyness) -> tuple[Rows, Rows, Matrix]:
    """For every peak of the terms `found`: which of them it belongs to, which peak it is, and what is known of it."""
    term = found["term"].to_numpy()
    which, peak = np.nonzero(terms.anchors[term] > -2)
    term, voters = term[which], terms.voters[term[which]]
    _, first, back = np.unique(term * PEAKS + peak, return_index=True, return_inverse=True)
    features = np.empty((len(term), _LEARNED + 9), np.float32)
    features[:, :5] = np.sqrt(terms.shares[term, peak])
    features[:, 5] = np.log(voters) / 3
    features[:, 6] = 1 / voters
    features[:, 7] = np.log(terms.votes[term] / voters)
    features[:, 8] = found["own"].to_numpy()[which]
    features[:, 9] = np.log(found["repeats"].to_numpy())[which] / 2
    features[:, _LEARNED : _LEARNED + 5] = _surroundings(busyness, terms.points[term[first], peak[first]])[back]
    features[:, -4:] = _writing(passage, found["run"].to_numpy())[which]
    return which, peak, features


def learned_clues(passage: Passage, found: pl.DataFrame, terms: Terms, busyness: Busyness, alone: Layers) -> Clues:
    which, peak, known = peak_features(passage, found, terms, busyness)
    chances = 1 / (1 + np.exp(-forward(alone, known)[1].clip(-12, 12)))
    # A chance that the collection's own crowding explains is no news.
    crowded = np.exp(known[:, _LEARNED : _LEARNED + 4] * 6 - 6)
    news = (chances[:, :4] * (1 - 0.7 * crowded)).sum(axis=1)
    row = found["row"].to_numpy()[which]
    kept = strongest(row, news * np.float32(0.7) ** peak, MOST_CLUES)
    which, peak, term = which[kept], peak[kept], found["term"].to_numpy()[which[kept]]
    return Clues(
        row=row[kept],
        run=found["run"].to_numpy()[which].astype(np.int64),
        points=terms.points[term, peak],
        anchor=terms.anchors[term, peak],
        named=np.zeros(len(kept), bool),
        commonplace=(known[kept, _PLAIN] > 0) & (chances[kept, 3] < 3 * crowded[kept, 3]),
        odds=chances[kept, 1] / (1.02 - chances[kept, 2]),
        spread_m=np.full(len(kept), _LEARNED_SPREAD_M, np.float32),
        chances=chances[kept],
        features=np.hstack([np.zeros((len(kept), _NAMED), np.float32), known[kept]]),
    )


def named_clues(passage: Passage, mentioned: pl.DataFrame, busyness: Busyness) -> Clues:
    """Most pictures of a country or a region are taken in its largest town, so that is a clue too."""
    mentioned = _given_the_collection(mentioned, busyness)
    seats = mentioned.drop_nulls("seat_lat").filter(pl.col("narrowed") < 0.7)
    seats = seats.with_columns(lat="seat_lat", lon="seat_lon", spread_m=4_000.0, seat=True)
    found = pl.concat([mentioned.with_columns(seat=False), seats])
    chance = pl.col("chance") * pl.when("seat").then(0.25).otherwise(1.0) * (1 - 0.9 * pl.col("narrowed"))
    found = found.with_columns(likely=chance, rank=chance * (15 - pl.col("spread_m").clip(1_000, 1e6).log()))
    found = found[strongest(found["row"].to_numpy(), found["rank"].to_numpy(), _MOST_PLACES)]
    points, spread = points_of(found).astype(np.float32), found["spread_m"].to_numpy().astype(np.float32)
    # The fitting data names no landmarks, so a landmark passes for a town with a spread of its own.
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
        _surroundings(busyness, points),
        _writing(passage, run),
    ]
    within = RADII_M**2 / (RADII_M**2 + spread[:, None] ** 2)
    return Clues(
        row=found["row"].to_numpy(),
        run=run,
        points=points,
        anchor=np.full(len(found), -1, np.int32),
        named=np.ones(len(found), bool),
        commonplace=np.zeros(len(found), bool),
        odds=(found["likely"] / (1.05 - found["likely"])).cast(pl.Float32).to_numpy(),
        spread_m=spread,
        chances=(0.85 * found["likely"].to_numpy()[:, None] * within).astype(np.float32),
        features=np.hstack(features),
    )


def without_small_talk(learned: Clues, named: Clues) -> Clues:
    """In a collection from one region every word points there. "Sunset" must not outvote "Lisboa" on those grounds."""
    sure = np.flatnonzero(named.odds > _SURE_ODDS)
    if not len(sure):
        return learned
    best = sure[np.searchsorted(named.row[sure], learned.row).clip(max=len(sure) - 1)]
    far = (
        metres_between(learned.points.astype(np.float64), named.points[best].astype(np.float64))
        > _FAR_M + 3 * named.spread_m[best]
    )
    return learned[np.flatnonzero(~(learned.commonplace & far & (named.row[best] == learned.row)))]


def _given_the_collection(mentioned: pl.DataFrame, busyness: Busyness) -> pl.DataFrame:
    """Where everyone stays in one region, a name from far outside it is more often a coincidence: a Cadillac."""
    nearby = busyness.around(points_of(mentioned).astype(np.float32))[:, -1]
    chance, expected = pl.col("chance"), pl.col("expected")
    found = mentioned.with_columns(
        expected=mentioned["chance"] * (30 * nearby + 10 * busyness.roaming).clip(_LEAST_EXPECTED, 1)
    )
    return found.with_columns(chance=expected / (expected.sum().over("run") + 1 - chance.sum().over("run")))


def _surroundings(busyness: Busyness, points: Matrix) -> Matrix:
    shares = np.log(busyness.around(points) + 0.2 / (busyness.voters + 1) ** 1.2 + 1e-5) / 6 + 1
    return np.hstack([shares, np.full((len(points), 1), np.log1p(busyness.voters) / 5)], dtype=np.float32)


def _writing(passage: Passage, run: Rows) -> Matrix:
    """How common its rarest word is, whether that is in the dictionary, how long it is, and whether it is a tag."""
    head, tail = (passage.runs[end].to_numpy()[run] for end in ("head", "tail"))
    words, usual, plain = passage.words, passage.usage["usual"].to_numpy(), passage.usage["plain"].to_numpy()
    columns = [
        np.log1p(3 * np.minimum(usual[head], usual[tail])) / 4,
        plain[head] & plain[tail],
        np.log((words.last[tail] - words.first[head]) / 8),
        passage.texts["field"].to_numpy()[words.text[head]] == TAGS,
    ]
    return np.stack(columns, axis=1, dtype=np.float32)
