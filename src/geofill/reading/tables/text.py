"""A text table's bytes: read, given one kind of line end, and checked for what would slow or mislead Polars."""

import re

import numpy as np

from geofill.core.errors import InputError
from geofill.reading.unpacking import InputFile, MappedFile, read_whole

MAX_GB = 4
HEAD_BYTES = 1 << 18
_CACHED_BYTES = 1 << 17  # fit in the processor's cache
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
Text = bytes | MappedFile


def read_text(file: InputFile, limit_gb: float = MAX_GB) -> Text:
    data = read_whole(file, limit_gb)
    check_encoding(str(file), data[: data.rfind(b"\n", 0, HEAD_BYTES) + 1] or data)  # Polars checks the rest
    if re.fullmatch(rb"\s*+", data):
        raise InputError(f"{file}: the file is empty")
    return tidy(data)


def tidy(data: Text) -> Text:
    """One kind of line end, and none of the NULs that loggers pad their columns with."""
    if data.find(b"\0") >= 0 or data[:3] == _BYTE_ORDER_MARK:
        data = data[:].replace(b"\0", b"").removeprefix(_BYTE_ORDER_MARK)
    return data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n") if data.find(b"\r") >= 0 else data


def check_encoding(name: str, data: Text) -> None:
    try:
        str(data, "utf-8")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise InputError(f'{name}: line {line} is not UTF-8 text; save the file as "CSV UTF-8"') from None


def may_be_untidy(data: Text, separator: str) -> bool:
    """False if every cell starts and ends with plain ASCII, which the bytes show much sooner than the cells."""
    codes = np.frombuffer(data, np.int8)  # signed, so that whatever is not ASCII counts as below `(`
    for start in range(0, len(codes), _CACHED_BYTES):
        block = codes[start : start + _CACHED_BYTES + 1]
        edge = (block == ord(separator)) | (block == ord("\n"))
        odd = (block < ord("(")) > edge
        if (edge[1:] & odd[:-1]).any() or (edge[:-1] & odd[1:]).any():
            return True
    return not (data[:1].isalnum() and data[-1:] == b"\n")  # the file's own two edges


def has_plain_quotes(data: Text, start: int, separator: str) -> bool:
    """Whether, from `start` on, every quote opens a cell, closes one or doubles another, as Polars needs."""
    if data.find(b'"', start) < 0:
        return True
    codes, seen = np.frombuffer(data, np.uint8), 0
    is_edge = np.isin(np.arange(256), list(f'{separator}\n"'.encode()))
    for first in range(start, len(codes), _CACHED_BYTES):
        quotes = first + np.flatnonzero(codes[first : first + _CACHED_BYTES] == ord('"'))
        opening, closing = quotes[seen % 2 :: 2], quotes[1 - seen % 2 :: 2]
        if not is_edge[codes.take(np.r_[opening - 1, closing + 1], mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0
