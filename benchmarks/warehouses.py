"""Listing a schema of many tables in each warehouse and catalog, beside its client alone.

ClickHouse is chDB, Glue is moto, and the default back end reads PostgreSQL. The others are
stand-ins on loopback, so their rows measure Gazetteer and the client, and not the service.
"""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import psycopg
import sqlalchemy

from benchmarks.harness import Bench
from gazetteer.data.catalog.path_globs import NOTHING
from gazetteer.data.sources.listing_pages import SourceAddress
from gazetteer.data.sources.locations import parse_location
from gazetteer.data.sources.tables.statement_log import recording
from gazetteer.data.sources.warehouses.any_dialect import DialectBackend, DialectSession
from gazetteer.data.sources.warehouses.warehouse_lister import list_declared, session_at
from tests.support.services import running_postgres
from tests.support.warehouses.chdb_server import ChdbServer
from tests.support.warehouses.loopback import LoopbackWarehouse
from tests.support.warehouses.stand_ins import BigQueryStandIn, SnowflakeStandIn, TrinoStandIn
from tests.support.warehouses.table_catalogs import GlueCatalog, IcebergCatalog

_COLUMNS = [(f"c_{number}", "long", None) for number in range(10)]


def run(bench: Bench) -> None:
    for tables in bench.sizes(5, 50, 500):
        folder = bench.folder / str(tables)
        folder.mkdir()
        _measure_all(replace(bench, folder=folder), tables)


def _measure_all(bench: Bench, tables: int) -> None:
    for kind in (SnowflakeStandIn, BigQueryStandIn, TrinoStandIn):
        with closing(kind()) as server:
            server.declare_many(tables)
            _measure(bench, server, tables, _send_statements)
    with closing(ChdbServer(bench.folder)) as server:
        columns = ", ".join(f"{name} Int64" for name, *_ in _COLUMNS)
        server.run("CREATE DATABASE sales")
        server.run(*(f"CREATE TABLE sales.t_{n} ({columns}) ENGINE Log" for n in range(tables)))
        _measure(bench, server, tables, _send_statements)
    for kind, alone in ((GlueCatalog, _page_through), (IcebergCatalog, _load_each)):
        with closing(kind()) as server:
            for number in range(tables):
                server.create(f"t_{number}", f"{bench.folder}/t_{number}", _COLUMNS)
            _measure(bench, server, tables, alone)
    _measure_default(bench, tables)


def _measure_default(bench: Bench, tables: int) -> None:
    """In this process, since PostgreSQL's URLs have a back end of their own."""
    columns = ", ".join(f"{name} bigint" for name, *_ in _COLUMNS)
    with running_postgres() as postgres:
        url = postgres.new_database()
        with psycopg.connect(url, autocommit=True) as database:
            for number in range(tables):
                database.execute(f"CREATE TABLE t_{number} ({columns})")
        backend = DialectBackend("postgresql", session=DialectSession, driver="postgresql+psycopg")
        with closing(DialectSession(backend, parse_location(url))) as session:
            theirs = _seconds(partial(_reflect, session.client))
            sent: list[str] = []
            with recording(session.client, sent):
                ours = _seconds(partial(session.tables, lambda schema, name: False))
    what = f"any dialect: {tables:,} tables listed and counted with {len(sent)} statements"
    bench.report(what, ours, "s", peer=("SQLAlchemy's reflection", theirs), target="10 s")


def _reflect(connection: sqlalchemy.Connection) -> None:
    sqlalchemy.MetaData().reflect(connection)
    connection.rollback()


def _measure(
    bench: Bench, server: LoopbackWarehouse, tables: int, alone: Callable[[SourceAddress], None]
) -> None:
    place = parse_location(server.url)
    name = place.location.partition(":")[0]
    server.statements.clear()
    command = bench.gazetteer(bench.folder / name, "data", "scan", "--list-only", server.url)
    what = f"{name}: {tables:,} tables listed with {len(server.statements):,} requests"
    bench.report(what, command.seconds, "s", target="10 s for 5,000")
    bench.report(f"{name}: the same", command.cpu_seconds, "s of CPU")
    if bench.peers:
        alone(place)
        ours, theirs = map(
            _seconds, (partial(list_declared, place, NOTHING), partial(alone, place))
        )
        bench.report(
            f"{name}: the back end alone", ours, "s", peer=("its client", theirs), target="0.5"
        )


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _send_statements(place: SourceAddress) -> None:
    with session_at(place) as session:
        session.planned = []
        session.tables(lambda schema, name: False)
        for statement in session.planned:
            if not statement.startswith("--"):
                list(session.execute(statement).rows)


def _page_through(place: SourceAddress) -> None:
    with session_at(place) as session:
        list(session.client.get_paginator("get_tables").paginate(DatabaseName="sales"))


def _load_each(place: SourceAddress) -> None:
    with session_at(place) as session:
        for identifier in session.client.list_tables("sales"):
            session.client.load_table(identifier)
