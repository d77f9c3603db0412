"""Clock errors and dates, in plain words."""

from datetime import datetime, timedelta

from geofill.placing.timeline.stamps import DAY_S, HOUR_S

_UNITS = ((365.25 * DAY_S, "year"), (DAY_S, "day"), (HOUR_S, "h"), (60, "min"))
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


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
