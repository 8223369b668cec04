"""Parses shapes of statements, part by part. This runs in the sandbox."""

import logging
import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from sqlglot import Dialect, exp

from gazetteer.data.lineage.column_plan import BUILT_AT_RUN_TIME, Shape
from gazetteer.data.lineage.logged_names import digest
from gazetteer.data.lineage.sql import double_quotes
from gazetteer.data.lineage.sql.procedural_blocks import BlockPart, is_block, parts_of, without_into
from gazetteer.data.lineage.sql.query_outlines import outline_of
from gazetteer.data.lineage.sql.statement_rewrites import FILE_TABLE, NAME, plain
from gazetteer.data.lineage.sql.statements import plan_statement, steps_of

_LONGEST_KEPT_SQL = 20_000
_dialect = cache(Dialect.get_or_raise)
_SELECTS_INTO_TABLES = {"postgres", "redshift", "tsql", "fabric", "duckdb"}
_DYNAMIC = re.compile(
    r"(?is)(?:insert\b[^;]*?\b)?(?:exec|execute)\s*(?:\(|immediate\b|'|@\w+\s*$|format\s*\("
    r"|(?:sys\.)?sp_executesql\b)"
    r"|prepare\s+\w+\s+from\b|create\b[^(]*\bas\s+execute\b"
)
_CALL = re.compile(
    r"(?is)(?:insert\b[^;]*?\b(?=exec))?(?P<verb>call|exec|execute)\s+(?:@\w+\s*=\s*)?(?P<name>"
    rf"{NAME})"
)
_CLONED_SCHEMA = re.compile(r"(?is)create\s+(?:\w+\s+){0,3}(?:schema|database)\s.*\bclone\b")
_SYSTEM_ROUTINE = re.compile(
    r"(?i)(?:^|[.\[])(?:sp_|xp_|dbms_|system\$|(?:sys|system|mysql|bq)\.)|^as$"
)
_OUTPUT = re.compile(
    r"(?is)\boutput\s+(?:inserted\.|deleted\.|\$action).*?"
    rf"(?:\binto\s+(?P<table>@?{NAME})\s*(?:\([^()]*\))?|(?=\b(?:from|where|select|values)\b|$))"
)
_SELECT_INTO = re.compile(r"(?is)select\b.*\binto\s")
_ASSIGNMENT = re.compile(r"(?i)(?:\bselect\s+(?:top\s*\S+\s+)?|,\s*)(@\w+)\s*[:+]?=")
_MAY_RUN_ON = re.compile(
    r"(?is)(?:use|exec|execute|commit|alter\s+table|create\s+(?:\w+\s+){0,2}(?:index|schema))\b.*\n"
)


class MaskedSql(NamedTuple):
    text: str
    #: Those to try.
    dialects: tuple[str, ...]
    #: Whether the columns of a plain SELECT matter, and not only its tables.
    wants_result: bool = True


def parse_shapes(statements: list[MaskedSql]) -> list[list[Shape]]:
    """For each statement: what it does, in one step or in several."""
    # sqlglot's warnings quote the statement.
    logging.getLogger("sqlglot").disabled = True
    return list(map(_parse, statements))


def _parse(given: MaskedSql) -> list[Shape]:
    text, dialects = given.text, given.dialects
    if dialects in (("tsql",), ("fabric",)):
        return _parse_block(given, is_tsql=True)
    shapes = (
        _parse_block(given, is_tsql=False)
        if is_block(text)
        else _parse_part(BlockPart(text), given)
    )
    if "tsql" in dialects and (any(shape.error for shape in shapes) or _MAY_RUN_ON.match(text)):
        as_batch = _parse_block(given, is_tsql=True)
        if len(as_batch) > len(shapes) and not any(shape.error for shape in as_batch):
            return as_batch
    return shapes


def _parse_block(given: MaskedSql, *, is_tsql: bool) -> list[Shape]:
    text = given.text
    parts = list(parts_of(text, is_tsql=is_tsql))
    is_known = is_block(text) or plain(text) is None
    if is_tsql and not is_known and (not parts or parts[0].sql[:20] != text[:20]):
        # It starts with a word that no statement starts with.
        parts.insert(
            0, BlockPart(text[: text.find(parts[0].sql)] if parts and parts[0].sql else text)
        )
    shapes = []
    for number, part in enumerate(parts):
        shapes += [
            replace(shape, statement=number) for shape in _parse_part(part, given, is_in_block=True)
        ]
    return shapes


def _parse_part(part: BlockPart, whole: MaskedSql, *, is_in_block: bool = False) -> list[Shape]:
    dialects = whole.dialects
    if (
        "into" in part.sql.lower()
        and _SELECT_INTO.match(part.sql)
        and (
            not _SELECTS_INTO_TABLES.intersection(dialects)
            or re.search(r"(?i)\binto\s+[@:]", part.sql)
        )
    ):
        bare = without_into(part.sql)
        part = part._replace(sql=bare.sql, assigns=part.assigns + bare.assigns)
    assigns = list(part.assigns)
    if "@" in part.sql:
        assigns += map(str.lower, _ASSIGNMENT.findall(part.sql))
    shapes = _unfollowed(part.sql, is_in_block and "tsql" not in dialects[:1])
    if not shapes and not whole.wants_result:
        shapes = _parse_for_tables(part.sql, dialects)
    shapes = shapes or _parse_sql(part.sql, dialects, whole.wants_result)
    if is_in_block and re.match(r"(?i)use\s", part.sql):
        return [Shape(use=part.sql)]
    if assigns and not shapes:
        shapes = [Shape()]
    for shape in shapes:
        shape.text, shape.assigns = f"{part.control} {part.sql}", assigns
    return shapes


def _unfollowed(sql: str, executes_strings: bool) -> list[Shape]:
    """For a statement that runs code which it does not show."""
    if _CLONED_SCHEMA.match(sql):
        return [Shape(error="It clones a whole schema or database, and names no table.")]
    call = _CALL.match(sql)
    if _DYNAMIC.match(sql) or (call and executes_strings and call["verb"].lower() == "execute"):
        return [Shape(error=BUILT_AT_RUN_TIME)]
    # A bare EXECUTE runs a prepared statement, which was read when it was prepared.
    if (
        not call
        or _SYSTEM_ROUTINE.search(call["name"])
        or re.fullmatch(r"(?is)execute\s+\w+\s*(?:\(.*|using\b.*)?", sql)
    ):
        return []
    routine = call["name"].rpartition(".")[2].strip('"`[]').lower()
    return [
        Shape(
            error=f"It calls the procedure {routine}, whose body has not been imported.",
            calls=routine,
        )
    ]


def _parse_for_tables(sql: str, dialects: tuple[str, ...]) -> list[Shape]:
    """Nothing, unless its outline shows the statement to be a sound query that only reads."""
    outline = outline_of(sql)
    if outline is None:
        return []
    return [
        Shape(outline.restored(shape.tables), shape.reads)
        for shape in _parse_outline(outline.sql, dialects)
    ]


@lru_cache(maxsize=10_000)
def _parse_outline(outline: str, dialects: tuple[str, ...]) -> list[Shape]:
    shapes = _parse_sql(outline, dialects, wants_result=False)
    only_read = all(shape == Shape(shape.tables, shape.reads) for shape in shapes)
    return shapes if only_read else []


def _parse_sql(text: str, dialects: tuple[str, ...], wants_result: bool) -> list[Shape]:
    output = _OUTPUT.search(text) if "output" in text.lower() else None
    rewritten = plain(_OUTPUT.sub(" ", text) if output else text)
    if rewritten is None:
        return []
    rewritten, hidden = (
        double_quotes.hide(rewritten) if double_quotes.is_ambiguous(dialects) else (rewritten, [])
    )
    for dialect in dialects:
        try:
            trees = [tree for tree in _dialect(dialect).parse(rewritten) if tree]
            output_table = (
                exp.to_table(output["table"], dialect="tsql")
                if output and output["table"]
                else None
            )
            for tree in trees if hidden else ():
                double_quotes.restore_names(tree, hidden)
            return [
                _shape(step, dialect, output_table, wants_result)
                for tree in trees
                for step in steps_of(tree)
            ]
        except RecursionError:
            return [Shape(error="The statement is nested too deeply.")]
        except Exception:  # Odd input raises all kinds in sqlglot, and their messages quote it.
            continue
    tried = (
        f"as {dialects[0]} SQL"
        if len(dialects) == 1
        else "in any likely dialect (--dialect names one)"
    )
    return [Shape(error=f"The statement cannot be parsed {tried}.")]


def _shape(
    tree: exp.Expr, dialect: str, output_table: exp.Table | None, wants_result: bool
) -> Shape:
    shape = plan_statement(tree, dialect, output_table)
    if not shape.writes and not wants_result:
        shape.result = None
        return shape
    sql = _without_literals(tree, dialect)
    shape.key = digest(sql, shape.writes)
    sql = re.sub(
        rf"(?s)^CREATE TABLE {FILE_TABLE}\d+ AS\s(.*)", r"COPY (\1) TO ?", sql[:_LONGEST_KEPT_SQL]
    )
    shape.sql = re.sub(rf"{FILE_TABLE}\d+", "?", sql)
    return shape


def _without_literals(tree: exp.Expr, dialect: str) -> str:
    for node in list(tree.find_all(exp.Literal)):
        node.replace(exp.Placeholder())
    try:
        sql = tree.sql(
            pretty=True,
            copy=False,
            comments=False,
            dialect=_dialect("bigquery" if dialect == "bigquery" else None),
        )
    except Exception:  # The text is only for show.
        return ""
    return double_quotes.blanked(sql)
