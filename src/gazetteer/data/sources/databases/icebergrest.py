"""An Iceberg REST catalog, through PyIceberg. It says where tables' files are, and opens none."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from gazetteer.core.errors import require
from gazetteer.data.sources.tables.server_declaration import WrittenUrl
from gazetteer.data.sources.warehouses.declared_tables import DeclaredTable, WarehouseColumn
from gazetteer.data.sources.warehouses.warehouse_backend import Warehouse
from gazetteer.data.sources.warehouses.warehouse_session import (
    IsExcluded,
    StatementRefusedError,
    WarehouseSession,
)

#: The protocol has no request for several tables, so this many are under way at once.
_AT_ONCE = 8
_UNNAMED = "default"
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:|/|$)")
_SQL_TYPES = {"long": "bigint", "timestamp_ns": "timestamp", "timestamptz_ns": "timestamptz"}
_REQUESTS = (
    "-- GET /v1/config",
    "-- GET /v1/namespaces, and again for each namespace",
    "-- GET /v1/namespaces/NAMESPACE/tables",
    "-- GET /v1/namespaces/NAMESPACE/tables/TABLE, for each table",
)


class IcebergRestSession(WarehouseSession):
    def connect(self) -> Any:
        require("pyiceberg", "iceberg")
        from pyiceberg.catalog.rest import RestCatalog

        properties = dict(self.options)
        properties.setdefault("uri", _uri("", self.scope.server.partition("://")[2]))
        if self.scope.database != _UNNAMED:
            properties.setdefault("warehouse", self.scope.database)
        if "password" in properties:
            properties["credential"] = f"{properties.pop('user', '')}:{properties.pop('password')}"
        # No file is opened, so the catalog need not make credentials for them.
        properties.setdefault("header.X-Iceberg-Access-Delegation", "")
        properties.setdefault("snapshot-loading-mode", "refs")
        catalog = RestCatalog("gazetteer", **properties)
        _read_environment_once(catalog._session)
        return catalog

    def is_refusal(self, error: Exception) -> bool:
        return type(error).__name__ in ("ForbiddenError", "NoSuchTableError", "ValidationError")

    def tables(self, is_excluded: IsExcluded) -> list[DeclaredTable]:
        if self.planned is not None:
            self.planned += _REQUESTS
            return []
        identifiers = []
        for namespace in self._namespaces():
            try:
                with self.explaining():
                    identifiers += self.client.list_tables(namespace)
            except StatementRefusedError as error:
                self.unreadable[".".join(namespace)] = str(error)

        def load(identifier: tuple[str, ...]) -> DeclaredTable:
            table = DeclaredTable(".".join(identifier[:-1]), identifier[-1], can_sample=False)
            if not is_excluded(table.schema, table.name):
                try:
                    with self.explaining():
                        _describe(table, self.client.load_table(identifier).metadata)
                except StatementRefusedError as error:
                    table.refusal = str(error)
            return table

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(load, identifiers))

    def _namespaces(self) -> list[tuple[str, ...]]:
        if self.scope.schema:
            return [tuple(self.scope.schema.split("."))]
        found: list[tuple[str, ...]] = self.client.list_namespaces()
        for parent in found:
            # A catalog with one level may refuse the question, or ignore the parent.
            try:
                children = self.client.list_namespaces(parent)
            except Exception as error:
                if type(error).__name__ not in ("BadRequestError", "ForbiddenError"):
                    raise
                continue
            found.extend([child for child in children if child not in found])
        return found


def _read_environment_once(session: Any) -> None:
    """Requests looks through all variables for proxies, which takes a quarter of each request."""
    merge, known = session.merge_environment_settings, {}

    def by_server(url: str, proxies: dict[str, str], *given: Any) -> Any:
        key = urlsplit(url)[:2], repr((proxies, given))
        if key not in known:
            known[key] = merge(url, proxies, *given)
        return known[key]

    session.merge_environment_settings = by_server


def _describe(table: DeclaredTable, metadata: Any) -> None:
    schema, snapshot = metadata.schema(), metadata.current_snapshot()
    for field in schema.fields:
        declared = str(field.field_type) if field.field_type.is_primitive else "json"
        table.columns.append(
            WarehouseColumn(field.name, _SQL_TYPES.get(declared, declared), field.doc)
        )
    table.primary_key = list(map(schema.find_column_name, schema.identifier_field_ids))
    table.partitioned_by = [field.name for field in metadata.spec().fields]
    table.comment, table.owner = map(metadata.properties.get, ("comment", "owner"))
    table.modified_at = metadata.last_updated_ms / 1000
    table.folder = metadata.location
    if snapshot is None:
        table.rows = 0
        return
    totals = snapshot.summary.additional_properties if snapshot.summary else {}
    table.rows = int(totals["total-records"]) if "total-records" in totals else None
    table.size = int(totals["total-files-size"]) if "total-files-size" in totals else None
    # The total still counts the rows that delete files hide.
    table.is_estimate = totals.get("total-delete-files", "0") != "0"


def _uri(protocol: str, address: str) -> str:
    if protocol not in ("http", "https"):
        protocol = "http" if _LOOPBACK.match(address) else "https"
    return f"{protocol}://{address.rstrip('/')}"


class IcebergRest(Warehouse):
    def source(self, url: WrittenUrl) -> tuple[str, dict[str, str]]:
        """`iceberg+https://` is followed by the catalog's URI. The location names the warehouse."""
        host, _, path = url.address.partition("/")
        if url.scheme == self.name and not url.driver and path:
            return self.location(url.address), url.options
        warehouse = re.sub(r"[^\w.-]+", "_", url.options.get("warehouse", _UNNAMED))
        uri = _uri(url.driver, url.address)
        return self.location(f"{host}/{warehouse}"), url.options | {"uri": uri}


BACKEND = IcebergRest(
    "icebergrest",
    ("iceberg",),
    session=IcebergRestSession,
    example="iceberg+https://host/path?warehouse=name",
    extra="iceberg",
    is_catalog=True,
    sql_dialect="duckdb",
    stored_options=("uri", "warehouse", "prefix", "scope", "oauth2-server-uri"),
)
