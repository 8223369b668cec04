"""Seeded statements of which no two have the same shape, as analysts and their tools write them."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

_SCHEMAS = ["raw", "staging", "core", "finance", "marketing"]
_SUBJECTS = [
    *("orders", "customers", "payments", "sessions", "products", "invoices", "shipments"),
    *("refunds", "accounts", "events", "tickets", "campaigns", "suppliers", "stores", "plans"),
]
_COLUMNS = [
    *("account_id", "customer_id", "order_id", "product_id", "region", "country", "status"),
    *("channel", "currency", "amount", "quantity", "price", "discount", "tax", "score"),
    *("created_at", "updated_at", "closed_at", "name", "email", "category", "source", "kind"),
    *("weight", "cost"),
]
_VALUES = [
    "coalesce({a}, {b})",
    "{a} * {b}",
    "lower(trim({a}))",
    "{a}::numeric / nullif({b}, 0)",
    "date_trunc('month', {a})",
    "CASE WHEN {a} > {n} THEN {b} ELSE 0 END",
    "round({a} - {b}, 2)",
    "row_number() OVER (PARTITION BY {a} ORDER BY {b} DESC)",
]
_AGGREGATES = ["sum({a})", "count(*)", "count(DISTINCT {a})", "avg({a})", "max({a})"]
_CONDITIONS = [
    "{a} = {n}",
    "{a} = 'v{n}'",
    "{a} >= '2026-01-01'",
    "{a} IS NOT NULL",
    "{a} IN ({n}, 7, 12)",
    "{a} BETWEEN 1 AND {n}",
    "{a} LIKE 'x{n}%'",
    "({a} <> {b} OR {b} IS NULL)",
    "{a} > now() - interval '{n} days'",
]


@dataclass
class _Table:
    name: str
    columns: list[str]


@dataclass
class _Query:
    sql: str
    columns: list[str]


class _Writer:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.sources = [self._table(schema, n) for schema in _SCHEMAS for n in range(60)]
        self.targets = [self._table("mart", n) for n in range(200)]

    def statement(self) -> str:
        """Four in five only read."""
        kinds = [self._read, self._insert, self._create, self._update, self._delete, self._merge]
        return self.chance.choices(kinds, [80, 7, 3, 5, 3, 2])[0]()

    def _table(self, schema: str, number: int) -> _Table:
        name = f"{schema}.{_SUBJECTS[number % len(_SUBJECTS)]}_{number}"
        return _Table(name, ["id", *self.chance.sample(_COLUMNS, 11)])

    def _fill(self, templates: list[str], columns: list[str]) -> str:
        a, b = self.chance.choices(columns, k=2)
        return self.chance.choice(templates).format(a=a, b=b, n=self.chance.randrange(999))

    def _where(self, columns: list[str]) -> str:
        conditions = [self._fill(_CONDITIONS, columns) for _ in range(self.chance.randint(1, 3))]
        if self.chance.random() < 0.1:
            other = self.chance.choice(self.sources)
            inner = f"SELECT id FROM {other.name} WHERE {self._fill(_CONDITIONS, other.columns)}"
            conditions.append(f"{columns[0]} IN ({inner})")
        return " WHERE " + " AND ".join(conditions)

    def _select(self, first: _Table) -> _Query:
        chance = self.chance
        joined = chance.sample(self.sources, chance.choices([0, 1, 2, 3], [50, 30, 15, 5])[0])
        source, columns = first.name, first.columns
        if joined:
            source, columns = f"{source} a", [f"a.{column}" for column in columns]
        for alias, table in zip("bcd", joined, strict=False):
            join = chance.choice(["JOIN", "LEFT JOIN"])
            source += f" {join} {table.name} {alias} ON {alias}.id = {chance.choice(columns)}"
            columns = columns + [f"{alias}.{column}" for column in table.columns]
        picked = chance.choices(columns, k=chance.randint(1, 6))
        items = {column.rpartition(".")[2]: column for column in picked}
        is_grouped = chance.random() < 0.3
        grouping = f" GROUP BY {', '.join(items.values())}" if is_grouped else ""
        for number in range(chance.randint(is_grouped, 2)):
            value = self._fill(_AGGREGATES if is_grouped else _VALUES, columns)
            name = f"{chance.choice(_COLUMNS)}_{number}"
            items[name] = f"{value} AS {name}"
        sql = f"SELECT {', '.join(items.values())} FROM {source}{self._where(columns)}{grouping}"
        return _Query(sql, list(items))

    def _query(self) -> _Query:
        inner, draw = self._select(self.chance.choice(self.sources)), self.chance.random()
        if draw < 0.1:
            outer = self._select(_Table("recent", inner.columns))
            return _Query(f"WITH recent AS ({inner.sql}) {outer.sql}", outer.columns)
        if draw < 0.15:
            sql = f"SELECT * FROM ({inner.sql}) s{self._where(inner.columns)}"
            return _Query(sql, inner.columns)
        if draw < 0.18:
            other = self.chance.choice(self.sources)
            columns = ", ".join(other.columns[: len(inner.columns)])
            return _Query(
                f"{inner.sql} UNION ALL SELECT {columns} FROM {other.name}", inner.columns
            )
        return inner

    def _read(self) -> str:
        ending = self.chance.choice(["", " ORDER BY 1", " LIMIT 100", " ORDER BY 1 DESC LIMIT 20"])
        return self._query().sql + ending

    def _insert(self) -> str:
        target, query = self.chance.choice(self.targets), self._query()
        columns = ", ".join(target.columns[: len(query.columns)])
        return f"INSERT INTO {target.name} ({columns}) {query.sql}"

    def _create(self) -> str:
        return f"CREATE TABLE scratch.result_{self.chance.randrange(300)} AS {self._query().sql}"

    def _update(self) -> str:
        target, source = self.chance.choice(self.targets), self.chance.choice(self.sources)
        columns = [f"s.{column}" for column in source.columns]
        changed = self.chance.sample(target.columns, self.chance.randint(1, 3))
        changes = ", ".join(f"{name} = {self._fill(_VALUES[:-1], columns)}" for name in changed)
        where = f"{self._where(columns)} AND s.id = t.id"
        return f"UPDATE {target.name} t SET {changes} FROM {source.name} s{where}"

    def _delete(self) -> str:
        target = self.chance.choice(self.targets)
        return f"DELETE FROM {target.name}{self._where(target.columns)}"

    def _merge(self) -> str:
        target, query = self.chance.choice(self.targets), self._query()
        column, value = self.chance.choice(target.columns[1:]), f"s.{query.columns[-1]}"
        key = f"s.{query.columns[0]}"
        return (
            f"MERGE INTO {target.name} t USING ({query.sql}) s ON t.id = {key} "
            f"WHEN MATCHED THEN UPDATE SET {column} = {value} "
            f"WHEN NOT MATCHED THEN INSERT (id, {column}) VALUES ({key}, {value})"
        )


def varied_statements(count: int, seed: int = 0) -> Iterator[str]:
    writer = _Writer(seed)
    return (writer.statement() for _ in range(count))
