"""Finds the device or the picture that a typed name means."""

import re
from collections.abc import Sequence

import polars as pl

from geofill.core.errors import InputError
from geofill.storing.statements import Statement

_DEVICES_LISTED = 20


def find_device(name: str, devices: pl.Series, statement: Statement) -> str:
    """The device's full name. Case and spacing are ignored, and a unique part is enough."""
    known, wanted = pl.col("name"), _folded(pl.lit(name))
    partly = _folded(known).str.contains(wanted, literal=True) & (wanted != "")
    for matches in (known == name.strip(), _folded(known) == wanted, partly):
        found = devices.unique().to_frame("name").filter(matches)["name"]
        if len(found) == 1:
            return str(found[0])
        if len(found):
            raise InputError(f'{statement}: "{name.strip()}" fits more than one device. {list_devices(found)}')
    raise InputError(f'{statement}: no device is called "{name.strip()}". {list_devices(devices)}')


def find_item(name: str, items: pl.DataFrame) -> int:
    """The row of the picture with that id, or whose path ends so."""
    tail = "/" + "/".join(part for part in re.split(r"[/\\]", name.strip()) if part.strip(".")).lower()
    path = ("/" + pl.coalesce("path", "id")).str.replace_all("\\", "/", literal=True).str.to_lowercase()
    for matches in (pl.col("id") == name.strip(), path.str.ends_with(tail)):
        rows = items.select(matches.arg_true()).to_series()
        if len(rows) == 1:
            return int(rows[0])
        if len(rows):
            raise InputError(f'--same-moment: {len(rows)} pictures are called "{name}"; give its folder too')
    raise InputError(f'--same-moment: no picture is called "{name}"')


def _folded(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().str.replace_all(r"[^\w+]|_", "")


def list_devices(devices: pl.Series) -> str:
    names = devices.unique().sort()
    more = f" and {len(names) - _DEVICES_LISTED:,} more" if len(names) > _DEVICES_LISTED else ""
    return "The devices are: " + ", ".join(f'"{name}"' for name in names[:_DEVICES_LISTED]) + more


def split_names(text: str, devices: pl.Series) -> list[str]:
    """Splits at `+`, except inside a name such as "Galaxy S9+"."""
    with_plus = devices.filter(devices.str.contains("+", literal=True)).unique()
    whole: Sequence[str] = sorted(with_plus, key=len, reverse=True)
    pattern = "".join(rf"\s*{re.escape(name)}\s*(?=\+|$)|" for name in whole) + r"[^+]+"
    return re.findall(pattern, text, re.IGNORECASE)
