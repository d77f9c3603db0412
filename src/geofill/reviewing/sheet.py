"""A run as the page shows it. The page knows an item by its row number, and never sees a path."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from geofill.core.items import NAMELESS, NOT_KNOWN_BEYOND_M, conform
from geofill.placing.candidates import ITEM_NAME
from geofill.placing.placement import Placement
from geofill.placing.timeline.stamps import read_stamps
from geofill.text.times import DAY_S

STATES = pl.Enum(("fix", "yours", "accepted", "confident", "unsure", "unknown", "rejected"))


@dataclass(frozen=True)
class Sheet:
    items: pl.DataFrame
    placement: Placement
    layout: pl.DataFrame
    """For each item, what only a new run changes: item, id, name, device, time, seconds, session and clock."""
    positions: pl.DataFrame
    """For each item, what a decision changes: item, state, lat, lon and radius."""

    @classmethod
    def of(cls, items: pl.DataFrame, placement: Placement, verdicts: pl.DataFrame, session_gap_s: float) -> Self:
        layout = _lay_out(items, placement, session_gap_s)
        return cls(items, placement, layout, _positions(items, placement.estimates, verdicts))

    def updated(self, placement: Placement, verdicts: pl.DataFrame) -> Self:
        return replace(self, placement=placement, positions=_positions(self.items, placement.estimates, verdicts))

    def order(self) -> pl.Series:
        """By day, then by device, then by time. Undated items come last."""
        return self.layout.sort(pl.col("time") // DAY_S, "device", "time", "item", nulls_last=True)["item"]

    def numbers_of(self, ids: pl.Series) -> pl.Series:
        """Null for what is not on the sheet, such as a reference's picture."""
        known = self.layout.filter(pl.col("id").is_in(ids.drop_nulls().implode()))
        return ids.replace_strict(known["id"], known["item"], default=None, return_dtype=pl.UInt32).cast(pl.UInt32)


def _positions(items: pl.DataFrame, estimates: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    place = ("lat", "lon", "radius_m")
    joined = (
        items.lazy()
        .select("id", "lat", "lon", "source")
        .with_row_index("item")
        .join(estimates.lazy().select("id", "status", *place), on="id", how="left", suffix="_found")
        .join(verdicts.lazy().select("id", "verdict", *place), on="id", how="left", suffix="_said")
    )
    located = pl.col("lat").is_not_null() & pl.col("source").ne_missing("estimate")
    guessed = pl.col("lat_found").is_not_null() & (
        (pl.col("radius_m").fill_null(0) <= NOT_KNOWN_BEYOND_M) | (pl.col("status") == "confident")
    )
    state = pl.coalesce(
        pl.col("verdict").replace("moved", "yours"),
        pl.when(located & (pl.col("source") == "user")).then(pl.lit("yours")),
        pl.when(located).then(pl.lit("fix")),
        pl.when(guessed).then("status").otherwise(pl.lit("unknown")),
    )

    def standing(said: str, own: str | None, found: str) -> pl.Expr:
        decided = pl.when(pl.col("verdict").is_not_null()).then(said)
        return decided.when(located).then(own).when(guessed).then(found)

    return (
        joined.select(
            "item",
            state=state.cast(STATES),
            lat=standing("lat_said", "lat", "lat_found"),
            lon=standing("lon_said", "lon", "lon_found"),
            radius=standing("radius_m_said", None, "radius_m"),
        )
        .sort("item")
        .collect()
    )


def _lay_out(items: pl.DataFrame, placement: Placement, session_gap_s: float) -> pl.DataFrame:
    device = pl.col("device").fill_null(NAMELESS)
    if items["user"].n_unique() > 1:
        device = pl.concat_str("user", "device", separator=" · ", ignore_nulls=True).replace("", NAMELESS)
    timed = items.select("id", "taken", name=ITEM_NAME, device=device).with_row_index("item")
    timed = timed.join(placement.times, on="id", how="left", maintain_order="left")
    timed = timed.hstack(read_stamps(timed["corrected"].fill_null(timed["taken"])).select("wall", "utc"))

    # A time in UTC, as videos have, is shown in the zone of the pictures around it.
    zone = pl.when(~pl.col("utc")).then(pl.col("wall") - pl.col("seconds")).forward_fill().backward_fill()
    local = pl.when("utc").then(pl.col("wall") + zone.fill_null(0)).otherwise("wall")
    timed = timed.sort("seconds").with_columns(time=local.floor().cast(pl.Int64))

    # Undated items make one session for each folder, which is the only sign that they belong together.
    folder = conform(items, pl.Schema({"folder": pl.String()}))["folder"]
    timed = timed.with_columns(album=pl.when(pl.col("time").is_null()).then(folder.gather(timed["item"]).fill_null("")))
    another = pl.any_horizontal(pl.col("device", "album").ne_missing(pl.col("device", "album").shift()))
    pause = (pl.col("time").diff() > session_gap_s).fill_null(False)
    timed = timed.sort("device", "album", "time").with_columns(session=(another | pause).cum_sum()).sort("item")
    return timed.select(
        "item", "id", "name", "device", "time", "seconds", "session", clock=_clock_rows(items, placement.clocks)
    )


def _clock_rows(items: pl.DataFrame, clocks: pl.DataFrame) -> pl.Series:
    """The row of `clocks` that each item belongs to."""
    whose = (pl.col("user").fill_null(""), pl.col("device").fill_null(NAMELESS))
    stretches = clocks.select(*whose, pl.col("first", "last").str.head(19)).with_row_index("clock").drop_nulls()
    found = (
        items.select(*whose, pl.col("taken").str.head(19))
        .with_row_index("item")
        .sort("taken")
        .join_asof(
            stretches.sort("first"), left_on="taken", right_on="first", by=["user", "device"], check_sortedness=False
        )
    )
    return found.sort("item").select(pl.when(pl.col("taken") <= pl.col("last")).then("clock")).to_series()
