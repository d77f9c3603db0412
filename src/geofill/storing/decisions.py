"""What the user decided in review: about positions, clocks and companions."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import polars as pl
import xxhash

from geofill.core.paths import path_to_text, text_to_path
from geofill.storing.database import open_database
from geofill.storing.recognise import SIGNS, recognise, signs_of

VERDICTS = pl.Schema(
    {
        "id": pl.String(),
        "verdict": pl.String(),  # accepted, rejected or moved
        "lat": pl.Float64(),  # what was accepted or chosen, whatever a later run says; null if rejected
        "lon": pl.Float64(),
        "radius_m": pl.Float64(),  # of the accepted estimate; null if moved
    }
)

RuleKind = Literal["clocks", "together", "apart"]

_VERSION = 1
_SCHEMA = """
CREATE TABLE verdicts (
    path TEXT PRIMARY KEY, device TEXT, taken TEXT, size INTEGER, modified INTEGER,
    verdict TEXT NOT NULL, lat REAL, lon REAL, radius_m REAL
) WITHOUT ROWID;
CREATE TABLE rules (folder TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, device TEXT, witnesses TEXT);
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""
_STORED = pl.Schema(
    {**dict.fromkeys(SIGNS[:3], pl.String()), **dict.fromkeys(SIGNS[3:], pl.Int64()), **dict([*VERDICTS.items()][1:])}
)


@dataclass(frozen=True)
class Rule:
    """A decision about a stretch of one device's pictures."""

    kind: RuleKind
    text: str
    """As the `Settings` field of that name takes it."""
    device: str
    witnesses: tuple[str, ...]
    """Some of the stretch's `taken` values. The rule follows these pictures when their library moves."""


@dataclass(frozen=True)
class Decisions:
    verdicts: pl.DataFrame = field(default_factory=VERDICTS.to_frame)
    """`VERDICTS`, sorted by id. Never for an item with a real fix."""
    rules: tuple[Rule, ...] = ()

    @property
    def clocks(self) -> tuple[str, ...]:
        return self._texts("clocks")

    @property
    def together(self) -> tuple[str, ...]:
        return self._texts("together")

    @property
    def apart(self) -> tuple[str, ...]:
        return self._texts("apart")

    @cached_property
    def digest(self) -> str:
        """Equal for equal decisions, in every process."""
        return xxhash.xxh3_128_hexdigest(
            json.dumps([self.clocks, self.together, self.apart, self.verdicts.write_csv()]).encode()
        )

    def _texts(self, kind: str) -> tuple[str, ...]:
        return tuple(rule.text for rule in self.rules if rule.kind == kind)


def read_decisions(folder: Path, items: pl.DataFrame) -> Decisions:
    """The decisions about a folder's scanned items, whatever they were called and wherever they were at the time."""
    with _open() as database:
        return Decisions(_read_verdicts(database, items), tuple(_read_rules(database, folder, items).values()))


def save_verdicts(items: pl.DataFrame, verdicts: pl.DataFrame) -> None:
    """Stores `VERDICTS` about some of `items`. A null verdict takes the earlier one back."""
    rows = signs_of(items.join(verdicts, on="id", how="semi")).join(verdicts, on="id")
    with _open() as database:
        _replace_verdicts(database, rows["path"], rows.drop_nulls("verdict"))


def save_rules(folder: Path, items: pl.DataFrame, rules: Sequence[Rule]) -> None:
    """Makes `rules` the only ones for this folder's items."""
    rows = [(_name_of(folder), rule.kind, rule.text, rule.device, json.dumps(rule.witnesses)) for rule in rules]
    with _open() as database:
        earlier = _read_rules(database, folder, items)
        database.executemany("DELETE FROM rules WHERE rowid = ?", [(number,) for number in earlier])
        database.executemany("INSERT INTO rules VALUES (?, ?, ?, ?, ?)", rows)


def read_preference(name: str) -> str | None:
    with _open() as database:
        found = database.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return found[0] if found else None


def save_preference(name: str, value: str) -> None:
    with _open() as database:
        database.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (name, value))


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return open_database("decisions", _SCHEMA, _VERSION)


def _name_of(folder: Path) -> str:
    return path_to_text(Path(folder).resolve())


def _read_verdicts(database: sqlite3.Connection, items: pl.DataFrame) -> pl.DataFrame:
    rows = database.execute("SELECT * FROM verdicts").fetchall()
    if not rows:
        return VERDICTS.to_frame()
    stored, present = pl.DataFrame(rows, _STORED, orient="row"), signs_of(items)
    found = stored.join(recognise(stored, present), on="path")
    # Storing the new signs lets a file be followed through one change after another.
    changed = found.join(present, on=["id", *SIGNS], how="anti")
    if changed.height:
        _replace_verdicts(database, changed["path"], changed.drop(SIGNS).join(present, on="id"))
    source = pl.col("source").fill_null("estimate")
    still_open = (source == "estimate") | ((source == "user") & (pl.col("verdict") == "moved"))
    return found.join(items.select("id", "source"), on="id").filter(still_open).select(*VERDICTS).sort("id")


def _replace_verdicts(database: sqlite3.Connection, old_paths: pl.Series, new: pl.DataFrame) -> None:
    database.executemany("DELETE FROM verdicts WHERE path = ?", old_paths.to_frame().iter_rows())
    database.executemany(
        "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", new.select(*_STORED).iter_rows()
    )


def _read_rules(database: sqlite3.Connection, folder: Path, items: pl.DataFrame) -> dict[int, Rule]:
    here, rules = Path(folder).resolve(), {}
    for number, made_in, kind, text, device, witnesses in database.execute("SELECT rowid, * FROM rules ORDER BY rowid"):
        rule, there = Rule(kind, text, device, tuple(json.loads(witnesses))), Path(text_to_path(made_in))
        related = here.is_relative_to(there) or there.is_relative_to(here) or not there.exists()
        seen = (pl.col("device").fill_null(device) == device) & pl.any_horizontal(
            pl.col("taken", "recorded").is_in(rule.witnesses)
        )
        if related and items.select(seen.any()).item():
            rules[number] = rule
    return rules
