"""The database from an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from gazetteer.core.db.leases import LEASES
from gazetteer.core.home import Home

T = TypeVar("T")


class DatabaseThreads:
    """Calls `function(connection, *arguments)` in a transaction.

    Reads never wait behind a write.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._reader, self._writer = (
            ThreadPoolExecutor(1, "crawl-read"),
            ThreadPoolExecutor(1, "crawl-write"),
        )

    async def read(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(
            self._reader.submit(_call, self._home.read, function, arguments)
        )

    async def write(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(
            self._writer.submit(_call, self._home.write, function, arguments)
        )

    async def write_claiming(self, function: Callable[..., T], *arguments: Any) -> T:
        """See `Database.write_claiming`."""
        write = self._home.database.write_claiming
        return await asyncio.wrap_future(
            self._writer.submit(write, lambda connection: function(connection, *arguments))
        )

    async def write_of_host(self, function: Callable[..., T], *arguments: Any) -> T:
        """For leases, pauses, robots.txt and counts of requests, which hold up no articles."""
        begin = partial(self._home.write, [LEASES])
        return await asyncio.wrap_future(self._writer.submit(_call, begin, function, arguments))

    def close(self) -> None:
        self._reader.shutdown()
        self._writer.shutdown()


def _call(
    begin: Callable[[], AbstractContextManager[Connection]],
    function: Callable[..., T],
    arguments: Any,
) -> T:
    with begin() as connection:
        return function(connection, *arguments)
