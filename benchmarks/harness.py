"""What every workload uses: a scratch folder, whole-process timing, a real server, and a line per
figure.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx
import psutil

from tests.support.commands import GAZETTEER
from tests.support.services import free_port, wait_until

T = TypeVar("T")


@dataclass
class Run:
    seconds: float
    #: Of the process and its workers.
    cpu_seconds: float
    #: The most that the process and its workers held at once (proportional set size, sampled).
    peak_mb: float
    out: str


@dataclass
class Timing:
    median_ms: float
    p95_ms: float


@dataclass
class Bench:
    full: bool
    #: Empty at the start of the workload, and deleted after it.
    folder: Path
    #: For generated input that is slow to make. With `--keep DIR` it lasts from run to run.
    kept: Path
    #: False with `--no-peers`.
    peers: bool = True

    def size(self, quick: T, full: T) -> T:
        return full if self.full else quick

    def sizes(self, small: int, quick: int, full: int) -> tuple[int, int, int]:
        """A small size, a large one, and one ten times larger."""
        large = self.size(quick, full)
        return small, large, 10 * large

    def report(
        self,
        what: str,
        value: float,
        unit: str,
        *,
        peer: tuple[str, float] | None = None,
        target: str = "",
    ) -> None:
        """`peer` is a name and its figure in the same unit.

        In a unit with "/" or "%", more is better.
        """
        line = f"  {what}: {_figure(value)} {unit}"
        if peer:
            name, theirs = peer
            ratio = value / theirs if "/" in unit or "%" in unit else theirs / value
            line += f"; {name}: {_figure(theirs)} {unit}; ratio {ratio:.2f}"
        print(line + (f" (target: {target})" if target else ""), flush=True)

    def median_run(self, run: Callable[[int], Run]) -> Run:
        """Of three runs at full size, the one of the middle time. Each is told its number."""
        runs = [run(number) for number in range(self.size(1, 3))]
        return sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]

    def gazetteer(self, home: Path, *arguments: object, **settings: object) -> Run:
        """Time one whole command. Keyword arguments are settings."""
        # `check` exits with 1 when a monitor fails.
        codes = (0, 1) if arguments[0] == "check" else (0,)
        # `data impact` exits with 3 when the answer is unknown.
        codes = (0, 3) if "impact" in arguments else codes
        return measure([*GAZETTEER, "--home", home, *arguments], _environment(settings), codes)

    @contextmanager
    def server(
        self, home: Path, *, work: bool = False, **settings: object
    ) -> Iterator[httpx.Client]:
        """`gazetteer serve` in a process of its own, and a client for it."""
        port = free_port()
        command = [
            *GAZETTEER,
            "--home",
            str(home),
            "serve",
            "--port",
            str(port),
            "--work" if work else "--no-work",
        ]
        with (
            subprocess.Popen(command, env=_environment(settings)) as process,
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False
            ) as client,
        ):
            try:
                wait_until(lambda: process.poll() is not None or _answers(client))
                yield client
            finally:
                process.terminate()

    def peer_python(self, *requirements: str) -> Path:
        """The Python of an environment of its own that holds a peer, installed on first use."""
        folder = self.kept / ("peer-" + "-".join(requirements).replace("=", ""))
        python = folder / "bin" / "python"
        if not (folder / "ready").exists():
            uv = [sys.executable, "-m", "uv", "-q"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
            subprocess.run(
                [*uv, "pip", "install", "--compile-bytecode", "--python", python, *requirements],
                check=True,
            )
            (folder / "ready").touch()
        return python


def measure(
    command: Sequence[object],
    environment: dict[str, str] | None = None,
    codes: Sequence[int] = (0,),
) -> Run:
    """Run a command to its end. It must exit with one of `codes`."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        cpu_before, started = _children_cpu(), time.perf_counter()
        arguments = [str(part) for part in command]
        process = subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment
        )
        samples, ended = [0.0], threading.Event()

        def watch() -> None:
            # The exact figure is costly enough to slow the command, so it is read only when the
            # rough one has grown.
            highest = 0.0
            while not ended.wait(0.2):
                if (rough := memory_mb(process.pid, exact=False)) > 1.02 * highest:
                    highest = rough
                    samples.append(memory_mb(process.pid))

        watcher = threading.Thread(target=watch)
        watcher.start()
        process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        watcher.join()
        out.seek(0)
        err.seek(0)
        if process.returncode not in codes:
            raise RuntimeError(f"{command} exited with {process.returncode}:\n{err.read()[-3000:]}")
        return Run(seconds, _children_cpu() - cpu_before, max(samples), out.read())


def memory_mb(pid: int, *, exact: bool = True) -> float:
    """What a process and its descendants hold now.

    Unless `exact`, what they share counts for each.
    """
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                memory = process.memory_full_info() if exact else process.memory_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def timing(call: Callable[[T], object], inputs: Sequence[T]) -> Timing:
    """Calls once for each input."""
    times = []
    for given in inputs:
        started = time.perf_counter()
        call(given)
        times.append((time.perf_counter() - started) * 1000)
    return Timing(
        statistics.median(times), sorted(times)[min(len(times) - 1, int(len(times) * 0.95))]
    )


def folder_mb(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _environment(settings: dict[str, object]) -> dict[str, str]:
    # Polars sets the second on import, which a user's shell would not have.
    ours = ("GAZETTEER_", "_RJEM_MALLOC_CONF")
    outside = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return outside | {f"GAZETTEER_{name.upper()}": str(value) for name, value in settings.items()}


def _answers(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/static/base.css").is_success
    return False


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
