"""The library under review. Each decision is saved, then applied, and can be undone."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, Protocol

import polars as pl

from geofill.core.errors import GeofillError
from geofill.placing.placement import Placement
from geofill.reviewing.sheet import Sheet
from geofill.storing.decisions import VERDICTS, Decisions, save_decisions
from geofill.storing.statements import Statement


class WritePlan(NamedTuple):
    lines: Sequence[str]
    """The preview."""
    files: int
    carry_out: Callable[[], Sequence[str]]
    """Writes, and says what happened."""


class Library(Protocol):
    """A folder's run, as the `review` verb hands it over."""

    title: str
    prefix: str
    """What its items' ids start with."""
    options: str
    session_gap_s: float
    items: pl.DataFrame
    """Only those inside the folder."""
    tracks: pl.DataFrame
    placement: Placement
    decisions: Decisions

    def picture_file(self, path: str, *, large: bool) -> str:
        """A file on this machine with an item's pixels."""

    def takes(self, option: str) -> bool:
        """Whether a write to it can have this option."""

    def run_again(self) -> None: ...

    def set_statements(self, statements: Sequence[Statement]) -> None:
        """Saves them in the place of those in `decisions`, and runs again."""

    def apply(self, decisions: Decisions, moved: Sequence[str]) -> None:
        """Takes on new verdicts, and places the neighbours of the `moved` ids again."""

    def plan_write(self, options: Sequence[str]) -> WritePlan: ...


class StalePage(GeofillError):
    """The page acted on what it showed, which is no longer how things stand."""


class Outcome(NamedTuple):
    items: list[int]
    """Those that were decided on."""
    changes: pl.DataFrame | None
    """The rows of `Sheet.positions` that differ now; None if everything may."""


class Desk:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.revision = 0
        self._undoing: list[Callable[[], Outcome]] = []
        self._lock = threading.Lock()
        self._lay_out()

    @property
    def standing(self) -> dict[str, object]:
        return {"revision": self.revision, "undoable": bool(self._undoing)}

    @contextmanager
    def turn(self, revision: int | None = None, edition: str | None = None) -> Iterator[None]:
        """One request at a time. One that changes anything names the state that its page showed."""
        with self._lock:
            if revision not in (None, self.revision) or edition not in (None, self.edition):
                raise StalePage("The library changed in another window. This page is up to date now: please try again.")
            yield

    def decide(self, verdict: str | None, numbers: Sequence[int], position: Sequence[float] | None) -> Outcome:
        """The files of one shot are decided together. A real fix is passed over. None takes a verdict back."""
        earlier = self.library.decisions.verdicts
        chosen = self._with_their_shots(numbers).join(earlier, on="id", how="left", suffix="_earlier")
        estimated = pl.col("source").fill_null("estimate") == "estimate"
        nothing = pl.lit(None, pl.Float64)
        if verdict == "moved" and position:
            new = chosen.select("id", lat=position[0], lon=position[1], radius_m=nothing)
        elif verdict == "accepted":
            new = self._acceptable(chosen.filter(pl.col("state").is_in(["confident", "unsure", "rejected"])))
        else:
            changing = estimated & (pl.col("state") != "rejected") if verdict else pl.col("verdict").is_not_null()
            new = chosen.filter(changing).select("id", lat=nothing, lon=nothing, radius_m=nothing)
        if new.is_empty():
            return Outcome([], self.sheet.positions.clear())
        before = new.select("id").join(earlier, on="id", how="left")
        outcome = self._set_verdicts(new.with_columns(verdict=pl.lit(verdict)).select(*VERDICTS).cast(VERDICTS))
        self._undoing.append(lambda: self._set_verdicts(before))
        return outcome

    def set_statements(self, statements: Sequence[Statement]) -> None:
        before = self.library.decisions.statements
        self._set_statements(statements)
        self._undoing.append(lambda: self._set_statements(before))

    def undo(self) -> Outcome | None:
        if not self._undoing:
            return None
        outcome = self._undoing[-1]()
        self._undoing.pop()
        return outcome

    def plan_write(self, options: Sequence[str]) -> WritePlan:
        """From a full run on the files as they are now, as `geofill write` would make it."""
        self.library.run_again()
        self._lay_out()
        return self.library.plan_write(options)

    def write(self, plan: WritePlan) -> Sequence[str]:
        """What is in the files is taken back by `geofill undo`, so the page's own history ends here."""
        try:
            return plan.carry_out()
        finally:
            self._undoing.clear()
            self.library.run_again()
            self._lay_out()

    def _lay_out(self) -> None:
        library = self.library
        self.sheet = Sheet.of(library.items, library.placement, library.decisions.verdicts, library.session_gap_s)
        self.edition = f"{library.items['id'].implode().hash()[0]:x}"  # the same for as long as the numbering is
        self.revision += 1

    def _with_their_shots(self, numbers: Sequence[int]) -> pl.DataFrame:
        files = self.sheet.positions.hstack(self.sheet.items.select("id", "shot", "source"))
        named = pl.col("item").is_in(pl.Series(numbers, dtype=pl.UInt32).implode())
        same_shot = pl.col("shot").is_in(pl.col("shot").filter(named).implode()).fill_null(False)
        return files.filter(named | same_shot, pl.col("state") != "fix")

    def _acceptable(self, chosen: pl.DataFrame) -> pl.DataFrame:
        """The estimates as they stand, also those that a rejection hides."""
        unjudged = self.sheet.updated(self.sheet.placement, VERDICTS.to_frame()).positions[chosen["item"]]
        return unjudged.select(chosen["id"], "lat", "lon", radius_m="radius").drop_nulls("lat")

    def _set_verdicts(self, new: pl.DataFrame) -> Outcome:
        library, before = self.library, self.sheet.positions
        save_decisions(library.items, new)
        earlier = library.decisions.verdicts
        verdicts = pl.concat([earlier.join(new, on="id", how="anti"), new.drop_nulls("verdict")]).sort("id")
        moved = pl.concat([earlier.join(new, on="id", how="semi"), new]).filter(verdict="moved")["id"].unique()
        library.apply(replace(library.decisions, verdicts=verdicts), moved.to_list())
        self.sheet = self.sheet.updated(library.placement, verdicts)
        self.revision += 1
        after = self.sheet.positions
        differs = pl.any_horizontal(pl.col(name).ne_missing(before[name]) for name in after.columns)
        return Outcome(self.sheet.layout.join(new, on="id", how="semi")["item"].to_list(), after.filter(differs))

    def _set_statements(self, statements: Sequence[Statement]) -> Outcome:
        self.library.set_statements(statements)
        self._lay_out()
        return Outcome([], None)
