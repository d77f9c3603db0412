"""Decides which devices need their clock found, and against which anchors."""

from functools import lru_cache

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask
from geofill.placing.timeline.clocks.clock import ZONES_S
from geofill.placing.timeline.clocks.reference import Reference
from geofill.placing.timeline.clocks.search import Findings, Search
from geofill.placing.timeline.clocks.span import fit_spans, outside
from geofill.placing.timeline.line import IS_ANCHOR, Line
from geofill.placing.timeline.probes import Probes, in_bursts, probes_of
from geofill.placing.timeline.signs.likeness import Pictures
from geofill.placing.timeline.signs.stops import Stops
from geofill.placing.timeline.zones import nearest
from geofill.runtime.progress import progress

TRUSTED_SHARE = 0.8
"""A device with a fix on this share of its pictures is a phone, and gets its time from the network."""
# The more fixes a device has, the likelier it is a second phone that followed the same route later.
_WARINESS, _CAMERA_SHARE = 20, 0.25
_FEWEST, _SMALL = 3, 100  # probes
_SMALL_DEVICES = 100
_LANES = 4
_WRONG_S = 0.5


def find_clocks(line: Line, lanes: dict[int, Stops], pictures: Pictures) -> pl.DataFrame:
    """The items with better `seconds` and `doubt_s`, and with `shifted`, `sure` and `proven` set where they hold."""
    items = line.items
    devices = _devices_to_search(items, pictures, tracked=bool(lanes))
    if devices.is_empty():
        return items
    own = items.filter(pl.col("user").is_in(devices["user"].implode()) & ~pl.col("casual"))
    bursts = in_bursts(own.filter(~pl.col("utc") | pl.col("utc").all().over("device")))
    probes = probes_of(bursts)
    found = {"error_s": np.zeros(len(probes)), "doubt": np.full(len(probes), np.nan), "jump_s": np.zeros(len(probes))}
    flags = {"sure": np.zeros(len(probes), bool), "proven": np.zeros(len(probes), bool)}
    users, owners, ranks, given = (probes[name].to_numpy() for name in ("user", "device", "rank", "given"))
    every, is_anchor = Probes.of(probes), probes.select(IS_ANCHOR).to_series().to_numpy()

    @lru_cache(maxsize=1)  # cameras without fixes follow each other, and have the same anchors
    def reference_of(anchors: bytes) -> Reference:
        at = np.frombuffer(anchors, np.intp)
        corrected = probes[at].with_columns(pl.col("seconds") - found["error_s"][at])
        return Reference(corrected, line.points, line.marks, list(lanes.values())[:_LANES])

    with progress("Checking clocks", int(devices["probes"].sum())) as advance:
        for user, device, rank, share in devices.select("user", "device", "rank", "share").iter_rows():
            theirs = slice(*np.searchsorted(users, [user, user + 1]))
            doubted = np.abs(found["error_s"][theirs] * ~flags["sure"][theirs]) > _WRONG_S
            anchors = theirs.start + np.flatnonzero(is_anchor[theirs] & (ranks[theirs] < rank) & ~doubted)
            at = theirs.start + np.flatnonzero((owners[theirs] == device) & ~given[theirs])
            if len(at) and (len(anchors) or lanes):
                asked, wariness = every[at], _WARINESS * max(share - _CAMERA_SHARE, 0)
                search = Search(asked, reference_of(anchors.tobytes()), pictures, wariness)
                result = search.run(advance) if len(at) >= _FEWEST else Findings.none(len(at))
                result = _fitted_to_named_tracks(result, asked, lanes)
                found["error_s"][at], found["doubt"][at] = result.error_s, result.doubt_s
                found["jump_s"][at] = result.jump_s
                flags["sure"][at], flags["proven"][at] = result.sure, result.proven
    return _applied(items, bursts, found | flags)


def ranked_by_trust(items: pl.DataFrame) -> pl.DataFrame:
    """Adds each device's `share` of pictures with a fix, and its `rank`: a clock is checked against lower ranks."""
    devices = items.filter(~pl.col("casual")).group_by("device").agg(share=IS_ANCHOR.mean(), fixes=IS_ANCHOR.sum())
    devices = devices.sort("share", "fixes", "device", descending=[True, True, False]).with_row_index("rank")
    items = items.join(devices.drop("fixes"), on="device", how="left", maintain_order="left")
    return items.with_columns(pl.col("share").fill_null(0))


def _devices_to_search(items: pl.DataFrame, pictures: Pictures, *, tracked: bool) -> pl.DataFrame:
    timed = items.filter(pl.col("seconds").is_not_null() & ~pl.col("casual"))
    devices = timed.group_by("user", "device").agg(
        pl.col("rank", "share").first(), probes=(~pl.col("given")).sum(), example=pl.col("row").max()
    )
    has_reference = pl.col("rank") > pl.col("rank").filter(pl.col("share") > 0).min().over("user")
    devices = devices.filter((pl.col("share") < TRUSTED_SHARE) & (pl.col("probes") > 0) & (has_reference | tracked))
    if len(devices) > _SMALL_DEVICES:
        # In a table of many users, a few dozen bare times are not worth a search: they cannot prove an offset.
        devices = devices.sort("device")
        pictured = pl.Series(pictures.possible[devices["example"].to_numpy()]) & (pl.col("probes") >= _FEWEST)
        largest = pl.col("probes").rank("ordinal", descending=True) <= _SMALL_DEVICES
        devices = devices.filter(pictured | largest | (pl.col("probes") >= _SMALL))
    return devices.sort("user", "rank")


def _fitted_to_named_tracks(found: Findings, probes: Probes, lanes: dict[int, Stops]) -> Findings:
    named = [stops for lane, stops in lanes.items() if lane % 2 == 0]
    # A device with fixes of its own has better evidence than the hours at which it was used.
    index = np.flatnonzero(~found.sure)
    if not named or not len(index) or np.isfinite(probes.points).any():
        return found
    anywhere = len(index) == len(probes) and outside(named, probes.seconds).min() > ZONES_S
    error_s, doubt_s, firm = fit_spans(probes[index], named, anywhere=anywhere)
    moved = error_s != 0
    at = index[moved]
    found.error_s[at], found.doubt_s[at], found.sure[at] = error_s[moved], doubt_s[moved], firm[moved]
    return found


def _applied(items: pl.DataFrame, bursts: pl.DataFrame, found: dict[str, Floats | Mask]) -> pl.DataFrame:
    """Each item takes what was found for its probe, or for the device's closest if it has none."""
    leaders = bursts.filter("leader")
    probe = pl.repeat(None, len(items), dtype=pl.Int64, eager=True).scatter(bursts["row"], bursts["probe"])
    dated = items.with_columns(pl.when(pl.col("dated")).then("wall"))
    probe = probe.fill_null(nearest(dated, leaders, on="wall", by="device", take="probe")["probe"])
    each = pl.DataFrame(found, nan_to_null=True).select(pl.all().gather(probe))
    error_s = each["error_s"].fill_null(0)
    return items.with_columns(
        seconds=pl.col("seconds") - error_s,
        shifted=error_s.abs() > _WRONG_S,
        doubt_s=pl.coalesce(each["doubt"], "doubt_s"),
        sure=pl.col("sure") | each["sure"].fill_null(False),
        jump_s=each["jump_s"].fill_null(0),
        proven=each["proven"].fill_null(False),
    )
