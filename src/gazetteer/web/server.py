"""Runs the application on a socket."""

import socket
import threading
from collections.abc import Callable

import uvicorn

from gazetteer.core.errors import GazetteerError
from gazetteer.core.home import Home
from gazetteer.web.app import create_app
from gazetteer.wiring import background


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise GazetteerError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
    # Connections inherit it. Without it, a small answer waits 40 ms for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(home: Home, host: str, port: int, *, work: bool, on_ready: Callable[[str], None]) -> None:
    """Returns when the process is told to stop."""
    listener = listen(host, port)
    if work:
        home.catches_up_on_read = False
        threading.Thread(target=background.work, args=(home,), daemon=True).start()
    server = uvicorn.Server(uvicorn.Config(create_app(home), log_level="warning"))
    on_ready(f"http://{host}:{listener.getsockname()[1]}")
    try:
        server.run([listener])
    finally:
        home.stopping.set()
