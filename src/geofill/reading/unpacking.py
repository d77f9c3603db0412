"""Reads a file that may be compressed, a block at a time and up to a limit."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from geofill.core.errors import InputError

GB = 1_000_000_000
BLOCK_BYTES = 1 << 22
MAX_EXPANSION = 200
"""Real tables and tracks unpack to between 5 and 50 times their size."""

_ALWAYS_ALLOWED_BYTES = 50_000_000
_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def inner_suffix(path: Path) -> str:
    """`.csv` for `photos.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_head(path: Path) -> bytes:
    """Enough of the file to tell its format."""
    with _opened(path) as file:
        return bytes(file.read(1 << 16))


def read_blocks(path: Path, limit_gb: float) -> Iterator[bytes]:
    too_large = InputError(f"{path}: larger than the limit of {limit_gb:g} GB for this format; split it")
    with _opened(path) as file:
        packed, unpacked = path.stat().st_size, 0
        if packed > limit_gb * GB:
            raise too_large
        while block := file.read(BLOCK_BYTES):
            unpacked += len(block)
            if unpacked > limit_gb * GB:
                raise too_large
            if unpacked > max(packed * MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES):
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_EXPANSION} times its size")
            yield block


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


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    suffix = path.suffix.lower()
    if path.exists() and not path.is_file():  # a pipe cannot be read twice, first for its format and then in full
        raise InputError(f"{path}: cannot be read: it is not a regular file")
    try:
        if suffix == ".kmz":
            with zipfile.ZipFile(path) as archive, archive.open(_document_of(archive)) as file:
                yield file
        else:
            with _OPENERS[suffix](path) if suffix in _OPENERS else path.open("rb") as file:
                yield file
    except _DAMAGE as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


def _document_of(archive: zipfile.ZipFile) -> str:
    for name in archive.namelist():
        if name.lower().endswith(".kml"):
            return name
    raise zipfile.BadZipFile("it holds no KML file")
