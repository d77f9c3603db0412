"""Whatever the mix of times, devices, tracks and options, the timeline keeps its contract."""

from datetime import datetime

import hypothesis
import numpy as np
import polars as pl
from hypothesis import strategies as st

from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.collection import Collection
from geofill.placing.rules import ClockRule, CompanionRule, Rules
from geofill.placing.settings import Settings
from geofill.placing.timeline.build import build_timeline
from geofill.placing.timeline.sessions import sessions
from geofill.placing.timeline.timeline import CLOCKS, IGNORED, MOMENTS, RIVALS, TRAILS
from tests.placing.timeline.outings import DAY, seconds_of, spelled

START = seconds_of("2024-03-30")


def some_items(random, count, span):
    def some(*values):
        chosen = [values[index] for index in random.choice(len(values), random.integers(1, len(values) + 1))]
        return pl.Series(chosen).gather(random.integers(len(chosen), size=count))

    seconds = START + random.uniform(0, span, count) + some(0.0, 0.0, 0.0, 7200.0, -7.6e8, -6.3e10).to_numpy()
    taken = (pl.Series(spelled(seconds), dtype=pl.String) + some("", "", "Z", "+02:00", ".25")).str.head(
        some(30, 30, 10)
    )
    lat = some(None, None, 48.2, 48.21, 89.99, -17.0).cast(pl.Float64)
    columns = {
        "id": np.arange(count).astype(str),
        "user": some(None, None, "ann"),
        "device": some(None, "camera", "phone"),
        "taken": pl.select(pl.when(some(True, True, False)).then(taken)).to_series(),
        "lat": lat,
        "lon": lat * 0 + some(16.4, 16.4, 180.0),
        "origin": some(None, None, None, "scan"),
        "shot": some(None, None, None, "a"),
        "embedding": random.normal(size=(count, 4)).astype(np.float32) * random.integers(2),
    }
    return conform(pl.DataFrame(columns), ITEMS)


def some_tracks(random, span):
    count = random.choice([0, 0, 1, 2, 40])
    time = pl.Series(np.sort(START + random.uniform(0, span, count)) * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))
    until = pl.when(pl.Series(random.random(count) < 0.1)).then(time + pl.duration(minutes=9))
    columns = {"track": random.choice(["a.gpx", "b.gpx"], count), "time": time, "lat": 48.2 + random.random(count) / 99}
    flags = {name: bool(random.integers(2)) for name in ("named", "local")}
    return conform(pl.DataFrame(columns).with_columns(lon=16.4, until=until, **flags), TRACK_POINTS)


@hypothesis.settings(max_examples=30)
@hypothesis.given(st.integers(0, 10**6))
def test_the_contract_holds(seed):
    random = np.random.default_rng(seed)
    span = random.choice([0, 600, DAY, 900 * DAY])
    items = some_items(random, random.choice([0, 1, 3, 12, 80]), span)
    names = items.filter(pl.col("shot").is_null())["device"].drop_nulls().unique().sort()
    clocks = [
        ClockRule(name, *[(3600, None), (None, "Asia/Tokyo")][random.integers(2)])
        for name in names
        if random.random() < 0.2
    ]
    pair = (CompanionRule(tuple(names), bool(random.integers(2))),) * random.integers(2)
    settings = Settings(rules=Rules(tuple(clocks), companions=pair))
    collection = Collection(items, len(items), some_tracks(random, span), Vectors(items))

    timeline = build_timeline(collection, settings)
    moments, tables = timeline.moments, (timeline.moments, timeline.trails, timeline.clocks, timeline.ignored)
    assert [table.schema for table in tables] == [MOMENTS, TRAILS, CLOCKS, IGNORED]
    assert len(moments) == len(items)
    assert (moments["seconds"].is_finite().fill_null(False) | items["taken"].is_null()).all()
    assert timeline.rivals.schema == RIVALS
    rivals = timeline.rivals.group_by("episode").agg(rest=pl.col("probability").sum())
    total = moments.join(rivals, on="episode", how="left").select(pl.sum_horizontal("probability", "nearby", "rest"))
    assert total.to_series().is_between(0, 1.001).all()
    assert moments.join(timeline.trails, on="trail", how="anti").is_empty()
    assert (moments["stretch"].drop_nulls() < len(timeline.clocks)).all()
    assert all(datetime.fromisoformat(text) for text in moments["corrected"].drop_nulls())
    owners = timeline.trails.join(moments.select("device", user=items["user"].fill_null("")), on="device")
    assert owners.select(pl.col("user").n_unique().over("trail") == 1).to_series().all()
    assert len(sessions(collection, settings)) == moments["seconds"].count()
