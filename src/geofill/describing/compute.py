"""Describes files on worker processes, and only those that the cache lacks."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched, chain

import numpy as np
import xxhash

from geofill.core.vectors import DESCRIPTORS, Feature
from geofill.describing.content import content_key
from geofill.describing.decode import UndecodableError, open_as_stored
from geofill.describing.embedding import embed
from geofill.describing.model import MODELS, graph_file
from geofill.describing.scenery import describe_scenery
from geofill.runtime.extras import require
from geofill.runtime.progress import progress
from geofill.runtime.workers import each_within, map_guarded
from geofill.storing.vector_cache import Description, File, VectorCache, open_vector_cache

_BATCH: dict[Feature, int] = {"cedd": 16, "hmp": 1, "embedding": 8, "scenery": 4}
_TIMEOUT_S: dict[Feature, int] = {"cedd": 120, "hmp": 6 * 3600, "embedding": 120, "scenery": 120}
_CRASHED = "it crashes or hangs the decoder"


def describe_files(
    feature: Feature,
    paths: list[str],
    model: str | None,
    found: Callable[[int, bytes | str], None],
    *,
    cached_only: bool,
) -> None:
    """Fills the cache. `found` is told each path's place in the list, with its content key or why it has none."""
    label = "Looking at the scenery" if feature == "scenery" else "Describing pictures"
    with open_vector_cache(DESCRIPTORS[feature]) as cache, progress(label, len(paths)) as advance:
        waiting: dict[bytes, list[int]] = {}

        def report(places: list[int], outcome: bytes | str) -> None:
            for place in places:
                found(place, outcome)
            advance(len(places))

        def missing() -> Iterator[tuple[bytes, str]]:
            for place, path in enumerate(paths):
                key = _key_of(path, cache)
                if isinstance(key, str) or cache.has(key):
                    report([place], key)
                elif cached_only:
                    report([place], "the model that describes pictures is missing")
                elif key in waiting:
                    waiting[key].append(place)
                else:
                    waiting[key] = [place]
                    yield key, path

        for batch, results in _on_workers(feature, missing(), model):
            for (key, _), result in zip(batch, results or [_CRASHED], strict=True):
                if not isinstance(result, str):
                    cache.add(key, result)
                report(waiting.pop(key), result if isinstance(result, str) else key)


def file_state(path: str) -> File:
    """The change time is in it because editors often keep both the size and the modification time."""
    status = os.stat(path)
    size_and_time = f"{status.st_size},{status.st_mtime_ns},".encode()
    identity = size_and_time + f"{status.st_ctime_ns},".encode() + os.fsencode(path)
    return File(xxhash.xxh3_128_digest(identity), xxhash.xxh3_64_digest(size_and_time))


def _key_of(path: str, cache: VectorCache) -> bytes | str:
    """The file's content key, or why it has none."""
    try:
        if not os.path.isfile(path):
            return "the file is missing"
        file = file_state(path)
        if not (key := cache.key_of(file)):
            cache.remember(file, key := content_key(path))
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return key


def _on_workers(
    feature: Feature, jobs: Iterator[tuple[bytes, str]], model: str | None
) -> Iterator[tuple[Sequence[tuple[bytes, str]], list[Description | str] | None]]:
    batches = batched(jobs, _BATCH[feature], strict=False)
    if not (first := next(batches, None)):
        return
    if feature in MODELS:
        graph_file(feature, model)  # here, where a download can be seen
    elif feature == "cedd":
        require("numba", extra="research", job="computing CEDD")
    yield from map_guarded(partial(_describe_batch, feature, model), chain([first], batches))


def _describe_batch(feature: Feature, model: str | None, batch: Sequence[tuple[bytes, str]]) -> list[Description | str]:
    results: list[Description | str] = []
    for _, path in each_within(_TIMEOUT_S[feature], batch):
        try:
            results.append(_describe(feature, path, model))
        except UndecodableError as error:
            results.append(str(error))
    return results


def _describe(feature: Feature, path: str, model: str | None) -> Description:
    if feature == "hmp":
        from geofill.describing.hmp import hmp

        return Description(hmp(path))
    if feature == "embedding":
        return Description(*embed(path, model))
    if feature == "scenery":
        return Description(describe_scenery(path, model))
    from geofill.describing.cedd import cedd

    picture = open_as_stored(path)
    if picture.size == (1, 1):
        raise UndecodableError("the picture is one pixel")
    return Description(cedd(np.asarray(picture)))
