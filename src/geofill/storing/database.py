"""Opens geofill's SQLite files, each of which carries the version of its format."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

import msgspec
import xxhash

from geofill.core.errors import GeofillError
from geofill.runtime.folders import state_folder
from geofill.runtime.progress import notices

_TIMEOUT_S = 60  # for another process's transaction
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG)

Upgrade = Callable[[sqlite3.Connection], None]


class DamagedError(GeofillError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}): restore it, or move it away to start afresh")
        self.path = path


@contextmanager
def open_database(
    name: str, schema: str, version: int, *, folder: Path | None = None, upgrades: Mapping[int, Upgrade] | None = None
) -> Iterator[sqlite3.Connection]:
    """`NAME.sqlite` in the state folder, made from the SQL in `schema` on first use.

    A file in an earlier format gets `schema`, and then its function in `upgrades`, in one transaction.
    What is left uncommitted is committed when the block ends, unless it ends in an error.
    """
    path, upgrades = (folder or state_folder()) / f"{name}.sqlite", {0: lambda _: None, **(upgrades or {})}
    try:
        with closing(sqlite3.connect(path, timeout=_TIMEOUT_S, isolation_level="IMMEDIATE")) as database:
            with decoding():
                database.execute("SELECT 1 FROM sqlite_schema").fetchall()  # its error may quote damaged text
            if _version_of(database) in upgrades:
                _upgrade(database, schema, version, upgrades)
            if (found := _version_of(database)) != version:
                raise GeofillError(
                    f"{path} is in format {found}, and this geofill reads format {version}: upgrade geofill"
                )
            with database:
                yield database
    except sqlite3.DatabaseError as error:
        # Python's own errors, such as for text that is not UTF-8, have no code.
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _SIGNS_OF_DAMAGE:
            raise DamagedError(path, error) from error
        raise GeofillError(f"{path} cannot be used: {error}") from error


def afresh_if_damaged[Store, Result](
    opened: Callable[[], AbstractContextManager[Store]], work: Callable[[Store], Result], advice: str = ""
) -> Result:
    """Runs `work` on a file that holds nothing worth stopping for. If it is damaged, deletes it and tries again."""
    try:
        with opened() as store:
            return work(store)
    except DamagedError as error:
        error.path.unlink(missing_ok=True)
        notices.warning("%s was damaged, and is made afresh.%s", error.path, advice)
    with opened() as store:
        return work(store)


@contextmanager
def decoding() -> Iterator[None]:
    """For code that turns rows into values. SQLite keeps no checksums, so a damaged row shows only there."""
    try:
        yield
    except (ValueError, TypeError, LookupError) as error:
        raise sqlite3.DatabaseError("it holds a value that geofill did not write") from error


def checksum_of(values: object) -> int:
    """Of plain values, as a number that SQLite can hold."""
    return xxhash.xxh3_64_intdigest(msgspec.msgpack.encode(values)) >> 1


def _version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(database: sqlite3.Connection, schema: str, version: int, upgrades: Mapping[int, Upgrade]) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        if upgrade := upgrades.get(_version_of(database)):  # otherwise another process has just done it
            for statement in schema.split(";"):
                database.execute(statement)
            with decoding():
                upgrade(database)
            database.execute(f"PRAGMA user_version = {version}")
