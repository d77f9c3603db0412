"""Builds the `RANKING` of a method that copies positions from located items."""

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.core.vectors import Feature
from geofill.placing.candidates import ITEM_NAME, RANKING
from geofill.placing.collection import Collection
from geofill.placing.search import Matches


def ranked_anchors(collection: Collection, rows: Rows, matches: Matches, relation: str) -> pl.DataFrame:
    """`matches` holds the collection's rows, best first, with -1 anywhere. `relation` goes before an anchor's name."""
    found = matches.rows >= 0
    anchors = collection.items.select("id", "path", "lat", "lon")[matches.rows[found]]
    return anchors.select(
        row=pl.Series(np.repeat(rows, found.sum(axis=1))),
        rank=pl.Series(found.cumsum(axis=1)[found]),
        lat="lat",
        lon="lon",
        score=pl.Series(matches.scores[found]),
        anchor=pl.Series(matches.rows[found]),
        why=f"{relation} " + ITEM_NAME,
    ).cast(RANKING)


def among(known: Rows, matches: Matches) -> Matches:
    """Matches found among the rows `known`, renumbered as the collection's rows."""
    return Matches(np.append(known, -1)[matches.rows], matches.scores)


def described(collection: Collection, feature: Feature) -> tuple[Rows, Rows]:
    """The rows to estimate and the located rows that can have such a vector. If either is empty, both are."""
    possible = collection.vectors.possible(feature)
    asked, known = collection.asked[possible[collection.asked]], np.flatnonzero(possible & collection.located)
    return (asked, known) if len(asked) and len(known) else (asked[:0], known[:0])
