"""Tells the catalogue what a write has stored, so that the next scan need not read those files again."""

import os
from collections.abc import Sequence
from contextlib import suppress

from geofill.core.errors import GeofillError
from geofill.core.paths import path_to_text
from geofill.libraries.scanning import with_catalogue
from geofill.reading.media.names import JPEGS, suffix_of
from geofill.reading.media.record import with_estimate
from geofill.reading.media.stamp import stamp_after_write
from geofill.storing.catalogue import Catalogue, Row
from geofill.writing.requests import Job, Request, Result


def catalogue_estimates(jobs: Sequence[Job], results: Sequence[Result]) -> None:
    """Updates the rows of the files that got a first estimate and nothing else. The next scan reads the others."""
    requests = {request.path: request for job in jobs for request in job.requests}

    def update(catalogue: Catalogue) -> None:
        rows = (_row_after(requests[result.path], result, catalogue) for result in results if result.stamp)
        catalogue.add(filter(None, rows))

    # The files are written, so a disk that is now full costs only the next scan's time.
    with suppress(GeofillError):
        with_catalogue(update)


def _row_after(request: Request, result: Result, catalogue: Catalogue) -> Row | None:
    path, position = request.path, request.position
    if not (result.stamp and position and position.source == "estimate") or request.time:
        return None
    inside = result.target == path and suffix_of(path) in JPEGS
    if not (inside or result.target == f"{path}.xmp"):
        return None
    folder, name = map(path_to_text, os.path.split(path))
    stamp = stamp_after_write(request.stamp, result.stamp, inside=inside)
    if not (stamp and (before := catalogue.record_of(folder, name, request.stamp))):
        return None
    after = with_estimate(before, position.lat, position.lon, position.radius_m, inside=inside)
    return after and (folder, name, stamp, *after)
