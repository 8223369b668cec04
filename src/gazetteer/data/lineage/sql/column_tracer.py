"""Follows a program's columns back to their tables, with whatever schemas are known."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from gazetteer.data.lineage.column_plan import (
    TEMPORARY,
    Node,
    Program,
    checksum,
    is_checksum,
    is_copy,
)

#: A table and one of its columns.
Origin: TypeAlias = tuple[str, str]
EVERY = "*"
#: Starts the column of an origin that is only possible. The rest is a name, a name's checksum, or
#: `EVERY` for any.
PERHAPS = "?"
UNNAMED = "_col"
_ROUNDS_OF_RECURSION = 3
# Each `SELECT * FROM a, a` doubles the columns, and no database allows this many.
_MOST_COLUMNS = 100_000


class TracedColumn(NamedTuple):
    """A column or, under the name `EVERY`, all the columns of something whose schema is unknown."""

    name: str | None
    origins: frozenset[Origin] = frozenset()
    without: frozenset[str] = frozenset()
    #: Whether an expression made any of its values, rather than passing them on.
    computed: bool = False

    def called(self, name: str) -> "TracedColumn":
        """One of the columns that `EVERY` stands for."""
        origins = {(table, name if column == EVERY else column) for table, column in self.origins}
        return TracedColumn(name, frozenset(origins), computed=self.computed)

    def joined(self, other: "TracedColumn | None") -> "TracedColumn":
        if other is None:
            return self
        computed = self.computed or other.computed
        return self._replace(origins=self.origins | other.origins, computed=computed)


class TracedTable:
    def __init__(self, fields: Sequence[TracedColumn], table: str | None = None) -> None:
        if len(fields) > _MOST_COLUMNS:
            raise OverflowError
        self.fields, self.table = list(fields), table
        #: Of a temporary table: the columns that were used to fill it, but gave it no values.
        self.filters: frozenset[Origin] = frozenset()
        #: Of a temporary table: the columns that may have given it values.
        self.perhaps: frozenset[Origin] = frozenset()
        self.known = {
            field.name.lower(): field
            for field in reversed(fields)
            if field.name and field.name != EVERY
        }
        self.unknown = [field for field in fields if field.name == EVERY]

    def find(self, name: str) -> TracedColumn | None:
        """None also where the column could come from either of two tables: no answer is better than
        a guess.
        """
        field = self.known and (self.known.get(name.lower()) or self.known.get(checksum(name)))
        if field:
            return field
        possible = [field for field in self.unknown if name.lower() not in field.without]
        return possible[0].called(name) if len(possible) == 1 else None

    def insist(self, name: str) -> TracedColumn | None:
        """For a column that can only be this relation's.

        A stored table may have gained or lost it since.
        """
        return self.find(name) or (
            TracedColumn(name, frozenset({(self.table, name)})) if self.table else None
        )


class _Scope:
    """The names that the expressions of one SELECT can use."""

    def __init__(self, outer: "_Scope | None") -> None:
        self.outer = outer
        self.sources: list[tuple[str, TracedTable]] = []
        self.all = TracedTable([])
        self.aliases: dict[str, TracedColumn] = {}
        #: The columns that USING and NATURAL join on.
        self.keys: list[TracedColumn] = []

    def add(self, source: Node, right: TracedTable) -> None:
        left, using = self.all, source.get("using") or []
        shared = [name for name in left.known if name in right.known] if using is True else using
        keys = []
        for name in shared:
            sides = [
                left.find(name) or TracedColumn(name),
                right.insist(name) or TracedColumn(name),
            ]
            self.keys += [*sides, *([] if left.find(name) else [self.possible(name)])]
            keys.append(
                sides[0].joined(sides[1])
                if source["side"] == "full"
                else sides[source["side"] == "right"]
            )
        self.sources.append((source["alias"], right))
        if not source.get("hidden"):
            fields = left.fields + right.fields
            if source.get("suffixes"):
                both = (left.known.keys() & right.known.keys()) - set(shared)
                first, second = source["suffixes"]
                fields = _suffixed(left, both, first) + _suffixed(right, both, second)
            self.all = TracedTable([*keys, *_without(fields, shared)])

    def possible(self, name: str) -> TracedColumn:
        """For a name that cannot be placed: it is of a table whose schema is unknown, or else of
        one that changed.
        """
        fields = [field for _, relation in self.sources for field in relation.fields]
        unknown = [field for field in fields if field.name == EVERY]
        origins = {(table, PERHAPS + name) for table, _ in _merged(unknown or fields).origins}
        return TracedColumn(name, frozenset(origins)).joined(
            self.outer.possible(name) if self.outer else None
        )

    def _by_checksum(self, word: str) -> TracedColumn | None:
        known = self.aliases | self.all.known
        found = next(
            (field for name, field in known.items() if word in (name, checksum(name))), None
        )
        return found or (self.outer._by_checksum(word) if self.outer else None)

    def find(self, parts: list[str]) -> TracedColumn | None:
        if is_checksum(parts[0]):
            return self._by_checksum(parts[0])
        for alias, relation in self.sources:
            for place, part in enumerate(parts[:-1]):
                if part.lower() == alias:
                    name = parts[place + 1]
                    return _merged(relation.fields) if name == EVERY else relation.insist(name)
        if len(parts) > 1 and self.outer and self.outer.has_alias(parts[-2].lower()):
            return self.outer.find(parts)
        return self._unqualified(parts[0])

    def has_alias(self, name: str) -> bool:
        return any(alias == name for alias, _ in self.sources) or bool(
            self.outer and self.outer.has_alias(name)
        )

    def _unqualified(self, name: str) -> TracedColumn | None:
        lowered = name.lower()
        field = self.all.known.get(lowered) or self.aliases.get(lowered)
        if field:
            return field
        for alias, relation in self.sources:
            if (
                alias == lowered
                and relation.table is None
                and not _has_every_column(_merged(relation.fields))
            ):
                return _merged(relation.fields)  # a whole row, or an element of UNNEST
        if self.all.unknown:
            stored = [field for field in self.all.unknown if _has_every_column(field)]
            return self.all.find(name) or TracedTable(stored).find(name)
        outer_field = self.outer.find([name]) if self.outer else None
        if outer_field:
            return outer_field
        return self.sources[0][1].insist(name) if len(self.sources) == 1 else None


class Written(NamedTuple):
    table: str
    fields: list[TracedColumn]
    creates: bool
    #: Columns that choose, group or sort the rows, or that the statement names without passing them
    #: on.
    filters: frozenset[Origin]
    #: Tables of which any column may give values.
    opaque: frozenset[Origin]
    #: Whether the fields have the query's names, for want of the table's.
    is_guess: bool


def trace(program: Program, schema_of: Callable[[str], Sequence[str] | None]) -> Iterator[Written]:
    """The columns that a program writes to lasting tables, with their origins in lasting tables."""
    temporary: dict[str, TracedTable] = {}

    def relation_of(table: str) -> TracedTable:
        if not table or table.startswith(TEMPORARY):
            return temporary.get(table) or TracedTable([TracedColumn(EVERY)])
        return TracedTable(
            [
                TracedColumn(name, frozenset({(table, name)}))
                for name in schema_of(table) or [EVERY]
            ],
            table,
        )

    for statement in program:
        tables: list[str] = statement["tables"]
        for write in statement["writes"]:
            table, creates = tables[write["table"]], write["by"] == "creating"
            tracer = _Tracer([relation_of(name) for name in tables])
            target = tracer.tables[write["table"]]
            rows, opaque = tracer.rows(write)
            fields = _assigned(write, rows, target)
            filters = frozenset(tracer.filters | (tracer.named - _merged(fields).origins))
            filters |= opaque
            opaque |= tracer.perhaps
            if table.startswith(TEMPORARY):
                before = None if creates else temporary.get(table)
                temporary[table] = (
                    _united(before, TracedTable(fields), True) if before else TracedTable(fields)
                )
                temporary[table].perhaps = frozenset(tracer.perhaps)
                temporary[table].filters = filters | before.filters if before else filters
            elif table:
                named = [_without_checksum(field, place) for place, field in enumerate(fields)]
                is_guess = (
                    write["by"] == "position" and not write["columns"] and bool(target.unknown)
                )
                yield Written(table, named, creates, filters, opaque, is_guess)


def _without_checksum(field: TracedColumn, place: int) -> TracedColumn:
    return field._replace(name=f"{UNNAMED}{place}") if is_checksum(field.name or "") else field


def _assigned(write: Node, rows: TracedTable, target: TracedTable) -> list[TracedColumn]:
    """The written columns, under the target's names."""
    names = write["columns"]
    if write["by"] == "position" and not names and not target.unknown:
        names = [
            field.name for field in target.fields if (field.name or "").lower() not in write["skip"]
        ]
    if names and (write["columns"] or rows.unknown or len(rows.fields) <= len(names)):
        fields = _renamed(rows, names).fields[: len(names)]
    else:
        fields = rows.fields
    spelled = {name: field.name for name, field in target.known.items()}
    fields = [
        field._replace(name=spelled.get((field.name or "").lower(), field.name)) for field in fields
    ]
    # An expression without a name is known by its place.
    return [
        field._replace(name=field.name or f"{UNNAMED}{place}") for place, field in enumerate(fields)
    ]


class _Tracer:
    def __init__(self, tables: list[TracedTable]) -> None:
        self.tables = tables
        self.filters: set[Origin] = set()
        self.perhaps: set[Origin] = set()
        #: Every column that an expression names.
        self.named: set[Origin] = set()

    def rows(self, write: Node) -> tuple[TracedTable, frozenset[Origin]]:
        """What is written, and the origins of which nothing is known but that they may be used."""
        opaque = [self.tables[place] for place in write.get("opaque", ())]
        try:
            rows = self.query(write["query"], {}, None)
        except (OverflowError, RecursionError):
            rows, opaque = TracedTable([]), self.tables
        if write.get("filters_unknown"):
            self.filters |= _any_column(self.tables)
        return rows, _any_column(opaque)

    def query(self, node: Node, ctes: dict[str, TracedTable], outer: _Scope | None) -> TracedTable:
        match node:
            case {"table": int(place)}:
                self.filters |= self.tables[place].filters
                self.perhaps |= self.tables[place].perhaps
                return self.tables[place]
            case {"cte": str(name)}:
                return ctes.get(name) or TracedTable([])
            case {"with": definitions}:
                ctes = dict(ctes)
                for name, query, recursive in definitions:
                    for _ in range(_ROUNDS_OF_RECURSION if recursive else 1):
                        ctes[name] = self.query(query, ctes, outer)
                return self.query(node["in"], ctes, outer)
            case {"union": [first, *others]}:
                rows = self.query(first, ctes, outer)
                for other in others:
                    rows = _united(rows, self.query(other, ctes, outer), node["by_name"])
                return rows
            case {"named": names}:
                return _renamed(self.query(node["of"], ctes, outer), names)
            case {"empty": query}:
                rows = (self if node.get("filters") else _Tracer(self.tables)).query(
                    query, ctes, outer
                )
                self.filters |= _merged(rows.fields).origins if node.get("filters") else set()
                return TracedTable([TracedColumn(field.name) for field in rows.fields])
            case {"function": item}:
                return TracedTable(
                    [self.item(item, ctes, outer or _Scope(None))._replace(name=EVERY)]
                )
        return self.select(node, ctes, outer)

    def select(self, node: Node, ctes: dict[str, TracedTable], outer: _Scope | None) -> TracedTable:
        scope, fields = _Scope(outer), []
        for source in node["from"]:
            scope.add(source, self.query(source["query"], ctes, scope))
        for item in node["select"]:
            if "star" in item:
                fields += self.star(item, ctes, scope)
            else:
                fields.append(self.item(item, ctes, scope))
                if item["name"] and [item["name"]] not in [parts[-1:] for parts in item["columns"]]:
                    scope.aliases[item["name"].lower()] = fields[-1]
        for parts in node.get("perhaps", ()):
            origins = (scope.find(parts) or scope.possible(parts[-1])).origins
            self.perhaps |= {(one, PERHAPS + name.removeprefix(PERHAPS)) for one, name in origins}
        filters = [self.item(item, ctes, scope) for item in node.get("where", ())]
        self.filters |= _merged(filters + scope.keys).origins
        return TracedTable(fields)

    def star(self, star: Node, ctes: dict[str, TracedTable], scope: _Scope) -> list[TracedColumn]:
        rows = (
            dict(scope.sources).get(star["star"], TracedTable([TracedColumn(EVERY)]))
            if star["star"]
            else scope.all
        )
        changed = {
            item["name"].lower(): self.item(item, ctes, scope) for item in star.get("replace", ())
        }
        changed |= {
            old: (rows.find(old) or TracedColumn(new))._replace(name=new)
            for old, new in star.get("rename", {}).items()
        }
        added = [name for name in changed if name not in rows.known]
        kept = _without(rows.fields, [*star.get("except", ()), *added])
        return [changed.get((field.name or "").lower(), field) for field in kept] + [
            changed[name] for name in added
        ]

    def item(self, item: Node, ctes: dict[str, TracedTable], scope: _Scope) -> TracedColumn:
        used = [scope.find(parts) or scope.possible(parts[-1]) for parts in item["columns"]]
        for field in used:
            self.named |= field.origins
        # A quoted word is a name once a schema has shown it to be one.
        name = used[0].name if used and is_checksum(item["name"] or "") else item["name"]
        used += [
            field for query in item["queries"] for field in self.query(query, ctes, scope).fields
        ]
        for query in item.get("tests", ()):
            self.query(query, ctes, scope)
        merged = _merged(used)
        # A dotted name may reach into a struct, whose field is no copy of the whole.
        is_whole = is_copy(item) and _names_all_of(item, used)
        return TracedColumn(name, merged.origins, computed=merged.computed or not is_whole)


def _names_all_of(item: Node, used: Sequence[TracedColumn]) -> bool:
    return all(
        len(parts) == 1 or parts[-1].lower() == (field.name or "").lower()
        for parts, field in zip(item["columns"], used, strict=False)
    )


def _any_column(relations: Sequence[TracedTable]) -> frozenset[Origin]:
    used = {
        origin
        for relation in relations
        for origin in _merged(relation.fields).origins | relation.filters
    }
    return frozenset((table, PERHAPS + EVERY) for table, _ in used)


def _merged(fields: Sequence[TracedColumn]) -> TracedColumn:
    origins: set[Origin] = set()
    computed = False
    for field in fields:
        origins |= field.origins
        computed = computed or field.computed
    return TracedColumn(None, frozenset(origins), computed=computed)


def _without(fields: Sequence[TracedColumn], names: Sequence[str]) -> list[TracedColumn]:
    if not names:
        return list(fields)
    kept = [field for field in fields if (field.name or "").lower() not in names]
    return [
        field._replace(without=field.without | set(names)) if field.name == EVERY else field
        for field in kept
    ]


def _suffixed(rows: TracedTable, names: set[str], suffix: str) -> list[TracedColumn]:
    return [
        field._replace(name=f"{field.name}{suffix}")
        if (field.name or "").lower() in names
        else field
        for field in rows.fields
    ]


def _renamed(rows: TracedTable, names: Sequence[str]) -> TracedTable:
    """By position up to the first run of unknown columns, and from there by name, as a `*` is
    nearly always meant.
    """
    fields: list[TracedColumn] = []
    for place, field in enumerate(rows.fields):
        if field.name == EVERY and place < len(names):
            return TracedTable(
                fields
                + [
                    (rows.find(name) or TracedColumn(name))._replace(name=name)
                    for name in names[place:]
                ]
            )
        fields.append(field._replace(name=names[place]) if place < len(names) else field)
    return TracedTable(fields)


def _has_every_column(field: TracedColumn) -> bool:
    return any(column == EVERY for _, column in field.origins)


def _united(left: TracedTable, right: TracedTable, by_name: bool) -> TracedTable:
    left_stars = [field.name == EVERY for field in left.fields]
    right_stars = [field.name == EVERY for field in right.fields]
    if not by_name and left_stars == right_stars:
        return TracedTable(
            [mine.joined(theirs) for mine, theirs in zip(left.fields, right.fields, strict=True)]
        )
    rest = _merged(right.unknown)
    fields = [
        field.joined(rest if field.name == EVERY else right.find(field.name or ""))
        for field in left.fields
    ]
    if by_name or left.unknown:
        fields += [
            field.joined(left.find(name))
            for name, field in reversed(right.known.items())
            if name not in left.known
        ]
    return TracedTable(fields + (right.unknown if by_name and not left.unknown else []))
