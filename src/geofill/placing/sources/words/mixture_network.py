"""A mixture density network: from an item's hypotheses to weighted components around them, and then a few candidates.

Items with the same number of hypotheses are handled together, as arrays of (items, hypotheses).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, FARTHEST_M
from geofill.placing.network import Layers, forward
from geofill.placing.sources.words.counts import run_starts
from geofill.placing.sources.words.hypotheses import Hypotheses
from geofill.placing.sources.words.modes import RADII_M, nearness

SCALES = np.array([0.03, 0.3, 1.5, 8], np.float32)
"""Each hypothesis gives one component for each of these multiples of its spread, which the network then corrects."""
LEAST_SPREAD_M = 15.0

_PAIRS_AT_ONCE = 100_000
_SITES = 4
_BANDS_M = np.array([150, 1_000, 6_000, 80_000], np.float32)  # a site's components merge within these bands
_MOST_CANDIDATES = 8
_FAINT = 0.002


@dataclass(frozen=True)
class Block:
    hypothesis: Rows
    squared_m: Matrix
    """Between each two of an item's hypotheses."""
    features: Matrix


def blocks(hypotheses: Hypotheses) -> Iterator[Block]:
    """`hypotheses` are sorted by row."""
    starts = np.flatnonzero(run_starts(hypotheses.row))
    sizes = np.diff(starts, append=len(hypotheses.row))
    for size in np.unique(sizes).tolist():
        alike = starts[sizes == size]
        for part in np.array_split(alike, 1 + len(alike) * size**2 // _PAIRS_AT_ONCE):
            hypothesis = part[:, None] + np.arange(size)
            axes = hypotheses.points[hypothesis].transpose(2, 0, 1) * np.float32(EARTH_RADIUS_M)
            squared = np.asarray(sum((axis[:, :, None] - axis[:, None, :]) ** 2 for axis in axes))
            features = np.concatenate(
                [hypotheses.features[hypothesis], *_interactions(hypotheses, hypothesis, squared)], axis=2
            )
            yield Block(hypothesis, squared, features)


def _interactions(hypotheses: Hypotheses, hypothesis: Rows, squared: Matrix) -> Iterator[Matrix]:
    """Features of each hypothesis: how much the item's other words agree and disagree with it, at each radius."""
    chances, named, run = (
        hypotheses.chances[hypothesis],
        hypotheses.named[hypothesis][:, :, None],
        hypotheses.run[hypothesis],
    )
    yield np.sqrt(chances)
    others = (run[:, :, None] != run[:, None, :]) | (named != named.transpose(0, 2, 1))
    evidence = -np.log1p(-0.97 * chances)
    for step, radius in enumerate(RADII_M.tolist()):
        support = np.concatenate([evidence[:, :, step, None] * ~named, evidence[:, :, step, None] * named], axis=2)
        near = nearness(squared, radius)
        yield np.log1p(2 * (near * others) @ support)
        if step:
            yield np.log1p(2 * (1 - near) ** 2 @ support)
    # Inside a named area, and the other way round: a finer hypothesis lies inside this one.
    spread = hypotheses.spread_m[hypothesis]
    inside = nearness(squared, 3 * spread[:, None, :]) * others
    sure = evidence[:, :, -1:] * named
    yield np.log1p(np.concatenate([inside @ sure, (others - inside) @ sure], axis=2))
    yield np.log1p(inside.transpose(0, 2, 1) @ evidence[:, :, 2:3])
    yield np.full((*hypothesis.shape, 1), np.log(hypothesis.shape[1]) / 2, np.float32)


def components(output: Matrix, odds: Matrix, spread_m: Matrix) -> tuple[Matrix, Matrix]:
    """Weights and spreads of (items, hypotheses, `SCALES`) from the network's output. "No idea" has the logit 0."""
    odds = odds[..., None] * np.exp(output[..., : len(SCALES)].clip(-30, 30))
    spreads = spread_m[..., None] * SCALES * np.exp(output[..., len(SCALES) :].clip(-7, 7))
    return odds / (1 + odds.sum(axis=(1, 2), keepdims=True)), spreads + np.float32(LEAST_SPREAD_M)


def log_errors(squared_m: Matrix, weight: Matrix, spread_m: Matrix) -> Matrix:
    """(items, hypothesis as the answer, hypothesis as the truth): the expected log error, times the chance."""
    terms = (weight[:, None, :, n] * np.log(squared_m + spread_m[:, None, :, n] ** 2) for n in range(len(SCALES)))
    return np.asarray(sum(terms) / 2)


@dataclass(frozen=True)
class Mixtures:
    block: Block
    weight: Matrix
    spread_m: Matrix
    logs: Matrix
    """See `log_errors`."""

    @classmethod
    def of(cls, block: Block, hypotheses: Hypotheses, network: Layers) -> Mixtures:
        output = forward(network, block.features)
        weight, spread = components(output, hypotheses.odds[block.hypothesis], hypotheses.spread_m[block.hypothesis])
        return cls(block, weight, spread, log_errors(block.squared_m, weight, spread))

    def ranking(self) -> pl.DataFrame:
        """`hypothesis` and `score`: 1 for certainly at the spot, 0 for no better than anywhere on Earth."""
        near, far = np.log(LEAST_SPREAD_M), np.log(FARTHEST_M)
        score = (self.weight.sum(axis=(1, 2))[:, None] * far - self.logs.sum(axis=2)) / (far - near)
        return pl.DataFrame({"hypothesis": self.block.hypothesis.ravel(), "score": score.ravel().clip(0, 1)})

    def candidates(self) -> pl.DataFrame:
        """`hypothesis`, `weight` and `spread_m`. Each component moves to one of a few sites, and widens by that far."""
        count, items = len(self.logs), np.arange(len(self.logs))[:, None]
        sites = self._sites()
        squared = self.block.squared_m[items, sites][..., None] + self.spread_m[:, None] ** 2
        # A wide component is as much at home at the first site as at its own.
        site = (squared * np.float32(2) ** np.arange(_SITES).clip(max=1)[:, None, None]).argmin(axis=1)
        spread = np.sqrt(np.take_along_axis(squared, site[:, None], axis=1)[:, 0])
        bands = len(_BANDS_M) + 1
        slot = ((items[..., None] * _SITES + site) * bands + np.searchsorted(_BANDS_M, spread)).ravel()
        weight, logs = (
            np.bincount(slot, values.ravel(), count * _SITES * bands).reshape(count, -1)
            for values in (self.weight, self.weight * np.log(spread))
        )
        kept = weight > np.maximum(np.sort(weight, axis=1)[:, -_MOST_CANDIDATES - 1, None], _FAINT)
        item, slot = np.nonzero(kept)
        # What is cut off is mostly near what is kept, and must not turn into "anywhere".
        whole = weight.sum(axis=1)[item] / (weight * kept).sum(axis=1)[item]
        return pl.DataFrame(
            {
                "hypothesis": self.block.hypothesis[item, sites[item, slot // bands]],
                "weight": weight[item, slot] * whole,
                "spread_m": np.exp(logs[item, slot] / weight[item, slot]),
            }
        )

    def _sites(self) -> Rows:
        """The best answer first, then in turn the hypothesis that best covers what the earlier ones miss."""
        items, sites, covered = np.arange(len(self.logs)), [], np.full_like(self.logs[:, 0], np.inf)
        ones = np.ones(self.logs.shape[2], np.float32)
        for _ in range(_SITES):
            sites.append((np.minimum(self.logs, covered[:, None]) @ ones).argmin(axis=1))
            covered = np.minimum(covered, self.logs[items, sites[-1]])
        return np.stack(sites, axis=1)
