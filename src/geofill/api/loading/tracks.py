"""Gathers a run's tracks: files, folders and zips that were given, and files that lie among the photos."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from geofill.api.loading.track_files import read_cached
from geofill.core.errors import InputError
from geofill.core.items import TRACK_POINTS
from geofill.core.paths import path_to_text
from geofill.reading.archives import TARS, is_zip, must_be_unpacked
from geofill.reading.tracks import rollover
from geofill.reading.tracks.detect import may_be_a_track
from geofill.reading.tracks.read import Remark, Tracks
from geofill.reading.walk import walk
from geofill.runtime.progress import notices
from geofill.text.wording import plain


class Source(NamedTuple):
    root: str
    """The real path of a file, a zip or a folder."""
    tracks: Tracks
    named: bool


def read_given(path: str | os.PathLike[str], *, named: bool) -> Source:
    """Raises an `InputError` if it has no track, unless it is a planned route or an indoor ride."""
    given, root = Path(path), os.path.realpath(path)
    if given.name.lower().endswith(TARS):
        raise must_be_unpacked(given)
    if given.is_dir():
        inside = (os.path.join(listing.folder, name) for _, listing in walk([root]) for name in listing.others)
        tracks = read_cached(root, [p for p in inside if may_be_a_track(Path(p)) or is_zip(Path(p))], are_tracks=False)
    else:
        tracks = read_cached(root, [os.fspath(path)], are_tracks=True)
    kinds = {kind: text for _, kind, text in reversed(tracks.remarks)}
    if tracks.points.is_empty() and Remark.NO_JOURNEY not in kinds:
        raise InputError(kinds.get(Remark.REFUSED) or f"{given}: there is no track in it")
    _report_remarks(tracks)
    return Source(root, tracks, named)


def read_found(others: Mapping[str, Sequence[str]], given: Sequence[Source]) -> list[Source]:
    """Takes the other files of each scanned folder. Those that were also `given` are not read twice."""
    files, folders = {source.root for source in given}, tuple(os.path.join(source.root, "") for source in given)
    sources = []
    for root, paths in others.items():
        unread = [path for path in paths if may_be_a_track(Path(path))]
        if given:
            unread = [p for p in unread if (real := os.path.realpath(p)) not in files and not real.startswith(folders)]
        sources.append(Source(root, read_cached(os.path.join(root, ""), unread, are_tracks=False), named=False))
        _report_remarks(sources[-1].tracks)
    return sources


def joined(sources: Sequence[Source], taken: pl.Series) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """`TRACK_POINTS`, and the names of the tracks that each named source gave.

    A track goes by its file's name, or by its path where two have the same name. A file that several sources hold
    counts once, as the first's.
    """
    owners: dict[str, tuple[int, int]] = {}
    for index, (root, tracks, _) in enumerate(sources):
        for number in tracks.points["file"].unique().sort():
            given, path = tracks.files[number]
            is_root = not os.path.isdir(root)  # a file keeps the path that it was given by, for messages
            owners.setdefault(path_to_text(root) + path.removeprefix(given) if is_root else path, (index, number))
    short = {path: os.path.basename(sources[index].tracks.files[number][1]) for path, (index, number) in owners.items()}
    uses = Counter(short.values())
    names: list[dict[int, str]] = [{} for _ in sources]
    for path, (index, number) in owners.items():
        names[index][number] = short[path] if uses[short[path]] == 1 else path

    frames = [pl.DataFrame(schema=TRACK_POINTS)]
    for (_, tracks, named), own in zip(sources, names, strict=True):
        name = pl.Series([own.get(number) for number in range(len(tracks.files))], dtype=pl.String)
        points = tracks.points.with_columns(track=name.gather(tracks.points["file"]), named=named)
        frames.append(points.drop_nulls("track").select(*TRACK_POINTS))
    points = pl.concat(frames)
    if (behind := rollover.behind_by_items(points, taken)).any():
        _warn_once([f"{name}: {rollover.NOTE}" for name in points["track"].filter(behind).unique().sort()])
        points = rollover.corrected(points, behind)
    gave = {source.root: list(own.values()) for source, own in zip(sources, names, strict=True) if source.named}
    return points, gave


def _report_remarks(tracks: Tracks) -> None:
    for kind in Remark:
        start = "" if kind is Remark.WARNING else "Not used as a track: "
        _warn_once([start + text for _, each, text in tracks.remarks if each is kind])


def _warn_once(texts: list[str]) -> None:
    """An export of years can have hundreds of files with the same fault."""
    if texts:
        notices.warning("%s%s", plain(texts[0]), f" (and {len(texts) - 1:,} more)" if len(texts) > 1 else "")
