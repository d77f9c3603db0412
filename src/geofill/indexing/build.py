"""Adds located items to an index, a part at a time. Whenever it stops, the index holds every finished part."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from geofill.core.arrays import Mask, Rows
from geofill.core.errors import GeofillError, InputError
from geofill.core.vectors import FEATURES, Feature, VectorSource
from geofill.indexing.manifest import FILE, Descriptor, Manifest, is_index, read_manifest, write_manifest
from geofill.indexing.parts import Described, Draft, Part, write_part
from geofill.runtime.progress import progress
from geofill.runtime.workers import map_batches

PART_ITEMS = 500_000
_PART_BYTES = 100_000_000
LOCK = "geofill-index.lock"

_STORED = (
    *("id", "path", "user", "device", "taken", "lat", "lon", "source", "accuracy_m"),
    *("title", "description", "tags", "node", "media", "origin", "shot", "folder", "stamp"),
)
# Polars' hashes change between its releases, so they are compared within one run and never stored.
_CONTENT = pl.struct(pl.exclude("id", "features"), id=pl.coalesce("path", "id")).hash().alias("content")
_FILE = pl.when(pl.col("path").is_not_null()).then(pl.struct("path", scanned=pl.col("stamp").is_null()).hash())


@contextmanager
def building(folder: Path, features: list[Feature], *, decode: bool) -> Iterator[Builder]:
    """Makes the index if there is none. `features` join those that it computes from files."""
    others = [file for file in folder.glob("*") if not file.name.startswith(("geofill-index.", "."))]
    if not is_index(folder) and (others or folder.is_file()):
        raise InputError(f"{folder} is neither an index (it has no {FILE}) nor an empty folder")
    is_new = not folder.exists()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise GeofillError(f"another geofill is adding to the index {folder}") from None
    with lock:
        if not is_index(folder):
            write_manifest(folder, Manifest())
        manifest = read_manifest(folder)
        if decode:
            manifest.computed = sorted({*manifest.computed, *features}) or ["embedding"]
        try:
            yield Builder(folder, manifest, manifest.computed if decode else [])
        except GeofillError:
            if is_new and not manifest.parts:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        manifest.finished = True
        write_manifest(folder, manifest)


class Builder:
    def __init__(self, folder: Path, manifest: Manifest, computed: list[Feature]) -> None:
        self.folder, self.manifest, self._computed = folder, manifest, computed
        self.added = self.removed = 0
        self._names = (f"{number:06}" for number in count(1 + max(map(int, manifest.parts), default=0)))
        self._keys = {name: _keys_of(self._part(name).items()) for name in manifest.parts}

    def add(self, items: pl.DataFrame, anchors: Mask, vectors: VectorSource) -> None:
        """Adds the anchors that are not there yet. A file that has changed takes the place of its older self."""
        having = {feature: anchors & self._having(vectors, feature) for feature in FEATURES}
        for feature in (feature for feature in FEATURES if having[feature].any()):
            self.manifest.admit(self.folder, feature, Descriptor.of(vectors, feature, np.flatnonzero(having[feature])))
        self._begin()

        # Pictures are all described first, so that the workers do one job at a time. One that fails is stored without
        # the feature, and so is tried again by the next run.
        stored = items.select(*_STORED, checksum=_checksum(items), features=_as_bits(having))
        keys = _keys_of(stored)
        lacking = ~self._holds(keys)
        for feature in self._computed:
            files = np.flatnonzero(lacking & having[feature] & ~vectors.supplied(feature))
            having[feature][files] = ~np.isnan(vectors.get(feature, files)[:, 0])
        stored, keys = (table.with_columns(features=_as_bits(having)) for table in (stored, keys))
        present = anchors & self._holds(keys)
        rows = np.flatnonzero(anchors & ~present)
        self._remove_outdated(keys, present)

        drafts = (
            Draft(self._new_folder(), stored[some], _described(vectors, having, some))
            for some in self._split(stored, having, rows)
        )
        with progress("Indexing", len(rows)) as advance:
            for draft, contents in map_batches(write_part, drafts):
                self.manifest.parts[draft.folder.name], self._keys[draft.folder.name] = contents, _keys_of(draft.items)
                write_manifest(self.folder, self.manifest)
                self.added += contents.items
                advance(contents.items)

    def _having(self, vectors: VectorSource, feature: Feature) -> Mask:
        return vectors.possible(feature) if feature in self._computed else vectors.supplied(feature)

    def _holds(self, keys: pl.DataFrame) -> Mask:
        """The items that are in the index, with all the features that they would get now."""
        same = keys.with_row_index().join(pl.concat([keys.clear(), *self._keys.values()]).unique(), on="content")
        covered = same.filter(pl.col("features") & pl.col("features_right") == pl.col("features"))
        held = np.zeros(len(keys), bool)
        held[covered["index"].to_numpy()] = True
        return held

    def _begin(self) -> None:
        """Marks the index as unfinished, and clears away what an interrupted run left."""
        self.manifest.finished = False
        write_manifest(self.folder, self.manifest)
        (self.folder / "parts").mkdir(exist_ok=True)
        for part in (self.folder / "parts").iterdir():
            if part.name.isdigit() and part.name not in self.manifest.parts:
                shutil.rmtree(part)

    def _remove_outdated(self, keys: pl.DataFrame, present: Mask) -> None:
        outdated = pl.col("file").is_in(keys["file"].drop_nulls().implode()).fill_null(False)
        outdated &= ~pl.col("content").is_in(keys["content"].filter(present).implode())
        for name in list(self._keys) if keys["file"].count() else ():
            old, kept = self._part(name), np.flatnonzero(~self._keys[name].select(outdated).to_series().to_numpy())
            if len(kept) == old.contents.items:
                continue
            if len(kept):
                draft = Draft(self._new_folder(), old.items()[kept], old.described(kept, list(FEATURES)))
                self.manifest.parts[draft.folder.name] = write_part(draft)
                self._keys[draft.folder.name] = self._keys[name][kept]
            del self.manifest.parts[name], self._keys[name]
            write_manifest(self.folder, self.manifest)
            shutil.rmtree(old.folder, ignore_errors=True)  # Windows keeps it while it is read; the next run clears it
            self.removed += old.contents.items - len(kept)

    def _split(self, stored: pl.DataFrame, having: dict[Feature, Mask], rows: Rows) -> list[Rows]:
        if not len(rows):
            return []
        sizes = np.full(len(rows), max(_PART_BYTES / PART_ITEMS, stored.estimated_size() / len(stored)))
        for feature, descriptor in self.manifest.descriptors.items():
            sizes += having[feature][rows] * 4.0 * descriptor.length
        parts = (np.cumsum(sizes) - sizes) // _PART_BYTES
        return np.split(rows, np.flatnonzero(np.diff(parts)) + 1)

    def _part(self, name: str) -> Part:
        return Part(self.folder / "parts" / name, self.manifest.parts[name])

    def _new_folder(self) -> Path:
        return self.folder / "parts" / next(self._names)


def _keys_of(stored: pl.DataFrame) -> pl.DataFrame:
    return stored.select(_CONTENT, "features", file=_FILE)


def _as_bits(having: dict[Feature, Mask]) -> pl.Series:
    return pl.Series(np.packbits([having[feature] for feature in FEATURES], axis=0, bitorder="little").ravel())


def _checksum(items: pl.DataFrame) -> pl.Expr:
    """A number that changes when an item's supplied vectors do."""
    return pl.sum_horizontal(0.0, *(pl.col(name).arr.sum() for name in FEATURES if name in items.columns)).cast(
        pl.Float64
    )


def _described(vectors: VectorSource, having: dict[Feature, Mask], rows: Rows) -> Described:
    described = {}
    for feature in FEATURES:
        places = np.flatnonzero(having[feature][rows])
        found = vectors.get(feature, rows[places])
        if (usable := ~np.isnan(found[:, 0])).any():
            described[feature] = places[usable], found[usable]
    return described
