"""What the time package hands to the rest of placing."""

from dataclasses import dataclass

import polars as pl

MOMENTS = pl.Schema(
    {
        "seconds": pl.Float64(),  # since 1970 in UTC, clock error removed; null without a time
        "doubt_s": pl.Float64(),  # 9 times in 10 the clock error that is left, against the trail, is below this
        "corrected": pl.String(),  # the true local time with its offset, only where a wrong clock is known for sure
        "device": pl.Int64(),  # a number for the user's device
        "trail": pl.Int64(),  # whose anchors this item uses: see TRAILS
        "vouched": pl.Boolean(),  # the clock is settled, and the trail's devices are known to have been together
        "likely": pl.Boolean(),  # vouched, or at least its clock was proven against this trail on the days around it
        "note": pl.String(),  # for the reason: the clock's error or, if not vouched, the doubt and what would settle it
    }
)

TRAILS = pl.Schema({"trail": pl.Int64(), "device": pl.Int64()})

CLOCKS = pl.Schema(
    {
        "user": pl.String(),
        "device": pl.String(),
        "first": pl.String(),  # the stretch's first and last `taken`, as the device recorded them
        "last": pl.String(),
        "items": pl.Int64(),
        "ahead_s": pl.Float64(),  # of local time; null where no offset is supported
        "doubt_s": pl.Float64(),
        "basis": pl.String(),  # given, found, assumed or unknown
        "companion": pl.String(),  # the device or track that it borrows positions from
        "together": pl.Boolean(),
        "pairs": pl.List(pl.Array(pl.String, 2)),  # ids of some of the look-alikes that support the offset
        "summary": pl.String(),  # `Canon EOS R6: 2 h 7 min fast (±1 min) from 3 to 17 May, on 41 matching pairs`
    }
)

IGNORED = pl.Schema({"id": pl.String(), "lat": pl.Float64(), "lon": pl.Float64(), "reason": pl.String()})


@dataclass(frozen=True)
class Timeline:
    moments: pl.DataFrame
    """`MOMENTS`, one row for each of the collection's own items."""
    track_points: pl.DataFrame
    """`TRACK_POINTS` without phantoms, plus `device` and `seconds`. A visit is two rows, at its start and its end."""
    trails: pl.DataFrame
    """`TRAILS`: the devices whose anchors make up each trail. A device can be in many."""
    clocks: pl.DataFrame
    """`CLOCKS`, one row for each stretch of a device that borrows positions."""
    ignored: pl.DataFrame
    """`IGNORED`: lone anchors that imply an impossible speed. `id` is an item's, or a track's name."""
