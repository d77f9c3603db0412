"""Proposes the positions of located pictures that look like the asked ones.

A weight is the chance knowing the picture alone. The reach only says where to search: fusion brings in the time.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Matrix, Rows
from geofill.core.geo import points_of, squared_metres
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.collection import Collection
from geofill.placing.search import Matches
from geofill.placing.sources.base import SHARPEST_M, Query
from geofill.placing.sources.pictures import weighing
from geofill.placing.sources.pictures.albums import album_support
from geofill.placing.sources.pictures.budget import to_describe
from geofill.placing.sources.pictures.copies import find_copies
from geofill.placing.sources.pictures.gallery import Gallery, galleries
from geofill.placing.sources.pictures.matching import Reference, features_of
from geofill.placing.sources.pictures.scope import Photos, Scope
from geofill.placing.sources.pictures.trials import SPREADS_M, run_trials
from geofill.placing.timeline.stamps import read_stamps
from geofill.text.times import DAY_S

_SAME_OUTING_S = 10 * 3600  # one outing's pictures share their light and weather, and only drag towards a gap's ends
_VERIFIED, _UNVERIFIED = 30, 12
_PER_SPREAD = (2, 3, 1, 1, 1)
_BLOCK = 2048
_COPY_ODDS = 99.0


class Search(NamedTuple):
    gallery: Gallery
    queries: Rows
    scope: Scope
    reference: Reference
    found: Matches


def propose(query: Query) -> pl.DataFrame:
    if not query.collection.vectors.possible("embedding").any():
        return CANDIDATES.to_frame()
    return candidates_for(query.collection, query.known.filter(pl.col("radius_m") > SHARPEST_M))


def candidates_for(collection: Collection, reach: pl.DataFrame) -> pl.DataFrame:
    """`reach` has each `row` to ask about, with the `lat`, `lon` and `reach_m` that time allows, or nulls."""
    proposed = []
    for gallery, queries, scope, reference, found in searches(collection, reach):
        rivals = reference.anywhere(gallery.vectors[queries], scope, found)
        weights = weighing.learn(gallery, run_trials(gallery, reference, scope, found))
        support = album_support(scope.photos, found, reference.photos, gallery.deviation)
        features, standing_out = features_of(gallery, queries, reference, found, rivals, support)
        odds = weighing.odds(weights, features, found.rows >= 0, float(collection.located.sum()))
        odds = weighing.capped(odds, standing_out[:, :1])
        odds = weighing.allowing_for_recurrence(odds, reference.photos[found.rows], support)
        copies = _copies(gallery, queries, reference, rivals, collection)
        frames = pl.concat([*_merged(odds, found.rows, reference), copies])
        proposed.append(
            _by_best_frame(frames.with_columns(row=pl.lit(pl.Series(gallery.rows[queries])).gather("query")))
        )
    return _as_candidates(pl.concat(proposed), collection) if proposed else CANDIDATES.to_frame()


def searches(collection: Collection, reach: pl.DataFrame) -> Iterator[Search]:
    possible = collection.vectors.possible("embedding")
    reach = reach.filter(possible[reach["row"].to_numpy()]).sort("row")
    known = np.flatnonzero(possible & collection.located)
    if reach.is_empty() or not len(known):
        return
    seconds = read_stamps(collection.items["taken"])["wall"].to_numpy()
    albums = collection.items.select(pl.struct("^(user|folder)$").rank("dense").cast(pl.Int64)).to_series().to_numpy()
    photos = Photos(np.arange(len(possible)), collection.points, collection.users, albums, seconds)
    rows, reach_m = reach["row"].to_numpy(), reach["reach_m"].cast(pl.Float64).fill_null(np.inf).to_numpy()
    centred = replace(photos[rows], points=points_of(reach))
    scope = Scope(centred, reach_m, np.where(np.isfinite(reach_m), _SAME_OUTING_S, 0.0))
    for gallery, queries, entries in galleries(collection, *to_describe(collection, scope, photos[known])):
        reference = Reference(entries, photos[gallery.rows[entries]], gallery.vectors[entries])
        some = scope[np.searchsorted(rows, gallery.rows[queries])]
        depth = _VERIFIED if gallery.has_patches else _UNVERIFIED
        yield Search(gallery, queries, some, reference, reference.search(gallery.vectors[queries], some, depth)[0])


def _merged(odds: Matrix, matches: Rows, reference: Reference) -> Iterator[pl.DataFrame]:
    """At each spread, the matches that agree become one candidate, which stands at the surest of them."""
    for start in range(0, len(odds), _BLOCK):
        block, found = odds[start : start + _BLOCK], matches[start : start + _BLOCK]
        each, points = np.arange(len(block)), reference.photos.points[found]
        apart, total = squared_metres(points, points), block.sum(axis=(1, 2))
        for left, spread, count in zip(block.transpose(2, 0, 1), SPREADS_M.tolist(), _PER_SPREAD, strict=True):
            nearness = spread**2 / (spread**2 + apart)
            for _ in range(count):
                centre = ((nearness @ left[:, :, None])[:, :, 0] * (left > 0)).argmax(axis=1)
                members = left * (apart[each, centre] <= (3 * spread) ** 2)
                centre = np.where(members > 0, block[..., :2].sum(axis=2), -1).argmax(axis=1)
                mass, left = members.sum(axis=1), left - members
                scatter = (members * apart[each, centre]).sum(axis=1) / np.maximum(mass, 1e-30)
                anchors = reference.photos.rows[found[each, centre]]
                yield _odds_table(start + each, anchors, np.sqrt(spread**2 + scatter / 2), mass, total, Kind.PICTURES)


def _copies(
    gallery: Gallery, queries: Rows, reference: Reference, best: Matches, collection: Collection
) -> pl.DataFrame:
    at, originals, spread_m = find_copies(gallery, queries, reference, best)
    # What a camera took on another day is no copy, however alike.
    own, other = (
        collection.items.select("taken", "device", "origin")[rows] for rows in (gallery.rows[queries[at]], originals)
    )
    apart_s = (read_stamps(own["taken"])["wall"] - read_stamps(other["taken"])["wall"]).abs()
    kept = ~(own["device"].is_not_null() & own["origin"].is_null() & (apart_s > DAY_S)).fill_null(False).to_numpy()
    at, originals, spread_m = at[kept], originals[kept], spread_m[kept]
    odds = np.full(len(at), _COPY_ODDS, np.float32)
    return _odds_table(at, originals, spread_m, odds, odds, Kind.COPY)


def _odds_table(
    queries: Rows, anchors: Rows, spread_m: Floats, odds: Matrix, total: Matrix, evidence: Kind
) -> pl.DataFrame:
    """`total` also holds the odds of the query's matches that make no candidate."""
    table = pl.DataFrame({"query": queries, "anchor": anchors, "spread_m": spread_m, "odds": odds, "total": total})
    table = table.with_columns(pl.col("spread_m", "odds", "total").cast(pl.Float64), evidence=pl.lit(evidence.value))
    return table.filter(pl.col("odds") > 0)


def _by_best_frame(frames: pl.DataFrame) -> pl.DataFrame:
    """A video goes by the key frame that says most."""
    return frames.filter(pl.col("query") == pl.col("query").get(pl.col("total").arg_max()).over("row"))


def _as_candidates(proposed: pl.DataFrame, collection: Collection) -> pl.DataFrame:
    is_copy = pl.col("evidence") == Kind.COPY
    proposed = proposed.filter(is_copy | ~is_copy.any().over("row"))
    # An item that was compared in two galleries has a total from each.
    total = (pl.col("total") * pl.struct("row", "total").is_first_distinct()).sum().over("row")
    proposed = proposed.with_columns(total=total).with_columns(weight=pl.col("odds") / (1 + pl.col("total")))
    anchors = collection.items.select("lat", "lon")[proposed["anchor"]].hstack(collection.named(proposed["anchor"]))
    relation = pl.when(is_copy).then(pl.lit("all but the same picture as ")).otherwise(pl.lit("looks like "))
    candidates = (
        proposed.hstack(anchors).with_columns(why=relation + pl.col("name")).select(*CANDIDATES).cast(CANDIDATES)
    )
    return candidates.sort("row", "weight", descending=[False, True], maintain_order=True)
