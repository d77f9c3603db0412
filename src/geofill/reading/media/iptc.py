"""What IPTC records say about a picture."""

from geofill.metadata.iptc import records
from geofill.metadata.tiff import Content
from geofill.reading.media.tags import Tags, caption_of
from geofill.reading.media.values import iso_time

_TITLE, _KEYWORD, _DATE, _TIME, _CAPTION = 5, 25, 55, 60, 120
_EXTRAS = {
    80: "XMP-dc:Creator",
    116: "XMP-dc:Rights",
    105: "XMP-photoshop:Headline",
    10: "XMP-photoshop:Urgency",
    90: "XMP-photoshop:City",
    95: "XMP-photoshop:State",
    101: "XMP-photoshop:Country",
}
_WANTED = frozenset((_TITLE, _KEYWORD, _DATE, _TIME, _CAPTION, *_EXTRAS))


def read_iptc(data: Content, start: int, end: int) -> Tags:
    texts: dict[int, list[str]] = {}
    for number, first, last in records(data, start, end):
        if number in _WANTED and (text := _decoded(data[first:last]).strip("\0 ")):
            texts.setdefault(number, []).append(text)
    title, caption, date, time = (texts.get(tag, [""])[0] for tag in (_TITLE, _CAPTION, _DATE, _TIME))
    return Tags(
        created=(date and iso_time(f"{date[:4]}-{date[4:6]}-{date[6:]} {time[:2]}:{time[2:4]}:{time[4:]}")) or None,
        title=title or None,
        description=caption_of(caption),
        keywords=texts.get(_KEYWORD, ()),
        extras={name: "\n".join(texts[number]) for number, name in _EXTRAS.items() if number in texts},
    )


def _decoded(value: bytes) -> str:
    """Programs write UTF-8 without the record that should say so, and older ones their system's code page."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")
