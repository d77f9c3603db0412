"""A digest of a file's picture and sound, found without ExifTool, so that it can check ExifTool's work."""

import struct
from collections.abc import Iterable, Iterator

from geofill.metadata.chunks import Chunk, png_chunks, webp_chunks, webp_has_alpha
from geofill.metadata.errors import Refusal
from geofill.metadata.mp4 import whole_file
from geofill.metadata.tiff import Content, Tiff
from geofill.writing.content import mapped
from geofill.writing.difference import digest

_PNG_METADATA = (b"eXIf", b"iTXt", b"tEXt", b"zTXt")
_WEBP_METADATA = (b"VP8X", b"EXIF", b"XMP ")
_TIFF_PARTS = ((273, 279), (324, 325))  # the starts and lengths of strips, and of tiles
_MOVIE_METADATA = (b"ftyp", b"meta", b"moov", b"mdat", b"uuid", b"free", b"skip", b"wide")
_CHUNK = 1 << 22


def picture_digest(path: str, name: str) -> bytes:
    try:
        with mapped(path) as data:
            parts = {"PNG": _png, "WebP": _webp, "TIFF": _tiff_strips}.get(name)
            return digest(parts(data) if parts else _packets_and_trailer(path, data))
    except (struct.error, ValueError, IndexError, OverflowError) as error:
        raise Refusal("its picture data cannot be checked") from error


def _png(data: Content) -> Iterator[bytes]:
    return _other_chunks(data, png_chunks(data), _PNG_METADATA)


def _webp(data: Content) -> Iterator[bytes]:
    yield bytes([webp_has_alpha(data)])
    yield from _other_chunks(data, webp_chunks(data), _WEBP_METADATA)


def _other_chunks(data: Content, chunks: Iterable[Chunk], metadata: tuple[bytes, ...]) -> Iterator[bytes]:
    end = 0
    for kind, start, end in chunks:
        if kind not in metadata:
            yield kind + data[start:end]
    yield data[end:]


def _tiff_strips(data: Content) -> Iterator[bytes]:
    tiff = Tiff(data)
    for page in tiff.pages():
        for tags in _TIFF_PARTS:
            found = tiff.values(page, tags)
            for start, length in zip(*(found.get(tag, ()) for tag in tags), strict=True):
                yield data[int(start) : int(start + length)]


def _packets_and_trailer(path: str, data: Content) -> Iterator[bytes]:
    """Every stream as a player finds it (a HEIC's tiles and gain map too), and any box such as a motion photo's."""
    import av

    try:
        with open(path, "rb") as file, av.open(file, "r", format="mov") as container:
            packets = (bytes(packet) for packet in container.demux() if packet.size)
            yield next(packets)
            yield from packets
    except (av.FFmpegError, StopIteration) as error:
        raise ValueError(error) from error
    at, spans = 0, []
    for box in whole_file(data).children():
        spans += [] if box.kind in _MOVIE_METADATA else [(at, box.end)]
        at = box.end
    for start, end in (*spans, (at, len(data))):
        yield from (data[first : min(first + _CHUNK, end)] for first in range(start, min(end, len(data)), _CHUNK))
