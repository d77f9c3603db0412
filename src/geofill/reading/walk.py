"""Lists the files of a library, folder by folder."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from geofill.reading.media.names import MEDIA, suffix_of
from geofill.reading.media.tags import Problem, cannot_be_read

# Thumbnails and trash. Hidden folders, such as `.thumbnails` and `.Trash-1000`, are skipped as well.
_SKIPPED = re.compile(
    r"(/(@eadir|@__thumb|[@#]recycle|@recently-snapshot|#snapshot|\$recycle\.bin|recycler|__macosx|thmbnl|lost\+found"
    r"|system volume information|google photos/(trash|bin))|\.lrdata|\.photoslibrary/(resources|private))$",
    re.IGNORECASE,
)


class Listing(NamedTuple):
    folder: str
    media: list[str]
    """The names of its stills and videos."""
    others: list[str]
    """The names of its other regular files."""
    problems: dict[str, Problem]
    """Why something cannot be read, by its name. The folder itself has the empty name."""


def walk(roots: Sequence[str]) -> Iterator[tuple[str, Listing]]:
    """Each folder once, with its root. Links come last, so that a folder goes by its real name where it has one."""
    seen: set[str] = set()
    waiting = [(root, root, root) for root in reversed(roots)]
    links: list[tuple[str, str, str]] = []
    while waiting or links:
        root, folder, real = (waiting or links).pop()
        if real in seen:
            continue
        seen.add(real)
        listing, subfolders = _list_folder(folder)
        yield root, listing
        for entry in reversed(subfolders):
            if not entry.is_symlink():
                waiting.append((root, entry.path, os.path.join(real, entry.name)))
            elif not _holds(target := os.path.realpath(entry.path), root):
                links.append((root, entry.path, target))


def list_named(files: Iterable[str]) -> list[Listing]:
    """Just these media files, with whatever lies beside them and may be a sidecar."""
    named: dict[str, set[str]] = {}
    for folder, name in map(os.path.split, files):
        named.setdefault(folder, set()).add(name)
    return [Listing(folder, sorted(names), _list_folder(folder)[0].others, {}) for folder, names in named.items()]


def _list_folder(folder: str) -> tuple[Listing, list[os.DirEntry[str]]]:
    listing, subfolders = Listing(folder, [], [], {}), []
    try:
        with os.scandir(folder) as found:
            entries = sorted((entry for entry in found if entry.name[0] != "."), key=lambda entry: entry.name)
    except OSError as error:
        listing.problems[""] = Problem(f"the folder {cannot_be_read(error).text}")
        return listing, []
    for entry in entries:
        is_media = suffix_of(entry.name) in MEDIA
        try:
            if entry.is_file():
                (listing.media if is_media else listing.others).append(entry.name)
            elif entry.is_dir():
                subfolders += [] if _is_skipped(entry) else [entry]
            elif is_media:
                entry.stat()  # raises for a broken link
                listing.problems[entry.name] = Problem("not a regular file")
        except OSError as error:
            if is_media:
                listing.problems[entry.name] = cannot_be_read(error)
    return listing, subfolders


def _is_skipped(folder: os.DirEntry[str]) -> bool:
    return _SKIPPED.search(folder.path.replace(os.sep, "/")) is not None


def _holds(folder: str, root: str) -> bool:
    """A link to a folder above the library is a loop, and would bring in everything beside it."""
    return os.path.join(root, "").startswith(os.path.join(folder, ""))
