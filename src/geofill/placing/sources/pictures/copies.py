"""Recognises copies and edits of located pictures."""

import numpy as np

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import squared_metres
from geofill.placing.search import Matches
from geofill.placing.sources.pictures.gallery import Gallery
from geofill.placing.sources.pictures.matching import Reference

_TOKEN_LIKENESS, _VECTOR_LIKENESS = 0.45, 0.995
_SHORTEST_VECTOR = 32  # shorter ones coincide by chance
# How well the patches must lie in order. Near the lower end, two takes of a distant view can pass for one.
_IN_ORDER, _SPREADS_M = (0.27, 0.35), (100, 8)
_VERIFIED = 4
_AGREE_M = 100


def find_copies(gallery: Gallery, queries: Rows, reference: Reference, best: Matches) -> tuple[Rows, Rows, Floats]:
    """The places in `queries` of the copies, the rows of their originals, and a spread for each.

    A picture that is located in several places, such as a sticker or a placeholder, is the original of nothing.
    """
    if gallery.has_patches:
        measures = gallery.verify(queries, np.append(reference.entries, -1)[best.rows[:, :_VERIFIED]])
        sameness = measures[..., 2] * (measures[..., 0] > _TOKEN_LIKENESS)
    else:
        sameness = (best.scores > _VECTOR_LIKENESS) * np.float32(gallery.vectors.shape[1] >= _SHORTEST_VECTOR)
    at = np.flatnonzero(sameness.max(axis=1) > _IN_ORDER[0])
    sameness, found = sameness[at], best.rows[at, : sameness.shape[1]]
    originals, greatest = found[np.arange(len(at)), sameness.argmax(axis=1)], sameness.max(axis=1)
    apart = squared_metres(reference.photos.points[originals, None], reference.photos.points[found])[:, 0]
    agreed = ~((sameness > 0.75 * greatest[:, None]) & (apart > _AGREE_M**2)).any(axis=1)
    return at[agreed], reference.photos.rows[originals[agreed]], np.interp(greatest[agreed], _IN_ORDER, _SPREADS_M)
