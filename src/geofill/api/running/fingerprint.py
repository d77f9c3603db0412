"""Tells whether a stored run's results still hold."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl
import xxhash

from geofill.api.running.options import RunOptions
from geofill.indexing import manifest
from geofill.storing.decisions import Decisions


def fingerprint_of(tables: list[pl.DataFrame], options: RunOptions, decisions: Decisions) -> str:
    """Changes with the loaded `tables`, the settings and rules, the files that options name, and geofill itself."""
    moved = decisions.verdicts.filter(verdict="moved")
    hashes = [table.hash_rows().sum() for table in (*tables, moved, decisions.pins)]
    indexes = [Path(one, manifest.FILE) for one in options.references if manifest.is_index(one)]
    named = [os.stat(one) for one in (*indexes, options.gazetteer) if one and os.path.exists(one)]
    states = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in named]
    parts = (hashes, states, options.settings, options.references, options.gazetteer, options.model, _code_version())
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


@cache
def _code_version() -> int:
    """When the placing code was installed. Results from another release are made again, so their layout may change."""
    return max(path.stat().st_mtime_ns for path in Path(str(files("geofill.placing"))).rglob("*.py"))
