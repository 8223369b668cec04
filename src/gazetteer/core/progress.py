from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Hears a task's name, how much of it is done, and its total where that is known."""


def silent(task: str, done: int, total: int | None) -> None:
    """The progress of a caller that shows none."""
