import os

import httpx2
import pytest

from geofill.libraries.immich import client
from tests.libraries.real_server import RealServer
from tests.libraries.stand_in import StandIn


class Account:
    """One user, with a way to ask the server that does not go through geofill."""

    def __init__(self, server):
        self.server, self.address, self.user = server, server.address, server.new_user()
        self.key = server.new_key(self.user, ["all"])
        self._http = httpx2.Client(base_url=f"{self.address}/api", headers={"x-api-key": self.key}, timeout=120)

    def ask(self, method, path, **body):
        response = self._http.request(method, path, json=body or None).raise_for_status()
        return response.content and response.json()

    def upload(self, *paths, **fields):
        return [self.server.upload(self.user, path, **fields) for path in paths]

    def assets(self):
        """By file name, after the server's jobs."""
        self.server.wait_for_jobs()
        found = self.ask("POST", "/search/metadata", withExif=True, size=1000)["assets"]["items"]
        return {asset["originalFileName"]: asset for asset in found}

    def shown(self):
        """By file name: the time and the position that Immich shows."""
        exif = {name: (asset["localDateTime"], asset["exifInfo"]) for name, asset in self.assets().items()}
        return {name: (time, tags["latitude"], tags["longitude"]) for name, (time, tags) in exif.items()}


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(client, "PAUSES_S", (0.01, 0.01, 0.01))
    with StandIn() as server:
        yield server


@pytest.fixture
def server(request):
    """The stand-in, or the real server that GEOFILL_TEST_IMMICH names. Use one that holds nothing of value."""
    if address := os.environ.get("GEOFILL_TEST_IMMICH"):
        return RealServer(address, os.environ["GEOFILL_TEST_IMMICH_ADMIN_KEY"])
    return request.getfixturevalue("stand_in")


@pytest.fixture
def log_in(monkeypatch):
    def log_in(server, *, as_user=True):
        account = Account(server)
        if as_user:
            monkeypatch.setenv("IMMICH_API_KEY", account.key)
        return account

    return log_in


@pytest.fixture
def me(server, log_in):
    return log_in(server)
