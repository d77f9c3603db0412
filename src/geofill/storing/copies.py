"""Copies of tables that a server holds. They can be made again, but have positions, so are in the data folder."""

import io
import sqlite3
from contextlib import AbstractContextManager

import polars as pl

from geofill.storing.database import afresh_if_damaged, checksum_of, open_database

_VERSION = 1
_SCHEMA = "CREATE TABLE copies (account TEXT, name TEXT, frame BLOB, checksum INTEGER, PRIMARY KEY (account, name))"


class Copies:
    def __init__(self, account: str) -> None:
        self._account = account

    def read(self, name: str, schema: pl.Schema) -> pl.DataFrame:
        """Empty if it is absent or damaged, or has other columns."""
        query = "SELECT frame, checksum FROM copies WHERE account = ? AND name = ?"
        row = afresh_if_damaged(_open, lambda database: database.execute(query, (self._account, name)).fetchone())
        if row and checksum_of(row[0]) == row[1]:
            frame = pl.read_ipc(io.BytesIO(row[0]))
            if frame.schema == schema:
                return frame
        return schema.to_frame()

    def save(self, **frames: pl.DataFrame) -> None:
        """All or none."""
        blobs = {name: frame.write_ipc(None, compression="lz4").getvalue() for name, frame in frames.items()}
        rows = [(self._account, name, blob, checksum_of(blob)) for name, blob in blobs.items()]
        afresh_if_damaged(_open, lambda database: database.executemany("REPLACE INTO copies VALUES (?, ?, ?, ?)", rows))


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return open_database("server-copies", _SCHEMA, _VERSION)
