"""Links each probe to the devices that might have been with it, and weighs the signs for each link."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats
from geofill.core.geo import points_of
from geofill.placing.timeline.clocks.reference import freshness
from geofill.placing.timeline.line import IS_ANCHOR, Line
from geofill.placing.timeline.probes import keyed
from geofill.placing.timeline.signs.fixes import Path
from geofill.placing.timeline.signs.habits import Looks
from geofill.placing.timeline.signs.likeness import Likeness, Pictures
from geofill.placing.timeline.signs.rhythm import Rhythm
from geofill.placing.timeline.signs.stops import Stops
from geofill.placing.timeline.stamps import DAY_S
from geofill.placing.timeline.zones import nearest

_MOST_COMPANIONS = 8
_WINDOW = 400
_DAY = (pl.col("seconds") // DAY_S).cast(pl.Int64).alias("day")


def link(probes: pl.DataFrame, anchors: pl.DataFrame, line: Line, lanes: dict[int, Stops]) -> pl.DataFrame:
    """A row for each probe and `companion`, by device, companion and time.

    It has the `gap` to the companion's nearest anchor, the `closeness` to its pictures, and the evidence of a
    track's `stops` and of a `fix`.
    """
    tracks = line.points.group_by("device").agg(
        pl.col("named", "lane").first(), start=pl.col("seconds").min(), end=pl.col("seconds").max()
    )
    links = (
        probes.join(_candidates(probes, anchors, line.marks), on="probe")
        .join(tracks.rename({"device": "companion"}), on="companion", how="left")
        .sort("device", "companion", "probe")
    )
    if links.is_empty():
        return links.with_columns(gap=0.0)
    seconds, pause = links["seconds"].to_numpy(), links["pause"].to_numpy()
    times = keyed(links["companion"].to_numpy(), seconds)
    pictures = keyed(anchors["device"].to_numpy(), anchors["seconds"].to_numpy())
    known = pl.concat([table.select("device", "seconds", "lat", "lon") for table in (anchors, line.points)])
    known_times = keyed(known["device"].to_numpy(), known["seconds"].to_numpy())
    order = np.argsort(known_times, kind="stable")
    known, known_times = known[order], known_times[order]

    gap = np.abs(known_times[np.searchsorted((known_times[1:] + known_times[:-1]) / 2, times)] - times)
    closeness, (still, fix) = Rhythm(pictures).closeness(times, pause), np.zeros((2, len(links)))
    for lane, stops in lanes.items():
        on = links.select((pl.col("lane") == lane) & pl.col("seconds").is_between("start", "end")).to_series()
        at = on.arg_true().to_numpy()
        still[at], gap[at] = stops.weigh(seconds[at], pause[at]), np.minimum(gap[at], stops.outside_s(seconds[at]))
    fixed = links.select(IS_ANCHOR).to_series().to_numpy()
    if fixed.any():
        fix[fixed] = Path(known_times, points_of(known)).weigh(times[fixed], points_of(links.filter(fixed)))
    counts = ~links["casual"].to_numpy()
    return links.drop("start", "end").with_columns(
        gap=gap, closeness=np.where(counts, closeness, 1), stops=still * counts, fix=fix * counts * freshness(pause)
    )


def _candidates(probes: pl.DataFrame, anchors: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    """The devices with an anchor within a day or so of each probe, and the closest one however far."""
    days = probes.select("probe", "user", "device", _DAY)
    asked = days.drop("probe").unique()

    def around(table: pl.DataFrame, *keys: str) -> pl.DataFrame:
        counts = table.group_by(*keys, _DAY, companion="device").len()
        wider = pl.concat([counts.with_columns(pl.col("day") + step) for step in (-1, 0, 1)])
        busiest = wider.group_by(*keys, "day", "companion").agg(pl.col("len").sum()).sort("len", "companion")
        return busiest.filter(pl.int_range(pl.len()).reverse().over(*keys, "day") <= _MOST_COMPANIONS)

    nearby = [asked.join(around(anchors, "user"), on=["user", "day"]), asked.join(around(marks), on="day")]
    found = [days.join(table, on=["device", "day"]).select("probe", "companion") for table in nearby]
    for table, by in ((anchors, "user"), (marks, None)):
        closest = nearest(probes, table, on="seconds", by=by, take="device")
        found.append(probes.select("probe", companion=pl.when(closest["gap"] > DAY_S).then(closest["device"])))
    pairs = pl.concat(found).drop_nulls().unique().join(probes.select("probe", "device"), on="probe")
    return pairs.filter(pl.col("companion") != pl.col("device")).drop("device")


def with_looks(links: pl.DataFrame, anchors: pl.DataFrame, pictures: Pictures) -> pl.DataFrame:
    """Adds the `Looks` of the pictures described so far, and the best `match` and its `likeness`."""
    rows, seconds, pause = (links[name].to_numpy() for name in ("row", "seconds", "pause"))
    devices, anchor_rows, times = (anchors[name].to_numpy() for name in ("device", "row", "seconds"))
    looks, likeness, match = np.ones((3, len(links))), np.zeros(len(links)), np.full(len(links), -1)
    seen = links.with_row_index().filter(~pl.col("casual") & pl.col("lane").is_null())
    seen = seen.filter(pictures.known[seen["row"].to_numpy()]) if len(seen) else seen
    for _, companion, chain in seen.group_by("device", "companion").agg("index").iter_rows():
        theirs = slice(*np.searchsorted(devices, [companion, companion + 1]))
        for at in np.array_split(np.array(chain), -(-len(chain) // _WINDOW)):
            compared = Likeness(pictures, rows[at], seconds[at], anchor_rows[theirs], times[theirs])
            looks[:, at] = compared.looks(np.arange(len(at)), seconds[at], pause[at])
            match[at], likeness[at] = compared.matches(seconds[at])
    found = dict(zip(Looks._fields, looks, strict=True))
    return links.with_columns(**found, likeness=likeness, match=pl.Series(match).replace(-1, None))


def describe_around(links: pl.DataFrame, anchors: pl.DataFrame, pictures: Pictures) -> int:
    """Describes these links' probes, and the companion's picture on either side of each."""
    if links.is_empty():
        return 0
    times: Floats = keyed(anchors["device"].to_numpy(), anchors["seconds"].to_numpy())
    after = np.searchsorted(times, keyed(links["companion"].to_numpy(), links["seconds"].to_numpy()))
    beside = anchors["row"].to_numpy()[np.r_[after - 1, after].clip(0, len(times) - 1)]
    return pictures.describe(np.r_[links["row"].to_numpy(), beside])
