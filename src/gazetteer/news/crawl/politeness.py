"""One request at a time to each host, a delay apart, across all processes and across restarts."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from gazetteer.core.db.database import put_rows
from gazetteer.core.db.leases import Leases
from gazetteer.news.crawl.database_threads import DatabaseThreads
from gazetteer.news.crawl.schedule import PATIENCE_SECONDS
from gazetteer.news.db_schema import hosts


class NotNowError(Exception):
    """The host may not be asked before `until`."""

    def __init__(self, host: str, until: float) -> None:
        super().__init__(host, until)
        self.host, self.until = host, until


@dataclass
class Host:
    name: str
    paused_until: float = 0
    resting_until: float = 0
    last_request_at: float = 0
    crawl_delay: float = 0
    #: Grows with each failure in a row.
    trouble: int = 0
    users: int = 0
    is_leased: bool = False
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    leasing: asyncio.Lock = field(default_factory=asyncio.Lock)


def lease_name(host: str) -> str:
    return f"host:{host}"


class Hosts:
    def __init__(self, record: DatabaseThreads, leases: Leases, delay: float) -> None:
        self._record, self._leases, self.delay = record, leases, delay
        self._known: dict[str, Host] = {}

    def __getitem__(self, name: str) -> Host:
        return self._known.get(name) or self._known.setdefault(name, Host(name))

    @asynccontextmanager
    async def leased(self, name: str, patience: float = 0) -> AsyncIterator[Host]:
        """Raises `NotNowError` if another process keeps the host for longer than `patience`."""
        host, deadline = self[name], time.time() + patience
        host.users += 1
        try:
            async with host.leasing:
                while not (host.is_leased or await self._record.write_of_host(self._take, host)):
                    if time.time() >= deadline:
                        raise NotNowError(name, time.time() + PATIENCE_SECONDS)
                    await asyncio.sleep(0.5)
            yield host
        finally:
            host.users -= 1
            async with host.leasing:
                if host.is_leased and not host.users:
                    await self._record.write_of_host(self._release, host)

    @asynccontextmanager
    async def turn(self, name: str, *, is_hop: bool) -> AsyncIterator[Host]:
        """Waits until a request is allowed.

        A redirect's hop outwaits any Crawl-delay, or it would never be made.
        """
        async with self.leased(name, PATIENCE_SECONDS / 2) as host, host.turn:
            paced = host.last_request_at + max(self.delay, host.crawl_delay)
            if not is_hop and paced > time.time() + max(PATIENCE_SECONDS, self.delay):
                host.resting_until = max(host.resting_until, paced)
            barred = max(host.paused_until, host.resting_until)
            if barred > time.time() + PATIENCE_SECONDS:
                raise NotNowError(name, barred)
            await asyncio.sleep(max(paced, barred) - time.time())
            try:
                yield host
            finally:
                host.last_request_at = time.time()

    async def pause(self, host: Host, seconds: float) -> None:
        host.paused_until = time.time() + seconds
        await self._record.write_of_host(
            put_rows, hosts, [{"name": host.name, "paused_until": host.paused_until}]
        )

    def _take(self, connection: Connection, host: Host) -> bool:
        if not self._leases.take(connection, [lease_name(host.name)]):
            return False
        row = connection.execute(select(hosts).where(hosts.c.name == host.name)).first()
        if row:
            host.paused_until, host.resting_until = row.paused_until, row.resting_until
            # Whoever had it last was killed, perhaps just after a request.
            host.last_request_at = (
                time.time() if row.last_request_at is None else row.last_request_at
            )
        put_rows(connection, hosts, [{"name": host.name, "last_request_at": None}])
        host.is_leased = True
        return True

    def _release(self, connection: Connection, host: Host) -> None:
        host.is_leased = False
        times = {"last_request_at": host.last_request_at, "resting_until": host.resting_until}
        put_rows(connection, hosts, [{"name": host.name, **times}])
        self._leases.release(connection, [lease_name(host.name)])
