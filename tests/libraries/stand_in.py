"""A stand-in for the parts of Immich that geofill uses, with the traps that version 3.1 was seen to have.

From version 3.2 on it also pages by cursor, which follows Immich's source and has not been compared with a server.
"""

import hashlib
import io
import json
import re
import threading
import time
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

from PIL import Image
from tzfpy import get_tz

JOB_S = 0.1
ROUTES = []


class Refusal(Exception):
    pass


def route(method, pattern, permission=None):
    return lambda handle: ROUTES.append((method, re.compile(f"/api{pattern}"), permission, handle)) or handle


def stamp(moment):
    return moment.isoformat(timespec="milliseconds")[:23] + "Z"


def zone_at(lat, lon):
    """Immich's map of zones is coarse, and gives the sea off Spain to Madrid."""
    zone = get_tz(lon, lat)
    return ZoneInfo("Europe/Madrid" if zone == "Etc/GMT+1" else zone)


def offset_name(zone):
    minutes = int(zone.utcoffset(None) / timedelta(minutes=1))
    hours, rest = divmod(abs(minutes), 60)
    return "UTC" + (f"{'-' if minutes < 0 else '+'}{hours}" if minutes else "") + (f":{rest:02}" if rest else "")


def read_file(content, name):
    """The make, model, time and position, read without geofill."""
    if name.endswith(".mp4"):
        import av

        with av.open(io.BytesIO(content)) as video:
            tags = video.metadata
        make, model = (tags.get(f"com.apple.quicktime.{tag}") for tag in ("make", "model"))
        return make, model, datetime.fromisoformat(tags["creation_time"].split(";")[0]), None
    exif = Image.open(io.BytesIO(content)).getexif()
    details, gps = exif.get_ifd(0x8769), exif.get_ifd(0x8825)
    taken = details.get(0x9003)
    taken = taken and datetime.fromisoformat(taken.replace(":", "-", 2) + details.get(0x9011, ""))
    position = gps and tuple(
        sum(float(part) / 60**place for place, part in enumerate(gps[tag])) * (-1 if gps[tag - 1] in "SW" else 1)
        for tag in (2, 4)
    )
    return exif.get(0x010F), exif.get(0x0110), taken, position or None


@dataclass
class Asset:
    record: dict
    content: bytes = b""
    read_only: bool = False
    sidecar: dict = field(default_factory=dict)
    notes: dict = field(default_factory=dict)

    def extract(self):
        """The job that reads the file and its sidecar again."""
        make, model, taken, position = read_file(self.content, self.record["originalFileName"])
        position = self.sidecar.get("position", position)
        position = tuple(round(degrees, 6) for degrees in position) if position and any(position) else None
        edited = "position" in self.sidecar or "taken" in self.sidecar
        taken = self.sidecar.get("taken", taken)
        name = None
        if position and (edited or not taken or not taken.tzinfo):
            zone = zone_at(*position)
            name = zone.key
            # A position alone makes a time with no offset count as UTC.
            taken = taken and taken.replace(tzinfo=taken.tzinfo or (UTC if edited else zone)).astimezone(zone)
        elif taken and taken.tzinfo:
            name = offset_name(taken.tzinfo) + ("+0" if edited and not taken.utcoffset() else "")
        taken = taken or datetime.fromisoformat(self.record["fileModifiedAt"])
        instant = stamp(taken.replace(tzinfo=taken.tzinfo or UTC).astimezone(UTC))
        self.record |= {"localDateTime": stamp(taken), "fileCreatedAt": instant, "updatedAt": stamp(datetime.now(UTC))}
        lat, lon = position or (None, None)
        self.record["exifInfo"] |= {"make": make, "model": model, "timeZone": name, "latitude": lat, "longitude": lon}
        self.record["exifInfo"]["dateTimeOriginal"] = instant.replace("Z", "+00:00")


def new_record(owner, name, modified, **more):
    """With all the fields that a real one has, so that it is as long."""
    asset = str(uuid.uuid4())
    exif = dict.fromkeys(("make", "model", "orientation", "dateTimeOriginal", "timeZone", "latitude", "longitude"))
    exif |= dict.fromkeys(("lensModel", "city", "state", "country", "projectionType", "rating", "exposureTime"))
    exif |= {"exifImageWidth": 6000, "exifImageHeight": 4000, "fileSizeInByte": 7_654_321, "modifyDate": modified}
    exif |= {"fNumber": 4, "focalLength": 35, "iso": 200, "description": ""}
    return {
        **dict.fromkeys(("libraryId", "duration", "livePhotoVideoId", "duplicateId")),
        **dict.fromkeys(("isFavorite", "isArchived", "isTrashed", "isOffline", "isEdited"), False),
        **dict.fromkeys(("createdAt", "updatedAt", "fileCreatedAt", "fileModifiedAt", "localDateTime"), modified),
        "id": asset,
        "ownerId": owner,
        "type": "VIDEO" if name.endswith(".mp4") else "IMAGE",
        "exifInfo": exif,
        "originalFileName": name,
        "originalPath": f"/data/upload/{owner}/{asset}.jpg",
        "visibility": "timeline",
        "originalMimeType": "image/jpeg",
        "thumbhash": "1fsDBwCIh4h4h4eIeHiH94h4eI+I94gI",
        "checksum": asset[:28],
        "people": [],
        "hasMetadata": True,
        "resized": True,
        "width": 6000,
        "height": 4000,
        **more,
    }


class StandIn(ThreadingHTTPServer):
    """Also has the methods of `RealServer`, by which tests set it up."""

    request_queue_size = 64

    def __init__(self, version=(3, 1), tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.version, self.lock = version, threading.RLock()
        self.assets, self.keys, self.albums, self.stacks, self.partners, self.jobs = {}, {}, {}, {}, set(), []
        self.requests, self.jobs_paused = [], False
        self.fault = lambda method, path: None
        """Returns a status and headers to answer with, or `drop`."""
        self._ordered = {}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that are killed are part of the tests."""

    def new_user(self):
        return str(uuid.uuid4())

    def new_key(self, user, permissions):
        self.keys[key := uuid.uuid4().hex] = (user, list(permissions))
        return key

    def upload(self, user, path, *, read_only=False, **fields):
        content, modified = Path(path).read_bytes(), stamp(datetime.fromtimestamp(Path(path).stat().st_mtime, UTC))
        record = new_record(user, Path(path).name, modified, checksum=hashlib.sha1(content).hexdigest(), **fields)
        self.assets[record["id"]] = asset = Asset(record, content, read_only)
        asset.extract()
        return record["id"]

    def add_external_library(self, user, folder, *, read_only):
        library = str(uuid.uuid4())
        for path in sorted(Path(folder).rglob("*.jpg")):
            self.upload(user, path, read_only=read_only, libraryId=library, originalPath=str(path))

    def share(self, partner, user):
        self.partners.add((partner, user))

    def wait_for_jobs(self):
        self.run_jobs(float("inf"))

    def run_jobs(self, until):
        with self.lock:
            while self.jobs and self.jobs[0][0] <= until and not self.jobs_paused:
                _, asset, values = self.jobs.pop(0)
                if not asset.read_only:
                    asset.sidecar |= values
                asset.extract()

    def visible(self, user, asset, *, own=False):
        found = self.assets.get(asset)
        if not found or not (
            found.record["ownerId"] == user or (not own and (found.record["ownerId"], user) in self.partners)
        ):
            raise Refusal(400, "Not found or no asset access")
        return found

    @route("GET", "/server/version")
    def server_version(self, user, body):
        return {"major": self.version[0], "minor": self.version[1], "patch": 0}

    @route("GET", "/api-keys/me")
    def my_key(self, user, body):
        return {"permissions": body["permissions"]}

    @route("GET", "/users/me", "user.read")
    def me(self, user, body):
        return {"id": user}

    @route("GET", "/timeline/buckets", "asset.read")
    def months(self, user, body):
        return [{"timeBucket": "2024-05-01", "count": 1}] * any(
            a.record["ownerId"] == user for a in self.assets.values()
        )

    @route("GET", "/timeline/bucket", "asset.read")
    def month(self, user, body):
        return {"ownerId": [user]}

    @route("POST", "/search/metadata", "asset.read")
    def search(self, user, body):
        new, size = body.get("filter"), body.get("size", 250)
        if size > 1000 or (new is not None and (self.version < (3, 2) or "page" in body)):
            raise Refusal(400, "Validation failed")
        since = (new or {}).get("updatedAt", {}).get("gte") or body.get("updatedAfter") or ""
        albums = (new or {}).get("albumIds", {}).get("any") or body.get("albumIds")
        trashed = body.get("withDeleted") or (new is not None and "trashedAt" not in new)
        start = int(body["cursor"]) if "cursor" in body else (body.get("page", 1) - 1) * size
        if not start or size == 1:  # otherwise the first page has just put them in order
            owners = {user} | {partner for partner, to in self.partners if to == user}
            assets = (
                [self.assets[one] for one in self.albums[albums[0]]["assetIds"]] if albums else self.assets.values()
            )
            records = (
                one.record for one in assets if one.record["ownerId"] in owners and one.record["updatedAt"] >= since
            )
            found = [record for record in records if trashed or not record["isTrashed"]]
            self._ordered[user, since, str(albums)] = sorted(found, key=lambda one: one["fileCreatedAt"], reverse=True)
        found = self._ordered[user, since, str(albums)]
        items, more = found[start : start + size], len(found) > start + size
        items = items if body.get("withExif") else [{k: v for k, v in one.items() if k != "exifInfo"} for one in items]
        page = {"nextPage": str(start // size + 2) if more and new is None else None}
        page |= {"nextCursor": str(start + size) if more else None} if new is not None else {}
        return {"assets": {"total": len(items), "count": len(items), "items": items, **page}}

    @route("GET", "/albums", "album.read")
    def list_albums(self, user, body):
        return [
            album | {"assetCount": len(album["assetIds"])} for album in self.albums.values() if album["owner"] == user
        ]

    @route("POST", "/albums", "album.create")
    def add_album(self, user, body):
        album = body | {"id": str(uuid.uuid4()), "owner": user, "updatedAt": stamp(datetime.now(UTC))}
        return self.albums.setdefault(album["id"], album)

    @route("GET", "/stacks", "stack.read")
    def list_stacks(self, user, body):
        return self.stacks.get(user, [])

    @route("POST", "/stacks", "stack.create")
    def add_stack(self, user, body):
        self.stacks.setdefault(user, []).append(
            {"id": str(uuid.uuid4()), "assets": [{"id": one} for one in body["assetIds"]]}
        )

    @route("PUT", "/assets/metadata", "asset.update")
    def put_notes(self, user, body):
        for item in body["items"]:
            self.visible(user, item["assetId"], own=True).notes[item["key"]] = item["value"]

    @route("DELETE", "/assets/metadata", "asset.update")
    def delete_notes(self, user, body):
        for item in body["items"]:
            self.visible(user, item["assetId"], own=True).notes.pop(item["key"], None)

    @route("DELETE", "/assets", "asset.delete")
    def delete(self, user, body):
        for asset in body["ids"]:
            self.assets[asset].record |= {"isTrashed": True, "updatedAt": stamp(datetime.now(UTC))}
            if body.get("force"):
                del self.assets[asset]

    @route("GET", "/assets/([^/]+)", "asset.read")
    def get(self, user, body, asset):
        return self.visible(user, asset).record

    @route("PATCH", "/assets/([^/]+)", "asset.update")
    def patch(self, user, body, asset):
        """Shows the new values at once, and leaves `updatedAt` to the job."""
        found, values = self.visible(user, asset, own=True), {}
        if "latitude" in body:
            if None in (position := (body["latitude"], body["longitude"])):
                raise Refusal(400, "Validation failed")
            values["position"] = position
            found.record["exifInfo"] |= {"latitude": position[0], "longitude": position[1]}
        if "dateTimeOriginal" in body:
            taken = datetime.fromisoformat(body["dateTimeOriginal"])
            values["taken"] = taken.replace(tzinfo=timezone(taken.utcoffset() or timedelta()))
        self.jobs.append((time.monotonic() + JOB_S, found, values))
        return found.record

    @route("GET", "/assets/([^/]+)/metadata", "asset.read")
    def notes(self, user, body, asset):
        return [{"key": key, "value": value} for key, value in self.visible(user, asset).notes.items()]

    @route("GET", "/assets/([^/]+)/original", "asset.download")
    def original(self, user, body, asset):
        return self.visible(user, asset).content[: body["most"]]

    @route("GET", "/assets/([^/]+)/thumbnail", "asset.view")
    def thumbnail(self, user, body, asset):
        if (found := self.visible(user, asset)).record["type"] == "VIDEO":
            raise Refusal(404, "Asset media not found")
        Image.open(io.BytesIO(found.content)).save(
            small := io.BytesIO(), "WEBP" if body["size"] == "thumbnail" else "JPEG"
        )
        return small.getvalue()


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def answer(self):
        server, address = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        server.requests.append((self.command, address.path, body, self.headers.get("x-api-key")))
        if (fault := server.fault(self.command, address.path)) == "drop":
            self.close_connection = True
            return
        status, headers, result = (*fault, {}) if fault else (200, {}, None)
        try:
            with server.lock:
                server.run_jobs(time.monotonic())
                result = result if fault else self.routed(address.path, body | dict(parse_qsl(address.query)))
                content = result if isinstance(result, bytes) else json.dumps(result).encode()
        except Refusal as refusal:
            status, content = refusal.args[0], json.dumps({"message": refusal.args[1]}).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def routed(self, path, body):
        user, permissions = self.server.keys.get(self.headers.get("x-api-key"), (None, []))
        most = int(self.headers.get("range", "-99999999").rpartition("-")[2]) + 1
        for method, pattern, permission, handle in ROUTES:
            if method == self.command and (found := pattern.fullmatch(path)):
                if user is None and path != "/api/server/version":
                    raise Refusal(401, "Invalid API key")
                if permission and not {permission, "all"} & set(permissions):
                    raise Refusal(403, f"Missing required permission: {permission}")
                return handle(self.server, user, body | {"permissions": permissions, "most": most}, *found.groups())
        raise Refusal(404, "Not Found")

    def log_message(self, *_):
        pass
