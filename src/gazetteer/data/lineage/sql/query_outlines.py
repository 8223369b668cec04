"""Takes out of a masked query the clauses that cannot name a table, and numbers its tables.

What is left is quick to parse, and is shared by the many queries that differ only in their columns,
conditions and names. A clause goes only if it is all operands and operators, by turns. So one that
holds a subquery, is cut off or is unusual stays for sqlglot to judge.
"""

import re
from typing import NamedTuple

from gazetteer.data.lineage.column_plan import Mention

_DEEPEST_BRACKETS = 3
_LONGEST_QUERY, _LONGEST_OUTLINE = 50_000, 5000
_QUOTED = r"""(?:"[^"]*+"|`[^`]*+`)"""
_RESERVED = (
    r"(?:select|from|where|join|on|into|table|with|values|union|when|then|else|end|and|or)\b"
)
_WORD = rf"(?:(?!{_RESERVED})[a-z_]\w*+|{_QUOTED})"
_LITERAL = r"(?:1\b|(?:(?:interval|date|timestamp)\s*+)?'\?\d*+'|\$\d++|\?)"
_PREFIX = r"(?:(?:not\b|-|case\b(?:\s++when\b)?)\s*+)*+"
_SUFFIX = (
    r"(?:(?:::\w++(?:\(1(?:,\s*+1)?\))?|is\s++(?:not\s++)?null\b"
    r"|(?:end|asc|desc|nulls\s++(?:first|last))\b)\s*+)*+"
)
_OPERATOR = (
    r"<>|[<>!]=|[-+*/%=<>]|\|\||(?:and|or|when|then|else|(?:not\s++)?(?:i?like|between))\b"
    r"|(?:(?:not\s++)?in|over|filter)(?=\s*+\((?!\s*+select\b))"
)
_OPENING = (
    rf"(?:extract\s*+\(\s*+\w++\s++from\b|{_WORD}?+\("
    r"\s*+(?:(?:distinct|where|(?:partition|order)\s++by)\b)?+)\s*+"
)
_CLAUSE_END = r"\)|$|(?:where|(?:group|order)\s++by|having|limit|offset|union|intersect|except)\b"
_JOIN = r"(?:(?:left|right|full|inner|cross)\s++(?:outer\s++)?)?join\b"


def _operands(between: str, end: str, after: str = "", depth: int = _DEEPEST_BRACKETS) -> str:
    """A pattern for operands with operators or `between` among them, up to `end`."""
    operand = rf"{_LITERAL}|{_WORD}(?:\.(?:{_WORD}|\*))*+(?!\()|\*"
    if depth:
        inner = _operands(r"|,|as\b|order\s++by\b", r"\)", depth=depth - 1)
        operand += rf"|{_OPENING}(?:{inner})?+\)"
    onward = rf"(?:{_OPERATOR}{between})\s*+(?!{end})"
    return (
        rf"(?:(?!{end}){_PREFIX}(?>{operand})\s*+{_SUFFIX}{after}(?:{onward}|(?={end})))++(?={end})"
    )


_ALIAS = rf"(?:(?:as\b\s*+)?{_WORD}\s*+(?=,|from\b))?+"
_COLUMNS = _operands("|,", r"from\b", _ALIAS)
# After a join's condition, a comma leads to a table.
_JOIN_CONDITION = _operands("", f"{_CLAUSE_END}|{_JOIN}")
_CONDITIONS = _operands("|,", rf"{_CLAUSE_END}|(?:not\s++)?in\s*+\(\s*+select\b")
_SKIPPED = rf"{_QUOTED}|\[[^\]]*+\]"
_REMOVABLE = re.compile(
    rf"(?P<skipped>{_SKIPPED})|(?<![^\s(])(?:"
    rf"(?P<select>select\s++(?:distinct\s++)?+{_COLUMNS})"
    rf"|(?P<on>on\b\s*+{_JOIN_CONDITION})"
    rf"|(?:limit|offset)\s++{_LITERAL}\s*+(?={_CLAUSE_END})"
    rf"|(?P<clause>where|having|(?:group|order)\s++by)\b\s*+{_CONDITIONS}"
    r"(?P<subquery>(?=not\b|in\b))?)",
    re.IGNORECASE | re.ASCII,
)
_QUALIFIED_TABLE = re.compile(
    rf"{_SKIPPED}|(?P<before>\s(?:from|join)\s++)(?P<name>[a-z]\w*+(?:\.[a-z]\w*+){{1,2}})"
    r"(?=\s++[^\s(.]|[,)]|$)",
    re.IGNORECASE | re.ASCII,
)
_QUERY = re.compile(r"(?i)(?:select|with)\b")


class Outline(NamedTuple):
    sql: str
    #: The tables that it has stand-ins for.
    tables: dict[Mention, Mention]

    def restored(self, mentions: list[Mention]) -> list[Mention]:
        return [self.tables.get(mention, mention) for mention in mentions]


def outline_of(sql: str) -> Outline | None:
    """None for what does not start like a query, or is very long."""
    if len(sql) > _LONGEST_QUERY or not _QUERY.match(sql):
        return None
    bare = _REMOVABLE.sub(_what_stays, sql).rstrip()
    if len(bare) > _LONGEST_OUTLINE:
        return None
    lowered = bare.lower()
    tables: dict[Mention, Mention] = {}

    def number(found: re.Match[str]) -> str:
        parts = tuple((found["name"] or "").lower().split("."))
        if not found["name"] or not _is_only_a_name(parts, lowered):
            return found[0]
        stand_in = ("__schema", f"__table_{len(tables)}")
        tables[Mention(stand_in)] = Mention(parts)
        return found["before"] + ".".join(stand_in)

    return Outline(_QUALIFIED_TABLE.sub(number, bare), tables)


def _what_stays(found: re.Match[str]) -> str:
    if found["subquery"] is not None:
        return f"{found['clause']} 1 "
    if found["select"]:
        return "SELECT 1 "
    return "ON 1 " if found["on"] else found["skipped"] or ""


def _is_only_a_name(parts: tuple[str, ...], outline: str) -> bool:
    """Not if a part may be an alias too, or means something to a dialect or to the planner."""
    if "__" in outline or "information_schema" in parts:
        return False
    is_schema = outline.count(parts[0]) == outline.count(f" {parts[0]}.")
    return is_schema and outline.count(parts[-1]) == 1
