"""Fits the weights of the clock model's likelihood terms.

    uv run python -m fitting.clocks DATA            # writes the shipped weights
    uv run python -m fitting.clocks DATA --report   # what each term adds on outings and people that were held out

Each outing is laid against its companion at every offset, and the weights are those under which the true offset is
likeliest (a conditional logit). DATA holds `outings/` (hikes with a track), `pairs/` (two people's phones) and `trips/`
(one camera, split in two here).
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import logsumexp

from fitting.samples import parse_arguments, seconds_of, tables
from geofill.api.loading.inputs import load_inputs
from geofill.api.running.collect import collect
from geofill.api.running.options import RunOptions
from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import metres_between, points_of
from geofill.core.items import TRACK_POINTS, conform
from geofill.placing.settings import Settings
from geofill.placing.timeline.clocks.alignment import Alignment
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts, in_bursts, in_episodes
from geofill.placing.timeline.clocks.evidence import OF_AREA, OF_CLOCK, OF_TOGETHER
from geofill.placing.timeline.clocks.likelihoods import stops, weights
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.layout import lay_out
from geofill.text.times import HOUR_S

SHIPPED = Path(weights.__file__).with_name("weights.json")
NAMES = (*OF_CLOCK, *OF_AREA, *OF_TOGETHER)
FOLDS, BESIDE_M = 3, 150
NO_TRACK = TRACK_POINTS.to_frame()


@dataclass(frozen=True)
class Case:
    """A device with a right clock and no positions, and its one companion."""

    name: str
    bursts: Bursts
    outing: Rows
    """Of each episode."""
    together: Mask
    """Whether it really was beside its companion."""
    apart_m: Floats
    """How far from it the bursts were that were not."""
    anchors: Anchors
    pictures: Pictures

    @classmethod
    def of(cls, name: str, table: pl.DataFrame, tracks: pl.DataFrame = NO_TRACK) -> Case:
        """The device is the one whose rows are `hidden`."""
        truth = points_of(table)
        table = table.with_columns(
            pl.when(~pl.col("hidden")).then(pl.col("lat", "lon")), device=pl.col("hidden").cast(pl.String)
        )
        collection = collect(load_inputs(table).items, tracks, RunOptions())
        layout, pictures = lay_out(collection, Settings()), Pictures(collection, Settings())
        pictures.describe(np.arange(collection.own))
        bursts = in_bursts(layout.items.with_columns(run=0)).filter("first")
        own = in_episodes(bursts.filter(pl.col("lat").is_null()))
        anchors = Anchors(bursts.drop_nulls("lat"), layout.track_points, layout.marks)
        way, leeway_m = anchors.whereabouts(np.full(len(own), anchors.index.groups[0]), own["seconds"].to_numpy())
        apart_m = metres_between(way, truth[own["row"]])
        beside = apart_m < leeway_m + BESIDE_M
        episodes = (
            own.with_columns(beside=beside)
            .group_by("episode", maintain_order=True)
            .agg(pl.col("outing").first(), pl.col("beside").mean() > 0.7)
        )
        return cls(
            name,
            Bursts.of(own),
            episodes["outing"].to_numpy(),
            episodes["beside"].to_numpy(),
            apart_m[~beside],
            anchors,
            pictures,
        )

    @property
    def tracked(self) -> bool:
        return len(self.anchors.tracks) > 0

    def terms(self, halts: Floats) -> Floats:
        """Of (terms, episodes, offsets), with the true offset in the middle."""
        step_s, reach_s = (stops.STEP_S, HOUR_S / 2) if self.tracked else (30, 9 * HOUR_S)
        terms = OF_CLOCK | OF_AREA | OF_TOGETHER | {"stops": partial(stops.stops, weights=tuple(halts))}
        offsets_s, companion = (
            np.arange(-reach_s, reach_s + 1, step_s),
            np.full(len(self.bursts), self.anchors.index.groups[0]),
        )
        aligned = Alignment(self.bursts, companion, offsets_s, len(self.outing), self.anchors, self.pictures)
        return np.stack(
            [term(aligned) * (name in OF_TOGETHER or not self.tracked) for name, term in terms.items()]
        ).astype(np.float64)


def real_cases(data: Path) -> Iterator[Case]:
    for name, photos in tables(data, "outings"):
        log = pl.read_parquet(data / "outings" / f"{name}.track")
        for fold in range(FOLDS):
            points = log.select(
                "lat",
                "lon",
                track=pl.lit(name),
                time=pl.from_epoch(pl.col("seconds").cast(pl.Int64)),
                named=True,
                local=False,
            )
            some = photos.filter(pl.col("outing") % FOLDS == fold).select("id", "taken", "lat", "lon", hidden=True)
            yield Case.of(f"{name} {fold}", some, conform(points, TRACK_POINTS))
    for name, table in tables(data, "pairs"):
        yield Case.of(name, table)
    for name, trip in tables(data, "trips"):
        burst = (seconds_of(trip).diff() > 20).fill_null(False).cum_sum().to_numpy()
        yield Case.of(name, trip.with_columns(hidden=(np.random.default_rng(100).random(len(trip)) < 0.4)[burst]))


def fit_halts(cases: Sequence[Case]) -> Floats:
    """The weights of `stops.features` under which the bursts fall on the likeliest moments of the hour around them."""
    around = stops.STEP_S * np.arange(-stops.AROUND, stops.AROUND + 1.0)
    bursts = [
        (case.anchors, *burst)
        for case in cases
        if case.tracked
        for burst in zip(case.bursts.seconds, case.bursts.weight, strict=True)
    ]
    features = np.stack(
        [stops.features(anchors, anchors.tracks[0], round(time, -1) + around) for anchors, time, _ in bursts]
    )
    shares = np.array([weight for *_, weight in bursts])

    def loss(values: Floats) -> float:
        return float(values @ values / 2 - shares @ _log_ratio(features @ values))

    return np.asarray(minimize(loss, np.zeros(features.shape[2])).x)


def gain(values: Floats, terms: Floats, case: Case) -> float:
    """The log probability of the true offset and of truly being together or apart, less that of guessing both."""
    share, split = case.together.mean().clip(0.05, 0.95), len(OF_CLOCK | OF_AREA)
    ratios = np.tensordot(values[split:], terms[split:], 1)
    either = np.logaddexp(np.log(share) + ratios, np.log1p(-share))
    scores = np.tensordot(values[:split], terms[:split], 1) + either
    labels = (ratios * case.together[:, None] - either)[:, ratios.shape[1] // 2]
    return float(
        labels.sum() + _log_ratio(np.add.reduceat(scores, np.flatnonzero(np.diff(case.outing, prepend=-1)))).sum()
    )


def _log_ratio(scores: Floats) -> Floats:
    return np.asarray(scores[:, scores.shape[1] // 2] - logsumexp(scores, axis=1) + np.log(scores.shape[1]))


def fit(cases: Sequence[Case]) -> weights.Weights:
    halts = fit_halts(cases)
    seen = [(case.terms(halts), case) for case in cases]

    def loss(values: Floats) -> float:
        return float(values @ values / 8 - sum(gain(values, *one) for one in seen))

    best = minimize(loss, np.ones(len(NAMES)), tol=1e-2)
    apart_m = np.concatenate([case.apart_m for case in cases if not case.tracked])
    return weights.Weights(
        tuple(halts.round(2).tolist()),
        round(float(np.median(apart_m)), -2),
        **dict(zip(NAMES, best.x.round(2).tolist(), strict=True)),
    )


def report(cases: Sequence[Case]) -> None:
    print("| Held out | Gain for each burst |", " | ".join(f"Without {name}" for name in NAMES), "|")
    for case in cases:
        fitted = fit([other for other in cases if other is not case])
        values, terms = np.array([getattr(fitted, name) for name in NAMES]), case.terms(np.array(fitted.halts))
        gains = (
            gain(values * kept, terms, case) / len(case.bursts) for kept in 1 - np.eye(len(NAMES) + 1, len(NAMES), -1)
        )
        print(f"| {case.name} |", " | ".join(f"{value:.2f}" for value in gains), "|", flush=True)


def save(fitted: weights.Weights, path: Path) -> None:
    path.write_text(json.dumps(fitted._asdict()) + "\n")


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    every = list(real_cases(arguments.data))
    report(every) if arguments.report else save(fit(every), SHIPPED)
