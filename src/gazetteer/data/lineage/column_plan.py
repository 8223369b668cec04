"""A plan says how a statement's columns flow.

It holds names only, never a literal, and needs no schema.

It is plain JSON, so it can be stored, and traced again when the catalog learns a schema. A query is
one of:

{"table": 0} a place in the statement's list of tables {"cte": "name"} {"with": [["name", query,
is_recursive], ...], "in": query} {"union": [query, ...], "by_name": bool} {"named": ["a", "b"],
"of": query} the first columns renamed {"empty": query, "filters": bool} its columns, with no data;
its rows may remove others, as in EXCEPT {"function": item} any column comes from the item, as with
UNNEST {"from": [{"alias", "query", "using", "side", "hidden"}, ...], "select": [item or star, ...],
"where": [item, ...]}

A select may list under "perhaps" pairs of alias and column that may give values, and a source may
have "suffixes" for the names that both sides of its join have.

An item is {"name", "columns": [["alias", "column"], ...], "queries": [query, ...], "tests": [query,
...]}. The items under "where", and the queries under "tests", choose, group or sort rows, and give
no values. A star is {"star": "alias" or "", "except": [...], "replace": [item, ...], "rename":
{old: new}}. A write is {"table": 0, "query": query, "by": "creating" or "position" or "name",
"columns": [...], "skip": [...]}. Under "opaque" it may list tables of which it uses columns that
are not known. "filters_unknown" says that any column of any table may choose its rows. A program is
a list of {"tables": [...], "writes": [...]}: the statements that fill temporary tables, then the
last.

An item that has one column and keeps its name copies it, and no other does, unless its "copies"
says otherwise.
"""

import re
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

Node: TypeAlias = dict[str, Any]
Program: TypeAlias = list[Node]

#: In a program's tables, this starts the name of a temporary one. The others are keys of names.
TEMPORARY = "~"
#: In SQL from a template, this stands for what a macro would have written.
UNKNOWN_CODE = "__unknown__"
BUILT_AT_RUN_TIME = "It runs code, or names a table, that is known only at run time."
_WORD = re.compile(
    r'(?i)(?:\b(?:from|join|into|update|table|using)\s+|\.)"([^"]*)"|"[^"]*"|(@?[^\W\d][\w$]*)'
)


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
    #: The result of a plain SELECT, if it was asked for.
    result: Node | None = None
    sql: str | None = None
    key: str = ""
    #: Which statement of a batch or a block it comes from.
    statement: int = 0
    #: Why not all its tables are placed.
    error: str | None = None
    #: Tables that lose all their rows first.
    empties: list[int] = field(default_factory=list)
    #: Whether what it creates or drops is a view, of tables or of files.
    is_view: bool = False
    #: The procedure that it calls, or the USE statement that it is.
    calls: str | None = None
    use: str | None = None
    #: The variables that it sets.
    assigns: list[str] = field(default_factory=list)
    #: Its masked text, which is never stored.
    text: str = field(default="", repr=False)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    def has_word(self, word: str) -> bool:
        return word in self.text.lower() and word in self.words


def words_of(text: str) -> list[str]:
    """All that may name a table or a variable.

    Nothing is taken from a string, or after one that is left open.
    """
    code = re.sub(r"'\?\d*'", " ", text).partition("'")[0]
    return sorted({(found[1] or found[2] or "").lower() for found in _WORD.finditer(code)} - {""})


def checksum(word: str) -> str:
    """Stands for a quoted word that may be a column's name, or else a secret."""
    return f"?{zlib.crc32(word.lower().encode(errors='replace')) & 0xFFFF:04x}"


def is_checksum(name: str) -> bool:
    return len(name) == 5 and name[0] == "?"


def item(name: str | None, columns: list[list[str]] | None = None) -> Node:
    return {"name": name, "columns": columns or [], "queries": []}


def is_copy(node: Node) -> bool:
    """Whether an item passes a column's values on as they are."""
    used = [parts[-1].lower() for parts in node["columns"]]
    keeps_name = used == [(node["name"] or "").lower()] and not node["queries"]
    return bool(node.get("copies", keeps_name))


def marked(node: Node, *, copies: bool) -> Node:
    """The item, saying whether it is a copy where its name would mislead."""
    return node if is_copy(node) == copies else node | {"copies": copies}


def write(
    table: int,
    query: Node,
    by: str,
    columns: list[str] | None = None,
    skip: list[str] | None = None,
) -> Node:
    return {"table": table, "query": query, "by": by, "columns": columns or [], "skip": skip or []}


def select(sources: list[Node], items: list[Node], filters: list[Node] | None = None) -> Node:
    return {"from": sources, "select": items, "where": filters or []}


def copy(source: int, target: int) -> Node:
    """A write of every column under its own name."""
    return write(target, {"table": source}, "name")
