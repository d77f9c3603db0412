"""Hashes a file's content, so that its vectors are found again after a move."""

import os
from contextlib import suppress
from typing import BinaryIO

import xxhash
from PIL import ExifTags, JpegImagePlugin

from geofill.describing.decode import is_video, prepare_pillow
from geofill.reading.media.names import JPEGS, RAWS, suffix_of

_SAMPLED = JPEGS | RAWS | {".avif", ".heic", ".heif", ".hif"}
_SAMPLE_BYTES = 1 << 17


def content_key(path: str) -> bytes:
    """A JPEG also keeps its key when its tags are rewritten, unless it is turned."""
    digest, suffix = xxhash.xxh3_128(), suffix_of(path)
    with open(path, "rb") as file:
        start = 0
        if suffix in JPEGS:
            with suppress(Exception):  # the decoder will say what is wrong with it
                header, start = _jpeg_header(file)
                digest.update(header)
        length = os.fstat(file.fileno()).st_size - start
        digest.update(f"{length},{is_video(path)},{suffix in RAWS}".encode())
        # Compressed pictures that agree in length, start, middle and end are the same. Other files are read whole.
        offsets = range(0, length, _SAMPLE_BYTES)
        if len(offsets) > 3 and (suffix in _SAMPLED or is_video(path)):
            offsets = range(0, length - _SAMPLE_BYTES + 1, (length - _SAMPLE_BYTES) // 2)
        for offset in offsets:
            file.seek(start + offset)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.digest()


def _jpeg_header(file: BinaryIO) -> tuple[bytes, int]:
    """What in the header decides the pixels, and where the compressed data starts."""
    prepare_pillow()
    picture = JpegImagePlugin.JpegImageFile(file)
    start, orientation = file.tell(), picture.getexif().get(ExifTags.Base.Orientation, 1)
    return repr((picture.size, picture.quantization, orientation)).encode(), start
