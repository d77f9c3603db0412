"""Remembers what each scanned file held, so that a second scan reads only what changed."""

import os
import sqlite3
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from geofill.storing.database import checksum_of, open_database

_VERSION = 1
_SAVE_EVERY_S, _SAVE_EVERY_ROWS = 2, 2000

Row = tuple[Any, ...]
"""A file's folder, name and stamp, and then what was read from it."""


class Catalogue:
    def __init__(self, database: sqlite3.Connection, fields: Sequence[str], reader: int) -> None:
        self._database, self._reader = database, reader
        self._columns = ", ".join(("folder", "name", "stamp", *fields))
        self._places = ", ".join("?" * (3 + len(fields)))
        self._new: list[Row] = []
        self._gone: list[tuple[str, str]] = []
        self._saved_at = time.monotonic()

    def rows_in(self, folder: str) -> dict[str, Row]:
        """By file name."""
        query = f"SELECT {self._columns}, checksum FROM files WHERE folder = ? AND reader = ?"
        stored = ((row[:-1], row[-1]) for row in self._database.execute(query, (folder, self._reader)))
        # A damaged row loses its stamp, so its file is read again.
        return {row[1]: row if checksum_of(row) == checksum else (*row[:2], "") for row, checksum in stored}

    def record_of(self, folder: str, name: str, stamp: str) -> tuple[Any, ...] | None:
        """What was read from the file while it had this stamp. `None` if that is unknown or damaged."""
        query = f"SELECT {self._columns}, checksum FROM files WHERE (folder, name, stamp, reader) = (?, ?, ?, ?)"
        row = self._database.execute(query, (folder, name, stamp, self._reader)).fetchone()
        return row[3:-1] if row and checksum_of(row[:-1]) == row[-1] else None

    def add(self, rows: Iterable[Row]) -> None:
        self._new += rows
        if len(self._new) >= _SAVE_EVERY_ROWS or time.monotonic() > self._saved_at + _SAVE_EVERY_S:
            self.save()

    def forget(self, folder: str, names: Iterable[str]) -> None:
        """Drops the rows of deleted files, as a photo's position should not outlive it."""
        self._gone += ((folder, name) for name in names)

    def knows(self, root: str) -> bool:
        """Whether it has any file in this folder, or below."""
        query = "SELECT 1 FROM files WHERE (folder = ? OR folder BETWEEN ? AND ?) AND reader = ? LIMIT 1"
        return self._database.execute(query, (root, *_below(root), self._reader)).fetchone() is not None

    def forget_folders(self, root: str, kept: Container[str]) -> None:
        """Forgets the folders below `root`, but for those that are `kept`."""
        query = "SELECT DISTINCT folder FROM files WHERE folder BETWEEN ? AND ?"
        for (folder,) in self._database.execute(query, _below(root)).fetchall():
            if folder not in kept:
                self.forget(folder, self.rows_in(folder))

    def forget_other_readers(self) -> None:
        """Drops the rows of other reader versions. No scan can use them, and they may be of deleted photos."""
        if self._database.execute("SELECT 1 FROM files WHERE reader != ? LIMIT 1", (self._reader,)).fetchone():
            with self._database:
                self._database.execute("DELETE FROM files WHERE reader != ?", (self._reader,))

    def save(self) -> None:
        """One short transaction, so that another scan never waits for long."""
        if self._new or self._gone:
            with self._database:
                self._database.executemany("DELETE FROM files WHERE folder = ? AND name = ?", self._gone)
                into = f"files (reader, {self._columns}, checksum) VALUES ({self._reader}, {self._places}, ?)"
                self._database.executemany(f"REPLACE INTO {into}", [(*row, checksum_of(row)) for row in self._new])
        self._new, self._gone, self._saved_at = [], [], time.monotonic()


def _below(root: str) -> tuple[str, str]:
    """The range in which the paths of its subfolders sort."""
    start = os.path.join(root, "")
    return start, f"{start}\U0010ffff"


@contextmanager
def open_catalogue(fields: Sequence[str], reader: int) -> Iterator[Catalogue]:
    """Rows that another version of the `reader` made are not seen. Finished work is saved even after Ctrl-C."""
    schema = (
        f"CREATE TABLE files (folder TEXT, name TEXT, stamp TEXT, reader INTEGER, {', '.join(fields)}, checksum,"
        " PRIMARY KEY (folder, name)) WITHOUT ROWID"
    )
    with open_database("catalogue", schema, _VERSION) as database:
        present = {row[1] for row in database.execute("PRAGMA table_info(files)")}
        for field in sorted({*fields, "checksum"} - present):  # one that a newer reader fills
            with suppress(sqlite3.OperationalError):  # another scan has just added it
                database.execute(f"ALTER TABLE files ADD COLUMN {field}")
        catalogue = Catalogue(database, fields, reader)
        try:
            yield catalogue
        finally:
            catalogue.save()
