"""Keeps a copy of the server's list of assets and albums, and asks only for what has changed since."""

from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter

import msgspec
import polars as pl

from geofill.libraries.immich.assets import Asset, Exif, has_exactly, search
from geofill.libraries.immich.client import Client, RefusedError, several_at_once
from geofill.libraries.immich.marks import is_on_grid, read_mark
from geofill.runtime.progress import progress
from geofill.storing.copies import Copies

_OWN = [name for name in Asset.__struct_fields__ if name != "exif_info"]
_OF_EXIF = ["make", "model", "description", "time_zone", "latitude", "longitude"]
_KINDS = {"is_trashed": pl.Boolean(), "latitude": pl.Float64(), "longitude": pl.Float64()}
_FETCHED = pl.Schema({name: _KINDS.get(name, pl.String()) for name in (*_OWN, *_OF_EXIF)})
ASSETS = pl.Schema({**_FETCHED, "mark": pl.String()})
"""`mark` is JSON."""
MEMBERS = pl.Schema(dict.fromkeys(("album_id", "album", "state", "id"), pl.String()))
"""A row for each asset in each album, and one with no `id` for the album itself. `state` changes with its contents."""

_SINCE = pl.Schema({"seconds": pl.Float64()})
_OVERLAP_S = 10  # a change is stamped before it can be seen


class _Album(msgspec.Struct, rename="camel"):
    id: str
    album_name: str
    updated_at: str = ""
    asset_count: int = 0
    last_modified_asset_timestamp: str | None = None


class _Id(msgspec.Struct):
    id: str


class _Stack(_Id):
    assets: list[_Id]


def list_assets(client: Client, copies: Copies) -> pl.DataFrame:
    """`ASSETS`: the user's and their partners', outside the trash."""
    assets, since = copies.read("assets", ASSETS), copies.read("since", _SINCE)
    if len(assets) and len(since):
        changed, asked_at = _fetch(client, since.item())
        assets = pl.concat([assets.join(changed, on="id", how="anti"), changed.filter(~pl.col("is_trashed"))])
    # What was deleted for good, or is shared no longer or anew, is no change that search reports.
    if not (len(assets) and len(since) and has_exactly(client, len(assets))):
        changed, asked_at = _fetch(client, None)
        assets = changed.filter(~pl.col("is_trashed"))
    if len(changed) or assets.is_empty():
        newest = changed.select(pl.col("updated_at").max().str.to_datetime(time_zone="UTC").dt.epoch("ms")).item() or 0
        next_since = min(asked_at - _OVERLAP_S, (newest + 1) / 1000)
        copies.save(assets=assets, since=pl.DataFrame([[max(next_since, 0)]], _SINCE))
    return assets


def list_members(client: Client, copies: Copies) -> pl.DataFrame:
    """`MEMBERS`."""
    albums = client.read(list[_Album], "GET", "/albums")
    states = [(one.id, one.album_name, repr(msgspec.structs.astuple(one)[2:])) for one in albums]
    present = pl.DataFrame(states, list(MEMBERS.items())[:3], orient="row")
    earlier = copies.read("members", MEMBERS)
    known = earlier.join(present, on=present.columns, how="semi")

    def members(album: tuple[str, ...]) -> list[tuple[str | None, ...]]:
        ids = [asset.id for assets, _ in search(client, album=album[0]) for asset in assets]
        return [(*album, asset) for asset in (None, *ids)]

    stale, rows = present.join(known, on="album_id", how="anti").rows(), []
    with progress("Listing albums", len(stale)) as advance:
        for found in several_at_once(members, stale):
            rows += found
            advance(1)
    now = pl.concat([known, pl.DataFrame(rows, MEMBERS, orient="row")])
    if rows or len(known) != len(earlier):
        copies.save(members=now)
    return now


def list_stacks(client: Client) -> dict[str, str]:
    """The stack of each asset that is in one."""
    return {asset.id: stack.id for stack in client.read(list[_Stack], "GET", "/stacks") for asset in stack.assets}


def _fetch(client: Client, since: float | None) -> tuple[pl.DataFrame, float]:
    """`ASSETS`, and the server's time when the first were asked for."""
    frames, times = [], []

    def perhaps_ours() -> Iterator[str]:
        own, of_exif, blank = attrgetter(*_OWN), attrgetter(*_OF_EXIF), Exif()
        with progress("Listing assets") as advance:
            for assets, time in search(client, since=since):
                yield from (asset.id for asset in assets if is_on_grid(asset.position) and not asset.is_trashed)
                rows = [own(asset) + of_exif(asset.exif_info or blank) for asset in assets]
                frames.append(pl.DataFrame(list(zip(*rows, strict=True)) or None, _FETCHED, orient="col"))
                times.append(time)
                advance(len(assets))

    def mark_of(asset: str) -> tuple[str, str | None]:
        with suppress(RefusedError):
            mark = read_mark(client, asset)
            return asset, msgspec.json.encode(mark).decode() if mark else None
        return asset, '{"version": 0}'  # so that it is not taken for a fix

    marks = {asset: mark for asset, mark in several_at_once(mark_of, perhaps_ours()) if mark}
    assets = pl.concat(frames, rechunk=True).unique("id", keep="last", maintain_order=True)
    return assets.with_columns(mark=pl.col("id").replace_strict(marks, default=None, return_dtype=pl.String)), times[0]
