"""What one of Google Takeout's JSON sidecars says."""

from typing import Any

from geofill.metadata.xmp import as_stored
from geofill.reading.media.names import suffix_of
from geofill.reading.media.tags import Listed, ListedTime, Tags
from geofill.reading.media.values import unix_time

_SAME_DEGREES = 0.001  # Google rounds and snaps what the camera recorded, by up to some metres


def read_takeout(item: dict[str, Any]) -> Tags:
    shown, recorded = _position(item.get("geoData")), _position(item.get("geoDataExif"))
    tags = shown if shown.position else recorded
    if shown.position:
        # A place that was picked in Google Photos has a span, or is not repeated as the file's own.
        pairs = zip(shown.position, recorded.position or (1e3, 1e3), strict=True)
        is_moved = any(abs(one - other) > _SAME_DEGREES for one, other in pairs)
        tags.by_hand = is_moved or float(item["geoData"].get("latitudeSpan") or 0) > 0
    taken, uploaded = (float(item.get(key, {}).get("timestamp") or 0) for key in ("photoTakenTime", "creationTime"))
    if abs(taken) > 1 and (time := unix_time(taken, earliest=-5e9)):
        tags.listed = Listed(time, ListedTime.UPLOADED if taken == uploaded else ListedTime.EDITABLE)
    tags.description = as_stored(str(item.get("description") or "")) or None
    tags.made_for = suffix_of(str(item.get("title") or ""))[1:] or None
    return tags


def _position(geo: Any) -> Tags:
    return Tags().place(float(geo.get("latitude", 0)), float(geo.get("longitude", 0))) if geo else Tags()
