"""Reads the first bytes of an original file, where Immich's own record leaves a doubt."""

import os
import tempfile
from itertools import batched

import polars as pl

from geofill.libraries.immich.client import Client, RefusedError, several_at_once
from geofill.reading.media.names import suffix_of
from geofill.reading.media.record import FIELDS
from geofill.reading.media.sidecar_files import MediaFile
from geofill.runtime.progress import progress
from geofill.runtime.workers import map_guarded
from geofill.storing.copies import Copies

HEADERS = pl.Schema(
    {"checksum": pl.String(), "own_taken": pl.String(), "own_source": pl.String(), "own_accuracy_m": pl.Float64()}
)
_HEADER_BYTES = 1 << 17
_BATCH, _SAVE_EVERY = 50, 500
_WANTED = [FIELDS.index(name) for name in ("taken", "source", "accuracy_m")]


def read_headers(client: Client, copies: Copies, assets: pl.DataFrame) -> pl.DataFrame:
    """`HEADERS` for those of the assets whose original can be had. Each file is asked for once."""
    known = copies.read("headers", HEADERS)
    unread = assets.drop_nulls("checksum").join(known, on="checksum", how="anti").unique("checksum")
    if unread.is_empty() or not client.may("asset.download"):
        return known
    with progress("Reading originals", len(unread)) as advance:
        for part in unread.select("id", "checksum", "original_file_name").iter_slices(_SAVE_EVERY):
            known = pl.concat([known, pl.DataFrame(_read(client, part.rows()), HEADERS, orient="row")])
            copies.save(headers=known)
            advance(len(part))
    return known


def _read(client: Client, assets: list[tuple[str, ...]]) -> list[tuple[str | float | None, ...]]:
    from geofill.reading.media.read import read_files

    def fetch(number: int) -> str | None:
        asset, _, name = assets[number]
        try:
            content = client.send("GET", f"/assets/{asset}/original", most=_HEADER_BYTES).content
        except RefusedError:
            return None
        with open(path := os.path.join(folder, f"file{number}{suffix_of(os.path.basename(name))[:8]}"), "wb") as file:
            file.write(content)
        return path

    with tempfile.TemporaryDirectory(prefix="geofill-") as folder:
        paths = several_at_once(fetch, range(len(assets)))
        checksums = {path: asset[1] for path, asset in zip(paths, assets, strict=True) if path}
        files = [MediaFile(path, []) for path in checksums]
        return [
            (checksums[file.path], *(record[place] for place in _WANTED))
            for batch, records in map_guarded(read_files, batched(files, _BATCH, strict=False))
            for file, record in zip(batch, records or (), strict=False)
        ]
