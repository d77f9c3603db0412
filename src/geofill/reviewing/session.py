"""The library under review, shared by any number of windows. Each decision is saved at once, and can be undone."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import polars as pl

from geofill.core.errors import GeofillError
from geofill.reviewing.library import Library, WritePlan
from geofill.reviewing.revisions import Revisions, Window
from geofill.reviewing.table import ItemTable
from geofill.reviewing.verdicts import DECIDED, Action, Target, rows_for, stored_for
from geofill.storing.statements import Statement
from geofill.text.wording import counted
from geofill.writing.summary import Summary

_UNDONE = {
    Action.ACCEPTED: "accepting",
    Action.REJECTED: "rejecting",
    Action.MOVED: "placing",
    Action.PINNED: "placing",
    Action.RESET: "resetting",
}


class StalePage(GeofillError):
    """The page acted on what it showed, which is no longer how things stand."""


class Step(NamedTuple):
    description: str
    undo: Callable[[], list[int]]
    """Returns the items that it changed."""


class ReviewSession:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.revisions = Revisions(self._laid_out())
        self._steps: defaultdict[str, list[Step]] = defaultdict(list)  # by window
        self._previews: dict[str, tuple[int, WritePlan]] = {}  # by window, each with its revision
        self._lock = threading.Lock()

    @property
    def table(self) -> ItemTable:
        return self.revisions.table

    def status(self, window: str) -> dict[str, object]:
        undoable = bool(self._steps.get(window))
        return {"revision": self.revisions.latest, "undoable": undoable, "provisional": self.library.provisional}

    @contextmanager
    def locked(self, window: Window | None = None) -> Iterator[None]:
        """One request at a time, after taking on what other processes have decided."""
        with self._lock:
            if self.library.changed_elsewhere():
                self._run_again()
            if window and window.numbering != self.revisions.numbering:
                raise StalePage("Not saved: files were added or removed. The page is up to date now.")
            yield

    def decide(self, window: Window, action: Action, numbers: Sequence[int], target: Target | None) -> list[int]:
        """Returns the items that were decided on."""
        if self.revisions.decided_since(window, numbers):
            raise StalePage("Not saved: another window has decided on this meanwhile. The page shows that now.")
        if action is Action.ACCEPTED and self.revisions.changed_since(window, numbers):
            raise StalePage("Not saved: the estimate has changed meanwhile. The page shows the new one.")
        new = rows_for(action, numbers, target, self.table, self.library.decisions)
        if new.is_empty():
            return []
        old = stored_for(new, self.library.decisions)
        decided = self._store(new, exactly=False)
        what = self.table.layout["name"][decided[0]] if len(decided) == 1 else counted(len(decided), "photo")
        self._steps[window.name].append(Step(f"{_UNDONE[action]} {what}", partial(self._put_back, old, new)))
        return decided

    def clock(self, window: Window, number: int) -> dict[str, object] | None:
        """The row of the clocks table that the window means, if any of the folder's photos has it."""
        if self.revisions.clocks_changed_since(window):
            raise StalePage("Not saved: the clocks have changed meanwhile. The page shows them now.")
        known = number in self.table.layout["clock"].drop_nulls().unique().to_list()
        return self.table.placement.clocks.row(number, named=True) if known else None

    def set_statements(self, window: Window, statements: Sequence[Statement], description: str) -> None:
        before = self.library.decisions.statements
        self.library.set_statements(statements)
        self._refresh()
        after = self.library.decisions.statements
        added, removed = [one for one in after if one not in before], [one for one in before if one not in after]
        self._steps[window.name].append(Step(description, partial(self._swap_statements, added, removed)))

    def undo(self, window: Window) -> tuple[str | None, list[int]]:
        """Takes back the window's own last step. Returns what that was, and its items."""
        if not (steps := self._steps[window.name]):
            return None, []
        try:
            items = steps[-1].undo()
        except StalePage:
            steps.pop()
            raise
        return steps.pop().description, items

    def settle(self) -> None:
        """Replaces a provisional placement by a full run, while other requests go on. Call it outside `locked`."""
        if self.library.provisional:
            adopt = self.library.run_in_background()
            with self._lock:
                adopt()
                self._refresh()

    def plan_write(self, window: Window, options: Sequence[str]) -> WritePlan:
        """From a full run on the files as they are now, as `geofill write` would make it."""
        self._run_again()
        plan = self.library.plan_write(options)
        self._previews[window.name] = self.revisions.latest, plan
        return plan

    def write(self, window: Window) -> Summary:
        """Writes the window's preview. `geofill undo` takes that back, so the pages' own histories end here."""
        self._run_again()
        revision, plan = self._previews.pop(window.name, (0, None))
        if not plan or revision != self.revisions.latest:
            raise StalePage("Something changed since this preview, so nothing was written. Open Write again.")
        try:
            return plan.carry_out()
        finally:
            self._steps.clear()
            self._previews.clear()
            self._run_again()

    def _store(self, rows: pl.DataFrame, *, exactly: bool) -> list[int]:
        self.library.decide(rows, exactly=exactly)
        self._refresh()
        return self.table.layout.filter(pl.col("id").is_in(rows["id"].implode()))["item"].to_list()

    def _put_back(self, old: pl.DataFrame, new: pl.DataFrame) -> list[int]:
        """Leaves the files that another window has decided on since."""
        untouched = new.join(stored_for(new, self.library.decisions), on=list(DECIDED), how="semi", nulls_equal=True)
        if untouched.is_empty():
            raise StalePage("Not undone: another window has decided on that since.")
        return self._store(old.join(untouched, on="id", how="semi"), exactly=True)

    def _swap_statements(self, out: Sequence[Statement], back: Sequence[Statement]) -> list[int]:
        now = self.library.decisions.statements
        if any(one not in now for one in out):
            raise StalePage("Not undone: another window has decided on that since.")
        self.library.set_statements([*(one for one in now if one not in out), *back])
        self._refresh()
        return []

    def _run_again(self) -> None:
        self.library.run_again()
        self._refresh()

    def _laid_out(self, earlier: ItemTable | None = None) -> ItemTable:
        library = self.library
        return ItemTable.of(library.items, library.placement, library.decisions, library.session_gap_s, earlier)

    def _refresh(self) -> None:
        """Brings the table up to date with the library."""
        library, old = self.library, self.table
        same_run = library.items is old.items and library.placement.times is old.placement.times
        self.revisions.advance(old.updated(library.placement, library.decisions) if same_run else self._laid_out(old))
