"""SQL that code sends to a database, or runs over its own frames."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from gazetteer.core.errors import InputError
from gazetteer.data.lineage.code.abstract_values import HOLE, DatabaseLink
from gazetteer.data.lineage.code.code_facts import CodeAccess, CodeLine
from gazetteer.data.lineage.code.frame_steps import (
    NO_DATA,
    NO_ORIGINS,
    FrameStep,
    Origins,
    derived,
    relabelled,
    stacked,
    untraced,
    whole,
)
from gazetteer.data.lineage.code.script_effects import ScriptEffects
from gazetteer.data.lineage.column_plan import UNKNOWN_CODE, Mention, Node, Shape
from gazetteer.data.lineage.logged_names import LoggedName, is_system_table, table_name

_STATEMENT = re.compile(
    r"(?is)(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select\b.*\bfrom\b|with\s.*\bas\b|insert\s|merge\s"
    r"|update\s.*\bset\b|delete\s+from|from\s+\S|(?:create|drop|alter|truncate|replace|copy|unload"
    r"|load|export)\s|(?:begin|set|use|install|pragma|declare|attach)\b.*;)"
)
_PARAMETER = re.compile(r"%s\b|%\(\w+\)s")
_TEMPLATED = re.compile(r"(?s)\{\{.*?\}\}|\$\{\w+\}")
_UNKNOWN_TABLE = "It uses a table whose name is known only at run time."


def is_sql(text: str) -> bool:
    return bool(_STATEMENT.match(text))


class SqlRunner(NamedTuple):
    effects: ScriptEffects
    at: CodeLine
    link: DatabaseLink
    #: The frame in a variable, which DuckDB and Polars take for a table.
    variable: Callable[[str], FrameStep | None] = lambda name: None

    def run(
        self, script: str, parameters: Origins = NO_ORIGINS, is_file: bool = False
    ) -> FrameStep:
        """Returns the result of the last query. In a file, each statement has its own line."""
        result = NO_DATA
        script = _TEMPLATED.sub(HOLE, script)
        for line, strings, shapes in _parsed(script, self.link.dialect):
            runner = self._replace(at=self.at._replace(line=self.at.line + line * is_file))
            for shape in shapes:
                result = runner._play(shape, strings, parameters) or result
        return result

    def _play(self, shape: Shape, strings: list[str], parameters: Origins) -> FrameStep | None:
        if shape.error and not shape.calls:
            self.effects.give_up(self.at, shape.error)
        inputs = [
            self._read(mention, strings) if place in shape.reads else NO_DATA
            for place, mention in enumerate(shape.tables)
        ]
        for written in shape.writes:
            step = untraced(parameters, _written(written, inputs))
            is_temporary = written["table"] in shape.temporary
            mention = shape.tables[written["table"]]
            if mention.file is None:
                self.write_table(mention.parts, step, is_temporary, written["by"] == "creating")
            else:
                self.effects.write_files(self._paths(mention, strings), step, self.at)
        return untraced(parameters, derived(inputs, shape.result)) if shape.result else None

    def _paths(self, mention: Mention, strings: list[str]) -> list[str]:
        file = mention.file or 0
        paths = [file] if isinstance(file, str) else strings[file : file + 1]
        return [self.effects.absolute(path.replace(UNKNOWN_CODE, HOLE)) for path in paths]

    def _read(self, mention: Mention, strings: list[str]) -> FrameStep:
        if mention.file is not None:
            return self.effects.read_files(self._paths(mention, strings), self.at)
        return self.read_table(mention.parts)

    def read_table(self, parts: tuple[str, ...]) -> FrameStep:
        label = ".".join(parts).lower()
        local = self.effects.views.get(label) or self.variable(label)
        if local or self.link.is_in_memory:
            return local or NO_DATA
        name = self._name(parts, may_read=True)
        return self.effects.read(name, self.at) if name else NO_DATA

    def write_table(
        self,
        parts: tuple[str, ...],
        step: FrameStep,
        is_temporary: bool = False,
        replaces: bool = False,
    ) -> None:
        label, views = ".".join(parts).lower(), self.effects.views
        if is_temporary or self.link.is_in_memory or label in views or label.startswith("#"):
            views[label] = step if replaces else stacked([views.get(label, NO_DATA), step])
            return
        name = self._name(parts, may_read=False)
        if name:
            self.effects.write(CodeAccess(name, self.at), step)

    def _name(self, parts: tuple[str, ...], may_read: bool) -> LoggedName | None:
        """An unknown schema is left out, since a table may match by its own name."""
        known: list[str] = []
        for part in parts:
            known = [] if UNKNOWN_CODE in part or HOLE in part else [*known, part]
        if not known:
            self.effects.give_up(self.at, _UNKNOWN_TABLE, may_read)
        if not known or is_system_table(known):
            return None
        try:
            return table_name(known, self.link.server, self.link.database * (len(known) < 3))
        except InputError:
            return None


def _written(written: Node, inputs: list[FrameStep]) -> FrameStep:
    step = derived(inputs, written["query"])
    if written["columns"]:
        step = relabelled(step, written["columns"])
    elif written["by"] == "position":
        return untraced(whole(step))
    unknown = [whole(inputs[place]) for place in written.get("opaque", ())]
    return untraced(NO_ORIGINS.union(*unknown), step)


@lru_cache(maxsize=1024)
def _parsed(script: str, dialect: str | None) -> list[tuple[int, list[str], list[Shape]]]:
    # Imported here, since most code has no SQL and sqlglot is slow to load.
    from gazetteer.data.lineage.sql.dialect_detection import candidates, known_dialect
    from gazetteer.data.lineage.sql.literal_masks import mask, split
    from gazetteer.data.lineage.sql.shape_parser import MaskedSql, parse_shapes

    dialects = candidates(script, known_dialect(dialect))
    statements = []
    for line, text in split(_PARAMETER.sub("NULL", script), dialects[0]):
        # What is unknown may be a name or a value, or else a whole clause.
        for filling in (UNKNOWN_CODE, ""):
            masked = mask(text.replace(HOLE, filling), dialects[0])
            [shapes] = parse_shapes([MaskedSql(masked.shape, dialects)])
            if HOLE not in text or not any(shape.error for shape in shapes):
                break
        statements.append((line, masked.strings, shapes))
    return statements
