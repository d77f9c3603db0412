"""Everything that one run of placing found."""

from dataclasses import dataclass

import polars as pl

from geofill.core.items import ESTIMATES
from geofill.placing.timeline.timeline import Timeline

DETAILED_ESTIMATES = pl.Schema(
    {
        **ESTIMATES,
        "cause": pl.String(),  # why it is not confident, in words that many items share
        "code": pl.String(),  # of that cause: a `status.Cause`
        "question": pl.String(),  # whose answer would make it confident, with the options that give the answer
        "before": pl.String(),  # ids of the anchors around it in time; null for a track point
        "after": pl.String(),
        "altitude_m": pl.Float64(),  # from a track
    }
)

RANKED_CANDIDATES = pl.Schema(
    {
        "id": pl.String(),
        "rank": pl.Int64(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "score": pl.Float64(),
        "evidence": pl.String(),
        "anchor": pl.String(),  # the id of the located item behind it
        "why": pl.String(),
    }
)

TIMES = pl.Schema(
    {
        "id": pl.String(),
        "seconds": pl.Float64(),  # UTC, clock error removed
        "corrected": pl.String(),  # the true local time, only where a wrong clock is known for sure
    }
)


@dataclass(frozen=True)
class Placement:
    estimates: pl.DataFrame
    """`DETAILED_ESTIMATES`, one row for each item that had no position, or only an estimate."""
    candidates: pl.DataFrame
    """`RANKED_CANDIDATES`."""
    times: pl.DataFrame
    """`TIMES`, one row for each item."""
    clocks: pl.DataFrame
    """`timeline.CLOCKS`."""
    ignored: pl.DataFrame
    """`timeline.IGNORED`."""
    timeline: Timeline | None = None
    """Of `auto`. With it, a few items can be placed again without solving the clocks again."""
