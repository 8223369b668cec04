"""A query's outline must read what the whole query does."""

import random

import pytest

from benchmarks.varied_sql import varied_statements
from gazetteer.data.lineage.sql.literal_masks import mask
from gazetteer.data.lineage.sql.query_outlines import outline_of
from gazetteer.data.lineage.sql.shape_parser import MaskedSql, parse_shapes


def facts(sql, dialect, wants_result):
    [shapes] = parse_shapes([MaskedSql(mask(sql, dialect).shape, (dialect,), wants_result)])
    return [
        ({shape.tables[place] for place in shape.reads}, shape.writes, shape.error, shape.words)
        for shape in shapes
    ]


def test_queries_that_differ_in_columns_conditions_and_names_share_an_outline():
    one = "select x, sum(y) over (order by z) s from raw.orders where x in (1) order by x desc"
    other = """select "a".*, case when b then '?' end from mart.people where not b limit 1"""
    assert outline_of(one).sql == outline_of(other).sql == "SELECT 1 from __schema.__table_0"


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "select * from s.one a join s.two b on a.x = b.x, three where a.x = 1"),
        ("postgres", "select (select max(x) from s.one), y from s.two where y not in (select 1)"),
        ("postgres", "select x is distinct from y, count(*) filter (where z) from s.one"),
        ("postgres", "select distinct on (x) extract(year from y) from S.One order by x"),
        ("postgres", 'select x from "a where b" join "S"."select c from d" on true'),
        ("postgres", "with gone as (delete from s.one where x = 1 returning *) select x from gone"),
        ("postgres", "select x into s.copy from s.one where x > 1"),
        ("postgres", "select x from s.one where x = 1 and"),
        ("postgres", "select x from s.one where x in (1, 2"),
        ("postgres", "select x, from_y z w from s.one"),
        ("bigquery", "select x from shop.orders join orders.items on true"),
        ("bigquery", "select x from shop.orders o join o.items on true"),
        ("bigquery", "select x from s.one, unnest(y) with offset n, two"),
        ("bigquery", "select x from shop.INFORMATION_SCHEMA.TABLES"),
        ("duckdb", "select x from read_csv('a.csv') join s.one on x = y"),
        ("snowflake", "select x from identifier($name) where x = 1"),
        ("tsql", "select x from [a where b] join #staged on x = y"),
    ],
)
def test_awkward_queries(dialect, sql):
    assert facts(sql, dialect, wants_result=False) == facts(sql, dialect, wants_result=True)


def test_varied_statements_whole_and_cut_off():
    chance = random.Random(0)
    for sql in varied_statements(150, seed=1):
        assert facts(sql, "postgres", False) == facts(sql, "postgres", True), sql
        cut = sql[: chance.randrange(10, len(sql))]
        assert facts(cut, "postgres", False) == facts(cut, "postgres", True), cut
