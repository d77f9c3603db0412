"""What every method and source of evidence is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import points_of
from geofill.core.vectors import VectorSource
from geofill.gazetteer.load import Gazetteer
from geofill.gazetteer.spelling import Words
from geofill.placing.candidates import ITEM_NAME


@dataclass(frozen=True)
class Collection:
    items: pl.DataFrame
    """`ITEMS` and `folder`, the user's own rows first and then any reference. Only anchors have a position."""
    own: int
    """How many rows are the user's own. The rest are a reference: located, and on nobody's timeline."""
    tracks: pl.DataFrame
    vectors: VectorSource
    gazetteer: Gazetteer = field(default_factory=Gazetteer)
    only: Rows | None = None
    """If given, just these rows are estimated, in ascending order."""
    stored_counts: Callable[[Words], pl.DataFrame] | None = None
    """What the captions in a large index say about some words, as `counts.WORD_COUNTS`."""
    memo: dict[object, Any] = field(default_factory=dict)
    """What sources keep for the length of a run. Copies that hide positions share it, so none may depend on one."""

    @property
    def has_folders(self) -> bool:
        return self.items.get_column("folder", default=pl.Series()).count() > 0

    @cached_property
    def points(self) -> Floats:
        return points_of(self.items)

    @cached_property
    def located(self) -> Mask:
        return self.items["lat"].is_not_null().to_numpy()

    @cached_property
    def asked(self) -> Rows:
        """The rows to estimate."""
        return np.flatnonzero(~self.located[: self.own]) if self.only is None else self.only

    @cached_property
    def users(self) -> Rows:
        """A number for each row's user. Rows that name none share one."""
        return (self.items["user"].fill_null("").rank("dense").cast(pl.Int64) - 1).to_numpy()

    def named(self, rows: pl.Series) -> pl.DataFrame:
        """The `id` of each row, and the `name` that a reason calls it by. Null for a null row."""
        return self.items.select(pl.col("id", "path").gather(rows)).select("id", name=ITEM_NAME)

    def hiding(self, hidden: Mask, only: Rows) -> Collection:
        """The same collection without the positions of the `hidden` rows, asking about `only`."""
        shown = pl.when(pl.Series(~hidden))
        return replace(self, items=self.items.with_columns(shown.then(pl.col("lat", "lon", "accuracy_m"))), only=only)
