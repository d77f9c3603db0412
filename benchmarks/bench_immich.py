"""Lists 100,000 simulated assets from the tests' stand-in for Immich, against fetching the same pages and no more."""

import os
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.harness import GEOFILL, measure, target
from tests.libraries.stand_in import Asset, StandIn, new_record, stamp

ASSETS, ROUNDS = 100_000, 5
BARE = """
import os, sys, httpx2
with httpx2.Client(headers={"x-api-key": os.environ["IMMICH_API_KEY"]}, timeout=60) as client:
    page = 1
    while page:
        query = {"size": 1000, "page": int(page), "withExif": True}
        found = client.post(sys.argv[1] + "/api/search/metadata", json=query)
        page = found.json()["assets"]["nextPage"]
"""


def run(scratch: Path) -> None:
    with StandIn() as server:
        user = server.new_user()
        os.environ["IMMICH_API_KEY"] = server.new_key(user, ["all"])
        fill(server, user)
        scan = [*GEOFILL, "scan", server.address]
        rounds = [(measure([sys.executable, "-c", BARE, server.address]), measure(scan)) for _ in range(ROUNDS)]
        measure(scan, home=scratch / "home")
        again = measure(scan, home=scratch / "home")
    bare, ours = (median(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True))
    print(f"{ASSETS:,} assets: the bare pages {bare:.2f} s; scan {ours:.2f} s; again, unchanged, {again}")
    target("scan against the bare pages", ours / bare, at_most=1.5)
    target("peak memory, GB", max(cost.peak_gb for _, cost in rounds), at_most=1)


def fill(server: StandIn, user: str) -> None:
    """Half are a phone's, with a position."""
    chance = random.Random(0)
    for number in range(ASSETS):
        taken = datetime(2015, 1, 1) + timedelta(minutes=47 * number)
        record = new_record(user, f"IMG_{number % 10_000:04}.JPG", stamp(taken + timedelta(days=1)))
        record |= {"localDateTime": stamp(taken), "fileCreatedAt": stamp(taken)}
        record["exifInfo"] |= {"make": "Simulated", "model": "Camera", "dateTimeOriginal": stamp(taken)}
        if number % 2:
            position = {"latitude": round(chance.uniform(40, 50), 6), "longitude": round(chance.uniform(0, 20), 6)}
            record["exifInfo"] |= {"model": "Phone", "timeZone": "UTC+2", **position}
            record["fileCreatedAt"] = stamp(taken - timedelta(hours=2))
        server.assets[record["id"]] = Asset(record)
