"""The undo journal of writes to a server: for each write, what each asset held before and after."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
import xxhash
from filelock import FileLock

from geofill.runtime.folders import state_folder
from geofill.storing.database import decoding, open_database

_VERSION = 1
_SCHEMA = """
CREATE TABLE writes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, account TEXT NOT NULL, started REAL NOT NULL, options TEXT NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE entries (write INTEGER NOT NULL, asset TEXT NOT NULL, change TEXT NOT NULL, UNIQUE (write, asset))
"""


class ServerWrite(NamedTuple):
    number: int
    started: float
    options: str


class ServerJournal[Entry]:
    """Of one account. Every change is on the disk when its method returns."""

    def __init__(self, database: sqlite3.Connection, account: str, shape: type[Entry]) -> None:
        self._database, self._account, self._shape = database, account, shape

    def writes(self) -> list[ServerWrite]:
        """The newest first."""
        query = (
            "SELECT number, CAST(started AS REAL), CAST(options AS TEXT) FROM writes WHERE account = ? ORDER BY 1 DESC"
        )
        return [ServerWrite(*row) for row in self._database.execute(query, (self._account,))]

    def entries(self, write: int) -> list[Entry]:
        rows = self._database.execute("SELECT change FROM entries WHERE write = ? ORDER BY rowid", (write,))
        with decoding():
            return [msgspec.json.decode(text, type=self._shape) for (text,) in rows]

    def changed_after(self, write: int) -> set[str]:
        return {asset for (asset,) in self._database.execute("SELECT asset FROM entries WHERE write > ?", (write,))}

    def begin(self, options: str) -> int:
        """An interrupted write goes on under its number, so that one undo takes back all of it."""
        query = "SELECT number, options, finished FROM writes WHERE account = ? ORDER BY number DESC"
        last = self._database.execute(query, (self._account,)).fetchone()
        if last and last[1:] == (options, 0):
            return int(last[0])
        with self._database:
            insert = "INSERT INTO writes (account, started, options) VALUES (?, ?, ?)"
            return self._database.execute(insert, (self._account, time.time(), options)).lastrowid or 0

    def record(self, write: int, entries: Mapping[str, Entry]) -> None:
        rows = [(write, asset, msgspec.json.encode(entry).decode()) for asset, entry in entries.items()]
        with self._database:
            self._database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def forget(self, write: int, assets: Iterable[str]) -> None:
        with self._database:
            query = "DELETE FROM entries WHERE write = ? AND asset = ?"
            self._database.executemany(query, ((write, asset) for asset in assets))

    def finish(self, write: int) -> None:
        with self._database:
            self._database.execute("UPDATE writes SET finished = 1 WHERE number = ?", (write,))
            self._database.execute("DELETE FROM writes WHERE finished AND number NOT IN (SELECT write FROM entries)")


@contextmanager
def open_server_journal[Entry](account: str, shape: type[Entry]) -> Iterator[ServerJournal[Entry]]:
    """A second writer to the same account waits for the first."""
    lock = FileLock(state_folder() / f"server-{xxhash.xxh3_64_hexdigest(account.encode())}.lock")
    with lock, open_database("server-journal", _SCHEMA, _VERSION) as database:
        database.execute("PRAGMA synchronous = EXTRA")
        database.execute("PRAGMA fullfsync = ON")
        yield ServerJournal(database, account, shape)
