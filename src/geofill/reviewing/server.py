"""Runs the page's server on the loopback interface."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from geofill.core.errors import InputError
from geofill.reviewing.app import make_app
from geofill.reviewing.guard import Guard
from geofill.reviewing.session import ReviewSession

_SHUTDOWN_S = 1


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port {port}: a port is a number up to 65535")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"--port {port} cannot be used: {error.strerror}") from error


@contextmanager
def serving(session: ReviewSession, listener: socket.socket) -> Iterator[str]:
    """Yields the page's address. The server has a thread of its own, so it also runs beside a notebook's event loop."""
    token, port = secrets.token_hex(16), listener.getsockname()[1]
    app = Guard(make_app(session, token), token, port)
    config = uvicorn.Config(app, log_config=None, log_level="error", lifespan="off", ws="none", server_header=False)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{port}/?token={token}"
    finally:
        server.should_exit = True
        thread.join(_SHUTDOWN_S)
