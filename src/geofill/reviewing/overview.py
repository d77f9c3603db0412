"""What the page loads first, as JSON in columns, which is small and quick to parse."""

import json
from collections.abc import Mapping, Sequence

import polars as pl

from geofill.reviewing.rules import said_about
from geofill.reviewing.sheet import Sheet
from geofill.storing.statements import Option, Statement
from geofill.text.times import offset_text

_TRACK_PAUSE_S = 3600  # no line is drawn across a longer one


def overview_json(sheet: Sheet, pictured: pl.Series, statements: Sequence[Statement] = (), **facts: object) -> str:
    devices = sheet.layout["device"].unique().sort()
    columns = sheet.layout.select(
        "name",
        pl.col("device").cast(pl.Enum(devices)).to_physical(),
        "time",
        "session",
        "clock",
        video=sheet.items["media"].eq_missing("video").cast(pl.UInt8),
        pictured=pictured.cast(pl.UInt8),
    ).hstack(for_page(sheet.positions).drop("item"))
    facts |= {"devices": devices.to_list(), "clocks": _clocks(sheet, statements), "order": sheet.order().to_list()}
    return with_json(facts, columns=columns_json(columns))


def for_page(positions: pl.DataFrame) -> pl.DataFrame:
    return positions.with_columns(
        pl.col("state").to_physical(), pl.col("lat", "lon").round(6), pl.col("radius").ceil().cast(pl.Int64)
    )


def columns_json(table: pl.DataFrame) -> str:
    return table.select(pl.all().implode()).write_ndjson().rstrip()


def with_json(values: Mapping[str, object], **ready: str) -> str:
    """One object from Python values and from parts that Polars has already made into JSON."""
    parts = {name: json.dumps(value, separators=(",", ":")) for name, value in values.items()} | ready
    return "{" + ",".join(f'"{name}":{part}' for name, part in parts.items()) + "}"


def tracks_json(tracks: pl.DataFrame, most_points: int) -> str:
    """Lines, each as `[lon, lat, lon, lat, ...]`. Beyond `most_points` they are thinned evenly."""
    pause = (pl.col("time") - pl.coalesce("until", "time").shift()).dt.total_seconds() > _TRACK_PAUSE_S
    line = (pause | (pl.col("track") != pl.col("track").shift())).fill_null(True).cum_sum()
    points = tracks.sort("track", "time").select(pl.col("lon", "lat").round(5), line=line)
    lines = (
        points.gather_every(1 + len(points) // most_points)
        .group_by("line", maintain_order=True)
        .agg(points=pl.concat_list("lon", "lat").explode())
        .filter(pl.col("points").list.len() > 2)
    )
    return json.dumps(lines["points"].to_list(), separators=(",", ":"))


def _clocks(sheet: Sheet, statements: Sequence[Statement]) -> list[dict[str, object]]:
    clocks = sheet.placement.clocks
    ids = clocks["pairs"].explode().drop_nulls().arr.explode()
    number = {name: item for name, item in zip(ids, sheet.numbers_of(ids), strict=True) if item is not None}
    return [
        {
            **{name: clock[name] for name in ("device", "items", "summary", "basis", "companion", "together")},
            "ahead": None if clock["ahead_s"] is None else offset_text(clock["ahead_s"]),
            "confirmed": bool(said_about(clock, statements, Option.CLOCK)),
            "company": next(
                (one.option.name.lower() for one in said_about(clock, statements, Option.TOGETHER, Option.APART)), None
            ),
            "pairs": [[number[a], number[b]] for a, b in clock["pairs"] or () if a in number and b in number],
        }
        for clock in clocks.iter_rows(named=True)
    ]
