"""Results go to stdout and progress to stderr. Text from files and sites never steers the terminal."""

import re
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gazetteer.cli import session
from gazetteer.core.progress import Progress

if TYPE_CHECKING:
    from gazetteer.core.model import Model

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LINES = 5


def emit(result: "Model", describe: Callable[[], str]) -> None:
    """Print a result: as JSON if that was asked for, or else in the words that `describe` gives."""
    print(result.model_dump_json() if session.current.as_json else printable(describe()))


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, with numbers on the right. Nothing is cut, so a path can be copied."""
    rows = list(rows)
    numeric = [any(type(row[place]) in (int, float) for row in rows) for place in range(len(header))]
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(_width(line[place]) for line in lines) for place in range(len(header))]

    def padded(text: str, width: int, right: bool) -> str:
        space = " " * (width - _width(text))
        return space + text if right else text + space

    return "\n".join("  ".join(map(padded, line, widths, numeric)).rstrip() for line in lines)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int | float) else printable(str(value)).replace("\n", "\\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Bars on a terminal; elsewhere, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        tasks: dict[str, bars.TaskID] = {}

        def report(task: str, done: int, total: int | None) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(printable(task), total=total)
            display.update(tasks[task], completed=done, total=total)

        yield report


def _progress_lines() -> Progress:
    printed_at: dict[str, float] = {}

    def report(task: str, done: int, total: int | None) -> None:
        if time.monotonic() - printed_at.get(task, float("-inf")) >= _SECONDS_BETWEEN_LINES:
            printed_at[task] = time.monotonic()
            note(f"{task}: {done:,}" + (f" of {total:,}" if total else ""))

    return report
