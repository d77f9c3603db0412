"""Works out when a video began. Its header may give the start or the end, in UTC or on the camera's wall clock."""

from datetime import datetime, timedelta

from geofill.reading.media.names import time_in
from geofill.reading.media.tags import Tags
from geofill.reading.media.values import has_hour, with_zone, zone_between


def start_of_video(name: str, tags: Tags) -> str | None:
    """In the form of `taken`. `None` where nothing improves on the header's time, `tags.created`.

    Cameras name a clip by its start. A name that differs from the header by a time zone, with or without the clip's
    length, shows what the header means. If the zone is zero, the header holds the wall clock.
    """
    if not tags.created or tags.duration_s is None:
        return None
    header, suffix = datetime.fromisoformat(tags.created[:19]), tags.created[19:]
    if_ended = header - timedelta(seconds=round(tags.duration_s))
    if has_hour(named := time_in(name)):
        for start in (if_ended, header) if tags.dated_at_end else (header, if_ended):
            zone = zone_between(datetime.fromisoformat(named[:19]), start)
            if zone == 0:
                return named[:19] + ("Z" if named.endswith("Z") else "" if suffix == "Z" else suffix)
            if zone and suffix == "Z" and not named.endswith("Z"):
                return with_zone(named[:19], zone)
    return if_ended.isoformat() + suffix if tags.dated_at_end else None
