"""Gets a URL politely: robots.txt, the host's pace and the address guard hold at every hop."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace
from io import BytesIO
from typing import IO, Any, TypeVar
from urllib.parse import urlsplit

from aiohttp import CookieJar
from sqlalchemy import Connection
from yarl import URL

from gazetteer.core.db.database import upsert
from gazetteer.core.db.leases import Leases
from gazetteer.core.errors import GazetteerError
from gazetteer.core.home import Home
from gazetteer.core.version import __version__
from gazetteer.news.crawl import robots as robots_file
from gazetteer.news.crawl.database_threads import DatabaseThreads
from gazetteer.news.crawl.downloader import Request, Response, fetch, fetch_on_worker
from gazetteer.news.crawl.outcomes import TRANSIENT, Outcome
from gazetteer.news.crawl.politeness import Host, Hosts
from gazetteer.news.crawl.proxies import Proxies
from gazetteer.news.crawl.robots import AGENT, Robots
from gazetteer.news.crawl.schedule import PATIENCE_SECONDS
from gazetteer.news.db_schema import request_counts
from gazetteer.news.urls.sites import origin_of, site_of

T = TypeVar("T")
MAX_REDIRECTS = 5
_TRIES = 3
#: How much each failure adds to a host's trouble. At `_ENOUGH_TROUBLE`, the host is left alone for
#: a while.
_TROUBLE = {
    Outcome.TIMEOUT: 8,
    Outcome.RATE_LIMITED: 4,
    Outcome.NO_CONNECTION: 2,
    Outcome.SERVER_ERROR: 1,
    Outcome.FORBIDDEN: 1,
    Outcome.CHALLENGED: 1,
}
_ENOUGH_TROUBLE = 24
_REST_SECONDS = 900


class HttpClient:
    def __init__(self, home: Home, record: DatabaseThreads, leases: Leases) -> None:
        self.home, self.record = home, record
        self.hosts = Hosts(record, leases, home.settings.delay)
        self.requests: Counter[str] = Counter()
        self._proxies = Proxies(home.settings)
        self._counted: Counter[str] = Counter()
        self._connections = asyncio.Semaphore(home.settings.connections)
        self._robots: dict[str, Robots] = {}
        self._robots_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def request(
        self, url: str, permits: frozenset[str], headers: dict[str, str] | None = None
    ) -> Request:
        settings = self.home.settings
        contact = f"; +{settings.contact}" if settings.contact else ""
        headers = {
            "User-Agent": f"{AGENT}/{__version__} (news monitor{contact})",
            **(headers or {}),
        }
        return Request(
            url, headers, permits, settings.sitemap_megabytes << 20, settings.request_seconds
        )

    async def get(self, request: Request, body: IO[bytes]) -> Response:
        """Raises `NotNowError` if a host on the way must be left alone for long."""
        return await self._follow(
            request, body, lambda url: self.robots(origin_of(url), request.permits)
        )

    async def robots(self, origin: str, permits: frozenset[str]) -> Robots:
        async with self._robots_locks[origin]:
            return await self._fresh_robots(origin, permits, is_nested=False)

    async def count_requests(self) -> None:
        uncounted = self.requests - self._counted
        if uncounted:
            self._counted += uncounted
            await self.record.write_of_host(_add_counts, uncounted)

    async def _fresh_robots(
        self, origin: str, permits: frozenset[str], *, is_nested: bool
    ) -> Robots:
        async def rules_on_the_way(url: str) -> Robots | None:
            if is_nested or origin_of(url) == origin or urlsplit(url).path == "/robots.txt":
                return None
            # Without its lock: two sites' robots.txt may each redirect to the other site.
            return await self._fresh_robots(origin_of(url), permits, is_nested=True)

        known = self._robots.get(origin)
        if known is None or known.due_at <= time.time():
            known = await self.record.read(robots_file.load_robots, origin)
            self._remember(known)
        if known is not None and known.due_at > time.time():
            return known
        request = self.request(f"{origin}/robots.txt", permits)
        request = replace(request, max_bytes=robots_file.MAX_BYTES, truncate=True, is_optional=True)
        body = BytesIO()
        response = await self._follow(request, body, rules_on_the_way)
        fresh = robots_file.read_robots(origin, response, body.getvalue(), known)
        # A refusal holds for the outlet that asked. Another one may have been added by this very
        # address.
        if response.outcome != Outcome.REFUSED:
            self._remember(fresh)
            await self.record.write_of_host(robots_file.save_robots, fresh)
        return fresh

    def _remember(self, robots: Robots | None) -> None:
        if robots is not None:
            self._robots[robots.origin] = robots
            host = self.hosts[site_of(robots.origin)]
            host.crawl_delay = max(host.crawl_delay, robots.crawl_delay)

    async def _follow(
        self, request: Request, body: IO[bytes], rules: Callable[[str], Awaitable[Robots | None]]
    ) -> Response:
        url = request.url
        # A consent page lets through only those who come back with its cookie. No other request
        # gets it.
        cookies = CookieJar(unsafe=True, quote_cookie=False)
        for hop in range(MAX_REDIRECTS + 1):
            robots = await rules(url)
            if robots and not robots.allows(url):
                return _barred(url, robots)
            headers = request.headers | _cookie_header(cookies, url)
            asked = replace(request, url=url, headers=headers, proxy=self._proxies.for_url(url))
            response = await self._with_retries(asked, body, is_hop=hop > 0)
            if response.location is None:
                return response
            cookies.update_cookies_from_headers(response.cookies, URL(url))
            url = response.location
        return Response(
            request.url, Outcome.UNREADABLE, f"It redirects more than {MAX_REDIRECTS} times."
        )

    async def _with_retries(self, request: Request, body: IO[bytes], *, is_hop: bool) -> Response:
        for attempt in range(_TRIES):
            body.seek(0)
            body.truncate()
            async with self.hosts.turn(site_of(request.url), is_hop=is_hop or attempt > 0) as host:
                async with self._connections:
                    response = await self._fetch(request, body)
                is_absent = request.is_optional and response.outcome == Outcome.NOT_FOUND
                self.requests["absent" if is_absent else response.outcome] += 1
                await self._heed(host, response, attempt)
            is_barred = max(host.paused_until, host.resting_until) > time.time() + PATIENCE_SECONDS
            if (
                is_barred
                or response.outcome not in TRANSIENT - {Outcome.TIMEOUT}
                or host.trouble > _ENOUGH_TROUBLE / 3
            ):
                break
        return response

    async def _heed(self, host: Host, response: Response, attempt: int) -> None:
        host.trouble = (
            host.trouble + _TROUBLE[response.outcome] if response.outcome in _TROUBLE else 0
        )
        if response.retry_after is not None or response.outcome == Outcome.RATE_LIMITED:
            await self.hosts.pause(
                host, 5 * 3**attempt if response.retry_after is None else response.retry_after
            )
        if host.trouble >= _ENOUGH_TROUBLE:
            host.resting_until = time.time() + _REST_SECONDS
        elif response.outcome in TRANSIENT and attempt < _TRIES - 1:
            host.resting_until = time.time() + max(self.hosts.delay, 0.1) * 2 ** (attempt + 1)

    async def _fetch(self, request: Request, body: IO[bytes]) -> Response:
        if not self.home.settings.scheduler_url:
            return await fetch(request, body)
        task = self.home.executor().submit(
            fetch_on_worker, request, timeout=request.seconds + 30, once=True
        )
        try:
            response, data = await asyncio.wrap_future(task)
        except (GazetteerError, TimeoutError) as error:
            return Response(
                request.url, Outcome.NO_CONNECTION, f"The worker that fetched it was lost: {error}"
            )
        body.write(data)
        return response


def _cookie_header(cookies: CookieJar, url: str) -> dict[str, str]:
    sent = cookies.filter_cookies(URL(url)) if len(cookies) else {}
    return (
        {"Cookie": "; ".join(f"{name}={cookie.coded_value}" for name, cookie in sent.items())}
        if sent
        else {}
    )


def _barred(url: str, robots: Robots) -> Response:
    if robots.text is not None:
        return Response(url, Outcome.DISALLOWED, f"{robots.origin}/robots.txt disallows it.")
    problem = (
        robots.problem
        if robots.outcome == Outcome.REFUSED
        else f"Its robots.txt cannot be read. {robots.problem}"
    )
    return Response(url, Outcome(robots.outcome), problem)


def _add_counts(connection: Connection, counts: Counter[str]) -> None:
    insert = upsert(connection, request_counts)
    added = {"requests": request_counts.c.requests + insert.excluded.requests}
    rows = [{"outcome": str(outcome), "requests": count} for outcome, count in counts.items()]
    connection.execute(insert.on_conflict_do_update(index_elements=["outcome"], set_=added), rows)


@asynccontextmanager
async def _open_client(home: Home) -> AsyncIterator[HttpClient]:
    # Names are resolved on these threads, and a slow one must hold up no other.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(home.settings.connections))
    with Leases(home.database) as leases, closing(DatabaseThreads(home)) as record:
        client = HttpClient(home, record, leases)
        try:
            yield client
        finally:
            await client.count_requests()


def with_client(home: Home, work: Callable[[HttpClient], Coroutine[Any, Any, T]]) -> T:
    """Runs `work` on a thread of its own, since the caller's may have a loop already, as in a
    notebook.
    """

    async def run() -> T:
        async with _open_client(home) as client:
            return await work(client)

    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1, "crawl") as thread:
        task = loop.create_task(run())
        running = thread.submit(loop.run_until_complete, task)
        try:
            return running.result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            with suppress(KeyboardInterrupt):
                wait([running])
            raise
