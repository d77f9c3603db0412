"""Reads the log that a dashcam or an action camera keeps beside each clip."""

from geofill.reading.media.tags import Tags

_LONGEST_CLIP_S = 1800  # where the clip is not known to be longer


def read_clip_log(path: str, duration_s: float) -> Tags:
    """The first fix. A log that is much longer than the clip is a track like any other, and says nothing here."""
    from geofill.reading.tracks.read import read_tracks

    points = read_tracks([path], are_tracks=False).points
    if points.is_empty():
        return Tags()
    first = points.row(0, named=True)
    if (points["time"][-1] - first["time"]).total_seconds() > max(duration_s + 60, _LONGEST_CLIP_S):
        return Tags()
    time = f"{first['time']:%Y-%m-%dT%H:%M:%S}{'' if first['local'] else 'Z'}"
    return Tags(created=time, accuracy_m=first["accuracy_m"]).place(first["lat"], first["lon"])
