"""Turns Immich's assets into items, as a scan of their files would give them."""

from collections.abc import Callable

import msgspec
import polars as pl

from geofill.core.flags import Flag
from geofill.core.items import conform
from geofill.libraries.immich.marks import VERSION, Mark
from geofill.reading.media.assemble import SCANNED
from geofill.reading.media.devices import with_devices
from geofill.reading.media.merge import SCANNER
from geofill.reading.media.names import origin_in, time_in
from geofill.reading.media.shots import with_shots
from geofill.reading.media.tags import FILLER
from geofill.runtime.progress import notices
from geofill.text.wording import counted

_ROOT = "Photos"
_NAME, _ZONE = pl.col("original_file_name"), pl.col("time_zone")
_IS_VIDEO, _IS_LOCATED = pl.col("type") == "VIDEO", pl.col("lat").is_not_null()
_HAS_CAMERA = pl.col("make").is_not_null() | pl.col("model").is_not_null()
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
        pl.col("is_own") | (_IS_LOCATED & ~pl.col("ours").is_in(["estimate", "unknown"]).fill_null(False))
    )
    table = _with_times_and_sources(table, read_headers)
    table = table.join(_folders(members), on="id", how="left").with_columns(
        folder=pl.concat_str(pl.lit(_ROOT), pl.coalesce("folder", _directories()), separator="/", ignore_nulls=True),
        media=pl.when(_IS_VIDEO).then(pl.lit("video")).otherwise(pl.lit("photo")),
        description=pl.when(~pl.col("description").str.contains(f"^(?:{FILLER.pattern})$")).then("description"),
        directory="owner_id",
        name=_NAME,
        serial=pl.lit(None, pl.String),
        suffix=_NAME.str.extract(r"(\.[^.]*)$").str.to_lowercase().fill_null(""),
        live_id=pl.when(_IS_VIDEO).then("id").otherwise("live_photo_video_id"),
        # What tells files apart for `storing.recognise`, and then what changes with the asset.
        stamp=pl.format("{},{},{}", _number_in_id(0), _number_in_id(24), "updated_at"),
        stack=pl.col("id").replace_strict(stacks, default=None, return_dtype=pl.String),
    )
    table = with_devices(table.with_columns(_origins(table)).with_columns(id=prefix + pl.col("id")))
    partner = pl.format("{} (partner {})", pl.col("device").fill_null("camera"), pl.col("owner_id").str.head(4))
    table = table.with_columns(
        path=pl.col("id") + "/" + _NAME.str.replace_all(r"[/\\]", "_"),
        device=pl.when("is_own").then("device").otherwise(partner),
        # A stack stands for a shared name. It is one shot only if its times agree too.
        name=pl.col("owner_id") + pl.coalesce(pl.col("stack") + pl.col("suffix"), _NAME),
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


def _with_times_and_sources(table: pl.DataFrame, read_headers: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """An asset with no date is given its file's, and no flag says so. Its wall clock then equals its time in UTC."""
    wall, instant, modified = (pl.col(name) for name in ("local_date_time", "file_created_at", "file_modified_at"))
    marked = pl.col("kept").fill_null(False)
    like_a_files = (wall == instant) & ((instant == modified) | (~_HAS_CAMERA & ~_IS_VIDEO))
    stated = _ZONE.str.contains(r"^UTC([+-][1-9]|$)").fill_null(False) & (_HAS_CAMERA | (instant != modified))
    table = table.with_columns(doubted=like_a_files & ~stated & ~marked)
    names = table.filter("doubted")["original_file_name"].unique()
    named = pl.when("doubted").then(
        _NAME.replace_strict(names, list(map(time_in, names)), default=None, return_dtype=pl.String)
    )
    table = table.with_columns(named=named)

    # A position that was set in Immich loses the camera's offset, and may have shifted the shown time.
    unmarked = _IS_LOCATED & pl.col("ours").is_null()
    seldom_located = unmarked.mean().over("owner_id", "make", "model") < 0.5
    perhaps_by_hand = unmarked & _ZONE.str.contains("/", literal=True) & seldom_located
    perhaps_dated = pl.col("doubted") & (_HAS_CAMERA | (pl.col("named").is_null() & (instant != modified)))
    table = table.with_columns(
        asked=(pl.col("is_own") & ~_IS_VIDEO & (perhaps_dated | perhaps_by_hand)).fill_null(False)
    )
    headers = read_headers(table.filter("asked")).with_columns(read=True)
    table = table.join(headers, on="checksum", how="left")
    read = pl.col("asked") & pl.col("read").fill_null(False)
    if unsure := len(table.filter("doubted", "asked", ~read)):
        notices.warning(
            "The time of %s may be only the file's, and is not used. With the permission asset.download it is checked.",
            counted(unsure, "asset"),
        )

    own = pl.when(read).then("own_taken")
    shifted = own.str.head(19) == instant.str.head(19)
    source = (
        pl.when(~read | pl.col("own_source").eq_missing("fix"))
        .then(pl.lit("fix"))
        .otherwise(pl.coalesce("own_source", pl.lit("user")))
    )
    unknown = pl.col("ours").eq_missing("unknown")
    table = _with_shown_time(table)
    return table.with_columns(
        pl.when(~unknown).then(pl.col("lat", "lon")),
        taken=pl.when(marked)
        .then("marked_taken")
        .when(shifted | (own.str.head(19) == wall.str.head(19)))
        .then(own)
        .when(pl.col("doubted") & own.is_null())
        .then("named")
        .otherwise("shown"),
        source=pl.when(_IS_LOCATED & ~unknown).then(pl.coalesce("ours", source)),
        accuracy_m=pl.when(_IS_LOCATED).then(pl.coalesce("radius_m", pl.when(read).then("own_accuracy_m"))),
        problem=pl.when(unknown).then(pl.lit("its geofill note cannot be read, or is from a newer release")),
        flags=pl.when(unknown).then(Flag.UNKNOWN_MARK.value),
    )


def _with_shown_time(table: pl.DataFrame) -> pl.DataFrame:
    """Adds `shown`, with any offset that the file stated. A named zone is the position's, and `UTC+0` an edit's."""
    wall, instant = (
        pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", strict=False)
        for name in ("local_date_time", "file_created_at")
    )
    table = table.with_columns(minutes=((wall - instant).dt.total_seconds() / 60).round().cast(pl.Int64))
    texts = {
        east: f"{'-' if east < 0 else '+'}{abs(east) // 60:02}:{abs(east) % 60:02}"
        for east in table["minutes"].drop_nulls().unique()
    }
    offset = pl.col("minutes").replace_strict(texts, default=None, return_dtype=pl.String)
    suffix = (
        pl.when(_IS_VIDEO & _ZONE.is_in(["UTC", "UTC+0"]))
        .then(pl.lit("Z"))
        .when((_IS_VIDEO & _ZONE.is_not_null()) | (_ZONE.str.starts_with("UTC") & (_ZONE != "UTC+0")))
        .then(offset)
        .otherwise(pl.lit(""))
    )
    shown = pl.col("local_date_time").str.strip_suffix("Z").str.strip_suffix(".000") + suffix
    return table.with_columns(shown=pl.when(pl.col("minutes").is_not_null()).then(shown))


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
    names = table.filter(~_HAS_CAMERA)["original_file_name"].unique()
    by_name = _NAME.replace_strict(names, list(map(origin_in, names)), default=None, return_dtype=pl.String)
    scanned = pl.any_horizontal(pl.col("make", "model").str.to_lowercase().str.contains(SCANNER.pattern))
    bare = ~_HAS_CAMERA & pl.col("doubted") & ~_IS_LOCATED
    origin = pl.coalesce(by_name, pl.when(scanned).then(pl.lit("scan")).when(bare).then(pl.lit("download")))
    return table.select(origin=origin).to_series()
