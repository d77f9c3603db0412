"""Fits the word model's two networks, and reports on places that they were not fitted on.

    uv run python fitting/words.py            fit on every region and store the weights
    uv run python fitting/words.py --report   score each region with networks fitted on the others

The examples are Flickr captions from ../shared/data/text and trails, in many situations: no reference, a small or a
large one, one from elsewhere, strangers, users with located pictures of their own, and one user alone.
Every fifth user is left out.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from geofill.core.geo import EARTH_RADIUS_M, metres_between, points_of
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.placing.collection import Collection
from geofill.placing.sources.words import network
from geofill.placing.sources.words.clues import peak_features
from geofill.placing.sources.words.model import Knowledge
from geofill.placing.sources.words.network import forward
from geofill.placing.sources.words.peaks import RADII_M, nearness
from geofill.placing.sources.words.tokens import Passage
from geofill.placing.sources.words.weighing import LEAST_SPREAD_M, Weighed, blocks, bumps

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = ["text/world", "text/us-parks", "trails/us-parks", "trails/poznan", "trails/lake-constance"]
WIDEST = 20  # clues an item


@dataclass
class Trial:
    """Some hidden items of a table, and what the rest of it teaches."""

    region: str
    situation: str
    collection: Collection
    truth: np.ndarray

    def __post_init__(self):
        self.knowledge = Knowledge(self.collection)
        self.passage = Passage(self.collection.items, self.collection.asked)


def trial(name, situation, asked, known):
    table = pl.concat([asked, known], how="diagonal")
    items = conform(pl.concat([asked.drop("lat", "lon"), known], how="diagonal"), ITEMS)
    collection = Collection(items, len(items), TRACK_POINTS.to_frame(), None)
    return Trial(name.split("/")[1], situation, collection, points_of(table))


def read(name):
    table = pl.read_parquet(DATA / f"{name}.parquet").sample(fraction=1, shuffle=True, seed=1)
    return table.with_columns(number=pl.col("user").rank("dense"))


def a_few_each(table, count):
    return table.filter(pl.int_range(pl.len()).over("user") < count)


def trials(name):
    table, number = read(name).filter(pl.col("number") % 5 != 0), pl.col("number")
    if name == "text/us-parks":
        for fold, users in enumerate((1, 1, 4, 20, 100)):
            known = table.filter(number % 7 != fold, number // 7 % users == 0)
            yield trial(name, "strangers", a_few_each(table.filter(number % 7 == fold), 3 if users == 1 else 1), known)
        yield trial(name, "no reference", a_few_each(table, 1).head(500), table.clear())
        table = table.filter(number % 12 == 0)
    else:
        each = 15 if name == "text/world" else 4
        for fold in range(7):
            for users in (1, 3):
                known = table.filter(number % 7 != fold, number // 7 % users == 0)
                yield trial(name, "strangers", a_few_each(table.filter(number % 7 == fold), each), known)
        yield trial(name, "no reference", a_few_each(table, 15 if name == "text/world" else 1), table.clear())

    if name == "text/world":
        # The regional sets were cut out by a box, so alone they would teach that nobody ever travels.
        for fold, home in enumerate(SETS[1:]):
            known = a_few_each(read(home).filter(number % 5 != 0), 30).head(30_000).drop("taken", strict=False)
            abroad = a_few_each(table.filter(number % 2 == fold % 2), 5).with_columns(user="abroad " + pl.col("user"))
            yield trial(name, "far from the reference", abroad, known)

    # Whole days, or without dates whole neighbourhoods, as well as single pictures: a burst's twins flatter a model.
    day = pl.col("taken").str.head(10) if "taken" in table.columns else pl.col("lat").round(2)
    draw = (pl.struct("user", day.alias("day")).rank("dense") * 7919) % 4 == 0
    for hidden in (draw, pl.int_range(pl.len()) % 3 == 0):
        table = table.with_columns(hidden=hidden)
        yield trial(name, "own pictures", a_few_each(table.filter("hidden"), 5), table.filter(~pl.col("hidden")))
        for user in table["user"].value_counts().sort("count", "user")["user"].tail(15):
            own = table.filter(user=user)
            if own["hidden"].any():
                yield trial(name, "one user", own.filter("hidden").head(15), own.filter(~pl.col("hidden")))


def fit(layers, batch, steps, decay):
    """Adam. `batch` returns some features, and the function from the network's output to its gradient."""
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        features, slope_of = batch()
        hidden, output = forward(layers, features)
        slope = slope_of(output).astype(np.float32)
        back = (slope @ layers[2].T) * (hidden > 0)
        slopes = [
            features.T @ back + decay * layers[0],
            back.sum(0),
            hidden.T @ slope + decay * layers[2],
            slope.sum(0),
        ]
        rate = 0.012 * min(step / 50, 1) * (1 - step / steps)
        for layer, mean, square, gradient in zip(layers, means, squares, slopes, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return layers


def fresh(inputs, hidden, outputs, random):
    shapes = [(inputs, hidden), (hidden, outputs)]
    first, last = (
        random.normal(0, scale, shape).astype(np.float32) for scale, shape in zip((0.2, 0.03), shapes, strict=True)
    )
    return [first, np.zeros(hidden, np.float32), last, np.zeros(outputs, np.float32)]


def fit_alone(tried, random):
    """From one peak to the chance of being within each radius of it."""
    features, targets = [], []
    for case in tried:
        terms = case.knowledge.terms
        found = case.knowledge.matches(case.passage)
        which, peak, known = peak_features(case.passage, found, terms, case.knowledge.busyness)
        row, term = found["row"].to_numpy()[which], found["term"].to_numpy()[which]
        apart = metres_between(case.truth[row], terms.points[term, peak])
        # An item with a hundred tags is still one example, and the largest set must not drown the others.
        kept = random.random(len(row)) < (8 if case.region == "us-parks" else 30) / np.bincount(row)[row]
        features.append(known[kept])
        targets.append(nearness(apart[kept, None] ** 2, RADII_M))
    features, targets = np.concatenate(features), np.concatenate(targets)

    def batch():
        drawn = random.integers(len(features), size=1024)
        return features[drawn], lambda output: (1 / (1 + np.exp(-output)) - targets[drawn]) / len(drawn)

    return fit(fresh(features.shape[1], 12, len(RADII_M), random), batch, steps=3000, decay=1e-3)


def bump_density(squared_m, spread_m):
    return spread_m**2 / (np.pi * (squared_m + spread_m**2) ** 2)


def no_idea(case, rows):
    """The density at the truth of a guess that knows only where the collection's pictures roughly are."""
    located = a_few_each(case.collection.items.drop_nulls("lat"), 1 if case.situation != "one user" else 300).head(300)
    anywhere = 1 / (4 * np.pi * EARTH_RADIUS_M**2)
    if located.is_empty():
        return np.full(len(rows), anywhere)
    squared = metres_between(case.truth[rows, None], points_of(located)[None]) ** 2
    return 0.05 * anywhere + 0.95 * np.mean([bump_density(squared, spread).mean(1) for spread in (5e3, 5e4, 5e5)], 0)


def fit_together(tried, alone, random):
    """From all of an item's clues to a mixture, by the likelihood of the truth."""
    columns = []
    for case in tried:
        clues = case.knowledge.clues(case.passage, alone)
        for block in blocks(clues):
            rows, unused = clues.row[block.clue[:, 0]], [(0, 0), (0, WIDEST - block.clue.shape[1])]
            squared = metres_between(case.truth[rows, None], clues.points[block.clue]) ** 2
            padded = [
                np.pad(part, unused)
                for part in (
                    squared,
                    clues.odds[block.clue],
                    clues.spread_m[block.clue],
                    np.ones(block.clue.shape, bool),
                )
            ]
            worth = np.full(len(rows), 0.6 if case.region == "us-parks" else 1.0)
            columns.append((np.pad(block.features, [*unused, (0, 0)]), *padded, no_idea(case, rows), worth))
    features, squared, first_odds, spread_m, present, rest, worth = map(np.concatenate, zip(*columns, strict=True))
    odds = np.cumsum(worth / worth.sum())

    def batch():
        drawn = np.searchsorted(odds, random.random(256) * odds[-1])
        there, apart = present[drawn], squared[drawn, :, None]

        def slope_of(flat):
            output = np.full((*there.shape, 6), -30, np.float32)
            output[there] = flat
            weight, spread = (part.astype(np.float64) for part in bumps(output, first_odds[drawn], spread_m[drawn]))
            joint = weight * bump_density(apart, spread)
            total = joint.sum((1, 2)) + (1 - weight.sum((1, 2))).clip(1e-9) * rest[drawn]
            blame = joint / total[:, None, None]
            widen = (2 - 4 * spread**2 / (apart + spread**2)) * (1 - LEAST_SPREAD_M / spread)
            return np.concatenate([weight - blame, -blame * widen], axis=2)[there] / len(drawn)

        return features[drawn][there], slope_of

    return fit(fresh(features.shape[2], 24, 6, random), batch, steps=3000, decay=8e-3)


def fit_networks(tried):
    random = np.random.default_rng(0)
    alone = fit_alone(tried, random)
    return {"alone": alone, "together": fit_together(tried, alone, random)}


def score(tried, networks):
    """Of the items that get an answer: its error, and the chance that the model gave to being within 1 and 25 km."""
    found = []
    for case in tried:
        clues = case.knowledge.clues(case.passage, networks["alone"])
        for block in blocks(clues):
            weighed, items = Weighed.of(block, clues, networks["together"]), np.arange(len(block.clue))
            best = weighed.logs.sum(axis=2).argmin(axis=1)
            clue, apart = block.clue[items, best], block.squared_m[items, best][..., None]
            chances = {
                f"said <{km} km": (weighed.weight * nearness(apart + weighed.spread_m**2, km * 1e3)).sum((1, 2))
                for km in (1, 25)
            }
            error = metres_between(case.truth[clues.row[clue]], clues.points[clue])
            found.append(pl.DataFrame({"region": case.region, "situation": case.situation, "error": error, **chances}))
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


def main():
    tried = [case for name in SETS for case in trials(name) if case.knowledge.parts]
    if "--report" in sys.argv:
        pl.Config.set_tbl_cols(-1)
        for region in sorted({case.region for case in tried}):
            networks = fit_networks([case for case in tried if case.region != region])
            print(score([case for case in tried if case.region == region], networks))
        return
    stored = {
        name: [layer.astype(float).round(3).tolist() for layer in layers]
        for name, layers in fit_networks(tried).items()
    }
    Path(network.__file__).with_name("weights.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
