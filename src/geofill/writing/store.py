"""Carries out a write. A file is replaced only after the way back is in the journal."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from geofill.core.paths import path_to_text
from geofill.runtime.progress import progress
from geofill.storing.journal import Journal, open_journal
from geofill.writing.batches import Replaced, replace_all
from geofill.writing.documents import Staged
from geofill.writing.exclusive import exclusive
from geofill.writing.replacing import flush_folders
from geofill.writing.requests import Job, Obstacle, Result, Style
from geofill.writing.targets import prepare


def rehearse(jobs: Sequence[Job], style: Style) -> list[Result]:
    """The results to expect. Touches nothing."""
    return [result for each in _replaced(jobs, style, None, lambda _: None) for result in each.results]


def store(folder: Path, jobs: Sequence[Job], style: Style, options: str) -> list[Result]:
    """`options` names the write in the journal."""
    results = []
    with exclusive(folder), open_journal() as journal:
        entries = _Entries(journal, folder, options)
        with closing(_replaced(jobs, style, folder, entries.record)) as replaced:
            for each in replaced:
                results += each.results
                entries.forget(each.unused)
        # A rename that the disk forgets leaves the old file, so once at the end is enough.
        flush_folders(result.target for result in results if result.target)
        # A write that filled the disk counts as interrupted, and the next one goes on with it.
        if not any(result.obstacle is Obstacle.DISK_FULL for result in results):
            journal.finish(path_to_text(folder))
    return results


class _Entries:
    """Those of one write. It goes on with an interrupted one, unless it changes one of that one's files again."""

    def __init__(self, journal: Journal, folder: Path, options: str) -> None:
        self._journal, self._prefix = journal, os.path.join(folder, "")
        self._begin = partial(journal.begin, path_to_text(folder), options)
        self._number = self._begin(resume=True)
        self._numbers: dict[str, int] = {}

    def record(self, copies: list[Staged]) -> None:
        entries = [copy.entry._replace(path=self._name_of(copy)) for copy in copies]
        if self._journal.builds_on(self._number, entries):
            self._number = self._begin(resume=False)
        self._journal.record((self._number, entry) for entry in entries)
        self._numbers.update((entry.path, self._number) for entry in entries)

    def forget(self, copies: list[Staged]) -> None:
        for name in map(self._name_of, copies):
            self._journal.forget(self._numbers[name], [name])

    def _name_of(self, copy: Staged) -> str:
        return path_to_text(copy.replacement.path.removeprefix(self._prefix).replace(os.sep, "/"))


def _replaced(
    jobs: Sequence[Job], style: Style, folder: Path | None, record: Callable[[list[Staged]], None]
) -> Generator[Replaced]:
    """Without a `folder` to write in, a rehearsal."""
    rehearsal = folder is None

    def opens(job: Job) -> list[str]:
        return [request.path for request in job.requests] if style.embed else []

    work = replace_all(partial(prepare, style, rehearsal), jobs, opens, folder, record)
    with progress("Checking" if rehearsal else "Writing", len(jobs)) as advance, closing(work):
        for _, batch in work:
            yield from batch
            advance(len(batch))
