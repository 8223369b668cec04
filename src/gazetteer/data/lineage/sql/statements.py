"""Parses shapes of statements. This runs in the sandbox."""

import logging
import re
from typing import Any

import sqlglot
from sqlglot import exp

from gazetteer.data.lineage.sql.plan import Mention, Node, Shape, item, select, write
from gazetteer.data.lineage.sql.queries import Queries
from gazetteer.data.lineage.sql.rewrites import FILE_TABLE, plain

_LONGEST_KEPT_SQL = 20_000
_ALL = {"star": ""}


class _NotUnderstoodError(Exception):
    pass


def parse_shapes(shapes: list[tuple[str, tuple[str, ...]]]) -> list[list[Shape]]:
    """For each masked statement and its possible dialects: what it does, in one step or, as with a swap, several."""
    # sqlglot's warnings quote the statement.
    logging.getLogger("sqlglot").disabled = True
    return [_parse(text, dialects) for text, dialects in shapes]


def _parse(text: str, dialects: tuple[str, ...]) -> list[Shape]:
    rewritten = plain(text)
    if rewritten is None:
        return []
    for dialect in dialects:
        try:
            trees = [tree for tree in sqlglot.parse(rewritten, read=dialect) if tree]
            return [_shape(step, dialect, is_guess=len(dialects) > 1) for tree in trees for step in _steps(tree)]
        except RecursionError:
            return [Shape(error="The statement is nested too deeply.")]
        except Exception:  # Odd input raises all kinds in sqlglot, and their messages quote it.
            continue
    tried = f"as {dialects[0]} SQL" if len(dialects) == 1 else "in any likely dialect (--dialect names one)"
    return [Shape(error=f"The statement cannot be parsed {tried}.")]


def _steps(tree: Any) -> list[exp.Expr]:
    """A swap is three renames."""
    swap = tree.find(exp.SwapTable) if isinstance(tree, exp.Alter) else None
    if swap is None:
        return [tree]
    spare = exp.table_("#swapped")
    moves = [(tree.this, spare), (swap.this, tree.this), (spare, swap.this)]
    return [exp.Alter(this=old.copy(), kind="TABLE", actions=[exp.AlterRename(this=new.copy())]) for old, new in moves]


def _shape(tree: exp.Expr, dialect: str, *, is_guess: bool) -> Shape:
    shape = Shape()
    _Statement(shape, dialect).plan(tree)
    sql = _without_literals(tree, dialect, is_guess)[:_LONGEST_KEPT_SQL]
    sql = re.sub(rf"(?s)^CREATE TABLE {FILE_TABLE}\d+ AS\s(.*)", r"COPY (\1) TO ?", sql)
    shape.sql = re.sub(rf"{FILE_TABLE}\d+", "?", sql)
    return shape


def _without_literals(tree: exp.Expr, dialect: str, is_guess: bool) -> str:
    for node in list(tree.find_all(exp.Literal, exp.Column)):
        # In a dialect that was only guessed, "text" may be a string.
        if not isinstance(node, exp.Column) or (is_guess and not node.table and node.this.args.get("quoted")):
            node.replace(exp.Placeholder())
    try:
        return tree.sql(pretty=True, copy=False, comments=False, dialect="bigquery" if dialect == "bigquery" else None)
    except Exception:  # The text is only for show.
        return ""


class _Statement(Queries):
    def plan(self, tree: exp.Expr) -> None:
        if isinstance(tree, exp.Query):
            self._select(tree)
        elif isinstance(tree, exp.MultitableInserts):
            self._inserts(tree)
        elif isinstance(tree, exp.Drop):
            self.shape.drops += [self._target(table) for table in tree.args.get("tables") or [tree.this]]
        elif isinstance(tree, exp.TruncateTable):
            self.shape.writes += [write(self._target(table), select([], []), "name") for table in tree.expressions]
        elif isinstance(tree, exp.Alter):
            self._rename(tree)
        else:
            ctes = self.enter(tree)
            self.shape.writes += self._change(tree)
            for written in self.shape.writes if ctes else ():
                written["query"] = {"with": ctes, "in": written["query"]}
        for cte in tree.ctes if isinstance(tree, exp.Query) else ():
            if isinstance(cte.this, exp.Insert | exp.Update | exp.Delete):
                self._change_within(tree, cte)

    def _change_within(self, tree: exp.Expr, cte: exp.CTE) -> None:
        """`WITH moved AS (INSERT ...) SELECT ...`"""
        ctes = self.enter(tree)
        for written in self._change(cte.this):
            self.shape.writes.append(written | {"query": {"with": ctes[: cte.index], "in": written["query"]}})

    def _change(self, tree: exp.Expr) -> list[Node]:
        if isinstance(tree, exp.Create):
            return [self._create(tree)]
        if isinstance(tree, exp.Insert):
            return [self._insert(tree)]
        if isinstance(tree, exp.Update | exp.Delete):
            return [self._update(tree)]
        if isinstance(tree, exp.Merge):
            return self._merge(tree)
        raise _NotUnderstoodError

    def _target(self, node: exp.Expr) -> int:
        return self.place(self.mention(node.this if isinstance(node, exp.Schema) else node))  # type: ignore[arg-type]

    def _columns(self, node: exp.Expr | None) -> list[str]:
        listed = node.expressions if isinstance(node, exp.Schema | exp.Tuple) else ()
        return [self.name(c) for c in listed if isinstance(c, exp.Identifier | exp.ColumnDef | exp.Column)]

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
        like, clone, location = tree.find(exp.LikeProperty), tree.find(exp.Clone), tree.find(exp.LocationProperty)
        if tree.find(exp.TemporaryProperty):
            self.shape.temporary.append(target)
        if source := tree.expression or (clone and clone.this):
            return write(target, {"named": columns, "of": self.query(source)}, "creating")
        if like:
            return write(target, {"empty": {"table": self._target(like.this)}}, "creating")
        partitions = tree.find(exp.PartitionedByProperty)
        columns += [name for name in self._columns(partitions and partitions.this) if name not in columns]
        if location and location.name[1:].isdigit():
            file = {"alias": "file", "query": self.read(Mention(file=int(location.name[1:])))}
            items = [item(name, [["file", name]]) for name in columns]
            return write(target, select([file], items or [_ALL]), "creating")
        return write(target, select([], [item(name) for name in columns]), "creating")

    def _insert(self, tree: exp.Insert) -> Node:
        partition = tree.this.find(exp.Partition) or tree.args.get("partition")
        fixed = [
            part.this.name.lower() for part in (partition.expressions if partition else ()) if isinstance(part, exp.EQ)
        ]
        source = tree.expression or tree.args.get("source")
        query = self.query(source) if source else select([], [])
        alias = tree.this.args.get("alias")
        columns = self._columns(tree.this) or [self.name(column) for column in (alias.columns if alias else ())]
        return write(self._target(tree.this), query, "name" if tree.args.get("by_name") else "position", columns, fixed)

    def _inserts(self, tree: exp.MultitableInserts) -> None:
        source = tree.args["source"]
        for branch in tree.expressions:
            insert = branch.find(exp.Insert)
            rows = insert.expression or exp.select("*")
            if isinstance(rows, exp.Values):
                rows = exp.select(*rows.expressions[0].expressions)
            insert.set("expression", rows.from_(source.subquery() if isinstance(source, exp.Select) else source.copy()))
            self.shape.writes.append(self._insert(insert))

    def _update(self, tree: exp.Update | exp.Delete) -> Node:
        self.note_filters(tree, "this", "from_", "using", "expressions", "tables")
        sources = self.sources(tree)
        sources += [source for table in tree.args.get("using") or () for source in self.joined(table)]
        named = (tree.args.get("tables") or [tree.this])[0]
        # T-SQL names its target by an alias of the FROM clause.
        if named.db or all(source["alias"] != named.name.lower() for source in sources):
            sources = [*self.joined(tree.this, is_target=True), *sources]
        assigned = next((a.this.table for a in tree.expressions if isinstance(a.this, exp.Column)), "")
        wanted = (assigned or named.alias_or_name).lower()
        target = next((source for source in sources if source["alias"] == wanted), sources[0])
        return write(target["query"]["table"], select(sources, self._assignments(tree)), "name")

    def _assignments(self, tree: exp.Expr) -> list[Node]:
        items = []
        for assignment in tree.expressions:
            target, value = assignment.this, assignment.expression
            if not isinstance(target, exp.Tuple):
                items.append(self.item(self.name(target), value))
                continue
            for place, column in enumerate(target.expressions):
                part = value.unnest().copy()
                part.set("expressions", part.expressions[place : place + 1])
                items.append(self.item(self.name(column), part))
        return items

    def _merge(self, tree: exp.Merge) -> list[Node]:
        target, using = self._target(tree.this), list(self.joined(tree.args["using"]))
        both = [*self.joined(tree.this, is_target=True), *using]
        writes = [write(target, select([], []), "name")]
        for when in tree.args["whens"].expressions:
            action = when.args["then"]
            if isinstance(action, exp.Insert) and action.expression:
                values = [self.projection(value) for value in action.expression.expressions]
                writes.append(write(target, select(using, values), "position", self._columns(action.this)))
            elif isinstance(action, exp.Update) and action.expressions and not action.expressions[0].is_star:
                writes.append(write(target, select(both, self._assignments(action)), "name"))
            elif isinstance(action, exp.Insert | exp.Update):
                writes.append(write(target, select(using, [_ALL]), "name"))
        return writes

    def _rename(self, tree: exp.Alter) -> None:
        rename = tree.find(exp.AlterRename)
        if rename is None:
            return
        old, new = self.mention(tree.this), self.mention(rename.this)
        if not new.parts[-1].startswith("#"):
            new = Mention((*old.parts[: -len(new.parts)], *new.parts))
        self.shape.writes.append(write(self.place(new), self.read(old), "creating"))
        self.shape.drops.append(self.place(old))
