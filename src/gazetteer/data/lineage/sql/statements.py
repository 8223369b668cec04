"""Says what a parsed statement reads and writes, and checks that against every table in
its tree.
"""

from typing import Any

from sqlglot import exp

from gazetteer.data.lineage.column_plan import Mention, Node, Shape, copy, item, select, write
from gazetteer.data.lineage.sql.query_planner import Queries

_ALL = {"star": ""}
_LOCATION_KEYS = {"location", "external_location", "path", "uris"}
# A table that is named in these gives no rows.
_NO_DATA = (
    exp.Reference,
    exp.Lock,
    exp.Hint,
    exp.WithTableHint,
    exp.IndexTableHint,
    exp.Properties,
    exp.ColumnDef,
)


class _NotUnderstoodError(Exception):
    pass


def plan_statement(tree: exp.Expr, dialect: str, output_table: exp.Table | None = None) -> Shape:
    """`output_table` is the one that T-SQL's OUTPUT clause fills with the changed rows."""
    statement = _Statement(Shape(), dialect)
    statement.plan(tree)
    if output_table:
        statement.output_into(output_table)
    statement.check_placed(tree)
    return statement.shape


def steps_of(tree: Any) -> list[exp.Expr]:
    """A swap is three renames."""
    swap = tree.find(exp.SwapTable) if isinstance(tree, exp.Alter) else None
    if swap is None:
        return [tree]
    spare = exp.table_("#swapped")
    moves = [(tree.this, spare), (swap.this, tree.this), (spare, swap.this)]
    return [
        exp.Alter(this=old.copy(), kind="TABLE", actions=[exp.AlterRename(this=new.copy())])
        for old, new in moves
    ]


class _Statement(Queries):
    def __init__(self, shape: Shape, dialect: str) -> None:
        super().__init__(shape, dialect)
        #: Names that only point at a table elsewhere in the statement.
        self._stand_ins: list[exp.Expr] = []

    def plan(self, tree: exp.Expr) -> None:
        if isinstance(tree, exp.Query):
            self._select(tree)
        elif isinstance(tree, exp.MultitableInserts):
            self._inserts(tree)
        elif isinstance(tree, exp.Drop):
            self.shape.drops += [
                self._target(table) for table in tree.args.get("tables") or [tree.this]
            ]
            self.shape.is_view = tree.kind == "VIEW"
        elif isinstance(tree, exp.TruncateTable):
            emptied = [self._target(table) for table in tree.expressions]
            self.shape.writes += [write(table, select([], []), "name") for table in emptied]
            self.shape.empties += [] if tree.args.get("partition") else emptied
        elif isinstance(tree, exp.Alter):
            self._rename(tree)
        else:
            ctes = self.enter(tree)
            self.shape.writes += self._change(tree)
            for written in self.shape.writes if ctes else ():
                written["query"] = {"with": ctes, "in": written["query"]}
        clause = tree.args.get("with_")
        for cte in clause.expressions if clause else ():
            if isinstance(cte.this, exp.Insert | exp.Update | exp.Delete):
                is_move = isinstance(cte.this, exp.Delete) and not isinstance(tree, exp.Query)
                if not is_move or cte.this.args.get("using"):
                    self._change_within(tree, cte)

    def output_into(self, table: exp.Table) -> None:
        changed = self.read(self.shape.tables[self.shape.writes[0]["table"]])
        self.shape.writes.append(
            write(self._target(table), select([], []), "name") | {"opaque": [changed["table"]]}
        )

    def check_placed(self, tree: exp.Expr) -> None:
        """A table in the tree that the plan lacks counts as read, and the statement is listed."""
        named: list[exp.Expr] = list(tree.find_all(exp.Table, exp.TableAlias))
        aliases = {one.name.lower() for one in named if isinstance(one, exp.TableAlias)}
        aliases |= {"inserted", "deleted", "", "?"}
        for table in named:
            if not isinstance(table, exp.Table) or id(table) in self.read_tables:
                continue
            if isinstance(table.this, exp.Func) or table.find_ancestor(*_NO_DATA):
                continue
            if (not table.db and table.name.lower() in aliases) or table in self._stand_ins:
                continue
            if self.mention(table) not in self.shape.tables:
                self.shape.error = f"It is not clear how the statement uses {table.name}."
                place = self.read(self.mention(table))["table"]
                for written in self.shape.writes:
                    written.setdefault("opaque", []).append(place)

    def _change_within(self, tree: exp.Expr, cte: exp.CTE) -> None:
        """`WITH moved AS (INSERT ...) SELECT ...`"""
        ctes = self.enter(tree)
        for written in self._change(cte.this):
            self.shape.writes.append(
                written | {"query": {"with": ctes[: cte.index], "in": written["query"]}}
            )

    def _change(self, tree: exp.Expr) -> list[Node]:
        self.filters = []
        if isinstance(tree, exp.Create):
            return [self._create(tree), *self._passed_on(tree)]
        if isinstance(tree, exp.Insert):
            return [self._insert(tree), *self._upsert(tree)]
        if isinstance(tree, exp.Update | exp.Delete):
            return self._update(tree)
        if isinstance(tree, exp.Merge):
            return self._merge(tree)
        raise _NotUnderstoodError

    def _target(self, node: exp.Expr) -> int:
        return self.place(self.mention(node.this if isinstance(node, exp.Schema) else node))  # type: ignore[arg-type]

    def _columns(self, node: exp.Expr | None) -> list[str]:
        listed = node.expressions if isinstance(node, exp.Schema | exp.Tuple) else ()
        return [
            self.name(c)
            for c in listed
            if isinstance(c, exp.Identifier | exp.ColumnDef | exp.Column)
        ]

    def _select(self, tree: exp.Query) -> None:
        query, into = self.query(tree), tree.find(exp.Into)
        if into is None or not isinstance(into.this, exp.Table):
            self.shape.result = query
            return
        self.shape.writes.append(write(self._target(into.this), query, "creating"))
        if into.args.get("temporary"):
            self.shape.temporary.append(self._target(into.this))

    def _create(self, tree: exp.Create) -> Node:
        target, columns = self._target(tree.this), self._columns(tree.this)
        like, clone = tree.find(exp.LikeProperty), tree.find(exp.Clone)
        self.shape.is_view = tree.kind == "VIEW"
        if tree.find(exp.TemporaryProperty):
            self.shape.temporary.append(target)
        source = tree.expression or (clone and clone.this)
        if source:
            return write(target, {"named": columns, "of": self.query(source)}, "creating")
        if like:
            return write(target, {"empty": {"table": self._target(like.this)}}, "creating")
        partitions = tree.find(exp.PartitionedByProperty)
        columns += [
            name for name in self._columns(partitions and partitions.this) if name not in columns
        ]
        files = [self.read(file) for file in _locations(tree)]
        if not files:
            return write(target, select([], [item(name) for name in columns]), "creating")
        self.shape.is_view = True
        source = {"alias": "file", "query": {"union": files, "by_name": True}}
        items = [item(name, [["file", name]]) for name in columns]
        return write(target, select([source], items or [_ALL]), "creating")

    def _passed_on(self, tree: exp.Create) -> list[Node]:
        """A new table's rows also show in its parent, in a materialized view's target, or in its
        files.
        """
        parents = [
            found.this for found in tree.find_all(exp.PartitionedOfProperty, exp.ToTableProperty)
        ]
        parents += [
            table for found in tree.find_all(exp.InheritsProperty) for table in found.expressions
        ]
        targets = [self._target(parent) for parent in parents]
        targets += [self.place(file) for file in _locations(tree)] if tree.expression else []
        if targets:
            self.read(self.shape.tables[self._target(tree.this)])
        return [copy(self._target(tree.this), target) for target in targets]

    def _upsert(self, tree: exp.Insert) -> list[Node]:
        """Subqueries in ON CONFLICT, RETURNING and REPLACE WHERE."""
        self.filters = []
        self.note_filters(tree, "this", "expression", "source", "partition")
        if not any(found["queries"] or found.get("tests") for found in self.filters):
            return []
        conflict, target = tree.args.get("conflict"), self._target(tree.this)
        own = {"alias": tree.this.find(exp.Table).alias_or_name.lower(), "query": {"table": target}}
        return [
            write(
                target,
                select([own], self._assignments(conflict) if conflict else [], self.filters),
                "name",
            )
        ]

    def _insert(self, tree: exp.Insert) -> Node:
        partition = tree.this.find(exp.Partition) or tree.args.get("partition")
        fixed = [
            part.this.name.lower()
            for part in (partition.expressions if partition else ())
            if isinstance(part, exp.EQ)
        ]
        source = tree.expression or tree.args.get("source")
        query = self.query(source) if source else select([], [])
        if tree.args.get("overwrite") and not partition:
            self.shape.empties.append(self._target(tree.this))
        alias = tree.this.args.get("alias")
        columns = self._columns(tree.this) or [
            self.name(column) for column in (alias.columns if alias else ())
        ]
        return write(
            self._target(tree.this),
            query,
            "name" if tree.args.get("by_name") else "position",
            columns,
            fixed,
        )

    def _inserts(self, tree: exp.MultitableInserts) -> None:
        source = tree.args["source"]
        for branch in tree.expressions:
            insert = branch.find(exp.Insert)
            rows = insert.expression or exp.select("*")
            if isinstance(rows, exp.Values):
                rows = exp.select(*rows.expressions[0].expressions)
            if isinstance(branch, exp.ConditionalInsert) and branch.expression:
                rows = rows.where(branch.expression)
            insert.set(
                "expression",
                rows.from_(source.subquery() if isinstance(source, exp.Select) else source.copy()),
            )
            self.shape.writes.append(self._insert(insert))

    def _update(self, tree: exp.Update | exp.Delete) -> list[Node]:
        self.note_filters(tree, "this", "from_", "using", "expressions", "tables", "joins")
        sources = self.sources(tree)
        sources += [
            source for table in tree.args.get("using") or () for source in self.joined(table)
        ]
        listed = tree.args.get("tables") or []
        first = tree.this or listed[0]
        # T-SQL and MySQL name the target by a table or an alias of the FROM clause.
        own = self._meant(first, sources)
        if own is None:
            sources = [*self.joined(first, is_target=not self.is_cte(first)), *sources]
            own = sources[0]
        targets = [self._meant(table, sources) or own for table in listed] or [own]
        assigned: dict[str, list[Node]] = {}
        for assignment in tree.expressions:
            column = assignment.this.find(exp.Column)
            alias = column.table.lower() if column else ""
            source = next((source for source in sources if alias and source["alias"] == alias), own)
            assigned.setdefault(source["alias"], []).extend(self._assignment(assignment))
        targets = [source for source in sources if source["alias"] in assigned] or targets
        if (
            isinstance(tree, exp.Delete)
            and len(sources) == 1
            and not tree.find(exp.Column, exp.Limit)
        ):
            self.shape.empties.append(self._stored(own, tree))
        if own not in targets and "table" in own["query"]:
            self.read(self.shape.tables[own["query"]["table"]])
        if len(targets) > 1:
            self.shape.reads += [self._stored(target, tree) for target in targets]
        return [
            write(
                self._stored(target, tree),
                select(sources, assigned.get(target["alias"], []), self.filters),
                "name",
            )
            for target in targets
        ]

    def _meant(self, named: exp.Expr, sources: list[Node]) -> Node | None:
        """The source that an UPDATE or a DELETE means by this name: an alias, or a table that is
        there once.
        """
        if not isinstance(named, exp.Table) or named.alias or named.args.get("joins"):
            return None
        mention = self.mention(named)
        fitting = [
            source for source in sources if source["alias"] == named.name.lower() and not named.db
        ]
        if not fitting and self._is_tsql:
            stored = [source for source in sources if "table" in source["query"]]
            fitting = [
                one
                for one in stored
                if self.shape.tables[one["query"]["table"]].parts[-1:] == mention.parts[-1:]
            ]
            fitting = [
                one
                for one in fitting
                if not named.db or self.shape.tables[one["query"]["table"]] == mention
            ]
        if len(fitting) != 1:
            return None
        self._stand_ins.append(named)
        return fitting[0]

    def _stored(self, source: Node, tree: exp.Expr) -> int:
        """The table that changes, also where it is reached through a CTE or a subquery."""
        query = source["query"]
        while "table" not in query:
            if "cte" in query:
                cte = next(
                    cte for cte in tree.find_all(exp.CTE) if cte.alias.lower() == query["cte"]
                )
                return self._target(cte.this.args["from_"].this)
            query = query["from"][0]["query"]
        return int(query["table"])

    def _assignments(self, tree: exp.Expr) -> list[Node]:
        return [found for assignment in tree.expressions for found in self._assignment(assignment)]

    def _assignment(self, assignment: exp.Expr) -> list[Node]:
        target, value = assignment.this, assignment.expression
        if not isinstance(target, exp.Tuple):
            return [self.item(self.name(target.find(exp.Column) or target), value)]
        items = []
        for place, column in enumerate(target.expressions):
            part = value.unnest().copy()
            part.set("expressions", part.expressions[place : place + 1])
            items.append(self.item(self.name(column), part))
        return items

    def _merge(self, tree: exp.Merge) -> list[Node]:
        using = list(self.joined(tree.args["using"]))
        both = [*self.joined(tree.this, is_target=not self.is_cte(tree.this)), *using]
        target, writes = self._stored(both[0], tree), []
        self.note_filters(tree, "this", "using", "whens")
        for when in tree.args["whens"].expressions:
            action = when.args["then"]
            self.note_filters(when, "then")
            self.note_filters(action, "this", "expression", "expressions")
            if isinstance(action, exp.Insert) and action.expression:
                values = [self.projection(value) for value in action.expression.expressions]
                writes.append(
                    write(target, select(using, values), "position", self._columns(action.this))
                )
            elif (
                isinstance(action, exp.Update)
                and action.expressions
                and not action.expressions[0].is_star
            ):
                writes.append(write(target, select(both, self._assignments(action)), "name"))
            elif isinstance(action, exp.Insert | exp.Update):
                writes.append(write(target, select(using, [_ALL]), "name"))
        return [write(target, select(both, [], self.filters), "name"), *writes]

    def _rename(self, tree: exp.Alter) -> None:
        rename = tree.find(exp.AlterRename)
        if rename is None:
            return
        old, new = self.mention(tree.this), self.mention(rename.this)
        if not new.parts[-1].startswith("#"):
            new = Mention((*old.parts[: -len(new.parts)], *new.parts))
        self.shape.writes.append(write(self.place(new), self.read(old), "creating"))
        self.shape.drops.append(self.place(old))
        self._stand_ins.append(rename.this)


def _locations(tree: exp.Create) -> list[Mention]:
    """The files or stages that hold an external table's rows."""
    found = []
    for option in tree.find_all(exp.Property):
        is_named = type(option) is exp.Property and option.name.lower() in _LOCATION_KEYS
        value = (
            option.this
            if isinstance(option, exp.LocationProperty)
            else is_named and option.args.get("value")
        )
        for place in value.find_all(exp.Literal, exp.Var) if value else ():
            if place.name.startswith("@"):
                found.append(Mention(file=place.name.rstrip("/")))
            elif place.name[1:].isdigit():
                found.append(Mention(file=int(place.name[1:])))
    return found
