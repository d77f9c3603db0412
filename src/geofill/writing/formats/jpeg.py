"""Edits a JPEG's Exif and XMP segments. Everything else, from the picture data to any trailer, is copied."""

import re
import struct
from typing import NamedTuple

from geofill.writing.fields import Changes, Refusal
from geofill.writing.formats import exif, xmp

SIGNATURE = b"\xff\xd8\xff"

_APP0, _APP1, _APP2, _APP11, _START_OF_SCAN = 0xE0, 0xE1, 0xE2, 0xEB, 0xDA
_EXIF, _XMP, _MPF = b"Exif\0", b"http://ns.adobe.com/xap/1.0/\0", b"MPF\0"
_HEAD = struct.Struct(">BBH")
_LONGEST_SEGMENT = 0xFFFF - 2
_PICTURE_INDEX = 0xB002
_END_OF_IMAGE = re.compile(rb"\xff\xd9")
_PICTURE_IN_TRAILER = re.compile(rb"\xd8\xff[\xc4\xdb\xe0\xe1]")  # some makers spoil the first byte on purpose


class _Segment(NamedTuple):
    marker: int
    start: int
    body: bytes


class Jpeg:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(SIGNATURE):
            raise Refusal("it is named as a JPEG but is not one")
        self.data = data
        self._segments, self._scan = _split(data)
        self._exif, self._xmp, self._mpf = self._only(_APP1, _EXIF), self._only(_APP1, _XMP), self._only(_APP2, _MPF)
        self._block = exif.Block(self._exif.body[6:] if self._exif else exif.BLANK)
        self._packet = xmp.parse(self._xmp.body[len(_XMP) :] if self._xmp else xmp.BLANK)
        self.fields = self._block.fields | self._packet.fields

    def edited(self, changes: Changes) -> bytes:
        """The whole file with `changes`, read back and checked."""
        self._check_may_grow()
        in_xmp = {name: value for name, value in changes.items() if name.startswith("XMP")}
        in_exif = {name: value for name, value in changes.items() if name not in in_xmp}
        segments = list(self._segments)
        if in_exif:
            header = self._exif.body[:6] if self._exif else _EXIF + b"\0"
            _put(segments, self._exif, header + self._block.edited(in_exif).data, "Exif")
        if in_xmp:
            _put(segments, self._xmp, _XMP + _fitted(self._packet.edited(in_xmp).data), "XMP")
        if self._mpf:
            at = segments.index(self._mpf)
            segments[at] = self._mpf._replace(body=self._moved_pictures(self._mpf, segments, at))
        pieces = [struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, _, body in segments]
        data = b"".join([b"\xff\xd8", *pieces, memoryview(self.data)[self._scan :]])

        again, scan = _split(data)
        if [(s.marker, s.body) for s in again] != [(s.marker, s.body) for s in segments] or (
            len(data) - scan != len(self.data) - self._scan
        ):
            raise Refusal("it did not read back as intended")
        return data

    def _only(self, marker: int, header: bytes) -> _Segment | None:
        found = [segment for segment in self._segments if segment.marker == marker and segment.body.startswith(header)]
        if len(found) > 1:
            raise Refusal(f"it has more than one {'XMP' if header == _XMP else header[:-1].decode()} segment")
        return found[0] if found else None

    def _check_may_grow(self) -> None:
        if any(marker == _APP11 and b"c2pa" in body for marker, _, body in self._segments):
            raise Refusal("any edit would void its Content Credentials")
        if self.data[-12:-8] in (b"AXS!", b"AXS*"):
            raise Refusal("its trailer holds offsets that would no longer be right")
        note = self._block.maker_note_start
        end = None if note is None else _END_OF_IMAGE.search(self.data, self._scan)
        if self._exif is None or note is None or end is None:
            return
        starts = [found.start() - 1 for found in _PICTURE_IN_TRAILER.finditer(self.data, end.end())][:16]
        block = self._exif.start + 10
        # Offsets count from the file, the Exif block or the maker note, and Sony's point at a header of 32 bytes.
        offsets = {start - base - header for start in starts for base in (0, block, block + note) for header in (0, 32)}
        order = f"{self._block.order}I"
        if any(struct.pack(order, offset) in self._block.data for offset in offsets if 0 < offset < 2**32):
            raise Refusal("its maker note points to a preview that would move")

    def _moved_pictures(self, mpf: _Segment, segments: list[_Segment], at: int) -> bytes:
        """The multi-picture index (gain maps, depth, previews) with the first picture's new length."""
        growth = 2 + sum(len(segment.body) + 4 for segment in segments) - self._scan
        shift = sum(len(segment.body) + 4 for segment in segments[at:]) - (self._scan - mpf.start)
        index = bytearray(mpf.body[4:])
        order = "<" if index[:2] == b"II" else ">"
        try:
            (start,) = struct.unpack_from(f"{order}I", index, 4)
            for entry in range(struct.unpack_from(f"{order}H", index, start)[0]):
                tag, _, size, table = struct.unpack_from(f"{order}HHII", index, start + 2 + 12 * entry)
                for row in range(table + 4, table + size, 16) if tag == _PICTURE_INDEX else ():
                    length, offset = struct.unpack_from(f"{order}II", index, row)
                    if offset:
                        struct.pack_into(f"{order}I", index, row + 4, offset + shift)
                    elif length and row == table + 4:
                        struct.pack_into(f"{order}I", index, row, length + growth)
        except struct.error:
            raise Refusal("its multi-picture index is damaged") from None
        return _MPF + index


def _split(data: bytes) -> tuple[list[_Segment], int]:
    """The segments before the picture data, and where that starts."""
    segments, at, last = list[_Segment](), 2, len(data) - _HEAD.size
    while at <= last:
        lead, marker, length = _HEAD.unpack_from(data, at)
        if lead != 0xFF:
            break
        if marker == _START_OF_SCAN:
            return segments, at
        if marker == 0xFF:  # fill
            at += 1
            continue
        if length < 2 or marker < 0xC0 or 0xD0 <= marker <= 0xD9:
            break
        segments.append(_Segment(marker, at, data[at + 4 : at + 2 + length]))
        at += 2 + length
    raise Refusal("it is damaged or cut short before the picture data")


def _put(segments: list[_Segment], old: _Segment | None, body: bytes, name: str) -> None:
    if len(body) > _LONGEST_SEGMENT:
        raise Refusal(f"its {name} segment is full (64 KB)")
    if old:
        segments[segments.index(old)] = old._replace(body=body)
        return
    # JFIF comes first, then Exif, then XMP.
    before = [at for at, each in enumerate(segments) if each.marker == _APP1 and each.body.startswith(_EXIF)]
    after_jfif = next((at for at, each in enumerate(segments) if each.marker != _APP0), len(segments))
    segments.insert(before[0] + 1 if before else after_jfif, _Segment(_APP1, 0, body))


def _fitted(packet: bytes) -> bytes:
    """Gives up the packet's padding where the segment has no room for it."""
    if len(_XMP) + len(packet) <= _LONGEST_SEGMENT:
        return packet
    content, trailer, rest = packet.rpartition(b"<?xpacket end")
    return content.rstrip() + trailer + rest
