"""Finds the items that would give each other's position away, and so are hidden together."""

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.core.items import DATE_ONLY
from geofill.placing.collection import Collection

BURST_GAP_S = 3
REPEATED_FIX_S = 30
"""A phone stamps the pictures of a few moments with the same fix."""

_TWINS = (("path",), ("user", "shot"), ("moment", "lat", "lon"), ("id", "lat", "lon"))


def twin_groups(collection: Collection) -> Rows:
    """A number for each row, shared by the files of one shot and by copies of an item, also in the reference."""
    return _components(len(collection.items), _twin_links(collection))


def burst_groups(collection: Collection, sessions: pl.DataFrame) -> Rows:
    """As `twin_groups`, and shared by a burst too."""
    steps = sessions.hstack(collection.items.select("taken", "lat", "lon")[sessions["row"]])
    gap = pl.col("seconds").diff()
    repeated = (pl.col("lat").diff() == 0) & (pl.col("lon").diff() == 0) & (gap <= REPEATED_FIX_S)
    links = (
        steps.filter(~DATE_ONLY)
        .with_columns(other=pl.col("row").shift())
        .filter(pl.col("session").diff() == 0, (gap <= BURST_GAP_S) | repeated)
    )
    return _components(len(collection.items), [*_twin_links(collection), links.select("row", "other")])


def _twin_links(collection: Collection) -> list[pl.DataFrame]:
    items = collection.items.select(
        *("id", "path", "shot", "lat", "lon"),
        row=pl.int_range(pl.len()),
        user=pl.Series(collection.users),
        moment=pl.when(~DATE_ONLY).then(pl.col("taken").str.head(19)),
    )
    return [items.drop_nulls(key).select("row", other=pl.col("row").first().over(key)) for key in _TWINS]


def _components(count: int, links: list[pl.DataFrame]) -> Rows:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, others = (column.to_numpy() for column in pl.concat(links))
    graph = coo_array((np.ones(len(rows), bool), (rows, others)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
