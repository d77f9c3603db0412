"""JKU's run 3: the most similar picture of the area that was within reach; failing that, run 1."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import metres_between, metres_to_chord, points_of
from geofill.placing.baselines.cedd import RELATION
from geofill.placing.baselines.interpolate import between
from geofill.placing.baselines.neighbours import Neighbours, neighbours_in_time
from geofill.placing.baselines.ranking import among, ranked_anchors
from geofill.placing.collection import Collection
from geofill.placing.search import Allowed, Matches, nearest
from geofill.placing.settings import Settings
from geofill.runtime.progress import progress

AREA_M = 25_000
"""The radius that stands in for a node, where an item names none."""
_AREA = float(metres_to_chord(AREA_M))
_CELL = _AREA / 2
_ROUNDING_M = 1e-3


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    neighbours = neighbours_in_time(collection, settings)
    closest = neighbours.before.merged(neighbours.after, 1)
    centres = points_of(neighbours.look_up(closest.known[:, 0]))
    reach_m = _speeds(collection, neighbours)[:, None] * closest.gap_s if settings.reach_m is None else settings.reach_m

    similar = _similar_in_area(collection, neighbours.rows, centres, settings.neighbours)
    away_m = metres_between(collection.points[similar.rows], centres[:, None])
    inside = (similar.rows >= 0) & (away_m <= reach_m + _ROUNDING_M)
    inside &= inside.cumsum(axis=1) <= settings.candidates
    reached = Matches(np.where(inside, similar.rows, -1), similar.scores)
    # Run 1's score is a time, which would not compare with the distances between vectors.
    otherwise = between(neighbours).filter(inside.sum(axis=1) == 0).with_columns(score=pl.lit(None, pl.Float64))
    return pl.concat(
        [ranked_anchors(collection, neighbours.rows, reached, f"within reach, with {RELATION}"), otherwise]
    )


def _speeds(collection: Collection, neighbours: Neighbours) -> Floats:
    """For each item, its session's path from anchor to anchor over the time that took, in metres a second."""
    anchors = neighbours.line.filter(collection.located[neighbours.line["row"].to_numpy()])
    points = collection.points[anchors["row"].to_numpy()]
    steps = anchors.with_columns(step_m=pl.Series(metres_between(points, np.roll(points, 1, axis=0))))
    span_s = pl.col("seconds").max() - pl.col("seconds").min()
    speeds = steps.group_by("session").agg(speed=pl.when(span_s > 0).then(pl.col("step_m").slice(1).sum() / span_s))
    by_row = neighbours.line.join(speeds, on="session")
    speed = np.zeros(collection.own)
    speed[by_row["row"].to_numpy()] = by_row["speed"].fill_null(0).to_numpy()
    return speed[neighbours.rows]


def _similar_in_area(collection: Collection, rows: Rows, centres: Floats, count: int) -> Matches:
    possible = collection.vectors.possible("cedd")
    asked, known = np.flatnonzero(possible[rows]), np.flatnonzero(possible & collection.located)
    has_node = collection.items["node"].is_not_null().to_numpy()[rows[asked]]
    areas = [
        *_named_areas(collection, rows, asked[has_node], known),
        *_round_areas(collection, centres, asked[~has_node], known),
    ]
    needed = np.zeros(len(possible), bool)
    for some, members, _ in areas:
        needed[rows[some]] = needed[members] = True
    vectors, place = collection.vectors.get("cedd", np.flatnonzero(needed)), np.cumsum(needed) - 1

    similar = Matches(np.full((len(rows), count), -1), np.full((len(rows), count), np.nan, np.float32))
    with progress("Searching areas", len(areas)) as advance:
        for some, members, allowed in areas:
            found = nearest(
                vectors[place[rows[some]]], vectors[place[members]], count, "l2", allowed=allowed, quiet=len(areas) > 1
            )
            similar.rows[some], similar.scores[some] = among(members, found)
            advance(1)
    return similar


Area = tuple[Rows, Rows, Allowed | None]
"""Places in the list of items, the located rows to search for them, and which pairs of the two count."""


def _named_areas(collection: Collection, rows: Rows, asked: Rows, known: Rows) -> Iterator[Area]:
    nodes = collection.items["node"]
    askers = pl.DataFrame({"node": nodes[rows[asked]], "asked": asked}).group_by("node").agg("asked")
    members = pl.DataFrame({"node": nodes[known], "known": known}).group_by("node").agg("known")
    both = askers.join(members, on="node")
    for some, same_node in zip(both["asked"], both["known"], strict=True):
        yield some.to_numpy(), same_node.to_numpy(), None


def _round_areas(collection: Collection, centres: Floats, asked: Rows, known: Rows) -> Iterator[Area]:
    """Each item has a circle of its own, so those in one cell share a wider search, and pairs too far are dropped."""
    if not len(asked):
        return
    from scipy.spatial import KDTree

    tree = KDTree(collection.points[known], balanced_tree=False)
    cells = pl.DataFrame(np.round(centres[asked] / _CELL).astype(np.int64), schema=["x", "y", "z"], orient="row")
    cells = cells.with_columns(asked=asked).group_by("x", "y", "z").agg("asked")
    for middle, some in zip(cells.drop("asked").to_numpy() * _CELL, cells["asked"], strict=True):
        members = known[np.array(tree.query_ball_point(middle, _AREA + _CELL, return_sorted=True), np.int64)]
        yield some.to_numpy(), members, partial(_in_circle, centres[some.to_numpy()], collection.points, members)


def _in_circle(centres: Floats, points: Floats, members: Rows, some: slice, block: slice) -> Mask:
    return np.asarray(centres[some] @ points[members[block]].T >= 1 - _AREA**2 / 2)
