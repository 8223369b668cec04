"""Ends work whose answer nobody waits for any more."""

from contextvars import ContextVar
from threading import Event

from gazetteer.core.errors import GazetteerError

#: Whoever starts the work sets the event when its time is up. A thread inherits it with the
#: context.
time_is_up: ContextVar[Event | None] = ContextVar("time_is_up", default=None)


class TimeUpError(GazetteerError):
    """It is no `InputError`, so that nothing takes it for an answer and keeps that."""


def check_time() -> None:
    """Long work calls this between its steps, where it can stop without harm."""
    event = time_is_up.get()
    if event is not None and event.is_set():
        raise TimeUpError("This took too long. Narrow the query, or raise 'query_seconds'.")
