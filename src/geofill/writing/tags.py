"""Which tags must change for a request, and which say a position in each kind of container."""

import math

from geofill.core import mark
from geofill.metadata import fields as names
from geofill.metadata.fields import Changes, Fields, number, same_value
from geofill.reading.media.tags import caption_of
from geofill.writing.requests import Kind, Position, Request
from geofill.writing.time_tags import Tags, copied_time_tags, holds_a_copy, time_tags


def changes_for(request: Request, present: Fields, kind: Kind) -> Changes:
    """What must change so that a container with the `present` tags says what is requested, and nothing against it."""
    wanted: Tags = {}
    if request.position:
        wanted |= _position_tags(request.position, present, kind)
    elif _loses_its_position(request, present, kind):
        wanted |= _without_position(present)
    if request.time:
        wanted |= time_tags(request.time, present, kind)
    elif kind is Kind.SIDECAR and wanted.get(names.MARK_POSITION[0], present.get(names.MARK_POSITION[0])):
        wanted |= copied_time_tags(request.taken, present)
    elif holds_a_copy(present):
        wanted |= copied_time_tags(None, present)
    # What the user has put there stays, in whatever languages.
    wanted |= {name: text for name, text in request.words if not caption_of(present.get(name))}
    return differing(wanted, present)


def differing(wanted: Changes, present: Fields) -> Changes:
    """Those of `wanted` that are not so already, with the mark's version kept in step."""
    changes = {
        name: value
        for name, value in wanted.items()
        if (not same_value(name, present[name], value) if name in present else value is not None)
    }
    if changes:
        marked = any(changes.get(name, present.get(name)) for name in (names.MARK_POSITION[0], names.MARK_TIME[0]))
        if marked != (names.MARK_VERSION in present):
            changes[names.MARK_VERSION] = str(mark.VERSION) if marked else None
    return changes


def position_mark(position: Position) -> Tags:
    radius = None if position.radius_m is None else str(math.ceil(position.radius_m))
    values = (f"{position.lat:.7f}", f"{position.lon:.7f}", position.source, radius, position.method)
    return dict(zip(names.MARK_POSITION, values, strict=True))


def _loses_its_position(request: Request, present: Fields, kind: Kind) -> bool:
    if not (request.overruled and kind is Kind.SIDECAR):
        return request.withdraw and (names.MARK_POSITION[0] in present or request.written_back is not None)
    marks = [names.mark_in(present)]
    return {mark.is_estimate(*position, marks) for position in names.positions_in(present)} == {True}


def _without_position(present: Fields) -> Tags:
    tags: Tags = dict.fromkeys((*names.COORDINATES, *names.PROVENANCE, *names.MARKS_OF_POSITION))
    if _altitude_is_ours(present):
        tags |= dict.fromkeys(names.ALTITUDE)
    return tags | dict.fromkeys(_our_place_names(present))


def _position_tags(position: Position, present: Fields, kind: Kind) -> Tags:
    position = _with_earlier_extras(position, present)
    marks = position_mark(position)
    tags = _without_position(present) | marks
    altitude = position.altitude_m
    if altitude is not None and (_altitude_is_ours(present) or not any(_altitudes(present))):
        altitude = round(altitude, 1)
        tags[names.MARK_ALTITUDE] = str(altitude)
    else:
        altitude = None

    # A position that other tags would contradict is written there too.
    groups = ["GPS"] if kind is Kind.STILL or "GPS:GPSLatitude" in present else []
    if kind is Kind.SIDECAR or "XMP-exif:GPSLatitude" in present or "XMP-exif:GPSLongitude" in present:
        groups.append("XMP-exif")
    for group in groups:
        tags |= _gps_tags(group, position, altitude, marks[f"{names.MARK}:Radius"], present)
    if kind is Kind.VIDEO:
        coordinates = f"{position.lat:.5f} {position.lon:.5f}" + ("" if altitude is None else f" {altitude}")
        tags |= {name: coordinates for name in names.VIDEO_COORDINATES if name in present or "ItemList" not in name}
        tags["UserData:LocationInformation"] = None

    theirs = {name for name in names.PLACE if present.get(name)} - set(_our_place_names(present))
    if position.place and not theirs:
        for name, marked, value in zip(names.PLACE, names.MARK_PLACE, position.place, strict=True):
            tags[name] = tags[marked] = value
    return tags


def _gps_tags(group: str, position: Position, altitude: float | None, radius: str | None, present: Fields) -> Tags:
    tags: Tags = {"GPSProcessingMethod": "MANUAL", "GPSHPositioningError": radius and f"{radius}/1"}
    for tag, degrees, sides in (("GPSLatitude", position.lat, "NS"), ("GPSLongitude", position.lon, "EW")):
        size, side = abs(round(degrees, 7)), sides[round(degrees, 7) < 0]
        if group == "GPS":
            tags[tag], tags[f"{tag}Ref"] = f"{size:.7f}", side
        else:  # XMP holds the hemisphere in the value, and a separate one misleads readers
            tags[tag] = f"{int(size)},{size % 1 * 60:.6f}{side}"
    if altitude is not None:
        tags |= {"GPSAltitude": f"{round(abs(altitude) * 10)}/10", "GPSAltitudeRef": str(int(altitude < 0))}
    if group == "GPS" and "GPS:GPSVersionID" not in present:
        tags["GPSVersionID"] = "2 3 0 0"
    if present.get(f"{group}:GPSStatus") == "V":  # would declare the position void
        tags["GPSStatus"] = None
    if (datum := present.get(f"{group}:GPSMapDatum")) and "84" not in datum:
        tags["GPSMapDatum"] = "WGS-84"
    return {f"{group}:{tag}": value for tag, value in tags.items()}


def _with_earlier_extras(position: Position, present: Fields) -> Position:
    """An altitude and place names from an earlier write stay as long as the position does."""
    if not mark.repeats(names.mark_in(present), position.lat, position.lon):
        return position
    # A video holds five decimals, so a position that was read back from one differs from its mark.
    position = position._replace(
        lat=number(present[names.MARK_POSITION[0]]), lon=number(present[names.MARK_POSITION[1]])
    )
    if position.altitude_m is None and math.isfinite(earlier := number(present.get(names.MARK_ALTITUDE, ""))):
        position = position._replace(altitude_m=earlier)
    if position.place is None and (ours := _our_place_names(present)):
        city, region, country = (present[name] if name in ours else None for name in names.PLACE)
        position = position._replace(place=(city, region, country))
    return position


def _altitudes(present: Fields) -> list[float]:
    found = (number(present[name]) for name in names.ALTITUDE[::2] if name in present)
    return [altitude for altitude in found if math.isfinite(altitude)]


def _altitude_is_ours(present: Fields) -> bool:
    ours = present.get(names.MARK_ALTITUDE)
    return ours is not None and all(abs(abs(number(ours)) - abs(each)) < 0.05 for each in _altitudes(present))


def _our_place_names(present: Fields) -> list[str]:
    pairs = zip(names.PLACE, names.MARK_PLACE, strict=True)
    return [name for name, marked in pairs if marked in present and present[marked] == present.get(name)]
