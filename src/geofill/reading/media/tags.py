"""What one block of metadata says. A file has several of these layers, such as its Exif, its XMP and a sidecar."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from geofill.core.flags import Flag
from geofill.core.mark import Mark

FILLER = re.compile(  # what cameras put in the description when the photographer has said nothing
    r"[A-Z ]*DIGITAL (STILL )?CAMERA|SONY DSC|SAMSUNG( [A-Z ]+)?|DCIM\\.*|\w+_PICTURE|LEAD Technologies.*|Exif_JPEG.*"
    r"|(?i:default|smart|dav|cof|mde|rbt|rpt|sdr|hdr|oznor|ptr|edf|btr|bty|qrf|smacap_\w+)"
)


class Problem(NamedTuple):
    """Why a file or a folder was not read."""

    text: str
    flags: Flag = Flag(0)


def cannot_be_read(error: OSError) -> Problem:
    return Problem(f"cannot be read: {error.strerror or error}", Flag.INACCESSIBLE)


class ListedTime(Enum):
    EDITABLE = auto()
    """What the service shows, which the user may have corrected there."""
    ORIGINAL = auto()
    """What the service found when it took the file in."""
    UPLOADED = auto()
    """The service found none, and shows when it got the file."""


class Listed(NamedTuple):
    """A picture's time in a photo service's export."""

    time: str
    kind: ListedTime


@dataclass(slots=True)
class Tags:
    taken: str | None = None
    """The capture time, in the form of the `taken` column."""
    states_offset: bool = False
    """Its offset is from Exif's own tag, which other programs read too, and not from a maker note."""
    created: str | None = None
    """A time that stands in for it, such as when the file was made."""
    listed: Listed | None = None
    duration_s: float | None = None
    """Of a video whose header gave `created`."""
    dated_at_end: bool = False
    """That header was dated when the recording stopped."""
    position: tuple[float, float] | None = None
    accuracy_m: float | None = None
    fix_time: str | None = None
    """When the receiver had the position, in UTC: a date and time, or a time of day alone."""
    by_hand: bool = False
    make: str | None = None
    model: str | None = None
    serial: str | None = None
    title: str | None = None
    description: str | None = None
    keywords: Sequence[str] = ()
    extras: Mapping[str, str] | None = None
    """What else a sidecar must repeat, such as the creator and the rating, by the names of its XMP properties."""
    packet: bytes | None = None
    """The XMP itself."""
    origin: str | None = None
    live_id: str | None = None
    """Shared by the still and the video of a Live Photo."""
    made_for: str | None = None
    """The extension of the file that a sidecar says it describes."""
    from_export: bool = False
    is_sidecar: bool = False
    is_bare: bool = False
    """A sidecar that holds nothing but what geofill 0.1 wrote."""
    mark: Mark | None = None
    problem: str | None = None
    flags: int = 0
    """Of `Flag`."""

    def place(self, lat: float | None, lon: float | None) -> Tags:
        """Takes the position if it is one. Receivers without a fix write 0,0."""
        if lat is not None and lon is not None and (lat or lon):
            if abs(lat) <= 90 and abs(lon) <= 180:
                self.position = lat, lon
            else:
                self.problem = f"its position ({lat:g}, {lon:g}) is not on the globe"
        return self


def overlaid(layers: Sequence[Tags]) -> Tags:
    """The times, the position, the camera and the words, each from the first layer that has it."""
    if len(layers) == 1:
        return layers[0]
    top = Tags()
    for tags in reversed(layers):
        top.states_offset = tags.states_offset if tags.taken else top.states_offset
        top.taken, top.created = tags.taken or top.taken, tags.created or top.created
        top.make, top.model, top.serial = tags.make or top.make, tags.model or top.model, tags.serial or top.serial
        top.title, top.description = tags.title or top.title, tags.description or top.description
        top.keywords, top.origin = tags.keywords or top.keywords, tags.origin or top.origin
        top.position, top.live_id = tags.position or top.position, tags.live_id or top.live_id
        top.listed, top.fix_time = tags.listed or top.listed, tags.fix_time or top.fix_time
        top.problem, top.flags = tags.problem or top.problem, tags.flags | top.flags
    return top


def caption_of(text: str | None) -> str | None:
    """`None` for a camera's `FILLER`."""
    return None if not text or FILLER.fullmatch(text) else text


def text_of(raw: bytes | None) -> str | None:
    """Cameras end their text with a NUL, or pad it with spaces."""
    return (raw.partition(b"\0")[0].decode(errors="replace").strip() or None) if raw else None
