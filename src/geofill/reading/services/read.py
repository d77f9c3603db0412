"""A JSON sidecar in, its tags out."""

import msgspec

from geofill.reading.media.tags import Tags
from geofill.reading.services.flickr import read_flickr
from geofill.reading.services.takeout import read_takeout


def read_json_sidecar(content: bytes) -> Tags:
    """Any JSON that is neither Takeout's nor Flickr's, such as an album's, says nothing."""
    try:
        item = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"))
        if not isinstance(item, dict) or item.keys().isdisjoint(("photoTakenTime", "date_taken")):
            return Tags()
        tags = read_takeout(item) if "photoTakenTime" in item else read_flickr(item)
    except ValueError, TypeError, AttributeError, KeyError, OverflowError, RecursionError, msgspec.DecodeError:
        return Tags(problem="the JSON is damaged")
    tags.from_export = True
    return tags
