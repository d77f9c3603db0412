"""Pools a picture's patches into one vector for searching, and matches the patches of two pictures."""

import warnings
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from geofill.core.arrays import Matrix, unit
from geofill.core.vectors import GRID

Codes = NDArray[np.int8]
"""Unit vectors times `SCALE`, of (frames, patches, features)."""
SCALE = 127

_WORDS = 32
_NEIGHBOURS = [(down, across) for down in range(3) for across in range(-2, 3) if (down, across) > (0, 0)]


class Vocabulary(NamedTuple):
    """Kinds of patch, such as sky, leaves or windows, for VLAD (Jégou, Douze, Schmid and Pérez, 2010)."""

    centres: Matrix

    @classmethod
    def fit(cls, patches: Matrix) -> Self:
        from scipy.cluster.vq import kmeans2

        with warnings.catch_warnings(action="ignore"):  # few pictures can leave a cluster empty
            return cls(kmeans2(patches, _WORDS, iter=8, minit="points", rng=0)[0].astype(np.float32))

    def pool(self, patches: Matrix) -> Matrix:
        """For each frame, how its patches of each kind differ from the usual ones."""
        members = self._members(patches)
        counts = members.sum(axis=-1, keepdims=True)
        # A kind that fills the picture counts for only a little more than a rare one.
        pooled: Matrix = unit(members @ patches - counts * self.centres) * counts**0.25
        return pooled.reshape(-1, self.centres.size)

    def _members(self, patches: Matrix) -> Matrix:
        nearest = (patches @ unit(self.centres).T).argmax(axis=-1)
        return np.asarray(nearest[..., None, :] == np.arange(_WORDS)[:, None], np.float32)


def encode(patches: Matrix) -> Codes:
    return np.asarray(np.rint(patches * SCALE), np.int8)


def compare(query: Codes, others: Codes, everyday: Codes) -> Matrix:
    """Three measures for each of `others`, from 0 to 1.

    The first counts patches that are each other's best match. The second counts only those whose neighbours are
    matched next to them too, as happens in two views of one scene and not among things that are merely alike. The
    third also discounts patches, such as sky, that match about as well in `everyday` frames of random patches.
    """
    likeness = _likeness(query, others)
    partner = likeness.argmax(axis=2)
    best = np.take_along_axis(likeness, partner[..., None], axis=2)[..., 0]
    best *= best >= np.take_along_axis(likeness.max(axis=1), partner, axis=1)
    usual = np.median(_likeness(query, everyday).max(axis=1), axis=0).clip(0, 0.95)[partner]
    strengths = np.stack([best**2, (best - usual).clip(0) / (1 - usual)]).reshape(2, -1, GRID, GRID)

    shifts = np.stack(np.divmod(partner, GRID)) - np.stack(np.divmod(np.arange(GRID * GRID), GRID))[:, None]
    shifts = shifts.astype(np.int8).reshape(strengths.shape)
    margin = ((0, 0), (0, 0), (0, 2), (2, 2))
    shifts_around, strengths_around = np.pad(shifts, margin), np.pad(strengths, margin)
    support = np.zeros_like(strengths)
    for down, across in _NEIGHBOURS:
        window = np.s_[..., down : down + GRID, 2 + across : 2 + across + GRID]
        close = np.abs(shifts_around[window] - shifts) <= 1
        support += (close[0] & close[1]) * strengths_around[window]
    in_order = (np.sqrt(strengths) * support).mean(axis=(2, 3)) / len(_NEIGHBOURS)
    return np.asarray(np.sqrt(np.column_stack([strengths[0].mean(axis=(1, 2)), *in_order])))


def _likeness(query: Codes, others: Codes) -> Matrix:
    """Of (others, their patches, the query's patches)."""
    products = others.reshape(-1, others.shape[-1]).astype(np.float32) @ (query.T.astype(np.float32) / SCALE**2)
    return np.asarray(products.reshape(len(others), -1, len(query)), np.float32)
