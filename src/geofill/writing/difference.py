"""The small difference from which a file's earlier bytes can be made again.

It is a zlib stream of steps, each three little-endian 64-bit numbers and some bytes: copy `length` bytes from `start`
in the newer file, then add the `added` bytes that follow.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator

import xxhash

from geofill.metadata.errors import Refusal
from geofill.metadata.tiff import Content

DAMAGED_ENTRY = "its entry in the journal is damaged"

_STEP = struct.Struct("<QQQ")
_PROBE = 24
_STRIDE, _CHUNK = 256, 1 << 20


def digest(chunks: Iterable[Content]) -> bytes:
    state = xxhash.xxh3_128()
    for chunk in chunks:
        state.update(chunk)
    return state.digest()


def reverse_difference(new: Content, old: Content) -> bytes:
    steps, at, start = list[bytes](), 0, 0
    while at < len(old):
        length = _common_length(old, at, new, start)
        resumes, found = _next_match(old, at + length, new, start + length)
        steps += _STEP.pack(start, length, resumes - at - length), old[at + length : resumes]
        at, start = resumes, found
    joined = b"".join(steps)
    return zlib.compress(joined, 1 if len(joined) > 512 else 0)


def restored(new: Content, difference: bytes) -> Iterator[bytes]:
    try:
        steps, at = zlib.decompress(difference), 0
    except zlib.error:
        raise Refusal(DAMAGED_ENTRY) from None
    while at < len(steps):
        start, length, added = _STEP.unpack(steps[at : at + _STEP.size].ljust(_STEP.size, b"\xff"))
        if start + length > len(new):
            raise Refusal(DAMAGED_ENTRY)
        for first in range(start, start + length, _CHUNK):
            yield new[first : min(first + _CHUNK, start + length)]
        at += _STEP.size + added
        yield steps[at - added : at]


def _common_length(one: Content, at: int, other: Content, other_at: int) -> int:
    """Compares ever longer pieces until one differs, and starts again from there with short ones."""
    start, shift, size = at, other_at - at, _STRIDE
    end = min(len(one), len(other) - shift)
    # Past the metadata, all the rest is the same. This finds so without a copy.
    if len(one) + shift == len(other) and isinstance(one, bytes) and one.endswith(memoryview(other)[other_at:]):
        return end - start
    while at < end:
        stop = at + size if at + size < end else end
        mine, theirs = one[at:stop], other[at + shift : stop + shift]
        if mine == theirs:
            at, size = stop, size * 2 if size < _CHUNK else size
        elif size > _STRIDE:
            size = _STRIDE
        else:
            return stop - start - ((int.from_bytes(mine) ^ int.from_bytes(theirs)).bit_length() + 7) // 8
    return at - start


def _next_match(old: Content, start: int, new: Content, near: int) -> tuple[int, int]:
    """The next place in `old` that `new` also holds, and where. The longer the search, the wider its steps and view."""
    at = start
    while at + _PROBE <= len(old):
        probe, skipped = old[at : at + _PROBE], at - start
        if new[near + skipped : near + skipped + _PROBE] == probe:
            return at, near + skipped
        reach = 8192 + 256 * skipped
        found = new.find(probe, near, near + reach)
        if found < 0:
            found = new.rfind(probe, max(0, near - reach), near + _PROBE)
        if found >= 0:
            return at, found
        at += max(8, skipped // 4)
    return len(old), 0
