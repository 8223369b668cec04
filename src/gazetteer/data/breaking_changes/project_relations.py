"""The tables that a version of a project makes, and whatever else in it reads tables."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import sqlglot
from sqlglot import exp

from gazetteer.data.breaking_changes.column_definitions import (
    QueryDefinitions,
    parse_statement,
    type_name,
)
from gazetteer.data.breaking_changes.project_versions import ProjectVersion, SourceUnit
from gazetteer.data.lineage.column_plan import Node, Shape, words_of, write
from gazetteer.data.lineage.sql.dialect_detection import candidates
from gazetteer.data.lineage.sql.literal_masks import mask, split
from gazetteer.data.lineage.sql.shape_parser import MaskedSql, parse_shapes

# It warns, with the text, of each statement that it keeps as a bare command.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@dataclass
class ProjectRelation:
    key: str
    name: str
    kind: str
    unit: SourceUnit
    #: The statements that fill it, each as a program of one write.
    steps: list[Node] = field(default_factory=list)
    queries: list[QueryDefinitions] = field(default_factory=list)
    #: The types of the columns that are documented or declared, by name in lower case.
    types: dict[str, str] = field(default_factory=dict)
    #: Whether `types` has all its columns.
    is_declared: bool = False
    #: Why its columns cannot be traced.
    problem: str | None = None
    #: The names that a statement which could not be parsed mentions.
    mentions: set[str] = field(default_factory=set)
    is_temporary: bool = False

    @property
    def table(self) -> str | None:
        return self.unit.table or (self.name if self.kind in ("table", "view") else None)


def relations_of(version: ProjectVersion) -> dict[str, ProjectRelation]:
    """The tables in their steps are still as the SQL names them."""
    relations: dict[str, ProjectRelation] = {}
    for unit in version.units:
        if unit.kind == "script":
            _Script(unit, relations, version.dialect).read()
        else:
            relations[unit.key] = _node(unit, version.dialect)
    return relations


def _planned(sql: str, dialects: tuple[str, ...]) -> list[Shape]:
    return parse_shapes([MaskedSql(mask(sql, dialects[0]).shape, dialects)])[0]


def _step(shape: Shape, target: str, written: Node) -> Node:
    tables = [".".join(one.parts).lower() for one in shape.tables]
    return {"tables": [*tables, target], "writes": [written | {"table": len(tables)}]}


def _define(relation: ProjectRelation, tree: exp.Expr | None) -> None:
    query = tree if isinstance(tree, exp.Query) or tree is None else tree.expression
    query = query.unnest() if isinstance(query, exp.Subquery) else query
    if isinstance(query, exp.Query):
        with suppress(sqlglot.errors.SqlglotError):
            relation.queries.append(QueryDefinitions(query))


def _node(unit: SourceUnit, dialect: str | None) -> ProjectRelation:
    relation = ProjectRelation(unit.key, unit.name, unit.kind, unit, is_declared=unit.is_complete)
    relation.types = {
        name.lower(): type and type_name(type, dialect) for name, type in unit.columns.items()
    }
    if unit.sql:
        dialects = candidates(unit.sql, dialect)
        shape = next((one for one in _planned(unit.sql, dialects) if one.result), None)
        if shape and shape.result and not shape.error:
            relation.steps.append(_step(shape, unit.key, write(0, shape.result, "creating")))
            _define(relation, parse_statement(unit.sql, dialects))
            return relation
    if unit.kind in ("model", "snapshot") or unit.sql:
        relation.problem = "Its SQL cannot be parsed" if unit.sql else "It has no compiled SQL"
    return relation


class _Script:
    """Plays its statements, so that a folder of migrations ends as the database would."""

    def __init__(
        self, unit: SourceUnit, relations: dict[str, ProjectRelation], dialect: str | None
    ) -> None:
        self._unit, self._relations = unit, relations
        self._dialects = candidates(unit.text, dialect)
        self._temporary: dict[str, str] = {}

    def read(self) -> None:
        for line, sql in split(self._unit.text, self._dialects[0]):
            tree = parse_statement(sql, self._dialects)
            if isinstance(tree, exp.Alter) and isinstance(tree.this, exp.Table):
                self._alter(tree)
            elif (
                isinstance(tree, exp.Create)
                and not tree.expression
                and tree.find(exp.ColumnDef)
                and tree.kind == "TABLE"
            ):
                self._declare(tree)
            else:
                for shape in _planned(sql, self._dialects):
                    self._play(shape, tree, f"line {line + 1}", sql)

    def _relation(
        self, name: str, kind: str = "table", *, is_temporary: bool = False
    ) -> ProjectRelation:
        if is_temporary:
            self._temporary[name] = f"{self._unit.key}#{name}"
        key = self._temporary.get(name, name)
        new = ProjectRelation(key, name, kind, self._unit, is_temporary=is_temporary)
        return self._relations.setdefault(key, new)

    def _own(self, kind: str) -> ProjectRelation:
        """A bare query is known by its file's name, as tools that build a table from each do."""
        name = str(PurePosixPath(self._unit.key).stem if kind == "query" else self._unit.key)
        key = f"{kind}:{self._unit.key}"
        return self._relations.setdefault(key, ProjectRelation(key, name, kind, self._unit))

    def _play(self, shape: Shape, tree: exp.Expr | None, place: str, sql: str) -> None:
        names = [".".join(one.parts).lower() for one in shape.tables]
        if shape.error:
            relation = self._own("script")
            relation.problem = f"The statement at {place} cannot be followed"
            relation.mentions.update(map(str.lower, words_of(sql)))
        for dropped in shape.drops:
            if names[dropped] not in self._temporary:
                self._relations.pop(names[dropped], None)
        for written in shape.writes or (
            [write(-1, shape.result, "creating")] if shape.result else []
        ):
            name = names[written["table"]] if shape.writes else ""
            kind, is_temporary = (
                "view" if shape.is_view else "table",
                written["table"] in shape.temporary,
            )
            relation = (
                self._relation(name, kind, is_temporary=is_temporary)
                if name
                else self._own("query")
            )
            if written["by"] == "creating" and name:
                relation.steps, relation.queries, relation.unit = [], [], self._unit
                relation.types, relation.is_declared = {}, False
            step = _step(shape, relation.key, written)
            step["tables"] = [self._temporary.get(one, one) for one in step["tables"]]
            relation.steps.append(step)
            _define(relation, tree)

    def _declare(self, tree: exp.Create) -> None:
        table = tree.find(exp.Table)
        assert table is not None
        relation = self._relation(
            _name_of(table), is_temporary=bool(tree.find(exp.TemporaryProperty))
        )
        relation.unit, relation.is_declared = self._unit, True
        relation.types = dict(
            _typed(one) for one in tree.this.expressions if isinstance(one, exp.ColumnDef)
        )

    def _alter(self, tree: exp.Alter) -> None:
        relation = self._relation(_name_of(tree.this))
        types = relation.types
        if not relation.is_declared:
            relation.problem = "It is altered, but no CREATE TABLE lists its columns"
        for action in tree.actions:
            if isinstance(action, exp.ColumnDef | exp.Schema):
                types.update(map(_typed, action.find_all(exp.ColumnDef)))
            elif isinstance(action, exp.Drop) and action.kind == "COLUMN":
                for column in action.find_all(exp.Identifier):
                    types.pop(column.name.lower(), None)
            elif isinstance(action, exp.RenameColumn):
                types[action.args["to"].name.lower()] = types.pop(action.this.name.lower(), "")
            elif isinstance(action, exp.AlterColumn) and action.args.get("dtype"):
                types[action.name.lower()] = type_name(action.args["dtype"])
            elif isinstance(action, exp.AlterRename):
                del self._relations[relation.key]
                schema = relation.name.rpartition(".")[0] if not action.this.db else ""
                relation.key = relation.name = ".".join(
                    filter(None, [schema, _name_of(action.this)])
                )
                self._relations[relation.key] = relation
            elif action.find(exp.ColumnDef):
                # MySQL's MODIFY and CHANGE.
                types.pop(action.text("rename_from").lower(), None)
                types.update(map(_typed, action.find_all(exp.ColumnDef)))


def _name_of(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts).lower()


def _typed(column: exp.ColumnDef) -> tuple[str, str]:
    return column.name.lower(), type_name(column.kind) if column.kind else ""
