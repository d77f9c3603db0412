"""Folders and media files as a library."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from geofill.core.errors import InputError
from geofill.core.paths import own_files, path_to_text
from geofill.libraries.base import Listing, PastWrite
from geofill.libraries.just_written import catalogue_estimates
from geofill.libraries.scanning import scan_files
from geofill.libraries.written_back import with_written_back
from geofill.reading.media.assemble import assemble
from geofill.writing.requests import Job, Result, Style
from geofill.writing.summary import Advice


def list_files(folders: Sequence[str], files: Sequence[str]) -> Listing:
    """Scans folders and files, by their real paths. They go together, as a camera or a shot may span several."""
    scanned = scan_files(folders, files)
    if not scanned.rows:
        from geofill.reading.archives import refuse_packed_photos

        for path in (path for paths in scanned.others.values() for path in paths):
            refuse_packed_photos(Path(path))
    return Listing(assemble(scanned.rows, scanned.folders, scanned.sidecars, with_written_back), scanned.others)


class Folder:
    """A `WritableLibrary`. The code that writes is imported on first use, as most runs only read."""

    album = None

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if os.path.isfile(path):
            from geofill.reading.archives import refuse_packed_photos

            refuse_packed_photos(Path(path))
            raise InputError(f"{path_to_text(path)}: not a folder; give the one that holds the pictures")
        if not os.path.isdir(path):
            raise InputError(f"{path_to_text(path)}: no such folder")
        self.path = Path(path).resolve()
        self.name = path_to_text(self.path)
        self.prefix = os.path.join(self.name, "")
        self.within = [path_to_text(parent) for parent in self.path.parents]

    def list_items(self) -> Listing:
        return list_files([str(self.path)], [])

    def picture_files(self, paths: Sequence[str], *, fetch: bool = True, large: bool = False) -> list[str]:
        return own_files(paths)

    def check_options(self, options: Sequence[str]) -> None:
        """A folder takes them all."""

    def warnings(self, style: Style) -> list[Advice]:
        from geofill.writing.advice import warnings_for

        return warnings_for(self.path, style)

    def store(self, jobs: Sequence[Job], style: Style, options: str, *, dry_run: bool) -> list[Result]:
        from geofill.writing.store import rehearse, store

        if dry_run:
            return rehearse(jobs, style)
        results = store(self.path, jobs, style, options)
        catalogue_estimates(jobs, results)
        return results

    def destination(self, style: Style) -> str:
        return "inside the files where that is safe" if style.embed else "in XMP sidecars"

    def advice(self, written: pl.DataFrame) -> Iterator[Advice]:
        from geofill.writing.advice import AFTER_EMBEDDING, AFTER_SIDECARS

        inside = written["target"] == written["path"]
        if not inside.all():
            yield from AFTER_SIDECARS
        if inside.any():
            yield AFTER_EMBEDDING

    def past_writes(self, number: int | None = None, *, first: bool = False) -> list[PastWrite]:
        from geofill.writing.restore import undoable

        return [
            PastWrite(
                plan.write.number, plan.write.started, len(plan.files), plan.write.options, plan.write.folder, plan
            )
            for plan in undoable(self.path, number, first=first)
        ]

    def take_back(self, write: PastWrite | None) -> list[Result]:
        from geofill.writing.exclusive import exclusive
        from geofill.writing.restore import restore

        with exclusive(self.path):
            return restore(write.plan) if write else []
