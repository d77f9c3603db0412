"""Streams the elements of an XML track. No entity is expanded, and nothing is fetched."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from geofill.core.errors import InputError
from geofill.reading.tracks.source import MAX_DEPTH, track_blocks
from geofill.runtime.progress import notices

Element = etree._Element

MAX_TAGS_AN_ELEMENT = 10_000_000
_SLICE_BYTES = 1 << 18
_NAMED_ENTITY = re.compile(b"&(?!#)")


def element_batches(path: Path, *names: str) -> Iterator[list[Element]]:
    """Finished elements with these local names, a few at a time. Each batch is dropped when the next is asked for."""
    parser = etree.XMLPullParser(
        events=("end",),
        tag=[f"{{*}}{name}" for name in names],
        resolve_entities=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
    )
    found, held_tags = False, 0
    try:
        for piece in _pieces(path):
            if (held_tags := held_tags + piece.count(b"<")) > MAX_TAGS_AN_ELEMENT:
                raise InputError(f"{path}: one element has more than the limit of {MAX_TAGS_AN_ELEMENT:,} tags")
            parser.feed(piece)
            if batch := [element for _, element in parser.read_events()]:
                found, held_tags = True, 0
                yield batch
                _drop_all_before(batch[-1])
    except etree.XMLSyntaxError as error:
        too_deep = "depth" in error.msg.lower()
        cause = f"nested deeper than the limit of {MAX_DEPTH} levels" if too_deep else f"not valid XML: {error.msg}"
        raise InputError(f"{path}: {cause}") from error
    try:
        parser.close()
    except etree.XMLSyntaxError as error:
        if not found:
            raise InputError(f"{path}: not valid XML: {error.msg}") from error
        notices.warning("%s: cut short or damaged (%s); using the points before that", path, error.msg)


def children(element: Element) -> dict[str, str | None]:
    """Each child's text, by its local name."""
    return {str(child.tag).rpartition("}")[2]: child.text for child in element}


def _pieces(path: Path) -> Iterator[bytes]:
    for number, block in enumerate(track_blocks(path)):
        if number == 0:
            block = block.lstrip()  # Strava puts spaces before the declaration
            if b"<!ENTITY" in block:
                raise InputError(f"{path}: declares XML entities, which no track needs and geofill does not expand")
        # No time or position is written with an entity, and a bare ampersand in a name should not cost the track.
        block = _NAMED_ENTITY.sub(b"+", block)
        for start in range(0, len(block), _SLICE_BYTES):
            yield block[start : start + _SLICE_BYTES]


def _drop_all_before(element: Element) -> None:
    for parent in element.iterancestors():
        del parent[: parent.index(element)]
        element = parent
