import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal

import geofill
from benchmarks.archive import simulated_archive
from geofill.core.errors import GeofillError, InputError
from geofill.indexing import build, consult
from geofill.runtime.cluster import on_cluster
from geofill.runtime.workers import map_batches

distributed = pytest.importorskip("distributed")


@contextmanager
def dask_cluster(workers):
    """A scheduler, and workers in processes of their own that nothing restarts."""
    with (
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *options]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(workers)]
        try:
            client.wait_for_workers(workers, timeout=120)
            yield scheduler, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


@pytest.fixture(scope="module")
def cluster():
    with dask_cluster(workers=2) as running:
        yield running


def tasks_done(scheduler):
    return sum(prefix.state_counts["memory"] for prefix in scheduler.scheduler.task_prefixes.values())


def test_describe_gives_the_local_vectors(cluster, tmp_path, monkeypatch, run):
    (photos := tmp_path / "photos").mkdir()
    for n, pixels in enumerate(np.random.default_rng(0).integers(0, 255, (40, 4, 4, 3), np.uint8)):
        Image.fromarray(pixels).resize((48, 48)).save(photos / f"{n}.png")
    (photos / "broken.png").write_bytes(b"\x89PNG")
    local, before = geofill.describe(photos, feature="cedd"), tasks_done(cluster[0])
    monkeypatch.setenv("GEOFILL_CACHE", str(tmp_path / "empty"))
    out = tmp_path / "vectors.parquet"
    run("describe", photos, "--feature", "cedd", "--cluster", cluster[0].scheduler_address, "--out", out)
    assert tasks_done(cluster[0]) >= before + 3
    assert local["cedd"].count() == 40
    assert_frame_equal(pl.read_parquet(out).select("path", "cedd"), local.select("path", "cedd"))


def test_an_error_on_a_worker_arrives_as_itself(cluster):
    with on_cluster(cluster[0].scheduler_address), pytest.raises(ValueError, match="one"):
        list(map_batches(int, ["1", "one"]))


def test_a_folder_that_the_workers_cannot_see_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("geofill.runtime.cluster._folders_among", lambda _: [str(tmp_path / "unshared")])
    with pytest.raises(GeofillError, match=r"cannot see .*unshared"):
        geofill.describe(tmp_path, feature="cedd", cluster=cluster[0].scheduler_address)


def test_index_and_locate_give_the_local_results_though_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    scheduler, workers = cluster
    archive = simulated_archive(2_050, embedding=32)
    asked, reference = archive[:50].drop("lat", "lon"), archive[50:]
    monkeypatch.setattr(build, "PART_ITEMS", 100)
    monkeypatch.setattr(consult, "WHOLE_ITEMS", 0)
    held = geofill.index(reference, out=tmp_path / "local")
    expected = geofill.locate(asked, reference=tmp_path / "local")

    class KillsMidway(distributed.SchedulerPlugin):
        left = 4

        def transition(self, key, start, finish, *arguments, **details):
            self.left -= finish == "memory"
            if not self.left:
                workers[0].kill()

    scheduler.scheduler.add_plugin(KillsMidway())
    address = scheduler.scheduler_address
    assert_frame_equal(geofill.index(reference, out=tmp_path / "spread", cluster=address), held)
    assert workers[0].poll() is not None
    before = tasks_done(scheduler)
    assert_frame_equal(geofill.locate(asked, reference=tmp_path / "spread", cluster=address), expected)
    assert tasks_done(scheduler) >= before + 20


def test_losing_the_scheduler_is_an_error_and_no_hang(cluster):
    scheduler = cluster[0]
    with on_cluster(scheduler.scheduler_address), pytest.raises(GeofillError, match="lost the cluster"):
        results = map_batches(time.sleep, [0.1] * 50)
        next(results)
        scheduler.close()
        list(results)


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    monkeypatch.setattr("geofill.runtime.cluster._PATIENCE_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=address), on_cluster(address):
            pass


@pytest.mark.parametrize("address", ["mail://127.0.0.1:1", "127.0.0.1:port", "127.0.0.1"])
def test_an_address_that_is_none_is_refused(address):
    with pytest.raises(InputError, match="--cluster"), on_cluster(address):
        pass
