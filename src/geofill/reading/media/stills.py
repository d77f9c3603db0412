"""Reads stills other than JPEG and HEIF: TIFF and RAW here, and the rest through exiv2."""

from collections.abc import Container
from typing import Any

from geofill.metadata.errors import CUT_SHORT, Unreadable
from geofill.metadata.mp4 import XMP_UUID, Box
from geofill.metadata.tiff import Content, Tiff, Values, bytes_at
from geofill.reading.media.exif import GPS_TAGS, MAIN_TAGS, read_exif, tags_of_directories, tags_of_tiff
from geofill.reading.media.iptc import read_iptc
from geofill.reading.media.tags import Tags
from geofill.reading.media.values import numbers_in
from geofill.reading.media.xmp import read_xmp

_XMP, _IPTC, _SUBFILES, _PANASONIC_JPEG = 0x02BC, 0x83BB, 0x014A, 0x002E
_PARTS = {0x0111: 0x0117, 0x0144: 0x0145, 0x0201: 0x0202}  # starts and lengths of strips, tiles and a preview
_LAYOUT = {*_PARTS, *_PARTS.values()}
_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")


def read_tiff(data: Content) -> list[Tags]:
    tiff = Tiff(data)
    directory = tiff.directory(tiff.first)
    first, layers = tiff.values(directory, {*_LAYOUT, _XMP, _SUBFILES}), [tags_of_tiff(tiff, directory)]
    for start in directory.pointers(_PANASONIC_JPEG):
        if data[start + 6 : start + 12] == b"Exif\0\0":  # only this Exif has the maker note
            layers[0].taken = read_exif(data[start + 12 : start + 0xFFFF]).taken or layers[0].taken
    if packet := bytes_at(first, _XMP):
        layers.append(read_xmp(packet))
    layers += (read_iptc(data, start, len(data)) for start in directory.pointers(_IPTC))
    pictures = [first, *(tiff.values(at, _LAYOUT) for at in first.get(_SUBFILES, ())[:10])]
    if not directory.entries or max(map(_end_of_picture, pictures)) > len(data):
        layers.append(Tags(problem=CUT_SHORT))
    return layers


def _end_of_picture(directory: Values) -> float:
    ends = (zip(directory.get(at, ()), directory.get(size, ()), strict=False) for at, size in _PARTS.items())
    return max((start + length for parts in ends for start, length in parts), default=0)


def read_cr3(file: Box) -> list[Tags]:
    """Canon stores each Exif directory as a TIFF of its own."""
    canon = (box for box in file.find(b"moov", b"uuid") if box.body().startswith(_CANON_UUID))
    blocks = {child.kind: child for box in canon for child in box.children(16)}

    def directory(kind: bytes, wanted: Container[int]) -> Values:
        if kind not in blocks:
            return {}
        tiff = Tiff(blocks[kind].body())
        return tiff.values(tiff.first, wanted)

    main = directory(b"CMT1", MAIN_TAGS) | directory(b"CMT2", MAIN_TAGS)
    return [tags_of_directories(main, directory(b"CMT4", GPS_TAGS)), *xmp_in_boxes(file)]


def xmp_in_boxes(file: Box) -> list[Tags]:
    found = (box for box in file.find(b"uuid") if box.data[box.start : box.start + 16] == XMP_UUID)
    return [read_xmp(box.body()[16:]) for box in found]


def read_with_exiv2(data: Content) -> list[Tags]:
    """PNG, WebP, JPEG XL, and RAW formats that are not TIFF."""
    import exiv2

    exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
    try:
        image = exiv2.ImageFactory.open(data)
        image.readMetadata()
    except exiv2.Exiv2Error as error:
        unknown = error.code == exiv2.ErrorCode.kerMemoryContainsUnknownImageType
        raise Unreadable("not a picture in a known format" if unknown else "the file is damaged or cut short") from None
    main: Values = {}
    gps: Values = {}
    for datum in image.exifData():
        if datum.groupName() in ("Image", "Photo") and datum.tag() in MAIN_TAGS:
            main[datum.tag()] = _value_of(datum)
        elif datum.groupName() == "GPSInfo":
            gps[datum.tag()] = _value_of(datum)
    layers = [tags_of_directories(main, gps)]
    image.writeXmpFromPacket(True)  # or exiv2 rebuilds the packet, with prefixes left over from other files
    if packet := image.xmpPacket():
        layers.append(read_xmp(packet.encode(errors="surrogateescape")))
    return layers


def _value_of(datum: Any) -> bytes | tuple[float, ...]:
    """As `Tiff.values` gives it, so without an angle's seconds of 0/0."""
    return numbers_in(datum.toString().removesuffix(" 0/0")) if datum.typeSize() > 1 else bytes(datum.value().data())
