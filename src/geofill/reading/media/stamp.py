"""Tells whether a file, or one of its XMP sidecars, has changed since it was read."""

import os


def file_stamp(path: str) -> str:
    """The change time is in it because tag editors often keep both the size and the modification time."""
    status = os.stat(path)
    return f"{status.st_size},{status.st_mtime_ns},{status.st_ctime_ns};"


def xmp_sidecars(path: str) -> list[str]:
    """Those that exist, `IMG.jpg.xmp` before `IMG.xmp`."""
    spellings = ((f"{base}.xmp", f"{base}.XMP") for base in (path, os.path.splitext(path)[0]))
    return [found for names in spellings if (found := next(filter(_is_file, names), None))]


def _is_file(path: str) -> bool:
    # Most are absent, which `access` finds without raising an exception.
    return os.access(path, os.F_OK) and os.path.isfile(path)


def stamp_of(path: str | os.PathLike[str], sidecars: list[str] | None = None) -> str:
    """A scanned item's `stamp` starts with this. Only what an export or a clip's log adds can follow."""
    path = os.fspath(path)
    return f"{file_stamp(path)}{''.join(map(file_stamp, xmp_sidecars(path) if sidecars is None else sidecars))}|"


def stamp_after_write(stamp: str, written: str, *, inside: bool) -> str | None:
    """An item's `stamp` once it, or its first sidecar, has the `file_stamp` `written`. `None` if it had a sidecar."""
    own, _, rest = stamp.partition(";")
    if rest != "|":
        return None
    return f"{written}|" if inside else f"{own};{written}|"
