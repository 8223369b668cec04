"""Where the datasets that have vanished may have gone.

All are looked up together, since a source that is out of reach loses thousands at once.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Row, select

from gazetteer.core.db.database import among
from gazetteer.data.db_schema.catalog_tables import datasets, is_wanted, members, readings, sources
from gazetteer.data.db_schema.profile_tables import contents

MOST_OFFERS = 5


class Candidate(NamedTuple):
    id: int
    name: str
    first_seen_at: float


def is_lost(entries: FromClause) -> ColumnElement[bool]:
    """Also where its whole source is out of reach, as after the renaming of that folder."""
    unreachable = select(sources.c.id).where(sources.c.error.is_not(None))
    return entries.c.last_seen_at.is_not(None) | entries.c.source_id.in_(unreachable)


_IS_THERE = (datasets.c.state == "live") & ~is_lost(datasets)
_CANDIDATE = datasets.c[*Candidate._fields]


def copies_of(connection: Connection, lost: Sequence[Row[Any]]) -> dict[int, list[Candidate]]:
    """For each, the entries that hold most of what was read of it, the newest first.

    Of a large cluster few members are read, so one will do.
    """
    theirs = among(connection, members.c.dataset_id, [old.id for old in lost])
    read = select(members.c.dataset_id, contents.c.checksum).join_from(members, contents)
    checksums: dict[int, list[int | None]] = {old.id: [] for old in lost}
    for key, checksum in connection.execute(read.where(is_wanted, theirs)):
        checksums[key].append(checksum)
    known = {key: {one for one in own if one is not None} for key, own in checksums.items()}
    holders = _holders(connection, set().union(*known.values()))
    copies = {}
    for old in lost:
        distinct = known[old.id]
        least = len(distinct) // 2 + 1 if len(checksums[old.id]) == old.members else 1
        shared: Counter[Candidate] = Counter()
        for checksum in distinct:
            shared.update(holders[checksum])
        copies[old.id] = sorted((one for one in shared if shared[one] >= least), reverse=True)
    return copies


def _holders(connection: Connection, checksums: set[int]) -> dict[int, set[Candidate]]:
    wanted = among(connection, contents.c.checksum, checksums)
    query = select(contents.c.checksum, *_CANDIDATE).select_from(
        contents.join(members).join(datasets)
    )
    holders = defaultdict(set)
    for checksum, *candidate in connection.execute(query.where(wanted, _IS_THERE)):
        holders[checksum].add(Candidate(*candidate))
    return holders


def lookalikes_of(connection: Connection, lost: Sequence[Row[Any]]) -> dict[int, list[Candidate]]:
    """For each, the first entries with its columns that appeared since it was `seen_at`.

    It may have been changed as well as moved. Those of its name come first.
    """
    if not lost:
        return {}
    sampled = among(connection, readings.c.member_id, [old.sample_member_id for old in lost])
    own = connection.execute(select(*readings.c["member_id", "width", "columns"]).where(sampled))
    names, widths = {}, set()
    for member_id, width, columns in own:
        names[member_id] = _names(columns)
        widths.add(width)
    newcomers = (
        select(readings.c["columns"], *_CANDIDATE)
        .join_from(datasets, readings, readings.c.member_id == datasets.c.sample_member_id)
        .where(_IS_THERE, datasets.c.first_seen_at > min(old.seen_at for old in lost))
        .where(among(connection, readings.c.width, widths))
    )
    alike: dict[frozenset[str] | None, list[Candidate]] = {each: [] for each in names.values()}
    for columns, *candidate in connection.execute(newcomers):
        if _names(columns) in alike:
            alike[_names(columns)].append(Candidate(*candidate))
    return {old.id: _likeliest(old, alike.get(names.get(old.sample_member_id), [])) for old in lost}


def _likeliest(old: Row[Any], alike: list[Candidate]) -> list[Candidate]:
    seen_at, name = old.seen_at, old.name
    since = (one for one in alike if one.first_seen_at > seen_at)
    return nsmallest(MOST_OFFERS, since, key=lambda one: (one.name != name, one.id))


def _names(columns: list[dict[str, Any]]) -> frozenset[str]:
    return frozenset(column["name"] for column in columns)
