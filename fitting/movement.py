"""Fits the network that weighs an item's options in time.

    uv run python -m fitting.movement DATA            # writes the shipped weights
    uv run python -m fitting.movement DATA --report   # scores each region with a network that was fitted without it

It learns from the real `trails/`, `trips/` and `walks/` in DATA, with positions hidden in several patterns. Simulated
journeys add what those lack: track loggers, flights, nights at a hotel, and people who stand still for long.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitting import training
from fitting.samples import as_taken, parse_arguments, tables
from geofill.api.loading.inputs import load_inputs
from geofill.api.running.collect import collect
from geofill.api.running.options import RunOptions
from geofill.core.arrays import Floats, Mask, Matrix, Rows
from geofill.core.geo import EARTH_RADIUS_M, points_of
from geofill.core.items import TRACK_POINTS, conform
from geofill.placing.context import Context
from geofill.placing.fusion.decision import NOISE_M
from geofill.placing.network import Layers, forward
from geofill.placing.rules import ClockRule, Rules
from geofill.placing.settings import Settings
from geofill.placing.sources.movement import weighing
from geofill.placing.sources.movement.options import KINDS
from geofill.placing.sources.movement.source import blocks_of_options
from geofill.placing.timeline.build import build_timeline
from geofill.placing.timeline.sessions import sessions
from geofill.simulating.journey import Journey, holiday, survey, tour
from geofill.text.times import DAY_S

type Examples = dict[str, NDArray[np.float32]]
"""Arrays with an entry for each hidden item. `miss` is the vector in metres from the truth to each option."""

SHIPPED = Path(weighing.__file__).with_name("weights.json")
FOLDS = (("lake-constance", "long-hike"), ("us-parks", "sydney"), ("poznan", "city-trip"))
SHARES = {"trails": 1.0, "trips": 0.3, "walks": 0.8}
UNITS, STEPS, BATCH, RATE, DECAY = 32, 6000, 256, 6e-3, 0.8
NO_TRACK = TRACK_POINTS.to_frame()
EPOCH_S = 1_700_000_000 // DAY_S * DAY_S


def hide(session: Rows, seconds: Floats, random: np.random.Generator) -> Mask:
    """Each session loses scattered items, most items, an outage, whole bursts, or everything."""
    hidden = np.zeros(len(session), bool)
    for rows in np.split(np.arange(len(session)), np.flatnonzero(np.diff(session)) + 1):
        pattern, draws = random.choice(5, p=[0.3, 0.2, 0.3, 0.15, 0.05]), random.random(len(rows))
        if pattern < 2:
            hidden[rows] = draws < (0.2, 0.8)[pattern]
        elif pattern == 2:
            length = max(1, int(random.uniform(0.1, 0.5) * len(rows)))
            hidden[rows[random.integers(len(rows) - length + 1) :][:length]] = True
        else:
            burst = np.cumsum(np.r_[0, np.diff(seconds[rows]) > 20])
            hidden[rows] = (draws[burst] < 0.4) | (pattern == 4)
    return hidden


def examples(items: pl.DataFrame, hidden: Mask, users: Rows, tracks: pl.DataFrame = NO_TRACK) -> Iterator[Examples]:
    collection = collect(items, tracks, RunOptions()).hiding(hidden, np.flatnonzero(hidden))
    settings = Settings(without=("pictures",), rules=Rules((ClockRule("camera", 0),) * bool(len(tracks))))
    context, truth = Context(collection, build_timeline(collection, settings), settings), points_of(items)
    for block, options in blocks_of_options(context.timed, context.sketches, context.spots):
        rows = context.timed.rows[block]
        miss = (options.points - truth[rows, None]) * EARTH_RADIUS_M
        parts = {"features": options.features, "context": options.context, "present": options.present}
        parts |= {"scale": options.scale_m, "miss": miss, "user": users[rows]}
        yield {name: values.astype(np.float32) for name, values in parts.items()}


def real_examples(table: pl.DataFrame, rounds: int, random: np.random.Generator) -> Iterator[Examples]:
    items = load_inputs(table.drop("path", "embedding", strict=False)).items.with_columns(device=pl.lit("camera"))
    order = sessions(collect(items, NO_TRACK, RunOptions()), Settings())
    items = items[order["row"]]
    # Where a whole session was dropped on the map at once, its positions are not where the pictures were taken.
    moving = (pl.struct("lat", "lon").n_unique() >= pl.len() / 2) & (pl.len() >= 3)
    moves = items.select(moving.over(order["session"])).to_series().to_numpy()
    session, seconds = order["session"].to_numpy(), order["seconds"].to_numpy()
    users = items["user"].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
    for _ in range(rounds):
        # Varied so that the network cannot recognise a region: run backwards, at another pace, with fewer people and
        # fewer pictures, and sometimes without captions, as most people write none.
        pace = random.choice([-1, 1]) * random.lognormal(0, 0.3)
        present = random.random(users.max() + 1)[users] < random.choice([0.3, 1, 1]) + (users.max() < 2)
        kept = np.flatnonzero(present & (random.random(len(items)) < random.choice([0.5, 1, 1])))[:: int(np.sign(pace))]
        captions = pl.when(random.random() < 0.75).then(pl.col("title", "tags"))
        shown = items[kept].with_columns(captions, taken=in_utc((seconds[kept] - EPOCH_S) * pace))
        if len(kept):
            yield from examples(shown, hide(session[kept], seconds[kept] * pace, random) & moves[kept], users[kept])


def in_utc(seconds: Floats) -> pl.Series:
    return as_taken(pl.Series(seconds + EPOCH_S)) + "Z"


def simulated_examples(count: int, random: np.random.Generator) -> Iterator[Examples]:
    for number in range(count):
        home = random.uniform(-50, 60), random.uniform(-180, 180)
        journey = (holiday, tour, survey, survey)[number % 4](home, 24, random)
        seconds = journey.picture_times(random.uniform(0.5, 4))
        items = pictures_at(journey, seconds, "traveller")
        if number % 3:
            tracks, hidden = NO_TRACK, hide((seconds // DAY_S).astype(np.int64), seconds, random)
        else:
            tracks, hidden = logged(journey), random.random(len(items)) < random.choice([0.6, 1])
        if number % 3 == 1:
            # Someone else went the same way on some of the days, a year earlier, in either direction.
            seconds = np.arange(0, journey.seconds[-1], random.uniform(120, 600))
            seconds = seconds[random.random(40)[(seconds // (DAY_S / 2)).astype(int) % 40] < 0.6]
            other = pictures_at(journey, seconds + random.uniform(-100, 100, len(seconds)), "other")
            other = other.with_columns(taken=in_utc(seconds * random.choice([-1, 1]) - 400 * DAY_S))
            items, hidden = pl.concat([items, other]), np.r_[hidden, np.zeros(len(other), bool)]
        yield from examples(load_inputs(items).items, hidden, np.full(len(items), number), tracks)


def pictures_at(journey: Journey, seconds: Floats, user: str) -> pl.DataFrame:
    lat, lon = journey.positions(seconds, journey.random.uniform(2, 12))
    return pl.DataFrame({"taken": in_utc(seconds), "lat": lat, "lon": lon, "user": user, "device": "camera"})


def logged(journey: Journey) -> pl.DataFrame:
    """A logger that takes a point every 15 s to 30 min, and on some journeys is off for hours."""
    random = journey.random
    seconds = np.arange(0, journey.seconds[-1], np.exp(random.uniform(np.log(15), np.log(1800))))
    hours_off = random.random(int(seconds[-1]) // 3600 + 1) < random.choice([0, 0.3])
    seconds = seconds[~hours_off[seconds.astype(int) // 3600]]
    lat, lon = journey.positions(seconds, random.uniform(2, 8))
    time = pl.from_epoch(pl.Series(seconds + EPOCH_S).cast(pl.Int64))
    log = pl.DataFrame({"track": "log", "time": time, "lat": lat, "lon": lon, "local": False, "named": True})
    return conform(log, TRACK_POINTS)


def joined(parts: Sequence[Examples]) -> Examples:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def gather(data: Path, rounds: int = 20, journeys: int = 120) -> dict[str, tuple[Examples, float]]:
    """Each source's examples, and its share of the training."""
    random = np.random.default_rng(1)
    sources = {
        name: (joined(list(real_examples(table, rounds, random))), share)
        for kind, share in SHARES.items()
        for name, table in tables(data, kind)
    }
    return sources | {"simulated": (joined(list(simulated_examples(journeys, random))), 2.2)}


def inputs_of(batch: Examples) -> Matrix:
    """A row for each option that is present."""
    item, kind = np.nonzero(batch["present"])
    return np.hstack(
        [batch["features"][item, kind], batch["context"][item], np.eye(len(KINDS), dtype=np.float32)[kind]]
    )


def mixture_of(batch: Examples, rows: Matrix) -> tuple[Floats, Floats]:
    present = batch["present"] > 0
    output = np.zeros((*present.shape, 2), np.float32)
    output[present] = rows
    return weighing.chances_and_spreads(output, present, batch["scale"].astype(np.float64))


def fit(sources: Sequence[tuple[Examples, float]], steps: int = STEPS) -> Layers:
    """Maximises the mixture's likelihood. Each source has its share, and within it no one user decides."""
    random, data = np.random.default_rng(0), joined([source for source, _ in sources])
    users = (source["user"].astype(np.int64) for source, _ in sources)
    weights = [1 / np.sqrt(np.bincount(user)[user]) for user in users]
    chances = np.cumsum(
        np.concatenate([share * one / one.sum() for one, (_, share) in zip(weights, sources, strict=True)])
    )

    def batch() -> training.Batch:
        drawn = np.searchsorted(chances, random.random(BATCH) * chances[-1])
        some = {name: values[drawn] for name, values in data.items()}

        def slope_of(output: Matrix) -> Floats:
            prior, spreads = mixture_of(some, output)
            squared = (some["miss"] ** 2).sum(axis=2) + (NOISE_M / 3) ** 2
            posterior = prior * spreads**2 / (spreads**2 + squared) ** 2
            posterior /= posterior.sum(axis=1, keepdims=True)
            slope = np.stack([prior - posterior, posterior * (4 * spreads**2 / (spreads**2 + squared) - 2)], axis=-1)
            return np.asarray(slope[some["present"] > 0] / BATCH)

        return inputs_of(some), slope_of

    layers = training.fresh([batch()[0].shape[1], UNITS, UNITS, 2], random)
    return training.train(layers, batch, steps=steps, rate=RATE, decay=DECAY)


def held_out(sources: Mapping[str, tuple[Examples, float]], steps: int = STEPS) -> dict[str, Layers]:
    """For each region, a network that has not seen it."""
    fitted = (fit([one for name, one in sources.items() if name not in fold], steps) for fold in FOLDS)
    return {name: layers for fold, layers in zip(FOLDS, fitted, strict=True) for name in fold}


def against_nearest(layers: Layers, source: Examples, most: int = 20_000) -> float:
    """The typical error of the option with the least expected log error, over that of the anchor nearest in time."""
    some = {name: values[:: len(values) // most + 1] for name, values in source.items()}
    chances, spreads = mixture_of(some, forward(layers, inputs_of(some)))
    miss, each = some["miss"], np.arange(len(chances))
    squared = sum((axis[:, :, None] - axis[:, None]) ** 2 for axis in miss.transpose(2, 0, 1))
    expected = (np.log(squared + spreads[:, None] ** 2 + NOISE_M**2) * chances[:, None]).sum(axis=2)
    errors = np.log(np.linalg.norm(miss, axis=2) + NOISE_M)
    since, until = (np.where(some["present"][:, side], some["context"][:, side], np.inf) for side in (0, 1))
    chosen = np.where(chances > 0.003, expected, np.inf).argmin(axis=1)
    return float(np.exp((errors[each, chosen] - errors[each, (until < since).astype(int)]).mean()))


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    gathered = gather(arguments.data)
    if arguments.report:
        for region, network in held_out(gathered).items():
            print(f"{region}: {against_nearest(network, gathered[region][0]):.3f} of the nearest anchor's error")
    else:
        training.save({"options": fit(list(gathered.values()))}, SHIPPED)
