"""What is on a team's dashboard.

A saved search puts datasets there, and opens the content of none.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, case, func, or_, select, union

from gazetteer.core.access.access_tables import teams
from gazetteer.core.access.team_store import find_team
from gazetteer.core.access.viewer import Viewer
from gazetteer.core.db.database import among
from gazetteer.core.db.outbox import lag, waiting_ids
from gazetteer.core.errors import InputError, StorageError
from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import ByField
from gazetteer.core.index.indexer import open_index
from gazetteer.core.monitors.monitor_tables import monitors
from gazetteer.core.query.tree import Term
from gazetteer.data.annotations.rule_store import stored_rules
from gazetteer.data.annotations.visibility import owners_of, teams_and_dashboards
from gazetteer.data.catalog.lineage_facts import declared
from gazetteer.data.catalog.rule_patterns import covered_by
from gazetteer.data.catalog.team_rules import TeamRule, has_path, matches, rules_of
from gazetteer.data.db_schema.annotation_tables import annotations, repository_owners
from gazetteer.data.db_schema.catalog_tables import DATASET_INDEX, datasets
from gazetteer.data.db_schema.lineage_tables import links, names
from gazetteer.data.db_schema.team_tables import team_definitions
from gazetteer.data.search.dataset_index import INDEX

#: Everyone sees a dashboard, so its searches must not match restricted values.
_ANYONE = Viewer("", "viewer")
_NAMED = select(annotations.c.dataset_id, teams.c.name).join(teams)
_SEARCHES = select(teams.c.name, team_definitions.c.searches).join(team_definitions)
_IS_MONITORED = datasets.c.id.in_(select(monitors.c.subject_id).filter_by(subject_type="dataset"))
# The second condition lets the database use its index of what is not live.
_KEPT_IN_SIGHT = union(
    select(datasets.c.id).where(datasets.c.state == "marked", datasets.c.state != "live"),
    select(datasets.c.id).where(_IS_MONITORED, datasets.c.state != "live"),
)
#: With the index further behind, it is quicker to have the database try each rule.
_MOST_UNINDEXED = 20_000


def found_by(home: Home, search: str) -> list[int]:
    from gazetteer.data.search.dataset_search import matching_ids

    return matching_ids(home, search, viewer=_ANYONE)


def taken_by(connection: Connection, rule: TeamRule) -> dict[int, bool]:
    """Each dataset, and whether the team may see its content."""
    ids = set(connection.scalars(select(datasets.c.id).where(_fits(connection, rule))))
    found = matches(connection, [rule], ids, owners_of(connection, ids) if rule.owners else {})
    return {key: may_open for key, _, may_open in found}


def _fits(connection: Connection, rule: TeamRule) -> ColumnElement[bool]:
    """A condition on `datasets`, with the owners ranked as `ownerships` ranks them."""
    if not rule.owners:
        return has_path(rule.paths)
    wanted = {owner.lower() for owner in rule.owners}

    def is_wanted(owner: ColumnElement[str]) -> ColumnElement[bool]:
        return func.lower(owner).in_(wanted) | owner.in_(rule.owners)

    by_person = select(annotations.c.dataset_id).where(annotations.c.owner.is_not(None))
    theirs = by_person.where(is_wanted(annotations.c.owner))
    steps: list[tuple[ColumnElement[bool], ColumnElement[bool] | bool]] = [
        (datasets.c.id.in_(by_person), datasets.c.id.in_(theirs))
    ]
    for ruling in stored_rules(connection):
        if ruling.owner:
            steps.append((covered_by(ruling.pattern), ruling.owner.lower() in wanted))
    declaring = select(links.c.dataset_id).join(names).where(names.c.declared.is_not(None))
    stated = declared(connection, connection.scalars(declaring).all())
    owned = {key: words.owner.lower() for key, words in stated.items() if words.owner}
    stated_theirs = [key for key, owner in owned.items() if owner in wanted]
    steps.append(
        (among(connection, datasets.c.id, owned), among(connection, datasets.c.id, stated_theirs))
    )
    inferred = select(repository_owners.c.dataset_id).where(is_wanted(repository_owners.c.owner))
    at_source = datasets.c.owner.is_not(None) & is_wanted(datasets.c.owner)
    return has_path(rule.paths) | case(*steps, else_=datasets.c.id.in_(inferred) | at_source)


def _names_team(connection: Connection, name: str) -> ColumnElement[bool]:
    """A condition on `datasets`: the team is named on it, or else by a rule that covers it."""
    named = select(annotations.c.dataset_id).join(teams)
    own = datasets.c.id.in_(named.where(teams.c.name == name))
    rules = [rule for rule in stored_rules(connection) if rule.team]
    if all(rule.team != name for rule in rules):
        return own
    steps = [(covered_by(rule.pattern), rule.team == name) for rule in rules]
    return case((datasets.c.id.in_(named), own), *steps, else_=False)


def _is_taken(connection: Connection, name: str) -> ColumnElement[bool]:
    rules = rules_of(connection, [name])
    return or_(_names_team(connection, name), *(_fits(connection, rule) for rule in rules))


def membership(home: Home, name: str) -> ColumnElement[bool]:
    """A condition on `datasets`: it is on this team's dashboard."""
    with home.read() as connection:
        defined = connection.execute(_SEARCHES.where(teams.c.name == name)).first()
    searched = set()
    for search in defined.searches if defined else ():
        with suppress(InputError):
            searched.update(found_by(home, search))
    with home.read() as connection:
        return _is_taken(connection, name) | among(connection, datasets.c.id, searched)


def taken_by_team(connection: Connection, name: str) -> set[int]:
    """The datasets that name the team, or that its owners, paths and grants take in."""
    return set(connection.scalars(select(datasets.c.id).where(_is_taken(connection, name))))


def datasets_of(home: Home, name: str) -> tuple[set[int], list[str]]:
    """A team's datasets, and what is wrong with any of its searches."""
    with home.read() as connection:
        name = find_team(connection, name).name
    return datasets_of_each(home, [name])[name]


def datasets_of_each(home: Home, wanted: Collection[str]) -> dict[str, tuple[set[int], list[str]]]:
    """Of the datasets that are no longer live, only those that are marked or monitored are sure to
    be among them.
    """
    found: dict[str, tuple[set[int], list[str]]] = {name: (set(), []) for name in wanted}
    with home.read() as connection:
        is_wanted = among(connection, teams.c.name, wanted)
        for key, name in connection.execute(_NAMED.where(is_wanted)):
            found[name][0].add(key)
        with_rules = {rule.team for rule in stored_rules(connection)}
        with_rules.update(rule.team for rule in rules_of(connection))
        searching = connection.execute(_SEARCHES.where(is_wanted)).all()
    ruled = [name for name in wanted if name in with_rules]
    for name, ids in _taken_by_each(home, ruled).items():
        found[name][0].update(ids)
    for name, searches in searching:
        ids, problems = found[name]
        for search in searches:
            try:
                ids.update(found_by(home, search))
            except InputError as error:
                problems.append(f"The search '{search}' no longer works: {error}")
    return found


def _taken_by_each(home: Home, wanted: list[str]) -> dict[str, set[int]]:
    # Alerts go to teams, and must not wait for an index that is out of reach.
    with suppress(StorageError):
        found = _taken_as_indexed(home, wanted) if wanted else {}
        if found is not None:
            return found
    with home.read() as connection:
        return {name: taken_by_team(connection, name) for name in wanted}


def _taken_as_indexed(home: Home, wanted: list[str]) -> dict[str, set[int]] | None:
    """The search index knows of each live dataset, so no rule is tried on the whole catalog.

    None if the index is far behind.
    """
    with home.read() as connection:
        # Before the index is opened, since what leaves the outbox is then in it.
        if lag(connection, DATASET_INDEX)[0] > _MOST_UNINDEXED:
            return None
        unindexed = {*waiting_ids(connection, DATASET_INDEX), *connection.scalars(_KEPT_IN_SIGHT)}
        dashboards = teams_and_dashboards(connection, unindexed).dashboards
    searcher, found = open_index(home, INDEX), {}
    for name in wanted:
        theirs = Term("dashboards", name)
        indexed = searcher.search(theirs, ByField("id"), searcher.count(theirs)).ids
        found[name] = set(indexed) - unindexed
        found[name].update(key for key, own in dashboards.items() if name in own)
    return found


def dashboards_of(home: Home, ids: Collection[int]) -> dict[int, list[str]]:
    """The teams on whose dashboards each of these datasets is."""
    with home.read() as connection:
        found = defaultdict(set, teams_and_dashboards(connection, ids).dashboards)
        searching = connection.execute(_SEARCHES).all()
    for name, searches in searching:
        for search in searches:
            with suppress(InputError):
                for key in set(found_by(home, search)).intersection(ids):
                    found[key].add(name)
    return {key: sorted(theirs) for key, theirs in found.items()}


def teams_by_source(home: Home, source_ids: Collection[int]) -> dict[int, list[str]]:
    """The teams that have a dataset in each of these sources."""
    found: dict[int, list[str]] = {source_id: [] for source_id in source_ids}
    with home.read() as connection:
        every_team = sorted(connection.scalars(select(teams.c.name)))
    theirs = datasets_of_each(home, every_team)
    with home.read() as connection:
        holding = select(datasets.c.source_id).distinct().where(datasets.c.state != "removed")
        for name, (ids, _) in theirs.items():
            for source_id in connection.scalars(
                holding.where(among(connection, datasets.c.id, ids))
            ):
                if source_id in found:
                    found[source_id].append(name)
    return found
