"""A library as the review page needs it: kept in step with each decision, and able to write."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import polars as pl
import xxhash

from geofill.api.loading.inputs import given_tracks
from geofill.api.pin import stored_from
from geofill.api.running.library import LibraryRun, open_library
from geofill.api.running.options import describe_options
from geofill.api.running.provisional import place_neighbours, place_provisionally
from geofill.api.running.recorded import as_recorded
from geofill.api.statements.outdated import outdated_by
from geofill.api.statements.rules import read_rules
from geofill.api.write import carry_out, plan_write
from geofill.api.write_text import preview_summary, result_summary
from geofill.core.errors import InputError
from geofill.core.paths import path_to_text
from geofill.placing.placement import Placement
from geofill.reviewing.library import WritePlan
from geofill.runtime.folders import state_folder
from geofill.storing.decisions import PINS, VERDICTS, Decisions, last_saved, save_decisions, save_statements
from geofill.storing.statements import Option, Statement, with_witnesses

_FILES_LISTED = 1000
_PLACEMENTS_KEPT = 5  # for an undo to go back to at once


class ReviewedLibrary:
    """Gives the page what `reviewing.library.Library` asks for."""

    _run: LibraryRun
    decisions: Decisions
    placement: Placement
    provisional: bool

    def __init__(self, run: LibraryRun) -> None:
        self._running = threading.Lock()
        self._earlier: deque[tuple[Decisions, Placement, bool]] = deque(maxlen=_PLACEMENTS_KEPT)
        self._saved = last_saved()
        self._open(run)

    def takes(self, option: str) -> bool:
        try:
            self._run.library.check_options([option])
        except InputError:
            return False
        return True

    def warm_up(self) -> None:
        """A stored run has loaded none of the code and tables that the first drag would wait for."""
        if ids := self.placement.estimates["id"].head(1).to_list():
            place_neighbours(self._run, ids)

    def changed_elsewhere(self) -> bool:
        return last_saved() != self._saved

    def run_again(self) -> None:
        saved = last_saved()
        self._open(self._full_run())
        self._saved = saved
        self._earlier.clear()

    def run_in_background(self) -> Callable[[], None]:
        run = self._full_run()

        def adopt() -> None:
            if self.provisional and _give_same_estimates(run.decisions, self.decisions):
                if not run.items.equals(self._run.items):
                    self._earlier.clear()
                self._open(replace(run, decisions=self.decisions))

        return adopt

    def keep_track(self, name: str, content: bytes) -> Statement:
        if not (name := PureWindowsPath(name).name).strip(".") or not name.isprintable():
            raise InputError("A track needs a file name.")
        path = state_folder() / "dropped-tracks" / xxhash.xxh3_64_hexdigest(content) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.write_bytes(content)
            given_tracks([str(path)], named=True)
        except InputError as error:
            path.unlink()
            raise InputError(str(error).replace(str(path), name)) from error
        return with_witnesses(
            Statement(Option.TRACK, path_to_text(str(path)), (self.prefix,), made=time.time_ns()), self.items
        )

    def set_statements(self, statements: Sequence[Statement]) -> None:
        before, loaded = self.decisions.statements, self._run.loaded
        album = self._run.library.album
        after = sorted(
            (one if one in before else replace(one, album=one.album or album) for one in statements),
            key=lambda one: one.made,
        )
        read_rules(after, loaded.items, loaded.tracks)  # one that cannot be used must not stop every later run
        save_statements(before, after, loaded.items, outdated_by(before, after, loaded))
        self.run_again()

    def decide(self, rows: pl.DataFrame, *, exactly: bool) -> None:
        old, items = self.decisions, self._run.items
        verdicts, pins = rows.select(*VERDICTS), rows.select(*PINS)
        unpinned = old.pins.join(pins, on="id", how="semi").join(pins, on=list(PINS), how="anti")
        pinned = pins.drop_nulls().join(old.pins, on=list(PINS), how="anti")
        pins = pins.join(pl.concat([unpinned, pinned]), on="id", how="semi")
        save_decisions(items, verdicts, pins, stored_from(unpinned, items))
        self._saved = last_saved()
        new = replace(old, verdicts=_updated(old.verdicts, verdicts), pins=_updated(old.pins, pins))
        self._run, self.decisions = replace(self._run, decisions=new), new
        if _give_same_estimates(old, new):
            return
        known = [
            (placement, quick) for decisions, placement, quick in self._earlier if _give_same_estimates(decisions, new)
        ]
        self._earlier.append((old, self.placement, self.provisional))
        if known:
            self.placement, self.provisional = known[-1]
        elif exactly or len(unpinned.join(pinned, on="id", how="anti")):
            self._open(self._full_run())
        else:
            moved = pl.concat([old.verdicts.join(verdicts, on="id", how="semi"), verdicts]).filter(verdict="moved")
            self.placement, self.provisional = place_provisionally(self._run, moved["id"].to_list(), pinned), True
        self._run = replace(self._run, placement=self.placement)

    def plan_write(self, options: Sequence[str]) -> WritePlan:
        plan = plan_write(self._run, **dict.fromkeys(options, True))
        preview = preview_summary(plan, carry_out(plan, dry_run=True), _FILES_LISTED)
        return WritePlan(preview, plan.files, lambda: result_summary(plan, carry_out(plan)))

    def picture_file(self, path: str, *, large: bool) -> str:
        return self._run.loaded.picture_files([path], large=large)[0]

    def _full_run(self) -> LibraryRun:
        with self._running:
            return open_library(self._run.library)

    def _open(self, run: LibraryRun) -> None:
        self.provisional = False
        self._run, self.name, self.prefix = run, run.library.name, run.library.prefix
        self.title = run.library.album or os.path.basename(self.name)
        self.options = describe_options(run.options, ())  # the page has cards for the statements
        self.session_gap_s = run.options.settings.session_gap_s
        self.items = as_recorded(run.items.filter(pl.col("id").str.starts_with(self.prefix)), run.options.settings)
        self.tracks, self.placement, self.decisions = run.tracks, run.placement, run.decisions


def _updated(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A row with nothing but its id takes the earlier one out."""
    return pl.concat([table.join(rows, on="id", how="anti"), rows.drop_nulls(rows.columns[1])]).sort("id")


def _give_same_estimates(one: Decisions, other: Decisions) -> bool:
    """Accepting and rejecting change no other estimate."""
    same_moves = one.verdicts.filter(verdict="moved").equals(other.verdicts.filter(verdict="moved"))
    return same_moves and one.pins.equals(other.pins) and one.statements == other.statements
