"""Turns a statement whose tables have names into a step of a program."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from gazetteer.data.lineage.column_plan import TEMPORARY, UNKNOWN_CODE, Node, Shape, write
from gazetteer.data.lineage.evidence import (
    DBT,
    VIEW,
    Run,
    Statement,
)
from gazetteer.data.lineage.logged_names import LoggedName
from gazetteer.data.lineage.sql.temporary_tables import TemporaryTables

_ALWAYS_TEMPORARY = re.compile(r"(?:^|\.)#|__dbt_(?:tmp|backup)\d*$")


class Bound(NamedTuple):
    """A shape with the names of its tables.

    None stands for a table that has no place in the catalog.
    """

    statement: Statement
    shape: Shape
    names: list[LoggedName | None]


def with_defined_table(bound: Bound) -> Bound:
    """Where the log names the table that a statement defines, the statement writes that one."""
    statement, shape, names = bound
    if statement.defines and shape.result:
        writes = [write(len(names), shape.result, "creating")]
        return Bound(statement, replace(shape, writes=writes), [*names, statement.defines])
    if statement.defines and statement.evidence == VIEW and shape.writes:
        target = shape.writes[0]["table"]
        return bound._replace(
            names=[
                statement.defines if place == target else name for place, name in enumerate(names)
            ]
        )
    return bound


def lasting_names(bound: Bound) -> list[LoggedName | None]:
    """Where the log states a run's datasets, they stand for the tables in its SQL."""
    statement, shape, names = bound
    if not statement.stated:
        return names
    lasting = [_stated(name, statement.stated) for name in names]
    # dbt does not know of a table that a model names without `ref` or `source`.
    for place in shape.reads if statement.evidence == DBT else ():
        name = names[place]
        if name and not lasting[place] and UNKNOWN_CODE not in name.text:
            lasting[place] = name
    return lasting


def temporary_places(
    bound: Bound,
    lasting: list[LoggedName | None],
    temporary: TemporaryTables,
    short_lived: set[tuple[str, LoggedName | None]],
) -> dict[int, str]:
    """The places and names of the statement's temporary tables."""
    statement, shape, names = bound
    labels = [name.text if name else "" for name in names]
    places = {
        place
        for place, label in enumerate(labels)
        if label in temporary or _ALWAYS_TEMPORARY.search(label)
    }
    for written in shape.writes:
        place = written["table"]
        is_dropped = (
            written["by"] == "creating" and (statement.session, names[place]) in short_lived
        )
        if place in shape.temporary or is_dropped or (names[place] and not lasting[place]):
            places.add(place)
    return {place: labels[place] for place in sorted(places)}


def step_of(
    bound: Bound,
    lasting: list[LoggedName | None],
    fleeting: dict[int, str],
    session: dict[str, Any],
) -> Node:
    shape = bound.shape
    tables = [key_of(name) if name else "" for name in lasting]
    for place, label in fleeting.items():
        tables[place] = TEMPORARY + label
    read_names = [lasting[place] for place in shape.reads]
    reads = [name for name in read_names if name]
    carried = _carried(session, shape, reads)
    opaque = list(range(len(tables), len(tables) + len(carried)))
    opaque += shape.reads if shape.has_word(UNKNOWN_CODE) else []
    writes = shape.writes
    if opaque:
        writes = [written | {"opaque": [*written.get("opaque", ()), *opaque]} for written in writes]
    tables += map(key_of, carried)
    key = shape.key + "".join(tables)
    return {
        "key": key,
        "tables": tables,
        "writes": writes,
        "reads": reads + carried,
        "sql": shape.sql,
    }


def change_temporary(
    held: TemporaryTables, shape: Shape, fleeting: dict[int, str], step: Node, needs: list[str]
) -> None:
    for place in fleeting.keys() & {written["table"] for written in shape.writes}:
        table = fleeting[place]
        creates = any(
            written["table"] == place and written["by"] == "creating" for written in shape.writes
        )
        reads_itself = place in shape.reads
        if place in shape.empties and not reads_itself:
            held.empty(table)
        # A table's own earlier steps stay with it, so a step that adds to it need not list them.
        own = set(held.contents([table])) if reads_itself and not creates else set()
        held.fill(table, step, [key for key in needs if key not in own], replaces=creates)
    for place in fleeting.keys() & shape.drops:
        held.drop(fleeting[place])


def _carried(session: dict[str, Any], shape: Shape, reads: list[LoggedName]) -> list[LoggedName]:
    """The tables whose values reach a statement in variables or cursors."""
    variables = session.get("variables")
    if not variables:
        return []
    used = [word for word in shape.words if word in variables]
    return sorted({LoggedName(*name) for word in used for name in variables[word]} - set(reads))


@lru_cache(maxsize=1 << 16)
def key_of(name: LoggedName) -> str:
    return name.key


def _stated(name: LoggedName | None, run: Run) -> LoggedName | None:
    """The one of a run's own datasets that a table in its SQL means."""
    stated = {other for other, _ in run.touches}
    if name is None or name in stated:
        return name

    def agreement(other: LoggedName) -> int:
        mine, theirs = (re.split(r"[./]", text.lower())[::-1] for text in (name.text, other.text))
        pairs = list(
            zip(mine, theirs[:1] if other.is_file and not name.is_file else theirs, strict=False)
        )
        return len(pairs) if all(left == right for left, right in pairs) else 0

    best = max(map(agreement, stated), default=0)
    fitting = [other for other in stated if agreement(other) == best]
    return fitting[0] if best and len(fitting) == 1 else None
