"""Garmin's TCX, as rows of text."""

from collections.abc import Iterator

from geofill.reading.tracks.invented import NoJourney, names_a_trainer
from geofill.reading.tracks.markup import children, element_batches, local_name
from geofill.reading.tracks.rows import Cells
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile


def tcx_rows(file: InputFile) -> Iterator[Cells]:
    """Also for the older logbook of a Forerunner, which has shorter names."""
    for batch in element_batches(file, track_blocks(file), "Trackpoint", "Name", "Notes"):
        rows: Cells = []
        for element in batch:
            if local_name(element.tag) != "Trackpoint":
                owner = local_name(next(element.iterancestors(), element).tag)
                if names_a_trainer(element.text or "", whole=owner in ("Creator", "Author")):
                    raise NoJourney.virtual(file)
                if owner == "Course":
                    raise NoJourney.planned(file)
            elif (position := element.find("{*}Position")) is not None:
                text = (children(element) | children(position)).get
                lat, lon = text("LatitudeDegrees") or text("Latitude"), text("LongitudeDegrees") or text("Longitude")
                rows += "trkpt", lat, lon, text("AltitudeMeters") or text("Altitude"), text("Time"), None
        yield rows
