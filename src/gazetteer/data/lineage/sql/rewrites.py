"""Says in plain SQL what sqlglot does not parse: loads, unloads, renames and some options."""

import re
from collections.abc import Callable

#: A table named so stands for the file that a numbered string names.
FILE_TABLE = "__file_"
_NAME = r"""(?:[\w$#-]+|"[^"]+"|`[^`]+`|\[[^\]]+\])(?:\.(?:[\w$-]+|"[^"]+"|`[^`]+`|\[[^\]]+\]))*"""
_TABLE = rf"(?P<table>{_NAME})\s*(?:\((?P<columns>[^()]*)\))?"
_SOURCE = rf"(?:\((?P<query>.*)\)|{_TABLE})"
_FILE = r"""(?:'\?(?P<file>\d+)'|(?P<stage>@\S+)|stdin|stdout|pstdin|pstdout|program\b)"""
_MOVES_DATA = r"(?:select|with|insert|update|delete|merge|create)\b"
_KINDS = r"(?:table|view)\b"
_MODIFIERS = (
    r"(?:(?!(?:function|procedure|trigger|index|type|rule|policy|publication|event|macro|as|on)\b)\S+\s+){0,8}?"
)
_NO_LINEAGE = re.compile(
    r"(?:commit|end|rollback|abort|start|savepoint|release|set|reset|show|use|describe|desc|explain|analy[sz]e|vacuum"
    r"|grant|revoke|comment|lock|unlock|listen|unlisten|notify|discard|deallocate|close|fetch|move|checkpoint|reindex"
    r"|cluster|optimize|flush|kill|pragma|install|attach|detach|call|exec|execute|do|print|refresh|msck|values|uncache"
    rf"|put|get|list|declare|begin|load\s+(?!data\b)\S+|(?:create|drop|alter)(?!\s+{_MODIFIERS}{_KINDS})"
    r"|alter(?!.*\b(?:rename\s+(?!column|constraint|index|key)(?:to\s+|as\s+)?\S+$|swap\s+with|as\s+(?:select|with))))\b"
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


def _unload(found: re.Match[str]) -> str:
    query = found["query"] or f"SELECT {found['columns'] or '*'} FROM {found['table']}"
    return f"CREATE TABLE {_file(found)} AS {query}" if _file(found) else query


def _rename(found: re.Match[str]) -> str:
    pairs = re.findall(rf"(?i)({_NAME})\s+to\s+({_NAME})", found[1])
    return "; ".join(f"ALTER TABLE {old} RENAME TO {new}" for old, new in pairs)


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (rf"^(?:begin\s+(?:tran\w*\s+)?|explain\s+analy[sz]e\s+)(?={_MOVES_DATA})", ""),
    (r"^prepare\s+\w+\s*(?:\([^()]*\))?\s*as\s+|^declare\s+[^;]*?\bcursor\b[^;]*?\b(?:for|as)\s+", ""),
    (rf"^copy\s+(?:into\s+)?{_TABLE}\s*from\s+{_FILE}.*", _load),
    (rf"^(?:copy|unload)\s*{_SOURCE}\s*to\s+{_FILE}.*", _unload),
    (rf"^copy\s+into\s+{_FILE}\s+from\s*(?:\((?P<query>.*?)\)\s*(?:\w+\s*=.*)?$|{_TABLE}.*)", _unload),
    (rf"^copy\s+into\s+({_NAME}\s*(?:\([^()]*\))?)\s*from\s*\((.*?)\)\s*(?:\w+\s*=.*)?$", r"INSERT INTO \1 \2"),
    (rf"^load\s+data\b[\w\s]*?in(?:file|path)\s*'\?(?P<file>\d+)'[\w\s]*?\btable\s+(?P<table>{_NAME}).*", _load),
    (
        r"^(select\b.*?)\binto\s+(?:out|dump)file\s*'\?(\d+)'(?:.*?(\bfrom\b.*)|.*)",
        rf"CREATE TABLE {FILE_TABLE}\2 AS \1 \3",
    ),
    (
        r"^insert\s+overwrite\s+(?:local\s+)?directory\s*'\?(\d+)'.*?\b(?=select|with)",
        rf"CREATE TABLE {FILE_TABLE}\1 AS ",
    ),
    (
        r"^(?:replace|upsert)\s+(?:into\s+)?|^insert\s+(?:(?:low_priority|high_priority|delayed)\s+)+(?:into\s+)?",
        "INSERT INTO ",
    ),
    (r"^rename\s+tables?\s+(.*)", _rename),
    (r"^alter\s+view\s+(?=\S+\s+as\b)", "CREATE VIEW "),
    (r"^(alter|drop)\s+materialized\s+view\b", r"\1 TABLE"),
    (r"^cache\s+(?:lazy\s+)?table\s+(?=\S+\s+as\b)", "CREATE TEMPORARY TABLE "),
    (r"^create\s+(?:(?:local|global)\s+)?(?:temp|temporary|volatile)\b", "CREATE TEMPORARY"),
    (r"(\bvalues\s*\([^()]*\))[\s,]*(?:\([^()]*)?\.{3}$", r"\1"),  # dbt logs only the start of a long INSERT
    (r"^table\s+", "SELECT * FROM "),
    (r"\bon\s+commit\s+(?:drop|(?:delete|preserve)\s+rows)\b|\bwith\s+(?:no\s+)?data$", ""),
    (r"\bwith\s+(?:(?:local|cascaded)\s+)?check\s+option$|\boverriding\s+(?:system|user)\s+value\b", ""),
    (r"\binto\s+@\w+(?:\s*,\s*@\w+)*(?=\s+from\b|$)", ""),
]
_COMPILED = [(re.compile(pattern, re.IGNORECASE | re.DOTALL), replacement) for pattern, replacement in _RULES]


def plain(shape: str) -> str | None:
    """None for a statement that moves no data, such as COMMIT or CREATE INDEX."""
    for pattern, replacement in _COMPILED:
        shape = pattern.sub(replacement, shape).strip()
    return None if _NO_LINEAGE.match(shape) else shape
