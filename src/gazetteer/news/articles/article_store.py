"""Stores sightings: one row for each article, which later sightings can only improve."""

import time
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection, bindparam, delete, func, select, update
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among, take_ids, upsert
from gazetteer.core.db.dataframes import insert_frame, looked_up, read_frame
from gazetteer.core.db.outbox import enqueue
from gazetteer.news.articles.headline_history import note_headlines
from gazetteer.news.articles.id_ranges import add_runs
from gazetteer.news.articles.keywords import note_keywords
from gazetteer.news.articles.lastmod_anomalies import is_believed, weigh_lastmods
from gazetteer.news.articles.ownership import stored_sightings
from gazetteer.news.articles.provenance import (
    EARLIEST,
    FACTS,
    KEPT_FROM_FIRST,
    forget_sources,
    hand_over_sources,
    note_sources,
)
from gazetteer.news.articles.site_scopes import claim_sites
from gazetteer.news.articles.title_statistics import learn_from_titles
from gazetteer.news.articles.usual_languages import learn_usual_languages
from gazetteer.news.dates.date_parser import chosen_source
from gazetteer.news.dates.stamps import DAY
from gazetteer.news.db_schema import (
    article_keys,
    article_stories,
    articles,
    non_articles,
    origins,
    outlets,
    pages,
    url_variants,
)
from gazetteer.news.index.article_index import ARTICLES
from gazetteer.news.urls.non_article_rules import OWN_RULE
from gazetteer.news.urls.url_variants import find_repeats


class StoredArticles(NamedTuple):
    #: `id`, `outlet_id` and `sitemap_id` of the articles that were not known before.
    new: pl.DataFrame
    improved: int
    set_aside: int
    #: Sightings that give another day than the stored one, which stays.
    other_dates: int


def store(connection: Connection, seen: pl.DataFrame) -> StoredArticles:
    """Takes the result of `sightings` with an `outlet_id`, inside a write."""
    claim_sites(connection, seen["site"].unique(), seen["outlet_id"].unique())
    every_sighting = with_own_rules(connection, seen)
    seen = _one_for_each_key(every_sighting)
    known = _known(connection, seen["key"])
    unknown = (
        seen if known.is_empty() else seen.join(known, on="key", how="anti", maintain_order="left")
    )
    aside = unknown.filter(pl.col("rule").is_not_null())
    set_aside(connection, aside)
    new = _insert(connection, unknown.filter(pl.col("rule").is_null()))
    both = known.join(seen.select("key", *FACTS, "import_id", "partial"), on="key", suffix="_seen")
    improved = _improve(connection, both)
    changed = pl.concat(
        [frame.select("id", "outlet_id", "title", "lastmod") for frame in (new, improved)]
    )
    learn_from_titles(connection, changed.select("outlet_id", "title").drop_nulls())
    learn_usual_languages(connection, new["outlet_id"])
    _note_what_else_is_said(connection, every_sighting, new, both)
    weigh_lastmods(connection, changed.drop_nulls("lastmod"))
    repeats = find_repeats(connection, new, improved)
    if repeats:
        merge_articles(connection, repeats)
        new = new.filter(~pl.col("id").is_in(list(repeats)))
    other_dates = (both["declared"] // DAY != both["declared_seen"] // DAY).sum()
    return StoredArticles(
        new.select("id", "outlet_id", "sitemap_id"), improved.height, aside.height, int(other_dates)
    )


def _note_what_else_is_said(
    connection: Connection, seen: pl.DataFrame, new: pl.DataFrame, both: pl.DataFrame
) -> None:
    said = seen.select("key", "import_id", "title", "keywords")
    said = said.filter(pl.col("title").is_not_null() | pl.col("keywords").is_not_null())
    is_all_new = said.height == new["title"].count() and both.is_empty()
    if said.is_empty() or (is_all_new and said["keywords"].count() == 0):
        return
    stored = pl.concat(
        [
            new.select("key", "id", "outlet_id", first_title="title"),
            both.select("key", "id", "outlet_id", first_title=pl.coalesce("title", "title_seen")),
        ],
        how="vertical_relaxed",
    )
    said = said.join(stored, on="key", maintain_order="left")
    note_keywords(connection, said)
    note_headlines(connection, said)


def _known(connection: Connection, keys: pl.Series) -> pl.DataFrame:
    query = select(
        article_keys.c.key, *articles.c["id", "outlet_id", *FACTS, "import_id", "partial"]
    )
    query = query.outerjoin_from(article_keys, articles, articles.c.id == article_keys.c.article_id)
    known = read_frame(
        connection, query.where(among(connection, article_keys.c.key, keys.to_list()))
    )
    # The key of a URL that was merged into another outlasts their article, since nothing leads from
    # it to the key.
    orphans = known.filter(pl.col("id").is_null())["key"].to_list()
    if orphans:
        connection.execute(
            delete(article_keys).where(among(connection, article_keys.c.key, orphans))
        )
    claim_sites(connection, outlet_ids=known["outlet_id"].drop_nulls().unique())
    return known.drop_nulls("id")


def with_own_rules(connection: Connection, seen: pl.DataFrame) -> pl.DataFrame:
    query = select(*outlets.c["id", "keep", "set_aside"]).where(
        among(connection, outlets.c.id, seen["outlet_id"].unique())
    )
    for outlet in connection.execute(query):
        for patterns, rule in ((outlet.set_aside, OWN_RULE), (outlet.keep, None)):
            if patterns:
                applies = (pl.col("outlet_id") == outlet.id) & pl.col("path").str.contains(
                    "|".join(patterns)
                )
                seen = seen.with_columns(
                    rule=pl.when(applies).then(pl.lit(rule, pl.String)).otherwise("rule")
                )
    return seen


def set_aside(connection: Connection, aside: pl.DataFrame) -> None:
    rows = aside.with_columns(url=pl.col("origin") + pl.col("path")).select(non_articles.c.keys())
    insert_frame(connection, non_articles, rows, skip_existing=True)


def _one_for_each_key(seen: pl.DataFrame) -> pl.DataFrame:
    """In the order of their keys, which is the fastest to look up and insert."""
    if seen["key"].n_unique() == seen.height:
        return seen.sort("key")
    merged = seen.sort("is_amp", maintain_order=True).group_by("key")
    return merged.agg(
        pl.col(
            "origin", "path", "same", "site", "outlet_id", "sitemap_id", "import_id", "partial"
        ).first(),
        pl.col(KEPT_FROM_FIRST).first(ignore_nulls=True),
        pl.col(EARLIEST).min(),
        rule=pl.when(pl.col("rule").null_count() == 0).then(pl.col("rule").first()),
    ).sort("key")


def _insert(connection: Connection, new: pl.DataFrame) -> pl.DataFrame:
    if new.is_empty():
        return new.with_columns(id=pl.lit(None, pl.Int64))
    # Counted apart from the table, so that a removed article's id is never given again.
    ids = take_ids(connection, "next_article_id", new.height)
    new = new.sort("outlet_id", maintain_order=True)
    new = new.with_columns(id=pl.int_range(ids.start, ids.stop))
    new = new.with_columns(
        origin_id=_origin_ids(connection, new["origin"]),
        titled_at=pl.when(pl.col("title").is_not_null()).then(pl.lit(int(time.time()), pl.Int64)),
        date_source=chosen_source(is_believed(connection, new["outlet_id"])),
    )
    filled = [name for name in articles.c.keys() if new[name].null_count() < new.height]  # noqa: SIM118
    insert_frame(connection, articles, new.select(filled))
    insert_frame(connection, article_keys, new.select("key", article_id="id"))
    if connection.scalar(select(non_articles.c.key).limit(1)) is not None:
        vouched = new.filter(pl.col("declared").is_not_null())["key"]
        connection.execute(
            delete(non_articles).where(among(connection, non_articles.c.key, vouched.to_list()))
        )
    enqueue(connection, ARTICLES.name, ids)
    _credit_outlets(connection, new)
    return new


def _origin_ids(connection: Connection, names: pl.Series) -> pl.Series:
    distinct = set(names.unique())
    query = select(*origins.c["origin", "id"]).where(among(connection, origins.c.origin, distinct))
    ids: dict[str, int] = dict(connection.execute(query).all())
    missing = sorted(distinct - ids.keys())
    if missing:
        connection.execute(upsert(connection, origins), [{"origin": origin} for origin in missing])
        ids = dict(connection.execute(query).all())
    return names.replace_strict(ids, return_dtype=pl.Int64)


def _credit_outlets(connection: Connection, new: pl.DataFrame) -> None:
    runs = new.group_by("outlet_id").agg(first=pl.col("id").min(), last=pl.col("id").max()).rows()
    add_runs(connection, runs)
    credit = update(outlets).where(outlets.c.id == bindparam("outlet"))
    connection.execute(
        credit.values(
            articles=outlets.c.articles + bindparam("added"), last_new_article_at=time.time()
        ),
        [{"outlet": outlet, "added": last - first + 1} for outlet, first, last in runs],
    )
    fetching = select(outlets.c.id).where(
        outlets.c.fetch_pages, among(connection, outlets.c.id, [run[0] for run in runs])
    )
    wanted = connection.scalars(fetching).all()
    if wanted:
        due = new.filter(pl.col("outlet_id").is_in(wanted)).select(
            article_id="id", host="site", due_at=0.0
        )
        insert_frame(connection, pages, due)


def _improve(connection: Connection, both: pl.DataFrame) -> pl.DataFrame:
    """Returns the changed rows, with `title` and `lastmod` only where those are new."""
    if both.is_empty():
        return both
    note_sources(connection, both)
    # Our own exports give the outlet's language for an article that has none, which is no news.
    usual = looked_up(connection, both["outlet_id"], outlets.c.language)
    both = both.with_columns(
        language_seen=pl.when(pl.col("language_seen").ne_missing(usual)).then("language_seen")
    )
    if both["id"].n_unique() < both.height:
        both = _one_for_each_article(both)
    best = {name: pl.coalesce(name, f"{name}_seen") for name in KEPT_FROM_FIRST}
    best |= {name: pl.min_horizontal(name, f"{name}_seen") for name in EARLIEST}
    best["partial"] = pl.when(pl.col("partial") & pl.col("partial_seen")).then(True)
    is_new = {name: value.ne_missing(pl.col(name)) for name, value in best.items()}
    changed = both.filter(pl.any_horizontal(is_new.values()))
    changed = changed.with_columns(
        **best, has_new_title=is_new["title"], has_new_lastmod=is_new["lastmod"]
    )
    revise(connection, changed)
    titled = changed.filter("has_new_title")["id"].to_list()
    if titled:
        theirs = among(connection, articles.c.id, titled)
        connection.execute(update(articles).where(theirs).values(titled_at=int(time.time())))
    return changed.with_columns(
        pl.when(f"has_new_{name}").then(name).alias(name) for name in ("title", "lastmod")
    )


def _one_for_each_article(both: pl.DataFrame) -> pl.DataFrame:
    earliest = [f"{name}_seen" for name in EARLIEST]
    others = pl.exclude("id", *earliest)
    return both.group_by("id", maintain_order=True).agg(
        others.first(ignore_nulls=True), pl.col(earliest).min()
    )


def revise(connection: Connection, changed: pl.DataFrame) -> None:
    """Gives stored articles these facts. Takes `id`, `outlet_id`, `partial` and all of `FACTS`."""
    if not changed.is_empty():
        changed = changed.with_columns(
            date_source=chosen_source(is_believed(connection, changed["outlet_id"]))
        )
        rows = changed.select(*FACTS, "partial", "date_source", article="id").to_dicts()
        connection.execute(update(articles).where(articles.c.id == bindparam("article")), rows)
        enqueue(connection, ARTICLES.name, changed["id"])


def merge_articles(connection: Connection, repeats: dict[int, int]) -> None:
    """Each repeat's URL and facts pass to the article that it repeats, which keeps the
    shorter URL.
    """
    if not repeats:
        return
    theirs = select(articles.c.outlet_id).where(
        among(connection, articles.c.id, [*repeats, *repeats.values()])
    )
    claim_sites(connection, outlet_ids=connection.scalars(theirs.distinct()).all())
    is_repeat = among(connection, articles.c.id, repeats)
    seen = stored_sightings(connection, is_repeat).with_columns(
        heir=pl.col("id").replace_strict(repeats)
    )
    variants = select(url_variants.c.key, url_variants.c.article_id.label("id"))
    variants = variants.where(among(connection, url_variants.c.article_id, repeats))
    keys = pl.concat([seen.select("key", "id"), read_frame(connection, variants)]).unique()
    heirs = keys.select(url="key", heir=pl.col("id").replace_strict(repeats)).to_dicts()
    for table in (article_keys, url_variants):
        handing = (
            update(table)
            .where(table.c.key == bindparam("url"))
            .values(article_id=bindparam("heir"))
        )
        connection.execute(handing, heirs)
    fetched = read_frame(
        connection, select(pages).where(among(connection, pages.c.article_id, repeats))
    )
    insert_frame(
        connection,
        pages,
        fetched.with_columns(pl.col("article_id").replace(repeats)),
        skip_existing=True,
    )
    hand_over_sources(connection, repeats)
    delete_articles(connection, is_repeat)
    store(connection, seen.drop("id", "heir"))
    shorten = update(articles).where(
        articles.c.id == bindparam("heir"),
        func.length(articles.c.path) > func.length(bindparam("shorter")),
    )
    connection.execute(
        shorten.values(path=bindparam("shorter")), seen.select("heir", shorter="path").to_dicts()
    )
    enqueue(connection, ARTICLES.name, repeats.values())


def delete_articles(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    """Returns the sightings that they stood for."""
    gone = stored_sightings(connection, condition)
    ids = gone["id"].to_list()
    own_key = among(connection, article_keys.c.key, gone["key"].to_list()) & among(
        connection, article_keys.c.article_id, ids
    )
    connection.execute(delete(article_keys).where(own_key))
    connection.execute(delete(pages).where(among(connection, pages.c.article_id, ids)))
    connection.execute(
        delete(url_variants).where(among(connection, url_variants.c.article_id, ids))
    )
    in_story = among(connection, article_stories.c.article_id, ids)
    connection.execute(delete(article_stories).where(in_story))
    forget_sources(connection, ids)
    connection.execute(delete(articles).where(condition))
    enqueue(connection, ARTICLES.name, ids)
    for outlet_id, count in gone["outlet_id"].value_counts().rows():
        connection.execute(
            update(outlets)
            .where(outlets.c.id == outlet_id)
            .values(articles=outlets.c.articles - count)
        )
    return gone.drop("id")
