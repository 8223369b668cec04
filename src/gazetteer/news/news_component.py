import time

from sqlalchemy import Connection, func, select

from gazetteer.core.component import Component
from gazetteer.core.db.database import count_rows
from gazetteer.core.home import Home
from gazetteer.core.workers.background_jobs import BackgroundJob
from gazetteer.news.db_schema import (
    frozen_results,
    outlets,
    request_counts,
    saved_queries,
    sitemaps,
)
from gazetteer.news.index.article_index import ARTICLES
from gazetteer.news.saved.frozen_files import synchronise_files


def _totals(connection: Connection) -> dict[str, int]:
    outlet_count, article_count = connection.execute(
        select(func.count(), func.sum(outlets.c.articles))
    ).one()
    listings = select(func.count(), func.count(sitemaps.c.read_at)).where(
        sitemaps.c.kind.is_(None) & ~sitemaps.c.guessed | sitemaps.c.kind.not_in(["robots", "page"])
    )
    known, crawled = connection.execute(listings).one()
    requests = {
        f"requests_{outcome}": count
        for outcome, count in connection.execute(select(request_counts))
    }
    return {
        "outlets": outlet_count,
        "articles": int(article_count or 0),
        "sitemaps_known": known,
        "sitemaps_crawled": crawled,
        **requests,
        **{table.name: count_rows(connection, table) for table in (saved_queries, frozen_results)},
    }


def _poll(home: Home) -> None:
    from gazetteer.news.run_crawl import poll

    poll(home)


def _group(home: Home) -> None:
    from gazetteer.news.stories.analyse import group_new_articles

    started = time.monotonic()
    group_new_articles(home)
    # A trickle of articles on a busy day must not keep a core busy.
    home.stopping.wait(time.monotonic() - started)


def _read(home: Home) -> None:
    from gazetteer.news.stories.analyse import read_new_articles

    read_new_articles(home)


def _send_digest(home: Home) -> None:
    from gazetteer.news.digest.digest_schedule import send_due_digest

    send_due_digest(home)


def _prepare_lexicons(home: Home) -> None:
    from gazetteer.news.search.lexicon_warming import prepare_lexicons

    prepare_lexicons(home)


_JOBS = [
    BackgroundJob("crawl", _poll, 2),
    BackgroundJob("stories", _group, 5),
    BackgroundJob("meaning", _read, 20),
    BackgroundJob("digest", _send_digest, 10),
    BackgroundJob("lexicons", _prepare_lexicons, 60),
    BackgroundJob("frozen files", synchronise_files, 600),
]
COMPONENT = Component(indexes=[ARTICLES], jobs=_JOBS, totals=_totals)
