"""Makes a recognised picture or caption an anchor for its neighbours in time, even in a session with no GPS."""

from dataclasses import replace

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask
from geofill.core.geo import to_degrees
from geofill.placing.context import Context
from geofill.placing.fusion.mixture import Mixture, product
from geofill.placing.fusion.pool import Pool
from geofill.placing.fusion.sequence import chances_on_the_way
from geofill.placing.fusion.sessions import sessions_of
from geofill.placing.sources.movement import source as movement
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import Trails

_FAINTEST = 0.03
_SHARPER = 8  # a pseudo-anchor is at least this many times as narrow as the radius from time alone
_WIDEST_M = 30_000
_FULL_WEIGHT = 0.25  # weak matches in a session err together, so below this weight they count for less
_LEVELS = ((0.0, 0.2, 0.35), (0.35, 0.45, 0.7), (0.7, 0.75, 1.0))
"""Each level stands for the chances from its first number to its last, and uses the pseudo-anchors above its second."""
_SUREST = 0.99
_BLUR = 2  # a pseudo-anchor's accuracy as an anchor, in spreads
_PLACE = ("session", "lat", "lon")


def with_sequence(prior: Mixture, content: Mixture, time_radius_m: Floats, context: Context, pool: Pool) -> Mixture:
    """The product of the prior and what words and pictures say, once each session has been solved as a whole."""
    sessions = sessions_of(context, 1 - prior.undecided[:, 0])
    sharp = content.spread < np.minimum(time_radius_m / _SHARPER, _WIDEST_M)[:, None]
    anchors = _recognised(content, sharp, sessions, context.trails)
    if anchors.is_empty():
        return product(prior, content)
    # The neighbours are placed with and without the doubtful pseudo-anchors, so that one of those cannot hide the rest.
    chance = pl.col("chance")
    neighbours = pl.concat(
        _neighbours(some.with_columns(chance.clip(low, high) - low), sessions, context)
        for low, least, high in _LEVELS
        if len(some := anchors.filter(chance > least))
    )
    # A neighbour's candidates carry the reason of its pseudo-anchor.
    reasons = pool[neighbours["source"]].rename({"row": "owner"})
    prior = prior.filling(pool.add(neighbours.with_columns(*reasons), evidence_of="owner"))
    # A pseudo-anchor's chance has counted its sharp evidence, so what that chance leaves open must do without it.
    counted = np.zeros_like(content.weight)
    counted[anchors["slot"]] = (content.weight * sharp)[anchors["slot"]]
    rest = replace(content, weight=(content.weight - counted) / (1 - counted.sum(axis=1, keepdims=True)))
    slots, numbers, background = (anchors[name].to_numpy() for name in ("slot", "candidate", "background"))
    recognised = Mixture.of(anchors.with_columns(weight="chance"), slots, len(time_radius_m), numbers, background)
    return product(prior, rest).filling(recognised)


def _recognised(content: Mixture, sharp: Mask, sessions: pl.DataFrame, trails: Trails) -> pl.DataFrame:
    """The rows of `sessions` that a `sharp` component places, with its `candidate`, position and `chance`."""
    at = slot, _ = np.nonzero(sharp & (content.weight > _FAINTEST / 4))
    found = content[at]
    lat, lon = to_degrees(found.points)
    components = pl.DataFrame(
        {"slot": slot, "lat": lat, "lon": lon, "spread_m": found.spread}
        | {name: getattr(found, name) for name in ("weight", "background", "candidate")}
    )
    weight = pl.col("weight")
    # One place can be proposed at several spreads. The heaviest comes first.
    sites = components.group_by("slot", "lat", "lon", maintain_order=True).agg(
        weight.sum(),
        pl.col("candidate").first(),
        ((pl.col("spread_m", "background").log() * weight).sum() / weight.sum()).exp(),
    )
    weighed = (
        sites.filter(weight > _FAINTEST)
        .with_columns(odds=weight * (weight / _FULL_WEIGHT).clip(upper_bound=1) / (1 - weight.sum().over("slot")))
        .join(sessions.drop_nulls("session"), on="slot")
        .sort("weight", "slot", descending=[True, False])
    )
    # A caption, a folder name or a match that many in a session share counts once.
    stops = weighed.unique(_PLACE, keep="first", maintain_order=True).sort("session", "seconds", maintain_order=True)
    if stops.is_empty():
        return stops.with_columns(chance=0.0)
    stops = stops.with_columns(chance=chances_on_the_way(stops, trails))
    total, trust = pl.col("chance").sum().over("slot").clip(upper_bound=_SUREST), pl.col("trust_in_trail")
    # A session that may be off its trail is solved without it, so a pseudo-anchor must also outweigh that trail.
    best = stops.with_columns(total=total * (1 - trust) / (1 - trust * total)).filter(pl.col("total") > _LEVELS[0][1])
    best = best.sort("chance", descending=True, maintain_order=True).unique("slot", keep="first", maintain_order=True)
    # Those that share a pseudo-anchor's evidence are placed as it is: as its neighbours they would count it twice.
    anchors = weighed.join(best.select(*_PLACE, chance="total", top=weight), on=_PLACE, maintain_order="left")
    return anchors.filter(weight > 0.9 * pl.col("top")).unique("slot", keep="first").sort("slot")


def _neighbours(anchors: pl.DataFrame, sessions: pl.DataFrame, context: Context) -> pl.DataFrame:
    """Places the rest of each session from time again, with its pseudo-anchors.

    Returns `CANDIDATES` with the `source` candidate that each leans on most. An item's weights add up to its chance.
    """
    others = sessions.join(anchors, on="session", how="semi").sort("way", "seconds")
    others = others.join(anchors, on="slot", how="anti", maintain_order="left")
    with_them = context.trails.adding(
        anchors.select("row", "lat", "lon", "seconds", trail="way", accuracy_m=_BLUR * pl.col("spread_m"))
    )
    gaps = with_them.gaps(others["way"].to_numpy(), others["seconds"].to_numpy())
    timed = Timed(others["row"].to_numpy(), gaps, np.zeros(len(others)))
    nearest = others.sort("seconds").join_asof(
        anchors.select("session", "seconds", "chance", source="candidate").sort("seconds"),
        on="seconds",
        by="session",
        strategy="nearest",
        check_sortedness=False,
    )
    candidates = movement.candidates_for(timed, context.sketches, context.spots)
    candidates = candidates.join(nearest.select("row", "source", "chance"), on="row", maintain_order="left")
    return candidates.with_columns(pl.col("weight") * pl.col("chance"))
