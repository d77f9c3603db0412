"""A file's bytes."""

import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from geofill.metadata.tiff import Content

_AHEAD_BYTES = 1 << 20


def read_bytes(path: str, size: int = -1) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(size) or b""


def read_ahead(path: str) -> int:
    """Lets the disk fetch the file's start while earlier files are worked on. Returns its size; 0 if it has gone."""
    try:
        if sys.platform == "linux":
            handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                os.posix_fadvise(handle, 0, _AHEAD_BYTES, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(handle)
        return os.path.getsize(path)
    except OSError:
        return 0


@contextmanager
def mapped(path: str) -> Iterator[Content]:
    """Those of a large file stay on the disk until they are looked at."""
    if os.path.getsize(path) < 1 << 24:
        yield read_bytes(path)
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content
