"""Reads MP4, MOV and 3GP from their boxes. FFmpeg would decode frames first, and it drops what the makers add."""

import re
import struct

from geofill.metadata.errors import CUT_SHORT, Unreadable
from geofill.metadata.mp4 import Box
from geofill.reading.media.exif import read_exif
from geofill.reading.media.gopro import read_gopro
from geofill.reading.media.stills import xmp_in_boxes
from geofill.reading.media.tags import Tags, caption_of, text_of
from geofill.reading.media.values import has_hour, iso_6709, iso_time, numbers_in, unix_time
from geofill.reading.media.xmp import read_xmp

_FROM_1904_S = 2_082_844_800
_LONGEST_S = 86_400
_EXIF = re.compile(rb"Exif\0\0(?=II\*\0|MM\0\*)")
_SONY_DEVICE = re.compile(rb'<Device manufacturer="([^"]*)" modelName="([^"]*)"(?: serialNo="(?!4294967295)([^"]*)")?')
_SONY_TIME = re.compile(rb'<CreationDate value="([^"]*)"')
_SONY_ZONE = re.compile(rb"USMT.{16}MTDT.*?\0\x0c\0\0\0\x0b..\0\0(..)", re.DOTALL)
_SAMSUNG_ZONE = re.compile(r"([+-])(0\d|1[0-4])([0-5]\d)")
_NIKON_TEXT = re.compile(rb"\0\0\0([\x01\x02\x12\x19])\0\x02\0.([ -~]*)", re.DOTALL)
# These makers put the camera's wall clock where the standard asks for UTC.
_LOCAL_MAKER = re.compile(
    rb"(FUJIFILM|PENTAX|OLYMPUS|SANYO|KODAK|NIKON|Panasonic|CASIO|RICOH|MINOLTA)(?: DIGITAL CAMERA ?([ -~]*))?"
)


def read_quicktime(file: Box) -> list[Tags]:
    movie = next(file.find(b"moov"), None)
    if movie is None:
        raise Unreadable(CUT_SHORT)
    user = {box.kind: box.body() for parent in movie.find(b"udta") for box in parent.children()}
    texts = [*map(_item_list, (*movie.find(b"meta"), *movie.find(b"udta", b"meta"))), _user_texts(user)]
    created_s, duration_s = _header_seconds(movie)
    own = [*map(_tags_of, texts), _read_3gpp(user), *_read_makers(file, user)]
    xmp = [*xmp_in_boxes(file), *([read_xmp(user[b"XMP_"])] if b"XMP_" in user else [])]
    created = unix_time(created_s, _offset_minutes(movie, texts))
    if b"FIRM" in user or b"GPMF" in user:
        return [*own, read_gopro(movie, user, created), *xmp]
    header = Tags(created=created, duration_s=duration_s, dated_at_end=_is_from_android(movie, texts))
    if maker := _LOCAL_MAKER.search(b"\0".join(user.get(kind, b"")[:200] for kind in (b"TAGS", b"\xa9inf", b"PANA"))):
        header.created = header.created and header.created[:19]
        header.make, header.model = text_of(maker[1]), text_of(maker[2])
    return [*own, header, *xmp]


def _header_seconds(movie: Box) -> tuple[int, float]:
    """The header's date, since 1970, and the video's length."""
    header = movie.read(b"mvhd").ljust(32, b"\0")
    seconds, scale, length = struct.unpack_from(">4xQ8xIQ" if header[0] == 1 else ">4xI4xII", header)
    duration_s = length / scale if length < scale * _LONGEST_S else 0
    return seconds - _FROM_1904_S if seconds >= _FROM_1904_S else seconds, duration_s  # some programs count from 1970


def _is_from_android(movie: Box, texts: list[dict[str, str]]) -> bool:
    """Android's recorder dates a video when it stops. Before it stated its version, it had these names for tracks."""
    handlers = (box.body()[24:].rstrip(b"\0") for box in movie.find(b"trak", b"mdia", b"hdlr"))
    return any("android.version" in text for text in texts) or b"VideoHandle" in handlers


def _offset_minutes(movie: Box, texts: list[dict[str, str]]) -> int | None:
    for box in movie.find(b"uuid"):
        if zone := _SONY_ZONE.match(box.body()[:1000]):
            return int.from_bytes(zone[1], signed=True)
    for text in texts:
        if stated := _SAMSUNG_ZONE.fullmatch(text.get("samsung.android.utc_offset", "")):
            return (60 * int(stated[2]) + int(stated[3])) * (-1 if stated[1] == "-" else 1)
    return None


def _item_list(meta: Box) -> dict[str, str]:
    """Items are named by four letters or, with a `keys` box, by their number in it."""
    keys = [box.body() for listing in meta.find(b"keys") for box in listing.children(8)]
    names = {(number + 1).to_bytes(4): key for number, key in enumerate(keys)}
    items = (item for listing in meta.find(b"ilst") for item in listing.children())
    texts = {names.get(item.kind, item.kind).decode("latin-1"): text_of(item.read(b"data")[8:]) for item in items}
    return {name.removeprefix("com.").removeprefix("apple.quicktime."): text for name, text in texts.items() if text}


def _user_texts(user: dict[bytes, bytes]) -> dict[str, str]:
    texts = {}
    for kind, body in user.items():
        if kind.startswith(b"\xa9"):
            # A length and a language come first, though some makers leave them out or nest a `data` box.
            start, length = (16, len(body)) if body[4:8] == b"data" else (4, int.from_bytes(body[:2]))
            if text := text_of(body if body[:1] >= b" " else body[start : start + length]):
                texts[kind.decode("latin-1")] = text
    return texts


def _tags_of(texts: dict[str, str]) -> Tags:
    def first(*names: str) -> str | None:
        return next(filter(None, map(texts.get, names)), None)

    taken = iso_time(first("creationdate", "©day"))
    tags = Tags(
        taken=taken if has_hour(taken) else None,
        accuracy_m=next(iter(numbers_in(first("location.accuracy.horizontal") or "")), None),
        make=first("make", "©mak", "android.manufacturer"),
        model=first("model", "©mod", "©mdl", "android.model"),
        title=first("title", "displayname", "©nam"),
        description=caption_of(first("description", "desc", "©des")),
        keywords=list(filter(None, (first("keywords", "keyw") or "").split(","))),
        live_id=first("content.identifier"),
    )
    return tags.place(*iso_6709(first("location.ISO6709", "©xyz", "location")))


def _read_3gpp(user: dict[bytes, bytes]) -> Tags:
    """Each of these boxes starts with a version and a language."""
    title, description, place = (user.get(kind, b"")[6:] for kind in (b"titl", b"dscp", b"loci"))
    tags = Tags(taken=iso_time(text_of(user.get(b"date"))), title=text_of(title), description=text_of(description))
    after_name = place.partition(b"\0")[2]
    if len(after_name) >= 9:
        lon, lat = struct.unpack_from(">xii", after_name)
        tags.place(lat / 65536, lon / 65536)
    return tags


def _read_makers(file: Box, user: dict[bytes, bytes]) -> list[Tags]:
    """The name and the wall clock that the same camera gives its stills."""
    layers = []
    for body in (user.get(b"CNTH", b""), user.get(b"PANA", b"")):  # Canon and Panasonic: a thumbnail with Exif
        if found := _EXIF.search(body):
            layers.append(read_exif(body[found.end() :]))
    if b"NCDT" in user:
        nikon = {tag: text_of(text) for tag, text in reversed(_NIKON_TEXT.findall(user[b"NCDT"][:2000]))}
        taken = iso_time((nikon.get(b"\x12") or "") + (nikon.get(b"\x19") or ""))
        layers.append(Tags(taken=taken, make=nikon.get(b"\1"), model=nikon.get(b"\2")))
    if b"smta" in user:
        layers.append(Tags(make="Samsung", model=text_of(user[b"smta"].partition(b"mdln")[2])))
    if file.read(b"ftyp").startswith(b"XAVC"):
        clip = file.read(b"meta", b"xml ")
        device, time = _SONY_DEVICE.search(clip), _SONY_TIME.search(clip)
        make, model, serial = map(text_of, device.groups()) if device else ("Sony", None, None)
        layers.append(Tags(taken=iso_time(text_of(time[1])) if time else None, make=make, model=model, serial=serial))
    return layers
