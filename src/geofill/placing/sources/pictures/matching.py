"""Retrieves each query's look-alikes, verifies them, and measures what speaks for and against each."""

from dataclasses import dataclass

import numpy as np

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.core.geo import squared_metres
from geofill.placing.search import Matches, nearest, nearest_roughly
from geofill.placing.sources.pictures.gallery import Gallery
from geofill.placing.sources.pictures.scope import Photos, Scope

_RIVALS = 10
_MOST_RIVAL_PAIRS = 2 * 10**8
_EXACT_PRODUCTS = 10**11  # a second or two of multiplying
_MOST_IN_REACH = 10_000
_COUNTED = 500
_ELSEWHERE_M, _SAME_PLACE_M = 400, 60
_BLOCK = 1024


@dataclass(frozen=True)
class Reference:
    """The located entries of a gallery, in shuffled order, so that the first few are a sample."""

    entries: Rows
    photos: Photos
    vectors: Matrix

    def search(self, queries: Matrix, scope: Scope, depth: int) -> tuple[Matches, Floats]:
        """The best matches that the scope allows, and about how many pictures it allows."""
        found = Matches(np.full((len(queries), depth), -1), np.full((len(queries), depth), np.nan, np.float32))
        counts = np.zeros(len(queries))
        for block, about in scope.blocks(self.photos):
            if len(about):
                some = scope[block]
                searched = about[:_MOST_IN_REACH] if np.isfinite(some.reach_m[0]) else slice(None)
                matches = self._nearest(queries[block], some, searched, depth)
                found.rows[block], found.scores[block] = np.append(about, -1)[matches.rows], matches.scores
                sample = self.photos[about[:: len(about) // _COUNTED + 1]]
                for start in range(0, len(block), _BLOCK):
                    part = block[start : start + _BLOCK]
                    counts[part] = scope[part].allows(sample).mean(axis=1) * len(about)
        return found, counts

    def anywhere(self, queries: Matrix, scope: Scope, found: Matches) -> Matches:
        """The best few regardless of reach; among a sample, where there are very many."""
        rivals = Matches(found.rows[:, :_RIVALS].copy(), found.scores[:, :_RIVALS].copy())
        if (bounded := np.isfinite(scope.reach_m)).any():
            some = scope[bounded]
            free = Scope(some.photos, np.full(bounded.sum(), np.inf), np.zeros(bounded.sum()))
            sample = slice(max(_MOST_RIVAL_PAIRS // int(bounded.sum()), 2000))
            rivals.rows[bounded], rivals.scores[bounded] = self._nearest(queries[bounded], free, sample, _RIVALS)
        return rivals

    def _nearest(self, queries: Matrix, scope: Scope, searched: Rows | slice, depth: int) -> Matches:
        photos, vectors = self.photos[searched], self.vectors[searched]
        search = nearest_roughly if len(queries) * vectors.size > _EXACT_PRODUCTS else nearest
        return search(queries, vectors, depth, allowed=lambda q, r: scope[q].allows(photos[r]))


def features_of(
    gallery: Gallery, queries: Rows, reference: Reference, found: Matches, rivals: Matches, support: Matrix
) -> tuple[Matrix, Matrix]:
    """The (queries, matches, features), each scaled to vary by about 1, and how far each match stands out."""
    matches = np.append(reference.entries, -1)[found.rows]
    verified, standing_out = gallery.verify(queries, matches), gallery.standing_out(queries, matches)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(queries), _BLOCK)]
    features = np.concatenate(
        [
            _features(
                reference.photos.points,
                Matches(found.rows[block], found.scores[block] / gallery.deviation),
                Matches(rivals.rows[block], rivals.scores[block] / gallery.deviation),
                verified[block],
                support[block],
                standing_out[block],
            )
            for block in blocks
        ]
    )
    return features, standing_out


def _features(
    points: Floats, found: Matches, rivals: Matches, verified: Matrix, support: Matrix, standing_out: Matrix
) -> Matrix:
    present, likeness = found.rows >= 0, np.nan_to_num(found.scores).clip(0)
    apart = squared_metres(points[found.rows], points[found.rows])
    # A picture that also looks like one from elsewhere shows something common: a dog, a door, a plate of food.
    elsewhere = squared_metres(points[found.rows], points[rivals.rows]) > _ELSEWHERE_M**2
    rival_likeness = np.nan_to_num(rivals.scores).clip(0)
    least = np.minimum(rival_likeness[:, -1], 3)[:, None]
    rival = np.maximum((elsewhere * rival_likeness[:, None, :]).max(axis=2), np.maximum(least, 2))
    # The share of the list's other pictures, the better ones counting more, that are from the same place.
    votes = present / np.sqrt(np.arange(1, present.shape[1] + 1, dtype=np.float32))
    agreeing = ((_SAME_PLACE_M**2 / (_SAME_PLACE_M**2 + apart)) @ votes[:, :, None])[:, :, 0] - votes
    columns = [np.ones_like(rival), (likeness - 4) / 2, (rival - 4) / 2, np.sqrt(agreeing.clip(0))]
    columns += [np.log(support), standing_out * 8]
    # Very alike, and yet as like a picture from elsewhere: a common motif.
    columns.append((rival / np.maximum(likeness, rival)) ** 4 * (likeness - 4).clip(0))
    if verified.shape[2]:
        _, mutual, _, unusual = verified.transpose(2, 0, 1)
        columns += [mutual * 15 - 5, unusual * 15 - 1]
        # Very alike, and yet the patches do not line up: the same kind of thing.
        columns.append((likeness / 2 - 3).clip(0) * (2.5 - unusual * 15).clip(0))
    return np.stack(columns, axis=2).astype(np.float32)
