"""Scenery: the places that a trip's pictures look like, joined with whatever else is known of the trip."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Matrix
from geofill.core.geo import points_of
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.sources.base import Query
from geofill.placing.sources.scenery.places import COUNTRYSIDE_M, Places, shipped_places
from geofill.placing.sources.scenery.reasons import reasons
from geofill.placing.sources.scenery.sampling import other_evidence, outings, sampled
from geofill.placing.sources.scenery.summary import components
from geofill.placing.sources.scenery.travel import MOVES, Travel
from geofill.placing.sources.scenery.trip import doubted, shipped_trip_model, smooth
from geofill.text.times import DAY_S

# The gaps that stand in for a time that is not known.
_IN_ALBUM_S, _NEXT_ALBUM_S, _UNRELATED_S = DAY_S, 4 * DAY_S, 365 * DAY_S
_UNTIMED_S = 4 * 3600  # from an item without a time to its sample
_STROLL_M_S = 0.5  # how fast an item that was not looked at drifts from its sample
_STEPS_AT_ONCE = 1000
_SURE = 0.9
_COARSE_LEVEL = 7  # of the density: cells of 55 km
_AT_HOME = 0.5  # the chance that a new trip goes where the user's located pictures are


def propose(query: Query) -> pl.DataFrame:
    collection = query.collection
    if "pictures" in query.context.settings.without or not collection.vectors.possible("scenery").any():
        return CANDIDATES.to_frame()
    evidence = other_evidence(query)
    if (items := outings(query, evidence)).is_empty():
        return CANDIDATES.to_frame()
    items = sampled(items)
    steps = _on_one_axis(items.filter("sample"))
    wanted = steps["wanted"].to_numpy()
    described = collection.vectors.get("scenery", steps["row"].to_numpy()[wanted])
    if np.isnan(described).all():
        return CANDIDATES.to_frame()
    vectors = np.zeros((len(steps), described.shape[1]), np.float32)
    vectors[wanted] = np.nan_to_num(described)
    found = pl.concat(_trips(steps, vectors, evidence, query))
    away_s = (
        (pl.col("seconds") - steps["seconds"].gather(items["step"])).abs().fill_null(_UNTIMED_S * ~pl.col("sample"))
    )
    found = items.with_columns(away_s=away_s).filter("wanted").join(found, on="step", maintain_order="left_right")
    spread_m = (pl.col("spread_m") ** 2 + (_STROLL_M_S * pl.col("away_s")) ** 2).sqrt()
    return (
        found.with_columns(spread_m, evidence=pl.lit(Kind.SCENERY.value), anchor=None)
        .select(*CANDIDATES)
        .cast(CANDIDATES)
    )


def _on_one_axis(steps: pl.DataFrame) -> pl.DataFrame:
    """Adds the `gap` in seconds before each step, and their sum so far as `at`."""
    album, gap = pl.col("album"), pl.col("seconds").diff()
    same_album = album.eq_missing(album.shift())
    return steps.with_columns(
        gap=pl.when(same_album)
        .then(pl.coalesce(gap, pl.when(album.is_not_null()).then(_IN_ALBUM_S)))
        .otherwise(gap.clip(_NEXT_ALBUM_S))
        .fill_null(_UNRELATED_S)
        .clip(0)
    ).with_columns(at=pl.col("gap").cum_sum())


def _trips(steps: pl.DataFrame, vectors: Matrix, evidence: pl.DataFrame, query: Query) -> Iterator[pl.DataFrame]:
    """The components of each `step`, with their positions and reasons, for one user after another."""
    places, anchored = shipped_places(), len(query.context.density.points) > 0
    travel = Travel(places)
    usual = _usual_places(query, places, travel)
    for own in steps.partition_by("user", maintain_order=True):
        for part in own.iter_slices(_STEPS_AT_ONCE):
            pictures = vectors[part["step"].to_numpy()]
            found = _trip(part, pictures, evidence, travel, usual)
            # Scenery replaces what else is known only if it adds to it.
            only_source = ~pl.col("told") & bool(pictures.any())
            recognised, country = (pl.col(name).first().over("step") for name in ("recognised", "country"))
            found = found.filter(recognised | (only_source & (country | (not anchored))))
            positions = places.table.select("lat", "lon")[found["place"]]
            yield found.select("spread_m", "weight", "why", step=part["step"].gather(found["step"])).hstack(positions)


def _trip(steps: pl.DataFrame, pictures: Matrix, evidence: pl.DataFrame, travel: Travel, usual: Matrix) -> pl.DataFrame:
    """The `components` of one user's steps with their `reasons`, and whether other evidence has `told` the place."""
    places, model, seen = shipped_places(), shipped_trip_model(), pictures.any(axis=1)
    shown = places.classify(pictures) * seen[:, None]
    likelihoods, told = _other_likelihoods(steps, evidence, places)
    located, at = places.located(shown), steps["at"].to_numpy()
    alone = np.maximum(located, likelihoods * places.prior / (likelihoods @ places.prior)[:, None])
    likelihoods[seen] *= model.likelihoods(located[seen], pictures[seen], at[seen], travel)
    beliefs = smooth(likelihoods, model.moves_after(steps["gap"].to_numpy()), travel, usual)
    found = components(doubted(beliefs, alone, at, places, travel), places)
    modes = found.unique(["step", "place"], maintain_order=True)
    said = reasons(modes, steps.with_columns(told=told), shown, beliefs, places)
    return found.with_columns(told=told[found["step"]]).join(said, on=["step", "place"], maintain_order="left")


def _usual_places(query: Query, places: Places, travel: Travel) -> Matrix:
    """By how much the collection's located pictures raise each place above the prior."""
    if not len(query.context.density.points):
        return np.ones_like(places.prior)
    spots = query.context.density.spots(_COARSE_LEVEL)
    nearest = places.metres_from(spots.points).argmin(axis=1)
    visits = np.bincount(nearest, spots.visits, len(places.prior)).astype(np.float32)
    return np.asarray(1 - _AT_HOME + _AT_HOME * travel.ratios(visits / visits.sum())[MOVES.index("district")])


def _other_likelihoods(steps: pl.DataFrame, evidence: pl.DataFrame, places: Places) -> tuple[Matrix, Mask]:
    """(steps, places), from the other evidence of each step's item, and whether a step has much of that."""
    likelihoods = np.ones((len(steps), len(places.prior)), np.float32)
    told = np.zeros(len(steps), bool)
    own = steps.select("row", "album").with_row_index("index").join(evidence, on="row", maintain_order="left")
    # A doubtful name that a whole album shares is still one piece of evidence.
    own = own.with_columns(repeats=pl.col("index").n_unique().over("album", "lat", "lon"))
    for (index,), said in own.group_by("index"):
        extent = 3 * said["spread_m"].to_numpy()[:, None] + COUNTRYSIDE_M
        inside = 1 / (1 + (places.metres_from(points_of(said)) / np.hypot(extent, places.column("radius_m"))) ** 8)
        weights = said["weight"].to_numpy()
        total = min(weights.sum(), 0.995)
        ratio = 1 - total + total / weights.sum() * weights @ (inside / (inside @ places.prior)[:, None])
        likelihoods[index], told[index] = ratio ** (1 if total > _SURE else 1 / said["repeats"][0]), total > 0.5
    return likelihoods, told
