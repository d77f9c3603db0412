"""Reads a file that may be compressed or lie in a zip, a block at a time and up to a limit."""

import bz2
import gzip
import lzma
import mmap
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

from geofill.core.errors import InputError
from geofill.core.paths import path_to_text

GB = 1_000_000_000
BLOCK_BYTES = 1 << 22
MAX_EXPANSION = 200
"""Real tables and tracks unpack to between 5 and 50 times their size."""

_ALWAYS_ALLOWED_BYTES = 10_000_000
_MEASURED_FIRST_BYTES = 10_000_000  # a packed file up to this size is unpacked once just to see how large it gets
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, UnicodeDecodeError)
"""What unpacking raises. `RuntimeError` is for a zip that needs a password or an unknown method."""


@dataclass(frozen=True)
class InputFile:
    """A file on the disk, or a member of a zip."""

    path: Path
    """For a member, the zip's path and then the member's name. That is for messages, and is never opened."""
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None
    warnings: list[str] = field(default_factory=list)
    """What its reader has to tell the user."""

    def __str__(self) -> str:
        return path_to_text(self.path)

    def warn(self, text: str) -> None:
        self.warnings.append(f"{self}: {text}")


class MappedFile(mmap.mmap):
    """A plain file's bytes, which stay in the system's cache instead of being copied."""

    path: Path


def inner_suffix(path: PurePath) -> str:
    """`.csv` for `photos.CSV.gz`."""
    return (PurePath(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_head(file: InputFile) -> bytes:
    """Enough of the file to tell its format."""
    with _opened(file) as stream:
        return bytes(stream.read(1 << 16))


def read_blocks(file: InputFile, limit_gb: float) -> Iterator[bytes]:
    with _opened(file):
        size = file.member[1].compress_size if file.member else file.path.stat().st_size
    check_size(file, size, size, limit_gb)
    if _is_packed(file) and size <= _MEASURED_FIRST_BYTES:  # parsing it up to the limit could take gigabytes
        for _ in _blocks(file, size, limit_gb):
            pass
    return _blocks(file, size, limit_gb)


def read_whole(file: InputFile, limit_gb: float) -> bytes | MappedFile:
    blocks = read_blocks(file, limit_gb)
    if _is_packed(file) or not file.path.stat().st_size:
        return b"".join(blocks)
    with _opened(file) as stream:
        mapped = MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
    mapped.path = file.path
    return mapped


def check_size(file: InputFile, packed: int, unpacked: int, limit_gb: float) -> None:
    if unpacked > limit_gb * GB:
        raise InputError(f"{file}: larger than the limit of {limit_gb:g} GB for this format; split it")
    if unpacked > max(packed * MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES):
        raise InputError(f"{file}: unpacks to more than the limit of {MAX_EXPANSION} times its size")


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at line ends."""
    pending: list[bytes] = []
    for block in blocks:
        if cut := block.rfind(b"\n") + 1:
            yield b"".join([*pending, block[:cut]])
            pending = []
        pending.append(block[cut:])
    if any(pending):
        yield b"".join(pending)


def unreadable(file: InputFile, error: Exception) -> InputError:
    return InputError(f"{file}: cannot be read: {getattr(error, 'strerror', None) or error}")


def _is_packed(file: InputFile) -> bool:
    return file.member is not None or file.path.suffix.lower() in (*_OPENERS, ".kmz")


def _blocks(file: InputFile, packed: int, limit_gb: float) -> Iterator[bytes]:
    with _opened(file) as stream:
        unpacked = 0
        while block := stream.read(BLOCK_BYTES):
            unpacked += len(block)
            check_size(file, packed, unpacked, limit_gb)
            yield block


@contextmanager
def _opened(file: InputFile) -> Iterator[IO[bytes]]:
    path, suffix = file.path, file.path.suffix.lower()
    # A pipe cannot be read twice, first for its format and then in full.
    if not file.member and not path.is_file() and path.exists():
        raise InputError(f"{file}: cannot be read: it is not a regular file")
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(file.member[0].open(file.member[1]) if file.member else path.open("rb"))
            if suffix == ".kmz":
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(_document_of(archive)))
            yield stack.enter_context(_OPENERS[suffix](stream)) if suffix in _OPENERS else stream
    except DAMAGE as error:
        raise unreadable(file, error) from error


def _document_of(archive: zipfile.ZipFile) -> str:
    for name in archive.namelist():
        if name.lower().endswith(".kml"):
            return name
    raise zipfile.BadZipFile("it holds no KML file")
