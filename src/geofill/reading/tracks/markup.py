"""Streams the elements of an XML track. No entity is expanded, and nothing is fetched."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from lxml import etree

from geofill.core.errors import InputError
from geofill.reading.tracks.source import MAX_DEPTH
from geofill.reading.unpacking import InputFile

Element = etree._Element

MAX_TAGS_AN_ELEMENT = 10_000_000
_PAST_A_LIMIT = f"nested deeper than the limit of {MAX_DEPTH} levels, or has a text longer than the limit of 10 MB"
_SLICE_BYTES = 1 << 18
_NAMED_ENTITY = re.compile(b"&(?!#)")


def element_batches(file: InputFile, blocks: Iterable[bytes], *names: str) -> Iterator[list[Element]]:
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
        for piece in _pieces(blocks):
            if (held_tags := held_tags + piece.count(b"<")) > MAX_TAGS_AN_ELEMENT:
                raise InputError(f"{file}: one element has more than the limit of {MAX_TAGS_AN_ELEMENT:,} tags")
            parser.feed(piece)
            if batch := [element for _, element in parser.read_events()]:
                _refuse_entities(file, batch[0])
                found, held_tags = True, 0
                yield batch
                _drop_all_before(batch[-1])
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
            raise InputError(f"{file}: {_PAST_A_LIMIT}") from error
        raise InputError(f"{file}: not valid XML: {error.msg}") from error
    try:
        _refuse_entities(file, parser.close())
    except etree.XMLSyntaxError as error:
        # An undeclared prefix, which many apps leave, is an error but not a fatal one.
        if fatal := parser.feed_error_log.filter_from_fatals():
            cause = next(iter(fatal)).message
            if not found:
                raise InputError(f"{file}: not valid XML: {cause}") from error
            file.warn(f"cut short or damaged ({cause}); using the points before that")


def children(element: Element) -> dict[str, str | None]:
    """Each child's text, by its local name."""
    return {local_name(child.tag): child.text for child in element}


def _local_name(tag: object) -> str:
    """Without its namespace, or its undeclared prefix."""
    return re.split("[}:]", str(tag))[-1]


local_name: Callable[[object], str] = lru_cache(maxsize=256)(_local_name)


def _refuse_entities(file: InputFile, element: Element) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{file}: declares XML entities, which no track needs and geofill does not expand")


def _pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for number, block in enumerate(blocks):
        block = block if number else block.lstrip()  # Strava puts spaces before the declaration
        # No time or position is written with an entity, and a bare ampersand in a name should not cost the track.
        block = _NAMED_ENTITY.sub(b"+", block)
        for start in range(0, len(block), _SLICE_BYTES):
            yield block[start : start + _SLICE_BYTES]


def _drop_all_before(element: Element) -> None:
    for parent in element.iterancestors():
        del parent[: parent.index(element)]
        element = parent
