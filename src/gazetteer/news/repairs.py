"""What is put right in articles that format 0001 has stored."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, delete, func, insert, or_, select, update
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among, take_due_mark
from gazetteer.core.db.dataframes import insert_frame, read_frame
from gazetteer.core.home import Home
from gazetteer.core.text.word_columns import fold
from gazetteer.news.articles.article_store import delete_articles, merge_articles, revise, store
from gazetteer.news.articles.id_ranges import batches_of
from gazetteer.news.articles.ownership import create_outlet, owners, stored_sightings
from gazetteer.news.articles.reclassify import move
from gazetteer.news.articles.title_statistics import learn_labels
from gazetteer.news.crawl.frontier import MISREAD, READ_AGAIN, set_placings
from gazetteer.news.crawl.schedule import LIVE_KINDS
from gazetteer.news.db_schema import (
    article_keys,
    articles,
    frozen_results,
    imports,
    origins,
    outlet_sitemaps,
    outlets,
    robots_files,
    saved_queries,
    sitemaps,
    spellings,
)
from gazetteer.news.headlines.brands import brand_key
from gazetteer.news.io.import_history import set_scope
from gazetteer.news.io.import_scope import judge_scope
from gazetteer.news.saved.outlet_pins import pinned_columns
from gazetteer.news.search.controls import Search
from gazetteer.news.urls.sitemap_series import believed_days, place_siblings
from gazetteer.news.urls.sites import is_public_suffix, origin_of, site_of
from gazetteer.news.urls.url_variants import find_repeats

_SAMPLE = 50_000


def repair_news(home: Home) -> None:
    """Migration 0002 marks this as due, and the home runs it when it is next opened."""
    with home.write() as connection:
        if take_due_mark(connection, "repair_news"):
            _repair(connection)


def _repair(connection: Connection) -> None:
    _fold_again(connection)
    _pin_outlets(connection)
    aliased = [row for row in connection.execute(select(origins)) if _has_new_site(row.origin)]
    has_query = articles.c.path.contains("?")
    rekey(
        connection,
        or_(has_query, among(connection, articles.c.origin_id, [row.id for row in aliased])),
    )
    for outlet in connection.execute(select(outlets)).all():
        if _is_suffix(outlet.site):
            _split_outlet(connection, outlet)
    _register_imports(connection)
    _place_sitemaps(connection)
    _drop_false_sitemap_days(connection)
    _read_again(connection)
    for outlet_id in connection.scalars(select(outlets.c.id).where(outlets.c.articles > 0)).all():
        learn_labels(connection, outlet_id)


def rekey(connection: Connection, chosen: ColumnElement[bool]) -> None:
    """Gives articles the keys that today's rules make, and merges those that then share one."""
    connection.execute(
        delete(article_keys).where(
            article_keys.c.article_id.in_(select(articles.c.id).where(chosen))
        )
    )
    for batch in _batches(connection):
        seen = stored_sightings(connection, batch & chosen).sort("id")
        insert_frame(
            connection, article_keys, seen.select("key", article_id="id"), skip_existing=True
        )
        keyed = read_frame(
            connection,
            select(article_keys).where(among(connection, article_keys.c.key, seen["key"])),
        )
        repeats = seen.join(keyed, left_on="id", right_on="article_id", how="anti")
        if not repeats.is_empty():
            delete_articles(connection, among(connection, articles.c.id, repeats["id"]))
            store(connection, repeats.drop("id"))
        kept = seen.join(repeats, on="id", how="anti")
        merge_articles(connection, find_repeats(connection, kept, kept.clear()))


def _batches(connection: Connection) -> Iterator[ColumnElement[bool]]:
    last = connection.scalar(select(func.max(articles.c.id))) or 0
    return (
        articles.c.id.between(first, first + _SAMPLE - 1) for first in range(1, last + 1, _SAMPLE)
    )


def _is_suffix(site: str) -> bool:
    return "." in site and is_public_suffix(site)


def _has_new_site(url: str) -> bool:
    """Format 0001 took the `amp` of amp.com.au for a way to show the site com.au."""
    name, _, rest = site_of(url).partition(".")
    return name in ("m", "mobile", "amp") and _is_suffix(rest)


def _split_outlet(connection: Connection, outlet: Row[Any]) -> None:
    """An outlet such as com.au takes the site that it was added by, and each other site in it
    becomes an outlet.
    """
    if outlet.url and _has_new_site(outlet.url):
        site = site_of(outlet.url)
        name = site + outlet.section if outlet.name == outlet.site + outlet.section else outlet.name
        connection.execute(
            update(outlets).where(outlets.c.id == outlet.id).values(site=site, name=name)
        )
    query = select(sitemaps).join(outlet_sitemaps).where(outlet_sitemaps.c.outlet_id == outlet.id)
    for sitemap in connection.execute(query.order_by(outlet_sitemaps.c.depth)).all():
        if _has_new_site(sitemap.url):
            heir = _outlet_of(
                connection, outlet, site_of(sitemap.url), origin_of(sitemap.url) + "/"
            )
            link = (outlet_sitemaps.c.outlet_id == outlet.id) & (
                outlet_sitemaps.c.sitemap_id == sitemap.id
            )
            connection.execute(update(outlet_sitemaps).where(link).values(outlet_id=heir))
            connection.execute(
                update(sitemaps)
                .where(sitemaps.c.id == sitemap.id)
                .values(host=site_of(sitemap.url))
            )
    for batch in batches_of(connection, outlet.id):
        seen = stored_sightings(connection, batch)
        for origin in filter(_has_new_site, seen["origin"].unique()):
            _outlet_of(connection, outlet, site_of(origin), None)
        heirs = seen.with_columns(heir=owners(connection, seen)).filter(pl.col("heir") != outlet.id)
        for (heir,), inherited in heirs.partition_by("heir", as_dict=True).items():
            move(connection, inherited, outlet.id, heir)
    emptied = (outlets.c.id == outlet.id) & outlets.c.url.is_(None) & (outlets.c.articles == 0)
    connection.execute(delete(outlets).where(emptied))


def _outlet_of(connection: Connection, like: Row[Any], site: str, url: str | None) -> int:
    known = connection.scalar(
        select(outlets.c.id).where(outlets.c.site == site, outlets.c.section == like.section)
    )
    facts = {
        name: getattr(like, name) for name in ("country", "language", "state", "paused", "permits")
    }
    return known or create_outlet(connection, site, like.section, url=url, **facts)


def _place_sitemaps(connection: Connection) -> None:
    siblings = defaultdict(list)
    for row in connection.execute(
        select(sitemaps, *outlet_sitemaps.c["outlet_id", "parent_id"]).join(outlet_sitemaps)
    ):
        siblings[row.outlet_id, row.parent_id].append(row)
    for rows in siblings.values():
        placings = place_siblings(row.url for row in rows)
        set_placings(connection, [(row, placings[row.url]) for row in rows])


def _drop_false_sitemap_days(connection: Connection) -> None:
    is_daily: dict[int, bool | None] = dict(
        connection.execute(select(*sitemaps.c["id", "is_daily"])).all()
    )
    confirmed = pl.col("sitemap_id").replace_strict(is_daily, default=None, return_dtype=pl.Boolean)
    for batch in _batches(connection):
        seen = stored_sightings(connection, batch & articles.c.sitemap_date.is_not(None))
        seen = seen.with_columns(group=pl.struct("outlet_id", "sitemap_date"))
        seen = seen.with_columns(sitemap_date=believed_days("group", confirmed))
        revise(connection, seen.filter(pl.col("sitemap_date").is_null()))


def _read_again(connection: Connection) -> None:
    """Feeds may have been decoded wrongly, and a sitemap whose URLs have queries may have lost
    articles.
    """
    with_queries = select(articles.c.sitemap_id).where(articles.c.path.contains("?"))
    connection.execute(update(sitemaps).where(sitemaps.c.id.in_(with_queries)).values(READ_AGAIN))
    live = update(sitemaps).where(sitemaps.c.kind.in_(LIVE_KINDS))
    connection.execute(live.values(READ_AGAIN | {"digest": MISREAD}))
    # A firewall's challenge was taken for a missing file.
    of_empty = select(outlet_sitemaps.c.sitemap_id).join(outlets).where(outlets.c.state == "empty")
    connection.execute(update(sitemaps).where(sitemaps.c.id.in_(of_empty)).values(READ_AGAIN))
    connection.execute(update(robots_files).values(due_at=0))


def _register_imports(connection: Connection) -> None:
    """Which file brought which article was not kept, so all of them count as one import."""
    uncrawled = connection.scalars(select(outlets.c.id).where(outlets.c.url.is_(None))).all()
    is_imported = among(connection, articles.c.outlet_id, uncrawled)
    figures = select(func.count(), func.min(articles.c.id), func.max(articles.c.id)).where(
        is_imported
    )
    count, first, last = connection.execute(figures).one()
    if not count:
        return
    sample = stored_sightings(
        connection, is_imported & (articles.c.id % (count // _SAMPLE + 1) == 0)
    )
    scope = judge_scope(sample.with_columns(url=pl.col("origin") + pl.col("path")), ())
    row = insert(imports).values(
        file="(earlier imports)", digest="", imported_at=time.time(), **scope._asdict()
    )
    row = row.values(articles=count, first_id=first, last_id=last, outlet_ids=uncrawled)
    import_id = connection.execute(row.returning(imports.c.id)).scalar_one()
    connection.execute(update(articles).where(is_imported).values(import_id=import_id))
    set_scope(connection, import_id, scope)


def _fold_again(connection: Connection) -> None:
    """More letters count as the same one."""
    known = read_frame(connection, select(spellings))
    changed = known.filter(fold(known["word"]) != known["word"])
    connection.execute(
        delete(spellings).where(among(connection, spellings.c.word, changed["word"].unique()))
    )
    folded = changed.with_columns(fold(changed["word"])).group_by(pl.exclude("uses")).sum()
    insert_frame(connection, spellings, folded, add_to="uses")
    for outlet_id, brands in connection.execute(select(*outlets.c["id", "brands"])).all():
        keys = [brand if brand.isascii() else brand_key(brand) for brand in brands]
        if keys != brands:
            connection.execute(update(outlets).where(outlets.c.id == outlet_id).values(brands=keys))


def _pin_outlets(connection: Connection) -> None:
    for table in (saved_queries, frozen_results):
        for row in connection.execute(select(table)).all():
            pinned = pinned_columns(connection, Search(**row.search), row.vs)
            connection.execute(update(table).where(table.c.id == row.id).values(pinned))
