"""One media file and its sidecars in, one record out. No file stops the run: what goes wrong is its `problem`."""

import os
from collections.abc import Sequence
from contextlib import suppress

from geofill.core.paths import path_to_text
from geofill.metadata.errors import Unreadable
from geofill.metadata.jpeg import SIGNATURE
from geofill.reading.media.clip_logs import read_clip_log
from geofill.reading.media.formats import read_layers
from geofill.reading.media.merge import merge
from geofill.reading.media.names import VIDEOS, suffix_of
from geofill.reading.media.record import Record
from geofill.reading.media.sidecar_files import MediaFile
from geofill.reading.media.subtitles import read_subtitles
from geofill.reading.media.tags import Listed, ListedTime, Tags, cannot_be_read
from geofill.reading.media.xmp import read_xmp
from geofill.reading.services.read import read_json_sidecar
from geofill.runtime.workers import each_within

_TIMEOUT_S = 10
_BUFFER_BYTES = 1 << 14  # Python's own 128 kB would read most of a small picture for the sake of its header
_MAX_XMP_MB, _MAX_JSON_MB, _SUBTITLE_BYTES = 32, 1, 1 << 20


def read_files(files: Sequence[MediaFile]) -> list[Record]:
    return [read_file(*file) for file in each_within(_TIMEOUT_S, files)]


def read_file(path: str, sidecars: Sequence[str] = (), listed_time: str | None = None) -> Record:
    own, xmp, others = read_inside(path), list[Tags](), list[Tags]()
    for sidecar in sidecars:
        (xmp if suffix_of(sidecar) == ".xmp" else others).append(_read_sidecar(sidecar, own))
    if listed_time:
        others.append(Tags(listed=Listed(listed_time, ListedTime.ORIGINAL)))
    return merge(os.path.basename(path), own, xmp, others)


def read_inside(path: str) -> list[Tags]:
    """The file's own layers of metadata, without its sidecars. It never raises."""
    try:
        with open(path, "rb", buffering=_BUFFER_BYTES) as file:
            return read_layers(file, is_video=suffix_of(path) in VIDEOS)
    except Unreadable as cause:
        return [Tags(problem=str(cause))]
    except OSError as error:
        return [_inaccessible(error)]
    except Exception:  # a structure that points outside itself, or a library's own error
        return [Tags(problem="its metadata is damaged")]


def _read_sidecar(path: str, own: list[Tags]) -> Tags:
    try:
        match suffix_of(path):
            case ".xmp":
                tags = read_xmp(_read_whole(path, _MAX_XMP_MB), is_sidecar=True)
            case ".json":
                tags = read_json_sidecar(_read_whole(path, _MAX_JSON_MB))
            case ".srt":
                with open(path, "rb") as file:
                    tags = read_subtitles(file.read(_SUBTITLE_BYTES))
            case _:
                tags = read_clip_log(path, max((layer.duration_s or 0 for layer in own), default=0))
    except Unreadable as cause:
        tags = Tags(problem=str(cause))
    except OSError as error:
        tags = _inaccessible(error)
    if tags.problem:
        tags.problem = f"sidecar {path_to_text(os.path.basename(path))}: {tags.problem}"
    return tags


def _read_whole(path: str, limit_mb: int) -> bytes:
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit_mb << 20:
            raise Unreadable(f"larger than the limit of {limit_mb} MB")
        return file.read(size)


def _inaccessible(error: OSError) -> Tags:
    text, flags = cannot_be_read(error)
    return Tags(problem=text, flags=flags)


def is_jpeg(path: str) -> bool:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(len(SIGNATURE)) == SIGNATURE
    return False
