"""Ties a contract's objects to the catalog's datasets, and says how to read those."""

import glob
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from sqlalchemy import Connection, select, true

from gazetteer.core.db.database import among, begins_with
from gazetteer.core.errors import GazetteerError, InputError, NotFoundError
from gazetteer.core.home import Home
from gazetteer.data.annotations.annotation_store import annotation_of
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.catalog.stored_paths import on_disk
from gazetteer.data.contracts.contract_rules import Contract, ContractTable
from gazetteer.data.contracts.contract_servers import (
    UnreachableDataError,
    chosen_server,
    server_location,
)
from gazetteer.data.contracts.data_locations import TableData
from gazetteer.data.db_schema.catalog_tables import datasets, members, sources
from gazetteer.data.profiling.member_tasks import SOURCE, task_for
from gazetteer.data.profiling.profile_lookup import sensitive_columns
from gazetteer.data.sources.locations import stored_location


def bind(
    connection: Connection, contract: Contract, server: str | None, chosen: Collection[str]
) -> dict[str, int]:
    """The dataset of each object. Each of `chosen` is `OBJECT=PATH`, or a path for the only one."""
    if not contract.tables:
        raise InputError(f"{contract.name} has no schema, so there is nothing to check.")
    paths = {}
    for written in chosen:
        name, _, path = written.partition("=")
        table = contract.table_named(name) if path else None
        if table is None and len(contract.tables) > 1:
            raise InputError(f"The contract has several objects. Write OBJECT={written}.")
        paths[(table or contract.tables[0]).name] = path if table else written
    return {
        table.name: _dataset_of(connection, contract, table, server, paths)
        for table in contract.tables
    }


def _dataset_of(
    connection: Connection,
    contract: Contract,
    table: ContractTable,
    wanted: str | None,
    paths: Mapping[str, str],
) -> int:
    if table.name in paths:
        return int(find(connection, paths[table.name]).dataset.id)
    server = chosen_server(contract, wanted)
    location = server_location(server, contract, table)
    # Without its file, a relative path can only be the end of one.
    location = (
        stored_location(location) if "://" in location else re.sub(r"^(\.\.?(/|$))+", "", location)
    )
    found = (
        _at(connection, location, table, server, len(contract.tables) == 1) if location else None
    )
    if found is None and not server:
        with suppress(NotFoundError):
            found = find(connection, table.physical_name).dataset.id
    if found is None:
        raise NotFoundError(
            f"The catalog has no one dataset for {table.name} at {location or 'all'}. Scan its "
            f"source, or name the dataset as {table.name}=PATH."
        )
    return int(found)


def _at(
    connection: Connection,
    location: str,
    table: ContractTable,
    server: dict[str, Any],
    is_alone: bool,
) -> int | None:
    """The dataset of all the members that the location covers, if they are of one."""
    start = re.sub(r"([!%_])", r"!\1", location.rstrip("/"))
    start = re.sub(r"(\*\*/|\*|\?|\[[^]]*\])+", "%", start) if glob.has_magic(location) else start
    start = start if location.startswith("/") or "://" in location else f"%/{start}"
    endings = []
    for name in dict.fromkeys([table.physical_name, table.name]):
        name = re.sub(r"([!%_])", r"!\1", name)
        if server.get("schema"):
            endings += [f"_{server['schema']}.{name}", f'_{server["schema"]}."{name}"']
        endings += [f"_{name}", f"/{name}/%", f"/{name}.%", f"/{name}!_2%", f"/{name}-2%"]
        endings += [] if server.get("schema") else [f"/%.{name}", f'/%."{name}"']
    endings = ["", *endings, *(["/%", "#%"] if is_alone and server else [])]
    fixed = re.split(r"[*?\[]", location.rstrip("/"))[0]
    # An index finds the paths that start so. Only then are all tried, in any case or folder.
    near = begins_with(members.c.path, fixed)
    for place, ending in product((near, true()), endings):
        query = select(members.c.dataset_id).join(datasets).where(place).distinct().limit(2)
        fitting = query.where(members.c.path.like(start + ending, "!"), datasets.c.state == "live")
        found = connection.scalars(fitting).all()
        if len(found) == 1:
            return int(found[0])
    return None


def data_of(home: Home, dataset_ids: Collection[int]) -> TableData | GazetteerError:
    """All the members of these datasets, as one table."""
    query = (
        select(*members.c["path", "part"], *datasets.c["format", "unlisted"], *SOURCE)
        .add_columns(sources.c.error)
        .select_from(members.join(datasets).join(sources))
        .where(members.c.is_data, datasets.c.gone_at.is_(None))
        .order_by(members.c.position, members.c.id)
    )
    with home.read() as connection:
        rows = connection.execute(query.where(among(connection, datasets.c.id, dataset_ids))).all()
        sensitive = set[str]().union(*sensitive_columns(connection, dataset_ids).values())
        if any(annotation_of(connection, key).sensitive for key in dataset_ids):
            sensitive.add("*")
    if not rows:
        return NotFoundError("No scan finds it in a source now.")
    if any(row.error or row.unlisted for row in rows):
        return UnreachableDataError("The last scan could not reach it. Its source's page says why.")
    try:
        tasks = [task_for(home, row, row.path, row.part, row.format) for row in rows]
    except GazetteerError as error:
        return UnreachableDataError(str(error))
    place, targets = tasks[0].place, [task.target for task in tasks]
    if place.kind == "local":
        targets = [replace(one, location=on_disk(one.location)) for one in targets]
    return TableData(place, targets, [rows[0].part or ""], sensitive=frozenset(sensitive))
