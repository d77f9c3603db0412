"""Walks the chunks that PNG and WebP files are made of."""

import struct
from collections.abc import Iterator

from geofill.metadata.tiff import Content

Chunk = tuple[bytes, int, int]
"""Its kind, and where its body starts and ends, with any checksum or padding."""

WEBP_FLAGS = 20
"""Where an extended WebP, whose first chunk is `VP8X`, says what it holds."""
WEBP_ALPHA = 0x10


def png_chunks(data: Content) -> Iterator[Chunk]:
    at, kind = 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, at)
        yield kind, at + 8, (at := at + length + 12)


def webp_chunks(data: Content) -> Iterator[Chunk]:
    at, end = 12, 8 + struct.unpack_from("<4xI", data)[0]
    while at < end:
        kind, length = struct.unpack_from("<4sI", data, at)
        yield kind, at + 8, (at := at + 8 + length + length % 2)


def webp_has_alpha(data: Content) -> bool:
    """A simple lossless file says so only in its picture's own header."""
    if data[12:16] == b"VP8X":
        return bool(data[WEBP_FLAGS] & WEBP_ALPHA)
    return data[12:16] == b"VP8L" and bool(int.from_bytes(data[21:25], "little") >> 28 & 1)
