"""Lists what a zip holds. Members are only ever read into memory, so their names cannot reach the disk."""

import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from geofill.core.errors import InputError
from geofill.reading.media.names import MEDIA, suffix_of
from geofill.reading.unpacking import DAMAGE, InputFile, check_size, read_whole, unreadable

MAX_GB = 20
"""Of all the members that are read."""
MAX_INNER_GB = 2
TARS = (".tgz", ".tar", ".tar.gz")


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def members(file: InputFile, wanted: Callable[[Path], bool]) -> Iterator[InputFile]:
    """Those with a `wanted` name, and those of the zips directly inside, where Garmin puts its activities."""
    try:
        with zipfile.ZipFile(file.path) as archive:
            packed, unpacked = file.path.stat().st_size, 0
            for member, size in _members(archive, file, wanted):
                unpacked += size
                check_size(file, packed, unpacked, MAX_GB)
                yield member
    except DAMAGE as error:
        raise unreadable(file, error) from error


def refuse_packed_photos(path: Path) -> None:
    """Raises for a zip that holds photos or videos, and for any tar file."""
    if is_zip(path):
        try:
            with zipfile.ZipFile(path) as archive:
                if any(suffix_of(name) in MEDIA for name in archive.namelist()):
                    raise must_be_unpacked(path)
        except DAMAGE as error:
            raise unreadable(InputFile(path), error) from error
    elif path.name.lower().endswith(TARS):
        raise must_be_unpacked(path)


def must_be_unpacked(path: Path) -> InputError:
    return InputError(f"{path}: this is an archive: unpack it, with any other parts of it, and give the folder")


def _members(
    archive: zipfile.ZipFile, file: InputFile, wanted: Callable[[Path], bool]
) -> Iterator[tuple[InputFile, int]]:
    """Each with its unpacked size. A zip inside `file` that cannot be opened is named in its `warnings`."""
    for info in archive.infolist():
        member = InputFile(file.path / info.filename.lstrip("/"), (archive, info))
        if info.is_dir() or member.path.name.startswith("."):
            continue
        if is_zip(member.path) and not file.member:
            try:
                inner = zipfile.ZipFile(io.BytesIO(read_whole(member, MAX_INNER_GB)))
            except DAMAGE as error:
                file.warnings.append(str(unreadable(member, error)))
                continue
            with inner:
                yield from _members(inner, member, wanted)
        elif wanted(member.path):
            yield member, info.file_size
