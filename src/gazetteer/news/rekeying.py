"""Keys stored articles again when the rules for URLs have changed, so that none is then taken for a new one."""

from sqlalchemy import Connection, delete, func, select

from gazetteer.core.database import among, get_fact, set_fact
from gazetteer.core.frames import insert_frame, read_frame
from gazetteer.core.home import Home
from gazetteer.news.index import ARTICLES
from gazetteer.news.ownership import stored_sightings
from gazetteer.news.store import delete_articles, store
from gazetteer.news.tables import article_keys, articles
from gazetteer.news.url_columns import KEY_VERSION

_FACT = "article_key_version"


def update_keys(home: Home) -> None:
    with home.read() as connection:
        if get_fact(connection, _FACT) == KEY_VERSION:
            return
    with home.write() as connection:
        if get_fact(connection, _FACT) not in (None, KEY_VERSION):
            _rekey(connection)
        set_fact(connection, _FACT, KEY_VERSION)


def _rekey(connection: Connection) -> None:
    connection.execute(delete(article_keys))
    for first in range(0, (connection.scalar(select(func.max(articles.c.id))) or 0) + 1, ARTICLES.batch_size):
        seen = stored_sightings(connection, articles.c.id.between(first, first + ARTICLES.batch_size - 1)).sort("id")
        insert_frame(connection, article_keys, seen.select("key", article_id="id"), skip_existing=True)
        keyed = read_frame(connection, select(article_keys).where(among(connection, article_keys.c.key, seen["key"])))
        repeats = seen.join(keyed, left_on="id", right_on="article_id", how="anti")
        if not repeats.is_empty():
            delete_articles(connection, among(connection, articles.c.id, repeats["id"]))
            store(connection, repeats.drop("id"))
