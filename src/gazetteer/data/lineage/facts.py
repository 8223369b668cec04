"""What lineage tells the rest of the catalog about datasets, in batches."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, exists, func, select, update

from gazetteer.core.database import among
from gazetteer.core.model import Model
from gazetteer.data.lineage.tables import UNLINKED, jobs, links, names, uses
from gazetteer.data.tables import datasets


@dataclass
class Usage:
    """Job names, and the users who ran those jobs or own them."""

    read_by: set[str] = field(default_factory=set)
    written_by: set[str] = field(default_factory=set)
    users: set[str] = field(default_factory=set)


class DeclaredColumn(Model):
    name: str
    type: str | None = None
    description: str | None = None


class Declared(Model):
    """What dbt or OpenLineage says of a dataset. A person's word goes before it."""

    description: str | None = None
    owner: str | None = None
    tags: tuple[str, ...] = ()
    columns: tuple[DeclaredColumn, ...] = ()


def usage(connection: Connection, ids: Iterable[int]) -> dict[int, Usage]:
    """Datasets that no job touches are left out."""
    query = select(uses.c.dataset_id, uses.c.writes, uses.c.user, jobs.c.name, jobs.c.owner).join_from(uses, jobs)
    found: defaultdict[int, Usage] = defaultdict(Usage)
    for row in connection.execute(query.where(among(connection, uses.c.dataset_id, ids))):
        entry = found[row.dataset_id]
        (entry.written_by if row.writes else entry.read_by).add(row.name)
        if user := row.user or row.owner:
            entry.users.add(user)
    return dict(found)


def declared(connection: Connection, ids: Iterable[int]) -> dict[int, Declared]:
    """Datasets of which nothing is declared are left out. Where their names disagree, the latest word holds."""
    query = (
        select(links.c.dataset_id, names.c.declared, names.c.made_columns)
        .join_from(links, names)
        .where(among(connection, links.c.dataset_id, ids))
        .where(names.c.declared.is_not(None) | names.c.made_columns.is_not(None))
        .order_by(names.c.key)
    )
    said: defaultdict[int, dict[str, object]] = defaultdict(dict)
    for dataset_id, words, made in sorted(connection.execute(query), key=lambda row: (row[1] or {}).get("at", 0)):
        words = words or {}
        if made and not words.get("complete"):
            described = {column["name"].lower(): column for column in words.get("columns", ())}
            words["columns"] = [described.get(name.lower(), {"name": name}) for name in made]
        said[dataset_id] |= words
    return {dataset_id: Declared.model_validate(words) for dataset_id, words in said.items()}


def is_linked() -> ColumnElement[bool]:
    """A condition on `datasets`: every name in the logs has been looked up since this entry appeared."""
    return ~exists().where(names.c.linked_at < func.coalesce(datasets.c.first_seen_at, 0))


def follow(connection: Connection, old_id: int, new_ids: Collection[int]) -> None:
    """After a split or a merge. The names are looked up again, and the edges move, at the next `settle`."""
    moved = select(links.c.name_id).where(among(connection, links.c.dataset_id, [old_id, *new_ids]))
    connection.execute(update(names).where(names.c.id.in_(moved)).values(linked_at=UNLINKED))
