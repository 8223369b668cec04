"""Turns sqlglot's tree of a query into a plan, and notes the tables and files that it reads."""

import re
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from gazetteer.data.lineage.column_plan import (
    BUILT_AT_RUN_TIME,
    Mention,
    Node,
    Shape,
    item,
    marked,
    select,
)
from gazetteer.data.lineage.sql.statement_rewrites import FILE_TABLE

# Not `postgres_scan` and its like, whose first argument may hold a password.
_FILE_FUNCTION = re.compile(
    r"read_?(?:parquet|csv|json|ndjson|xlsx|avro|arrow|text|blob|files)\w*|(?:parquet|delta"
    r"|iceberg)_scan|st_read"
    r"|s3|file"
)
_OUTSIDE_FUNCTION = re.compile(
    r"open(?:query|rowset|datasource)|dblink|external_?query|result_scan|query(?:_table)?"
    r"|\w+_(?:scan|query)"
)
_FILE_FORMATS = {"parquet", "csv", "json", "orc", "avro", "delta", "text"}
_NUMBERED = re.compile(rf"(?:\?|{FILE_TABLE})(\d+)")
_UPPER_CASE_DIALECTS = {"snowflake", "oracle"}
_NOTHING = select([], [])
_NOT_ENTERED = (exp.Column, exp.Query)


class Queries:
    def __init__(self, shape: Shape, dialect: str) -> None:
        self.shape = shape
        self._folds_up = dialect in _UPPER_CASE_DIALECTS
        self._ctes: list[str] = []
        self._is_tsql = dialect in ("tsql", "fabric")
        #: The items that choose the rows of the SELECT, UPDATE or MERGE that is being planned.
        self.filters: list[Node] = []
        #: The nodes that have been noted as read, by `id`. Holding them keeps their ids apart.
        self.read_tables: dict[int, exp.Table] = {}

    def name(self, identifier: Any) -> str:
        """As written, in lower case unless quoted."""
        if not isinstance(identifier, exp.Identifier) and isinstance(
            identifier.this, exp.Identifier
        ):
            identifier = identifier.this
        text: str = identifier.name
        return (
            text
            if identifier.args.get("quoted") and not (self._folds_up and text.isupper())
            else text.lower()
        )

    def place(self, mention: Mention) -> int:
        if mention not in self.shape.tables:
            self.shape.tables.append(mention)
        return self.shape.tables.index(mention)

    def mention(self, table: exp.Table) -> Mention:
        name, written = table.name, table.parts
        numbered = _NUMBERED.fullmatch(name)
        if numbered:
            return Mention(file=int(numbered[1]))
        if isinstance(table.this, exp.Parameter) and not table.db:
            return Mention((f"#@{name.lower()}",))
        is_built = any(isinstance(part, exp.Parameter) for part in written)
        if is_built or isinstance(table.this, exp.DynamicIdentifier | exp.Placeholder):
            self.shape.error = BUILT_AT_RUN_TIME
            return Mention(("#unknown",))
        if name.startswith("@") and isinstance(table.this, exp.Var):
            return Mention(file=name)
        if "/" in name and (not table.db or table.db.lower() in _FILE_FORMATS):
            return Mention(file=name)
        parts = [self.name(part) for part in written]
        if table.this.args.get("temporary") or table.this.args.get("global_"):
            parts = [f"#{parts[-1]}"]
        return Mention(tuple(parts))

    def read(self, mention: Mention) -> Node:
        place = self.place(mention)
        if place not in self.shape.reads:
            self.shape.reads.append(place)
        return {"table": place}

    def query(self, node: Any) -> Node:
        outer = len(self._ctes)
        ctes = self.enter(node)
        body = self._body(node)
        del self._ctes[outer:]
        return {"with": ctes, "in": body} if ctes else body

    def enter(self, node: exp.Expr) -> list[Any]:
        """Plan the node's WITH clause, and bring its names into scope."""
        clause, ctes = node.args.get("with_"), []
        for cte in clause.expressions if clause else ():
            name = cte.alias.lower()
            # Only some dialects need the word RECURSIVE; elsewhere a union that names itself is.
            recursive = isinstance(cte.this, exp.Union) and any(
                not table.db and table.name.lower() == name
                for table in (
                    cte.this if clause and clause.recursive else cte.this.expression
                ).find_all(exp.Table)
            )
            self._ctes += [name] * recursive
            ctes.append([name, self._named(cte, self.query(cte.this)), recursive])
            self._ctes.append(name)
        return ctes

    def _body(self, node: Any) -> Node:
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node)
        if isinstance(node, exp.Select):
            outer, self.filters = self.filters, []
            self.note_filters(node, "expressions", "from_", "joins", "laterals", "into")
            planned = select(
                self.sources(node),
                [self.projection(column) for column in node.expressions],
                self.filters,
            )
            self.filters = outer
            return planned
        if isinstance(node, exp.Values):
            first, *others = node.expressions
            rows = [first, *(row for row in others if row.find(exp.Query, exp.Column))]
            return {"union": [self._row(row) for row in rows], "by_name": False}
        if isinstance(node, exp.TableFromRows) and not isinstance(
            node.this, exp.Func | exp.Query | exp.Dot
        ):
            self.shape.error = BUILT_AT_RUN_TIME
        if isinstance(node, exp.Table):
            return self._table(node)
        if isinstance(node, exp.Subquery | exp.Paren) or isinstance(node.this, exp.Subquery):
            return self.query(node.this)
        if isinstance(node, exp.Insert | exp.Update | exp.Delete):
            return self._returned(node)
        return {"function": self.item(None, node)}

    def _row(self, row: exp.Expr) -> Node:
        return select([], [self.item(None, value) for value in (row.expressions or [row])])

    def _set_operation(self, node: exp.SetOperation) -> Node:
        branches, left = [], node
        while True:  # A loop, since generated SQL joins thousands of branches.
            right = self.query(left.expression)
            branches.append(
                {"empty": right, "filters": True} if isinstance(left, exp.Except) else right
            )
            if not isinstance(left.this, exp.SetOperation) or left.this.args.get("with_"):
                return {
                    "union": [self.query(left.this), *branches[::-1]],
                    "by_name": bool(node.args.get("by_name")),
                }
            left = left.this

    def _returned(self, change: exp.Expr) -> Node:
        table, returning = change.this.find(exp.Table), change.args.get("returning")
        if not returning:
            return _NOTHING
        source = {"alias": table.alias_or_name.lower(), "query": self._table(table)}
        return select([source], [self.projection(column) for column in returning.expressions])

    def is_cte(self, table: exp.Expr) -> bool:
        return isinstance(table, exp.Table) and not table.db and table.name.lower() in self._ctes

    def _table(self, table: exp.Table) -> Node:
        function = table.this
        if not isinstance(function, exp.Func) or isinstance(function, exp.DynamicIdentifier):
            is_trigger_rows = (
                self._is_tsql and not table.db and table.name.lower() in ("inserted", "deleted")
            )
            if is_trigger_rows or (
                table.name in ("", "?") and not isinstance(function, exp.DynamicIdentifier)
            ):
                return _NOTHING
            if self.is_cte(table):
                return {"cte": table.name.lower()}
            self.read_tables[id(table)] = table
            return self.read(self.mention(table))
        called = function.name if isinstance(function, exp.Anonymous) else function.key
        first = next((argument for argument in function.iter_expressions()), None)
        if first is None or not _FILE_FUNCTION.fullmatch(called.lower()):
            if _OUTSIDE_FUNCTION.fullmatch(called.lower()):
                self.shape.error = f"It reads through {called.lower()}(), which hides the tables."
            return {"function": self.item(None, function)}
        paths = [
            _NUMBERED.fullmatch(path.name)
            for path in (first.expressions or [first])
            if path.is_string
        ]
        files = [self.read(Mention(file=int(path[1]))) for path in paths if path]
        if not files:
            self.shape.error = BUILT_AT_RUN_TIME
        return {"union": files, "by_name": True} if files else {"function": item(None)}

    def _named(self, node: exp.Expr, query: Node) -> Node:
        alias = node.args.get("alias")
        columns = (
            [self.name(column) for column in alias.columns]
            if isinstance(alias, exp.TableAlias)
            else []
        )
        return {"named": columns, "of": query} if columns else query

    def sources(self, node: exp.Expr) -> list[Node]:
        """What a SELECT or an UPDATE takes its rows from."""
        clause = node.args.get("from_")
        found = list(self.joined(clause.this)) if clause else []
        found += self._joins(node)
        return found + [
            source for lateral in node.args.get("laterals") or () for source in self.joined(lateral)
        ]

    def joined(self, node: exp.Expr, *, is_target: bool = False) -> Iterator[Node]:
        """One thing in a FROM clause, and all that is joined to it.

        A statement's target is not one of its reads.
        """
        if (
            isinstance(node, exp.Subquery)
            and not node.alias
            and not isinstance(node.unnest(), exp.Select | exp.Union)
        ):
            yield from self.joined(node.this)
        else:
            if is_target and isinstance(node, exp.Table):
                query = {"table": self.place(self.mention(node))}
            else:
                query = self._named(node, self.query(node))
            alias = node.alias or (node.name if isinstance(node, exp.Table) else "")
            for pivot in node.args.get("pivots") or ():
                query = self._pivoted(pivot, {"alias": alias.lower(), "query": query})
                alias = pivot.alias or alias
            yield {"alias": alias.lower(), "query": query}
        if not isinstance(node, exp.Select):
            yield from self._joins(node)

    def _joins(self, node: exp.Expr) -> Iterator[Node]:
        for join in node.args.get("joins") or ():
            self.note_filters(join, "this", "using")
            first, *rest = self.joined(join.this)
            using = join.method == "NATURAL" or [
                column.name.lower() for column in join.args.get("using") or ()
            ]
            if join.kind in ("SEMI", "ANTI"):
                first["hidden"] = True
            yield first | ({"using": using, "side": join.side.lower()} if using else {})
            yield from rest

    def _pivoted(self, pivot: exp.Pivot, source: Node) -> Node:
        """A pivot's new columns are named after literals, so they are known only by an alias."""
        if pivot.unpivot:
            spent = exp.Tuple(
                expressions=[value.copy() for field in pivot.fields for value in field.expressions]
            )
            values = [
                self.name(name)
                for value in pivot.expressions
                for name in value.find_all(exp.Identifier)
            ]
            made = [item(self.name(field.this)) for field in pivot.fields] + [
                self.item(v, spent) for v in values
            ]
        else:
            spent = exp.Tuple(
                expressions=[part.copy() for part in (*pivot.expressions, *pivot.fields)]
            )
            made = [
                self.item(self.name(c.args["alias"]) if c.alias else None, spent)
                for f in pivot.fields
                for c in f.expressions
            ]
        rest = {
            "star": "",
            "except": [column.name.lower() for column in spent.find_all(exp.Column)],
        }
        return self._named(pivot, select([source], [rest, *made]))

    def note_filters(self, node: exp.Expr, *planned: str) -> None:
        """Every other part of the node chooses, groups or sorts rows."""
        for child in node.iter_expressions():
            if child.arg_key not in (*planned, "with_"):
                self.filters.append(self.item(None, child))

    def projection(self, node: exp.Expr) -> Node:
        star = node.this if isinstance(node, exp.Column) else node
        if isinstance(star, exp.Star):
            return {
                "star": node.table.lower() if isinstance(node, exp.Column) else "",
                "except": [column.name.lower() for column in star.args.get("except_") or ()],
                "replace": [self.projection(column) for column in star.args.get("replace") or ()],
                "rename": {
                    c.this.name.lower(): self.name(c.args["alias"])
                    for c in star.args.get("rename") or ()
                },
            }
        if isinstance(node, exp.Alias):
            # An alias that was written as a string is masked like any other.
            return self.item(
                None
                if node.alias.startswith(("?", "__quoted_"))
                else self.name(node.args["alias"]),
                node.this,
            )
        named = node
        while isinstance(named, exp.Cast | exp.Paren):
            named = named.this
        return self.item(self.name(named) if isinstance(named, exp.Column) else None, node)

    def item(self, name: str | None, value: exp.Expr) -> Node:
        found = item(name)
        for node in value.dfs(prune=lambda inner: isinstance(inner, _NOT_ENTERED)):
            if isinstance(node, exp.Column) and node.name.lower() != "default" and node.parts:
                found["columns"].append([self.name(part) for part in node.parts])
            elif isinstance(node, exp.Query):
                query = self.query(node)
                found.setdefault(
                    "tests" if isinstance(node.parent, exp.Exists) else "queries", []
                ).append(query)
            elif isinstance(node, exp.Table) and isinstance(node.parent, exp.TableArgument):
                found["queries"].append(self._table(node))
        while isinstance(value, exp.Cast | exp.Paren):
            value = value.this
        return marked(found, copies=isinstance(value, exp.Column))
