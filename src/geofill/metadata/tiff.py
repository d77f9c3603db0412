"""Parses a TIFF structure: an Exif block, a TIFF picture, or most kinds of RAW file.

It decodes only the tags that are asked for, which makes it several times as fast as a general library.
"""

import struct
from collections.abc import Container, Iterator, Sequence
from mmap import mmap
from typing import NamedTuple

from geofill.metadata.errors import Unreadable

Content = bytes | mmap
Entry = tuple[int, int, int, int]
"""Tag, type, count, and the bytes that hold the value or point to it, as a number."""
Values = dict[int, bytes | tuple[float, ...]]
"""By tag. Text and opaque values are bytes; all others are numbers."""

_NUMBERS = {3: "H", 4: "I", 5: "II", 6: "b", 8: "h", 9: "i", 10: "ii", 11: "f", 12: "d", 13: "I", 16: "Q", 18: "Q"}
SIZES = dict.fromkeys((1, 2, 7, 129), 1) | {kind: struct.calcsize(f"<{code}") for kind, code in _NUMBERS.items()}
"""In bytes, of one value of each type."""
_LONGEST_VALUE = 1 << 24
_MOST_ENTRIES = 1000


class Layout(NamedTuple):
    """How a directory's number of entries, an offset and an entry are packed."""

    size: struct.Struct
    offset: struct.Struct
    entry: struct.Struct


_LAYOUTS = {
    (order, is_big): Layout(*(struct.Struct(order + code) for code in codes))
    for order in "<>"
    for is_big, codes in ((False, ("H", "I", "HHII")), (True, ("Q", "Q", "HHQQ")))
}


class Directory(NamedTuple):
    start: int
    entries: Sequence[Entry]
    following: int
    is_whole: bool = True

    def pointers(self, tag: int) -> list[int]:
        return [entry[3] for entry in self.entries if entry[0] == tag]


class Tiff:
    def __init__(self, data: Content) -> None:
        is_big = data[2:4] in (b"+\0", b"\0+")  # BigTIFF, whose offsets are twice as wide
        if len(data) < (16 if is_big else 8) or data[:2] not in (b"II", b"MM"):
            raise Unreadable("its Exif block is damaged")
        self.data = data
        self.order = "<" if data[:2] == b"II" else ">"
        self.layout = _LAYOUTS[self.order, is_big]
        self.first: int = self.layout.offset.unpack_from(data, 8 if is_big else 4)[0]

    def directory(self, start: float) -> Directory:
        """As much of it as there is."""
        data, start, (size, offset, entry) = self.data, int(start), self.layout
        first = start + size.size
        if start < 8 or first > len(data):
            return Directory(start, (), 0, False)
        stated = size.unpack_from(data, start)[0]
        count = min(stated, (len(data) - first) // entry.size, _MOST_ENTRIES)
        end = first + count * entry.size
        following = offset.unpack_from(data, end)[0] if end + offset.size <= len(data) else 0
        return Directory._make((start, list(entry.iter_unpack(data[first:end])), following, count == stated))

    def pages(self) -> Iterator[Directory]:
        """The first directory, and those that follow it."""
        start, seen = self.first, {0}
        while start not in seen:
            seen.add(start)
            yield (page := self.directory(start))
            start = page.following

    def raw(self, entry: Entry) -> bytes:
        """The bytes of an entry's value."""
        _, kind, count, at = entry
        size, offset = SIZES.get(kind, 0) * count, self.layout.offset
        return self.data[at : at + size] if size > offset.size else offset.pack(at)[:size]

    def values(self, directory: Directory | float, wanted: Container[int]) -> Values:
        """Of the wanted tags that a directory, or the one at this offset, holds whole."""
        found: Values = {}
        data, (_, offset, _) = self.data, self.layout
        room = offset.size
        for tag, kind, count, at in (directory if isinstance(directory, Directory) else self.directory(directory))[1]:
            if tag in wanted and kind in SIZES and (size := SIZES[kind] * count) <= _LONGEST_VALUE:
                value = data[at : at + size] if size > room else offset.pack(at)[:size]
                if len(value) == size:
                    found[tag] = self._numbers(_NUMBERS[kind], count, value) if kind in _NUMBERS else value
        return found

    def _numbers(self, code: str, count: int, value: bytes) -> tuple[float, ...]:
        values = struct.unpack(f"{self.order}{count * len(code)}{code[0]}", value)
        if len(code) == 1:
            return values
        if values[4:] == (0, 0):  # some cameras write 0/0 for an angle's seconds
            values = values[:4]
        return tuple(map(int.__truediv__, values[::2], values[1::2], strict=False)) if all(values[1::2]) else ()


def number_at(values: Values, tag: int) -> float:
    """The tag's first number, or 0."""
    value = values.get(tag)
    return value[0] if value else 0


def bytes_at(values: Values, tag: int) -> bytes:
    value = values.get(tag)
    return value if isinstance(value, bytes) else b""
