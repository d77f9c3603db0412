"""What a file's name says: its kind, a time, and sometimes its maker."""

import re
import time

from geofill.reading.media.values import iso_time, unix_time

JPEGS = frozenset((".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".insp"))
RAWS = frozenset((".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq", ".kdc"))
RAWS |= {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"}
VIDEOS = frozenset((".3g2", ".3gp", ".avi", ".m2t", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".qt", ".webm"))
MEDIA = JPEGS | RAWS | VIDEOS | frozenset([".avif", ".heic", ".heif", ".hif", ".jxl", ".png", ".tif", ".tiff", ".webp"])
NEVER_TRACKS = (".xmp", ".srt", ".aae", ".thm", ".lrv")

_TIME = re.compile(
    r"(?<!\d)((?:19[7-9]|20[0-9])\d)([-_.]?)([01]\d)\2([0-3]\d)"
    r"(?:(?:[-_T ]{0,3}| [^\W\d]{1,3}(?: las?)? )(\d\d?(?=[-_.:h]\d\d[-_.:m])|\d\d)[-_.:h]?([0-5]\d)[-_.:m]?([0-5]\d)"
    r"(?:(\d{3})(?!\d)|\.(\d{3,6})|(?!\d))(?:\s?([AP])M)?(Z\b|\+\d{4})?|(?!\d))"
)
_DASHCAM_DATE = re.compile(r"(?<!\d)(20\d\d)_(?=[01]\d[0-3]\d_\d{6})")  # 2024_0503_100000
# Services also give files long numbers that are no times, so seconds count only alone or after a plain word.
_SINCE_1970 = re.compile(
    r"(?:(?!received|snapchat)\D*(?P<milliseconds>1\d{12})"
    r"|(?:(?:img|image|pic|photo|vid|video|screenshot)[-_ ]?)?(?P<seconds>1\d{9}))"
    r"(?: ?\(\d+\)|[-_~]\d\d?|[-_ ][^\W\d]{2,})?\.\w+",
    re.IGNORECASE,
)
_FIRST_PHONES_S = 1_262_304_000  # 2010


def suffix_of(name: str) -> str:
    """`.jpg` for `A.JPG`. Of a name without a dot, only something that is no suffix."""
    return name[name.rfind(".") :].lower()


def time_in(name: str) -> str | None:
    """In the form of the `taken` column."""
    if found := _SINCE_1970.fullmatch(name):
        seconds = int((found["milliseconds"] or found["seconds"])[:10])
        return unix_time(seconds) if _FIRST_PHONES_S < seconds < time.time() + 86_400 else None
    found = _TIME.search(_DASHCAM_DATE.sub(r"\1", name))
    if not found:
        return None
    year, _, month, day, hour, minute, second, milliseconds, fraction, half, zone = found.groups("")
    date = f"{year}-{month}-{day}"
    if not hour:
        return iso_time(date)
    hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour)
    zone = "Z" if name.startswith("PXL_") else zone
    return iso_time(f"{date}T{hours}:{minute}:{second}.{milliseconds or fraction or 0}{zone}") or iso_time(date)


def maker_in(name: str) -> str | None:
    """For videos, in which many cameras do not name themselves."""
    return {"PXL_": "Google", "DJI_": "DJI", "MVI_": "Canon"}.get(name[:4])
