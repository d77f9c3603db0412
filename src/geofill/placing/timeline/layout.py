"""Lays items and tracks on one line, as their clocks and the user's `--clock` say. Nothing is searched for here."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.core.items import NAMELESS
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.outliers import outlier_reasons
from geofill.placing.timeline.stale import fix_ages
from geofill.placing.timeline.stamps import read_stamps
from geofill.placing.timeline.timeline import IGNORED
from geofill.placing.timeline.tracks import timed_points, zone_marks
from geofill.placing.timeline.zones import anchor_zones, nearest_zones, offsets_at

IS_ANCHOR = pl.col("lat").is_not_null() & pl.col("wall").is_not_null()


@dataclass(frozen=True)
class Layout:
    items: pl.DataFrame
    """One for each own `row`: its stamp, `user`, `device`, `lat`, `lon` (none for an outlier), `zone`, `seconds`, and

    - `given`: `--clock` applies to it, with an offset (`ahead`) or the zone that the clock is set to (`home`);
    - `stale`, `age_s` and `age_is_dated`: see `fix_ages`;
    - `in_own_zone`: a fix of its own device gave its zone;
    - `local`: the wall time less `ahead`;
    - `uninformative`: it is no camera's own picture, or has only a date, so it tells nothing of a clock.
    """
    devices: pl.DataFrame
    """`device`, `user`, `name`, and whether it is a `track` and is `named`. Several tracks can be one device."""
    track_points: pl.DataFrame
    """From `timed_points`, without outliers."""
    marks: pl.DataFrame
    """From `zone_marks`."""
    ignored: pl.DataFrame


def lay_out(collection: Collection, settings: Settings, *, naive_as_is: bool = False) -> Layout:
    """With `naive_as_is`, a user none of whose times has a zone keeps wall-clock seconds."""
    own = by_shot(collection.items[: collection.own])
    items, devices = numbered(own, collection.users[: collection.own])
    points = timed_points(collection.tracks, len(devices), settings.rules)
    tracks = (
        points.select("device", "named", name="track", track=True).unique(maintain_order=True) if len(points) else None
    )
    devices = devices if tracks is None else pl.concat([devices, tracks], how="diagonal")
    points, stray_points = _without_outlier_points(points)
    marks = zone_marks(points)

    items = with_given_clocks(items, devices, settings)
    has_zone = pl.col("utc") | pl.col("stated").is_not_null()
    items = items.with_columns(zoned=has_zone.any().over("user") | (len(points) > 0))
    items, stray_items = _with_seconds(items, marks, pl.col("zoned") | (not naive_as_is))
    stray_items = stray_items.with_columns(id=own["id"].gather(stray_items["row"]))
    ignored = pl.concat([table.select(*IGNORED) for table in (stray_items, stray_points)])
    items = items.drop("zoned").with_columns(fix_ages(items, own)).with_columns(stale=pl.col("age_s") > 0)
    return Layout(items, devices, points, marks, ignored)


def by_shot(items: pl.DataFrame) -> pl.DataFrame:
    """Every file of a shot takes the time and device of the one that knows them best."""
    if items["shot"].null_count() == len(items):
        return items
    files = items.select("user", "shot", "taken", "media", "device").with_row_index().drop_nulls("shot")
    taken = pl.col("taken")
    vague = (
        -taken.str.len_bytes().fill_null(0).clip(0, 19).cast(pl.Int64),
        pl.col("media").ne_missing("photo"),
        pl.col("device").is_null(),
    )
    files = files.sort(*vague, "index").select("index", leader=pl.col("index").first().over("user", "shot"))
    leaders = np.arange(len(items))
    leaders[files["index"].to_numpy()] = files["leader"].to_numpy()
    return items.with_columns(pl.col("taken", "device").gather(leaders))


def numbered(own: pl.DataFrame, user_numbers: Rows) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The items' stamps with a number for each device, and the devices."""
    users = pl.Series("user", user_numbers)
    named = own.select(users, name=pl.col("device").fill_null(NAMELESS))
    devices = named.unique().sort("user", "name").with_columns(device=pl.int_range(pl.len()), track=False, named=False)
    items = read_stamps(own["taken"]).with_columns(
        users,
        own["id"],
        own["lat"],
        own["lon"],
        row=pl.int_range(pl.len()),
        device=named.join(devices, on=["user", "name"], how="left", maintain_order="left")["device"],
        uninformative=own["origin"].is_not_null() | pl.col("dated"),
    )
    return items, devices


def with_given_clocks(items: pl.DataFrame, devices: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    ahead, home, wall = pl.col("ahead"), pl.col("home"), pl.col("wall")
    items = items.with_columns(ahead=pl.lit(None, pl.Float64), home=pl.lit(None, pl.String))
    for clock in settings.rules.clocks:
        # The dates may be the true ones or, for a clock that was reset, those on its pictures.
        within = clock.scope.holds_at(wall)
        if abs(clock.ahead_s or 0) > clock.scope.end - clock.scope.start:
            within |= clock.scope.holds_at(wall - clock.ahead_s)
        named = devices.filter(name=clock.device, track=False)["device"].implode()
        applies = pl.col("device").is_in(named) & within & clock.scope.holds_for(pl.col("id"))
        items = items.with_columns(
            ahead=pl.when(applies).then(pl.lit(clock.ahead_s, pl.Float64)).otherwise(ahead),
            home=pl.when(applies).then(pl.lit(clock.zone, pl.String)).otherwise(home),
        )
    at_home = pl.when(~pl.col("utc")).then(offsets_at(items["home"], items["wall"], local=True))
    return items.with_columns(
        given=ahead.is_not_null() | home.is_not_null(),
        local=wall - ahead.fill_null(0),
        stated=pl.coalesce(at_home, pl.when(ahead.is_null()).then("stated")),
    )


def _with_seconds(items: pl.DataFrame, marks: pl.DataFrame, wanted: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds `zone` and `seconds`, and takes the outliers' positions away. The second table lists them."""
    anchors = items.filter(IS_ANCHOR & ~pl.col("uninformative") & wanted).sort("device", "local", maintain_order=True)
    anchors = _in_zones(anchors.with_columns(zone=anchor_zones(anchors), in_own_zone=True))
    anchors = anchors.sort("device", "seconds", maintain_order=True)
    anchors = anchors.with_columns(outlier_reasons(anchors))
    outliers = anchors.drop_nulls("reason").sort("row")
    anchors = anchors.filter(pl.col("reason").is_null())

    is_other = np.ones(len(items), bool)
    is_other[anchors["row"].to_numpy()] = False
    others = items.filter(is_other)
    guides = anchors.with_columns(local=pl.col("seconds") + pl.col("offset").fill_null(0))
    others = _in_zones(others.with_columns(nearest_zones(others, guides, marks)))
    order = np.empty(len(items), np.int64)
    order[np.r_[anchors["row"].to_numpy(), others["row"].to_numpy()]] = np.arange(len(items))
    found = pl.concat([part.select("zone", "seconds", "in_own_zone") for part in (anchors, others)])[order]
    real = ~pl.col("row").is_in(outliers["row"].implode())
    return items.with_columns(*found, pl.when(real).then(pl.col("lat", "lon"))), outliers


def _in_zones(items: pl.DataFrame) -> pl.DataFrame:
    items = items.with_columns(offsets_at(items["zone"], items["local"], local=True))
    east = pl.when("utc").then(0.0).otherwise(pl.coalesce("stated", "offset", 0.0))
    return items.with_columns(seconds=pl.col("local") - east)


def _without_outlier_points(points: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    passing = pl.col("until").is_null()
    reasons = outlier_reasons(points.filter(passing))
    place = pl.when(passing).then(passing.cast(pl.Int64).cum_sum() - 1)
    points = points.with_columns(reasons.gather(points.select(place).to_series()))
    reason = pl.format("at {} UTC {}", pl.col("time").dt.to_string("%Y-%m-%d %H:%M:%S"), "reason")
    outliers = points.drop_nulls("reason").with_columns(id="track", reason=reason)
    return points.filter(pl.col("reason").is_null()).drop("reason"), outliers
