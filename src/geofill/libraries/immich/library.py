"""An Immich server, or one of its albums, as a `WritableLibrary`."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from pathlib import Path

import polars as pl
import xxhash

from geofill.core.errors import InputError
from geofill.libraries.base import Listing, PastWrite
from geofill.libraries.immich import store
from geofill.libraries.immich.address import read_address
from geofill.libraries.immich.changes import Change
from geofill.libraries.immich.client import Client, RefusedError, several_at_once
from geofill.libraries.immich.items import items_of
from geofill.libraries.immich.listing import MEMBERS, list_assets, list_members, list_stacks
from geofill.libraries.immich.originals import read_headers
from geofill.libraries.immich.read_only import ReadOnlyAssets
from geofill.runtime.files import written_whole
from geofill.runtime.folders import cache_folder
from geofill.runtime.progress import notices, progress
from geofill.storing.copies import Copies
from geofill.storing.server_journal import ServerJournal, open_server_journal
from geofill.writing.requests import Job, Outcome, Result, Style
from geofill.writing.summary import Advice

_ALBUMS_LISTED = 20
_NOT_FOR_IMMICH = {
    "embed": "Immich decides where it keeps a position",
    "lightroom": "Immich names its own sidecars",
    "altitude": "Immich stores none",
    "places": "Immich names places itself",
    "times": "geofill never changes the time that Immich shows",
}


class Immich:
    within = ()

    def __init__(self, typed: str, album: str | None = None) -> None:
        address = read_address(typed)
        self._address = address if album is None else address._replace(album=album)
        self.name, self.album = str(self._address), self._address.album
        self.prefix = f"{address.server}/photos/"
        self._items = self._assets = pl.DataFrame()

    @cached_property
    def _client(self) -> Client:
        client = Client(self._address.server)
        client.need("asset.read", "to list assets")
        for permission, loss in (
            ("asset.view", "pictures are not looked at"),
            ("album.read", "albums' names are not used"),
            ("stack.read", "stacks are not known"),
        ):
            if not client.may(permission):
                notices.warning("The Immich key lacks the permission %s, so %s.", permission, loss)
        return client

    @property
    def _account(self) -> str:
        return f"{self._address.server} {self._client.user}"

    def list_items(self) -> Listing:
        client, copies = self._client, Copies(self._account)
        if self.album is not None:
            client.need("album.read", "for --album")
        members = list_members(client, copies) if client.may("album.read") else MEMBERS.to_frame()
        chosen = self._chosen(members)
        assets = list_assets(client, copies)
        if chosen is not None:
            stills = pl.col("id").is_in(chosen)
            assets = assets.filter(stills | pl.col("id").is_in(pl.col("live_photo_video_id").filter(stills).implode()))
            if self._address.asset and assets.is_empty():
                raise InputError(f"{self.name}: there is no such asset")
        stacks = list_stacks(client) if client.may("stack.read") else {}
        headers = partial(read_headers, client, copies)
        self._items = items_of(assets, members, stacks, user=client.user, prefix=self.prefix, read_headers=headers)
        self._assets = assets.select("id", "library_id")
        return Listing(self._items)

    def picture_files(self, paths: Sequence[str], *, fetch: bool = True, large: bool = False) -> list[str]:
        """Immich's own thumbnails, which carry no metadata."""
        size, folder = "preview" if large else "thumbnail", cache_folder() / "immich"
        files = [folder / f"{xxhash.xxh3_128_hexdigest(f'{path} {size}'.encode())}.webp" for path in paths]

        def download(wanted: tuple[str, Path]) -> None:
            with suppress(RefusedError):  # such as the hidden video of a Live Photo
                route = f"/assets/{self._asset_of(wanted[0])}/thumbnail"
                content = self._client.send("GET", route, params={"size": size}).content
                with written_whole(wanted[1], private=True) as file:
                    file.write(content)

        if fetch and self._client.may("asset.view"):
            folder.mkdir(exist_ok=True)
            missing = [(path, file) for path, file in zip(paths, files, strict=True) if not file.exists()]
            with progress("Fetching thumbnails", len(missing)) as advance:
                for _ in several_at_once(download, missing):
                    advance(1)
        return list(map(str, files))

    def check_options(self, options: Sequence[str]) -> None:
        if options:
            raise InputError(f"--{options[0]} is for folders: {_NOT_FOR_IMMICH[options[0]]}")

    def warnings(self, style: Style) -> list[Advice]:
        return (
            [] if self._client.may("asset.update") else [Advice("To write, the key needs the permission asset.update.")]
        )

    def store(self, jobs: Sequence[Job], style: Style, options: str, *, dry_run: bool) -> list[Result]:
        """A dry run goes by the last listing."""
        wanted = {
            one.path: store.stored_for(one) for job in jobs for one in job.requests if one.position or one.withdraw
        }
        rows = self._items.filter(pl.col("path").is_in(list(wanted))).select(
            "path", "taken", "source", "lat", "lon", "accuracy_m"
        )
        updates, same, libraries = [], [], dict(self._assets.drop_nulls().iter_rows())
        for path, taken, *held in rows.iter_rows():
            if (at := wanted[path]) and held == [at.source, at.lat, at.lon, at.radius_m]:
                same.append(Result(path, Outcome.UNCHANGED))
            else:
                asset = self._asset_of(path)
                updates.append(store.Update(asset, path, at, taken, libraries.get(asset)))
        read_only = ReadOnlyAssets(Copies(self._account))
        if dry_run:
            return same + read_only.expect(updates)
        self._client.need("asset.update", "to write")
        with self._journal() as journal:
            options = "" if self.album is None else f"--album {self.album}"
            return same + read_only.write(updates, partial(store.write, self._client, journal, options=options))

    def destination(self, style: Style) -> str:
        return "in Immich"

    def advice(self, written: pl.DataFrame) -> Iterator[Advice]:
        yield Advice(f"Immich: open {self._address.server}/map")

    def past_writes(self, number: int | None = None, *, first: bool = False) -> list[PastWrite]:
        whole = self.album is None and not self._address.asset
        assets, found = None if whole else set(map(self._asset_of, self.list_items().items["path"])), []
        with self._journal() as journal:
            for write in (write for write in journal.writes() if number in (None, write.number)):
                if entries := [one for one in journal.entries(write.number) if assets is None or one.asset in assets]:
                    found.append(
                        PastWrite(
                            write.number, write.started, len(entries), write.options, self._address.server, entries
                        )
                    )
                if first and found:
                    break
        return found

    def take_back(self, write: PastWrite | None) -> list[Result]:
        if write is None:
            return []
        self._client.need("asset.update", "to undo")
        with self._journal() as journal:
            return store.take_back(self._client, journal, write.number, write.plan)

    def _journal(self) -> AbstractContextManager[ServerJournal[Change]]:
        """By the user's id alone, so that a write can be undone at any of the server's addresses."""
        return open_server_journal(self._client.user, Change)

    def _asset_of(self, path: str) -> str:
        return path.removeprefix(self.prefix).partition("/")[0]

    def _chosen(self, members: pl.DataFrame) -> list[str] | None:
        """The assets that the address names, if not all."""
        if self._address.asset:
            return [self._address.asset]
        if (typed := self.album) is None:
            return None
        name = pl.col("album")
        for matches in (
            (name == typed) | (pl.col("album_id") == typed),
            name.str.to_lowercase() == typed.strip().lower(),
        ):
            if len(found := members.filter(matches)):
                return found["id"].drop_nulls().to_list()
        names = members["album"].unique().sort()
        listed = ", ".join(f'"{one}"' for one in names[:_ALBUMS_LISTED]) + (
            ", …" if len(names) > _ALBUMS_LISTED else ""
        )
        raise InputError(f'--album: there is no album called "{typed}". The albums are: {listed or "none"}')
