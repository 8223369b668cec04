"""Takes out of a masked query the clauses that cannot name a table.

What is left reads the same tables, is quick to parse, and is shared by the many queries that differ
only in their columns, conditions and tables' names. A clause goes only if all of it fits the small
grammar below, so one that holds a subquery, is cut off or is unusual stays for sqlglot to judge.
"""

import re
from typing import NamedTuple

import regex

from gazetteer.data.lineage.column_plan import Mention

_CLAUSE = r"(?:where|(?:group|order)\s+by|having|limit|offset|union|intersect|except)\b"
_JOIN = r"(?:(?:left|right|full|inner|cross)\s+(?:outer\s+)?)?join\b"
_RESERVED = (
    r"(?:select|from|where|join|on|into|table|with|values|union|case|when|then|else|end|and|or|not"
    r"|as)\b"
)
_QUOTED = r"""(?:"[^"]*+"|`[^`]*+`)"""
_WORD = rf"(?:(?!{_RESERVED})[a-z_]\w*+|{_QUOTED})"
_LITERAL = r"(?:1\b|'\?\d*+'|\$\d++|\?)"
_TYPE = r"\w++(?:\s*+\(1(?:,\s*+1)?\))?"
_OPERATOR = (
    r"(?:<>|[<>!]=|[-+*/%=<>]|\|\||(?:and|or|(?:not\s++)?(?:i?like|between|in(?=\s*+\()))\b)"
)
_DIRECTION = r"(?:(?:asc|desc)\b\s*+)?(?:nulls\s++(?:first|last)\b\s*+)?"
_ORDER = rf"order\s++by\b\s*+(?&value){_DIRECTION}(?:,\s*+(?&value){_DIRECTION})*+"
_WINDOW = rf"over\s*+\(\s*+(?:partition\s++by\b\s*+(?&values))?(?:{_ORDER})?\)"
_CALL = (
    rf"\(\s*+(?:\*\s*+|(?:distinct\b\s*+)?+(?&values)(?:as\s++{_TYPE}\s*+)?)?\)(?:\s*+{_WINDOW})?"
)
_CASE = (
    r"case\b\s*+(?&value)?(?:when\b\s*+(?&value)then\b\s*+(?&value))++(?:else\b\s*+(?&value))?end\b"
)
_OPERAND = (
    rf"(?:(?:not\b|-)\s*+)?(?>{_LITERAL}|(?:interval|date|timestamp)\s*+'\?\d*+'"
    rf"|{_WORD}(?:{_CALL}|(?:\.{_WORD})*+)|\(\s*+(?&values)\)|{_CASE})"
    rf"(?:::{_TYPE})?\s*+(?:is\s++(?:not\s++)?null\b\s*+)?"
)
_ITEM = rf"(?>(?:{_WORD}\.)?\*\s*+|(?&value)(?:(?:as\b\s*+)?{_WORD}\s*+)?)"
_END = rf"(?=\)|$|{_CLAUSE})"
_REMOVABLE = regex.compile(
    rf"(?(DEFINE)(?<value>(?>{_OPERAND})(?>{_OPERATOR}\s*+{_OPERAND})*+)"
    r"(?<values>(?>(?&value))(?:,\s*+(?&value))*+))"
    rf"""(?<kept>{_QUOTED}|\[[^\]]*+\])|(?<![^\s(])(?:"""
    rf"(?<select>select\s++(?:distinct\s++)?+{_ITEM}(?:,\s*+{_ITEM})*+(?=from\b))"
    rf"|(?<on>on\b\s*+(?>(?&value))(?:{_END}|(?={_JOIN})))"
    r"|(?<where>where\b\s*+(?>(?&value))(?=(?:not\s++)?in\s*+\(\s*+select\b))"
    rf"|(?:where|having|group\s++by)\b\s*+(?>(?&values)){_END}"
    rf"|(?:{_ORDER}|limit\s++{_LITERAL}\s*+(?:offset\s++{_LITERAL}\s*+)?)(?=$|limit\b))",
    regex.IGNORECASE | regex.ASCII,
)
_QUALIFIED_TABLE = re.compile(
    rf"{_QUOTED}|\[[^\]]*+\]"
    r"|(?P<before>\s(?:from|join)\s++(?:[a-z]\w*+\.){1,2})(?P<name>[a-z]\w*+)(?=\s++[^\s(.]|[,)]"
    r"|$)",
    re.IGNORECASE | re.ASCII,
)
_QUERY = re.compile(r"(?i)(?:select|with)\b")
_STAND_INS = {"select": "SELECT 1 ", "on": "ON 1 ", "where": "WHERE 1 "}


class Outline(NamedTuple):
    sql: str
    #: The names of tables that it has numbers for, by those stand-ins.
    names: dict[str, str]

    def restored(self, table: Mention) -> Mention:
        name = self.names.get(table.parts[-1]) if table.parts else None
        return Mention((*table.parts[:-1], name)) if name else table


def outline_of(sql: str) -> Outline | None:
    """None for what does not start like a query."""
    if not _QUERY.match(sql):
        return None
    bare = _REMOVABLE.sub(_stand_in, sql, concurrent=False).rstrip()
    lowered = bare.lower()
    names: dict[str, str] = {}

    def number(found: re.Match[str]) -> str:
        name = (found["name"] or "").lower()
        # A name that occurs again may be an alias too, and one with `__` may be a mark of ours.
        if (
            not name
            or lowered.count(name) > 1
            or "information_schema" in lowered
            or "__" in lowered
        ):
            return found[0]
        stand_in = f"__table_{len(names)}"
        names[stand_in] = name
        return found["before"] + stand_in

    return Outline(_QUALIFIED_TABLE.sub(number, bare), names)


def _stand_in(found: regex.Match[str]) -> str:
    return found["kept"] or _STAND_INS.get(found.lastgroup or "", "")
