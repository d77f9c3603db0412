"""Talks to Immich's API: holds the key, retries after temporary failures, and turns failures into messages."""

import getpass
import os
import ssl
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx2
import msgspec

from geofill.core.errors import GeofillError, InputError

OLDEST, NEWEST = (3, 0), 4
"""3.0 brought PATCH. Each major version may drop parts of the API."""

PAUSES_S = (0.5, 1, 2, 4, 8)
_LONGEST_PAUSE_S = 60
_TEMPORARY = (408, 429, 500, 502, 503, 504)
_AT_ONCE = 8
_TIMEOUT = httpx2.Timeout(120, connect=10)


class RefusedError(GeofillError):
    """The server understood a request and declined it, as it does for an asset that is gone."""


class _Version(msgspec.Struct):
    major: int
    minor: int


class _Key(msgspec.Struct):
    permissions: list[str]


class Client:
    def __init__(self, server: str) -> None:
        """Checks the version before it asks for the key, so a key goes only to an Immich server."""
        self.server, self._key = server, ""
        limits = httpx2.Limits(max_keepalive_connections=_AT_ONCE)
        try:
            self._http = httpx2.Client(base_url=f"{server}/api", timeout=_TIMEOUT, limits=limits)
            version = self.read(_Version, "GET", "/server/version")
        except httpx2.InvalidURL, RefusedError:
            raise InputError(f"{server} is not an Immich server, or needs a login before it can be reached") from None
        self.version = (version.major, version.minor)
        has = f"{server} runs Immich {version.major}.{version.minor}"
        if self.version < OLDEST:
            raise InputError(f"{has}, which is too old: geofill needs {OLDEST[0]}.{OLDEST[1]} or later")
        if version.major > NEWEST:
            raise InputError(f"{has}, which is too new: this geofill knows versions up to {NEWEST}, so upgrade it")
        self._key = _ask_for_key(server)
        self._permissions = set(self.read(_Key, "GET", "/api-keys/me").permissions)

    def may(self, permission: str) -> bool:
        return bool({permission, "all"} & self._permissions)

    def need(self, permission: str, purpose: str) -> None:
        if not self.may(permission):
            raise InputError(f"the Immich key lacks the permission {permission}, which is needed {purpose}")

    @cached_property
    def user(self) -> str:
        """The id of the key's owner. A timeline shows only their own assets, and takes no extra permission."""
        if self.may("user.read"):
            return str(self.read(dict, "GET", "/users/me")["id"])
        for month in self.read(list[dict[str, Any]], "GET", "/timeline/buckets")[:1]:
            assets = self.read(dict, "GET", "/timeline/bucket", params={"timeBucket": month["timeBucket"]})
            return str(assets["ownerId"][0])
        raise InputError(
            "the Immich key lacks the permission user.read, which is needed to tell whose assets are whose"
        )

    def read[Shape](self, shape: type[Shape], method: str, path: str, **request: Any) -> Shape:
        return self.decode(shape, self.send(method, path, **request))

    def decode[Shape](self, shape: type[Shape], response: httpx2.Response) -> Shape:
        try:
            return msgspec.json.decode(response.content, type=shape)
        except msgspec.DecodeError:
            raise RefusedError(f"{self.server} did not answer {response.url.path} as Immich does") from None

    def send(self, method: str, path: str, *, most: int | None = None, **request: Any) -> httpx2.Response:
        """Every request that geofill makes is safe to repeat. With `most`, only that many bytes are asked for."""
        headers = {"x-api-key": self._key} if self._key else {}
        headers |= {"range": f"bytes=0-{most - 1}"} if most else {}
        for pause in (*PAUSES_S, None):
            try:
                response = self._http.request(method, path, headers=headers, **request)
                if response.status_code not in _TEMPORARY:
                    return self._checked(response)
                cause = f"it answered {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
                wanted = response.headers.get("retry-after", "")
            except httpx2.RequestError as error:
                self._give_up_if_hopeless(error)
                cause, wanted = f"the connection failed ({error or type(error).__name__})", ""
            if pause is not None:
                time.sleep(min(int(wanted), _LONGEST_PAUSE_S) if wanted.isdecimal() else pause)
        raise GeofillError(
            f"gave up on {self.server} after {len(PAUSES_S) + 1} tries: {cause}. Run the command again to carry on."
        )

    def _give_up_if_hopeless(self, error: httpx2.RequestError) -> None:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise InputError(
                f"the certificate of {self.server} is not trusted ({cause.verify_message}); "
                "if you made it yourself, name its authority's file in SSL_CERT_FILE"
            ) from None
        if not self._key and isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            raise InputError(
                f"cannot reach {self.server} ({error}): check the address, its port and http or https"
            ) from None

    def _checked(self, response: httpx2.Response) -> httpx2.Response:
        """No redirect is followed, as the key would go with it."""
        if response.is_success:
            return response
        if target := response.next_request:
            elsewhere = f"{target.url.scheme}://{target.url.netloc.decode()}"
            raise InputError(f"{self.server} redirects to {elsewhere}; give that address if it is your Immich server")
        if response.status_code == 401 and self._key:
            raise InputError(f"{self.server} does not accept the key: make one under Account Settings, API Keys")
        try:
            message = str(response.json()["message"])[:200]
        except ValueError, LookupError, TypeError:
            message = httpx2.codes.get_reason_phrase(response.status_code)
        message = message.replace(self._key, "…") if self._key else message
        raise RefusedError(f"Immich answered {response.status_code}: {message}")


def server_time(response: httpx2.Response) -> float:
    """By the server's clock, to the second; the start of 1970 if it does not say."""
    try:
        return parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except ValueError:
        return 0


def several_at_once[Task, Result](work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """The results in order. After an error or Ctrl-C, only the tasks under way are finished."""
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        yield from threads.map(work, tasks, buffersize=2 * _AT_ONCE)


def _ask_for_key(server: str) -> str:
    key = os.environ.get("IMMICH_API_KEY", "").strip()
    if not key and sys.stdin and sys.stdin.isatty():
        key = getpass.getpass(f"API key for {server}: ").strip()
    if not key:
        raise InputError(
            f"{server} needs a key: make one under Account Settings, API Keys, and put it in IMMICH_API_KEY"
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError("the Immich key holds characters that no key has: copy it again")
    return key
