"""Runs the model over some episodes, a block at a time, and draws samples from each one's posterior."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts
from geofill.placing.timeline.clocks.companions import Companions
from geofill.placing.timeline.clocks.error_changes import ErrorChanges
from geofill.placing.timeline.clocks.evidence import Evidence, weigh
from geofill.placing.timeline.clocks.grid import Grid
from geofill.placing.timeline.clocks.hmm import Relations, filter_forward, smooth_backward
from geofill.placing.timeline.clocks.pictures import Pictures

_SAMPLES, _NEGLIGIBLE = 100, 1e-3
_APART_ALL_DAY = 2
_BLOCK_STATES, _SMALLEST_BLOCK, _LARGEST_BLOCK = 5_000_000, 64, 50_000


@dataclass(frozen=True)
class Samples:
    """Equally likely offsets of each episode, in ascending order: arrays of (episodes, samples)."""

    offsets_s: Floats
    together: Matrix
    """With a first axis of slots: the chance of being with that companion, given the offset."""
    related: Matrix
    """The chance of being at least in a companion's area."""

    @classmethod
    def joined(cls, parts: list[Samples], slots: int) -> Samples:
        together = [np.pad(one.together, [(0, slots - len(one.together)), (0, 0), (0, 0)]) for one in parts]
        offsets_s, related = (
            np.concatenate([getattr(one, name) for one in parts]) for name in ("offsets_s", "related")
        )
        return cls(offsets_s, np.concatenate(together, axis=1), related)


def infer(
    episodes: pl.DataFrame, bursts: Bursts, companions: Companions, grid: Grid, anchors: Anchors, pictures: Pictures
) -> Iterator[tuple[slice, Samples]]:
    """Fixed-lag smoothing: a block sees everything before it, and a quarter of its length ahead.

    `bursts.episode` counts the rows of `episodes`. A grid of several cells takes just one chain.
    """
    relations = Relations.of(companions)
    size = int(np.clip(_BLOCK_STATES // (len(grid) * len(relations.slot)), _SMALLEST_BLOCK, _LARGEST_BLOCK))
    outing, reset, pause = (episodes[name].to_numpy() for name in ("outing", "reset", "pause"))
    east = episodes["east"].to_numpy() - companions.rezone_s[:, 0]
    zone_change_s = np.diff(east, prepend=east[0]) * episodes["floating"].to_numpy()
    belief = np.full((len(relations.slot), len(grid)), 1 / len(grid), np.float32)
    for start in range(0, len(episodes), size):
        block, lead = slice(start, start + size + size // 4), min(start, 1)
        own = bursts[slice(*np.searchsorted(bursts.episode, [block.start, block.stop]))]
        own = replace(own, episode=own.episode - start)
        evidence = weigh(own, outing[block], reset[block], companions[block], grid, anchors, pictures)
        overlapping = slice(start - lead, block.stop)
        switches = relations.switches(episodes[overlapping], companions[overlapping])[lead:]
        changes = ErrorChanges(grid, pause[block], zone_change_s[block], reset[block]) if len(grid) > 1 else None
        model = relations.emissions(evidence), switches, np.isinf(pause[block]), changes
        beliefs = filter_forward(*model, belief)
        belief = beliefs[:size][-1].copy()
        smooth_backward(beliefs, *model)
        yield slice(start, start + size), _sampled(beliefs[:size], evidence, relations, grid)


def _sampled(posterior: Matrix, evidence: Evidence, relations: Relations, grid: Grid) -> Samples:
    """At evenly spaced quantiles of the error, so that a rerun gives the same."""
    cells = _quantiles(np.einsum("ijk->ik", posterior), min(_SAMPLES, len(grid)))

    def at_cells(values: Matrix) -> Matrix:
        """From (episodes, slots or relations, cells) to (slots or relations, episodes, samples)."""
        _, middle, width = values.shape
        flat = np.minimum(cells, width - 1) + np.arange(len(cells))[:, None] * (middle * width)
        return np.asarray(values.take(flat + np.arange(middle)[:, None, None] * width))

    shares, usually = at_cells(posterior), relations.together[:, None, None]
    shares /= shares.sum(axis=0)
    # People also part for whole days, so an outing that speaks against being together does so for all its episodes.
    against = np.exp(relations.ratios(*map(at_cells, evidence.outings)).clip(-_APART_ALL_DAY, 0))
    with_it = usually * relations.ratios(at_cells(evidence.together), at_cells(evidence.in_step)) * against
    with_it = shares * with_it / (with_it + (1 - usually))
    together, offsets_s = at_cells(evidence.given), grid.offsets_s.take(cells)
    related, searched = 1 - shares[0] * (1 - together.sum(axis=0)), np.isfinite(offsets_s)
    for slot, chance in zip(relations.slot, with_it, strict=True):
        together[slot] += chance
    return Samples(np.where(searched, offsets_s, 0), together * searched, related * searched)


def _quantiles(marginal: Matrix, count: int) -> Rows:
    """The cells at `count` evenly spaced quantiles of each row. The many nearly empty cells are passed over."""
    marginal /= np.einsum("ij->i", marginal)[:, None]
    likely = np.flatnonzero(marginal > _NEGLIGIBLE / marginal.shape[1])
    cumulative = np.r_[0, np.cumsum(marginal.ravel()[likely], dtype=np.float64)]
    edges = cumulative[np.searchsorted(likely, np.arange(len(marginal) + 1) * marginal.shape[1])][:, None]
    wanted = edges[:-1] + (np.arange(count) + 0.5) / count * np.diff(edges, axis=0)
    return np.asarray(likely[np.searchsorted(cumulative, wanted) - 1] % marginal.shape[1])
