"""Reads an XMP packet, from a sidecar or from inside a file. Properties are matched by namespace, never by prefix."""

import re

from lxml import etree

from geofill.core import mark
from geofill.reading.media.fix_quality import accuracy_of
from geofill.reading.media.tags import Tags
from geofill.reading.media.values import degrees, has_zone, iso_time, numbers_in

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_MARK = f"{{{mark.NAMESPACE}}}"
_CREATED = "{http://ns.adobe.com/xap/1.0/}CreateDate"
_SERIALS = ("{http://ns.adobe.com/exif/1.0/aux/}SerialNumber", "{http://cipa.jp/exif/1.0/}BodySerialNumber")

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, collect_ids=False)
_ADDS_TO_EXIF = re.compile(rb":(?:title|description|subject|GPSLatitude|UserComment|geofill)")


def adds_to_exif(packet: bytes) -> bool:
    """Most cameras' packets hold nothing that their Exif lacks, and parsing one costs more than all the rest."""
    return _ADDS_TO_EXIF.search(packet) is not None


def read_xmp(packet: bytes) -> Tags:
    try:
        root = etree.fromstring(packet[packet.find(b"<") : packet.rfind(b">") + 1], _PARSER)
    except etree.XMLSyntaxError:
        # Without its mark, our own estimate in the Exif beside it would pass for a fix.
        ours = {"Version": "damaged"} if mark.NAMESPACE.encode() in packet else None
        return Tags(problem="its XMP is damaged", mark=ours)
    found = _Properties(root)
    text = found.text
    tags = Tags(
        taken=_finer(iso_time(text(f"{_EXIF}DateTimeOriginal")), iso_time(text(f"{_PHOTOSHOP}DateCreated"))),
        created=iso_time(text(_CREATED)),
        make=text(f"{_TIFF}Make"),
        model=text(f"{_TIFF}Model"),
        serial=text(_SERIALS[0]) or text(_SERIALS[1]),
        title=text(f"{_DC}title"),
        description=text(f"{_DC}description"),
        keywords=",".join(found.values(f"{_DC}subject")) or None,
        origin="screenshot" if text(f"{_EXIF}UserComment") == "Screenshot" else None,
    )
    tags.made_for = text(f"{_PHOTOSHOP}SidecarForExtension")
    if mark.NAMESPACE.encode() in packet:
        tags.mark = {name[len(_MARK) :]: text(name) or "" for name in found.by_name if name.startswith(_MARK)}
    if tags.place(_coordinate(found, "Latitude"), _coordinate(found, "Longitude")).position:
        error_m, dop, altitude = (
            next(iter(numbers_in(text(f"{_EXIF}GPS{name}") or "")), 0)
            for name in ("HPositioningError", "DOP", "Altitude")
        )
        method, fix_time = text(f"{_EXIF}GPSProcessingMethod") or "", iso_time(text(f"{_EXIF}GPSTimeStamp"))
        tags.accuracy_m = accuracy_of(error_m, dop, method, has_altitude=bool(altitude))
        tags.by_hand = method == "MANUAL"
        if fix_time and "T" in fix_time and fix_time >= "1990":
            tags.fix_time = fix_time if has_zone(fix_time) else f"{fix_time}Z"
    return tags


class _Properties:
    """The top level only: structures below it, such as the location shown, reuse the names for other things."""

    def __init__(self, root: etree._Element) -> None:
        self.by_name: dict[str, str | etree._Element] = {}
        for description in next(root.iter(f"{_RDF}RDF"), ()):
            self.by_name.update(description.items())
            self.by_name.update({child.tag: child for child in description if isinstance(child.tag, str)})

    def values(self, name: str) -> list[str]:
        value = self.by_name.get(name)
        if value is None:
            return []
        texts = [value] if isinstance(value, str) else value.itertext()
        return list(filter(None, map(str.strip, texts)))

    def text(self, name: str) -> str | None:
        """Of a text in several languages, the first is the default."""
        return next(iter(self.values(name)), None) if name in self.by_name else None


def _finer(original: str | None, date_created: str | None) -> str | None:
    """Where the two agree, one often has the offset or the sub-seconds that the other lacks."""
    if original and date_created and date_created.startswith(original):
        return date_created
    return original or date_created


def _coordinate(found: _Properties, name: str) -> float | None:
    """`48,24.5025N`, or Apple's unsigned decimal with the hemisphere in a property of its own."""
    text = found.text(f"{_EXIF}GPS{name}")
    if not text:
        return None
    side = text[-1] if text[-1].isalpha() else found.text(f"{_EXIF}GPS{name}Ref")
    return degrees(numbers_in(text), "S" if text[0] == "-" else side or "")
