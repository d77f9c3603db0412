"""Gathers every kind of evidence about the asked items, and joins it."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import points_of, to_degrees
from geofill.placing.candidates import CANDIDATES
from geofill.placing.collection import Collection
from geofill.placing.context import Context
from geofill.placing.density import Density
from geofill.placing.fusion.mixture import Mixture, agree, best_bump, radius_holding
from geofill.placing.fusion.moments import moments_of
from geofill.placing.fusion.pins import beside_pins, find_pins
from geofill.placing.fusion.pool import Pool
from geofill.placing.settings import Settings
from geofill.placing.sources.base import Query, Role, Source
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.registry import SOURCES
from geofill.placing.timeline.timeline import Timeline

_BUMPS = 8
_ROUNDING = 1e-6
_SUREST = 0.995


@dataclass(frozen=True)
class Belief:
    """About `collection.asked`, in that order."""

    mixture: Mixture
    candidates: pl.DataFrame
    """`CANDIDATES`, which the mixture's bumps point into."""
    proposed: pl.DataFrame
    """What words and pictures said, each on its own."""
    timed: Timed
    chosen: Rows
    points: Floats
    """NaN where nothing is known."""
    radius_m: Floats
    """Before calibration."""


def believe(collection: Collection, timeline: Timeline, settings: Settings) -> Belief:
    context, asked, pool = Context(collection, timeline, settings), collection.asked, Pool(collection.asked)
    moments = moments_of(collection, timeline, context.timed, settings)
    mixture, proposed = pool.add(CANDIDATES.to_frame().with_columns(background=0.0)), CANDIDATES.to_frame()

    for source in _sources(Role.PRIOR, settings):
        found = source.propose(Query(context, _known(mixture, asked), proposed))
        mixture = pool.add(found.with_columns(background=0.0))
    mixture.weight[:] *= moments["trust"].to_numpy()[:, None]

    known, opinions = _known(mixture, asked), []
    for source in _sources(Role.LIKELIHOOD, settings):
        if len(found := source.propose(Query(context, known, proposed))):
            opinions.append(_as_opinion(found, context.density, pool))
            proposed = pl.concat([proposed, found])
    if opinions:
        content, open_m = reduce(agree, opinions).strongest(_BUMPS), known["radius_m"].to_numpy()
        if "sequence" not in settings.without and len(pins := find_pins(content, open_m, moments, context.trails)):
            beside = beside_pins(pins, moments, context.trails, context.sketches, context.spots)
            mixture = agree(_leaning_on(mixture, beside, pool), content)
            mixture = mixture.giving_way_to(Mixture.of(pins.with_columns(weight="chance"), len(asked)))
        else:
            mixture = agree(mixture, content)

    mixture.weight[:] *= 1 - moments["apart"].to_numpy()[:, None]
    for source in _sources(Role.FALLBACK, settings):
        if (mixture.undecided > _ROUNDING).any():
            found = source.propose(Query(context, _known(mixture, asked), proposed)).with_columns(background=0.0)
            if len(found):
                added = pool.add_for_all(found) if found["row"].null_count() else pool.add(found)
                mixture = added.giving_way_to(mixture)
    return Belief(mixture, pool.candidates(), proposed, context.timed, *_decide(mixture))


def _sources(role: Role, settings: Settings) -> list[Source]:
    return [source for source in SOURCES if source.role is role and source.name not in settings.without]


def _known(mixture: Mixture, asked: Rows) -> pl.DataFrame:
    """See `Query.known`."""
    _, centres, radius_m = _decide(mixture)
    bounded = mixture.undecided[:, 0] <= _ROUNDING
    lat, lon = to_degrees(np.where(bounded[:, None], centres, np.nan))
    radii = {"radius_m": radius_m, "reach_m": radius_holding(mixture, centres, 0.99)}
    columns = {name: np.where(bounded, metres, np.inf) for name, metres in radii.items()}
    return pl.DataFrame({"row": asked, "lat": lat, "lon": lon} | columns, nan_to_null=True)


def _leaning_on(prior: Mixture, neighbours: pl.DataFrame, pool: Pool) -> Mixture:
    # A neighbour's candidates speak with the voice of its pin, so that the reason can name it.
    voices = pool.candidates().select("evidence", "anchor", "why", source="row")[neighbours["pin"]]
    return prior.giving_way_to(pool.add(neighbours.with_columns(*voices, background=0.0), voice="source"))


def _as_opinion(candidates: pl.DataFrame, density: Density, pool: Pool) -> Mixture:
    background = density.at(points_of(candidates), candidates["spread_m"].to_numpy())
    opinion = pool.add(candidates.with_columns(background=background))
    opinion.weight[:] /= np.maximum(opinion.weight.sum(axis=1, keepdims=True) / _SUREST, 1)
    return opinion


def _decide(mixture: Mixture) -> tuple[Rows, Floats, Floats]:
    chosen = best_bump(mixture)
    points = mixture.points[np.arange(len(chosen)), chosen]
    points[~mixture.weight.any(axis=1)] = np.nan
    return chosen, points, radius_holding(mixture, points, 0.9)
