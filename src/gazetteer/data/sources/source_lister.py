"""Lists a source on the workers, a page at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any, TypeVar

import polars as pl
from sqlalchemy import Row

from gazetteer.core.errors import GazetteerError, InputError
from gazetteer.core.home import Home
from gazetteer.core.workers.sandbox import explain
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.sources.files import local_access, local_lister, store_lister
from gazetteer.data.sources.files.excludes import is_inside
from gazetteer.data.sources.listing_pages import (
    FolderNames,
    ListingFacts,
    ListingPage,
    SourceAddress,
    Subfolder,
)
from gazetteer.data.sources.locations import place_of
from gazetteer.data.sources.tables import table_lister

T = TypeVar("T")
_PAGE_SECONDS = 1800
_MOST_FOLDERS_PER_TASK = 2000
_MOST_AWAITED = 6
_Lister = Callable[..., ListingPage]
_LISTERS: dict[str, _Lister] = {
    "local": local_lister.list_folders,
    "store": store_lister.list_objects,
    "database": table_lister.list_tables,
}


class SourceLister:
    def __init__(self, home: Home, source: Row[Any], lane: str = "main") -> None:
        self._home, self._source, self._executor = home, source, home.executor(lane)
        self.place = place_of(home, source.location, source.kind, source.options)

    def pages(
        self, start: Iterable[Any] = (), lister: _Lister | None = None
    ) -> Iterator[ListingPage]:
        """Of the whole source, or else of what `start` names, where no link is followed.

        Raises unless every page arrived: half a listing would look like a deletion.
        """
        waiting, submit = list(start), partial(self._submit, lister or _LISTERS[self._source.kind])
        follows_links = not waiting
        running = set() if waiting else {submit([])}
        links, entered = dict[str, str](), [os.path.realpath(self.place.location)]
        try:
            while running or waiting:
                self._hand_out(submit, waiting, running)
                done = wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done
                if self._home.stopping.is_set():
                    raise InterruptedError
                for future in done:
                    running.remove(future)
                    page = _result(self._home, future, self.place)
                    links |= page.links
                    waiting += page.pending
                    self._hand_out(submit, waiting, running)
                    yield page
                if links and follows_links and not (running or waiting):
                    repeats = _repeated(links, entered)
                    waiting = [link for link in links if f"{link}/" not in repeats.skipped]
                    links = {}
                    yield repeats
        finally:
            for future in running:
                future.cancel()

    def _hand_out(
        self,
        submit: Callable[[list[Any]], Future[ListingPage]],
        waiting: list[Any],
        running: set[Future[ListingPage]],
    ) -> None:
        """Folders go out in shares. Other work is large enough for a task of its own."""
        most = 2 * self._executor.slots
        size = min(len(waiting) // most + 1, _MOST_FOLDERS_PER_TASK)
        while waiting and len(running) < most:
            share = [waiting.pop()]
            while waiting and len(share) < size and _is_small(share[-1]) and _is_small(waiting[-1]):
                share.append(waiting.pop())
            running.add(submit(share))

    def _submit(self, lister: _Lister, start: list[Any]) -> Future[ListingPage]:
        source = self._source
        excluded = exclusion(source.location, source.excludes or ())
        arguments = (self.place, start, excluded, str(self._home.path))
        return self._executor.submit(lister, *arguments, timeout=_PAGE_SECONDS, near=source.near)

    def ask(self, work: Callable[..., T], *arguments: object) -> T:
        """Runs `work(place, *arguments)` on a worker that can reach the source."""
        near = self._source.near
        task = self._executor.submit(work, self.place, *arguments, timeout=_PAGE_SECONDS, near=near)
        return _result(self._home, task, self.place)

    def with_access_lists(
        self, batches: Iterable[pl.DataFrame], facts: ListingFacts
    ) -> Iterator[pl.DataFrame]:
        """Closes the local files whose access control lists shut someone out.

        Only files that have changed need this, since a change of that list changes the stamp.
        """
        awaited: deque[tuple[pl.DataFrame, Future[list[str]]]] = deque()
        for files in batches:
            paths = files.filter(~pl.col("access").is_in(facts.private))["path"]
            if self._source.kind != "local" or paths.is_empty():
                yield files
                continue
            task = self._executor.submit(
                local_access.closed_by_lists,
                paths.to_list(),
                timeout=_PAGE_SECONDS,
                near=self._source.near,
            )
            awaited.append((files, task))
            while len(awaited) > _MOST_AWAITED:
                yield self._closed(*awaited.popleft(), facts)
        while awaited:
            yield self._closed(*awaited.popleft(), facts)

    def _closed(
        self, files: pl.DataFrame, task: Future[list[str]], facts: ListingFacts
    ) -> pl.DataFrame:
        paths = _result(self._home, task, self.place)
        if not paths:
            return files
        numbers = {
            number: facts.number_of(local_access.closed(access))
            for access, number in list(facts.accesses.items())
            if access.world_readable
        }
        access = pl.col("access")
        is_closed = pl.col("path").is_in(paths)
        return files.with_columns(
            pl.when(is_closed).then(access.replace(numbers)).otherwise(access)
        )


def _is_small(work: object) -> bool:
    return isinstance(work, str | Subfolder) or (
        isinstance(work, FolderNames) and len(work.packed) < 1000
    )


def ask_source(
    home: Home,
    near: str | None,
    work: Callable[..., T],
    place: SourceAddress,
    *arguments: object,
) -> T:
    """Runs `work(place, *arguments)` on a worker that can reach the source."""
    task = home.executor().submit(work, place, *arguments, timeout=_PAGE_SECONDS, near=near)
    return _result(home, task, place)


def _result(home: Home, future: Future[T], place: SourceAddress) -> T:
    while not wait([future], timeout=0.2).done:
        if home.stopping.is_set():
            future.cancel()
            raise InterruptedError
    error = future.exception()
    if error:
        kind = type(error) if isinstance(error, GazetteerError) else InputError
        raise kind(place.without_secrets(explain(error))) from None
    return future.result()


def _repeated(links: dict[str, str], entered: list[str]) -> ListingPage:
    """The links that would loop or list a folder twice.

    They are judged in order, so every scan agrees.
    """
    page = ListingPage()
    for link, target in sorted(links.items()):
        if any(is_inside(target, folder) or is_inside(folder, target) for folder in entered):
            page.skipped[f"{link}/"] = "A link to a folder that is listed already"
        else:
            entered.append(target)
    return page
