"""HEIC, PNG, WebP, TIFF, MP4 and MOV: ExifTool makes the edited copy, and we check it."""

import errno
import os
import re
import struct
from collections import Counter

from geofill.metadata.chunks import WEBP_ALPHA, WEBP_FLAGS, webp_has_alpha
from geofill.metadata.credentials import VOID, has_credentials
from geofill.metadata.errors import CUT_SHORT, Refusal
from geofill.metadata.fields import DATES, KEYWORD_SEPARATOR, KEYWORDS, MANAGED, NUMERIC, Changes, number, same_value
from geofill.reading.media.names import suffix_of
from geofill.writing.content import mapped, read_bytes
from geofill.writing.exiftool import ExifTool
from geofill.writing.picture_data import picture_digest

_OLDEST = 12.46  # the first to write WebP
_KEEPS_HEIC_WHOLE = 13.49  # earlier ones hide HDR gain maps, or break motion photos
FORMATS = {
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIC"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".mp4", ".m4v"), "MP4"),
    ".mov": "MOV",
    ".png": "PNG",
    ".webp": "WebP",
}
_FILE_TYPES = {
    "HEIC": ("HEIC", "HEIF"),
    "TIFF": ("TIFF",),
    "MP4": ("MP4", "M4V", "MOV"),
    "MOV": ("MP4", "M4V", "MOV"),
    "PNG": ("PNG", "APNG"),
    "WebP": ("WEBP", "Extended WEBP"),
}
_TOOLKIT = "XMP-x:XMPToolkit"
_EVERYTHING = ("-u", "-b")
# Where things lie in the file, which an edit changes.
_LAYOUT = re.compile(
    r"SourceFile|(System|ExifTool):.*|File:FileType.*|File:CurrentIPTCDigest|RIFF:WebP_Flags|QuickTime:Wide|.*:(MediaData(Offset|Size)?"
    r"|(Thumbnail|Strip|Tile|Chunk)Offset(s|64)?|(PreviewImage|JpgFromRaw|OtherImage)Start)"
)
_TRACK_DATE = re.compile(r"^Track\d+:(?=(Track|Media)(Create|Modify)Date$)")
_COUNTER_CODE = re.compile(r"%[-+]?\d*\.?\d*[lun]?[cC]")


class OtherFormat:
    def __init__(self, path: str, tool: ExifTool) -> None:
        self.name = FORMATS[suffix_of(path)]
        tool.require(_KEEPS_HEIC_WHOLE if self.name == "HEIC" else _OLDEST, self.name)
        self._path, self._tool = path, tool
        self._tags = self._read(path)
        self.fields = {name: value for name, value in self._tags if name in MANAGED}

    def check(self) -> None:
        tags = dict(self._tags)
        if "ExifTool:Error" in tags:
            raise Refusal(f"ExifTool could not read it: {tags['ExifTool:Error']}")
        if not (found := tags.get("File:FileType", "")).startswith(_FILE_TYPES[self.name]):
            raise Refusal(f"it is named as {self.name} but holds {found}")
        try:
            with mapped(self._path) as data:
                if has_credentials(data):
                    raise Refusal(VOID)
        except struct.error:
            raise Refusal(CUT_SHORT) from None
        if _COUNTER_CODE.search(os.path.dirname(self._path)):
            raise Refusal("ExifTool would take the % in its folder's name for a code")

    def write_copy(self, changes: Changes, copy: str) -> dict[str, str]:
        """Makes `copy`, beside the file, and returns its fields."""
        self.check()
        settings = [f"-{name}={each}" for name, value in changes.items() for each in _spelled(name, value)]
        settings += [f"-{name}={value}" for name, value in self._tags if name == _TOOLKIT]
        # In the name to write to, ExifTool takes `%` for a code. `%d` stands for the file's folder.
        name = f"%d{os.path.basename(copy)}" if "%" in copy else copy
        output = self._tool.run(["-n", *settings, "-o", name, self._path])
        if re.search(r"^Error: Error (creating|writing)", output, re.M):
            code = errno.ENOSPC if os.access(os.path.dirname(copy), os.W_OK) else errno.EACCES
            raise OSError(code, "ExifTool could not write a copy: the disk is full, or the folder read-only")
        if errors := re.findall(r"^Error: (.*?)(?: - .*)?$", output, re.M):
            raise Refusal(f"ExifTool refused it: {errors[0]}")
        if not os.path.exists(copy):
            raise Refusal(f"ExifTool wrote nothing: {output.strip()[:200]}")
        if self.name == "WebP":
            _restore_alpha_flag(self._path, copy)

        tags = self._read(copy)
        for name, value in changes.items():
            found: list[str | None] = [each for key, each in tags if key == name] or [None]
            if not all(same_value(name, each, value) for each in found):
                raise Refusal(f"ExifTool did not store its {name} as asked")
        for name, _ in Counter(self._tags) - Counter(tags):
            if name not in changes and not _LAYOUT.fullmatch(name):
                raise Refusal(f"ExifTool would change its {name}")
        if picture_digest(copy, self.name) != picture_digest(self._path, self.name):
            raise Refusal("ExifTool would change its picture data")
        return {name: value for name, value in tags if name in MANAGED}

    def _read(self, path: str) -> list[tuple[str, str]]:
        """Each track of a video has dates of its own, which are set all at once."""
        return [(_TRACK_DATE.sub("QuickTime:", name), value) for name, value in self._tool.read(path, *_EVERYTHING)]


def _spelled(name: str, value: str | None) -> list[str]:
    if name == KEYWORDS and value:
        return value.split(KEYWORD_SEPARATOR)
    if name in DATES and value:  # ExifTool takes even XMP's in the form of Exif
        return [value[:10].replace("-", ":") + value[10:].replace("T", " ")]
    return [f"{number(value):.9f}" if value and name in NUMERIC else value or ""]


def _restore_alpha_flag(original: str, copy: str) -> None:
    """ExifTool before 13.15 leaves it out of the header that it gives a simple lossless file."""
    head = read_bytes(copy, 32)
    if head[12:16] == b"VP8X" and webp_has_alpha(read_bytes(original, 32)) and not webp_has_alpha(head):
        with open(copy, "r+b") as file:
            file.seek(WEBP_FLAGS)
            file.write(bytes([head[WEBP_FLAGS] | WEBP_ALPHA]))
