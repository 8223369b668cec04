"""Splits scripts, and takes the literals out of a statement before anything parses or keeps it.

What is left is the statement's shape, which all its executions share.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gazetteer.data.lineage.sql.dialect_detection import quoting

# Digits that are part of a name stay: `t1`, `$1`, `project-123.sales`, `@stage/2024`.
_NUMBER = (
    r"(?<![\w$.])(?:0x[0-9a-fA-F]+|(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][+-]?\d++)?)(?!\w|\.[A-Za-z_]"
    r"|-[a-z]\w*[.-])"
)
_PARAMETER = r"(?<![\w)])%(?:\(\w+\))?s\b"
_FILE_WORDS = (
    *("copy", "read_", "_scan", "load", "file", "directory", "location", "path", "bulk"),
    *("delta", "iceberg"),
)
# Searching for each alone is quicker than for all at once.
_FILE_SIGNS = [re.compile(sign) for sign in (r"uris?\b", r"s3\s*\(", r"from\s*'", r"join\s*'")]
_VALUE = r"(?:-?1|'\?\d*'|\$\d+|\?|null|true|false|default)"
_ROW = rf"\(\s*{_VALUE}(?:\s*,\s*{_VALUE})*+\s*\)"
_LISTS = re.compile(rf"(?i)(?=[iv])\b(?:(in)\s*{_ROW}|(values\s*{_ROW})(?:\s*,\s*{_ROW})++)")
_UNLOAD = re.compile(r"(?is)^\s*unload\s*\(\s*'((?:[^'\\]|''|\\.)*+)'\s*\)")
_COMMENTS = r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+"
ROUTINE = re.compile(
    rf"(?is){_COMMENTS}(?:create|alter)\s+(?:or\s+\w+\s+)?(?:definer\s*=\s*\S+\s+)?(?:\w+\s+)"
    rf"{{0,2}}?"
    r"(?P<kind>proc|procedure|function|trigger|event|task)\s+(?:if\s+not\s+exists\s+)?(?P<name>"
    r"[^\s(]+)"
)
# mysqldump writes views and triggers inside comments that MySQL runs.
_DUMPED = re.compile(r"(?i)(?:\s|--[^\n]*\n)*+/\*!\d*\s*(?:create|drop)\b")
_VERSIONED = re.compile(r"(?s)/\*!\d*(.*?)\*/")
_STRING = r"N?'(?P<quoted>(?:[^']|'')*+)'"
_CODE = (
    rf"(?:\$(?P<tag>\w*)\$(?P<code>.*?)\$(?P=tag)\$|(?P<triple>\"{{3}}|'{{3}})(?P<long>.*?)"
    rf"(?P=triple)|{_STRING})"
)
_BODY = re.compile(rf"(?is)(?:\bas|^{_COMMENTS}do(?:\s+language\s+\w+)?)\s*{_CODE}")
_DO = re.compile(rf"(?is){_COMMENTS}do\s*(?:\$|'|language\b)")
_OTHER_LANGUAGE = re.compile(r"(?i)\blanguage\s+'?(?!sql\b|plpgsql\b)\w+")
_EXECUTED = re.compile(
    rf"(?is)\bexec(?:ute)?\s*(?:immediate\s*|(?:sys\.)?sp_executesql\s+|(?P<open>\()\s*)?{_CODE}"
    r"(?(open)\s*\)|(?=\s*(?:;|$)|[ \t\r]*\n\s*[a-z]))"
)
_NAMED_BY_STRING = re.compile(r"""(?i)\b(?:identifier|table)\s*\(\s*'([\w$."]+)'\s*\)""")
_RENAMED = re.compile(
    r"(?i)\bexec(?:ute)?\s+(?:sys\.)?sp_rename\s+N?'([^']+)'\s*,\s*N?'([^']+)'(?!\s*,\s*N?'[^o])"
    r"(?:\s*,\s*N?'\w+')?"
)
_JOB_TAG = re.compile(r"""\b(?:node_id|dag_id|job(?:_name)?)["']?\s*[:=]\s*["']?([\w./-]+)""")
_INLINE_ROWS = re.compile(r"(?ims)^\s*copy\b.*\bfrom\s+stdin\b")
_END_OF_ROWS = re.compile(r"(?m)^\\\.\s*$|\Z")
_LINE_COMMAND = (
    r"(?im:^[ \t]*(?:go[ \t\r]*$|/[ \t\r]*$|delimiter[ \t]+(?P<delimiter>\S+)|\\(?P<command>"
    r"[a-z][^\n]*)))"
)
_RUNS_ON = re.compile(r";[ \t\r]*\n")


class Masked(NamedTuple):
    shape: str
    #: The text of `'?0'`, `'?1'`..., where the statement may name files. Only file names are ever
    #: taken from it.
    strings: list[str]
    #: The job that a comment names, as dbt and schedulers do.
    job: str | None


def mask(text: str, dialect: str) -> Masked:
    strings: list[str] = []
    comments: list[str] = []
    lowered = text.lower()
    numbered = _may_name_files(lowered)
    if "unload" in lowered:
        text = _UNLOAD.sub(lambda found: "COPY ({})".format(re.sub(r"''|\\'", "'", found[1])), text)
    if "/*!" in text and _DUMPED.match(text):
        text = _VERSIONED.sub(r" \1 ", text)
    if "exec" in lowered or _DO.match(text) or "function" in lowered or "procedure" in lowered:
        text = _with_code_unquoted(text)
    if "identifier" in lowered or "table(" in lowered:
        text = _NAMED_BY_STRING.sub(r" \1 ", text)

    def stand_in(token: re.Match[str]) -> str:
        kind = token.lastgroup
        if kind == "number":
            return token["code"] + "1"
        if kind == "comment":
            comments.append(token[kind])
            return token["code"] + " "
        if kind != "string":
            return token[0]
        if not numbered:
            return token["code"] + "'?'"
        strings.append(token[kind].lstrip("eEnNrR")[1:-1].replace("''", "'"))
        return f"{token['code']}'?{len(strings) - 1}'"

    shape = _tokens(dialect).sub(stand_in, text).strip()
    shape = _LISTS.sub(lambda found: found[2] or f"{found[1]} (1)", shape)
    tag = _JOB_TAG.search(" ".join(comments))
    return Masked(shape, strings, tag and tag[1])


def _may_name_files(lowered: str) -> bool:
    has_word = any(map(lowered.__contains__, _FILE_WORDS))
    return has_word or any(sign.search(lowered) for sign in _FILE_SIGNS)


def _with_code_unquoted(text: str) -> str:
    """A routine's body is code, and so is one whole string that is executed.

    Their own values are masked.
    """
    routine = ROUTINE.match(text)
    body = _BODY.search(text) if routine or _DO.match(text) else None
    if body and _OTHER_LANGUAGE.search(text[: body.start()] + text[body.end() :]):
        return "" if routine and routine["kind"].lower() == "function" else "EXECUTE IMMEDIATE code"
    if body and not re.search(
        r"(?i)\b(?:begin|select)\b", re.sub(r"--.*", "", text[: body.start()])
    ):
        text = f"BEGIN {_code(body)}"
    text = _RENAMED.sub(r"ALTER TABLE \1 RENAME TO \2", text)
    executed = _EXECUTED.sub(lambda found: _code(found) if _is_code(found) else found[0], text)
    return f"BEGIN {executed}" if executed != text and not routine else executed


def _is_code(found: re.Match[str]) -> bool:
    """An odd number of quotes before it puts the word EXECUTE itself inside a string."""
    return found.string.count("'", 0, found.start()) % 2 == 0


def _code(found: re.Match[str]) -> str:
    return found["code"] or found["long"] or (found["quoted"] or "").replace("''", "'")


@cache
def _tokens(dialect: str) -> re.Pattern[str]:
    comment, string, name = quoting(dialect)
    kinds = (
        rf"(?P<comment>{comment})|(?P<string>{string})|{name}|@[\w./~%=-]+|(?P<number>{_NUMBER}"
        rf"|{_PARAMETER})"
    )
    # Passing over plain code in runs is several times as fast as trying each of its characters.
    code = r"""(?:[\s,()=<>*+]++|[A-Za-z]\w*+(?!['"&])|\.(?!\d))*+"""
    start = r"""(?=\W|\d|[a-zA-Z]['"&]|_[a-z0-9]+')"""
    return re.compile(rf"(?P<code>{code})(?:{start}(?:{kinds})|.|\Z)", re.DOTALL)


def split(script: str, dialect: str) -> Iterator[tuple[int, str]]:
    """Each statement with the line on which it starts, counting from 0."""
    line = counted = 0
    for start, end in _spans(script, dialect):
        text = script[start:end].strip()
        if text:
            start = script.index(text[0], start)
            line, counted = line + script.count("\n", counted, start), start
            yield line, text


def _spans(script: str, dialect: str) -> Iterator[tuple[int, int]]:
    boundaries, start, position = _boundaries(dialect, ";"), 0, 0
    while True:
        token = boundaries.search(script, position)
        if token is None:
            break
        position = token.end()
        if token["string"] and _is_stray_quote(token):
            position = token.start() + 1
        if not token["end"]:
            continue
        yield start, token.start()
        if token["delimiter"]:
            boundaries = _boundaries(dialect, token["delimiter"])
        elif (token["command"] or "").lower().startswith("copy"):
            yield token.span("command")
        elif _INLINE_ROWS.search(script[start : token.start()]):
            rows = _END_OF_ROWS.search(script, position)
            if rows and rows[0]:
                position = rows.end()
        start = position
    yield start, len(script)


def _is_stray_quote(token: re.Match[str]) -> bool:
    """A string that runs over the end of a statement, to where another string seems to open, was
    never closed.
    """
    following = token.string[token.end() : token.end() + 1]
    return (
        token[0][0] == "'" and following not in " \t\r\n,;)|:" and bool(_RUNS_ON.search(token[0]))
    )


@cache
def _boundaries(dialect: str, delimiter: str) -> re.Pattern[str]:
    comment, string, name = quoting(dialect)
    end = f"{_LINE_COMMAND}|{re.escape(delimiter)}"
    return re.compile(f"(?P<end>{end})|{comment}|(?P<string>{string})|{name}", re.DOTALL)
