import json
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from filelock import FileLock
from PIL import Image
from polars.testing import assert_frame_equal

import geofill
from benchmarks.archive import simulated_archive
from geofill.core.errors import GeofillError, InputError
from geofill.core.geo import metres_between, points_of
from geofill.indexing import build, consult, search
from geofill.indexing.manifest import FILE, read_manifest

COMPARED = ["id", "lat", "lon", "radius_m", "status"]


@pytest.fixture(scope="module")
def archive():
    """Items to place, and a reference."""
    items = simulated_archive(3_100, embedding=48)
    rng = np.random.default_rng(0)
    items = items.with_columns(cedd=rng.integers(0, 8, (len(items), 144)).astype(np.float32))
    return items[:100].drop("lat", "lon"), items[100:]


@pytest.fixture(scope="module")
def index(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexes") / "three [parts]"
    for reference in archive[1].iter_slices(1_000):
        geofill.index(reference, out=folder)
    return folder


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(consult, "WHOLE_ITEMS", 0)
    monkeypatch.setattr("geofill.placing.sources.pictures.whitening.SAMPLE", 300)
    monkeypatch.setattr("geofill.placing.sources.pictures.gallery.SAMPLE", 300)


def positions(items, reference, **options):
    return geofill.locate(items, reference=reference, **options).select(COMPARED)


def test_a_small_index_answers_as_its_table_does(archive, index):
    found = positions(archive[0], index)
    assert found["lat"].count() == 100
    assert_frame_equal(found, positions(*archive))


@pytest.mark.parametrize("method", ["pictures", "cedd"])
def test_a_large_index_answers_as_its_table_does(archive, index, as_if_large, method):
    found = positions(archive[0], index, method=method)
    assert found["lat"].count() > 90
    assert_frame_equal(found, positions(*archive, method=method))


def test_a_rough_search_keeps_the_exact_hits(archive, index, as_if_large, monkeypatch):
    monkeypatch.setattr(search, "EXACT_PRODUCTS", 0)
    rough, exact = (
        geofill.locate(archive[0], reference=r, method="pictures", candidates=10) for r in (index, archive[1])
    )
    hits = [found["candidates"].explode().struct["anchor"] for found in (rough, exact)]
    assert len(hits[0]) == 1_000
    assert (hits[0] == hits[1]).mean() >= 0.95


@pytest.mark.parametrize("method", ["words", "auto"])
def test_a_large_index_answers_next_to_where_its_table_does(archive, index, as_if_large, method):
    ours, whole = (points_of(positions(archive[0], reference, method=method)) for reference in (index, archive[1]))
    assert np.mean(metres_between(ours, whole) < 100) >= 0.95


def test_reachable_finds_the_same_pictures_in_a_large_index(archive, index, as_if_large):
    anchors = archive[1][:20].select("lat", "lon")
    line = {"user": [f"walker {n}" for n in range(20)], "taken": "2024-05-03T12:00:00"}
    items = pl.concat(
        [pl.DataFrame(line).hstack(side) for side in (anchors, archive[0][:20].select("cedd"))], how="diagonal"
    )
    found, expected = (
        geofill.locate(items, reference=r, method="reachable", reach="20km") for r in (index, archive[1])
    )
    assert found["score"].count() == 20
    assert_frame_equal(found, expected)


def test_hmp_counts_are_searched_as_shares(tmp_path, as_if_large):
    counts = np.random.default_rng(0).poisson(np.linspace(0.1, 3, 90)[:, None], (90, 6075)).astype(np.float32)
    videos = simulated_archive(90).select("id", "lat", "lon", hmp=counts)
    geofill.index(videos[5:], out=tmp_path / "index")
    asked = videos[:5].drop("lat", "lon")
    assert_frame_equal(*(positions(asked, r, method="hmp") for r in (tmp_path / "index", videos[5:])))


def test_only_anchors_are_added_and_none_twice(tmp_path):
    table = pl.DataFrame(
        {"lat": [1.0, 2, 3, None], "lon": [1.0, 2, 3, None], "source": ["fix", "user", "estimate", None]}
    )
    counts = [geofill.index(t, out=tmp_path / "index") for t in (table, table, table.with_columns(pl.col("lat") + 1))]
    assert pl.concat(counts).select("read", "added", "items").rows() == [(4, 2, 2), (4, 0, 2), (4, 2, 4)]


def test_files_are_described_once_and_a_moved_one_replaces_its_older_self(tmp_path):
    for name in ("red", "green", "blue"):
        Image.new("RGB", (40, 40), name).save(tmp_path / f"{name}.png")
    Image.new("RGB", (50, 40), "red").save(tmp_path / "asked.png")
    files = pl.DataFrame({"path": [str(tmp_path / f"{name}.png") for name in ("red", "green", "blue", "lost")]})
    files, out = files.with_columns(lat=pl.Series([10.0, 20, 30, 40]), lon=5.0), tmp_path / "index"
    assert geofill.index(files, out=out, feature="cedd").select("items", "cedd").row(0) == (4, 3)
    moved = geofill.index(files[:1].with_columns(lat=15.0), out=out)
    assert moved.select("added", "removed", "items", "cedd").row(0) == (1, 1, 4, 3)
    assert geofill.index(files[1:], out=out, pictures=False).select("added", "cedd").row(0) == (0, 3)
    assert geofill.index(files[1:], out=out)["added"].item() == 0
    Image.new("RGB", (40, 40), "white").save(tmp_path / "lost.png")
    assert geofill.index(files[1:], out=out).select("added", "items", "cedd").row(0) == (1, 4, 4)

    # A file is never matched with its own entry.
    assert positions(tmp_path / "red.png", out, method="cedd")["lat"].item() in (20, 30, 40)
    (tmp_path / "red.png").unlink()
    assert positions(tmp_path / "asked.png", out, method="cedd")["lat"].item() == 15


def test_another_descriptor_is_refused_by_name(archive, index, tmp_path):
    shorter = simulated_archive(5, embedding=32)
    with pytest.raises(InputError, match=r"`embedding` from supplied vectors \(48 values\).*\(32 values\)"):
        geofill.locate(shorter.drop("lat", "lon"), reference=index)
    with pytest.raises(InputError, match="48 values"):
        geofill.index(shorter, out=index)
    with pytest.raises(InputError, match="32 values in the input, but 48"):
        geofill.locate(shorter.drop("lat", "lon"), reference=archive[1])
    assert read_manifest(index).finished

    geofill.index(simulated_archive(5, embedding=384), out=(old := tmp_path / "old"))
    (old / FILE).write_text((old / FILE).read_text().replace("supplied vectors", "another/model"))
    photo = pl.DataFrame({"path": ["a.jpg"]})
    with pytest.raises(InputError, match=r"another/model.*facebook/dinov2-small"):
        geofill.locate(photo, reference=old)
    with pytest.raises(InputError, match=r"has `embedding`.* and not `cedd`"):
        geofill.locate(photo, reference=old, method="cedd")
    assert len(geofill.locate(photo, reference=old, pictures=False)) == 1


def test_a_newer_or_damaged_index_is_refused(archive, tmp_path):
    geofill.index(archive[1][:9], out=(out := tmp_path / "index"))
    manifest = json.loads((out / FILE).read_text())
    (out / "parts/000001/embedding.npy").write_bytes(b"\x93NUMPY")
    for text, cause in ((manifest, "cannot be read"), (manifest | {"format": 2}, "format 2"), ([], "damaged")):
        (out / FILE).write_text(json.dumps(text))
        with pytest.raises(InputError, match=cause):
            geofill.locate(archive[0], reference=out)


def test_a_folder_in_other_use_is_left_alone(archive, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="neither an index"):
        geofill.index(archive[1], out=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
    with pytest.raises(InputError, match="no item has a position"):
        geofill.index(archive[0], out=tmp_path / "nothing")
    assert not (tmp_path / "nothing").exists()
    (tmp_path / "busy").mkdir()
    with FileLock(tmp_path / "busy" / build.LOCK), pytest.raises(GeofillError, match="another geofill"):
        geofill.index(archive[1], out=tmp_path / "busy")


def test_a_killed_run_leaves_a_usable_index_that_the_next_completes(archive, tmp_path, run):
    tables, out = [tmp_path / f"{n}.parquet" for n in range(30)], tmp_path / "index"
    for path, table in zip(tables, archive[1].iter_slices(100), strict=True):
        table.write_parquet(path)
    with subprocess.Popen([sys.executable, "-m", "geofill", "index", *tables, "--out", out]) as process:
        while not (out / "parts/000003").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    kept = read_manifest(out)
    assert not kept.finished
    assert 200 <= kept.total().items < 3_000
    assert positions(archive[0], out, method="cedd")["lat"].count() == 100

    assert f"Added {3_000 - kept.total().items:,} of 3,000 items" in run("index", *tables, "--out", out).stdout
    assert_frame_equal(positions(archive[0], out, method="cedd"), positions(*archive, method="cedd"))


def test_words_and_users_keep_the_numbers_that_stored_indexes_know_them_by(tmp_path):
    """If this has to change, so does the format's version."""
    geofill.index(pl.DataFrame({"user": ["u"], "title": "Eiffel", "lat": 1.0, "lon": 2.0}), out=tmp_path / "index")
    part = tmp_path / "index/parts/000001"
    assert np.load(part / "words.npy").tolist() == [0, 0x2A2E4FBFAC000000]
    assert np.load(part / "ballots.npy").tolist() == [(5880241, 1, 2)]
