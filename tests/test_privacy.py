"""Nothing about the user leaves the machine, or shows to its other users."""

import os
import signal
import stat
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from PIL import Image


def test_onnx_runtime_stores_no_device_id_and_queues_no_report(tmp_path):
    # A bare environment: the library also stays quiet wherever it sees a variable such as `CI`.
    code = "from geofill.describing.graph import signed_is_exact; signed_is_exact()"
    subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*")) == []


def test_the_download_is_one_anonymous_request(run, tmp_path):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(f"{self.path}\n{self.headers}".lower())
            self.send_error(404)

        do_HEAD = do_GET

    Image.new("RGB", (64, 64)).save(tmp_path / "a.jpg")
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_TOKEN": "hf_secret", "HF_HUB_OFFLINE": ""}
        done = run("describe", tmp_path, code=1, env=os.environ | settings | {"GEOFILL_CACHE": str(tmp_path / "cache")})
        hub.shutdown()
    assert "cannot be downloaded" in done.stderr
    (request,) = requests
    assert "model.safetensors" in request
    assert not any(word in request for word in ("hf_secret", "authorization", "hf_hub/", "torch/", "agent/"))


def test_the_browser_is_given_a_private_file_and_never_the_token(run, tmp_path):
    (library := tmp_path / "library").mkdir()
    Image.new("RGB", (64, 64)).save(library / "a.jpg")
    run("locate", library, "--no-pictures")
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\ncd {tmp_path}; echo "$@" > draft; mv draft arguments\n')
    browser.chmod(0o700)
    command, environment = [sys.executable, "-m", "geofill", "review", library], os.environ | {"BROWSER": str(browser)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address, deadline = server.stdout.readline().strip(), time.monotonic() + 30
            while not (tmp_path / "arguments").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            arguments = (tmp_path / "arguments").read_text().strip()
            page = Path.from_uri(arguments)
            assert address.partition("token=")[2] not in arguments
            assert f"url={address}" in page.read_text()
            assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700
        finally:
            server.send_signal(signal.SIGINT)
    assert not page.exists()
