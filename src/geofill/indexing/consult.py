"""Takes from indexes what one run needs. That joins the run as ordinary reference rows, so placing knows no index."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from geofill.core.errors import InputError
from geofill.core.vectors import FEATURES, Feature
from geofill.gazetteer.spelling import Words
from geofill.indexing.manifest import SUPPLIED, Descriptor, Manifest, read_manifest
from geofill.indexing.parts import Part
from geofill.indexing.shard import Shards
from geofill.indexing.shortlist import shortlist
from geofill.placing.collection import Collection
from geofill.placing.settings import Method, Settings
from geofill.placing.sources.words.captions import FIELDS
from geofill.runtime.progress import notices

# Up to this size, reading everything is as quick as searching.
WHOLE_ITEMS = 500_000
_WHOLE_BYTES = 250_000_000

_FEATURES: dict[Method, tuple[Feature, ...]] = {
    "auto": ("embedding",),
    "pictures": ("embedding",),
    "cedd": ("cedd",),
    "reachable": ("cedd",),
    "hmp": ("hmp",),
    "ranks": FEATURES,
}
_READ_WORDS = ("auto", "words", "ranks")


@dataclass(frozen=True)
class Found:
    rows: pl.DataFrame
    word_counts: Callable[[Words], pl.DataFrame] | None
    """For the captions that are not among the rows."""
    computed: bool
    """The embeddings were computed from the rows' files."""


def consult(folders: list[Path], collection: Collection, settings: Settings, *, evaluating: bool) -> Found:
    asked = np.arange(collection.own) if evaluating else collection.asked
    wanted = FEATURES if evaluating else () if "pictures" in settings.without else _FEATURES.get(settings.method, ())
    ours = {
        feature: Descriptor.of(collection.vectors, feature, rows)
        for feature in wanted
        if len(rows := asked[collection.vectors.possible(feature)[asked]])
    }
    manifests = {folder: read_manifest(folder) for folder in folders}
    for folder, manifest in manifests.items():
        _check(folder, manifest, ours, settings)
    features = [feature for feature in ours if any(feature in manifest.descriptors for manifest in manifests.values())]
    made_with = [manifest.descriptors.get("embedding") for manifest in manifests.values()]
    computed = all(descriptor.name != SUPPLIED for descriptor in made_with if descriptor)

    parts = [
        Part(folder / "parts" / name, contents)
        for folder, manifest in manifests.items()
        for name, contents in sorted(manifest.parts.items())
    ]
    # A file that is also in the input would be its own best match.
    shards = Shards.of(parts).without(collection.items, "path")
    items, size = (sum(getattr(part.contents, name) for part in parts) for name in ("items", "size"))
    if items <= WHOLE_ITEMS and size <= _WHOLE_BYTES:
        return Found(shards.fetch(np.flatnonzero(shards.allowed), features), None, computed)
    chosen = shards.fetch(shortlist(shards, collection, asked, features, settings), features)
    if evaluating:  # word_counts cannot be hidden later, so none may come from the evaluated users or positions
        own = collection.items[: collection.own]
        shards = shards.without(own, "user").without(own, "lat", "lon")
    return Found(chosen.drop(*FIELDS, strict=False), shards.word_counts, computed)


def _check(folder: Path, manifest: Manifest, ours: dict[Feature, Descriptor], settings: Settings) -> None:
    for feature, descriptor in ours.items():
        manifest.check(folder, feature, descriptor)
    if ours and not ours.keys() & manifest.descriptors.keys():
        lack = f"the index {folder} has {_named(manifest.descriptors) or 'no vectors'}, and not {_named(ours)}"
        if settings.method not in _READ_WORDS or (manifest.descriptors and not manifest.total().captions):
            raise InputError(f"{lack}: add that with `geofill index`, and --feature {next(iter(ours))}")
        if manifest.descriptors:
            notices.warning("Only words are compared: %s", lack)
    if not manifest.finished:
        notices.warning("The index %s is unfinished; `geofill index` with the same inputs completes it", folder)


def _named(descriptors: dict[Feature, Descriptor]) -> str:
    return " and ".join(f"`{feature}` from {descriptor}" for feature, descriptor in descriptors.items())
