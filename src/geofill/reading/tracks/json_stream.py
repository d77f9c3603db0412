"""Reads the records of a JSON file a few megabytes at a time, so that its size does not decide the memory."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from geofill.core.errors import InputError
from geofill.reading.tracks.source import MAX_DEPTH, MAX_JSON_GB, track_blocks
from geofill.reading.unpacking import InputFile
from geofill.runtime.progress import progress

MAX_RECORD_MB = 100
_BRACKETS_AND_QUOTES = bytes(character in b'[]{}"' for character in range(256))


def record_batches(file: InputFile) -> Iterator[list[Any]]:
    """The members of the file's outermost lists; or the file's one object, if it is a record itself."""
    pending = b""
    with progress(f"Reading {file.path.name} (MB)") as advance:
        for block in track_blocks(file, MAX_JSON_GB):
            pending = pending + block if pending else block.removeprefix(b"\xef\xbb\xbf").lstrip()
            if parts := _split(file, pending):
                yield _records(file, parts[0])
                pending = parts[1]
            elif len(pending) > MAX_RECORD_MB * 1e6:
                raise InputError(f"{file}: one record is larger than the limit of {MAX_RECORD_MB} MB")
            advance(round(len(block) / 1e6))
    if (_nesting(file, pending)[2][-1:] > 0).any():
        file.warn("cut short; using the points before that")
    else:
        yield _records(file, pending)


def _records(file: InputFile, text: bytes) -> list[Any]:
    try:
        document = msgspec.json.decode(text.replace(b"NaN", b"null"))  # as Python writes a missing number
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file}: not valid JSON: {str(error).partition(' (byte')[0]}") from error
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    return [document, *(record for value in document.values() if isinstance(value, list) for record in value)]


def _nesting(file: InputFile, text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place of each bracket outside strings, the bracket, and the depth after it."""
    unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text
    places = np.flatnonzero(np.frombuffer(unescaped.translate(_BRACKETS_AND_QUOTES), np.bool_))
    signs = np.frombuffer(text, np.uint8)[places]
    quotes = signs == ord('"')
    outside = np.flatnonzero(~(np.logical_xor.accumulate(quotes) | quotes))
    places, signs = places[outside], signs[outside]
    depth = np.cumsum(np.where((signs == ord("[")) | (signs == ord("{")), 1, -1))
    if depth.max(initial=0) > MAX_DEPTH:
        raise InputError(f"{file}: nested deeper than the limit of {MAX_DEPTH} levels")
    return places, signs, depth


def _split(file: InputFile, text: bytes) -> tuple[bytes, bytes] | None:
    """Cuts the start of a document before its last record, and gives both parts the brackets that the cut took."""
    places, signs, depth = _nesting(file, text)
    opens = (signs == ord("[")) | (signs == ord("{"))
    start, end, list_depth = (b"[", b"]", 1) if text.startswith(b"[") else (b'{"":[', b"]}", 2)
    records = np.flatnonzero((signs == ord("{")) & (depth == list_depth + 1))
    if len(records):
        last = records[-1]
        holder = np.flatnonzero(opens[:last] & (depth[:last] == list_depth))
        if len(holder) and signs[holder[-1]] == ord("[") and places[last] > len(start):
            return text[: places[last]].rstrip().removesuffix(b",") + end, start + text[places[last] :]
    return None
