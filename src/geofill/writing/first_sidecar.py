"""What a new sidecar starts from. darktable and digiKam read it in place of the file's XMP, so it repeats all that."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from geofill.metadata import fields as names
from geofill.metadata import xmp
from geofill.metadata.errors import Refusal
from geofill.reading.media.read import read_inside
from geofill.reading.media.tags import overlaid

# These would overrule the file's own time, even once that has been corrected. `tags` adds a copy that does not.
_TIMES = (names.SIDECAR_TIME, "XMP-photoshop:DateCreated")
_CUT_FROM = 30  # letters; IPTC's limit is 64 bytes
_HIERARCHY = "XMP-lr:HierarchicalSubject"


def packet_for(photo: str) -> xmp.Packet:
    """The file's XMP, with the words, the rating and the credits that only its Exif, IPTC or other tags hold."""
    layers = read_inside(photo)
    data = next((tags.packet for tags in layers if tags.packet), None)
    layers = [*layers[1:], *layers[:1]]  # as in a scan, IPTC comes before Exif
    words, values = overlaid(layers), dict[str, str]()
    for tags in reversed(layers):
        values |= tags.extras or {}
    values |= {name: text for name, text in zip(names.WORDS, (words.title, words.description), strict=False) if text}
    return _completed(data, tuple(values.items()), tuple(word for tags in layers for word in tags.keywords))


@lru_cache(maxsize=8)  # a camera's files mostly say the same
def _completed(data: bytes | None, properties: tuple[tuple[str, str], ...], keywords: tuple[str, ...]) -> xmp.Packet:
    packet = xmp.parse(xmp.BLANK)
    with suppress(Refusal):  # damaged, so no program has read it either
        packet = _without_ours(xmp.Packet(xmp.trimmed(data))) if data else packet
    values = {name: text for name, text in properties if not packet.text(name)} | _more_keywords(packet, keywords)
    # Text in an unknown code page is better left to the program's own guess.
    return packet.with_properties({name: text for name, text in values.items() if "\ufffd" not in text})


def _more_keywords(packet: xmp.Packet, keywords: Sequence[str]) -> dict[str, str]:
    """Where there is a hierarchy of keywords, darktable reads nothing else."""
    flat, nested = packet.values(names.KEYWORDS), packet.values(_HIERARCHY)
    # IPTC often repeats XMP's keywords, cut short or with `?` for the letters that it lacks.
    more = [word for word in dict.fromkeys(map(xmp.as_stored, keywords)) if not (flat and "?" in word)]
    if not (more := [word for word in more if not _is_among(word, flat)]):
        return {}
    lists = {names.KEYWORDS: flat + more}
    if nested:
        levels = {level for path in nested for level in path.split("|")}
        lists[_HIERARCHY] = nested + [word for word in more if word not in levels]
    return {name: names.KEYWORD_SEPARATOR.join(words) for name, words in lists.items()}


def _is_among(word: str, keywords: list[str]) -> bool:
    return word in keywords or (len(word) > _CUT_FROM and any(each.startswith(word) for each in keywords))


def _without_ours(packet: xmp.Packet) -> xmp.Packet:
    fields = packet.fields
    ours = (*names.COORDINATES, *names.PROVENANCE) if names.MARK_POSITION[0] in fields else ()
    gone = [name for name in fields if name.startswith(names.MARK) or name in (*_TIMES, *ours)]
    return packet.edited(dict.fromkeys(gone)) if gone else packet.described()
