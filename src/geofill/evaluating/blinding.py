"""Takes hidden positions out of a collection, with everything that was derived from them."""

from dataclasses import replace

import numpy as np
import polars as pl
from pykdtree.kdtree import KDTree

from geofill.core.arrays import Mask, Rows
from geofill.core.geo import metres_to_chord, points_of
from geofill.placing.collection import Collection

_SAME_FIX_M = 1.5  # a fix that was rounded to five decimals is still that fix
_WRITTEN_POSITION = (
    r"(?i)geo:?(lat|lon|long)(itude)?=?[-+]?[0-9.]+"  # Flickr's machine tags
    r"|[-+]?[0-9]{1,3}\.[0-9]{3,}°? ?[NS]?[,; ]+[-+]?[0-9]{1,3}\.[0-9]{3,}"
)


def blinded(collection: Collection, hidden: Mask, scored: Rows) -> Collection:
    shown = pl.Series(~hidden)
    items = collection.items.with_columns(
        pl.when(shown).then(pl.col("lat", "lon", "accuracy_m", "source")),
        # An area's name is read off a position, also that of an earlier estimate.
        pl.when(shown & collection.items["lat"].is_not_null()).then("node"),
    )
    rows = np.flatnonzero(hidden)
    items = items.with_columns(
        items[name].clone().scatter(rows, items[name].gather(rows).str.replace_all(_WRITTEN_POSITION, ""))
        for name in ("title", "description", "tags")
    )
    tracks = collection.tracks.filter(~repeats_a_fix(collection, hidden))
    return replace(collection, items=items, tracks=tracks, only=scored)


def repeats_a_fix(collection: Collection, rows: Mask) -> Mask:
    """The track points that lie on the position of one of `rows`: the same fix, recorded or exported twice."""
    if collection.tracks.is_empty():
        return np.zeros(0, bool)
    tree = KDTree(np.unique(collection.points[rows & collection.located], axis=0))
    away, _ = tree.query(points_of(collection.tracks), distance_upper_bound=float(metres_to_chord(_SAME_FIX_M)))
    return np.asarray(np.isfinite(away))
