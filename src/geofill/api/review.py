"""`geofill.review`: serves the page on which a folder's estimates are accepted, moved or rejected."""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

import polars as pl

from geofill.api.library import Library, open_library, replace_near
from geofill.api.options import describe_options
from geofill.api.recorded import as_recorded
from geofill.api.remembering import outdated_by
from geofill.api.statements import read_rules
from geofill.api.write import carry_out, plan_write
from geofill.api.write_text import preview_lines, result_lines
from geofill.core.paths import path_to_text
from geofill.reviewing.browser import opened_in_browser
from geofill.reviewing.desk import Desk, WritePlan
from geofill.reviewing.server import listen, serving
from geofill.reviewing.tiles import set_tile_server
from geofill.runtime.progress import notices
from geofill.storing.decisions import Decisions, save_statements
from geofill.storing.statements import Statement

_FILES_LISTED = 1000


def review(
    folder: str | os.PathLike[str], *, port: int = 0, browser: bool = True, tile_url: str | None = None
) -> pl.DataFrame:
    """Prints the page's address, and serves it until interrupted. Returns the verdicts on the folder's items."""
    if tile_url is not None:
        set_tile_server(tile_url)
    with listen(port) as listener:
        library = ReviewedLibrary(open_library(folder))
        library.warm_up()
        with serving(Desk(library), listener) as address, suppress(KeyboardInterrupt):
            print(address, flush=True)
            notices.info("Reviewing %r, placed with %s.", str(library.folder), library.options)
            notices.info("Decisions are saved as you make them. Press Ctrl-C to stop.")
            with opened_in_browser(address) if browser else nullcontext():
                while True:
                    time.sleep(60)
    return library.decisions.verdicts


class ReviewedLibrary:
    """Gives the page what `reviewing.desk.Library` asks for."""

    _library: Library

    def __init__(self, library: Library) -> None:
        self._open(library)

    def warm_up(self) -> None:
        """A stored run has loaded none of the code and tables that the first drag would wait for."""
        if ids := self.placement.estimates["id"].head(1).to_list():
            replace_near(self._library, ids)

    def run_again(self) -> None:
        self._open(open_library(self.folder))

    def set_statements(self, statements: Sequence[Statement]) -> None:
        before, loaded = self.decisions.statements, self._library.loaded
        after = sorted(statements, key=lambda one: one.made)
        read_rules(after, loaded.items, loaded.tracks)  # one that cannot be used must not stop every later run
        save_statements(before, after, loaded.items, outdated_by(before, after, loaded))
        self.run_again()

    def apply(self, decisions: Decisions, moved: Sequence[str]) -> None:
        library = replace(self._library, decisions=decisions)
        self._library = replace_near(library, moved) if moved else library
        self.placement, self.decisions = self._library.placement, decisions

    def plan_write(self, options: Sequence[str]) -> WritePlan:
        plan = plan_write(self._library, **dict.fromkeys(options, True))
        lines = list(preview_lines(plan, carry_out(plan, dry_run=True), _FILES_LISTED))
        return WritePlan(lines, plan.files, lambda: list(result_lines(plan, carry_out(plan))))

    def _open(self, library: Library) -> None:
        self._library = library
        self.folder, self.options = library.folder, describe_options(library.options, library.decisions.statements)
        self.prefix = os.path.join(path_to_text(library.folder), "")
        self.session_gap_s = library.options.settings.session_gap_s
        own = library.items.filter(pl.col("id").str.starts_with(self.prefix))
        self.items = as_recorded(own, library.options.settings)
        self.tracks, self.placement, self.decisions = library.tracks, library.placement, library.decisions
