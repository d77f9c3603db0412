import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The tests already run on every core, where OpenBLAS's threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# A background job inherits an ignored Ctrl-C, and would pass that on to the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real sample files, which belong to other people and are not in this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip(
            "needs real samples in ../shared/data, which are not ours to ship: see docs/accuracy.md#sample-data"
        )
    return SHARED_DATA.resolve()


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, cache_folder, monkeypatch):
    """No test sees the user's state, or another test's."""
    monkeypatch.setenv("GEOFILL_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GEOFILL_CACHE", str(cache_folder))


@pytest.fixture
def run():
    """Runs the real program, and checks its exit code and that it printed no traceback."""

    def run(*arguments, code=0, **options):
        command = [sys.executable, "-m", "geofill", *map(str, arguments)]
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    return run
