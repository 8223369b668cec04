"""A plan says how a statement's columns flow. It holds names only, never a literal, and needs no schema.

It is plain JSON, so it can be stored, and traced again when the catalog learns a schema. A query is one of:

    {"table": 0}                            a place in the statement's list of tables
    {"cte": "name"}
    {"with": [["name", query, is_recursive], ...], "in": query}
    {"union": [query, ...], "by_name": bool}
    {"named": ["a", "b"], "of": query}      the first columns renamed
    {"empty": query}                        its columns, with no data
    {"function": item}                      any column comes from the item, as with UNNEST
    {"from": [{"alias", "query", "using", "side"}, ...], "select": [item or star, ...]}

An item is {"name", "columns": [["alias", "column"], ...], "queries": [query, ...]}.
A star is {"star": "alias" or "", "except": [...], "replace": [item, ...], "rename": {old: new}}.
A write is {"table": 0, "query": query, "by": "creating" or "position" or "name", "columns": [...], "skip": [...]}.
A program is a list of {"tables": [...], "writes": [...]}: the statements that fill temporary tables, then the last.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Node: TypeAlias = dict[str, Any]
Program: TypeAlias = list[Node]

#: In a program's tables, this starts the name of a temporary one. The others are keys of names.
TEMPORARY = "~"


class Mention(NamedTuple):
    """A table, or a file: one that is spelled out, or one that a numbered string names."""

    parts: tuple[str, ...] = ()
    file: str | int | None = None


@dataclass
class Shape:
    """What a statement does, whatever its literals. The lists of numbers are places in `tables`."""

    tables: list[Mention] = field(default_factory=list)
    reads: list[int] = field(default_factory=list)
    writes: list[Node] = field(default_factory=list)
    drops: list[int] = field(default_factory=list)
    temporary: list[int] = field(default_factory=list)
    #: The result of a plain SELECT.
    result: Node | None = None
    sql: str | None = None
    error: str | None = None


def item(name: str | None, columns: list[list[str]] | None = None) -> Node:
    return {"name": name, "columns": columns or [], "queries": []}


def write(table: int, query: Node, by: str, columns: list[str] | None = None, skip: list[str] | None = None) -> Node:
    return {"table": table, "query": query, "by": by, "columns": columns or [], "skip": skip or []}


def select(sources: list[Node], items: list[Node]) -> Node:
    return {"from": sources, "select": items}
