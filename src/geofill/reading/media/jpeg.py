"""Reads a JPEG's metadata segments, and nothing of its picture."""

import struct
from typing import BinaryIO

from geofill.metadata.errors import CUT_SHORT, Unreadable
from geofill.metadata.iptc import in_photoshop_resources
from geofill.metadata.jpeg import APP1, APP13, EXIF_HEADER, XMP_HEADER, read_segments
from geofill.reading.media.exif import read_exif
from geofill.reading.media.iptc import read_iptc
from geofill.reading.media.tags import Tags
from geofill.reading.media.values import degrees, unix_time
from geofill.reading.media.xmp import adds_to_exif, read_xmp

_STEP = 1 << 15


def read_jpeg(file: BinaryIO) -> list[Tags]:
    """From the file's current position on, so that it also serves the JPEG inside a RAW file."""
    exif: list[Tags] = []
    others: list[Tags] = []
    packets, thermal = [], []
    try:
        for marker, _, body in read_segments(file, (APP1, APP13)):
            if body.startswith(EXIF_HEADER) and not exif:
                exif.append(read_exif(body[6:]))
            elif body.startswith(XMP_HEADER):
                packets.append(body[len(XMP_HEADER) :])
            elif marker == APP13:
                others.append(read_iptc(body, *in_photoshop_resources(body)))
            elif body.startswith(b"FLIR\0"):
                thermal.append(body[8:])
        if not _has_end_marker(file):
            raise Unreadable(CUT_SHORT)
    except Unreadable as cause:
        others.append(Tags(problem=str(cause)))
    if thermal:
        others.append(_read_flir(b"".join(thermal)))
    if exif and packets:
        exif[0].packet = packets[0]
    # The first layer stands for Exif, whose words give way to the others'.
    first = exif[0] if exif else Tags()
    return [first, *(read_xmp(packet) for packet in packets if adds_to_exif(packet, first)), *others]


def _has_end_marker(file: BinaryIO) -> bool:
    """Searches backwards, because phones append depth maps and videos after the picture's end marker."""
    start, end, step = file.tell(), file.seek(0, 2), 64
    while end - start >= 2:
        first = file.seek(max(start, end - step))
        if b"\xff\xd9" in file.read(end - first):
            return True
        end, step = first + 1, _STEP
    return False


def _read_flir(block: bytes) -> Tags:
    """Thermal cameras keep the time and the position in records of their own."""
    tags = Tags()
    try:
        order = ">" if 100 <= struct.unpack_from(">I", block, 0x14)[0] < 200 else "<"
        index, count = struct.unpack_from(f"{order}II", block, 0x18)
        for kind, at in struct.iter_unpack(f"{order}H10xI16x", block[index : index + 32 * count]):
            if kind == 0x20 and block[at : at + 2] == b"\2\0":
                seconds, minutes_behind = struct.unpack_from("<I4xh", block, at + 0x384)
                tags.created = unix_time(seconds, -minutes_behind)
            elif kind == 0x2B:
                valid, lat_side, lon_side, lat, lon = struct.unpack_from("<I4xcxc5xdd", block, at)
                if valid:
                    tags.place(degrees((lat,), lat_side.decode("latin-1")), degrees((lon,), lon_side.decode("latin-1")))
    except struct.error:
        tags.problem = "its FLIR block is damaged"
    return tags
