"""Lets a recognised place or caption pin its neighbours in time, even in a session with no GPS at all."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.core.geo import to_degrees
from geofill.placing.density import Density
from geofill.placing.fusion.mixture import Mixture
from geofill.placing.fusion.sequence import chances_on_the_way
from geofill.placing.sources.movement import source as movement
from geofill.placing.sources.movement.captions import Sketches
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import Trails

_FAINTEST = 0.03
_SHARPER = 8  # a pin is at least this many times as narrow as what time alone leaves open
_WIDEST_M = 30_000
_FULL_WORTH = 0.25  # weak matches in a session err together, so below this weight they count for less
_PINNED = 0.4
_SUREST = 0.99
_BLUR = 2  # a pin's accuracy as an anchor, in spreads
_PLACE = ("session", "lat", "lon")


def find_pins(content: Mixture, open_m: Floats, moments: pl.DataFrame, trails: Trails) -> pl.DataFrame:
    """The rows of `moments` that a picture or caption pins, with its `candidate`, position, `spread_m` and `chance`."""
    sharp = content.spread < np.minimum(open_m / _SHARPER, _WIDEST_M)[:, None]
    at = slot, _ = np.nonzero(sharp & (content.weight > _FAINTEST / 4))
    lat, lon = to_degrees(content.points[at])
    bumps = pl.DataFrame(
        {"slot": slot, "lat": lat, "lon": lon, "spread_m": content.spread[at]}
        | {name: getattr(content, name)[at] for name in ("weight", "background", "candidate")}
    )
    weight = pl.col("weight")
    # One place can be proposed at several spreads. The heaviest comes first.
    sites = bumps.group_by("slot", "lat", "lon", maintain_order=True).agg(
        weight.sum(),
        pl.col("candidate").first(),
        ((pl.col("spread_m", "background").log() * weight).sum() / weight.sum()).exp(),
    )
    heard = (
        sites.filter(weight > _FAINTEST)
        .with_columns(odds=weight * (weight / _FULL_WORTH).clip(upper_bound=1) / (1 - weight.sum().over("slot")))
        .join(moments.drop_nulls("session"), on="slot")
        .sort("weight", "slot", descending=[True, False])
    )
    # A caption, a folder name or a match that many in a session share counts once.
    stops = heard.unique(_PLACE, keep="first", maintain_order=True).sort("session", "seconds", maintain_order=True)
    if stops.is_empty():
        return stops.with_columns(chance=0.0)
    stops = stops.with_columns(chance=chances_on_the_way(stops, trails))
    total, trust = pl.col("chance").sum().over("slot").clip(upper_bound=_SUREST), pl.col("trust_in_trail")
    # A session whose clock is adrift is solved without its trail, so a pin in it must also outweigh that trail.
    best = stops.with_columns(total=total * (1 - trust) / (1 - trust * total)).filter(pl.col("total") > _PINNED)
    best = best.sort("chance", descending=True, maintain_order=True).unique("slot", keep="first", maintain_order=True)
    # Those that share a pin's evidence are pinned as it is: as its neighbours they would hear that evidence twice.
    pins = heard.join(best.select(*_PLACE, chance="total", top=weight), on=_PLACE, maintain_order="left")
    return pins.filter(weight > 0.9 * pl.col("top")).unique("slot", keep="first").sort("slot")


def beside_pins(
    pins: pl.DataFrame, moments: pl.DataFrame, trails: Trails, sketches: Sketches, density: Density | None
) -> pl.DataFrame:
    """Places the rest of each pinned session from time again, with the pins as anchors.

    Returns `CANDIDATES` with the `pin` that each leans on most. An item's weights add up to that pin's chance.
    """
    others = moments.join(pins, on="session", how="semi").sort("way", "seconds")
    others = others.join(pins, on="slot", how="anti", maintain_order="left")
    with_pins = trails.adding(
        pins.select("row", "lat", "lon", "seconds", trail="way", accuracy_m=_BLUR * pl.col("spread_m"))
    )
    gaps = with_pins.gaps(others["way"].to_numpy(), others["seconds"].to_numpy())
    timed = Timed(others["row"].to_numpy(), gaps, np.zeros(len(others)))
    nearest = others.sort("seconds").join_asof(
        pins.select("session", "seconds", "chance", pin="candidate").sort("seconds"),
        on="seconds",
        by="session",
        strategy="nearest",
        check_sortedness=False,
    )
    candidates = movement.candidates_for(timed, sketches, density)
    candidates = candidates.join(nearest.select("row", "pin", "chance"), on="row", maintain_order="left")
    return candidates.with_columns(pl.col("weight") * pl.col("chance"))
