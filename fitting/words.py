"""Fits the word model's two networks, and reports on regions that they were not fitted on.

    uv run python -m fitting.words DATA            fit on every region, and store the weights
    uv run python -m fitting.words DATA --report   score each region with networks fitted on the others

DATA/text and DATA/trails hold tables of `user`, `lat`, `lon`, `title` and `tags`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from fitting.samples import parse_arguments
from fitting.training import Batch, fresh, save, train
from fitting.words_trials import Trial, trials
from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, metres_between
from geofill.placing.network import Layers, Networks
from geofill.placing.sources import words
from geofill.placing.sources.words.hypotheses import MOST_HYPOTHESES, MOST_PLACES, mode_features
from geofill.placing.sources.words.mixture_network import (
    LEAST_SPREAD_M,
    SCALES,
    Mixtures,
    blocks,
    components,
    log_errors,
)
from geofill.placing.sources.words.model import WordModel
from geofill.placing.sources.words.modes import RADII_M, nearness
from geofill.placing.sources.words.tokens import Corpus

_MODES_AN_ITEM = 10  # an item with a hundred tags is still one example
_CHECKED_RADII_M = np.array([300, 1e3, 3e3, 1e4, 3e4, 1e5, 1e6])
_TAIL_WEIGHT = 0.7


@dataclass(frozen=True)
class Case:
    trial: Trial
    model: WordModel
    corpus: Corpus


def cases_of(found: Iterable[Trial]) -> list[Case]:
    models = ((trial, WordModel(trial.collection)) for trial in found)
    return [
        Case(trial, model, Corpus(trial.collection.items, trial.collection.asked))
        for trial, model in models
        if model.parts
    ]


def fit_mode_network(cases: Sequence[Case], random: np.random.Generator, steps: int) -> Layers:
    """From one mode of one word to the chance of being within each radius of it."""
    inputs, outputs = [], []
    for case in cases:
        terms, found = case.model.terms, case.model.matches(case.corpus)
        which, mode, known = mode_features(case.corpus, found, terms, case.model.background)
        row, term = found["row"].to_numpy()[which], found["term"].to_numpy()[which]
        apart = metres_between(case.trial.truth[row], terms.points[term, mode].astype(float)).astype(np.float32)
        kept = random.random(len(row)) < _MODES_AN_ITEM / np.bincount(row)[row]
        inputs.append(known[kept])
        outputs.append(nearness(apart[kept, None] ** 2, RADII_M))
    features, targets = np.concatenate(inputs), np.concatenate(outputs)

    def batch() -> Batch:
        drawn = random.integers(len(features), size=1024)
        return features[drawn], lambda output: (expit(output) - targets[drawn]) / len(drawn)

    return train(fresh([features.shape[1], 16, len(RADII_M)], random), batch, steps=steps, rate=0.012, decay=0.05)


def component_density(squared_m: Floats, spread_m: Floats | float) -> Floats:
    return np.asarray(spread_m**2 / (np.pi * (squared_m + spread_m**2) ** 2))


def background_density(trial: Trial, rows: Rows) -> Floats:
    """The density at the truth of a guess that knows only where the collection's pictures roughly are."""
    located = trial.collection.points[trial.collection.located][:300]
    anywhere = 1 / (4 * np.pi * EARTH_RADIUS_M**2)
    if not len(located):
        return np.full(len(rows), anywhere)
    squared = metres_between(trial.truth[rows, None], located[None]) ** 2
    nearby = np.mean([component_density(squared, spread).mean(axis=1) for spread in (5e3, 5e4, 5e5)], axis=0)
    return np.asarray(0.05 * anywhere + 0.95 * nearby)


@dataclass(frozen=True)
class Examples:
    """Arrays of (items, hypotheses), padded to the most that an item can have."""

    features: Matrix
    between_m2: Matrix
    """Between each two hypotheses."""
    to_truth_m2: Matrix
    odds: Matrix
    spread_m: Matrix
    present: Mask
    background: Floats

    @classmethod
    def of(cls, cases: Sequence[Case], mode_network: Layers) -> Self:
        parts = []
        for case in cases:
            hypotheses = case.model.hypotheses(case.corpus, mode_network)
            for block in blocks(hypotheses):
                index = block.hypothesis
                rows, unused = hypotheses.row[index[:, 0]], (0, MOST_HYPOTHESES + MOST_PLACES - index.shape[1])
                to_truth = metres_between(case.trial.truth[rows, None], hypotheses.points[index].astype(float)) ** 2
                flat = (np.float32(to_truth), hypotheses.odds[index], hypotheses.spread_m[index], index >= 0)
                parts.append(
                    (
                        np.pad(block.features, [(0, 0), unused, (0, 0)]),
                        np.pad(block.squared_m, [(0, 0), unused, unused]),
                        *(np.pad(values, [(0, 0), unused]) for values in flat),
                        background_density(case.trial, rows),
                    )
                )
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def slope(self, flat: Matrix) -> Floats:
        """The gradient of the loss by the network's output for the hypotheses that are present.

        The loss is the truth's negative log likelihood, which rewards sharp peaks, plus the log loss of whether the
        answer lies within each of `_CHECKED_RADII_M`, which keeps the tails, and so the radius, honest.
        """
        output = np.full((*self.present.shape, flat.shape[1]), -30, np.float32)
        output[self.present] = flat
        weight32, spread32 = components(output, self.odds, self.spread_m)
        errors = log_errors(self.between_m2, weight32, spread32).sum(axis=2)
        items, best = np.arange(len(output)), np.where(self.present, errors, np.inf).argmin(axis=1)
        weight, spread, apart = (
            weight32.astype(float),
            spread32.astype(float),
            self.to_truth_m2[..., None].astype(float),
        )

        joint = weight * component_density(apart, spread)
        total = joint.sum((1, 2)) + (1 - weight.sum((1, 2))).clip(1e-9) * self.background
        share = joint / total[:, None, None]
        by_logit, by_spread = weight - share, -share * (2 - 4 * spread**2 / (apart + spread**2))

        reach = _CHECKED_RADII_M[:, None, None, None] ** 2
        excess = reach - self.between_m2[items, best][..., None] - spread**2
        root = np.sqrt(excess**2 + 4 * reach * spread**2)
        inside = (1 + excess / root) / 2
        said = (weight * inside).sum((2, 3), keepdims=True)
        hit = self.to_truth_m2[items, best][:, None, None] < reach
        pull = _TAIL_WEIGHT * (said - hit) / (said * (1 - said) + 1e-3) * weight
        by_logit += (pull * (inside - said)).sum(axis=0)
        by_spread -= (pull * 2 * spread**2 * reach * (2 * spread**2 + excess) / root**3).sum(axis=0)
        slopes = np.concatenate([by_logit, by_spread * (1 - LEAST_SPREAD_M / spread)], axis=2)
        return np.asarray(slopes[self.present] / len(output))


def fit_mixture_network(examples: Examples, random: np.random.Generator, steps: int) -> Layers:
    def batch() -> Batch:
        drawn = examples[random.integers(len(examples.odds), size=128)]
        return drawn.features[drawn.present], drawn.slope

    sizes = [examples.features.shape[2], 48, 24, 2 * len(SCALES)]
    return train(fresh(sizes, random), batch, steps=steps, rate=0.008, decay=0.2)


def fit_networks(cases: Sequence[Case], steps: int = 3000) -> Networks:
    random = np.random.default_rng(0)
    mode = fit_mode_network(cases, random, steps)
    return {"mode": mode, "mixture": fit_mixture_network(Examples.of(cases, mode), random, 2 * steps)}


def score(cases: Sequence[Case], networks: Networks) -> pl.DataFrame:
    """Of the items that get an answer: its error, and the chance that the model gave to being within 1 and 25 km."""
    found = []
    for case in cases:
        hypotheses = case.model.hypotheses(case.corpus, networks["mode"])
        for block in blocks(hypotheses):
            mixtures, items = Mixtures.of(block, hypotheses, networks["mixture"]), np.arange(len(block.hypothesis))
            best = mixtures.logs.sum(axis=2).argmin(axis=1)
            chosen, squared = block.hypothesis[items, best], block.squared_m[items, best][..., None]
            said = {
                f"said <{km} km": (mixtures.weight * nearness(squared + mixtures.spread_m**2, km * 1e3)).sum((1, 2))
                for km in (1, 25)
            }
            errors = metres_between(case.trial.truth[hypotheses.row[chosen]], hypotheses.points[chosen].astype(float))
            labels = {"region": case.trial.region, "situation": case.trial.situation}
            found.append(pl.DataFrame({**labels, "error": errors, **said}))
    error = pl.col("error")
    return (
        pl.concat(found)
        .group_by("region", "situation")
        .agg(
            pl.len().alias("items"),
            (error + 10).log().mean().exp().round().alias("typical m"),
            *((error < km * 1e3).mean().round(2).alias(f"<{km} km") for km in (1, 25)),
            pl.col("^said.*$").mean().round(2),
        )
        .sort("region", "situation")
    )


def main(data: Path, report: bool) -> None:
    cases = cases_of(trials(data))
    if not report:
        save(fit_networks(cases), Path(words.__file__).with_name("weights.json"))
        return
    for region in sorted({case.trial.region for case in cases}):
        networks = fit_networks([case for case in cases if case.trial.region != region])
        with pl.Config(tbl_cols=-1):
            print(score([case for case in cases if case.trial.region == region], networks))


if __name__ == "__main__":
    main(**vars(parse_arguments(__doc__)))
