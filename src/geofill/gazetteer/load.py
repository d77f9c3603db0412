"""The gazetteer as placing sees it. Its tables are read when they are first needed, or just ahead of that."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import xxhash

from geofill.core.errors import InputError
from geofill.gazetteer.compiled import compiled
from geofill.gazetteer.dump import read_dump
from geofill.gazetteer.names import names, names_of, places
from geofill.gazetteer.spelling import Words
from geofill.gazetteer.towns import towns
from geofill.runtime.folders import state_folder

_NAMESAKES = 200  # of one name in one table, the most famous are kept


class Gazetteer:
    """The built-in towns, regions and countries, and the places of a fuller GeoNames file if there is one."""

    def __init__(self, extra_file: str | os.PathLike[str] | None = None) -> None:
        # A file is read at once, so that a wrong one is reported before any long work, words or no words.
        self._extra = [] if extra_file is None else [_compile_extra(Path(extra_file))]

    def look_up(self, words: Words) -> pl.DataFrame:
        """`NAMES` and `PLACES`, side by side, of every place that bears one of these distinct names."""
        found: list[pl.DataFrame] = []
        for named, located in self._tables:
            listed = named["word"].to_numpy()
            first, beyond = (np.searchsorted(listed, words, side) for side in ("left", "right"))
            count = beyond - first
            hits = named[np.repeat(beyond - np.cumsum(count), count) + np.arange(count.sum())]
            hits = hits.filter(pl.col("fame").rank("ordinal", descending=True).over("word") <= _NAMESAKES)
            found.append(hits.hstack(located[hits["place"]]).drop("place"))
        return pl.concat(found)

    @cached_property
    def _tables(self) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
        return [(names(), places()), *self._extra]


@contextmanager
def loading_ahead(*, with_names: bool) -> Iterator[None]:
    """Reads the built-in tables on another core while the block starts. That is a tenth of a small library's time."""
    with ThreadPoolExecutor(1) as thread:
        for table in (names, places, towns) if with_names else (towns,):
            thread.submit(table)
        yield


def _compile_extra(file: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Kept with the user's state, not in the cache: a list that they wrote may hold their own addresses."""
    if not file.is_file():
        raise InputError(f"{file}: there is no such gazetteer file.")
    status = file.stat()
    key = xxhash.xxh64_hexdigest(os.fsencode(file.resolve()))
    kept = state_folder(), f"-{status.st_size}-{status.st_mtime_ns}"
    located = compiled(f"{key}-places", lambda: pl.concat(read_dump(file)), *kept)

    def number() -> pl.DataFrame:
        parts = located.with_row_index("place").iter_slices(500_000)
        return pl.concat([names().clear(), *map(names_of, parts)]).sort("word", "place")

    return compiled(f"{key}-names", number, *kept), located.drop("fame", "names")
