"""Prepares one file's way back: its identical bytes or, if it has been edited since, the file without our tags."""

import os

from geofill.metadata.errors import Refusal
from geofill.metadata.tiff import Content
from geofill.reading.media.stamp import file_stamp
from geofill.storing.journal import Entry, read_tags
from geofill.writing import replacing
from geofill.writing.batches import Prepared
from geofill.writing.content import mapped, read_bytes
from geofill.writing.difference import DAMAGED_ENTRY, digest, restored, reverse_difference
from geofill.writing.documents import Sidecar, Staged, open_document
from geofill.writing.exiftool import ExifTool
from geofill.writing.replacing import Replacement
from geofill.writing.requests import Obstacle, Outcome, Result
from geofill.writing.take_back import take_back

_LARGEST_REBASE = 256 << 20  # three versions of the file are in memory at once


def undo_file(entry: Entry, path: str, later: Entry | None, tool: ExifTool) -> Prepared:
    """`later` is the entry of the write that next changed the file."""
    if entry.digest_before is None and not os.path.lexists(path):
        return Prepared([Result(path, Outcome.UNCHANGED)], [])
    stamp = file_stamp(path)
    with mapped(path) as content:
        now = digest([content])
        if now == entry.digest_before:
            return Prepared([Result(path, Outcome.UNCHANGED)], [])
        if now == entry.digest_after and entry.digest_before is None:
            return _replaced(Outcome.REMOVED, Replacement(path, stamp, None), entry)
        if now == entry.digest_after:
            return _replaced(Outcome.RESTORED, Replacement(path, stamp, _earlier_copy(entry, path, content)), entry)
        can_rebase = later and later.digest_after == now and len(content) < _LARGEST_REBASE
    return _tag_by_tag(entry, path, later if can_rebase else None, tool)


def _replaced(outcome: Outcome, replacement: Replacement, entry: Entry) -> Prepared:
    return Prepared([Result(replacement.path, outcome, replacement.path)], [Staged(replacement, entry)])


def _earlier_copy(entry: Entry, path: str, content: Content) -> str:
    replacing.check_replaceable(path)
    with replacing.temporary_beside(path) as temporary:
        replacing.write_new(temporary, restored(content, entry.difference))
        with mapped(temporary) as copy:
            if digest([copy]) != entry.digest_before:
                raise Refusal("the journal does not give back its earlier bytes")
        replacing.copy_attributes(path, temporary, modified_ns=entry.modified_before)
        return temporary


def _tag_by_tag(entry: Entry, path: str, later: Entry | None, tool: ExifTool) -> Prepared:
    before, after = read_tags(entry.tags_before), read_tags(entry.tags_after)
    if before is None or after is None:
        raise Refusal(DAMAGED_ENTRY)
    document = open_document(path, tool)
    changes, superseded = take_back(document.fields, before, after)
    if changes and entry.digest_before is None and isinstance(document, Sidecar) and document.is_empty_after(changes):
        return _replaced(Outcome.REMOVED, Replacement(path, document.stamp, None), entry)
    staged = [document.stage(changes)] if changes else []
    if superseded and later is None:
        return Prepared(
            [
                Result(
                    path, Outcome.LEFT, None, "a later write has replaced it: undo that one first", Obstacle.SUPERSEDED
                )
            ],
            staged,
        )
    reason = "it has been edited since, so only what this write put in was taken out"
    result = Result(path, Outcome.CLEANED, path, reason) if changes else Result(path, Outcome.UNCHANGED)
    return Prepared([result], staged, later and _rebased(later, entry, path, staged))


def _rebased(later: Entry, entry: Entry, path: str, staged: list[Staged]) -> Entry:
    """The later entry as if this write had never been, so that undoing both still gives the first bytes."""
    old = read_bytes(path)
    new = read_bytes(staged[0].replacement.temporary or path) if staged else old
    difference = b""
    if entry.digest_before is not None:
        between = b"".join(restored(old, later.difference))
        difference = reverse_difference(new, b"".join(restored(between, entry.difference)))
    return entry._replace(
        path=later.path,
        digest_after=digest([new]),
        size_after=len(new),
        difference=difference,
        tags_after=staged[0].entry.tags_after if staged else later.tags_after,
    )
