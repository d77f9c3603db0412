"""Edits an XMP packet as text, so that every other byte stays, and checks the result with an XML parser."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from html import escape

from lxml import etree

from geofill.core import mark
from geofill.writing.fields import MANAGED, MARK, Changes, Refusal

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
NAMESPACES = {
    "XMP-exif": "http://ns.adobe.com/exif/1.0/",
    "XMP-photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "XMP-xmp": "http://ns.adobe.com/xap/1.0/",
    MARK: mark.NAMESPACE,
}
DARKTABLE = b"http://darktable.sf.net/"
BLANK = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()

_KEYS = {
    name: f"{{{NAMESPACES[group]}}}{tag}"
    for name in sorted(MANAGED)
    for group, tag in [name.split(":")]
    if group in NAMESPACES
}
_NAMES = {key: name for name, key in _KEYS.items()}
_MARKUP = re.compile(
    rb"""<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<([^\s/>!]+)((?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*(/?)>""", re.S
)
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_OUR_DECLARATION = re.compile(rb"""(?<!\s)\s+xmlns:([^\s=]+)\s*=\s*["']%b["']""" % re.escape(mark.NAMESPACE.encode()))
_PARSER = etree.XMLParser(
    resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
)
_GRAPH, _DESCRIPTION, _ABOUT = f"{RDF}RDF", f"{RDF}Description", f"{RDF}about"
_TRAILERS = (b'<?xpacket end="w"?>', b"<?xpacket end='w'?>")
_PADDING = b"\0 \t\r\n"

_Splice = tuple[int, int, bytes]


class Packet:
    def __init__(self, data: bytes) -> None:
        self.data = data if data.strip(_PADDING) else BLANK
        if b"<!ENTITY" in data:
            raise Refusal("its XMP declares entities")
        try:
            self._root = etree.fromstring(_unpadded(self.data), _PARSER)
        except etree.XMLSyntaxError as error:
            raise Refusal(f"its XMP is not well-formed XML: {error.msg}") from None
        self._graph = next(self._root.iter(_GRAPH), None)
        self._descriptions = [] if self._graph is None else [each for each in self._graph if each.tag == _DESCRIPTION]
        self._start_tags: dict[etree._Element, re.Match[bytes]] = {}
        self.fields: dict[str, str] = {}
        self.others: list[object] = []
        """Everything that is not in `fields`, in a form that can be compared."""
        for description in self._descriptions:
            self._read(description)

    @property
    def is_empty(self) -> bool:
        return not self.fields and not self.others

    def edited(self, changes: Changes) -> Packet:
        if self._graph is None:
            raise Refusal("its XMP has no rdf:RDF element")
        if not self._descriptions:
            described = Packet(_spliced(self.data, [self._first_description(self._graph)]))
            if not described._descriptions:
                raise Refusal("its XMP has a layout that geofill cannot edit")
            return described.edited(changes)
        replaced = {_KEYS[name] for name in changes if name in self.fields}
        data = _spliced(self.data, [*self._removals(replaced), self._addition(changes)])
        if replaced:
            data = _without_unused_declaration(data)
        result = Packet(data)
        expected = {name: value for name, value in {**self.fields, **changes}.items() if value is not None}
        if result.fields != expected or result.others != self.others:
            raise Refusal("its XMP did not read back as intended")
        return result

    def _read(self, description: etree._Element) -> None:
        for key, value in description.items():
            if key in _NAMES:
                self.fields[_NAMES[key]] = value.strip()
            elif key != _ABOUT:
                self.others.append((key, value))
        for child in description:
            if (tag := child.tag) in _NAMES:
                self.fields[_NAMES[tag]] = ("".join(child.itertext()) if len(child) else child.text or "").strip()
            else:
                self.others.append([(part.tag, part.text, part.items()) for part in child.iter()])

    def _start_tag(self, element: etree._Element) -> re.Match[bytes]:
        """Reads on only as far as it must: most edits need just the first description."""
        while element not in self._start_tags:
            pair = next(self._tags_in_order, None)
            if pair is None:
                raise Refusal("its XMP is in an encoding that geofill cannot edit")
            self._start_tags[pair[0]] = pair[1]
        return self._start_tags[element]

    @cached_property
    def _tags_in_order(self) -> Iterator[tuple[etree._Element, re.Match[bytes]]]:
        tags = (found for found in _MARKUP.finditer(self.data) if found[1])
        return zip(self._root.iter(etree.Element), tags, strict=False)

    def _first_description(self, graph: etree._Element) -> _Splice:
        tag = self._start_tag(graph)
        description = f'\n  <rdf:Description xmlns:rdf="{RDF[1:-1]}" rdf:about=""/>'.encode()
        return tag.end(2), tag.end(), b">" + description + (b"</%b>" % tag[1] if tag[3] else b"")

    def _removals(self, keys: set[str]) -> Iterator[_Splice]:
        for description in self._descriptions if keys else ():
            tag = self._start_tag(description)
            for found in _ATTRIBUTE.finditer(self.data, *tag.span(2)):
                prefix, _, local = found[1].decode(errors="replace").partition(":")
                if f"{{{description.nsmap.get(prefix)}}}{local}" in keys:
                    yield *found.span(), b""
            for child in description.iterchildren(*keys):
                tag = self._start_tag(child)
                end = tag.end() if tag[3] else self.data.find(b">", self.data.find(b"</" + tag[1], tag.end())) + 1
                yield len(self.data[: tag.start()].rstrip()), end, b""

    def _addition(self, changes: Changes) -> _Splice:
        """Goes into the first description: Android takes a motion photo with a second one for a plain picture."""
        description = self._descriptions[0]
        in_scope = description.nsmap
        prefixes = {uri: prefix for prefix, uri in in_scope.items() if prefix}
        declarations, attributes = [], []
        for name, value in changes.items():
            if value is None:
                continue
            group, _, tag = name.partition(":")
            uri = NAMESPACES[group]
            if uri not in prefixes:
                prefix = group.removeprefix("XMP-")
                while prefix in in_scope:
                    prefix += "_"
                prefixes[uri] = prefix
                declarations.append(f'\n    xmlns:{prefix}="{uri}"')
            attributes.append(f'\n   {prefixes[uri]}:{tag}="{escape(value)}"')
        end = self._start_tag(description).end(2)
        encoding = "utf-8" if self._root.getroottree().docinfo.encoding.upper() == "UTF-8" else "ascii"
        return end, end, "".join(declarations + attributes).encode(encoding, "xmlcharrefreplace")


def parse(data: bytes) -> Packet:
    """Most files start from the blank packet, which is parsed once."""
    return _blank() if data is BLANK else Packet(data)


@cache
def _blank() -> Packet:
    packet = Packet(BLANK)
    packet.edited({})  # finds its start tag now, as threads may share it later
    return packet


def _unpadded(data: bytes) -> bytes:
    """Half of a camera's packet is spaces before the trailer, which the parser would take one by one."""
    data = data.strip(_PADDING)
    return data[: -len(_TRAILERS[0])].rstrip() if data.endswith(_TRAILERS) else data


def _without_unused_declaration(data: bytes) -> bytes:
    return _OUR_DECLARATION.sub(lambda found: found[0] if re.search(rb"[\s<]%b:" % found[1], data) else b"", data)


def _spliced(data: bytes, splices: list[_Splice]) -> bytes:
    pieces, done = list[bytes](), 0
    for start, end, text in sorted(splices):
        pieces += data[done:start], text
        done = end
    return b"".join([*pieces, data[done:]])
