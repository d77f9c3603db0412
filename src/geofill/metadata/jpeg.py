"""Parses a JPEG's segments, and edits its Exif, XMP and IPTC. Everything else, trailers too, is copied."""

import re
import struct
from collections.abc import Container, Iterator
from io import BytesIO
from typing import BinaryIO, NamedTuple

import stringzilla

from geofill.metadata import exif, iptc, xmp
from geofill.metadata.credentials import VOID
from geofill.metadata.errors import CUT_SHORT, Refusal, Unreadable
from geofill.metadata.exif_values import TAGS
from geofill.metadata.fields import Changes

SIGNATURE = b"\xff\xd8\xff"

APP1, APP13 = 0xE1, 0xED
EXIF_HEADER, XMP_HEADER = b"Exif\0", b"http://ns.adobe.com/xap/1.0/\0"

_APP0, _APP2, _APP11, _START_OF_SCAN, _END_MARKER = 0xE0, 0xE2, 0xEB, 0xDA, 0xD9
_MPF = b"MPF\0"
_MOST_SEGMENTS = 20_000
_LONGEST_SEGMENT = 0xFFFF - 2
_PICTURE_INDEX = 0xB002
_END_OF_IMAGE = b"\xff\xd9"
_PICTURE_IN_TRAILER = re.compile(rb"\xd8\xff[\xc4\xdb\xe0\xe1]")  # some makers spoil the first byte on purpose


class Segment(NamedTuple):
    marker: int
    start: int
    body: bytes


def read_segments(file: BinaryIO, wanted: Container[int] = range(256), *, strict: bool = False) -> Iterator[Segment]:
    """Those with a wanted marker, from the file's position to the picture data, at whose marker the file is left.

    Stray bytes between segments are passed over, unless it is `strict`.
    """
    at = file.seek(2, 1)
    for _ in range(_MOST_SEGMENTS):
        head = file.read(4)
        if len(head) < 4:
            raise Unreadable(CUT_SHORT)
        lead, marker, high, low = head
        length = (high << 8) + low - 2
        if strict and (lead != 0xFF or (marker != 0xFF and (length < 0 or marker < 0xC0 or 0xD0 <= marker <= 0xD9))):
            break
        if lead != 0xFF or marker in (0, 0xFF) or length < 0:
            at = file.seek(at + 1)
        elif marker in (_START_OF_SCAN, _END_MARKER):
            file.seek(at)
            return
        elif marker in wanted:
            yield Segment(marker, at, file.read(length))
            at += 4 + length
        else:
            at = file.seek(at + 4 + length)
    raise Unreadable("the JPEG is damaged")


class Jpeg:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(SIGNATURE):
            raise Refusal("it is named as a JPEG but is not one")
        self.data = data
        self._segments, self._scan = _split(data)
        self._exif, self._xmp, self._mpf = (
            self._only(APP1, EXIF_HEADER),
            self._only(APP1, XMP_HEADER),
            self._only(_APP2, _MPF),
        )
        self._block = exif.Block(self._exif.body[6:] if self._exif else exif.BLANK)
        self._packet = xmp.parse(self._xmp.body[len(XMP_HEADER) :] if self._xmp else xmp.BLANK)
        self._iptc = next((segment for segment in self._segments if segment.marker == APP13), None)
        self.fields = self._block.fields | self._packet.fields | (iptc.dates_in(self._iptc.body) if self._iptc else {})

    def edited(self, changes: Changes) -> bytes:
        """The whole file with `changes`, read back and checked."""
        self._check_may_grow()
        in_xmp = {name: value for name, value in changes.items() if name.startswith("XMP")}
        in_exif = {name: value for name, value in changes.items() if name in TAGS}
        in_iptc = {name: value for name, value in changes.items() if name.startswith("IPTC")}
        segments = list(self._segments)
        if in_exif:
            header = self._exif.body[:6] if self._exif else EXIF_HEADER + b"\0"
            _put(segments, self._exif, header + self._block.edited(in_exif).data, "Exif")
        if in_xmp:
            _put(segments, self._xmp, XMP_HEADER + _fitted(self._packet.edited(in_xmp).data), "XMP")
        if in_iptc and self._iptc:
            _put(segments, self._iptc, iptc.with_dates(self._iptc.body, in_iptc), "IPTC")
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

    def _only(self, marker: int, header: bytes) -> Segment | None:
        found = [segment for segment in self._segments if segment.marker == marker and segment.body.startswith(header)]
        if len(found) > 1:
            raise Refusal(f"it has more than one {'XMP' if header == XMP_HEADER else header[:-1].decode()} segment")
        return found[0] if found else None

    def _check_may_grow(self) -> None:
        if any(marker == _APP11 and b"c2pa" in body for marker, _, body in self._segments):
            raise Refusal(VOID)
        if self.data[-12:-8] in (b"AXS!", b"AXS*"):
            raise Refusal("its trailer holds offsets that would no longer be right")
        note = self._block.maker_note_start
        # This reads all the picture data, which `bytes.find` does at a tenth of the speed.
        if self._exif is None or note is None or (end := stringzilla.find(self.data, _END_OF_IMAGE, self._scan)) < 0:
            return
        starts = [found.start() - 1 for found in _PICTURE_IN_TRAILER.finditer(self.data, end + 2)][:16]
        if not starts:
            return
        block = self._exif.start + 10
        # Offsets count from the file, the Exif block or the maker note, and Sony's point at a header of 32 bytes.
        offsets = {start - base - header for start in starts for base in (0, block, block + note) for header in (0, 32)}
        order = f"{self._block.order}I"
        if any(struct.pack(order, offset) in self._block.data for offset in offsets if 0 < offset < 2**32):
            raise Refusal("its maker note points to a preview that would move")

    def _moved_pictures(self, mpf: Segment, segments: list[Segment], at: int) -> bytes:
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


def _split(data: bytes) -> tuple[list[Segment], int]:
    """The segments before the picture data, and where that starts."""
    file = BytesIO(data)
    return list(read_segments(file, strict=True)), file.tell()


def _put(segments: list[Segment], old: Segment | None, body: bytes, name: str) -> None:
    if len(body) > _LONGEST_SEGMENT:
        raise Refusal(f"its {name} segment is full (64 KB)")
    if old:
        segments[segments.index(old)] = old._replace(body=body)
        return
    # JFIF comes first, then Exif, then XMP.
    before = [at for at, each in enumerate(segments) if each.marker == APP1 and each.body.startswith(EXIF_HEADER)]
    after_jfif = next((at for at, each in enumerate(segments) if each.marker != _APP0), len(segments))
    segments.insert(before[0] + 1 if before else after_jfif, Segment(APP1, 0, body))


def _fitted(packet: bytes) -> bytes:
    """Gives up the packet's padding where the segment has no room for it."""
    if len(XMP_HEADER) + len(packet) <= _LONGEST_SEGMENT:
        return packet
    content, trailer, rest = packet.rpartition(b"<?xpacket end")
    return content.rstrip() + trailer + rest
