"""`geofill.review`: serves the page on which a folder's estimates are accepted, moved or rejected."""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

import polars as pl

from geofill.api.library import LibraryRun, open_library, replace_near
from geofill.api.options import describe_options
from geofill.api.recorded import as_recorded
from geofill.api.remembering import outdated_by
from geofill.api.statements import read_rules
from geofill.api.write import carry_out, plan_write
from geofill.api.write_text import preview_lines, result_lines
from geofill.core.errors import InputError
from geofill.reviewing.browser import opened_in_browser
from geofill.reviewing.desk import Desk, WritePlan
from geofill.reviewing.server import listen, serving
from geofill.reviewing.tiles import set_tile_server
from geofill.runtime.progress import notices
from geofill.storing.decisions import Decisions, save_statements
from geofill.storing.statements import Statement

_FILES_LISTED = 1000


def review(
    folder: str | os.PathLike[str],
    *,
    port: int = 0,
    browser: bool = True,
    tile_url: str | None = None,
    album: str | None = None,
) -> pl.DataFrame:
    """Prints the page's address, and serves it until interrupted. Returns the verdicts on the folder's items."""
    if tile_url is not None:
        set_tile_server(tile_url)
    with listen(port) as listener:
        library = ReviewedLibrary(open_library(folder, {"album": album}))
        library.warm_up()
        with serving(Desk(library), listener) as address, suppress(KeyboardInterrupt):
            print(address, flush=True)
            notices.info("Reviewing %r, placed with %s.", library.name, library.options)
            notices.info("Decisions are saved as you make them. Press Ctrl-C to stop.")
            with opened_in_browser(address) if browser else nullcontext():
                while True:
                    time.sleep(60)
    return library.decisions.verdicts


class ReviewedLibrary:
    """Gives the page what `reviewing.desk.Library` asks for."""

    _run: LibraryRun

    def __init__(self, run: LibraryRun) -> None:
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
            replace_near(self._run, ids)

    def run_again(self) -> None:
        self._open(open_library(self._run.library))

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

    def apply(self, decisions: Decisions, moved: Sequence[str]) -> None:
        run = replace(self._run, decisions=decisions)
        self._run = replace_near(run, moved) if moved else run
        self.placement, self.decisions = self._run.placement, decisions

    def plan_write(self, options: Sequence[str]) -> WritePlan:
        plan = plan_write(self._run, **dict.fromkeys(options, True))
        lines = list(preview_lines(plan, carry_out(plan, dry_run=True), _FILES_LISTED))
        return WritePlan(lines, plan.files, lambda: list(result_lines(plan, carry_out(plan))))

    def picture_file(self, path: str, *, large: bool) -> str:
        return self._run.loaded.picture_files([path], large=large)[0]

    def _open(self, run: LibraryRun) -> None:
        self._run, self.name, self.prefix = run, run.library.name, run.library.prefix
        self.title = run.library.album or os.path.basename(self.name)
        self.options = describe_options(run.options, run.decisions.statements)
        self.session_gap_s = run.options.settings.session_gap_s
        self.items = as_recorded(run.items.filter(pl.col("id").str.starts_with(self.prefix)), run.options.settings)
        self.tracks, self.placement, self.decisions = run.tracks, run.placement, run.decisions
