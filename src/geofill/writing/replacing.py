"""Replaces a file so that, whenever the power fails, it is either the old one or the new one, whole."""

import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from geofill.metadata.errors import Refusal
from geofill.reading.media.stamp import file_stamp

TEMPORARY = re.compile(r"\.geofill-[0-9a-f]{16}\.tmp")
CHANGED = "it has changed since it was scanned: run the command again"

_BACKUP = ".geofill-old"
_NEW = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Replacement(NamedTuple):
    path: str
    stamp: str | None
    """Of `path` when it was read; `None` if it did not exist."""
    temporary: str | None
    """`None` removes `path`."""


def check_replaceable(path: str) -> None:
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        raise Refusal("it is a symbolic link")
    if status.st_nlink > 1:
        raise Refusal("it has hard links, which replacing it would break")
    if not os.access(path, os.W_OK):
        raise Refusal("it is read-only")


@contextmanager
def temporary_beside(path: str) -> Iterator[str]:
    """A name for a temporary file, which is removed if the block fails."""
    temporary = os.path.join(os.path.dirname(path), f".geofill-{secrets.token_hex(8)}.tmp")
    try:
        yield temporary
    except BaseException:
        discard([temporary])
        raise


def write_new(path: str, chunks: Iterable[bytes]) -> None:
    with open(os.open(path, _NEW, 0o600), "wb") as file:
        file.writelines(chunks)


def write_and_read_back(path: str, data: bytes) -> None:
    handle = os.open(path, _NEW, 0o600)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(handle, rest) :]
        os.lseek(handle, 0, os.SEEK_SET)
        if os.read(handle, len(data) + 1) != data:
            raise Refusal("the disk did not give back what was written")
    finally:
        os.close(handle)


def copy_attributes(original: str, temporary: str, *, modified_ns: int | None = None) -> None:
    """Owner, extended attributes (access lists among them), permissions and times."""
    status = os.stat(original)
    try:
        _copy_owner(status, temporary)
    except PermissionError:
        raise Refusal("it belongs to another user or group, and replacing it would change that") from None
    _copy_extended_attributes(original, temporary)
    _set_mode(temporary, stat.S_IMODE(status.st_mode))
    os.utime(temporary, ns=(status.st_atime_ns, status.st_mtime_ns if modified_ns is None else modified_ns))


def copy_access(photo: str, temporary: str) -> None:
    """A new sidecar tells where its photo was taken, so it is as private as the photo."""
    status = os.stat(photo)
    with suppress(PermissionError):
        _copy_owner(status, temporary)
    with suppress(PermissionError):
        _set_mode(temporary, status.st_mode & 0o666 | 0o600)


def flush(temporaries: Sequence[str]) -> None:
    """Puts them all on the disk. Starting every file before waiting for any is much quicker than one by one."""
    for start in range(0, len(temporaries), 100):  # macOS allows 256 open files
        with ExitStack() as stack:
            handles = []
            for temporary in temporaries[start : start + 100]:
                handles.append(os.open(temporary, os.O_RDWR))
                stack.callback(os.close, handles[-1])
                if sys.platform == "linux":
                    os.posix_fadvise(handles[-1], 0, 0, os.POSIX_FADV_DONTNEED)
            for handle in handles:
                os.fsync(handle)
            if sys.platform == "darwin":
                import fcntl

                with suppress(OSError):  # network disks do not offer it
                    fcntl.fcntl(handles[-1], fcntl.F_FULLFSYNC)


def check_unchanged(replacement: Replacement) -> None:
    path, stamp, _ = replacement
    if stamp != (file_stamp(path) if stamp or os.path.lexists(path) else None):
        raise Refusal(CHANGED)


def put_in_place(replacement: Replacement) -> None:
    check_unchanged(replacement)
    path, stamp, temporary = replacement
    if temporary is None:
        os.unlink(path)
    elif sys.platform == "win32" and stamp:
        _replace_on_windows(path, temporary)
    else:
        os.replace(temporary, path)


def clear_leftovers(paths: Iterable[str]) -> None:
    """Among these files, tidies away those that an interrupted replacement left."""
    for path in paths:
        if path.endswith(".tmp") and TEMPORARY.fullmatch(os.path.basename(path)):
            discard([path])
        elif path.endswith(_BACKUP):
            _settle_backup(path)


def flush_folders(paths: Iterable[str]) -> None:
    for folder in set(map(os.path.dirname, paths)):
        with suppress(OSError):  # Windows and some network disks cannot
            handle = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)


def discard(temporaries: Iterable[str | None]) -> None:
    for temporary in filter(None, temporaries):
        with suppress(OSError):
            os.unlink(temporary)


if sys.platform == "win32":

    def _replace_on_windows(path: str, temporary: str) -> None:
        """Unlike a rename, `ReplaceFile` keeps the access list, the named streams and the creation time."""
        import ctypes

        status, backup = os.stat(temporary), path + _BACKUP
        # It takes two renames. Without a backup, a failure between them would lose the old file.
        try:
            if not ctypes.WinDLL("kernel32", use_last_error=True).ReplaceFileW(path, temporary, backup, 0, None, None):
                raise ctypes.WinError(ctypes.get_last_error())
        finally:
            _settle_backup(backup)
        with suppress(OSError):  # copying streams can touch it; the file is replaced whether or not this works
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _settle_backup(backup: str) -> None:
    """Removes it, or if nothing has taken the file's place, puts it back."""
    path = backup.removesuffix(_BACKUP)
    if os.path.lexists(path):
        discard([backup])
    else:
        os.rename(backup, path)


def _copy_owner(status: os.stat_result, path: str) -> None:
    if sys.platform != "win32":
        now = os.stat(path)
        if (now.st_uid, now.st_gid) != (status.st_uid, status.st_gid):
            os.chown(path, status.st_uid, status.st_gid)


def _set_mode(path: str, mode: int) -> None:
    try:
        os.chmod(path, mode)
    except OSError:  # a memory card or a share may have one mode for all, and refuse to hear of another
        if stat.S_IMODE(os.stat(path).st_mode) != mode:
            raise


def _copy_extended_attributes(original: str, temporary: str) -> None:
    if sys.platform == "linux":
        names = []
        with suppress(OSError):
            names = os.listxattr(original)
        for name in names:
            value = os.getxattr(original, name)
            if name not in os.listxattr(temporary) or os.getxattr(temporary, name) != value:
                os.setxattr(temporary, name, value)
    elif sys.platform == "darwin":
        import ctypes

        access_list_and_attributes = 1 | 4
        system = ctypes.CDLL(None, use_errno=True)
        if system.copyfile(os.fsencode(original), os.fsencode(temporary), None, access_list_and_attributes):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
