"""What a file's own tags say, in any format and without ExifTool."""

import re

from geofill.core import mark
from geofill.metadata.errors import Refusal
from geofill.metadata.fields import mark_in
from geofill.reading.media.names import suffix_of
from geofill.reading.media.read import read_inside
from geofill.writing.content import read_bytes
from geofill.writing.documents import Sidecar

_HEAD = 1 << 19
_PLACE_IN_XMP = re.compile(rb""":(City|State|Country)(=["'][^"']|>[^<\s])""")
_PLACE_IN_IPTC = re.compile(rb"\x1c\x02[\x5a\x5f\x65]\0[\x01-\x40]\w")


def mark_inside(path: str) -> mark.Mark:
    """Empty too for a file that cannot be read."""
    if suffix_of(path) != ".xmp":
        return next((tags.mark for tags in read_inside(path) if tags.mark), {})
    try:
        return mark_in(Sidecar.read(path).fields)
    except OSError, Refusal:
        return {}


def has_place_names(path: str) -> bool:
    head = read_bytes(path, _HEAD)
    return bool(_PLACE_IN_XMP.search(head) or _PLACE_IN_IPTC.search(head))
