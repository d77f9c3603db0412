"""Reads AVI, MTS, MKV and WebM through FFmpeg."""

import re
import struct
from itertools import islice
from typing import BinaryIO

from geofill.metadata.errors import Unreadable
from geofill.reading.media.tags import Tags, text_of
from geofill.reading.media.values import degrees, iso_6709, iso_time

_CAMCORDER_DATA = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_MAKERS = {0x0103: "Panasonic", 0x0108: "Sony", 0x1011: "Canon", 0x1104: "JVC"}
_CAMERA_SOFTWARE = re.compile(r"(Canon)MVI\d+|(PENTAX|FUJIFILM|OLYMPUS|CASIO|NIKON) +(.+)")
# Only these: a playlist dressed as a video would make FFmpeg open other files and addresses.
_FORMATS = "avi,mpegts,matroska,webm,mpeg,asf"


def read_with_ffmpeg(file: BinaryIO) -> list[Tags]:
    import av

    try:
        with av.open(file, "r", container_options={"format_whitelist": _FORMATS}) as video:
            texts = {name.lower(): text_of(text.encode(errors="replace")) for name, text in video.metadata.items()}
            packets = islice(video.demux(video=0), 3) if video.format.name == "mpegts" and video.streams.video else ()
            frames = b"".join(map(bytes, packets))
    except av.FFmpegError:
        raise Unreadable("not a video in a known format, or damaged") from None
    text = texts.get
    tags = Tags(
        taken=iso_time(text("com.apple.quicktime.creationdate")),
        created=iso_time(text("creation_time")) or iso_time(text("date")),
        make=text("make") or text("com.apple.quicktime.make"),
        model=text("model") or text("com.apple.quicktime.model"),
        title=text("title"),
        description=text("description"),
        keywords=list(filter(None, (text("keywords") or "").split(","))),
    )
    if camera := _CAMERA_SOFTWARE.fullmatch(text("software") or ""):
        tags.make, tags.model = camera[1] or camera[2], camera[3]
    tags.place(*iso_6709(text("location") or text("com.apple.quicktime.location.iso6709")))
    return [read_camcorder_data(frames), tags]


def read_camcorder_data(frames: bytes) -> Tags:
    """AVCHD cameras write four-byte records into the H.264 stream, which guards runs of zeros with a 3."""
    data = frames.partition(_CAMCORDER_DATA)[2][:2000].replace(b"\0\0\3", b"\0\0")
    count = min(data[0], (len(data) - 1) // 5) if data else 0
    records: dict[int, bytes] = dict(struct.iter_unpack("B4s", data[1 : 1 + 5 * count]))

    def joined(first: int, last: int) -> bytes:
        return b"".join(records.get(tag, bytes(4)) for tag in range(first, last + 1))

    def angle(side: int) -> float | None:
        parts = list(struct.iter_unpack(">HH", joined(side + 1, side + 3)))
        known = tuple(top / bottom for top, bottom in parts) if all(bottom for _, bottom in parts) else ()
        return degrees(known, chr(joined(side, side)[0]))

    stamp = joined(0x18, 0x19)
    zone, t = stamp[0], stamp[1:].hex()  # binary-coded decimal
    offset = f"{'-' if zone & 0x20 else '+'}{zone >> 1 & 15:02}:{30 * (zone & 1):02}"
    tags = Tags(
        taken=iso_time(f"{t[:4]}-{t[4:6]}-{t[6:8]} {t[8:10]}:{t[10:12]}:{t[12:]}{'' if zone & 0x80 else offset}"),
        make=_MAKERS.get(int.from_bytes(joined(0xE0, 0xE0)[:2])),
    )
    tags.model = text_of(joined(0xE4, 0xE6)) if tags.make == "Sony" else None
    return tags.place(angle(0xB1), angle(0xB5))
