"""Which generation of an index is current, and whether it has all that was written."""

from typing import NamedTuple

from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import Searcher
from gazetteer.core.index.index_definition import IndexDefinition

_STATE = """
    SELECT layout, generation, commits, EXISTS (SELECT 1 FROM outbox WHERE index_name = :name)
    FROM indexes WHERE name = :name
"""


class CurrentIndex(NamedTuple):
    layout: str
    generation: str
    commits: int
    is_behind: bool


def index_state(home: Home, definition: IndexDefinition) -> CurrentIndex | None:
    rows = home.plain_rows(_STATE, name=definition.name)
    return CurrentIndex(*rows[0]) if rows else None


def searcher_of(
    home: Home, definition: IndexDefinition, state: CurrentIndex | None
) -> Searcher | None:
    if state is None or state.layout != definition.layout:
        return None
    return home.engine.searcher(definition, state.generation, state.commits)


def ready_searcher(home: Home, definition: IndexDefinition) -> Searcher | None:
    """None if the indexer has work to do first."""
    state = index_state(home, definition)
    must_catch_up = state is not None and state.is_behind and home.catches_up_on_read
    return None if must_catch_up else searcher_of(home, definition, state)
