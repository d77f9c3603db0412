"""Finds Content Credentials (C2PA), which any edit voids. ExifTool before 12.70 overlooks most of them."""

from geofill.metadata.chunks import png_chunks, webp_chunks
from geofill.metadata.mp4 import whole_file
from geofill.metadata.tiff import Content, Tiff

VOID = "any edit would void its Content Credentials"

_TIFF_TAG = 0xCD41
_BOX_UUID = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")


def has_credentials(data: Content) -> bool:
    """For PNG, WebP, TIFF, and the formats that are made of boxes."""
    if data[:4] == b"\x89PNG":
        return any(kind == b"caBX" for kind, _, _ in png_chunks(data))
    if data[:4] == b"RIFF":
        return any(kind == b"C2PA" for kind, _, _ in webp_chunks(data))
    if data[:2] in (b"II", b"MM"):
        return any(page.pointers(_TIFF_TAG) for page in Tiff(data).pages())
    return any(data[box.start : box.start + 16] == _BOX_UUID for box in whole_file(data).find(b"uuid"))
