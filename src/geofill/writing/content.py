"""A file's bytes."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager

from geofill.metadata.tiff import Content


def read_bytes(path: str, size: int = -1) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(size) or b""


@contextmanager
def mapped(path: str) -> Iterator[Content]:
    """Those of a large file stay on the disk until they are looked at."""
    if os.path.getsize(path) < 1 << 24:
        yield read_bytes(path)
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content
