"""Asks each source of evidence about the items, and joins the answers into one mixture for each."""

from dataclasses import dataclass, replace
from functools import cache, partial, reduce

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import points_of, to_degrees
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.context import Context
from geofill.placing.fusion.decision import decide, radius_holding
from geofill.placing.fusion.mixture import Mixture, product
from geofill.placing.fusion.pool import Pool
from geofill.placing.fusion.pseudo_anchors import with_sequence
from geofill.placing.fusion.settled import Settled
from geofill.placing.sources.base import Query, Role, Source
from geofill.placing.sources.registry import SOURCES

_COMPONENTS = 8  # kept of all that the likelihoods say together
_NEGLIGIBLE = 0.005
_BOUNDED = 0.1  # with more probability unassigned, an item could be anywhere
_SUREST = 0.995
_TRUST_NO_CAMERA = 0.5  # a download's or a scan's time is not when the scene was seen


@dataclass(frozen=True)
class Belief:
    """About `collection.asked`, in that order."""

    mixture: Mixture
    candidates: Pool
    """Those that the mixture's components came from."""
    proposed: pl.DataFrame
    """What each source but the prior said on its own."""
    settled_radius_m: Floats
    """The radius that time alone would give if the clock and the companion were known."""
    conflicts: Mask
    """Even then, its picture or caption would point elsewhere."""
    chosen: Rows
    """The component whose centre is the answer."""
    points: Floats
    """NaN where nothing is known."""
    radius_m: Floats
    """Before calibration."""


def believe(context: Context) -> Belief:
    asked, pool, proposed = context.collection.asked, Pool(context.collection.asked), CANDIDATES.to_frame()
    prior = _prior(context, pool)
    known, settled = cache(partial(_known, prior, asked)), Settled(prior, pool)
    settled_radius_m, conflicts = settled.radius_m(), np.zeros(len(asked), bool)

    mixture, likelihoods = prior, []
    for source in _sources(Role.LIKELIHOOD, context):
        if len(found := source.propose(Query(context, known, proposed))):
            likelihoods.append(_as_likelihood(found, context, pool))
            proposed = pl.concat([proposed, found.select(*CANDIDATES)])
    if likelihoods:
        content = reduce(product, likelihoods).strongest(_COMPONENTS)
        conflicts = settled.conflicts(content, context.settings.max_radius_m)
        if "sequence" in context.settings.without:
            mixture = product(prior, content)
        else:
            mixture = with_sequence(prior, content, known()["radius_m"].to_numpy(), context, pool)

    for source in _sources(Role.REFINEMENT, context):
        if len(found := source.propose(Query(context, partial(_known, mixture, asked), proposed))):
            mixture, proposed = _refined(mixture, found, pool), pl.concat([proposed, found.select(*CANDIDATES)])

    for source in _sources(Role.FALLBACK, context):
        if not (mixture.undecided > _NEGLIGIBLE).any():
            break
        if len(found := source.propose(Query(context, partial(_known, mixture, asked), proposed))):
            mixture = (pool.add_for_all(found) if found["row"].null_count() else pool.add(found)).filling(mixture)
    return Belief(mixture, pool, proposed, settled_radius_m, conflicts, *decide(mixture, ~prior.weight.any(axis=1)))


def _sources(role: Role, context: Context) -> list[Source]:
    return [source for source in SOURCES if source.role is role and source.name not in context.settings.without]


def _prior(context: Context, pool: Pool) -> Mixture:
    asked, nothing = context.collection.asked, CANDIDATES.to_frame()
    query = Query(context, partial(_known, pool.add(nothing), asked), nothing)
    prior = pool.add(pl.concat([nothing, *(source.propose(query) for source in _sources(Role.PRIOR, context))]))
    prior.weight[:] /= np.where(prior.undecided < _NEGLIGIBLE, 1 - prior.undecided, 1)
    prior.weight[context.collection.items["origin"].gather(asked).is_not_null().to_numpy()] *= _TRUST_NO_CAMERA
    return prior


def _known(mixture: Mixture, asked: Rows) -> pl.DataFrame:
    """See `Query.known`."""
    centres, (radius_m, reach_m) = np.full((len(asked), 3), np.nan), np.full((2, len(asked)), np.inf)
    if (bounded := mixture.undecided[:, 0] < _BOUNDED).any():
        some = mixture if bounded.all() else mixture[bounded]
        some = replace(some, weight=some.weight / (1 - some.undecided))
        _, centres[bounded], radius_m[bounded] = decide(some)
        reach_m[bounded] = radius_holding(some, centres[bounded], 0.99)
    lat, lon = to_degrees(centres)
    return pl.DataFrame(
        {"row": asked, "lat": lat, "lon": lon, "radius_m": radius_m, "reach_m": reach_m}, nan_to_null=True
    )


def _refined(mixture: Mixture, candidates: pl.DataFrame, pool: Pool) -> Mixture:
    """Look-alikes keep their weight: they are far more exact than a refinement can be."""
    is_match = pool.of_kinds(mixture, Kind.PICTURES, Kind.COPY)
    matched = (mixture.weight * is_match).sum(axis=1, keepdims=True)
    refinement = pool.add(candidates)
    rest = replace(mixture, weight=mixture.weight * np.where(is_match, 1, refinement.undecided))
    return rest.beside(replace(refinement, weight=refinement.weight * (1 - matched)))


def _as_likelihood(candidates: pl.DataFrame, context: Context, pool: Pool) -> Mixture:
    background = context.density.at(points_of(candidates), candidates["spread_m"].to_numpy())
    likelihood = pool.add(candidates, background)
    likelihood.weight[:] /= np.maximum(likelihood.weight.sum(axis=1, keepdims=True) / _SUREST, 1)
    return likelihood
