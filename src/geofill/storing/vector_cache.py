"""Vectors by content and descriptor. It holds no names and no positions, and can be deleted at any time."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from geofill.core.arrays import Matrix
from geofill.runtime.folders import cache_folder
from geofill.storing.database import open_database

_VERSION = 1
_SCHEMA = """
CREATE TABLE files (identity BLOB PRIMARY KEY, likeness BLOB, content BLOB) WITHOUT ROWID;
CREATE INDEX files_by_likeness ON files (likeness);
CREATE TABLE vectors (descriptor TEXT, content BLOB, vector BLOB, frames BLOB, PRIMARY KEY (descriptor, content))
"""
_SAVE_EVERY_S = 1


class File(NamedTuple):
    identity: bytes
    """Changes when the file is changed or moved."""
    likeness: bytes
    """Survives a move, and is good for a guess only."""


class Description(NamedTuple):
    vector: Matrix
    frames: bytes = b""


class VectorCache:
    """Writes are gathered and made about once a second, so that other processes seldom wait."""

    def __init__(self, database: sqlite3.Connection, descriptor: str) -> None:
        self._database, self._descriptor = database, descriptor
        self._new_files: list[tuple[bytes, bytes, bytes]] = []
        self._new_vectors: dict[bytes, tuple[str, bytes, bytes, bytes]] = {}
        self._saved = time.monotonic()

    def key_of(self, file: File) -> bytes:
        """Empty for a file that is new."""
        return self._blob("SELECT content FROM files WHERE identity = ?", file.identity)

    def has(self, key: bytes) -> bool:
        return key in self._new_vectors or bool(self._column("content", key))

    def probably_has(self, file: File) -> bool:
        query = "SELECT content FROM files CROSS JOIN vectors USING (content) WHERE likeness = ? AND descriptor = ?"
        return bool(self._blob(query, file.likeness, self._descriptor))

    def vector(self, key: bytes) -> Matrix:
        return np.frombuffer(self._column("vector", key), "<f4")

    def frames(self, key: bytes) -> bytes:
        return self._column("frames", key)

    def remember(self, file: File, key: bytes) -> None:
        self._new_files.append((*file, key))
        self._save_if_due()

    def add(self, key: bytes, description: Description) -> None:
        self._new_vectors[key] = (self._descriptor, key, description.vector.astype("<f4").tobytes(), description.frames)
        self._save_if_due()

    def save(self) -> None:
        if self._new_files or self._new_vectors:
            with self._database:
                self._database.executemany("REPLACE INTO files VALUES (?, ?, ?)", self._new_files)
                self._database.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?)", self._new_vectors.values())
        self._new_files, self._new_vectors, self._saved = [], {}, time.monotonic()

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved > _SAVE_EVERY_S:
            self.save()

    def _column(self, name: str, key: bytes) -> bytes:
        return self._blob(f"SELECT {name} FROM vectors WHERE descriptor = ? AND content = ?", self._descriptor, key)

    def _blob(self, query: str, *values: str | bytes) -> bytes:
        found = self._database.execute(f"{query} LIMIT 1", values).fetchall()
        return found[0][0] if found else b""


@contextmanager
def open_vector_cache(descriptor: str) -> Iterator[VectorCache]:
    """What was added is kept however the block ends."""
    with open_database("vectors", _SCHEMA, _VERSION, folder=cache_folder()) as database:
        cache = VectorCache(database, descriptor)
        try:
            yield cache
        finally:
            cache.save()
