"""Says in plain SQL what sqlglot does not parse: loads, unloads, renames and some options."""

import re
from collections.abc import Callable
from typing import NamedTuple

#: A table named so stands for the file that a numbered string names.
FILE_TABLE = "__file_"
NAME = r"""(?:[\w$#-]+|"[^"]+"|`[^`]+`|\[[^\]]+\])(?:\.+(?:[\w$-]+|"[^"]+"|`[^`]+`|\[[^\]]+\]))*"""
_TABLE = rf"(?P<table>{NAME})\s*(?:\((?P<columns>[^()]*)\))?"
_SOURCE = rf"(?:\((?P<query>.*)\)|{_TABLE})"
_FILE = r"""(?:'\?(?P<file>\d+)'|(?P<stage>@[^\s(]+)|stdin|stdout|pstdin|pstdout|program\b)"""
_OPTIONS = r"\s*(?:(?:\w+\s*=|partition\s+by\b|header\b).*)?$"
_ALTER = rf"^alter\s+table\s+(?:if\s+exists\s+|only\s+)*(?P<first>{NAME})\s+"
_FROM_OTHER = r"INSERT INTO \g<first> SELECT * FROM \g<other>"
_TO_OTHER = r"INSERT INTO \g<other> SELECT * FROM \g<first>"
_MOVES_DATA = r"(?:select|with|insert|update|delete|merge|create)\b"
_KINDS = r"(?:table|view)\b"
_MODIFIERS = (
    r"(?:(?!(?:function|procedure|trigger|index|type|rule|policy|publication|event|macro|as|on)\b)"
    r"\S+\s+){0,8}?"
)
_NO_LINEAGE = re.compile(
    r"(?:commit|end|rollback|abort|start|savepoint|release|set|reset|show|use|describe|desc"
    r"|explain|analy[sz]e|vacuum"
    r"|grant|revoke|comment|lock|unlock|listen|unlisten|notify|discard|deallocate|close|fetch|move"
    r"|checkpoint|reindex|update\s+statistics"
    r"|cluster|optimize|flush|kill|pragma|install|attach|detach|call|exec|execute|do|print|deny"
    r"|refresh|msck|values|uncache|cache"
    r"|put|get|list|declare|begin|load\s+(?!data\b)\S+|(?:create|drop|alter)"
    rf"(?!\s+{_MODIFIERS}{_KINDS}|.*\bselect\b.*\bfrom\b)"
    r"|alter(?!.*\b(?:rename\s+(?!column|constraint|index|key)(?:to\s+|as\s+)?\S+$|swap\s+with"
    r"|with\s+table"
    r"|from\s+[\w.]+$|as\s+(?:select|with))))\b"
    r"|$",
    re.IGNORECASE | re.DOTALL,
)


def _file(found: re.Match[str]) -> str | None:
    """None for a stream or a program."""
    return f"{FILE_TABLE}{found['file']}" if found["file"] else found.groupdict().get("stage")


def _load(found: re.Match[str]) -> str:
    columns = f"({found['columns']})" if found.groupdict().get("columns") else ""
    rows = f"SELECT * FROM {_file(found)}" if _file(found) else "VALUES (1)"
    return f"INSERT INTO {found['table']} {columns} {rows}"


def _load_all(found: re.Match[str]) -> str:
    files = re.findall(r"(?i)(?:\blocation|^|,)\s*'\?(\d+)'", found["files"])
    return "; ".join(
        f"INSERT INTO {found['table']} SELECT * FROM {FILE_TABLE}{file}" for file in files
    )


def _unload(found: re.Match[str]) -> str:
    query = found["query"] or f"SELECT {found['columns'] or '*'} FROM {found['table']}"
    return f"CREATE TABLE {_file(found)} AS {query}" if _file(found) else query


def _rename(found: re.Match[str]) -> str:
    pairs = re.findall(rf"(?i)({NAME})\s+to\s+({NAME})", found[1])
    return "; ".join(f"ALTER TABLE {old} RENAME TO {new}" for old, new in pairs)


class _Rewrite(NamedTuple):
    pattern: str
    replacement: str | Callable[[re.Match[str]], str]
    #: For a pattern that is not tied to the start, and so is slow to search for: a match holds one
    #: of these.
    clues: tuple[str, ...] = ()


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]] | _Rewrite] = [
    (rf"^(?:begin\s+(?:tran\w*\s+)?|explain\s+analy[sz]e\s+)(?={_MOVES_DATA})", ""),
    (
        r"^(?:prepare\s+\w+\s*(?:\([^()]*\))?\s*as|declare\s+[^;]*?\bcursor\b[^;]*?\b(?:for|as))"
        r"\s+",
        "",
    ),
    (rf"^create\s+(?:or\s+\w+\s+)?(?:task|pipe)\s.*?\bas\s+(?={_MOVES_DATA}|copy\b|call\b)", ""),
    (
        r"^create\s+(?:(?:definer\s*=\s*\S+\s+)?event\s.*?\bdo\s+(?:begin\s+)?"
        rf"|(?:or\s+replace\s+)?rule\s.*?\bdo\s+(?:instead\s+|also\s+)?(?={_MOVES_DATA}))",
        "",
    ),
    (rf"^(?:copy\s+(?:into\s+)?|bulk\s+insert\s+){_TABLE}\s*\bfrom\s*{_FILE}.*", _load),
    (rf"^(?:copy|unload)\b\s*{_SOURCE}\s*\bto\s*{_FILE}.*", _unload),
    (r"^export\s+data\b.*?\buri\s*=\s*'\?(\d+)'.*?\)\s*as\b", rf"CREATE TABLE {FILE_TABLE}\1 AS "),
    (
        r"^insert\s+into\s+(?:table\s+)?function\s+(?:s3|file|url)\s*\(\s*'\?(\d+)'[^()]*\)",
        rf"CREATE TABLE {FILE_TABLE}\1 AS ",
    ),
    (
        rf"^load\s+data\s+(?:into|overwrite)\s+(?P<table>{NAME}).*?\buris\s*=\s*\[(?P<files>"
        r"[^\]]*)\].*",
        _load_all,
    ),
    (
        rf"^alter\s+table\s+(?P<table>{NAME})\s+(?:add|set|partition)\b(?P<files>"
        r".*\blocation\s*'.*)",
        _load_all,
    ),
    # Hive moves a partition one way. MySQL and Oracle, which name it without parentheses, swap it.
    (rf"{_ALTER}exchange\s+partition\s*\(.*\bwith\s+table\s+(?P<other>{NAME}).*", _FROM_OTHER),
    (
        rf"{_ALTER}exchange\s+(?:sub)?partition\b.*\bwith\s+table\s+(?P<other>{NAME}).*",
        f"{_FROM_OTHER}; {_TO_OTHER}",
    ),
    (
        rf"{_ALTER}(?:append|(?:attach|replace)\s+partition\s+(?:\w+\s*)?(?:\([^()]*\)|'\S*'|\w*))"
        rf"\s+from\s+(?P<other>{NAME}).*",
        _FROM_OTHER,
    ),
    (rf"{_ALTER}attach\s+partition\s+(?P<other>{NAME})\s+(?:for|default)\b.*", _FROM_OTHER),
    (
        rf"{_ALTER}(?:switch\b.*?\bto|move\s+partition\b.*\bto\s+table|inherit)\s+(?P<other>"
        rf"{NAME}).*",
        _TO_OTHER,
    ),
    (rf"^exchange\s+tables\s+({NAME})\s+and\s+({NAME}).*", r"ALTER TABLE \1 SWAP WITH \2"),
    (
        r"^create\s+(?:or\s+replace\s+)?(?:public\s+)?(?:stream|synonym)"
        rf"\s+(?:if\s+not\s+exists\s+)?({NAME})\s+"
        rf"(?:for|on\s+(?:\w+\s+)?(?:table|view))\s+({NAME}).*",
        r"CREATE VIEW \1 AS SELECT * FROM \2",
    ),
    (
        r"^alter\s+(?:table|view)\s+((?:\S+\.)?(\S+))\s+set\s+schema\s+(\S+)$",
        r"ALTER TABLE \1 RENAME TO \3.\2",
    ),
    _Rewrite(r"\bdeep\s+(?=clone\b)", "", ("clone",)),
    _Rewrite(rf"\b(from|join)\s+stream\s*\(\s*({NAME})\s*\)", r"\1 \2", ("stream",)),
    (r"^create\s+snapshot\s+table\b", "CREATE TABLE"),
    (
        r"^create\s+foreign\s+table\b(.*\))\s*server\b.*?\bfilename\s+('\?\d+').*",
        r"CREATE TABLE \1 LOCATION \2",
    ),
    (r"^create\s+foreign\s+table\b(.*\))\s*server\b.*", r"CREATE TABLE \1"),
    (r"^(insert|update|delete|merge)\s+top\s*\([^()]*\)(?:\s*percent\b)?", r"\1"),
    (rf"^delete\s+from\s+(?=@?{NAME}\s+from\b)", "DELETE "),
    (r"^(update|delete)\s+(?:(?:low_priority|quick|ignore|or\s+\w+)\s+)+", r"\1 "),
    (rf"^(insert\s+(?:into\s+)?{NAME})\s+with\s*\([^()]*\)", r"\1"),
    (rf"^copy\s+into\s+{_FILE}\s+from\s*(?:\((?P<query>.*?)\){_OPTIONS}|{_TABLE}.*)", _unload),
    (
        rf"^copy\s+into\s+({NAME}\s*(?:\([^()]*\))?)\s*from\s*\((.*?)\){_OPTIONS}",
        r"INSERT INTO \1 \2",
    ),
    (
        r"^load\s+data\b[\w\s]*?in(?:file|path)\s*'\?(?P<file>\d+)'[\w\s]*?\btable\s+(?P<table>"
        rf"{NAME}).*",
        _load,
    ),
    _Rewrite(
        r"^(select\b.*?)\binto\s+(?:out|dump)file\s*'\?(\d+)'(?:.*?(\bfrom\b.*)|.*)",
        rf"CREATE TABLE {FILE_TABLE}\2 AS \1 \3",
        ("file",),
    ),
    (
        r"^insert\s+overwrite\s+(?:local\s+)?directory\s*'\?(\d+)'.*?\b(?=select|with)",
        rf"CREATE TABLE {FILE_TABLE}\1 AS ",
    ),
    (
        r"^(?:(?:replace|upsert)\s+|insert\s+(?:(?:low_priority|high_priority|delayed)\s+)+)"
        r"(?:into\s+)?",
        "INSERT INTO ",
    ),
    (r"^rename\s+tables?\s+(.*)", _rename),
    (r"^alter\s+view\s+(?=\S+\s*(?:\([^()]*\)\s*|with\s+\w+\s+)?as\b)", "CREATE VIEW "),
    (r"^(alter|drop)\s+materialized\s+view\b", r"\1 TABLE"),
    (
        r"^cache\s+(?:lazy\s+)?table\s+(\S+)\s+(?:as\b|(?=select\b))",
        r"CREATE TEMPORARY TABLE \1 AS ",
    ),
    (r"^create\s+(?:(?:local|global)\s+)?(?:temp|temporary|volatile)\b", "CREATE TEMPORARY"),
    # Dbt logs only the start of a long INSERT.
    _Rewrite(r"(\bvalues\s*\([^()]*\))[\s,]*(?:\([^()]*)?\.{3}$", r"\1", ("...",)),
    _Rewrite(r"(?<![\w@.\[\]])([\w@.\[\]]+)\s*([-+*/])=", r"\1 = \1 \2 ", ("-=", "+=", "*=", "/=")),
    (r"^table\s+", "SELECT * FROM "),
    _Rewrite(
        r"\bon\s+commit\s+(?:drop|(?:delete|preserve)\s+rows)\b|\bwith\s+(?:no\s+)?data$",
        "",
        ("commit", "data"),
    ),
    _Rewrite(
        r"\bwith\s+(?:(?:local|cascaded)\s+)?check\s+option$|\boverriding\s+(?:system|user)"
        r"\s+value\b",
        "",
        ("option", "overriding"),
    ),
]
_COMPILED = [
    (re.compile(pattern, re.IGNORECASE | re.DOTALL), replacement, clues)
    for pattern, replacement, clues in (_Rewrite(*rule) for rule in _RULES)
]


def plain(shape: str) -> str | None:
    """None for a statement that moves no data, such as COMMIT or CREATE INDEX."""
    shape = shape.strip()
    lowered = shape.lower()
    for pattern, replacement, clues in _COMPILED:
        if any(map(lowered.__contains__, clues)) if clues else pattern.match(shape):
            shape = pattern.sub(replacement, shape).strip()
            lowered = shape.lower()
    return None if _NO_LINEAGE.match(shape) else shape
