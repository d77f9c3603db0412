"""Fits the network that weighs an item's options in time.

    uv run python -m fitting.movement ../shared/data                  # writes the shipped weights
    uv run python -m fitting.movement ../shared/data --hold-out poznan --out /some/weights.json

It learns from real trails, trips and walks with positions hidden in several patterns. Simulated holidays add
what those lack: track loggers, flights and nights at a hotel. Only the weights are kept. Figures in the docs come from
weights fitted with the scored region held out.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from geofill.api.collect import collect
from geofill.api.inputs import load_inputs
from geofill.api.options import RunOptions
from geofill.core.geo import metres_between, points_of
from geofill.core.items import TRACK_POINTS, conform
from geofill.placing.density import Density
from geofill.placing.fusion.mixture import NOISE_M
from geofill.placing.rules import ClockRule, CompanionRule, Rules
from geofill.placing.settings import Settings
from geofill.placing.sources.movement import network
from geofill.placing.sources.movement.captions import sketch_captions
from geofill.placing.sources.movement.source import blocks_of_options
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import build_trails
from geofill.placing.timeline.build import build_timeline
from geofill.placing.timeline.sessions import sessions
from geofill.simulating.journey import DAY_S, Journey, holiday, tour

SHIPPED = Path(network.__file__).with_name("weights.json")
UNITS = 32
STEPS, BATCH, RATE, DECAY = 12_000, 256, 6e-3, 0.25
NO_TRACK = TRACK_POINTS.to_frame()
EPOCH_S = 1_700_000_000 // 86_400 * 86_400


def hide(session: np.ndarray, seconds: np.ndarray, random: np.random.Generator) -> np.ndarray:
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


def examples(items: pl.DataFrame, hidden: np.ndarray, tracks: pl.DataFrame = NO_TRACK) -> dict[str, np.ndarray]:
    truth = points_of(items)
    collection = collect(items, tracks, RunOptions()).hiding(hidden, np.flatnonzero(hidden))
    rules = (
        Rules((ClockRule("camera", 0),), companions=(CompanionRule(("camera", "log"), True),))
        if len(tracks)
        else Rules()
    )
    timeline = build_timeline(collection, Settings(without=("pictures",), rules=rules))
    timed = Timed.among(collection.asked, timeline, build_trails(collection.items, timeline))
    parts = [
        {
            "features": options.features,
            "context": options.context,
            "present": options.present,
            "scale": options.scale_m,
            "errors": metres_between(options.points, truth[timed.rows[block], None]),
            "row": timed.rows[block],
        }
        for block, options in blocks_of_options(
            timed, sketch_captions(collection), Density.of(collection, timeline.track_points)
        )
    ]
    return joined(parts)


def real_examples(file: Path, rounds: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    items = load_inputs(file).items.with_columns(device=pl.lit("camera"))
    order = sessions(collect(items, NO_TRACK, RunOptions()), Settings())
    items = items[order["row"]]
    # Where a whole session was dropped on the map at once, its positions are not where the pictures were taken.
    moving = (pl.struct("lat", "lon").n_unique() >= pl.len() / 2) & (pl.len() >= 3)
    moves = items.select(moving.over(order["session"])).to_series().to_numpy()
    session, seconds, parts = order["session"].to_numpy(), order["seconds"].to_numpy(), []
    users = items["user"].rank("dense").fill_null(0).to_numpy()
    for _ in range(rounds):
        # Varied so that the network cannot recognise a region: run backwards, at another pace, with fewer people and
        # fewer pictures, and sometimes without captions, as most people write none.
        pace = random.choice([-1, 1]) * random.lognormal(0, 0.3)
        present = random.random(users.max() + 1)[users] < random.choice([0.3, 1, 1]) + (users.max() < 2)
        kept = np.flatnonzero(present & (random.random(len(items)) < random.choice([0.5, 1, 1])))[:: int(np.sign(pace))]
        captions = pl.when(random.random() < 0.75).then(pl.col("title", "tags"))
        shown = items[kept].with_columns(captions, taken=as_text((seconds[kept] - EPOCH_S) * pace))
        found = examples(shown, hide(session[kept], seconds[kept] * pace, random) & moves[kept])
        parts.append(found | {"user": users[kept][found["row"]]})
    return joined(parts)


def as_text(seconds: np.ndarray) -> pl.Series:
    return pl.from_epoch(pl.Series(seconds + EPOCH_S).cast(pl.Int64)).dt.strftime("%FT%TZ")


def simulated_examples(random: np.random.Generator) -> Iterator[dict[str, np.ndarray]]:
    for number in range(300):
        home = random.uniform(-50, 60), random.uniform(-180, 180)
        journey = (holiday if number % 2 else tour)(home, 12, random)
        seconds = journey.picture_times(random.uniform(0.5, 4))
        items = pictures_at(journey, seconds, "traveller")
        if number % 3:
            tracks, hidden = NO_TRACK, hide(seconds // DAY_S, seconds, random)
        else:
            tracks, hidden = logged(journey), random.random(len(items)) < random.choice([0.6, 1])
        if number % 3 == 1:
            # Someone else went the same way on some of the days, a year earlier, in either direction.
            seconds = np.arange(0, journey.seconds[-1], random.uniform(120, 600))
            seconds = seconds[random.random(40)[(seconds // (DAY_S / 2)).astype(int) % 40] < 0.6]
            other = pictures_at(journey, seconds + random.uniform(-100, 100, len(seconds)), "other")
            other = other.with_columns(taken=as_text(seconds * random.choice([-1, 1]) - 400 * DAY_S))
            items, hidden = pl.concat([items, other]), np.r_[hidden, np.zeros(len(other), bool)]
        found = examples(load_inputs(items).items, hidden, tracks)
        yield found | {"user": np.full(len(found["row"]), number)}


def pictures_at(journey: Journey, seconds: np.ndarray, user: str) -> pl.DataFrame:
    lat, lon = journey.positions(seconds, journey.random.uniform(2, 12))
    return pl.DataFrame({"taken": as_text(seconds), "lat": lat, "lon": lon, "user": user, "device": "camera"})


def logged(journey: Journey) -> pl.DataFrame:
    """A logger that takes a point every 5 s to 30 min, and on some journeys is off for hours."""
    random = journey.random
    seconds = np.arange(0, journey.seconds[-1], np.exp(random.uniform(np.log(5), np.log(1800))))
    hours_off = random.random(int(seconds[-1]) // 3600 + 1) < random.choice([0, 0.3])
    seconds = seconds[~hours_off[seconds.astype(int) // 3600]]
    lat, lon = journey.positions(seconds, random.uniform(2, 8))
    time = pl.from_epoch(pl.Series(seconds + EPOCH_S).cast(pl.Int64))
    log = pl.DataFrame({"track": "log", "time": time, "lat": lat, "lon": lon, "local": False, "named": True})
    return conform(log, TRACK_POINTS)


def joined(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def gradients(weights: network.Weights, batch: dict[str, np.ndarray]) -> network.Weights:
    first, second, output = network.layers(weights, batch["features"], batch["context"])
    chances, spreads = network.chances_and_spreads(output, batch["present"], batch["scale"])
    squared = batch["errors"] ** 2 + (NOISE_M / 3) ** 2
    shares = chances * spreads**2 / (spreads**2 + squared) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    slope = np.stack([chances - shares, shares * (4 * spreads**2 / (spreads**2 + squared) - 2)], axis=-1)
    slope = slope.astype(np.float32).reshape(-1, 2) / len(chances)
    hidden = [layer.reshape(-1, UNITS) for layer in (first, second)]
    into_second = slope @ weights["out"].T * (hidden[1] > 0)
    into_first = into_second @ weights["hidden"].T * (hidden[0] > 0)
    by_option = into_first.reshape(first.shape)
    return {
        "out": hidden[1].T @ slope,
        "out_bias": slope.sum(axis=0),
        "hidden": hidden[0].T @ into_second,
        "hidden_bias": into_second.sum(axis=0),
        "features": batch["features"].reshape(len(slope), -1).T @ into_first,
        "context": batch["context"].T @ by_option.sum(axis=1),
        "kinds": by_option.sum(axis=0),
    }


def fit(sources: list[tuple[dict[str, np.ndarray], float]], random: np.random.Generator) -> network.Weights:
    """AdamW on the mixture's likelihood. Each source has its share, and within it no one user decides."""
    chance = []
    for source, share in sources:
        worth = 1 / np.sqrt(np.bincount(source["user"])[source["user"]])
        chance.append(share * worth / worth.sum())
    data, chance = joined([source for source, _ in sources]), np.concatenate(chance)
    _, kinds, features = data["features"].shape
    shapes = {"features": features, "context": data["context"].shape[1], "kinds": kinds, "hidden": UNITS}
    weights = {name: random.normal(0, 0.7 / np.sqrt(size), (size, UNITS)) for name, size in shapes.items()}
    weights |= {"out": random.normal(0, 0.05, (UNITS, 2)), "hidden_bias": np.zeros(UNITS), "out_bias": np.zeros(2)}
    weights = {name: values.astype(np.float32) for name, values in weights.items()}
    mean, square = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    for step, drawn in enumerate(random.choice(len(chance), (STEPS, BATCH), p=chance / chance.sum())):
        rate = RATE * min(step / 200, 1 - step / STEPS)
        for name, slope in gradients(weights, {name: values[drawn] for name, values in data.items()}).items():
            mean[name] += 0.1 * (slope - mean[name])
            square[name] += 0.01 * (slope**2 - square[name])
            weights[name] -= rate * (mean[name] / (np.sqrt(square[name]) + 1e-8) + DECAY * weights[name])
    return weights


def gather(data: Path) -> dict[str, tuple[dict[str, np.ndarray], float]]:
    random = np.random.default_rng(1)
    sources = {file.stem: (real_examples(file, 36, random), 1.0) for file in sorted(data.glob("trails/*.parquet"))}
    sources |= {file.stem: (real_examples(file, 40, random), 0.3) for file in sorted(data.glob("trips/*.parquet"))}
    for file in sorted(data.glob("walks/*.parquet")):
        sources[file.stem] = real_examples(file, 24, random), 0.8
    return sources | {"simulated": (joined(list(simulated_examples(random))), 1.0)}


def save(weights: network.Weights, path: Path) -> None:
    lines = (f'"{name}": {json.dumps(values.astype(float).round(4).tolist())}' for name, values in weights.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--hold-out", nargs="*", default=[], help="names of tables to leave out")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    kept = [source for name, source in gather(arguments.data).items() if name not in arguments.hold_out]
    save(fit(kept, np.random.default_rng(0)), arguments.out)
