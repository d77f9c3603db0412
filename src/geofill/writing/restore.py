"""Chooses a write and takes it back. An entry leaves the journal only after its file is back on the disk."""

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from geofill.core.paths import text_to_path
from geofill.metadata.errors import Refusal
from geofill.runtime.progress import progress
from geofill.storing.journal import Entry, Journal, Write, open_journal
from geofill.writing import replacing
from geofill.writing.batches import Prepared, replace_all
from geofill.writing.exiftool import ExifTool
from geofill.writing.finding import Finder, Found, name_of, overlaps, path_of
from geofill.writing.requests import Obstacle, Outcome, Result
from geofill.writing.undo_file import undo_file


class UndoPlan(NamedTuple):
    folder: Path
    write: Write
    files: Found


class _Task(NamedTuple):
    entry: Entry
    path: str
    later: tuple[int, Entry] | None
    """The write that next changed this file, with its entry."""


def undoable(folder: Path, number: int | None = None, *, first: bool = False) -> list[UndoPlan]:
    """The writes that have files in the folder, in the order in which undo takes them back."""
    plans = []
    with open_journal() as journal:
        finder = Finder(folder, journal)
        for write in sorted(journal.writes(), key=lambda write: _is_of_a_copy(write, folder)):
            if number in (None, write.number) and (files := finder.find(write)):
                plans.append(UndoPlan(folder, write, files))
                if first:
                    break
    return plans


def restore(plan: UndoPlan) -> list[Result]:
    """Call it inside `exclusive`."""
    folder, write, files = plan
    lost = [entry for entry, path in files if path is None]
    results = [_not_found(write, entry) for entry in lost]
    with open_journal() as journal:
        later = _later_entries(journal, write, folder)
        tasks = [
            _Task(
                entry,
                path,
                later.get((os.path.basename(path), entry.digest_after))
                or later.get((name_of(entry), entry.digest_after)),
            )
            for entry, path in files
            if path
        ]
        work = replace_all(_prepare, tasks, lambda task: [task.path], folder)
        with progress("Undoing", len(tasks)) as advance, closing(work):
            for batch, replaced in work:
                outcomes = [each.results[0] for each in replaced]
                replacing.flush_folders(task.path for task in batch)
                done = [
                    (task, each)
                    for task, each, result in zip(batch, replaced, outcomes, strict=True)
                    if result.outcome is not Outcome.FAILED and result.obstacle is not Obstacle.SUPERSEDED
                    if not _still_needed(write, folder, task.entry)
                ]
                journal.record((task.later[0], each.rebased) for task, each in done if task.later and each.rebased)
                journal.retire(write.number, [task.entry.path for task, _ in done])
                results += outcomes
                advance(len(batch))
        journal.record((write.number, entry._replace(lost=True)) for entry in lost)
    return results


def _is_of_a_copy(write: Write, folder: Path) -> bool:
    return not overlaps(write, folder) and os.path.isdir(text_to_path(write.folder))


def _later_entries(journal: Journal, write: Write, folder: Path) -> dict[tuple[str, bytes | None], tuple[int, Entry]]:
    """By the name and the content that their file had before."""
    newer = (each.number for each in journal.writes() if each.number > write.number and not _is_of_a_copy(each, folder))
    return {(name_of(each), each.digest_before): (number, each) for number in newer for each in journal.entries(number)}


def _still_needed(write: Write, folder: Path, entry: Entry) -> bool:
    """After an undo in a copy of a library, the library itself can still be undone."""
    return not overlaps(write, folder) and os.path.exists(path_of(entry, text_to_path(write.folder)))


def _not_found(write: Write, entry: Entry) -> Result:
    path = path_of(entry, text_to_path(write.folder))
    if entry.digest_before is None:
        return Result(path, Outcome.UNCHANGED)
    return Result(path, Outcome.LEFT, reason="it is no longer in this folder: run undo on the folder that holds it")


def _prepare(task: _Task, tool: ExifTool) -> Prepared:
    try:
        return undo_file(task.entry, task.path, task.later and task.later[1], tool)
    except (OSError, Refusal) as error:
        return Prepared([Result(task.path, Outcome.FAILED)], []).failed(error)
