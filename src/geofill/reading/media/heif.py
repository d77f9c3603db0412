"""Finds the Exif and the XMP of a HEIC or an AVIF, which are items listed in its `meta` box."""

from io import BytesIO

from geofill.metadata.mp4 import Box
from geofill.reading.media.exif import read_exif
from geofill.reading.media.tags import Tags
from geofill.reading.media.xmp import read_xmp

_LONGEST_ITEM = 1 << 24
_MOST_PIECES = 100_000


def read_heif(meta: Box) -> list[Tags]:
    kinds = _metadata_items(meta)
    items = _contents(meta, kinds)
    # An Exif item starts with the length of a prefix to skip.
    exif = [item[4 + int.from_bytes(item[:4]) :] for number, item in items.items() if kinds[number] == b"Exif"]
    packets = [item for number, item in items.items() if kinds[number] == b"mime"]
    return [*map(read_exif, filter(None, exif[:1])), *map(read_xmp, filter(None, packets))]


def _metadata_items(meta: Box) -> dict[int, bytes]:
    kinds = {}
    for listing in meta.find(b"iinf"):
        for entry in map(Box.body, listing.children(8 if listing.body()[0] else 6)):
            width = 4 if entry[0] > 2 else 2
            kind = entry[6 + width : 10 + width]
            if kind == b"Exif" or (kind == b"mime" and entry.rstrip(b"\0").endswith(b"application/rdf+xml")):
                kinds[int.from_bytes(entry[4 : 4 + width])] = kind
    return kinds


def _contents(meta: Box, wanted: dict[int, bytes]) -> dict[int, bytes]:
    table = BytesIO(meta.read(b"iloc"))

    def take(width: int) -> int:
        return int.from_bytes(table.read(width))

    version = take(4) >> 24
    (offset_width, length_width), (base_width, index_width) = divmod(take(1), 16), divmod(take(1), 16)
    id_width = 4 if version > 1 else 2
    contents = dict.fromkeys(wanted, b"")
    pieces, room = _MOST_PIECES, _LONGEST_ITEM
    for _ in range(min(take(id_width), _MOST_PIECES)):
        number, method, _, base = take(id_width), take(2 if version else 0) & 15, take(2), take(base_width)
        if method == 1:
            base += next((box.start for box in meta.find(b"idat")), 0) if number in wanted else 0
        for _ in range(min(take(2), pieces)):
            _, start, length = take(index_width if version else 0), base + take(offset_width), take(length_width)
            pieces -= 1
            if number in wanted and length <= room:
                contents[number] += meta.data[start : start + length]
                room -= length
    return contents
