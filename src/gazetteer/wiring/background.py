"""A server's background work."""

from functools import partial

from gazetteer.core.home import Home
from gazetteer.core.index.indexer import catch_up
from gazetteer.core.jobs import Job, run_jobs
from gazetteer.wiring.parts import INDEXES, JOBS


def work(home: Home) -> None:
    """Returns once `home.stopping` is set."""
    indexing = [Job(f"index {index.name}", partial(catch_up, definition=index, wait=False), 1) for index in INDEXES]
    run_jobs(home, [*indexing, *JOBS])
