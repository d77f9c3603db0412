"""The last `auto` run on each library: its options, and its results, for `write` and `review` to reuse."""

import io
import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from geofill.storing.database import afresh_if_damaged, checksum_of, decoding, open_database

_VERSION = 1
_SCHEMA = """
CREATE TABLE runs (
    run INTEGER PRIMARY KEY AUTOINCREMENT, inputs TEXT NOT NULL, options TEXT NOT NULL, fingerprint TEXT NOT NULL
);
CREATE TABLE folders (folder TEXT PRIMARY KEY, run INTEGER NOT NULL);
CREATE TABLE results (run INTEGER NOT NULL, name TEXT NOT NULL, frame BLOB NOT NULL, PRIMARY KEY (run, name))
"""
_CHECKED = " "  # in the `fingerprint` column, before each checksum. Release 0.1.0 wrote none.


@dataclass(frozen=True)
class StoredRun:
    libraries: tuple[str, ...]
    """The names of those whose last run this is."""
    inputs: tuple[str, ...]
    options: dict[str, Any]
    fingerprint: str
    """Of everything that the results depend on. Empty if they are lost."""
    results: dict[str, pl.DataFrame]


def save_run(run: StoredRun) -> None:
    frames = {name: frame.write_ipc(None, compression="lz4").getvalue() for name, frame in run.results.items()}
    inputs, options = json.dumps(run.inputs), json.dumps(run.options)
    checks = _CHECKED.join(
        map(str, [run.fingerprint, checksum_of([inputs, options]), checksum_of(sorted(frames.items()))])
    )

    def save(database: sqlite3.Connection) -> None:
        number = database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?)", (inputs, options, checks)).lastrowid
        database.executemany("REPLACE INTO folders VALUES (?, ?)", [(name, number) for name in run.libraries])
        for table in ("runs", "results"):
            database.execute(f"DELETE FROM {table} WHERE run NOT IN (SELECT run FROM folders)")
        database.executemany("REPLACE INTO results VALUES (?, ?, ?)", [(number, *frame) for frame in frames.items()])

    _afresh_if_damaged(save)


def last_run(names: Sequence[str]) -> StoredRun | None:
    """The newest run on any of these libraries."""

    def read(database: sqlite3.Connection) -> StoredRun | None:
        database.execute("BEGIN")
        query = "SELECT max(run) FROM folders WHERE folder IN (SELECT value FROM json_each(?))"
        number = database.execute(query, (json.dumps(names),)).fetchone()
        row = database.execute("SELECT inputs, options, fingerprint FROM runs WHERE run = ?", number).fetchone()
        if not row:
            return None
        libraries = tuple(name for (name,) in database.execute("SELECT folder FROM folders WHERE run = ?", number))
        frames = dict(database.execute("SELECT name, frame FROM results WHERE run = ?", number))
        with decoding():
            fingerprint, *checksums = str(row[2]).split(_CHECKED)
            if checksums and checksums[0] != str(checksum_of(row[:2])):
                raise ValueError("wrong checksum")
            whole = checksums[1:] == [str(checksum_of(sorted(frames.items())))]
            results = {name: pl.read_ipc(io.BytesIO(frame)) for name, frame in frames.items() if whole}
            return StoredRun(libraries, tuple(json.loads(row[0])), json.loads(row[1]), fingerprint * whole, results)

    return _afresh_if_damaged(read)


def options_by_folder() -> list[tuple[list[str], dict[str, Any]]]:
    """The libraries and the options of every run, the oldest first."""

    def read(database: sqlite3.Connection) -> list[tuple[list[str], dict[str, Any]]]:
        query = "SELECT json_group_array(folder), options FROM runs JOIN folders USING (run) GROUP BY run ORDER BY run"
        with decoding():
            return [(json.loads(folders), json.loads(options)) for folders, options in database.execute(query)]

    return _afresh_if_damaged(read)


def _afresh_if_damaged[Result](work: Callable[[sqlite3.Connection], Result]) -> Result:
    """Tracks, clocks and companions are kept with the decisions, so little is lost."""
    advice = " Give any option such as --max-radius again."
    return afresh_if_damaged(lambda: open_database("runs", _SCHEMA, _VERSION), work, advice)
