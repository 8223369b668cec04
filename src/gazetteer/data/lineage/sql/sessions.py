"""Plays statements in their sessions, so that names get their schema and temporary tables are seen through."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gazetteer.core.errors import InputError
from gazetteer.data.lineage.evidence import SCRIPT, VIEW, Job, Problem, Run, Statement, words
from gazetteer.data.lineage.naming import Name, digest, file_name, is_system_table, table_name
from gazetteer.data.lineage.sql.dialects import candidates
from gazetteer.data.lineage.sql.masking import Masked, mask, split
from gazetteer.data.lineage.sql.parsing import Parser, Text
from gazetteer.data.lineage.sql.plan import TEMPORARY, Mention, Node, Shape, write

_USE = re.compile(
    r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:use\s+(?:(database|catalog|role|warehouse|secondary)\s+|schema\s+)?"
    r"|set\s+(?:session\s+|local\s+)?(?:search_path\s*(?:to\b|=)|schema\b)\s*|reset\s+search_path)([^;]*)"
)
_ALWAYS_TEMPORARY = re.compile(r"(?:^|\.)#|__dbt_(?:tmp|backup)\d*$")
_MOST_SESSIONS = 5000
_MOST_STEPS = 500


class _Bound(NamedTuple):
    """A shape with the names of its tables. None stands for a table that has no place in the catalog."""

    statement: Statement
    shape: Shape
    key: str
    names: list[Name | None]


class Sessions:
    """`memory` is plain JSON: for each session its schema, and the steps that filled each of its temporary tables."""

    def __init__(self, parser: Parser, memory: dict[str, Any]) -> None:
        self._parser, self._memory = parser, memory
        self._runs: dict[object, Run] = {}
        self.statements = 0
        self.unparsed: list[Problem] = []

    def play(self, statements: list[Statement]) -> list[Run]:
        # Exports often list the newest statement first.
        ordered = sorted(statements, key=lambda statement: statement.at)
        masked = [part for statement in ordered for part in _masked(statement)]
        self.statements += len(masked)
        self._parser.learn(text for _, _, text in masked)
        bound = [step for statement, found, text in masked for step in self._bind(statement, found, text)]
        short_lived = _short_lived(bound)
        for step in bound:
            self._execute(step, short_lived)
        for session in list(self._memory)[:-_MOST_SESSIONS]:
            del self._memory[session]
        runs, self._runs = list(self._runs.values()), {}
        return runs

    def _bind(self, statement: Statement, masked: Masked, text: Text) -> Iterator[_Bound]:
        shapes = self._parser.shapes[text]
        if not shapes and (use := _USE.match(statement.text)):
            self._use(statement, (use[1] or "").lower(), use[2])
        if masked.job and not statement.stated:
            is_dbt = masked.job.startswith(("model.", "seed.", "snapshot.", "test."))
            statement = statement._replace(job=Job(words(masked.job), "dbt" if is_dbt else ""))
        session = self._memory.get(statement.session, {})
        context = statement.server, session.get("database", statement.database), session.get("schema", statement.schema)
        for number, shape in enumerate(shapes):
            try:
                if shape.error:
                    raise InputError(shape.error)
                names = [_name(mention, masked.strings, context) for mention in shape.tables]
                yield _Bound(statement, shape, _shape_key(text[0], number), names)
            except InputError as error:
                self.unparsed.append(Problem(statement.place, str(error)))

    def _use(self, statement: Statement, kind: str, target: str) -> None:
        if kind in ("role", "warehouse", "secondary"):
            return
        parts = [
            part.strip("'\"`[]") if part[:1] in '"`' else part.strip("'[]").lower()
            for part in target.strip().split(".")
        ]
        # With several schemas on the path, a name may be in any, so it stays as it is written.
        if not all(re.fullmatch(r"[\w$-]{1,200}", part) and part != "default" for part in parts):
            parts = [""]
        is_database = kind or statement.dialect == "tsql"
        keys = ["database", "schema"] if is_database or len(parts) > 1 else ["schema"]
        self._memory.setdefault(statement.session, {}).update(zip(keys, [*parts, ""], strict=False))

    def _execute(self, bound: _Bound, short_lived: set[tuple[str, Name | None]]) -> None:
        statement, shape, _, names = bound
        writes = shape.writes
        if statement.defines and shape.result:
            names, writes = [*names, statement.defines], [write(len(names), shape.result, "creating")]
        elif statement.defines and statement.evidence == VIEW and writes:
            names = [statement.defines if place == writes[0]["table"] else name for place, name in enumerate(names)]
        temporary: dict[str, list[Node]] = self._memory.get(statement.session, {}).get("temporary", {})
        labels = [name.text if name else "" for name in names]
        lasting = [_stated(name, statement.stated) for name in names] if statement.stated else list(names)
        fleeting = {
            place for place, label in enumerate(labels) if label in temporary or _ALWAYS_TEMPORARY.search(label)
        }
        for written in writes:
            place = written["table"]
            is_dropped = written["by"] == "creating" and (statement.session, names[place]) in short_lived
            if place in shape.temporary or is_dropped or (names[place] and not lasting[place]):
                fleeting.add(place)
        for place in fleeting:
            lasting[place] = None
        reads = [name for place in shape.reads if (name := lasting[place])]
        tables = [
            TEMPORARY + labels[p] if p in fleeting else _key(name) if name else "" for p, name in enumerate(lasting)
        ]
        step = {
            "key": bound.key + "".join(tables),
            "tables": tables,
            "writes": writes,
            "reads": reads,
            "sql": shape.sql,
        }
        used = [temporary.get(labels[place], []) for place in sorted(fleeting) if not _is_replaced(place, shape)]
        steps = list({earlier["key"]: earlier for group in (*used, [step]) for earlier in group}.values())
        targets = [name for written in writes if (name := lasting[written["table"]])]
        self._record(statement, steps if targets else [step], targets)
        for place in shape.drops:
            temporary.pop(labels[place], None)
        if filled := {
            labels[written["table"]]: steps[-_MOST_STEPS:] for written in writes if written["table"] in fleeting
        }:
            self._memory.setdefault(statement.session, {}).setdefault("temporary", {}).update(filled)

    def _record(self, statement: Statement, steps: list[Node], targets: list[Name]) -> None:
        reads = [Name(*name) for step in steps for name in step["reads"]]
        if not reads and not targets:
            return
        # Queries that only read are one use of their tables, whatever their shape.
        identity = [step["key"] for step in steps] + targets if targets else sorted(reads)
        key = statement.job, statement.user, statement.evidence, *identity
        if key not in self._runs:
            run = Run((statement.user, identity), statement.job, statement.evidence, statement.at, statement.at)
            run.user = statement.user
            if targets:
                run.sql = ";\n\n".join(step["sql"] for step in steps)
                run.program = [{"tables": step["tables"], "writes": step["writes"]} for step in steps]
            self._runs[key] = run
        for names, writes in ((reads, False), (targets, True)):
            for name in names:
                self._runs[key].touch(name, writes, statement.at, statement.at)


def _masked(statement: Statement) -> Iterator[tuple[Statement, Masked, Text]]:
    text = words(statement.text, len(statement.text))
    dialects = candidates(text, statement.dialect)
    is_single = statement.evidence == SCRIPT or ";" not in text.rstrip(";")
    for part in [text.rstrip(";")] if is_single else (part for _, part in split(text, dialects[0])):
        masked = mask(part, dialects[0])
        yield statement if is_single else statement._replace(text=part), masked, (masked.shape, dialects)


def _name(mention: Mention, strings: list[str], context: tuple[str, str, str]) -> Name | None:
    if mention.file is None:
        return _table(mention.parts, *context)
    location = mention.file if isinstance(mention.file, str) else "".join(strings[mention.file : mention.file + 1])
    return None if not location or location.startswith("/dev/") else file_name(location)


@lru_cache(maxsize=1 << 16)
def _table(parts: tuple[str, ...], server: str, database: str, schema: str) -> Name | None:
    parts = parts[1:] if len(parts) == 2 and parts[0] == "pg_temp" else parts
    qualified = (schema, *parts) if len(parts) == 1 and schema else parts
    if is_system_table(parts) or is_system_table(qualified):
        return None
    return table_name(qualified, server, database if len(parts) < 3 else "")


_shape_key = lru_cache(maxsize=1 << 12)(digest)


@lru_cache(maxsize=1 << 16)
def _key(name: Name) -> str:
    return name.key


def _stated(name: Name | None, run: Run) -> Name | None:
    """The one of a run's own datasets that a table in its SQL means."""
    stated = {other for other, _ in run.touches}
    if name is None or name in stated:
        return name

    def agreement(other: Name) -> int:
        mine, theirs = (re.split(r"[./]", text.lower())[::-1] for text in (name.text, other.text))
        pairs = list(zip(mine, theirs[:1] if other.is_file and not name.is_file else theirs, strict=False))
        return len(pairs) if all(left == right for left, right in pairs) else 0

    best = max(map(agreement, stated), default=0)
    fitting = [other for other in stated if agreement(other) == best]
    return fitting[0] if best and len(fitting) == 1 else None


def _is_replaced(place: int, shape: Shape) -> bool:
    return place not in shape.reads and any(w["table"] == place and w["by"] == "creating" for w in shape.writes)


def _short_lived(steps: list[_Bound]) -> set[tuple[str, Name | None]]:
    """Tables that a session drops or renames for good. If it also created them, they were as good as temporary."""
    dropped = set()
    for statement, shape, _, names in steps:
        dropped |= {(statement.session, names[place]) for place in shape.drops}
        dropped -= {(statement.session, names[w["table"]]) for w in shape.writes if w["by"] == "creating"}
    return dropped
