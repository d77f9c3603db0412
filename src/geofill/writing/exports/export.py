"""Writes a result in the format that the file's extension names."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from geofill.core.errors import GeofillError, InputError
from geofill.runtime.files import written_whole
from geofill.writing.exports import maps, tables
from geofill.writing.exports.sharing import with_relative_paths

_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".csv": tables.write_csv,
    ".tsv": tables.write_tsv,
    ".parquet": tables.write_parquet,
    ".geojson": maps.write_geojson,
    ".gpx": maps.write_gpx,
    ".kml": maps.write_kml,
    ".run": tables.write_run,
}
SUFFIXES = tuple(_WRITERS)
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")


def check_export(path: str | os.PathLike[str], inputs: object = (), *, suffixes: Collection[str] = SUFFIXES) -> None:
    """Refuses, before the work starts, a file that could not be written or would replace one of `inputs`."""
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the extension picks the format, and must be one of {', '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    if path.is_dir():
        raise InputError(f"{path}: this is a folder")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write in {path.parent}")
    given = inputs if isinstance(inputs, list | tuple) else [inputs]
    for other in given if path.exists() else ():
        if isinstance(other, str | os.PathLike) and os.path.exists(other) and path.samefile(other):
            raise InputError(f"{path}: this is one of the inputs, and would be overwritten")


def export(
    frame: pl.DataFrame,
    path: str | os.PathLike[str],
    *,
    items: pl.DataFrame | None = None,
    folders: Sequence[str] = (),
) -> None:
    """`items`, which the frame's ids refer to, give a map file its times and a MediaEval run its hashes.

    A map file's paths are relative to the library's `folders`.
    """
    check_export(path)
    suffix = Path(path).suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        if not {"id", "lat", "lon"} <= set(frame.columns):
            raise InputError(f"{path}: this result has no positions; write it as {', '.join(TABLE_SUFFIXES)}")
        if items is not None:
            extra = [name for name in ("taken", "hash") if name in items.columns and name not in frame.columns]
            frame = frame.join(items.select("id", *extra), on="id", how="left", maintain_order="left")
        if suffix != ".run":
            frame = with_relative_paths(frame, folders)
    with replacing(path) as file:
        _WRITERS[suffix](frame, file)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, and an older one stays until then."""
    try:
        with written_whole(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise GeofillError(f"{path}: could not be written: {error.strerror or error}") from error
