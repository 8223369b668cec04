"""Bounds on the size of a request, and on the time that reading may take."""

import asyncio
import math
import threading
import time
from contextvars import ContextVar
from typing import Any

from fastapi import Request
from sqlalchemy import event
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gazetteer.core.home import Home
from gazetteer.core.time_limit import countdown
from gazetteer.web.error_responses import refusal
from gazetteer.web.request_context import READING

_LONGEST_ADDRESS = 48_000


class SizeLimit:
    def __init__(self, app: ASGIApp, megabytes: float) -> None:
        self.app, self.largest = app, megabytes * 1e6
        self.too_large = (
            f"A request may have {megabytes:g} MB at most. "
            "Send it in parts, or raise 'max_request_mb'."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0
        problem = self._plain_problem(request)
        if problem:
            return await refusal(request, *problem)(scope, receive, send)

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.largest:
                raise HTTPException(413, self.too_large)
            return message

        await self.app(scope, receive_counted, send)

    def _plain_problem(self, request: Request) -> tuple[int, str] | None:
        path, query = request.scope["path"], request.scope["query_string"]
        if int(request.headers.get("content-length", 0)) > self.largest:
            return 413, self.too_large
        if len(path) + len(query) > _LONGEST_ADDRESS:
            return 414, f"An address may have {_LONGEST_ADDRESS:,} characters at most."
        if "\0" in path or b"%00" in query:
            return 400, "An address may not hold the character NUL."
        return None


class _Connections:
    """The database connections that one request holds, and since when."""

    def __init__(self) -> None:
        self.taken_at: dict[Any, float] = {}
        self.lock = threading.Lock()
        #: When a model last made progress for it.
        self.model_read_at = float("-inf")

    def interrupt(self, older_than: float) -> None:
        with self.lock:
            for connection, since in self.taken_at.items():
                if time.monotonic() - since >= older_than:
                    # SQLite's driver has the first, and PostgreSQL's the second.
                    if hasattr(connection, "interrupt"):
                        connection.interrupt()
                    else:
                        connection.cancel_safe()


_connections: ContextVar[_Connections | None] = ContextVar("connections", default=None)


def note_model_at_work() -> bool:
    """Starts this request's time afresh, since it shows its progress. False outside a request."""
    held = _connections.get()
    if held is not None:
        held.model_read_at = time.monotonic()
    return held is not None


def _note_taken(connection: Any, record: Any, _: Any) -> None:
    held = _connections.get()
    if held is not None:
        record.info["held_by"] = (held, connection)
        with held.lock:
            held.taken_at[connection] = time.monotonic()


def _note_returned(_: Any, record: Any) -> None:
    if "held_by" in record.info:
        held, connection = record.info.pop("held_by")
        with held.lock:
            del held.taken_at[connection]


class TimeLimit:
    """Refuses a read that has not begun its answer in time, ends its searches of the index, and
    interrupts any transaction of it that lasts as long.

    Short transactions go on, so an index that the request had to rebuild is there for the next try.
    """

    def __init__(self, app: ASGIApp, home: Home) -> None:
        self.app, self.seconds = app, home.settings.query_seconds
        if not event.contains(home.database.engine, "checkout", _note_taken):
            event.listen(home.database.engine, "checkout", _note_taken)
            event.listen(home.database.engine, "checkin", _note_returned)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in READING:
            return await self.app(scope, receive, send)
        request, connections, refused = Request(scope), _Connections(), threading.Event()

        started, is_answering = time.monotonic(), False

        def seconds_left() -> float:
            if refused.is_set():
                return 0
            if is_answering or not getattr(request.state, "has_time_limit", True):
                return math.inf
            return max(started, connections.model_read_at) + self.seconds - time.monotonic()

        async def watch() -> None:
            while 0 < (left := seconds_left()) < math.inf:
                await asyncio.sleep(left)
            if left <= 0:
                refused.set()
                message = (
                    f"This took longer than {self.seconds:g} s. "
                    "Narrow the query, or raise 'query_seconds'."
                )
                await asyncio.shield(refusal(request, 503, message)(scope, receive, send))
            while refused.is_set():
                await asyncio.to_thread(connections.interrupt, self.seconds)
                await asyncio.sleep(0.2)

        async def send_unless_refused(message: Message) -> None:
            nonlocal is_answering
            if not refused.is_set():
                is_answering = True
                watcher.cancel()
                await send(message)

        watcher = asyncio.create_task(watch())
        token, time_token = _connections.set(connections), countdown.set(seconds_left)
        try:
            await self.app(scope, receive, send_unless_refused)
        finally:
            _connections.reset(token)
            countdown.reset(time_token)
            watcher.cancel()
