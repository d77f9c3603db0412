"""Numbers the states of a review, so that each window is sent what it lacks, and cannot act on an outdated one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.reviewing.table import ItemTable

_BY_THE_USER = ["yours", "accepted", "rejected"]


class Window(NamedTuple):
    """A page, and the state of the session that it shows."""

    name: str
    revision: int
    numbering: str


class Revisions:
    """The present table, and the revision in which each part of it last changed."""

    table: ItemTable
    numbering: str
    """Changes whenever the items' numbers do."""
    _changed_in: np.ndarray
    _decided_in: np.ndarray

    def __init__(self, table: ItemTable) -> None:
        self.latest = 0
        self._renumber(table)

    def advance(self, new: ItemTable) -> None:
        """Makes `new` the present table. That is a new revision if the page would show any difference."""
        old = self.table
        same_run = new.layout is old.layout
        if not (same_run or new.items["id"].equals(old.items["id"])):
            self._renumber(new)
            return
        self.table, before, after = new, old.positions, new.positions
        changed = after.select(pl.any_horizontal(pl.col(one.name).ne_missing(one) for one in before)).to_series()
        decided = changed & (before["state"].is_in(_BY_THE_USER) | after["state"].is_in(_BY_THE_USER))
        same_layout = same_run or new.is_laid_out_as(old)
        if same_layout and not changed.any():
            return
        self.latest += 1
        self._changed_in[changed.to_numpy()] = self._decided_in[decided.to_numpy()] = self.latest
        if not same_layout:
            self._laid_out_in = self.latest
        if not new.layout["clock"].equals(old.layout["clock"]):
            self._clocks_listed_in = self.latest

    def changes_for(self, window: Window) -> pl.DataFrame | None:
        """The rows of `ItemTable.positions` that the window has not seen; None if it must load everything."""
        if window.revision < self._laid_out_in:
            return None
        return self.table.positions.filter(self._changed_in > window.revision)

    def decided_since(self, window: Window, numbers: Sequence[int]) -> bool:
        return bool((self._decided_in[numbers] > window.revision).any())

    def changed_since(self, window: Window, numbers: Sequence[int]) -> bool:
        return bool((self._changed_in[numbers] > window.revision).any())

    def clocks_changed_since(self, window: Window) -> bool:
        return window.revision < self._clocks_listed_in

    def _renumber(self, table: ItemTable) -> None:
        """Starts afresh after items were added or removed."""
        self.table, self.numbering = table, f"{table.items['id'].implode().hash()[0]:x}"
        self.latest += 1
        self._laid_out_in = self._clocks_listed_in = self.latest
        self._changed_in = np.zeros(len(table.items), int)
        self._decided_in = np.zeros(len(table.items), int)
