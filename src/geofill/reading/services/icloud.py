"""Apple's export of iCloud Photos, which lists each picture's date in `Photo Details.csv`."""

import csv
import io
import re
from collections.abc import Iterable

from geofill.core.paths import path_to_text
from geofill.reading.media.values import iso_time
from geofill.runtime.progress import notices

TABLE_NAME = re.compile(r"photo details.*\.csv", re.IGNORECASE)

_HEADER = re.compile(r"^(?=.*img.?name)(?=.*original.?creation.?date).*?([,;\t])", re.IGNORECASE | re.MULTILINE)
_DATE = re.compile(r"([a-z]{3})[a-z]* (\d\d?), ?(\d{4}),? (?:at )?(\d\d?):(\d\d)(?::(\d\d))?\s?([ap]m)?\s(?:gmt|utc)$")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_dates(paths: Iterable[str]) -> dict[str, str | None]:
    """By file name, in UTC. `None` for a name that is listed with different dates."""
    dates: dict[str, str | None] = {}
    for path in paths:
        try:
            rows = _rows(path)
        except (OSError, csv.Error) as error:
            notices.warning("%s: its dates are not used: %s", path_to_text(path), error)
            continue
        if unread := sum(time is None for _, time in rows):
            notices.warning("%s: %s of its dates are not in Apple's form, and are not used", path_to_text(path), unread)
        for name, time in rows:
            dates[name] = time if dates.get(name, time) == time else None
    return dates


def _rows(path: str) -> list[tuple[str, str | None]]:
    """Each name with its time. A spreadsheet may have saved the table with another separator, or under a title."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    if not (header := _HEADER.search(text)):
        raise csv.Error("it lacks the column imgName or originalCreationDate")
    reader = csv.DictReader(io.StringIO(text[header.start() :]), restval="", delimiter=header[1], skipinitialspace=True)
    reader.fieldnames = [re.sub("[^a-z]", "", name.lower()) for name in reader.fieldnames or ()]
    return [
        (name, _time(row.get("originalcreationdate", ""))) for row in reader if (name := row.get("imgname", "").strip())
    ]


def _time(text: str) -> str | None:
    """From `Saturday June 10,2023 8:30 AM GMT`."""
    found = _DATE.search(text.lower().strip())
    if not found or found[1] not in _MONTHS:
        return None
    month, day, year, hour, minute, second, half = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else hour
    return iso_time(f"{year}-{_MONTHS.index(month) + 1}-{day} {hours}:{minute}:{second or 0}Z")
