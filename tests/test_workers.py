import ctypes
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from geofill.runtime.workers import WorkerDied, each_within, map_batches, map_guarded, using_executor

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and the C library")


def test_one_batch_stays_here_and_more_go_to_workers():
    def process(_):
        return os.getpid()

    assert dict(map_batches(process, ["only"])) == {"only": os.getpid()}
    assert os.getpid() not in dict(map_batches(process, range(4))).values()
    assert dict(map_batches(partial(pow, 2), iter(range(50)))) == {n: 2**n for n in range(50)}


def test_another_executor_can_be_swapped_in():
    with ThreadPoolExecutor(2) as threads, using_executor(threads, 2):
        assert set(dict(map_batches(lambda _: os.getpid(), range(4))).values()) == {os.getpid()}


def test_errors_and_deaths_reach_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        list(map_batches(int, ["1", "x"]))
    with pytest.raises(WorkerDied):
        list(map_batches(os._exit, [1, 1]))


@posix
def test_an_item_that_crashes_or_hangs_costs_only_itself():
    def read(items):
        for item in each_within(0.3, items):
            if item == 4:
                os.kill(os.getpid(), signal.SIGKILL)
            if item == 9:
                ctypes.PyDLL(None).sleep(100)  # holds the interpreter's lock
        return True

    results = map_guarded(read, [range(start, start + 3) for start in range(0, 30, 3)])
    outcomes = sorted((item, bool(result)) for batch, result in results for item in batch)
    assert outcomes == [(item, item not in (4, 9)) for item in range(30)]


@posix
@pytest.mark.parametrize("stop", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)])
def test_a_script_needs_no_guard_and_its_workers_end_with_it(tmp_path, stop):
    script = tmp_path / "script.py"
    script.write_text(
        "import time\nfrom geofill.runtime.workers import map_batches\n"
        "try:\n  for _ in map_batches(time.sleep, [0, 500, 500]): print('working', flush=True)\n"
        "except KeyboardInterrupt: pass\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, script], start_new_session=True, text=True, **pipes)
    assert process.stdout.readline() == "working\n"
    stop(process.pid)
    # The pipes close only once every worker has gone.
    assert "Traceback" not in process.communicate(timeout=60)[1]


@posix
def test_even_the_first_workers_start_deaf_to_ctrl_c():
    script = (
        "import signal\nfrom geofill.runtime.workers import map_batches\n"
        "def is_deaf(_): return signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])\n"
        "print(all(deaf for _, deaf in map_batches(is_deaf, range(6))))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "True\n"
