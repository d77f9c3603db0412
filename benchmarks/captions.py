"""The accuracy of `auto` on captions alone: `python -m benchmarks.captions DATA`.

DATA/text holds tables of `user`, `lat`, `lon`, `title` and `tags`. Every fifth user is hidden: those that
fitting/words.py leaves out.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import geofill
from fitting.samples import tables
from geofill.core.geo import metres_between, points_of

AREAS, AREA_DEGREES, LARGE = 5, 0.5, 100_000


def outcomes(table: pl.DataFrame, each: int) -> pl.DataFrame:
    """The error and the radius of up to `each` items of every hidden user."""
    table = table.filter(~pl.col("hidden") | (pl.int_range(pl.len()).over("user") < each))
    found = geofill.locate(table.with_columns(pl.when(~pl.col("hidden")).then(pl.col("lat", "lon"))).drop("hidden"))
    truth = found.select("id").join(table, on="id", maintain_order="left")
    return found.select("radius_m", error=metres_between(points_of(found), points_of(truth)))


def show(label: str, found: pl.DataFrame) -> None:
    error = found["error"].to_numpy()
    shares = " | ".join(
        f"{np.mean(error < metres):.0%}" for metres in (100, 1000, 25_000, found["radius_m"].to_numpy())
    )
    print(f"| {label} | {len(found):,} | {np.exp(np.log(error + 10).mean()) / 1000:.1f} km | {shares} |", flush=True)


if __name__ == "__main__":
    print("| Set | Hidden | Typical | Within 100 m | 1 km | 25 km | Inside the radius |")
    for name, table in tables(Path(sys.argv[1]), "text"):
        table = table.sample(fraction=1, shuffle=True, seed=0).with_columns(
            hidden=pl.col("user").rank("dense") % 5 == 0
        )
        show(name, outcomes(table, 2 if len(table) > LARGE else 15))
        if len(table) > LARGE:
            cells = (
                table.drop("title")
                .drop_nulls("tags")
                .group_by(pl.col("lat", "lon").floordiv(AREA_DEGREES).name.suffix(" cell"))
            )
            busiest = sorted((area for _, area in cells), key=lambda area: area["user"].n_unique())[-AREAS:]
            show(f"{name}, one area at a time, tags only", pl.concat(outcomes(area, 6) for area in busiest))
