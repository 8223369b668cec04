"""Worker processes in which a hang, a crash or runaway memory costs one task."""

import gc
import importlib
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib.machinery import ModuleSpec
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any, Protocol, TypeVar

from pebble import CONSTS, ProcessExpired, ProcessPool

from gazetteer.core.errors import GazetteerError

T = TypeVar("T")
# Pebble's loops poll at this interval, and closing a pool waits for them.
CONSTS.sleep_unit = 0.03


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    def submit(
        self,
        function: Callable[..., T],
        *arguments: Any,
        timeout: float,
        near: str | None = None,
        once: bool = False,
    ) -> Future[T]:
        """Run a module-level function on plain values.

        On a cluster, `near` names the group of workers that must run it, and a lost worker's task
        is redone unless `once` is set, when it fails instead.
        """

    def close(self) -> None: ...


class Sandbox:
    def __init__(self, workers: int, memory_mb: int | None) -> None:
        """Without `memory_mb`, only time is limited."""
        self.slots = workers
        self._memory_mb = memory_mb
        self._pool: ProcessPool | None = None
        self._lock = threading.Lock()

    def submit(
        self,
        function: Callable[..., T],
        *arguments: Any,
        timeout: float,
        near: str | None = None,
        once: bool = False,
    ) -> Future[T]:
        with self._lock:
            # A pool breaks for good when an idle worker is killed.
            if self._pool is None or not self._pool.active:
                self._stop()
                context: Any = _Context()
                self._pool = ProcessPool(
                    self.slots, initializer=_confine, initargs=[self._memory_mb], context=context
                )
            return self._pool.schedule(_run_task, (function, *arguments), timeout=timeout)

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _stop(self) -> None:
        if self._pool is not None:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()
            self._pool = None


def warm_up(executor: Executor, module: str) -> None:
    """Has two workers start and import a module, while the caller is busy with its own imports."""
    for _ in range(min(executor.slots, 2)):
        executor.submit(_load, module, timeout=60)


def _load(module: str) -> None:
    importlib.import_module(module)


def explain(error: BaseException) -> str:
    """Why a task failed, in plain words."""
    if isinstance(error, GazetteerError):
        return str(error)
    if isinstance(error, TimeoutError) and error.args[:1] == ("Task timeout",):
        return f"It took longer than {error.args[1]:g} s and was stopped."
    if isinstance(error, MemoryError):
        return "It needed more memory than the setting 'worker_memory_mb' allows."
    if isinstance(error, ProcessExpired):
        return f"The worker crashed (exit code {error.exitcode}), perhaps for lack of memory."
    return f"{type(error).__name__}: {error}"


class _Process(SpawnProcess):
    _starting = threading.Lock()

    def start(self) -> None:
        # A spawned child reruns the user's script, unless that looks like a package's `__main__`.
        main = sys.modules["__main__"]
        with self._starting:
            spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
            try:
                super().start()
            finally:
                main.__spec__ = spec


class _Context(SpawnContext):
    """Spawn, because a fork deadlocks once Polars has started its threads."""

    Process = _Process


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which costs a worker as much as fifty small
    files.
    """

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("Workers do without pandas.", name=name)


def allow_pandas() -> None:
    """For a task whose library cannot do without it."""
    sys.meta_path[:] = [each for each in sys.meta_path if each is not _WithoutPandas]


def _run_task(function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    finally:
        # Little of a task is alive by now, so this is the cheapest moment to free its cycles.
        gc.collect(1)


def _confine(memory_mb: int | None) -> None:
    gc.set_threshold(50_000)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if memory_mb is None:
        return
    sys.meta_path.insert(0, _WithoutPandas)
    # Arrow's own allocator reserves address space that would count against the limit.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        limit = (
            memory_mb << 20 if ceiling == resource.RLIM_INFINITY else min(memory_mb << 20, ceiling)
        )
        resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
