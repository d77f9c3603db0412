"""A file that can hold tags, whatever its format, and the checked copy that is to replace it."""

import os
from typing import NamedTuple

from geofill.metadata import jpeg, xmp
from geofill.metadata.errors import Refusal
from geofill.metadata.fields import ABOUT_POSITION, MARK_COPIED_TIME, MARK_VERSION, PLACE, WORDS, Changes, Fields
from geofill.metadata.tiff import Content
from geofill.reading.media.names import JPEGS, suffix_of
from geofill.reading.media.stamp import file_stamp
from geofill.storing.journal import Entry, tags_text
from geofill.writing import replacing
from geofill.writing.content import mapped, read_bytes
from geofill.writing.difference import digest, restored, reverse_difference
from geofill.writing.exiftool import ExifTool
from geofill.writing.exiftool_formats import FORMATS, OtherFormat
from geofill.writing.first_sidecar import packet_for
from geofill.writing.replacing import Replacement
from geofill.writing.requests import Kind, Request


class Staged(NamedTuple):
    replacement: Replacement
    entry: Entry
    """Its `path` is still empty: only the write knows its folder."""


class Document:
    kind: Kind
    is_completed = False
    """It has to be written even without `changes`."""
    fields: Fields

    def __init__(self, path: str, stamp: str | None) -> None:
        self.path, self.stamp = path, stamp

    def rehearse(self, changes: Changes) -> None:
        """Raises the `Refusal` that `stage` would, as far as that can be known without writing."""
        raise NotImplementedError

    def stage(self, changes: Changes) -> Staged:
        """Leaves a checked copy, with `changes`, in a temporary file beside this one."""
        raise NotImplementedError

    def _staged(self, temporary: str, old: Content | None, new: Content, after: Changes) -> Staged:
        before, difference = None, b""
        if old is not None:
            before, difference = digest([old]), reverse_difference(new, old)
            if digest(restored(new, difference)) != before:
                raise Refusal("the write could not be undone exactly")
        entry = Entry("", before, digest([new]), len(new), difference, tags_text(self.fields), tags_text(after))
        return Staged(Replacement(self.path, self.stamp, temporary), entry)


class Sidecar(Document):
    kind = Kind.SIDECAR

    def __init__(self, path: str, stamp: str | None, packet: xmp.Packet, data: bytes, photo: str = "") -> None:
        super().__init__(path, stamp)
        self.data, self._packet, self._photo = data, packet, photo
        self.fields = packet.fields

    @classmethod
    def read(cls, path: str) -> Sidecar:
        stamp, data = file_stamp(path), read_bytes(path)
        return cls(path, stamp, xmp.Packet(data), data)

    @classmethod
    def new(cls, path: str, request: Request, copy_of: Sidecar | None = None) -> Sidecar:
        if copy_of:
            copy_of.complete(request.path)
            packet = copy_of._packet
        else:
            packet = xmp.parse(xmp.BLANK) if request.nothing_to_repeat else packet_for(request.path)
        return cls(path, None, packet, b"", request.path)

    def complete(self, photo: str) -> None:
        """Lets the next edit start from what the file says, if this holds nothing but what geofill 0.1 wrote."""
        if self._packet.others or MARK_VERSION not in self.fields or MARK_COPIED_TIME in self.fields:
            return
        first = packet_for(photo)
        if first.others or first.fields.keys() & {*WORDS, *PLACE} - self.fields.keys():
            stale = {name: None for name in first.fields if name in ABOUT_POSITION and name not in PLACE}
            self._packet, self.is_completed = first.edited({**stale, **self.fields}), True

    def is_empty_after(self, changes: Changes) -> bool:
        return self._packet.edited(changes).is_empty

    def rehearse(self, changes: Changes) -> None:
        self._edited(changes)

    def stage(self, changes: Changes) -> Staged:
        packet = self._edited(changes)
        with replacing.temporary_beside(self.path) as temporary:
            replacing.write_and_read_back(temporary, packet.data)
            if self.stamp is None:
                replacing.copy_access(self._photo, temporary)
                return self._staged(temporary, None, packet.data, packet.fields)
            staged = self._staged(temporary, self.data, packet.data, packet.fields)
            if xmp.DARKTABLE not in self.data:
                replacing.copy_attributes(self.path, temporary)
                return staged
            # darktable overwrites, unread, a sidecar that is no newer than its own record of it.
            replacing.copy_attributes(self.path, temporary, modified_ns=os.stat(temporary).st_mtime_ns)
            return staged._replace(entry=staged.entry._replace(modified_before=os.stat(self.path).st_mtime_ns))

    def _edited(self, changes: Changes) -> xmp.Packet:
        if self.stamp:
            replacing.check_replaceable(self.path)
        elif os.path.lexists(self.path):
            raise Refusal("something else has its name")
        return self._packet.edited(changes)


class JpegFile(Document):
    kind = Kind.STILL

    def __init__(self, path: str, stamp: str) -> None:
        super().__init__(path, stamp)
        self._jpeg = jpeg.Jpeg(read_bytes(path))
        self.fields = self._jpeg.fields

    def rehearse(self, changes: Changes) -> None:
        replacing.check_replaceable(self.path)
        self._jpeg.edited(changes)

    def stage(self, changes: Changes) -> Staged:
        replacing.check_replaceable(self.path)
        data = self._jpeg.edited(changes)
        with replacing.temporary_beside(self.path) as temporary:
            replacing.write_and_read_back(temporary, data)
            replacing.copy_attributes(self.path, temporary)
            return self._staged(temporary, self._jpeg.data, data, {**self.fields, **changes})


class OtherFile(Document):
    def __init__(self, path: str, stamp: str, tool: ExifTool) -> None:
        super().__init__(path, stamp)
        self._file = OtherFormat(path, tool)
        self.fields = self._file.fields
        self.kind = Kind.VIDEO if self._file.name in ("MP4", "MOV") else Kind.STILL

    def rehearse(self, changes: Changes) -> None:
        replacing.check_replaceable(self.path)
        self._file.check()

    def stage(self, changes: Changes) -> Staged:
        replacing.check_replaceable(self.path)
        with replacing.temporary_beside(self.path) as temporary:
            after = self._file.write_copy(changes, temporary)
            with mapped(self.path) as old, mapped(temporary) as new:
                staged = self._staged(temporary, old, new, after)
            replacing.copy_attributes(self.path, temporary)
            return staged


def open_document(path: str, tool: ExifTool) -> Document:
    """Raises a `Refusal` for a file that geofill does not write inside."""
    extension = suffix_of(path)
    if extension == ".xmp":
        return Sidecar.read(path)
    if extension not in JPEGS and extension not in FORMATS:
        raise Refusal(f"geofill does not write inside {extension[1:].upper()} files")
    stamp = file_stamp(path)
    if extension in JPEGS or read_bytes(path, len(jpeg.SIGNATURE)) == jpeg.SIGNATURE:
        return JpegFile(path, stamp)
    return OtherFile(path, stamp, tool)
