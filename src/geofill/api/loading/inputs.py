"""Turns whatever a verb was given (folders, files, servers, data frames) into items and track points.

The readers of tables and tracks load on first use: they take as long to import as thousands of photos take to read.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from geofill.core.errors import InputError
from geofill.core.items import TRACK_POINTS, conform
from geofill.core.paths import PictureFiles, own_files, path_to_text
from geofill.libraries.base import WritableLibrary
from geofill.libraries.folder import list_files
from geofill.libraries.opening import ALBUM_NEEDS_SERVER, is_address, open_writable
from geofill.libraries.table import Table
from geofill.reading.media.assemble import SCANNED
from geofill.reading.media.names import MEDIA, NEVER_TRACKS, suffix_of
from geofill.reading.tracks.thinning import thinned

if TYPE_CHECKING:
    from geofill.api.loading.tracks import Source

Inputs = Any
"""One path, address or data frame, or a list of them."""


@dataclass(frozen=True)
class Loaded:
    items: pl.DataFrame
    """`ITEMS`, `FILE_COLUMNS` and any vector columns."""
    names: tuple[str, ...]
    """Of the inputs that are whole libraries: a folder's resolved path, or an address."""
    prefixes: tuple[str, ...]
    """What the id of every item starts with, but for a table's."""
    has_tables: bool
    given_tracks: tuple[Source, ...]
    other_files: Mapping[str, list[str]]
    """Under each folder. Some may be tracks."""
    servers: tuple[WritableLibrary, ...]
    sources: tuple[str, ...] | None
    """Paths and addresses that load the same again. `None` with a data frame."""

    @property
    def picture_files(self) -> PictureFiles:
        return picture_files_of(self.servers)

    @property
    def tracks(self) -> pl.DataFrame:
        """`TRACK_POINTS`, as many as placing can hold."""
        return self._thinned_tracks[0]

    @property
    def named_tracks(self) -> dict[str, list[str]]:
        """The tracks that each named file, folder or zip gave, by its real path."""
        return self._thinned_tracks[1]

    @cached_property
    def _thinned_tracks(self) -> tuple[pl.DataFrame, dict[str, list[str]]]:
        points, named = self.whole_tracks()
        return thinned(points, self.items["taken"]), named

    def whole_tracks(self) -> tuple[pl.DataFrame, dict[str, list[str]]]:
        """`tracks` with every point, and `named_tracks`. Each call reads them again."""
        if not (self.given_tracks or any(self.other_files.values())):
            return pl.DataFrame(schema=TRACK_POINTS), {}
        from geofill.api.loading.tracks import joined, read_found

        return joined([*self.given_tracks, *read_found(self.other_files, self.given_tracks)], self.items["taken"])


def picture_files_of(servers: Sequence[WritableLibrary]) -> PictureFiles:
    """For items that are files, or are on these servers."""

    def picture_files(paths: Sequence[str], *, fetch: bool = True, large: bool = False) -> list[str]:
        fetched: dict[str, str] = {}
        for server in servers:
            own = [path for path in paths if path.startswith(server.prefix)]
            fetched |= dict(zip(own, server.picture_files(own, fetch=fetch, large=large), strict=True))
        return [fetched.get(path, file) for path, file in zip(paths, own_files(paths), strict=True)]

    return picture_files


def load_inputs(inputs: Inputs, *, tracks: Iterable[str | os.PathLike[str]] = (), album: str | None = None) -> Loaded:
    """All folders, media files and servers are one user's. Tables name their own users."""
    given = _sort_inputs(inputs, album)
    sources = given_tracks(tracks, named=True) + given_tracks(given["track"], named=False)
    libraries = [*given["server"], *(Table(table, number) for number, table in enumerate(given["table"], 1))]
    listings = [(library.name, library.list_items()) for library in libraries]
    if given["folder"] or given["media"]:
        listings.insert(0, ("", list_files(given["folder"], given["media"])))
    folders = dict.fromkeys([*given["folder"], *map(os.path.dirname, given["media"])])
    servers, files = tuple(given["server"]), [*given["folder"], *given["media"], *given["table"], *given["track"]]
    addresses = tuple(server.name for server in servers)
    return Loaded(
        _joined([(name, listing.items) for name, listing in listings]),
        (*map(path_to_text, given["folder"]), *addresses),
        (*(os.path.join(path_to_text(folder), "") for folder in folders), *{server.prefix for server in servers}),
        bool(given["table"]),
        tuple(sources),
        {root: paths for _, listing in listings for root, paths in listing.other_files.items()},
        servers,
        (*map(os.path.abspath, files), *addresses)
        if all(isinstance(one, str | os.PathLike) for one in files)
        else None,
    )


def several(value: Any) -> tuple[Any, ...]:
    """For an argument that takes none, one or many. A data frame is one, though it can be looped over."""
    if value is None:
        return ()
    is_whole = isinstance(value, str | bytes | os.PathLike | Mapping) or hasattr(type(value), "columns")
    return tuple(value) if isinstance(value, Iterable) and not is_whole else (value,)


def _sort_inputs(inputs: Inputs, album: str | None) -> dict[str, list[Any]]:
    roles: dict[str, dict[Any, Any]] = {role: {} for role in ("folder", "media", "server", "table", "track", "sidecar")}
    for one in several(inputs):
        if is_address(one) or isinstance(one, WritableLibrary):
            server = open_writable(one, album)
            roles["server"][server.name] = server
            continue
        if not isinstance(one, str | os.PathLike):
            roles["table"][id(one)] = one
            continue
        role, (folder, name) = _role(os.fspath(one)), os.path.split(one)
        # A link to a photo keeps its own name, because its sidecars lie beside the link.
        real = os.path.join(os.path.realpath(folder), name) if role == "media" else os.path.realpath(one)
        roles[role][real] = one if role in ("table", "track") else real
    if album is not None and not roles["server"]:
        raise InputError(ALBUM_NEEDS_SERVER)
    if not any(found for role, found in roles.items() if role != "sidecar"):
        cause = next((f"{sidecar}: not a table or a track" for sidecar in roles["sidecar"]), "no input")
        raise InputError(f"{cause}: give a folder, a photo, a video or a table")
    return {role: list(found.values()) for role, found in roles.items()}


def _role(path: str) -> str:
    if os.path.isdir(path):
        return "folder"
    if not os.path.isfile(path):
        raise InputError(f"{path}: {'not a regular file' if os.path.exists(path) else 'no such file or folder'}")
    if suffix_of(path) in MEDIA:
        return "media"
    from geofill.reading.formats import role_of

    # `geofill scan *` names the sidecars too.
    role = role_of(path) or ("sidecar" if suffix_of(path) in (*NEVER_TRACKS, ".json") else None)
    if role is None:
        raise InputError(f"{path}: not a folder, a photo, a video, a table or a track")
    return role


def _joined(tables: list[tuple[str, pl.DataFrame]]) -> pl.DataFrame:
    if len(tables) < 2:
        return conform(tables[0][1], SCANNED) if tables else pl.DataFrame(schema=SCANNED)
    kinds: dict[str, tuple[str, pl.DataType]] = {}
    for name, table in tables:
        for column, kind in table.schema.items():
            other, other_kind = kinds.setdefault(column, (name, kind))
            if kind != other_kind:
                raise InputError(f"{name}: its `{column}` vectors are not as long as those of {other}")
    items = pl.concat((_with_own_row_numbers(name, table) for name, table in tables), how="diagonal")
    if len(repeated := items["id"].filter(items["id"].is_duplicated())):
        holders = [name or "the scanned files" for name, table in tables if repeated[0] in table["id"]]
        raise InputError(f"{' and '.join(holders)} both have the id {repeated[0]!r}: ids must differ across inputs")
    return conform(items, SCANNED)


def _with_own_row_numbers(name: str, table: pl.DataFrame) -> pl.DataFrame:
    """Every table without ids counts its rows from 1, so among several the numbers need the table's name."""
    numbered = table.select((pl.col("id") == pl.int_range(1, pl.len() + 1).cast(pl.String)).all()).item()
    return table.with_columns(id=pl.lit(f"{name}:") + pl.col("id")) if numbered else table


def given_tracks(paths: Iterable[str | os.PathLike[str]], *, named: bool) -> list[Source]:
    if not (paths := list(paths)):
        return []
    from geofill.api.loading.tracks import read_given

    return [read_given(path, named=named) for path in paths]
