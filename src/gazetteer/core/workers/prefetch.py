"""Prepares the next batches on other cores.

It pays where the work is Polars' or Arrow's, which release the GIL.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Given = TypeVar("Given")
Made = TypeVar("Made")


def map_ahead(
    function: Callable[[Given], Made], items: Iterable[Given], threads: int = 2, ahead: int = 0
) -> Iterator[Made]:
    """`map`, with a result for each thread, or `ahead` of them, made before they are asked for."""
    with ThreadPoolExecutor(threads, "ahead") as pool:
        started: deque[Future[Made]] = deque()
        for item in items:
            # The context carries a request's time limit.
            started.append(pool.submit(copy_context().run, function, item))
            if len(started) > max(threads, ahead):
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
