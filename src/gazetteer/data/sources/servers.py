"""Lists the tables and views of PostgreSQL and MySQL databases, in a worker."""

import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gazetteer.core.errors import InputError, require
from gazetteer.data.sources.pages import Access, Page, Place

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Each gives: schema, name, is_view, size, seconds, owner, readers, is_public, and text that any change alters.
_POSTGRES_TABLES = """
SELECT n.nspname, c.relname, c.relkind IN ('v', 'm'),
  CASE WHEN c.relkind <> 'v' THEN storage.size END, NULL, pg_get_userbyid(c.relowner),
  concat_ws(', ', pg_get_userbyid(c.relowner), (
    SELECT string_agg(reader, ', ' ORDER BY reader) FROM (
      SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(grantee)::text END AS reader
      FROM aclexplode(c.relacl) WHERE privilege_type = 'SELECT' AND grantee <> c.relowner) AS granted)),
  has_table_privilege('public', c.oid, 'SELECT') AND has_schema_privilege('public', n.oid, 'USAGE')
    AND has_database_privilege('public', current_database(), 'CONNECT') AND NOT c.relrowsecurity AND c.relkind <> 'v',
  concat(storage.changes, obj_description(c.oid, 'pg_class'),
    (SELECT string_agg(concat(attname, atttypid, atttypmod, col_description(c.oid, attnum)), ',' ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    (SELECT string_agg(oid::text, ',' ORDER BY oid) FROM pg_constraint WHERE conrelid = c.oid),
    (SELECT string_agg(xmin::text, ',' ORDER BY oid) FROM pg_rewrite WHERE ev_class = c.oid))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
  SELECT sum(pg_relation_size(relid)) AS size, string_agg(concat_ws(' ', pg_relation_filenode(relid),
    pg_stat_get_tuples_inserted(relid), pg_stat_get_tuples_updated(relid), pg_stat_get_tuples_deleted(relid)),
    ',' ORDER BY relid) AS changes
  FROM (SELECT c.oid AS relid UNION SELECT relid::oid FROM pg_partition_tree(c.oid)) AS pieces) AS storage
WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition
  AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
"""
_MYSQL_TABLES = """
SELECT NULL, t.table_name, t.table_type = 'VIEW', t.data_length, UNIX_TIMESTAMP(COALESCE(t.update_time, t.create_time)),
  SUBSTRING_INDEX(v.definer, '@', 1),
  (SELECT GROUP_CONCAT(DISTINCT grantee ORDER BY grantee SEPARATOR ', ') FROM (
      SELECT grantee, table_name FROM information_schema.table_privileges
        WHERE table_schema = DATABASE() AND privilege_type = 'SELECT'
      UNION SELECT grantee, NULL FROM information_schema.schema_privileges
        WHERE DATABASE() LIKE table_schema AND privilege_type = 'SELECT') AS granted
    WHERE granted.table_name IS NULL OR granted.table_name = t.table_name),
  FALSE, CONCAT_WS(' ', t.table_rows, t.auto_increment, t.table_comment, v.view_definition, c.layout)
FROM information_schema.tables t
LEFT JOIN information_schema.views v ON v.table_schema = t.table_schema AND v.table_name = t.table_name
LEFT JOIN (
  SELECT table_name, SUM(CRC32(CONCAT_WS(' ', ordinal_position, column_name, column_type, column_key, column_comment)))
    AS layout
  FROM information_schema.columns WHERE table_schema = DATABASE() GROUP BY table_name
) c ON c.table_name = t.table_name
WHERE t.table_schema = DATABASE() AND t.table_type <> 'SEQUENCE'
"""


def format_of(location: str) -> str:
    return location.partition(":")[0]


def path_of(place: Place, schema: str | None, name: str) -> str:
    """`postgresql://host:5432/shop/sales."Orders"` or `mysql://host:3306/shop.Orders`."""
    if format_of(place.location) == "mysql":
        return f"{place.location.rpartition('/')[0]}/{schema}.{name}" if schema else f"{place.location}.{name}"
    quoted = (
        part if re.fullmatch("[a-z_][a-z0-9_$]*", part) else '"' + part.replace('"', '""') + '"'
        for part in (schema or "public", name)
    )
    return f"{place.location}/{'.'.join(quoted)}"


@contextmanager
def connect(place: Place) -> Iterator["Connection"]:
    """A read-only session in which each statement has a time limit."""
    from sqlalchemy import NullPool, create_engine, make_url
    from sqlalchemy.exc import DBAPIError

    server, _, database = place.location.rpartition("/")
    is_postgres = format_of(server) == "postgresql"
    url = make_url(server).set(drivername="postgresql+psycopg" if is_postgres else "mysql+pymysql", database=database)
    arguments = (_postgres_arguments if is_postgres else _mysql_arguments)(place) | place.options | place.secrets
    try:
        with create_engine(url, poolclass=NullPool, connect_args=arguments).connect() as connection:
            if not is_postgres:
                _limit_mysql(connection, place.timeout)
            yield connection
    except DBAPIError as error:
        # The first line only: the others can quote a row.
        reason = place.without_secrets(str(error.orig.args[-1] if error.orig else error).strip().partition("\n")[0])
        if "password" in reason:
            reason += ". Put the password in the setting 'source_secrets'"
        raise ConnectionError(reason) from None


def _postgres_arguments(place: Place) -> dict[str, Any]:
    require("psycopg", "postgres")
    milliseconds = math.ceil(place.timeout * 1000)
    limits = f"-c statement_timeout={milliseconds} -c lock_timeout={min(milliseconds, 10_000)}"
    options = f"-c default_transaction_read_only=on {limits} -c timezone=UTC -c datestyle=ISO"
    return {"connect_timeout": 10, "application_name": "gazetteer", "client_encoding": "utf8", "options": options}


def _mysql_arguments(place: Place) -> dict[str, Any]:
    require("pymysql", "mysql")
    arguments: dict[str, Any] = {"connect_timeout": 10, "read_timeout": place.timeout + 5}
    return arguments | {"password": os.environ.get("MYSQL_PWD", "")}


def _limit_mysql(connection: "Connection", seconds: float) -> None:
    if getattr(connection.dialect, "is_mariadb", False):
        limit = f"max_statement_time = {seconds:f}"
    else:
        limit = f"max_execution_time = {math.ceil(seconds * 1000)}, information_schema_stats_expiry = 0"
    connection.exec_driver_sql(f"SET SESSION {limit}, lock_wait_timeout = 10, time_zone = '+00:00'")
    connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")


def list_tables(place: Place, start: list[str], excluded: str, home: str) -> Page:
    is_postgres = format_of(place.location) == "postgresql"
    try:
        with connect(place) as connection:
            tables = connection.exec_driver_sql(_POSTGRES_TABLES if is_postgres else _MYSQL_TABLES).all()
    except ConnectionError as error:
        raise InputError(f"Cannot list {place.location}: {error}.") from None
    page = Page()
    # A view changes when the tables do, and reading all of them again is cheaper than tracing which.
    all_tables = sum(zlib.crc32(table[-1].encode()) for table in tables)
    for schema, name, is_view, size, seconds, owner, readers, public, state in tables:
        path = path_of(place, schema, name)
        access = page.number_of(Access(owner, None, readers, bool(public)))
        mark = all_tables if is_view else zlib.crc32(state.encode())
        page.add(path, -1 if size is None else int(size), math.nan if seconds is None else float(seconds), access, mark)
        page.views += [path] * bool(is_view)
    return page
