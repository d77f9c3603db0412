"""What an XMP packet says, in a sidecar or inside a file."""

import re

from geofill.core import mark
from geofill.metadata.errors import Unreadable
from geofill.metadata.fields import MARK_COPIED_TIME
from geofill.metadata.xmp import DARKTABLE, Packet
from geofill.reading.media.fix_quality import accuracy_of
from geofill.reading.media.tags import Tags, caption_of
from geofill.reading.media.values import degrees, has_hour, has_zone, iso_time, numbers_in

_MARK = f"{{{mark.NAMESPACE}}}"
_ADDS_TO_EXIF = re.compile(rb":(?:title|description|subject|GPSLatitude|UserComment|geofill)")


def adds_to_exif(packet: bytes, exif: Tags) -> bool:
    """Whether it is worth parsing, which costs more than all the rest. Most cameras' packets only repeat Exif."""
    if not (exif.taken and exif.make and exif.model) or (not exif.serial and b"SerialNumber" in packet):
        return True
    return _ADDS_TO_EXIF.search(packet, 0, packet.rfind(b"</")) is not None


def read_xmp(data: bytes, *, is_sidecar: bool = False) -> Tags:
    is_marked = mark.NAMESPACE.encode() in data
    try:
        packet = Packet(data)
    except Unreadable as cause:
        # Without its mark, our own estimate in the Exif beside it would pass for a fix.
        return Tags(problem=str(cause), mark={"Version": "damaged"} if is_marked else None)
    text = packet.text
    original, copy = iso_time(text("XMP-exif:DateTimeOriginal")), text(MARK_COPIED_TIME) if is_marked else None
    if original and copy and original[:19] == copy[:19]:
        original = None
    tags = Tags(
        taken=_finer(original, iso_time(text("XMP-photoshop:DateCreated"))),
        created=iso_time(text("XMP-xmp:CreateDate")),
        make=text("XMP-tiff:Make"),
        model=text("XMP-tiff:Model"),
        serial=text("XMP-aux:SerialNumber") or text("XMP-exifEX:BodySerialNumber"),
        title=text("XMP-dc:Title"),
        description=caption_of(text("XMP-dc:Description")),
        keywords=packet.values("XMP-dc:Subject"),
        origin="screenshot" if text("XMP-exif:UserComment") == "Screenshot" else None,
        made_for=text("XMP-photoshop:SidecarForExtension"),
        packet=data,
        is_sidecar=is_sidecar,
    )
    if is_marked:
        names = [key[len(_MARK) :] for key in packet.properties if key.startswith(_MARK)]
        tags.mark = {name: text(f"XMP-geofill:{name}") or "" for name in names}
        tags.is_bare = is_sidecar and bool(names) and not copy and not packet.others
    if tags.place(_coordinate(packet, "Latitude"), _coordinate(packet, "Longitude")).position:
        _read_fix(packet, tags)
        tags.by_hand = tags.by_hand or (is_sidecar and DARKTABLE in data)  # no receiver writes through darktable
    return tags


def _read_fix(packet: Packet, tags: Tags) -> None:
    def gps(name: str) -> str:
        return packet.text(f"XMP-exif:GPS{name}") or ""

    error_m, dop, altitude = (next(iter(numbers_in(gps(name))), 0) for name in ("HPositioningError", "DOP", "Altitude"))
    tags.accuracy_m = accuracy_of(error_m, dop, gps("ProcessingMethod"), has_altitude=bool(altitude))
    tags.by_hand = gps("ProcessingMethod") == "MANUAL"
    if has_hour(time := iso_time(gps("TimeStamp"))) and time >= "1990":
        tags.fix_time = time if has_zone(time) else f"{time}Z"


def _finer(original: str | None, date_created: str | None) -> str | None:
    """Where the two agree, one often has the offset or the sub-seconds that the other lacks."""
    if original and date_created and date_created.startswith(original):
        return date_created
    return original or date_created


def _coordinate(packet: Packet, name: str) -> float | None:
    """`48,24.5025N`, or Apple's unsigned decimal with the hemisphere in a property of its own."""
    text = packet.text(f"XMP-exif:GPS{name}")
    if not text:
        return None
    side = text[-1] if text[-1].isalpha() else packet.text(f"XMP-exif:GPS{name}Ref")
    return degrees(numbers_in(text), "S" if text[0] == "-" else side or "")
