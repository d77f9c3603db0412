"""Weighs an item's clues against each other, and sums them up in a few candidates.

Items with the same number of clues are handled together, as arrays of (items, clues).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, FARTHEST_M
from geofill.placing.sources.words.clues import Clues
from geofill.placing.sources.words.network import Layers, forward
from geofill.placing.sources.words.peaks import RADII_M, nearness
from geofill.placing.sources.words.votes import opens

BUMP_SCALES = np.array([0.2, 1, 8], np.float32)
"""Each clue gives three bumps, which start from these multiples of its spread."""
LEAST_SPREAD_M = 15.0

_PAIRS_AT_ONCE = 100_000
_SITES = 4
_BANDS_M = np.array([250, 4_000, 80_000], np.float32)  # a site's bumps merge within these bands of spread
_MOST_CANDIDATES = 8
_FAINT = 0.003


@dataclass(frozen=True)
class Block:
    clue: Rows
    squared_m: Matrix
    """Between each two of an item's clues."""
    features: Matrix


def blocks(clues: Clues) -> Iterator[Block]:
    """`clues` are sorted by row."""
    starts = np.flatnonzero(opens(clues.row))
    sizes = np.diff(starts, append=len(clues.row))
    for size in np.unique(sizes).tolist():
        alike = starts[sizes == size]
        for part in np.array_split(alike, 1 + len(alike) * size**2 // _PAIRS_AT_ONCE):
            clue = part[:, None] + np.arange(size)
            axes = clues.points[clue].transpose(2, 0, 1) * np.float32(EARTH_RADIUS_M)
            squared = np.asarray(sum((axis[:, :, None] - axis[:, None, :]) ** 2 for axis in axes))
            features = np.concatenate([clues.features[clue], *_company(clues, clue, squared)], axis=2)
            yield Block(clue, squared, features)


def _company(clues: Clues, clue: Rows, squared: Matrix) -> Iterator[Matrix]:
    """What the item's other words say for and against each clue."""
    chances, named, run = clues.chances[clue], clues.named[clue][:, :, None], clues.run[clue]
    yield np.sqrt(chances)
    others = (run[:, :, None] != run[:, None, :]) | (named != named.transpose(0, 2, 1))
    force = -np.log1p(-0.97 * chances)
    for step, radius in enumerate(RADII_M):
        voices = np.concatenate([force[:, :, step, None] * ~named, force[:, :, step, None] * named], axis=2)
        near = nearness(squared, radius)
        yield np.log1p(2 * (near * others) @ voices)
        if step:
            yield np.log1p(2 * (1 - near) ** 2 @ voices)
    # Inside a named area, and the other way round: a finer clue lies inside this one.
    spread = clues.spread_m[clue]
    inside = nearness(squared, 3 * spread[:, None, :]) * others
    sure = force[:, :, -1:] * named
    yield np.log1p(np.concatenate([inside @ sure, (others - inside) @ sure], axis=2))
    yield np.log1p(inside.transpose(0, 2, 1) @ force[:, :, 2:3])
    yield np.full((*clue.shape, 1), np.log(clue.shape[1]) / 2, np.float32)


def bumps(output: Matrix, odds: Matrix, spread_m: Matrix) -> tuple[Matrix, Matrix]:
    """Weights and spreads of (items, clues, bumps) from the network's output. "No idea" has the logit 0."""
    odds = odds[..., None] * np.exp(output[..., :3].clip(-30, 30))
    spreads = spread_m[..., None] * BUMP_SCALES * np.exp(output[..., 3:].clip(-7, 7))
    return odds / (1 + odds.sum(axis=(1, 2), keepdims=True)), spreads + np.float32(LEAST_SPREAD_M)


@dataclass(frozen=True)
class Weighed:
    block: Block
    weight: Matrix
    spread_m: Matrix
    logs: Matrix
    """(items, clue as the answer, clue as the truth): the expected logarithm of the error, times the chance."""

    @classmethod
    def of(cls, block: Block, clues: Clues, together: Layers) -> Weighed:
        output = forward(together, block.features.reshape(block.clue.size, -1))[1].reshape(*block.clue.shape, -1)
        weight, spread = bumps(output, clues.odds[block.clue], clues.spread_m[block.clue])
        logs = sum(weight[:, None, :, n] * np.log(block.squared_m + spread[:, None, :, n] ** 2) for n in range(3)) / 2
        return cls(block, weight, spread, np.asarray(logs))

    def ranking(self) -> pl.DataFrame:
        """`clue` and `score`: 1 for certainly at the spot, 0 for no better than anywhere on Earth."""
        near, far = np.log(LEAST_SPREAD_M), np.log(FARTHEST_M)
        score = (self.weight.sum(axis=(1, 2))[:, None] * far - self.logs.sum(axis=2)) / (far - near)
        return pl.DataFrame({"clue": self.block.clue.ravel(), "score": score.ravel().clip(0, 1)})

    def candidates(self) -> pl.DataFrame:
        """`clue`, `weight` and `spread_m`. Every bump moves to one of a few sites, and grows by the way there."""
        count, items = len(self.logs), np.arange(len(self.logs))[:, None]
        sites = self._sites()
        squared = self.block.squared_m[items, sites][..., None] + self.spread_m[:, None] ** 2
        # A wide bump is as much at home at the first site as at its own.
        site = (squared * np.float32(2) ** np.arange(_SITES).clip(max=1)[:, None, None]).argmin(axis=1)
        spread = np.sqrt(np.take_along_axis(squared, site[:, None], axis=1)[:, 0])
        bands = len(_BANDS_M) + 1
        slot = ((items[..., None] * _SITES + site) * bands + np.searchsorted(_BANDS_M, spread)).ravel()
        weight, logs = (
            np.bincount(slot, values.ravel(), count * _SITES * bands).reshape(count, -1)
            for values in (self.weight, self.weight * np.log(spread))
        )
        least = np.maximum(np.sort(weight, axis=1)[:, -_MOST_CANDIDATES - 1, None], _FAINT)
        item, slot = np.nonzero(weight > least)
        return pl.DataFrame(
            {
                "clue": self.block.clue[item, sites[item, slot // bands]],
                "weight": weight[item, slot],
                "spread_m": np.exp(logs[item, slot] / weight[item, slot]),
            }
        )

    def _sites(self) -> Rows:
        """The best answer first, then in turn the clue that best covers what the earlier ones miss."""
        items, sites, covered = np.arange(len(self.logs)), [], np.full_like(self.logs[:, 0], np.inf)
        ones = np.ones(self.logs.shape[2], np.float32)
        for _ in range(_SITES):
            sites.append((np.minimum(self.logs, covered[:, None]) @ ones).argmin(axis=1))
            covered = np.minimum(covered, self.logs[items, sites[-1]])
        return np.stack(sites, axis=1)
