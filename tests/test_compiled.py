import subprocess
import sys

SCRIPT = """
import os
writable = os.access
os.access = lambda path, mode: writable(path, mode) and not (mode == os.W_OK and str(path).endswith("geofill"))
from geofill.describing.cedd import _hsv
print(_hsv(200, 30, 40), len(_hsv.stats.cache_hits))
"""


def test_a_read_only_installation_keeps_its_kernels_in_the_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOFILL_CACHE", str(cache_folder := tmp_path))
    runs = [subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True) for _ in range(2)]
    assert [run.stdout for run in runs] == ["(355, 216, 200) 0\n", "(355, 216, 200) 1\n"]
    assert list((cache_folder / "kernels").rglob("*.nbc"))
