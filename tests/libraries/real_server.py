"""Sets up a real Immich server for a test, as the stand-in is set up. Each test makes users of its own."""

import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

import httpx2

from tests.libraries.stand_in import stamp


class RealServer:
    def __init__(self, address, admin_key):
        self.address, self._admin, self._sessions = address, {"x-api-key": admin_key}, {}

    def _ask(self, headers, method, path, **request):
        response = httpx2.request(method, f"{self.address}/api{path}", headers=headers, timeout=120, **request)
        assert response.is_success, response.text
        return response.content and response.json()

    def new_user(self):
        login = {"email": f"{uuid.uuid4().hex}@example.com", "password": uuid.uuid4().hex}
        user = self._ask(self._admin, "POST", "/admin/users", json=login | {"name": "Test"})["id"]
        self._sessions[user] = {
            "authorization": "Bearer " + self._ask({}, "POST", "/auth/login", json=login)["accessToken"]
        }
        return user

    def new_key(self, user, permissions):
        return self._ask(self._sessions[user], "POST", "/api-keys", json={"permissions": list(permissions)})["secret"]

    def upload(self, user, path, **fields):
        modified = stamp(datetime.fromtimestamp(Path(path).stat().st_mtime, UTC))
        form = {"fileCreatedAt": modified, "fileModifiedAt": modified, **fields}
        files = {"assetData": (Path(path).name, Path(path).read_bytes())}
        return self._ask(self._sessions[user], "POST", "/assets", data=form, files=files)["id"]

    def add_external_library(self, user, folder, *, read_only):
        """The server must see the folder at the same path, and not run as root."""
        for directory in (Path(folder), *Path(folder).rglob("*/")):
            directory.chmod(0o555 if read_only else 0o777)
        library = self._ask(self._admin, "POST", "/libraries", json={"ownerId": user, "importPaths": [str(folder)]})
        self._ask(self._admin, "POST", f"/libraries/{library['id']}/scan")

    def share(self, partner, user):
        self._ask(self._sessions[partner], "POST", "/partners", json={"sharedWithId": user})
        self._ask(self._sessions[user], "PUT", f"/partners/{partner}", json={"inTimeline": True})

    def wait_for_jobs(self):
        idle = 0
        while idle < 2:  # one job queues the next
            queues = self._ask(self._admin, "GET", "/queues")
            busy = any(queue["statistics"]["active"] + queue["statistics"]["waiting"] for queue in queues)
            idle = 0 if busy else idle + 1
            time.sleep(0.3)
