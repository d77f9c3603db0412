"""Reading, exporting and evaluating simulated tables. The peer is pandas, which parses the times but checks nothing."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import GEOFILL, measure, target
from geofill.reading.tables.read import read_table
from geofill.writing.exports.export import export


def simulated_items(count: int) -> pl.DataFrame:
    random, row = np.random.default_rng(0), np.arange(count)
    lat, lon = 45 + np.cumsum(random.normal(0, 0.001, (2, count)), axis=1)
    seconds = 1_600_000_000 + np.cumsum(random.integers(5, 900, count))
    return pl.select(
        id="p" + pl.Series(row).cast(pl.String),
        user="u" + pl.Series(row // 50).cast(pl.String),
        taken=pl.from_epoch(pl.Series(seconds)).dt.to_string("%Y-%m-%dT%H:%M:%S"),
        lat=pl.Series(lat).round(6),
        lon=pl.Series(lon).round(6),
        title="Café number " + pl.Series(row % 977).cast(pl.String),
    )


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def in_turns(csv: Path) -> list[float]:
    """The median seconds that geofill and pandas take to read it."""
    jobs = partial(read_table, csv), partial(pd.read_csv, csv, parse_dates=["taken"])
    return np.median([list(map(seconds_of, jobs)) for _ in range(7)], axis=0).tolist()


def run(scratch: Path) -> None:
    parquet, csv = scratch / "items.parquet", scratch / "items.csv"
    for count in (100, 10_000, 1_000_000):
        items = simulated_items(count)
        for suffix in (".parquet", ".csv", ".geojson", ".gpx", ".kml"):
            seconds = seconds_of(partial(export, items, csv.with_suffix(suffix)))
            print(f"export {count:,} rows as {suffix}: {seconds:.3f} s")
        from_parquet, (from_csv, peer) = min(seconds_of(partial(read_table, parquet)) for _ in range(3)), in_turns(csv)
        print(f"read {count:,} rows: Parquet {from_parquet:.3f} s, CSV {from_csv:.3f} s; pandas' CSV {peer:.3f} s")
        by_command = measure([*GEOFILL, "evaluate", parquet, "--method", "interpolate"])
        code = "import sys, geofill; geofill.evaluate(sys.argv[1], method='interpolate')"
        by_python = measure([sys.executable, "-c", code, parquet])
        print(f"evaluate interpolate, {count:,} rows: {by_command}; from Python {by_python}")
    target("reading 1,000,000 rows of Parquet, seconds", from_parquet, at_most=1)
    target("reading 1,000,000 rows of CSV, times as fast as pandas", peer / from_csv, at_least=1)
    items.write_csv(csv, quote_style="non_numeric", line_terminator="\r\n")
    print("  with quotes around all text, and Windows' line ends: {:.3f} s; pandas {:.3f} s".format(*in_turns(csv)))

    vectors = np.random.default_rng(0).integers(0, 8, (10_000, 144)).astype(np.float32)
    simulated_items(10_000).with_columns(cedd=vectors).write_parquet(parquet)
    for method in ("cedd", "interpolate", "auto"):
        cost = measure([*GEOFILL, "evaluate", parquet, "--hide", "one", "--method", method])
        print(f"leave one out, {method}, 10,000 rows: {cost}")
