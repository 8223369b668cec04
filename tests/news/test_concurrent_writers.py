import random
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import polars as pl
import pytest
from sqlalchemy import func, select

from gazetteer.core.home import Home
from gazetteer.core.index.indexer import open_index
from gazetteer.core.query.tree import Everything
from gazetteer.news.db_schema import article_keys, articles, lastmod_days, outlets, spellings
from gazetteer.news.index.article_index import ARTICLES
from gazetteer.news.io.importer import import_frames
from tests.support.source_servers import running_pgbouncer

WRITERS = 4


def batch(chance, writer):
    """Mostly of the writer's own site, and otherwise URLs that others list too."""
    sites = [writer] + [chance.randrange(WRITERS + 1)] * (chance.random() < 0.4)
    keys = [(chance.choice(sites), chance.randrange(150)) for _ in range(40)]
    return pl.DataFrame(
        {
            "url": [f"https://site{site}.example/news/a-story-{n}" for site, n in keys],
            "title": [f"the word{n % 7} of today" for _, n in keys],
            "lastmod": [f"2024-03-{n % 9 + 1:02}T10:{n % 60:02}:00Z" for _, n in keys],
        }
    )


def totals(home):
    tallies = (
        select(*outlets.c["site", "articles"]),
        select(outlets.c.site, *lastmod_days.c["day", "articles"]).join(lastmod_days),
        select(spellings.c.spelling, func.sum(spellings.c.uses)).group_by(spellings.c.spelling),
        select(article_keys.c.key, articles.c.title).join(
            articles, articles.c.id == article_keys.c.article_id
        ),
        select(func.count(), func.max(articles.c.id)),
    )
    with home.read() as connection:
        stored = [sorted(connection.execute(query)) for query in tallies]
    return stored, open_index(home, ARTICLES).count(Everything())


@pytest.mark.services
def test_writers_behind_a_pooler_store_what_one_writer_does(postgres, tmp_path):
    chance = random.Random(1)
    batches = [[batch(chance, writer) for _ in range(5)] for writer in range(WRITERS)]
    with Home(tmp_path / "alone") as alone:
        import_frames(alone, [pl.concat(chain(*batches))])
        expected = totals(alone)
    with running_pgbouncer(postgres, size=WRITERS - 1) as port:
        url = postgres.new_database().replace(str(postgres.port), str(port), 1)
        with Home(tmp_path / "home", database_url=url) as home, ThreadPoolExecutor(WRITERS) as pool:
            results = list(pool.map(lambda own: import_frames(home, own), batches))
            assert totals(home) == expected
    assert sum(result.added for result in results) == expected[1]
