import os
import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from PIL import ExifTags, Image

import geofill
from geofill.api.inputs import load_inputs
from geofill.runtime.folders import state_folder
from geofill.storing.decisions import VERDICTS, Rule, read_decisions, save_rules, save_verdicts


@pytest.fixture
def folder(tmp_path):
    """Two photos of one second, and two undated ones. Each is moved to a latitude of its own."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for number, name in enumerate("abcd", 1):
        exif = Image.Exif()
        if name in "ab":
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:03 09:00:00"
        Image.new("RGB", (32 * number, 32), "teal").save(folder / f"{name}.jpg", exif=exif)
        os.utime(folder / f"{name}.jpg", (number + 0.5, number + 0.5))
    items = load_inputs(folder).items.sort("id")
    verdicts = [(path, "moved", float(number), 5.0, None) for number, path in enumerate(items["id"], 1)]
    save_verdicts(items, pl.DataFrame(verdicts, VERDICTS, orient="row"))
    save_rules(folder, items, [Rule("clocks", "unknown device=+1:00:00", "unknown device", ("2024-05-03T09:00:00",))])
    return folder


def decisions_in(folder):
    return read_decisions(folder, load_inputs(folder).items)


def latitudes(folder):
    return {os.path.basename(path)[:-4]: lat for path, lat in decisions_in(folder).verdicts["id", "lat"].iter_rows()}


def test_verdicts_follow_files_that_take_each_others_names(folder):
    for old, new in ("dz", "cd", "bc", "ab"):
        (folder / f"{old}.jpg").rename(folder / f"{new}.jpg")
    assert latitudes(folder) == {"b": 1, "c": 2, "d": 3, "z": 4}


def test_decisions_follow_a_moved_library(folder, tmp_path):
    moved = folder.rename(tmp_path / "elsewhere")
    assert latitudes(moved) == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert decisions_in(moved).clocks == ("unknown device=+1:00:00",)


def test_verdicts_outlive_embedding_and_then_renaming(folder):
    geofill.locate(folder, pictures=False)
    assert geofill.write(folder, embed=True)["outcome"].to_list() == ["written"] * 4
    for old, new in ("aw", "bx", "cy", "dz"):
        (folder / f"{old}.jpg").rename(folder / f"{new}.jpg")
    assert latitudes(folder) == {"w": 1, "x": 2, "y": 3, "z": 4}


def test_a_copy_and_a_new_file_of_the_same_name_start_afresh(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert latitudes(copy) == {} and decisions_in(copy).rules == ()
    for name in "ac":
        Image.new("RGB", (500, 300), "red").save(folder / f"{name}.jpg")
    assert latitudes(folder) == {"b": 2, "d": 4}


def test_a_file_that_gains_a_fix_loses_its_verdict(folder):
    items = load_inputs(folder).items.with_columns(source=pl.lit("fix"))
    assert read_decisions(folder, items).verdicts.is_empty()


def test_the_digest_changes_with_the_decisions_alone(folder):
    first, items = decisions_in(folder), load_inputs(folder).items
    save_verdicts(items, first.verdicts.head(1).with_columns(verdict=pl.lit(None, pl.String)))
    assert decisions_in(folder).digest != first.digest and len(latitudes(folder)) == 3
    save_verdicts(items, first.verdicts.head(1))
    assert decisions_in(folder).digest == first.digest


def test_a_newer_format_is_refused(folder):
    with closing(sqlite3.connect(state_folder() / "decisions.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(geofill.GeofillError, match=r"decisions\.sqlite is in format 2"):
        decisions_in(folder)
