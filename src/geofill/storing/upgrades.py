"""Brings `decisions.sqlite` from format 1, in which only review's rules lasted and a typed one died with its run."""

import json
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from geofill.core.paths import path_to_text
from geofill.storing.runs import options_by_folder
from geofill.storing.statements import Option, Statement, replace_statements

_OPTIONS = {
    "clocks": Option.CLOCK,
    "same_moments": Option.SAME_MOMENT,
    "together": Option.TOGETHER,
    "apart": Option.APART,
}


def decisions_from_format_1(database: sqlite3.Connection) -> None:
    """The tables of format 2 are already there, and empty."""
    columns = "path, device, taken, size, modified, verdict, lat, lon, radius_m"
    database.execute(f"INSERT INTO files ({columns}) SELECT {columns} FROM verdicts")
    statements = [*_from_review(database), *_from_last_runs()]
    replace_statements(database, (), (replace(one, made=number) for number, one in enumerate(statements)))
    database.execute("DROP TABLE verdicts")
    database.execute("DROP TABLE rules")


def _from_review(database: sqlite3.Connection) -> Iterator[Statement]:
    for folder, kind, text, device, witnesses in database.execute("SELECT * FROM rules ORDER BY rowid"):
        companion = text.removeprefix(f"{device}+").rpartition("@")[0]
        devices = (device,) if kind == "clocks" else (device, companion)
        yield Statement(_OPTIONS[kind], text, (os.path.join(folder, ""),), (), devices, tuple(json.loads(witnesses)))


def _from_last_runs() -> Iterator[Statement]:
    for folders, options in options_by_folder():
        prefixes = tuple(os.path.join(folder, "") for folder in folders)
        yield from (Statement(Option.TRACK, path_to_text(track), prefixes) for track in options.get("tracks", ()))
        for name, option in _OPTIONS.items():
            for typed in options["settings"].get(name, ()):
                yield Statement(option, typed if isinstance(typed, str) else "=".join(typed), prefixes)
