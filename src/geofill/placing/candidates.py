"""The two shapes in which positions are proposed."""

from enum import StrEnum

import polars as pl


class Kind(StrEnum):
    """The values of `evidence` that fusion and explanations know. A source may use others."""

    TIME = "time"
    PLACES = "places"
    CLOCK = "clock"
    """Where the item was under another clock error."""
    COMPANION = "companion"
    """Where it was with another companion, or merely near one."""
    PICTURES = "pictures"
    COPY = "copy"
    WORDS = "words"
    FOLDER = "folder"
    SCENERY = "scenery"
    SEQUENCE = "sequence"
    USUAL = "usual"


CANDIDATES = pl.Schema(
    {
        "row": pl.Int64,  # the item being placed
        "lat": pl.Float64,
        "lon": pl.Float64,
        "spread_m": pl.Float64,  # if this candidate is the right one, half of the truths lie within this of it
        "weight": pl.Float64,  # the chance that it is right; what an item's weights leave of 1 means "no idea"
        "evidence": pl.String,  # see `Kind`
        "anchor": pl.Int64,  # the row of the located item behind it, if there is one
        "why": pl.String,  # a phrase for the reason: `looks like IMG_2041.HEIC`
    }
)
"""What a source of evidence gives to `auto`."""

RANKING = pl.Schema(
    {
        "row": pl.Int64,
        "rank": pl.Int64,  # from 1
        "lat": pl.Float64,
        "lon": pl.Float64,
        "score": pl.Float64,  # the method's own measure
        "anchor": pl.Int64,
        "why": pl.String,
    }
)
"""What one of the papers' methods gives: rank 1 is its answer. An item with no row here is unplaced."""

ITEM_NAME = pl.coalesce(pl.col("path").str.extract(r"([^/\\]+)$"), "id")
"""What a reason calls an item."""
