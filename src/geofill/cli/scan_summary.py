"""What `geofill scan` prints."""

import polars as pl

from geofill.cli.terminal import print_table, say
from geofill.core.items import NAMELESS
from geofill.text.wording import counted

_MOST_DEVICES, _MOST_LINES = 40, 20


def print_scan(items: pl.DataFrame, tracks: pl.DataFrame) -> None:
    if len(tracks):
        _print_tracks(tracks)
    if items.is_empty():
        say("No photos or videos found.")
    else:
        _print_devices(items)
        _print_problems(items.drop_nulls("problem"))


def _print_tracks(points: pl.DataFrame) -> None:
    day = pl.col("time").dt.date()
    tracks = points.group_by(Track="track").agg(Points=pl.len(), First=day.min(), Last=day.max()).sort("First", "Track")
    print_table(tracks.columns, tracks.head(_MOST_LINES).rows())
    if len(tracks) > _MOST_LINES:
        say(f"and {counted(len(tracks) - _MOST_LINES, 'more track')}")
    say()


def _print_devices(items: pl.DataFrame) -> None:
    located, day = pl.col("source").is_in(["fix", "user"]).sum(), pl.col("taken").str.head(10)
    devices = items.group_by(Device=pl.col("device").fill_null(NAMELESS)).agg(
        pl.len().alias("Items"),
        located.alias("With position"),
        (pl.len() - located).alias("Without"),
        pl.col("taken").null_count().alias("No time"),
        day.min().alias("First"),
        day.max().alias("Last"),
    )
    devices = devices.sort("Items", "Device", descending=[True, False])
    print_table(devices.columns, devices.head(_MOST_DEVICES).rows())
    _say_rest(len(devices) - _MOST_DEVICES, "device")

    earlier = (items["source"] == "estimate").sum()
    among = f", of which {earlier:,} hold an earlier estimate" if earlier else ""
    say()
    say(
        f"{counted(len(items), 'item')}: {devices['With position'].sum():,} with a position,"
        f" {devices['Without'].sum():,} without{among}."
    )


def _print_problems(items: pl.DataFrame) -> None:
    if len(items):
        say()
        say(f"Problems in {counted(len(items), 'item')}:")
        for name, problem in items.select("id", "problem").head(_MOST_LINES).rows():
            say(f"  {name}: {problem}")
        _say_rest(len(items) - _MOST_LINES, "item")


def _say_rest(count: int, noun: str) -> None:
    if count > 0:
        say(f"  and {counted(count, f'more {noun}')}; --out FILE lists them all")
