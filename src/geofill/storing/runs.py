"""The last `auto` run on each folder: its options, which are the user's, and its results, which can be made again."""

import io
import json
import sqlite3
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from geofill.core.paths import path_to_text
from geofill.storing.database import open_database

_VERSION = 1
_SCHEMA = """
CREATE TABLE runs (
    run INTEGER PRIMARY KEY AUTOINCREMENT, inputs TEXT NOT NULL, options TEXT NOT NULL, fingerprint TEXT NOT NULL
);
CREATE TABLE folders (folder TEXT PRIMARY KEY, run INTEGER NOT NULL);
CREATE TABLE results (run INTEGER NOT NULL, name TEXT NOT NULL, frame BLOB NOT NULL, PRIMARY KEY (run, name))
"""


@dataclass(frozen=True)
class StoredRun:
    inputs: tuple[str, ...]
    options: str
    fingerprint: str
    """Of everything that the results depend on."""
    results: dict[str, pl.DataFrame]


def save_run(folders: tuple[Path, ...], run: StoredRun) -> None:
    frames = [(name, frame.write_ipc(None, compression="lz4").getvalue()) for name, frame in run.results.items()]
    with _open() as database:
        row = (json.dumps(run.inputs), run.options, run.fingerprint)
        number = database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?)", row).lastrowid
        database.executemany("REPLACE INTO folders VALUES (?, ?)", [(path_to_text(one), number) for one in folders])
        for table in ("runs", "results"):
            database.execute(f"DELETE FROM {table} WHERE run NOT IN (SELECT run FROM folders)")
        database.executemany("INSERT INTO results VALUES (?, ?, ?)", [(number, *frame) for frame in frames])


def last_run(folder: Path) -> StoredRun | None:
    """The newest run on this folder, or on one that holds it."""
    around = json.dumps([path_to_text(one) for one in (folder, *folder.parents)])
    with _open() as database:
        database.execute("BEGIN")
        found = database.execute(
            "SELECT run, inputs, options, fingerprint FROM runs JOIN folders USING (run) "
            "WHERE folder IN (SELECT value FROM json_each(?)) ORDER BY run DESC",
            (around,),
        ).fetchone()
        if not found:
            return None
        frames = database.execute("SELECT name, frame FROM results WHERE run = ?", found[:1]).fetchall()
    results = {name: pl.read_ipc(io.BytesIO(frame)) for name, frame in frames}
    return StoredRun(tuple(json.loads(found[1])), found[2], found[3], results)


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return open_database("runs", _SCHEMA, _VERSION)
