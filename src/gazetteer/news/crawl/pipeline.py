"""Takes what was fetched through the workers and into the database, in batches, while the hosts go
on fetching.
"""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import IO, Any

import polars as pl

from gazetteer.core.workers.sandbox import explain
from gazetteer.news.crawl.http_client import HttpClient
from gazetteer.news.crawl.outcomes import Outcome
from gazetteer.news.crawl.parse_task import Document, Summary, read_documents
from gazetteer.news.crawl.visit_store import Visit, record_visits

READ_SECONDS = 120
_BYTES_PER_TASK = 4 << 20
_ROWS_PER_WRITE = 50_000
_BACKLOG_BYTES = 96 << 20


@dataclass
class _Item:
    visit: Visit
    body: IO[bytes] | None
    #: About what it will unpack to.
    weight: int
    recorded: asyncio.Event = field(default_factory=asyncio.Event)


class Pipeline:
    def __init__(self, client: HttpClient) -> None:
        self.new_articles = 0
        self._client, self._home = client, client.home
        self._fetched: asyncio.Queue[_Item] = asyncio.Queue()
        self._read: asyncio.Queue[tuple[list[_Item], pl.DataFrame | None]] = asyncio.Queue()
        self._backlog = 0
        self._has_room = asyncio.Event()
        self._has_room.set()

    def stages(self) -> list[Coroutine[Any, Any, None]]:
        """Each runs until it is cancelled."""
        return [
            self._write_batches(),
            *(self._read_batches() for _ in range(max(self._home.executor().slots, 1))),
        ]

    async def room(self) -> None:
        """Waits while fetching is far ahead of storing."""
        await self._has_room.wait()

    def submit(self, visit: Visit, body: IO[bytes] | None = None, weight: int = 0) -> asyncio.Event:
        """A body is read, which replaces the visit's summary, and then closed.

        The event is set once it is recorded.
        """
        item = _Item(visit, body, weight)
        self._add_to_backlog(weight)
        if body is None:
            self._read.put_nowait(([item], None))
        else:
            self._fetched.put_nowait(item)
        return item.recorded

    def _add_to_backlog(self, weight: int) -> None:
        self._backlog += weight
        (self._has_room.set if self._backlog < _BACKLOG_BYTES else self._has_room.clear)()

    async def _read_batches(self) -> None:
        while True:
            items = [await self._fetched.get()]
            weight = items[0].weight
            while weight < _BYTES_PER_TASK and not self._fetched.empty():
                items.append(self._fetched.get_nowait())
                weight += items[-1].weight
            await self._read_on_worker(items, [_document(item) for item in items])

    async def _read_on_worker(self, items: list[_Item], documents: list[Document]) -> None:
        limits = self._home.settings.sitemap_megabytes << 20, self._home.settings.sitemap_entries
        task = self._home.executor().submit(
            read_documents, documents, *limits, timeout=READ_SECONDS
        )
        try:
            summaries, seen = await asyncio.wrap_future(task)
        except Exception as error:
            if len(items) > 1:
                for item, document in zip(items, documents, strict=True):
                    await self._read_on_worker([item], [document])
                return
            summaries, seen = {documents[0].id: Summary(Outcome.UNREADABLE, explain(error))}, None
        for item in items:
            item.visit.summary = summaries[item.visit.sitemap.id]
        self._read.put_nowait((items, seen))
        if seen is not None and seen.height > _ROWS_PER_WRITE / 10:
            # Rows take more memory than the files that they came from, so few wait to be written.
            while self._read.qsize() > 2:
                await asyncio.sleep(0.02)

    async def _write_batches(self) -> None:
        while True:
            items: list[_Item] = []
            frames: list[pl.DataFrame] = []
            while not items or (not self._read.empty() and sum(map(len, frames)) < _ROWS_PER_WRITE):
                more, seen = await self._read.get()
                items += more
                frames += [] if seen is None else [seen]
            visits = [item.visit for item in items]
            self.new_articles += await self._client.record.write_claiming(
                record_visits, self._home.settings, visits, frames
            )
            self._add_to_backlog(-sum(item.weight for item in items))
            for item in items:
                item.recorded.set()


def _document(item: _Item) -> Document:
    assert item.body is not None
    sitemap, response = item.visit.sitemap, item.visit.response
    with item.body as body:
        body.seek(0)
        return Document(
            sitemap.id,
            response.url,
            body.read(),
            is_cut=response.outcome == Outcome.PARTIAL,
            is_page=sitemap.kind == "page",
            charset=response.charset,
            language=sitemap.language,
            is_daily=sitemap.is_daily,
        )
