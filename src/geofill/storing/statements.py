"""What the user has said about tracks, clocks and companions, with the files that it holds for."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import msgspec
import polars as pl

from geofill.core.items import RECORDED
from geofill.storing.database import checksum_of

_WITNESSES = 16


class Option(StrEnum):
    TRACK = "--track"
    CLOCK = "--clock"
    SAME_MOMENT = "--same-moment"
    TOGETHER = "--together"
    APART = "--apart"


@dataclass(frozen=True)
class Statement:
    """One option's value, typed on the command line or chosen in review."""

    option: Option
    text: str
    """As the option takes it, with any dates."""
    folders: tuple[str, ...] = ()
    """It holds for the ids that start with one of these. Empty until it is remembered."""
    excepted: tuple[str, ...] = ()
    """Folders inside those, for which it has been forgotten."""
    devices: tuple[str, ...] = ()
    """The full names of the devices and tracks in `text`, where they are known."""
    witnesses: tuple[str, ...] = ()
    """The recorded times of some of its pictures. By these it follows them when they move."""
    example: str | None = None
    """The path of one of its pictures. While that exists, the same pictures elsewhere are copies."""
    album: str | None = None
    """The album that it was given for, on a server."""
    made: int = 0
    """Nanoseconds since 1970. Of two statements about one picture, the later counts."""

    def __str__(self) -> str:
        return f"{self.option} {self.text}"


def with_witnesses(statement: Statement, pictures: pl.DataFrame) -> Statement:
    """Each device has a witness in each directory, so that a run on any one of them meets one."""
    if (pictures := pictures.filter(RECORDED.is_not_null())).is_empty():
        return statement
    first_of_its_kind = pl.struct(pl.col("id").str.replace(r"[^/\\]*$", ""), "device", "media").is_first_distinct()
    chosen = first_of_its_kind | (pl.int_range(pl.len()) % (1 + len(pictures) // _WITNESSES) == 0)
    witnesses = tuple(pictures.select(RECORDED.filter(chosen).unique().sort()).to_series())
    return replace(statement, witnesses=witnesses, example=pictures["path"][0])


def read_statements(database: sqlite3.Connection) -> list[Statement]:
    """The oldest first. Raises a `ValueError` for a damaged one, in which a clock could be off by any digit."""
    rows = database.execute("SELECT statement, checksum FROM statements").fetchall()
    if any(checksum_of(text) != checksum for text, checksum in rows):
        raise ValueError("wrong checksum")
    return sorted((msgspec.json.decode(text, type=Statement) for text, _ in rows), key=lambda one: one.made)


def replace_statements(database: sqlite3.Connection, old: Iterable[Statement], new: Iterable[Statement]) -> None:
    """Deletes the `old` ones and stores the `new`. Any other stays, such as one that another run has just added."""
    gone, added = ([msgspec.json.encode(one).decode() for one in statements] for statements in (old, new))
    database.executemany("DELETE FROM statements WHERE statement = ?", [(text,) for text in gone])
    database.executemany("REPLACE INTO statements VALUES (?, ?)", [(text, checksum_of(text)) for text in added])
