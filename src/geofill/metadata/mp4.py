"""Walks the nested boxes that MP4, MOV, HEIC, AVIF and CR3 files are made of."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from geofill.metadata.tiff import Content

XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_MOST_BOXES = 100_000
_LONGEST_BODY = 1 << 24


class Box(NamedTuple):
    data: Content
    kind: bytes
    start: int
    """Where its body starts in the file."""
    end: int
    """As the box states it, so beyond the end of a file that is cut short."""

    def body(self) -> bytes:
        return self.data[self.start : min(self.end, self.start + _LONGEST_BODY)]

    def children(self, skip: int = 0) -> list[Box]:
        if self.kind == b"meta" and self.data[self.start + 4 : self.start + 8] != b"hdlr":
            skip = 4  # MP4 puts a version here, and QuickTime does not
        return list(islice(_boxes(self.data, self.start + skip, min(self.end, len(self.data))), _MOST_BOXES))

    def find(self, kind: bytes, *below: bytes) -> Iterator[Box]:
        for child in self.children():
            if child.kind == kind:
                yield from child.find(*below) if below else [child]

    def read(self, *path: bytes) -> bytes:
        """The body of the first box down this path; empty if there is none."""
        return next(map(Box.body, self.find(*path)), b"")


def whole_file(data: Content) -> Box:
    return Box(data, b"", 0, len(data))


def is_cut_short(file: Box) -> bool:
    """Only these boxes are checked: makers append trailers that merely look like one."""
    return any(box.end > file.end for box in file.children() if box.kind in (b"ftyp", b"moov", b"meta", b"mdat"))


def _boxes(data: Content, at: int, end: int) -> Iterator[Box]:
    while at + 8 <= end:
        size, kind = struct.unpack_from(">I4s", data, at)
        head = 8
        if size == 1:
            size, head = int.from_bytes(data[at + 8 : at + 16]), 16
        size = size or end - at
        if size < head:
            return
        yield Box(data, kind, at + head, at + size)
        at += size
