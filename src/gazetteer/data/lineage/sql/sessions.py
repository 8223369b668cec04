"""Plays statements in their sessions, so that names get their schema and temporary tables are seen
through.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, tee
from typing import Any

from gazetteer.core.errors import InputError
from gazetteer.data.lineage.column_plan import BUILT_AT_RUN_TIME, Mention, Node, Shape
from gazetteer.data.lineage.evidence import (
    DBT_LOG,
    SCRIPT,
    Job,
    PipelineDefinition,
    Run,
    Statement,
    UnparsedStatement,
    stream_of,
    words,
)
from gazetteer.data.lineage.logged_names import (
    LoggedName,
    digest,
    file_name,
    is_system_table,
    table_name,
)
from gazetteer.data.lineage.sql.dialect_detection import candidates
from gazetteer.data.lineage.sql.literal_masks import ROUTINE, Masked, mask, split
from gazetteer.data.lineage.sql.parse_cache import Parser
from gazetteer.data.lineage.sql.program_steps import (
    Bound,
    change_temporary,
    key_of,
    lasting_names,
    step_of,
    temporary_places,
    with_defined_table,
)
from gazetteer.data.lineage.sql.shape_parser import MaskedSql
from gazetteer.data.lineage.sql.temporary_tables import TemporaryTables

_USE = re.compile(
    r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:use\s+(?:(database|catalog|role|warehouse|secondary)\s+"
    r"|schema\s+)?"
    r"|set\s+(?:session\s+|local\s+)?(?:search_path\s*(?:to\b|=)|schema\b)\s*|reset\s+search_path)"
    r"([^;]*)"
)
_MOST_SESSIONS = 5000
_MOST_SHOWN_STEPS = 100
_TEMPLATE = re.compile(r"\{\{|\{%|\$\{")


class Sessions:
    """`memory` is plain JSON: for each session its schema, its temporary tables and
    its variables.
    """

    def __init__(self, parser: Parser, memory: dict[str, Any]) -> None:
        self._parser, self._memory = parser, memory
        self._runs: dict[object, Run] = {}
        self.statements = 0
        self.unparsed: list[UnparsedStatement] = []
        #: The views and routines that a log creates or drops, which last until it does so again.
        self.definitions: dict[str, PipelineDefinition] = {}
        self.routines: set[str] = set()

    def play(self, statements: list[Statement]) -> list[Run]:
        # Exports often list the newest statement first.
        ordered = sorted(statements, key=lambda statement: statement.at)
        masked, to_learn = tee(
            chain.from_iterable(map(_masked, map(self._noting_routine, ordered)))
        )
        self._parser.learn(text for _, _, text in to_learn)
        bound = [
            step for statement, found, text in masked for step in self._bind(statement, found, text)
        ]
        short_lived = _short_lived(bound)
        repeated: dict[object, Run | None] = {}
        for step in bound:
            key = self._repetition_key(step)
            run = repeated.get(key) if key else None
            if run:
                for name, writes in run.touches:
                    run.touch(name, writes, step.statement.at, step.statement.at)
            else:
                repeated[key] = self._execute(step, short_lived)
        for session in list(self._memory)[:-_MOST_SESSIONS]:
            del self._memory[session]
        for session in self._memory.values():
            if "temporary" in session:
                TemporaryTables(session["temporary"]).forget_unused()
        runs, self._runs = list(self._runs.values()), {}
        return runs

    def _repetition_key(self, bound: Bound) -> object:
        """Most statements of a log repeat an earlier one.

        None where the session may change, or change the meaning.
        """
        statement, shape, names = bound
        session = self._memory.get(statement.session, ())
        if "temporary" in session or "variables" in session or shape.assigns or shape.drops:
            return None
        if statement.definition or statement.stated or statement.defines:
            return None
        if any(written["by"] == "creating" for written in shape.writes):
            return None
        return id(shape), statement.job, statement.user, statement.evidence, *names

    def _noting_routine(self, statement: Statement) -> Statement:
        routine = ROUTINE.match(statement.text)
        if not routine:
            return statement
        name = words(routine["name"]).rpartition(".")[2].strip('"`[]').lower()
        self.routines.add(name)
        statement = statement._replace(
            function=name if routine["kind"].lower() == "function" else None
        )
        return self._defining(
            statement, f"routine {digest(statement.server, statement.database, routine['name'])}"
        )

    def _defining(self, statement: Statement, key: str) -> Statement:
        if statement.definition or statement.stated or statement.evidence == DBT_LOG:
            return statement
        self.definitions[key] = PipelineDefinition(key, statement.at, set())
        return statement._replace(definition=key)

    def _bind(self, statement: Statement, masked: Masked, text: MaskedSql) -> Iterator[Bound]:
        shapes = self._parser.shapes[text]
        self.statements += len({shape.statement for shape in shapes}) if len(shapes) > 1 else 1
        if not shapes:
            self._use(statement, statement.text)
        if masked.job and not statement.stated:
            is_dbt = masked.job.startswith(("model.", "seed.", "snapshot.", "test."))
            statement = statement._replace(job=Job(words(masked.job), "dbt" if is_dbt else ""))
        for shape in shapes:
            if shape.use:
                self._use(statement, shape.use)
                continue
            session = self._memory.get(statement.session, {})
            database = session.get("database", statement.database)
            schema = session.get("schema", statement.schema)
            if shape.error:
                self._note_gap(statement, shape, shape.error, masked.strings)
            try:
                names = [
                    _name(one, masked.strings, (statement.server, database, schema))
                    for one in shape.tables
                ]
                yield Bound(statement, shape, names)
            except InputError as error:
                self._note_gap(statement, shape, str(error), masked.strings)

    def _note_gap(
        self, statement: Statement, shape: Shape, reason: str, strings: list[str]
    ) -> None:
        place = (
            f"{statement.place}, statement {shape.statement + 1}"
            if shape.statement
            else statement.place
        )
        is_open = (
            reason == BUILT_AT_RUN_TIME
            or shape.calls
            or (statement.evidence == SCRIPT and _TEMPLATE.search(statement.text))
        )
        # Where the log states the tables, only their columns are unknown.
        named: list[str] | None = []
        if not statement.stated:
            named = None if is_open else shape.words + _folders_and_files(strings)
        stream = stream_of(statement.evidence, statement.job, statement.database)
        self.unparsed.append(
            UnparsedStatement(
                place, reason, statement.at, stream, statement.definition, named, shape.calls
            )
        )

    def _use(self, statement: Statement, text: str) -> None:
        use = _USE.match(text)
        if not use:
            return
        kind, target = (use[1] or "").lower(), use[2]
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

    def _execute(self, bound: Bound, short_lived: set[tuple[str, LoggedName | None]]) -> Run | None:
        bound = with_defined_table(bound)
        statement, shape, _ = bound
        session = self._memory.get(statement.session, {})
        temporary = TemporaryTables(session.get("temporary", {}))
        lasting = lasting_names(bound)
        fleeting = temporary_places(bound, lasting, temporary, short_lived)
        lasting = [None if place in fleeting else name for place, name in enumerate(lasting)]
        step = step_of(bound, lasting, fleeting, session)
        needs = temporary.contents(fleeting[place] for place in shape.reads if place in fleeting)
        written_names = [lasting[written["table"]] for written in shape.writes]
        targets = [name for name in written_names if name]
        dropped = [lasting[place] for place in shape.drops]
        views = [name for name in (*dropped, *targets) if name] if shape.is_view else []
        if views:
            statement = self._defining(statement, f"view {key_of(views[0])}")
        # What fills a temporary table is traced once that table is used.
        is_staging = bool(shape.writes) and not targets
        steps = [step] if is_staging else [*temporary.history(needs), step]
        run = self._record(statement, steps, targets, is_staging)
        if shape.assigns or statement.function:
            sources = sorted({LoggedName(*name) for one in steps for name in one["reads"]})
            variables = self._memory.setdefault(statement.session, {}).setdefault("variables", {})
            variables.update(dict.fromkeys(shape.assigns, sources))
            if statement.function:
                earlier = {LoggedName(*name) for name in variables.get(statement.function, ())}
                variables[statement.function] = sorted(earlier.union(sources))
        if fleeting:
            memory = self._memory.setdefault(statement.session, {}).setdefault("temporary", {})
            change_temporary(TemporaryTables(memory), shape, fleeting, step, needs)
        return run

    def _record(
        self, statement: Statement, steps: list[Node], targets: list[LoggedName], is_staging: bool
    ) -> Run | None:
        reads = [LoggedName(*name) for step in steps for name in step["reads"]]
        if not reads and not targets:
            return None
        # Queries that only read are one use of their tables, whatever their shape.
        identity = (
            [step["key"] for step in steps] + targets
            if targets
            else [is_staging, *sorted(set(reads))]
        )
        key = statement.job, statement.user, statement.evidence, statement.definition, *identity
        if key not in self._runs:
            run = Run(
                (statement.user, identity),
                statement.job,
                statement.evidence,
                statement.at,
                statement.at,
            )
            run.user, run.definition = statement.user, statement.definition
            run.program = [] if is_staging else None
            if targets:
                run.sql = ";\n\n".join(
                    step["sql"] for step in steps[-_MOST_SHOWN_STEPS:] if step["sql"]
                )
                run.program = [
                    {"tables": step["tables"], "writes": step["writes"]} for step in steps
                ]
            self._runs[key] = run
        if statement.definition in self.definitions:
            self.definitions[statement.definition].run_keys.add(self._runs[key].key)
        for names, writes in ((reads, False), (targets, True)):
            for name in names:
                self._runs[key].touch(name, writes, statement.at, statement.at)
        return self._runs[key]


def _folders_and_files(strings: list[str]) -> list[str]:
    paths = [text.partition("?")[0] for text in strings if re.search(r"/|\.\w{2,7}$", text)]
    parts = [part for path in paths for part in path.split("/")]
    return [part for part in parts if "@" not in part]


def _masked(statement: Statement) -> Iterator[tuple[Statement, Masked, MaskedSql]]:
    text = words(statement.text, len(statement.text))
    dialects = candidates(text, statement.dialect)
    is_single = statement.evidence == SCRIPT or ROUTINE.match(text) or ";" not in text.rstrip(";")
    for part in [text.rstrip(";")] if is_single else (part for _, part in split(text, dialects[0])):
        masked = mask(part, dialects[0])
        yield (
            statement if is_single else statement._replace(text=part),
            masked,
            MaskedSql(masked.shape, dialects, wants_result=statement.defines is not None),
        )


def _name(mention: Mention, strings: list[str], context: tuple[str, str, str]) -> LoggedName | None:
    if mention.file is None:
        return _table(mention.parts, *context)
    location = (
        mention.file
        if isinstance(mention.file, str)
        else "".join(strings[mention.file : mention.file + 1])
    )
    return None if not location or location.startswith("/dev/") else file_name(location)


@lru_cache(maxsize=1 << 16)
def _table(parts: tuple[str, ...], server: str, database: str, schema: str) -> LoggedName | None:
    parts = parts[1:] if len(parts) == 2 and parts[0] == "pg_temp" else parts
    qualified = (schema, *parts) if len(parts) == 1 and schema else parts
    if is_system_table(parts) or is_system_table(qualified):
        return None
    return table_name(qualified, server, database if len(parts) < 3 else "")


def _short_lived(steps: list[Bound]) -> set[tuple[str, LoggedName | None]]:
    """Tables that a session drops or renames for good.

    If it also created them, they were as good as temporary.
    """
    dropped = set()
    for statement, shape, names in steps:
        dropped |= {(statement.session, names[place]) for place in shape.drops}
        dropped -= {
            (statement.session, names[w["table"]]) for w in shape.writes if w["by"] == "creating"
        }
    return dropped
