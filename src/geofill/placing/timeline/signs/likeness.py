"""Pictures that two people take together look alike."""

from functools import cached_property

import numpy as np

from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.core.vectors import Feature
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.probes import spread
from geofill.placing.timeline.signs.habits import Looks
from geofill.placing.timeline.signs.rhythm import AT_ONCE_S

_TILE = 64  # a likeness is judged against this many of the companion's pictures from the same time
_SAME_PLACE, _SAME_SUBJECT = 1.2, 2.5  # how sharply the odds of each rise with likeness
_NEIGHBOURS = np.arange(-3, 3)
_SCENERY, _SCENERY_S = 10, 7200  # the neighbours, on either side, that show the same scenery
_SURE = 0.95
_LASTING_S = np.geomspace(30, 10_000, 12)
_USUALLY_LASTING_S = 400
_FRESH_AFTER_S, _SHARED_BY = 120, 1.5
_TILES_TO_LEARN_FROM = 6
_MATCH_ODDS, _MATCH_WITHIN_S = 3, 1800


class Pictures:
    """The vectors that have been asked for so far. What is only cached does not count, so a rerun gives the same."""

    def __init__(self, collection: Collection, settings: Settings) -> None:
        self._collection, self._wanted = collection, "pictures" not in settings.without

    @cached_property
    def _feature(self) -> Feature:
        vectors = self._collection.vectors
        return "cedd" if not vectors.possible("embedding").any() else "embedding"

    @cached_property
    def possible(self) -> Mask:
        if not self._wanted:
            return np.zeros(len(self._collection.items), bool)
        return self._collection.vectors.possible(self._feature).copy()

    @cached_property
    def known(self) -> Mask:
        """The rows whose vector has been asked for, or was supplied."""
        items = self._collection.items
        supplied = items[self._feature].is_not_null() if self._feature in items.columns else items["path"].is_null()
        return np.asarray(self.possible & supplied.to_numpy())

    def describe(self, rows: Rows) -> int:
        """Returns how many pictures that took."""
        new = np.unique(rows[self.possible[rows] & ~self.known[rows]])
        if len(new):
            self.known[new] = np.isfinite(self.vectors(new)).all(axis=1)
            self.possible[new] = self.known[new]
        return len(new)

    def vectors(self, rows: Rows) -> Matrix:
        return self._collection.vectors.get(self._feature, rows)


class Likeness:
    """How much each of some probes looks like each of a companion's pictures, as odds that average 1."""

    def __init__(self, pictures: Pictures, probes: Rows, taken: Floats, anchors: Rows, times: Floats) -> None:
        """From the rows and times of the probes and of the companion's pictures, each in order of time."""
        self._pictures = pictures
        self._seen, shown = pictures.known[probes], pictures.known[anchors]
        self.rows, self.times = anchors[shown], times[shown]
        self.usable = bool(self._seen.any()) and len(self.rows) > 1
        if self.usable:
            vectors = _unit(pictures.vectors(probes[self._seen]))
            self._centre = vectors.sum(axis=0) / (len(vectors) + 4)
            self._probes = _unit(vectors - self._centre)
            self._details = _details(self._probes, taken[self._seen])
            tiles = max(1, round(len(self.rows) / _TILE))
            self._edges = np.linspace(0, len(self.rows), tiles + 1).astype(np.int64)
            self._filled = np.zeros(tiles, bool)
            self._odds = np.empty((2, len(self.rows), len(vectors)), np.float32)
            self._column = np.cumsum(self._seen) - 1

    def looks(self, probes: Rows, times: Floats, pause: Floats) -> Looks:
        """For these probes of the list, if they were taken at `times`, which has them in its last axis."""
        (nearby, prompted, unshared), seen = np.ones((3, *times.shape)), self._seen[probes]
        if self.usable and seen.any():
            _, gaps, (place, subject) = self._around(probes[seen], times[..., seen])
            lasts = _SURE / (1 + gaps / self.lasting_s)
            nearby[..., seen] += lasts.max(axis=0) * (_mean(place, lasts**2) - 1)
            prompted[..., seen] += lasts.max(axis=0) * (_mean(subject, 1 / (gaps + AT_ONCE_S)) - 1)
            # Far from the companion's pictures, many probes are compared with the same one.
            unshared[..., seen] = np.minimum(_SHARED_BY * pause[seen] / (gaps.min(axis=0) + 1), 1)
        # A picture of the scene that the last one showed is not new evidence.
        return Looks(nearby, prompted, np.minimum(unshared, (pause / max(self.lasting_s, _FRESH_AFTER_S)) ** 0.4))

    def matches(self, times: Floats) -> tuple[Rows, Floats]:
        """For each probe, the row of a look-alike from about that time or -1, and the odds of it."""
        rows, strength = np.full(len(times), -1), np.zeros(len(times))
        if self.usable:
            near, gaps, odds = self._around(np.flatnonzero(self._seen), times[self._seen])
            near, odds = near.T, (odds[0] * (gaps <= _MATCH_WITHIN_S)).T
            best = self.rows[np.take_along_axis(near, odds.argmax(axis=1)[:, None], axis=1)[:, 0]]
            strength[self._seen] = odds.max(axis=1)
            rows[self._seen] = np.where(odds.max(axis=1) >= _MATCH_ODDS, best, -1)
        return rows, strength

    def look_alikes(self, probes: Rows, start: float, end: float, each: int) -> tuple[Rows, Floats, Floats]:
        """Probes, the times of their closest look-alikes between `start` and `end`, and a weight for each."""
        probes = probes[self._seen[probes]]
        first, last = np.searchsorted(self.times, [start, end])
        if not self.usable or last - first < 2:
            return probes[:0], np.zeros(0), np.zeros(0)
        similarity = _similarity(self._probes, self._anchors(slice(first, last)))[self._column[probes]]
        each = min(each, last - first)
        best = np.argpartition(-similarity, each - 1, axis=1)[:, :each]
        standing = np.take_along_axis(similarity, best, axis=1) / (similarity.std(axis=1, keepdims=True) + 1e-4)
        return np.repeat(probes, each), self.times[first + best].ravel(), np.maximum(standing, 0).ravel() ** 2

    def vectors_near(self, probes: Rows, times: Floats) -> tuple[Rows, Matrix, Floats, Matrix] | None:
        """Which of these probes have vectors, those, and the times and vectors of the pictures near them."""
        seen = np.flatnonzero(self._seen[probes])
        if not self.usable or not len(seen):
            return None
        near = np.unique(
            np.add.outer(_NEIGHBOURS, np.searchsorted(self.times, times[seen])).clip(0, len(self.times) - 1)
        )
        return seen, self._probes[self._column[probes[seen]]], self.times[near], self._anchors(near)

    def _around(self, probes: Rows, times: Floats) -> tuple[Rows, Floats, Matrix]:
        wanted = np.add.outer(_NEIGHBOURS, np.searchsorted(self.times, times))
        near = wanted.clip(0, len(self.times) - 1)
        touched = np.zeros(len(self.times), bool)
        touched[near] = True
        for tile in np.flatnonzero(np.logical_or.reduceat(touched, self._edges[:-1]) & ~self._filled):
            part = self._tile(tile)
            similarity = _similarity(self._details, _details(self._anchors(part), self.times[part]))
            self._odds[:, part] = [_as_odds(similarity, rise).T for rise in (_SAME_PLACE, _SAME_SUBJECT)]
            self._filled[tile] = True
        gaps = np.where(near == wanted, np.abs(self.times[near] - times), np.inf)
        return near, gaps, self._odds[:, near, self._column[probes]]

    def _tile(self, tile: int | np.integer) -> slice:
        return slice(self._edges[tile], self._edges[tile + 1])

    def _anchors(self, part: slice | Rows) -> Matrix:
        return _unit(_unit(self._pictures.vectors(self.rows[part])) - self._centre)

    @cached_property
    def lasting_s(self) -> float:
        """How long a scene stays recognisable in these vectors, learned from the companion's own pictures."""
        fit = -2 * np.abs(np.log(_LASTING_S / _USUALLY_LASTING_S))
        for tile in spread(np.flatnonzero(self._filled), _TILES_TO_LEARN_FROM) if self.usable else ():
            part = self._tile(tile)
            vectors = self._anchors(part)
            similarity = _similarity(vectors, vectors)
            count = len(similarity)
            others = _as_odds(similarity[~np.eye(count, dtype=bool)].reshape(count, count - 1), _SAME_PLACE)
            odds, gaps = np.diagonal(others), np.diff(self.times[part])
            fit += np.log1p(_SURE / (1 + gaps / _LASTING_S[:, None]) * (odds - 1)).sum(axis=1)
        return float(_LASTING_S[fit.argmax()])


def _similarity(ours: Matrix, theirs: Matrix) -> Matrix:
    similarity = ours @ theirs.T
    # Some pictures look a little like everything.
    return np.asarray(similarity - similarity.sum(axis=0) / (len(ours) + 10))


def _details(vectors: Matrix, times: Floats) -> Matrix:
    """What sets each picture apart from its neighbours. Any two hours on a beach look alike, but not shot for shot."""
    place = np.arange(len(times))
    apart = np.abs(place[:, None] - place)
    around = ((apart > 0) & (apart <= _SCENERY) & (np.abs(times[:, None] - times) < _SCENERY_S)).astype(np.float32)
    return _unit(vectors - around @ vectors / (around.sum(axis=1, keepdims=True) + 2))


def _mean(values: Matrix, weights: Floats) -> Floats:
    return np.asarray((values * weights).sum(axis=0) / weights.sum(axis=0))


def _as_odds(similarity: Matrix, rise: float) -> Matrix:
    """Only how far a similarity stands out in its row counts, so vectors of any kind and scale will do."""
    standing = (similarity - similarity.mean(axis=1, keepdims=True)) / (similarity.std(axis=1, keepdims=True) + 1e-4)
    odds = np.exp(rise * standing)
    return np.asarray(odds / odds.mean(axis=1, keepdims=True))


def _unit(vectors: Matrix) -> Matrix:
    vectors = np.nan_to_num(vectors)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))
