"""What release 0.1.0 stored opens whole.

`release-0.1.0.tar.xz` was made by that release's code, from simulated pictures and a simulated track:

    library/Embedded   placed with --track and --clock, written with --embed --times
    library/Sidecars   placed with --track and --max-radius, written with --places
    library/Reviewed   placed with --together and --same-moment; three verdicts and a clock from review
    before             the library before any write
    home               the catalogue, runs, decisions and journal
    index              of a table with tags and vectors, of which asked.parquet repeats a row
    index-of-files     of library/Reviewed
"""

import os
import random
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import geofill
from geofill.api.running.library import open_library
from geofill.core.vectors import DESCRIPTORS
from geofill.indexing.manifest import read_manifest
from geofill.storing.decisions import read_preference

MADE_IN = "/tmp/geofill-0.1.0"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """Unpacked, with the stored paths changed to where it now is."""
    with tarfile.open(Path(__file__).with_name("release-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path)
    for path in (tmp_path / "home").glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database, database:
            columns = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE c.type = 'TEXT'"
            for table, column in database.execute(columns).fetchall():
                database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (MADE_IN, str(tmp_path)))
    monkeypatch.setenv("GEOFILL_HOME", str(tmp_path / "home"))
    return tmp_path


def named(frame, *columns):
    return {os.path.basename(path)[:-4]: values for path, *values in frame.select("id", *columns).iter_rows()}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_catalogue_and_the_tags(root):
    items = named(geofill.scan(root / "library"), "source", "taken", "lat")
    assert len(items) == 11
    assert items["e0"] == ["estimate", "2024-05-04T12:03:00+01:00", pytest.approx(51.5021)]
    assert items["s0"] == ["estimate", "2024-05-04T12:30:00", pytest.approx(51.521)]
    assert items["fix"][0] == "fix"


def test_the_options_of_last_runs_are_kept_and_their_tracks_and_clocks_remembered(root):
    assert open_library(root / "library" / "Sidecars").options.settings.max_radius_m == 2000
    found = named(geofill.locate(root / "library", pictures=False), "status", "lat")
    assert [found["e0"], found["s0"]] == [["confident", pytest.approx(lat)] for lat in (51.5021, 51.521)]
    rules = open_library(root / "library").options.settings.rules
    assert {(clock.device, clock.ahead_s) for clock in rules.clocks} == {
        ("Simulated Rangefinder", 3600),
        ("Simulated Reflex", 7620),
    }
    assert (len(rules.companions), len(rules.same_moments)) == (1, 1)


def test_verdicts_and_preferences(root):
    assert named(open_library(root / "library" / "Reviewed").decisions.verdicts, "verdict", "lat", "radius_m") == {
        "accepted": ["accepted", 48.21, 800],
        "moved": ["moved", 48.2001, None],
        "rejected": ["rejected", None, None],
    }
    assert read_preference("tiles-test") == "kept"


def test_a_new_write_moves_nothing_and_the_journal_undoes_the_old_ones(root):
    assert geofill.write(root / "library", pictures=False, dry_run=True)["moved_m"].count() == 0
    assert geofill.undo(root / "library")["outcome"].to_list() == ["removed"] * 3
    assert geofill.undo(root / "library")["outcome"].to_list() == ["restored"] * 3
    assert contents(root / "library") == contents(root / "before")


@pytest.mark.parametrize("method", ["words", "pictures"])
def test_an_index(root, method):
    found = geofill.locate(pl.read_parquet(root / "asked.parquet"), reference=root / "index", method=method)
    assert found["lat"].to_list() == [pytest.approx(11, abs=0.01)]
    assert read_manifest(root / "index-of-files").descriptors["embedding"].name == DESCRIPTORS["embedding"]


@pytest.mark.parametrize("name", ["runs", "decisions", "catalogue"])
def test_flipped_bytes_give_an_answer_or_a_message(root, name):
    def write():
        return geofill.write(root / "library" / "Sidecars", dry_run=True, pictures=False)

    geofill.pin(root / "library" / "Sidecars", "51.5,-0.12", radius="50km")
    expected, chance = write(), random.Random(0)
    shutil.copytree(root / "home", root / "whole")
    whole = (root / "whole" / f"{name}.sqlite").read_bytes()
    used = [at for at, byte in enumerate(whole) if byte]
    for _ in range(int(os.environ.get("GEOFILL_FUZZ", 2000)) // 100):
        shutil.copytree(root / "whole", root / "home", dirs_exist_ok=True)
        damaged = bytearray(whole)
        for at in chance.sample(used, chance.choice([1, 4, 40])):
            damaged[at] ^= chance.choice([1, 16, 255])
        (root / "home" / f"{name}.sqlite").write_bytes(damaged)
        try:
            assert write().equals(expected) or name == "decisions"
        except geofill.GeofillError as error:
            assert f"{name}.sqlite" in str(error)


def test_a_damaged_catalogue_is_made_afresh(root):
    expected = geofill.scan(root / "library")
    (root / "home" / "catalogue.sqlite").write_bytes(b"no database" * 100)
    assert geofill.scan(root / "library").equals(expected)
