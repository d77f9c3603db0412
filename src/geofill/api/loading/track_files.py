"""Reads many track files: those that the cache knows from there, and the rest on every core."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import polars as pl

from geofill.core.paths import path_to_text
from geofill.reading.media.stamp import file_stamp
from geofill.reading.tracks.read import READER, Remark, Tracks, read_tracks
from geofill.runtime.progress import progress
from geofill.runtime.workers import map_batches
from geofill.storing.track_cache import forget_tracks, load_tracks, save_tracks

_WORTH_CACHING_FILES, _WORTH_CACHING_BYTES = 20, 2_000_000
_BATCH_BYTES = 80_000_000  # of GPX, which takes not much longer than workers take to start
_SLOWER = 10  # how much longer a byte of any other format takes


def read_cached(root: str, paths: Sequence[str], *, are_tracks: bool) -> Tracks:
    """`root` is the folder or file that `paths` stand for."""
    stamps: dict[str, str] = {}
    sizes = dict.fromkeys(paths, 0)
    for path in paths:
        with suppress(OSError):
            stamps[path_to_text(path)], sizes[path] = file_stamp(path), os.path.getsize(path)
    if len(paths) < _WORTH_CACHING_FILES and sum(sizes.values()) < _WORTH_CACHING_BYTES:
        forget_tracks(root)
        return read_tracks(paths, are_tracks=are_tracks)

    parts, known = [], dict[str, str]()
    if stored := load_tracks(root, READER):
        points, (known, files, remarks) = stored
        remarks = [(given, Remark(kind), text) for given, kind, text in remarks]
        cached = Tracks(points, list(map(tuple, files)), remarks)
        if known == stamps:
            return cached
        parts.append(cached.of({path for path, stamp in known.items() if stamps.get(path) == stamp}))
    unread = [path for path in paths if known.get(text := path_to_text(path), "") != stamps.get(text)]
    with progress("Reading tracks", len(unread)) as advance:
        for batch, tracks in map_batches(partial(read_tracks, are_tracks=are_tracks), _batched(unread, sizes)):
            parts.append(tracks)
            advance(len(batch))
    tracks = _joined(parts)
    save_tracks(root, READER, tracks.points, (stamps, tracks.files, tracks.remarks))
    return tracks


def _batched(paths: list[str], sizes: dict[str, int]) -> list[list[str]]:
    """A zip, or any one file, is not split."""
    batches, size = [list[str]()], 0
    for path in paths:
        if size > _BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(path)
        size += sizes[path] * (1 if path.lower().endswith(".gpx") else _SLOWER)
    return batches


def _joined(parts: list[Tracks]) -> Tracks:
    """In the order of their paths, whichever worker finished first."""
    parts.sort(key=lambda part: part.files[:1])
    frames, files = [], list[tuple[str, str]]()
    for part in parts:
        frames.append(part.points.with_columns(pl.col("file") + len(files)))
        files += part.files
    return Tracks(pl.concat(frames), files, sorted(remark for part in parts for remark in part.remarks))
