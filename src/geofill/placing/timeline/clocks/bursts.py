"""Groups each device's pictures: into bursts, those into episodes and outings, and those into chains.

A burst counts as one picture. An episode is one step of the model: a few bursts that share an error and a companion.
A spell is a run of outings with no pause of a month.
A chain is a run of episodes along which the error and the companion can last.
"""

from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.core.geo import points_of
from geofill.text.times import DAY_S, HOUR_S

_BURST_GAP_S, _LONGEST_BURST_S = 20, 120
_EPISODE_GAP_S, _BURSTS_AN_EPISODE = HOUR_S, 8
OUTING_GAP_S = 3 * HOUR_S
SPELL_GAP_S = 30 * DAY_S
_FRESH_AFTER_S = 300
_SHORTEST_RUN = 3  # pictures, on average; where file numbers go back and forth more often, they are being reused


@dataclass(frozen=True)
class Bursts:
    """Arrays with an entry for each burst, in order of episode."""

    rows: Rows
    """The first picture, which stands for the rest."""
    device: Rows
    episode: Rows
    seconds: Floats
    weight: Floats
    """From 0 to 1: a burst soon after the last one is not wholly new evidence."""
    points: Floats
    """NaN without a fresh fix."""

    @classmethod
    def of(cls, table: pl.DataFrame) -> Bursts:
        columns = (table[name].to_numpy() for name in ("row", "device", "episode", "seconds", "weight"))
        return cls(*columns, points_of(table.select(pl.when(~pl.col("stale")).then(pl.col("lat", "lon")))))  # type: ignore[call-arg]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Rows | Mask | slice) -> Bursts:
        return Bursts(*(getattr(self, field.name)[index] for field in fields(self)))


def in_bursts(items: pl.DataFrame) -> pl.DataFrame:
    """The timed items by device, `run` and time, with the number of their `burst` and whether they are its `first`."""
    items = items.drop_nulls("seconds").sort("device", "given", "run", "local", maintain_order=True)
    seconds, kinds = (
        pl.col("seconds"),
        (pl.col("device", "given", "run", "uninformative", "utc"), pl.col("lat").is_null()),
    )
    apart = (seconds.diff().abs() > _BURST_GAP_S) | ((seconds // _LONGEST_BURST_S).diff() != 0)
    first = pl.any_horizontal(apart, *(kind != kind.shift() for kind in kinds)).fill_null(True)
    return items.with_columns(first=first).with_columns(burst=pl.col("first").cast(pl.Int64).cum_sum() - 1)


def in_episodes(bursts: pl.DataFrame, alone: pl.Expr | None = None) -> pl.DataFrame:
    """Numbers each `spell`, `outing` and `episode`, and adds the `weight`. A burst that is `alone` is an episode."""
    new_chain = pl.any_horizontal(pl.col("device", "given", "run").cast(pl.Int64).diff() != 0).fill_null(True)
    bursts = bursts.with_columns(pause=pl.when(new_chain).then(np.inf).otherwise(pl.col("local").diff()))
    pause = pl.col("pause")
    starts = (pause > _EPISODE_GAP_S) | (pl.lit(False) if alone is None else alone | alone.shift(fill_value=False))
    place = pl.int_range(pl.len())
    since_start = place - pl.when(starts).then(place).forward_fill()
    return bursts.with_columns(
        spell=(pause > SPELL_GAP_S).cast(pl.Int64).cum_sum(),
        outing=(pause > OUTING_GAP_S).cast(pl.Int64).cum_sum(),
        episode=(since_start % _BURSTS_AN_EPISODE == 0).cast(pl.Int64).cum_sum() - 1,
        weight=(pause / _FRESH_AFTER_S).clip(0, 1).sqrt() * ~pl.col("uninformative"),
    )


def counter_runs(items: pl.DataFrame, names: pl.Series) -> pl.Series:
    """Tells apart pictures that share their dates because a clock was set back, by the numbers in their file names.

    A run is a range of numbers over which time only advances. Returns 0 for all but the runs that overlap an earlier.
    """
    number = names.str.extract(r"(?:^|[/\\])[A-Za-z_]{1,5}(\d{4,7})\.\w+$").cast(pl.Int64)
    files = items.select("row", "device", "wall", "utc", "uninformative", number=number)
    files = files.filter(~pl.col("utc") & ~pl.col("uninformative")).drop_nulls().sort("device", "wall")
    wall, new_device = pl.col("wall"), (pl.col("device").diff() != 0).fill_null(True)
    files = files.with_columns(spell=(new_device | (wall.diff() > SPELL_GAP_S)).cum_sum()).sort(
        "spell", "number", "wall"
    )
    files = files.with_columns(
        run=((pl.col("spell").diff() != 0) | (wall.diff() < -_LONGEST_BURST_S)).fill_null(True).cum_sum()
    )
    runs = files.group_by("spell", "run").agg(pl.len(), start=wall.min(), end=wall.max()).sort("spell", "start", "run")
    overlaps = pl.col("start") < pl.col("end").cum_max().shift().over("spell")
    runs = runs.filter(overlaps & (pl.col("len").mean().over("spell") >= _SHORTEST_RUN) & (pl.col("len") > 1))
    files = files.join(runs, on="run", how="semi")
    return pl.zeros(len(items), pl.Int64, eager=True).scatter(files["row"], files["run"]).alias("run")
