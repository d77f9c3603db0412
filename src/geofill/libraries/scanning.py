"""Scans folders and media files: walks them, and reads whatever the catalogue does not already know."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched

from geofill.core.paths import path_to_text
from geofill.reading.media.names import JPEGS, NEVER_TRACKS, suffix_of
from geofill.reading.media.record import FIELDS, READER, Record, failed, is_lasting
from geofill.reading.media.sidecar_files import MediaFile, SidecarFiles
from geofill.reading.media.tags import Problem, cannot_be_read
from geofill.reading.services.index import ExportIndex
from geofill.reading.walk import Listing, list_named, walk
from geofill.runtime.progress import progress
from geofill.runtime.workers import map_guarded, start_workers
from geofill.storing.catalogue import Catalogue, Row, open_catalogue
from geofill.storing.database import afresh_if_damaged

_BATCH = 200
# Up to so many JPEGs are done sooner than workers start. Our own code reads them, so none can crash this process.
_FEW_TO_READ, _FEW_TO_WRITE = 2000, 400


@dataclass
class Scanned:
    rows: list[Row] = field(default_factory=list)
    """Directory, name, stamp and record."""
    folders: dict[str, str] = field(default_factory=dict)
    """The `folder` column of each directory."""
    sidecars: dict[str, str] = field(default_factory=dict)
    """The first XMP sidecar of each file that has one."""
    jsons: set[str] = field(default_factory=set)
    """The sidecars that are JSON, and so no tracks."""
    others: dict[str, list[str]] = field(default_factory=dict)
    """The other files under each scanned folder, some of which may be tracks."""


def with_catalogue[Result](work: Callable[[Catalogue], Result]) -> Result:
    """Runs `work` on the catalogue, which is made afresh if it is damaged."""
    return afresh_if_damaged(lambda: open_catalogue(FIELDS, READER), work)


def expect_scan(inputs: Sequence[str], *, writing: bool = False) -> None:
    """Starts the workers if a folder among the inputs is new and will need them. Call it before any slow import."""
    if not (folders := [os.path.realpath(one) for one in inputs if os.path.isdir(one)]):
        return
    new = with_catalogue(lambda catalogue: [one for one in folders if not catalogue.knows(path_to_text(one))])
    names = (name for _, listing in walk(new) for name in listing.media)
    few = _FEW_TO_WRITE if writing else _FEW_TO_READ
    if any(count > few or suffix_of(name) not in JPEGS for count, name in enumerate(names, 1)):
        start_workers("geofill.writing.targets" if writing else "geofill.reading.media.read")


def scan_files(folders: Sequence[str], files: Sequence[str]) -> Scanned:
    """Takes absolute paths."""
    listings = []
    with progress("Looking for files") as advance:
        for root, listing in walk(folders):
            listings.append((root, listing))
            advance(len(listing.media))
    walked = {listing.folder for _, listing in listings}
    named = list_named(file for file in files if os.path.dirname(file) not in walked)
    exports = ExportIndex([*(listing for _, listing in listings), *named])

    def scan(catalogue: Catalogue) -> Scanned:
        scanned, unread = Scanned(), dict[str, tuple[Row, MediaFile]]()
        catalogue.forget_other_readers()
        with progress("Looking for changes", sum(len(listing.media) for _, listing in listings)) as advance:
            for root, listing in listings:
                unread |= _look_up(root, listing, exports, catalogue, scanned, whole=True)
                advance(len(listing.media))
        for root in folders:
            catalogue.forget_folders(path_to_text(root), scanned.folders)
        for listing in named:
            unread |= _look_up(listing.folder, listing, exports, catalogue, scanned, whole=False)
        with progress("Reading", len(unread)) as advance:
            for batch, records in _read([file for _, file in unread.values()]):
                rows: list[Row] = [unread[file.path][0] + record for file, record in zip(batch, records, strict=True)]
                scanned.rows += rows
                catalogue.add(row for row in rows if is_lasting(row))
                advance(len(rows))
        return scanned

    scanned = with_catalogue(scan)
    for root, listing in listings:
        paths = (os.path.join(listing.folder, name) for name in listing.others if suffix_of(name) not in NEVER_TRACKS)
        scanned.others.setdefault(root, []).extend(path for path in paths if path not in scanned.jsons)
    return scanned


def _look_up(
    root: str, listing: Listing, exports: ExportIndex, catalogue: Catalogue, scanned: Scanned, *, whole: bool
) -> dict[str, tuple[Row, MediaFile]]:
    """Adds the rows that are known to `scanned`, and returns the files that have to be read, each with its row's start.

    If the listing is of the `whole` folder, the files that it lacks are forgotten.
    """
    directory = path_to_text(listing.folder)
    scanned.folders[directory] = path_to_text(
        os.path.relpath(listing.folder, os.path.dirname(root)).replace(os.sep, "/")
    )
    known, beside = catalogue.rows_in(directory), SidecarFiles(listing, exports)
    unread = {}
    for name in listing.media:
        text = path_to_text(name)
        try:
            file, stamp = beside.gather(name)
        except OSError as error:
            listing.problems[name] = cannot_be_read(error)
            continue
        row = known.pop(text, None)
        if row and row[2] == stamp:
            scanned.rows.append(row)
        else:
            unread[file.path] = (directory, text, stamp), file
        if file.sidecars:
            scanned.jsons.update(path for path in file.sidecars if suffix_of(path) == ".json")
            if suffix_of(file.sidecars[0]) == ".xmp":
                scanned.sidecars[path_to_text(file.path)] = path_to_text(file.sidecars[0])
    scanned.rows += ((directory, path_to_text(name), None, *failed(why)) for name, why in listing.problems.items())
    if whole:
        catalogue.forget(directory, known)
    return unread


def _read(files: list[MediaFile]) -> Iterator[tuple[Sequence[MediaFile], list[Record]]]:
    """Batches of the files, with their records."""
    if not files:
        return
    from geofill.reading.media.read import is_jpeg, read_files

    if len(files) <= _FEW_TO_READ:
        jpegs = {file.path for file in files if suffix_of(file.path) in JPEGS and is_jpeg(file.path)}
        for few in batched((file for file in files if file.path in jpegs), _BATCH, strict=False):
            yield few, read_files(few)
        files = [file for file in files if file.path not in jpegs]
    if files:
        for batch, records in map_guarded(read_files, batched(files, _BATCH, strict=False)):
            yield batch, records or [failed(Problem("reading it crashed or hung the reader"))]
