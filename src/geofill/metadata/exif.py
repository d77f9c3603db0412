"""Edits an Exif block without moving a byte of it: changed directories are appended, and pointed to.

Maker notes hold offsets that nobody outside the maker can be sure of finding, so nothing that exists may move.
"""

from collections.abc import Container
from operator import itemgetter
from typing import NamedTuple

from geofill.metadata.errors import Refusal
from geofill.metadata.exif_values import LONG, TAGS, decode, encode
from geofill.metadata.fields import Changes, same_value
from geofill.metadata.tiff import SIZES, Directory, Entry, Tiff

BLANK = b"MM\0*\0\0\0\x08" + bytes(6)
MAKER_NOTE = 0x927C

_EXIF, _GPS, _INTEROPERABILITY = 0x8769, 0x8825, 0xA005  # the tags that point to directories
_MAIN = -1  # which no tag points to
_PICTURE_LENGTHS = {0x0201: 0x0202, 0x0111: 0x0117}  # by the tag of a thumbnail's start
_NAMES = {
    pointer: {tag: name for name, (tag, _) in TAGS.items() if name.startswith(group)}
    for pointer, group in ((_MAIN, "IFD0"), (_EXIF, "ExifIFD"), (_GPS, "GPS"))
}

_Span = tuple[int, int]


class _Content(NamedTuple):
    """A directory to append, with the values of those entries that do not keep theirs where it is."""

    entries: list[Entry]
    values: dict[int, bytes]


_ABSENT = Directory(0, (), 0)


class Block:
    def __init__(self, data: bytes) -> None:
        if data[:4] not in (b"II*\0", b"MM\0*") or len(data) < 8:
            raise Refusal("its Exif block is damaged")
        self._tiff = tiff = Tiff(data)
        self.data, self.order, self.value = data, tiff.order, tiff.raw
        self._count, self._offset, self._entry = tiff.layout
        self.main = self._directory(tiff.first)
        self.exif, self.gps = self._child(_EXIF), self._child(_GPS)
        self.fields = {
            names[entry[0]]: decode(names[entry[0]], entry[1], self.value(entry), self.order)
            for names, directory in ((_NAMES[_MAIN], self.main), (_NAMES[_EXIF], self.exif), (_NAMES[_GPS], self.gps))
            for entry in directory.entries
            if entry[0] in names
        }

    @property
    def maker_note_start(self) -> int | None:
        return next(iter(self.exif.pointers(MAKER_NOTE)), None)

    def edited(self, changes: Changes) -> Block:
        """The block with `changes`, read back and checked."""
        kept = self._start_of_our_gps() or len(self.data)
        new = {}
        if not changes.keys().isdisjoint(_NAMES[_EXIF].values()):
            new[_EXIF] = self._content(_EXIF, changes)
        if kept < len(self.data) or not changes.keys().isdisjoint(_NAMES[_GPS].values()):
            new[_GPS] = self._content(_GPS, changes)  # last, so that the next edit can use its room again

        out, slots = bytearray(self.data[:kept]), []
        start, entries, following, _ = self.main
        tags = [entry[0] for entry in entries]
        needs_pointers = any((pointer in tags) != bool(content.entries) for pointer, content in new.items())
        if needs_pointers or not changes.keys().isdisjoint(_NAMES[_MAIN].values()):
            entries, values = self._content(_MAIN, changes)
            pointers = [(pointer, LONG, 1, 0) for pointer, content in new.items() if content.entries]
            entries = sorted([entry for entry in entries if entry[0] not in new] + pointers, key=itemgetter(0))
            start, tags = self._append(out, _Content(entries, values), following), [entry[0] for entry in entries]
            slots.append(4)
            self._offset.pack_into(out, 4, start)
        for pointer, content in new.items():
            if content.entries:
                slots.append(start + 10 + 12 * tags.index(pointer))
                self._offset.pack_into(out, slots[-1], self._append(out, content, 0))

        result = Block(bytes(out))
        self._check(result, changes, [(at, at + 4) for at in slots if at < kept], kept)
        return result

    def _check(self, result: Block, changes: Changes, pointers: list[_Span], kept: int) -> None:
        expected = {name: value for name, value in {**self.fields, **changes}.items() if value is not None}
        if result.fields != expected and not all(same_value(n, result.fields.get(n), expected.get(n)) for n in TAGS):
            raise Refusal("its Exif block did not read back as intended")
        unmoved = bytearray(result.data[:kept])
        for start, end in pointers:
            unmoved[start:end] = self.data[start:end]
        if not self.data.startswith(unmoved) or not self._has_the_other_tags_of(result):
            raise Refusal("editing its Exif block would change other tags")
        extents = self._extents()
        for start, end in (*pointers, (kept, len(result.data))):
            if [first for first, last in extents if start < last and first < end]:
                raise Refusal("a tag in its Exif block points at the bytes that would change")

    def _has_the_other_tags_of(self, other: Block) -> bool:
        def differ_only_in(tags: Container[int], one: Directory, two: Directory) -> bool:
            return one == two or all(entry[0] in tags for entry in set(one.entries).symmetric_difference(two.entries))

        return (
            self.main.following == other.main.following
            and differ_only_in((_EXIF, _GPS, *_NAMES[_MAIN]), self.main, other.main)
            and differ_only_in(_NAMES[_EXIF], self.exif, other.exif)
            and self._other_gps_values() == other._other_gps_values()
        )

    def _other_gps_values(self) -> set[object]:
        return {(*entry[:3], self.value(entry)) for entry in self.gps.entries if entry[0] not in _NAMES[_GPS]}

    def _extents(self) -> list[_Span]:
        """The bytes that tags outside the GPS directory point to."""
        directories, extents = [self.main, self.exif], []
        for start in (self.main.following, *self.exif.pointers(_INTEROPERABILITY)):
            try:
                directories.append(self._directory(start) if start else _ABSENT)
            except Refusal:
                extents.append((start, start + 2))
        for _, entries, _, _ in directories:
            for tag, kind, count, at in entries:
                if kind in SIZES and (size := SIZES[kind] * count) > 4:
                    extents.append((at, at + size))
                elif kind == LONG and tag in _PICTURE_LENGTHS:
                    extents += [(at, at + entry[3]) for entry in entries if entry[:2] == (_PICTURE_LENGTHS[tag], LONG)]
        return extents

    def _start_of_our_gps(self) -> int | None:
        """Of a GPS directory that an earlier edit left at the end."""
        start = self.gps.start
        if self.fields.get("GPS:GPSProcessingMethod") != "MANUAL" or start < self.main.start:
            return None
        again = bytearray(start)
        self._append(again, self._content(_GPS, {}), 0)
        return start if again[start:] == self.data[start:] else None

    def _content(self, pointer: int, changes: Changes) -> _Content:
        changed = {tag: name for tag, name in _NAMES[pointer].items() if name in changes}
        directory = self.gps if pointer == _GPS else self.exif if pointer == _EXIF else self.main
        entries = [entry for entry in directory.entries if entry[0] not in changed]
        # GPS values hold no offsets, so they can come along.
        values = {entry[0]: self.value(entry) for entry in entries} if pointer == _GPS else {}
        for tag, name in changed.items():
            if (text := changes[name]) is not None:
                values[tag], kind = encode(name, text, self.order), TAGS[name][1]
                entries.append((tag, kind, len(values[tag]) // SIZES[kind], 0))
        return _Content(sorted(entries, key=itemgetter(0)), values)

    def _append(self, out: bytearray, content: _Content, following: int) -> int:
        out += bytes(len(out) % 2)
        start, tail = len(out), b""
        end = start + 6 + 12 * len(content.entries)
        out += self._count.pack(len(content.entries))
        values, pack = content.values, self._entry.pack
        for tag, kind, count, slot in content.entries:
            if value := values.get(tag):
                if len(value) <= 4:
                    (slot,) = self._offset.unpack(value.ljust(4, b"\0"))
                else:
                    slot = end + len(tail)
                    tail += value + bytes(len(value) % 2)
            out += pack(tag, kind, count, slot)
        out += self._offset.pack(following) + tail
        return start

    def _directory(self, start: int) -> Directory:
        directory = self._tiff.directory(start)
        if not directory.is_whole:
            raise Refusal("a directory in its Exif block is damaged")
        return directory

    def _child(self, pointer: int) -> Directory:
        found = [entry for entry in self.main.entries if entry[0] == pointer]
        if not found:
            return _ABSENT
        _, kind, count, start = found[0]
        if len(found) > 1 or SIZES.get(kind, 0) * count != 4:
            raise Refusal("a pointer in its Exif block is damaged")
        return self._directory(start) if start else _ABSENT
