"""Writes what a batch of requests brought, in one transaction: a sitemap counts as read only with
its articles.
"""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import polars as pl
from sqlalchemy import Connection, Row, bindparam, select, update

from gazetteer.core.db.database import among
from gazetteer.core.db.scoped_writes import claim_everything, scoped_write, take_turn
from gazetteer.core.settings import Settings
from gazetteer.news.articles.article_store import store
from gazetteer.news.articles.date_corrections import replace_misread
from gazetteer.news.articles.id_ranges import reindex_outlet
from gazetteer.news.articles.ownership import owners, widen_to_site
from gazetteer.news.articles.site_scopes import claim_sites
from gazetteer.news.crawl import schedule
from gazetteer.news.crawl.downloader import Response
from gazetteer.news.crawl.frontier import (
    MISREAD,
    count_linked,
    link,
    link_guesses,
    note_lastmods,
    order_series,
)
from gazetteer.news.crawl.outcomes import GOOD, TRANSIENT, Outcome
from gazetteer.news.crawl.outlet_health import update_states
from gazetteer.news.crawl.parse_task import Summary
from gazetteer.news.db_schema import outlet_sitemaps, outlets, sitemaps
from gazetteer.news.headlines.iso_codes import language_code
from gazetteer.news.urls.sites import origin_of

_LIVE_RETRY_SECONDS = 4 * 3600


@dataclass
class Visit:
    sitemap: Row[Any]
    response: Response
    summary: Summary
    #: Set for robots.txt, which has its own schedule.
    due_at: float | None = None


def record_visits(
    connection: Connection, settings: Settings, visits: list[Visit], seen: list[pl.DataFrame]
) -> int:
    """Returns the number of new articles."""
    sitemap_ids = [visit.sitemap.id for visit in visits]
    sites = set[str]().union(*(frame["site"].unique() for frame in seen))
    claim_sites(connection, sites, _outlet_ids(_links(connection, sitemap_ids)))
    links = _links(connection, sitemap_ids)
    claim_sites(connection, outlet_ids=_outlet_ids(links))
    visits = [visit for visit in visits if links[visit.sitemap.id]]
    if any([_learn_about_outlets(connection, visit, links[visit.sitemap.id]) for visit in visits]):  # noqa: C419
        links = _links(connection, sitemap_ids)
    misread = [visit.sitemap.id for visit in visits if visit.sitemap.digest == MISREAD]
    if seen and misread:
        replace_misread(connection, pl.concat(seen).filter(pl.col("sitemap_id").is_in(misread)))
    new_articles = _store(connection, pl.concat(seen), links) if seen else Counter()
    # Outlets share sitemaps, so a writer of other sites may have linked one of these meanwhile.
    take_turn(connection)
    if scoped_write(connection) and _link_facts(_links(connection, sitemap_ids)) != _link_facts(
        links
    ):
        claim_everything(connection)
    changes = []
    for visit in visits:
        new_children = max(
            _link_children(connection, settings, visit, owner) for owner in links[visit.sitemap.id]
        )
        # An outlet that joined it during the request has not had its articles yet.
        is_owed = (
            visit.summary.outcome == Outcome.UNCHANGED
            and visit.sitemap.digest != links[visit.sitemap.id][0].digest
        )
        if not is_owed:
            changes.append(_changes(settings, visit, new_articles[visit.sitemap.id], new_children))
        if any(visit.summary.children.values()):
            note_lastmods(connection, visit.summary.children, settings.poll_seconds)
    if changes:
        connection.execute(update(sitemaps).where(sitemaps.c.id == bindparam("sitemap")), changes)
    for series in {visit.sitemap.series for visit in visits if visit.sitemap.read_at is None} - {
        None
    }:
        order_series(connection, series)
    update_states(connection, _outlet_ids(links))
    return new_articles.total()


def _link_facts(links: dict[int, list[Row[Any]]]) -> list[tuple[int, int, int, str | None]]:
    rows = chain.from_iterable(links.values())
    return sorted((row.sitemap_id, row.id, row.depth, row.digest) for row in rows)


def _outlet_ids(links: dict[int, list[Row[Any]]]) -> set[int]:
    return {outlet.id for outlet in chain.from_iterable(links.values())}


def _links(connection: Connection, sitemap_ids: list[int]) -> defaultdict[int, list[Row[Any]]]:
    query = select(
        *outlet_sitemaps.c["sitemap_id", "depth"],
        *outlets.c["id", "section", "language"],
        sitemaps.c.digest,
    )
    query = query.join_from(outlet_sitemaps, outlets).join(sitemaps)
    links: defaultdict[int, list[Any]] = defaultdict(list)
    for row in connection.execute(
        query.where(among(connection, outlet_sitemaps.c.sitemap_id, sitemap_ids)).order_by(
            outlets.c.id
        )
    ):
        links[row.sitemap_id].append(row)
    return links


def _learn_about_outlets(connection: Connection, visit: Visit, linked: list[Row[Any]]) -> bool:
    """Says whether an outlet's section has changed."""
    summary, is_widened = visit.summary, False
    for outlet in linked:
        code = language_code(summary.language) if summary.language else None
        if code and outlet.language is None:
            connection.execute(
                update(outlets).where(outlets.c.id == outlet.id).values(language=code)
            )
            reindex_outlet(connection, outlet.id)
        if (
            outlet.section
            and outlet.depth == 0
            and visit.sitemap.kind == "page"
            and summary.kind not in (None, "page")
        ):
            widen_to_site(connection, outlet.id, visit.sitemap.id)
            is_widened = True
    return is_widened


def _store(
    connection: Connection, seen: pl.DataFrame, links: dict[int, list[Row[Any]]]
) -> Counter[int]:
    """What no outlet's site holds goes to the outlet that listed it, unless that is only
    a section.
    """
    listed_by = {
        key: outlet.id
        for key, linked in links.items()
        for outlet in reversed(linked)
        if not outlet.section
    }
    fallback = seen["sitemap_id"].replace_strict(listed_by, default=None, return_dtype=pl.Int64)
    seen = seen.with_columns(outlet_id=owners(connection, seen).fill_null(fallback)).drop_nulls(
        "outlet_id"
    )
    return Counter(dict(store(connection, seen).new["sitemap_id"].value_counts().rows()))


def _link_children(
    connection: Connection, settings: Settings, visit: Visit, outlet: Row[Any]
) -> int:
    summary, parent = visit.summary, (visit.sitemap.id, outlet.depth)
    children = {
        url: lastmod
        for url, lastmod in summary.children.items()
        if urlsplit(url).path != "/robots.txt"
    }
    if summary.kind == "robots" and not children:
        link_guesses(connection, outlet.id, origin_of(visit.sitemap.url), parent)
    if not children:
        return 0
    if outlet.depth >= settings.sitemap_depth:
        summary.problem = (
            f"What it lists lies more than {settings.sitemap_depth} levels deep: see the setting "
            "'sitemap_depth'."
        )
        return 0
    room = settings.sitemaps_per_outlet - count_linked(connection, outlet.id)
    new = link(connection, outlet.id, children, parent=parent, room=room)
    if new > room:
        summary.problem = (
            "Some of what it lists was left out: see the setting 'sitemaps_per_outlet'."
        )
    return new


def _changes(
    settings: Settings, visit: Visit, new_articles: int, new_children: int
) -> dict[str, Any]:
    old, response, summary, now = visit.sitemap, visit.response, visit.summary, time.time()
    kept = (
        "kind",
        "guessed",
        "priority",
        "interval",
        "etag",
        "last_modified",
        "digest",
        "not_modified",
        "entries",
    )
    row = {
        name: getattr(old, name) for name in (*kept, "read_at", "newest_day", "last_new_article_at")
    }
    row |= {
        "sitemap": old.id,
        "outcome": str(summary.outcome),
        "problem": summary.problem,
        "fetched_at": now,
    }
    if new_articles:
        row["last_new_article_at"] = now
    if summary.kind:
        row |= {
            "kind": summary.kind,
            "entries": summary.entries,
            "newest_day": summary.newest_day,
            "guessed": False,
        }
        row["priority"] = schedule.priority(
            old.url, schedule.placing_of(old), summary.kind, old.listed_lastmod
        )
    if response.outcome == Outcome.UNCHANGED:
        row["not_modified"] += 1
    elif summary.outcome in GOOD:
        # A partial file is read again even if the server says that it is the same.
        source = (
            Response(old.url, summary.outcome) if summary.outcome == Outcome.PARTIAL else response
        )
        row |= {name: getattr(source, name) for name in ("etag", "last_modified", "digest")}
        row |= {"not_modified": 0, "read_at": now}
    pace = schedule.pace(row["kind"], old.last_day, row["newest_day"])
    if summary.outcome in (Outcome.OK, Outcome.UNCHANGED):
        new_share = (new_articles + new_children) / (row["entries"] or 1)
        row["interval"] = wait = schedule.poll_interval(
            pace, old.interval, new_share, settings.poll_seconds
        )
        return row | {"failures": 0, "due_at": visit.due_at or now + wait}
    # What is missing or refused is unlikely to be there half a minute later.
    is_lasting = summary.outcome not in (*TRANSIENT, Outcome.PARTIAL, Outcome.UNREADABLE)
    wait = schedule.retry_seconds(
        old.failures
        + 1
        + (8 if old.guessed and summary.outcome not in TRANSIENT else 3 * is_lasting)
    )
    if pace in ("live", "index") and not is_lasting:
        wait = min(wait, _LIVE_RETRY_SECONDS)
    return row | {"failures": old.failures + 1, "due_at": visit.due_at or now + wait}
