"""Durations, clock errors and dates, as people type and read them."""

import re
from datetime import datetime, timedelta
from zoneinfo import available_timezones

HOUR_S, DAY_S = 3_600, 86_400
_YEAR_S = 365 * DAY_S
_SPELLINGS = {
    spelling: seconds
    for spellings, seconds in (
        ("y yr year years", _YEAR_S),
        ("d day days", DAY_S),
        ("h hr hrs hour hours", HOUR_S),
        ("m min mins minute minutes", 60),
        ("s sec secs second seconds", 1),
    )
    for spelling in spellings.split()
}
_AMOUNT = re.compile(r"(\d{1,12}(?:\.\d+)?) ?([a-z]+)[ ,]*")
_DIAL = re.compile(r"(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_LARGEST_S = 3000 * _YEAR_S

_UNITS = ((365.25 * DAY_S, "year"), (DAY_S, "day"), (HOUR_S, "h"), (60, "min"))
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def read_offset(text: str) -> float | None:
    """Seconds from `+2:07:00`, `-9h`, `2 h 7 min fast` or `+1y 3d 2:07`; None if it is no offset."""
    rest = " ".join(text.lower().replace("−", "-").split())
    sign = -1 if rest.startswith("-") or rest.endswith(("slow", "behind")) else 1
    rest = re.sub(r"^[+-] ?| ?(fast|ahead|slow|behind)$", "", rest)
    if rest == "0":
        return 0.0
    parts = []
    while (amount := _AMOUNT.match(rest)) and amount[2] in _SPELLINGS:
        parts.append(float(amount[1]) * _SPELLINGS[amount[2]])
        rest = rest[amount.end() :]
    if dial := _DIAL.fullmatch(rest):
        parts.append(int(dial[1]) * HOUR_S + int(dial[2]) * 60 + float(dial[3] or 0))
    elif rest:
        return None
    return sign * sum(parts) if parts and sum(parts) < _LARGEST_S else None


def read_zone(text: str) -> str | None:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}
    return zones.get(text.strip().lower().replace(" ", "_"))


def spell_span(seconds: float) -> str:
    """The two largest units: `45 s`, `2 h 7 min`, `24 years 130 days`."""
    rest = abs(seconds)
    if rest < 59.5:
        return f"{rest:.0f} s"
    rest += 30
    parts: list[str] = []
    for size, name in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count:.0f} {name}{'s' if size >= DAY_S and count > 1 else ''}" if count else "")
    return " ".join(part for part in parts[:2] if part)


def spell_error(ahead_s: float) -> str:
    return f"{spell_span(ahead_s)} {'fast' if ahead_s > 0 else 'slow'}"


def spell_dates(start_s: float, end_s: float) -> str:
    """`on 3 May 2024`, `from 3 to 17 May 2024`."""
    limits = (
        (datetime.min - datetime(1970, 1, 1)).total_seconds(),
        (datetime.max - datetime(1970, 1, 2)).total_seconds(),
    )
    start, end = (datetime(1970, 1, 1) + timedelta(seconds=min(max(s, limits[0]), limits[1])) for s in (start_s, end_s))
    first, last = ([str(day.day), _MONTHS[day.month - 1], str(day.year)] for day in (start, end))
    while first and first[-1] == last[len(first) - 1]:
        first.pop()
    return f"from {' '.join(first)} to {' '.join(last)}" if first else f"on {' '.join(last)}"


def offset_text(seconds: float) -> str:
    """As `--clock` takes it: `+2:07:00`."""
    minutes, second = divmod(round(abs(seconds)), 60)
    return f"{'-' if round(seconds) < 0 else '+'}{minutes // 60}:{minutes % 60:02}:{second:02}"
