"""Ends work whose answer nobody waits for any more."""

import math
from collections.abc import Callable
from contextvars import ContextVar

from gazetteer.core.errors import GazetteerError

#: Whoever starts the work sets a function that gives the seconds left. A thread inherits it with
#: the context.
countdown: ContextVar[Callable[[], float]] = ContextVar("countdown", default=lambda: math.inf)


class TimeUpError(GazetteerError):
    """It is no `InputError`, so that nothing takes it for an answer and keeps that."""

    http_status = 503

    def __str__(self) -> str:
        return "This took too long. Narrow the query, or raise 'query_seconds'."


def check_time() -> float | None:
    """Long work calls this between its steps, where it can stop without harm.

    Returns the seconds left, or None if there is no limit.
    """
    left = countdown.get()()
    if left <= 0:
        raise TimeUpError
    return None if math.isinf(left) else left
