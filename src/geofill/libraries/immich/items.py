"""Turns Immich's assets into items, as a scan of their files would give them."""

from collections.abc import Callable

import msgspec
import polars as pl

from geofill.core.items import conform
from geofill.libraries.immich.marks import VERSION, Mark
from geofill.libraries.immich.times import HAS_CAMERA, IS_LOCATED, IS_VIDEO, NAME, with_times_and_sources
from geofill.reading.media.assemble import SCANNED
from geofill.reading.media.devices import with_devices
from geofill.reading.media.origin import SCANNER, origin_in
from geofill.reading.media.shots import with_shots
from geofill.reading.media.tags import FILLER

_ROOT = "Photos"
_MARKED = pl.Schema(
    {
        "id": pl.String(),
        "ours": pl.String(),
        "radius_m": pl.Float64(),
        "marked_taken": pl.String(),
        "kept": pl.Boolean(),
    }
)


def items_of(
    assets: pl.DataFrame,
    members: pl.DataFrame,
    stacks: dict[str, str],
    *,
    user: str,
    prefix: str,
    read_headers: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """`SCANNED`. Of a partner's assets only the fixes are kept: they are evidence, and never to be placed."""
    located = (pl.col("latitude").fill_null(0) != 0) | (pl.col("longitude").fill_null(0) != 0)
    table = assets.filter(pl.col("type").is_in(["IMAGE", "VIDEO"])).with_columns(
        pl.col("make", "model", "description").str.strip_chars().replace("", None),
        lat=pl.when(located).then("latitude"),
        lon=pl.when(located).then("longitude"),
        is_own=pl.col("owner_id") == user,
    )
    table = table.join(_marks(table), on="id", how="left")
    table = table.filter(
        pl.col("is_own") | (IS_LOCATED & ~pl.col("ours").is_in(["estimate", "unknown"]).fill_null(False))
    )
    table = with_times_and_sources(table, read_headers)
    table = table.join(_folders(members), on="id", how="left").with_columns(
        folder=pl.concat_str(pl.lit(_ROOT), pl.coalesce("folder", _directories()), separator="/", ignore_nulls=True),
        media=pl.when(IS_VIDEO).then(pl.lit("video")).otherwise(pl.lit("photo")),
        description=pl.when(~pl.col("description").str.contains(f"^(?:{FILLER.pattern})$")).then("description"),
        directory="owner_id",
        name=NAME,
        serial=pl.lit(None, pl.String),
        suffix=NAME.str.extract(r"(\.[^.]*)$").str.to_lowercase().fill_null(""),
        live_id=pl.when(IS_VIDEO).then("id").otherwise("live_photo_video_id"),
        # What tells files apart for `storing.recognise`, and then what changes with the asset.
        stamp=pl.format("{},{},{}", _number_in_id(0), _number_in_id(24), "updated_at"),
        stack=pl.col("id").replace_strict(stacks, default=None, return_dtype=pl.String),
    )
    table = with_devices(table.with_columns(_origins(table)).with_columns(id=prefix + pl.col("id")))
    partner = pl.format("{} (partner {})", pl.col("device").fill_null("camera"), pl.col("owner_id").str.head(4))
    table = table.with_columns(
        path=pl.col("id") + "/" + NAME.str.replace_all(r"[/\\]", "_"),
        device=pl.when("is_own").then("device").otherwise(partner),
        # A stack stands for a shared name. It is one shot only if its times agree too.
        name=pl.col("owner_id") + pl.coalesce(pl.col("stack") + pl.col("suffix"), NAME),
    )
    return conform(with_shots(table.sort("local_date_time", "id")), SCANNED).select(*SCANNED)


def _number_in_id(start: int) -> pl.Expr:
    return pl.col("id").str.slice(start, 8).str.to_integer(base=16, strict=False).fill_null(0)


def _marks(table: pl.DataFrame) -> pl.DataFrame:
    """`ours` is the source of a position that geofill stored. `kept`: the shown time is still the one that it saw."""
    rows: list[tuple[object, ...]] = []
    for asset, text, lat, lon, shown in table.drop_nulls(["mark", "lat"])[
        "id", "mark", "lat", "lon", "local_date_time"
    ].rows():
        mark = msgspec.json.decode(text, type=Mark)
        if mark.version != VERSION:
            rows.append((asset, "unknown", None, None, False))
        elif stored := mark.at((lat, lon)):
            rows.append((asset, stored.source, stored.radius_m, mark.taken, shown.startswith(mark.shown)))
    return pl.DataFrame(rows, _MARKED, orient="row")


def _folders(members: pl.DataFrame) -> pl.DataFrame:
    """An asset's albums, from the largest to the smallest, count as folders inside each other."""
    members = members.drop_nulls("id").with_columns(size=pl.len().over("album_id"))
    names = pl.col("album").str.replace_all("/", " ", literal=True).sort_by("size", "album", descending=True)
    return members.group_by("id").agg(folder=names.str.join("/"))


def _directories() -> pl.Expr:
    """Of an asset in an external library, the last two. Those of an upload say nothing."""
    return pl.when(pl.col("library_id").is_not_null()).then(
        pl.col("original_path").str.extract(r"((?:[^/]+/)?[^/]+)/[^/]*$")
    )


def _origins(table: pl.DataFrame) -> pl.Series:
    names = table.filter(~HAS_CAMERA)["original_file_name"].unique()
    by_name = NAME.replace_strict(names, list(map(origin_in, names)), default=None, return_dtype=pl.String)
    scanned = pl.any_horizontal(pl.col("make", "model").str.to_lowercase().str.contains(SCANNER.pattern))
    bare = ~HAS_CAMERA & pl.col("doubted") & ~IS_LOCATED
    origin = pl.coalesce(by_name, pl.when(scanned).then(pl.lit("scan")).when(bare).then(pl.lit("download")))
    return table.select(origin=origin).to_series()
