"""Finds tags in a TIFF structure: an Exif block, a TIFF picture, or most kinds of RAW file.

It decodes only the tags that are asked for, which makes it several times as fast as a general library.
"""

import struct
from collections.abc import Container
from mmap import mmap

from geofill.reading.media.tags import Unreadable

Content = bytes | mmap
Directory = dict[int, bytes | tuple[float, ...]]
"""Text and opaque values are bytes; all others are numbers."""

_BYTES = (1, 2, 7)
_NUMBERS = {3: "H", 4: "I", 5: "II", 6: "b", 8: "h", 9: "i", 10: "ii", 11: "f", 12: "d", 13: "I", 16: "Q", 18: "Q"}
_SIZES = dict.fromkeys(_BYTES, 1) | {kind: struct.calcsize(f"<{code}") for kind, code in _NUMBERS.items()}
_LONGEST_VALUE = 1 << 24
_MOST_ENTRIES = 1000


class Tiff:
    def __init__(self, data: Content) -> None:
        if len(data) < 8 or data[:2] not in (b"II", b"MM"):
            raise Unreadable("its Exif block is damaged")
        self.data = data
        self.order = "<" if data[:2] == b"II" else ">"
        self._big = data[2:4] in (b"+\0", b"\0+")  # BigTIFF, whose offsets are twice as wide
        self.first: int = struct.unpack_from(self.order + ("8xQ" if self._big else "4xI"), data)[0]

    def directory(self, at: float, wanted: Container[int], *, located: int | None = None) -> Directory:
        """The wanted tags of the directory at `at`. For the tag `located`, its value's offset stands for the value."""
        data, order, at = self.data, self.order, int(at)
        head, entry, size, room = (8, "HHQQ", 20, 8) if self._big else (2, "HHII", 12, 4)
        if not 0 < at <= len(data) - head:
            return {}
        stated = struct.unpack_from(order + ("Q" if self._big else "H"), data, at)[0]
        entries = min(stated, (len(data) - at - head) // size, _MOST_ENTRIES)
        found: Directory = {}
        inline = at + head - room
        for tag, kind, count, offset in struct.iter_unpack(order + entry, data[at + head : at + head + entries * size]):
            inline += size
            if tag not in wanted or kind not in _SIZES:
                continue
            length = count * _SIZES[kind]
            start = offset if length > room else inline
            if tag == located:
                found[tag] = (start,)
            elif start + length <= len(data) and length <= _LONGEST_VALUE:
                found[tag] = data[start : start + length] if kind in _BYTES else self._numbers(kind, count, start)
        return found

    def _numbers(self, kind: int, count: int, start: int) -> tuple[float, ...]:
        code = _NUMBERS[kind]
        values = struct.unpack_from(f"{self.order}{count * len(code)}{code[0]}", self.data, start)
        if len(code) == 1:
            return values
        return tuple(map(int.__truediv__, values[::2], values[1::2], strict=False)) if all(values[1::2]) else ()


def number_at(directory: Directory, tag: int) -> float:
    """The tag's first number, or 0."""
    value = directory.get(tag)
    return value[0] if value else 0


def bytes_at(directory: Directory, tag: int) -> bytes:
    value = directory.get(tag)
    return value if isinstance(value, bytes) else b""
