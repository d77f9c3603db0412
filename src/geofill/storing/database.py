"""Opens geofill's SQLite files, each of which carries the version of its format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from geofill.core.errors import GeofillError
from geofill.runtime.folders import state_folder

_PATIENCE_S = 60  # for another process's transaction


@contextmanager
def open_database(name: str, schema: str, version: int, *, folder: Path | None = None) -> Iterator[sqlite3.Connection]:
    """`NAME.sqlite` in the state folder, made from the SQL in `schema` on first use.

    What is left uncommitted is committed when the block ends, unless it ends in an error.
    """
    path = (folder or state_folder()) / f"{name}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=_PATIENCE_S, isolation_level="IMMEDIATE")) as database:
            found = _version_of(database) or _create(database, schema, version)
            if found != version:
                raise GeofillError(
                    f"{path} is in format {found}, and this geofill reads format {version}: upgrade geofill"
                )
            with database:
                yield database
    except sqlite3.DatabaseError as error:
        if type(error) is sqlite3.DatabaseError:
            raise GeofillError(f"{path} is damaged ({error}): restore it, or move it away to start afresh") from error
        if isinstance(error, sqlite3.OperationalError):
            raise GeofillError(f"{path} cannot be used: {error}") from error
        raise


def _version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _create(database: sqlite3.Connection, schema: str, version: int) -> int:
    try:
        database.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT")
    except sqlite3.OperationalError:
        database.rollback()
        if not _version_of(database):  # otherwise another process has just made it
            raise
    return _version_of(database)
