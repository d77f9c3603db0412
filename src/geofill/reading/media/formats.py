"""Picks the reader for a file by its first bytes, because extensions lie."""

import mmap
from typing import BinaryIO

from geofill.metadata.errors import CUT_SHORT, Unreadable
from geofill.metadata.jpeg import SIGNATURE as JPEG_SIGNATURE
from geofill.metadata.mp4 import is_cut_short, whole_file
from geofill.reading.media.ffmpeg import read_with_ffmpeg
from geofill.reading.media.heif import read_heif
from geofill.reading.media.jpeg import read_jpeg
from geofill.reading.media.quicktime import read_quicktime
from geofill.reading.media.stills import read_cr3, read_tiff, read_with_exiv2
from geofill.reading.media.tags import Tags

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"IIRO", b"IIRS", b"MMOR", b"IIU\0")
_BARE_JPEG_XL = b"\xff\x0a"  # has no room for metadata
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")


def read_layers(file: BinaryIO, *, is_video: bool) -> list[Tags]:
    """The file's own blocks of metadata, the most trusted first."""
    head = file.read(12)
    file.seek(0)
    if not head:
        raise Unreadable("the file is empty")
    if head.startswith(JPEG_SIGNATURE):
        return read_jpeg(file)
    if head.startswith(_BARE_JPEG_XL):
        return []
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)  # closes once exiv2 has let go of it
    if head.startswith(_TIFF_STARTS):
        return read_tiff(data)
    if head.startswith(b"FUJIFILM"):
        file.seek(int.from_bytes(data[84:88]))
        return read_jpeg(file)
    if head[4:8] in _FIRST_BOXES:
        return _read_boxes(data)
    cut = [Tags(problem=CUT_SHORT)] if _stated_length(data) > len(data) else []
    return (read_with_ffmpeg(file) if is_video else read_with_exiv2(data)) + cut


def _read_boxes(data: mmap.mmap) -> list[Tags]:
    file = whole_file(data)
    if data[8:12] == b"crx ":
        layers = read_cr3(file)
    elif pictures := [meta for meta in file.find(b"meta") if meta.read(b"hdlr")[8:12] == b"pict"]:
        layers = read_heif(pictures[0])
    else:
        layers = read_quicktime(file)
    return [*layers, Tags(problem=CUT_SHORT)] if is_cut_short(file) else layers


def _stated_length(data: mmap.mmap) -> int:
    """Of a WebP, an AVI or a Matroska file; 0 where the file does not say."""
    if data[:4] == b"RIFF":
        return int.from_bytes(data[4:8], "little") + 8
    at = data[:100].find(b"\x18\x53\x80\x67\1") + 5  # Matroska's segment, with a length of seven bytes
    length = data[at : at + 7]
    return at + 7 + int.from_bytes(length) if at > 4 and length != b"\xff" * 7 else 0
