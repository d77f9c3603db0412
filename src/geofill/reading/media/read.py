"""One media file and its sidecars in, one record out. No file stops the run: what goes wrong is its `problem`."""

import os
from collections.abc import Sequence
from contextlib import suppress

from geofill.core.paths import path_to_text
from geofill.metadata.errors import Unreadable
from geofill.metadata.jpeg import SIGNATURE
from geofill.reading.media.formats import read_layers
from geofill.reading.media.merge import merge
from geofill.reading.media.names import VIDEOS, suffix_of
from geofill.reading.media.record import Record
from geofill.reading.media.subtitles import read_subtitles
from geofill.reading.media.tags import Tags, cannot_be_read
from geofill.reading.media.takeout import read_takeout
from geofill.reading.media.xmp import read_xmp
from geofill.runtime.workers import each_within

_PATIENCE_S = 10
_BUFFER_BYTES = 4096  # Python's own 128 kB would read most of a small picture for the sake of its header
_LONGEST_SIDECAR = 1 << 25
_SIDECARS = {
    ".xmp": (read_xmp, _LONGEST_SIDECAR),
    ".json": (read_takeout, 1 << 20),
    ".srt": (read_subtitles, 1 << 20),
}


def read_files(files: Sequence[tuple[str, list[str]]]) -> list[Record]:
    """Takes paths, each with its sidecars."""
    return [read_file(path, sidecars) for path, sidecars in each_within(_PATIENCE_S, files)]


def read_file(path: str, sidecars: Sequence[str] = ()) -> Record:
    name = os.path.basename(path)
    xmp = [_read_sidecar(sidecar) for sidecar in sidecars if suffix_of(sidecar) == ".xmp"]
    others = [_read_sidecar(sidecar) for sidecar in sidecars if suffix_of(sidecar) != ".xmp"]
    return merge(name, read_inside(path), xmp, others)


def read_inside(path: str) -> list[Tags]:
    try:
        with open(path, "rb", buffering=_BUFFER_BYTES) as file:
            return read_layers(file, is_video=suffix_of(path) in VIDEOS)
    except Unreadable as cause:
        return [Tags(problem=str(cause))]
    except OSError as error:
        return [_inaccessible(error)]
    except Exception:  # a structure that points outside itself, or a library's own error
        return [Tags(problem="its metadata is damaged")]


def _read_sidecar(path: str) -> Tags:
    read, most = _SIDECARS[suffix_of(path)]
    try:
        with open(path, "rb") as file:
            tags = read(file.read(min(most, os.fstat(file.fileno()).st_size)))
    except OSError as error:
        tags = _inaccessible(error)
    if tags.problem:
        tags.problem = f"sidecar {path_to_text(os.path.basename(path))}: {tags.problem}"
    return tags


def _inaccessible(error: OSError) -> Tags:
    text, flags = cannot_be_read(error)
    return Tags(problem=text, flags=flags)


def is_jpeg(path: str) -> bool:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(len(SIGNATURE)) == SIGNATURE
    return False
