"""Works through many files in a pipeline, so that the cores never wait for the disk.

Workers prepare checked copies. In this process, threads flush them, the caller records them, and threads rename them.
"""

import errno
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import batched, chain, compress, starmap
from pathlib import Path
from typing import NamedTuple

from geofill.metadata.errors import Refusal
from geofill.reading.media.names import suffix_of
from geofill.reading.media.stamp import file_stamp
from geofill.runtime.workers import map_batches
from geofill.storing.journal import Entry
from geofill.writing import replacing
from geofill.writing.content import read_ahead
from geofill.writing.documents import Staged
from geofill.writing.exclusive import Claim
from geofill.writing.exiftool import ExifTool
from geofill.writing.exiftool_formats import FORMATS
from geofill.writing.requests import Obstacle, Outcome, Result

_FILES, _EXIFTOOL_FILES, _BYTES = 200, 10, 64 << 20  # a batch's copies take room on the disk until it is renamed
_FEW_BATCHES = 2  # are done sooner than workers start
_PARTS = 4  # of a batch, on a thread each: flushing a copy and freeing the file that it replaces mostly wait
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Prepared(NamedTuple):
    """One task's copies, and the results that hold once they are in place."""

    results: list[Result]
    staged: list[Staged]
    rebased: Entry | None = None
    """In an undo: what the entry of a later write of this file becomes."""

    def failed(self, error: OSError | Refusal) -> Prepared:
        replacing.discard(each.replacement.temporary for each in self.staged)
        obstacle = Obstacle.DISK_FULL if isinstance(error, OSError) and error.errno in _NO_ROOM else None
        return Prepared(
            [Result(each.path, Outcome.FAILED, None, cause_of(error), obstacle) for each in self.results], []
        )


class Replaced(NamedTuple):
    """How one task turned out."""

    results: list[Result]
    unused: list[Staged]
    rebased: Entry | None


def cause_of(error: OSError | Refusal) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def replace_all[Task](
    prepare: Callable[[Task, ExifTool], Prepared],
    tasks: Sequence[Task],
    opens: Callable[[Task], Iterable[str]],
    folder: Path | None,
    record: Callable[[list[Staged]], None] = lambda _: None,
) -> Generator[tuple[list[Task], list[Replaced]]]:
    """Batches of tasks whose copies have been put in place. `opens` names a task's media files.

    `folder` is the one that is held by `exclusive`; `None` if nothing will be written.
    `record` gets each batch's copies once they are safely on the disk, and before they replace anything.
    """
    claim = Claim(folder, os.getpid())
    needs_tool = [any(suffix_of(path) in FORMATS for path in opens(task)) for task in tasks]
    plain = (task for task, needs in zip(tasks, needs_tool, strict=True) if not needs)
    crowded_out: list[Task] = []

    def with_room(batch: list[Task], prepared: list[Prepared]) -> tuple[list[Task], list[Prepared]]:
        fits = [each.results[0].obstacle is not Obstacle.DISK_FULL for each in prepared]
        crowded_out.extend(task for task, it_fits in zip(batch, fits, strict=True) if not it_fits)
        return recorded(list(compress(batch, fits)), list(compress(prepared, fits)))

    def recorded(batch: list[Task], prepared: list[Prepared]) -> tuple[list[Task], list[Prepared]]:
        record([staged for each in prepared for staged in each.staged])
        return batch, prepared

    def finished(batches: Iterable[tuple[list[Task], list[Prepared]]]) -> Iterator[tuple[list[Task], list[Replaced]]]:
        return _one_ahead(threads, _put_in_place, starmap(with_room, _one_ahead(threads, _flushed, batches)))

    # Leaving these blocks stops the workers and threads, which must be done before their copies are cleared away.
    with ThreadPoolExecutor(2 * _PARTS) as threads:
        work = partial(_prepare_on_worker, prepare, claim)
        with closing(map_batches(work, _batched(plain, opens, _FILES), few=_FEW_BATCHES)) as batches:
            yield from finished(batches)
        with claim.held() as handles, ExifTool(handles) as tool:
            for batch in _batched(compress(tasks, needs_tool), opens, _EXIFTOOL_FILES):
                yield from finished([(batch, [prepare(task, tool) for task in batch])])
            # The other copies had taken the room. One at a time, each needs only its own.
            for task in crowded_out:
                batch, prepared = recorded([task], _flushed([prepare(task, tool)]))
                yield batch, _put_in_place(prepared)


def _put_in_place(batch: Sequence[Prepared]) -> list[Replaced]:
    return [Replaced(*_renamed(each), each.rebased) for each in batch]


def _renamed(prepared: Prepared) -> tuple[list[Result], list[Staged]]:
    """The results as they turned out, and the copies that were not used."""
    done = 0
    try:
        for staged in prepared.staged[1:]:
            replacing.check_unchanged(staged.replacement)
        for staged in prepared.staged:
            replacing.put_in_place(staged.replacement)
            done += 1
    except (OSError, Refusal) as error:
        return prepared.failed(error).results, prepared.staged[done:]
    return list(map(_stamped, prepared.results)) if done else prepared.results, []


def _stamped(result: Result) -> Result:
    if result.outcome is Outcome.WRITTEN and result.target:
        with suppress(OSError):
            return result._replace(stamp=file_stamp(result.target))
    return result


def _prepare_on_worker[Task](
    prepare: Callable[[Task, ExifTool], Prepared], claim: Claim, batch: list[Task]
) -> list[Prepared]:
    with claim.held() as handles, ExifTool(handles) as tool:
        return [prepare(task, tool) for task in batch]


def _one_ahead[Batch, Done](
    threads: Executor, work: Callable[[Sequence[Prepared]], list[Done]], batches: Iterable[tuple[Batch, list[Prepared]]]
) -> Iterator[tuple[Batch, list[Done]]]:
    """Gives each batch when its `work` is done, while the threads go on with the next."""
    started = (
        (batch, threads.map(work, batched(prepared, len(prepared) // _PARTS + 1, strict=False)))
        for batch, prepared in batches
    )
    current = next(started, None)
    while current:
        (batch, parts), current = current, next(started, None)
        yield batch, list(chain.from_iterable(parts))


def _flushed(prepared: Sequence[Prepared]) -> list[Prepared]:
    try:
        replacing.flush([path for each in prepared for staged in each.staged if (path := staged.replacement.temporary)])
    except OSError as error:
        return [each.failed(error) if each.staged else each for each in prepared]
    return list(prepared)


def _batched[Task](tasks: Iterable[Task], opens: Callable[[Task], Iterable[str]], most: int) -> Iterator[list[Task]]:
    batch, size = [], 0
    for task in tasks:
        batch.append(task)
        size += sum(map(read_ahead, opens(task)))
        if len(batch) == most or size > _BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
