"""The news half's record.

Times are Unix seconds; a stamp is a date as an outlet wrote it (see `stamps`).
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
)

from gazetteer.core.db.core_tables import Id, OrderedText, metadata
from gazetteer.core.monitors.monitor_tables import alert_targets

outlets = Table(
    "outlets",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    # The host without www., with its port if that is not the default.
    Column("site", Text, nullable=False),
    # A path such as /sport, or empty for the whole site.
    Column("section", Text, nullable=False, default=""),
    # As it was added; null for an outlet that was only imported, which is never crawled.
    Column("url", Text),
    # Each private host:port by which the user added it.
    Column("permits", JSON, nullable=False, default=[]),
    Column("country", Text),  # ISO 3166, upper case
    Column("language", Text),  # ISO 639, lower case
    Column("place", Text),
    Column("reach", Text),
    Column("type", Text),
    Column("unchecked", Boolean, nullable=False, default=False),
    Column("paused", Boolean, nullable=False, default=False),
    Column("fetch_pages", Boolean, nullable=False, default=False),
    # Patterns of URLs that are articles whatever the rules say.
    Column("keep", JSON, nullable=False, default=[]),
    Column("set_aside", JSON, nullable=False, default=[]),  # patterns of URLs that are not
    Column("brands", JSON, nullable=False, default=[]),  # learned endings of its titles
    Column("labels", JSON, nullable=False, server_default="[]"),  # learned: see `labels`
    Column("state", Text, nullable=False, default="new"),  # ok, new, blocked, unreachable or empty
    Column("problem", Text),
    Column("backfilling", Boolean, nullable=False, default=False),
    Column("articles", BigInteger, nullable=False, default=0),
    Column("added_at", Double, nullable=False),
    Column("crawled_at", Double),
    Column("last_new_article_at", Double),
    Column("usual_language", Text),  # learned where `language` is not given
    Index(None, "site", "section", unique=True),
    sqlite_autoincrement=True,
)


def _outlet_key() -> Column[int]:
    return Column("outlet_id", ForeignKey(outlets.c.id, ondelete="CASCADE"), primary_key=True)


outlet_collections = Table(
    "outlet_collections", metadata, _outlet_key(), Column("collection", Text, primary_key=True)
)

hosts = Table(
    "hosts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("paused_until", Double, nullable=False, default=0),  # at its own request
    # After failures, or for a long Crawl-delay.
    Column("resting_until", Double, nullable=False, default=0),
    # Null while a crawler has it, and so also after one was killed.
    Column("last_request_at", Double),
)

robots_files = Table(
    "robots_files",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("text", Text),  # null while it does not answer, which disallows everything
    Column("outcome", Text, nullable=False),
    Column("problem", Text),
    Column("failures", Integer, nullable=False),
    Column("fetched_at", Double, nullable=False),
    Column("due_at", Double, nullable=False),
)

# Whatever is fetched for the links in it: sitemaps, feeds, and the robots.txt and home page that
# name them.
sitemaps = Table(
    "sitemaps",
    metadata,
    Column("id", Id, primary_key=True),
    Column("url_key", BigInteger, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("kind", Text),  # robots, page, index, news, urlset, text or feed; null until it is read
    # Nothing named it, so its absence is no problem.
    Column("guessed", Boolean, nullable=False, default=False),
    Column("last_day", Integer),  # of the period in its name
    # Whether a day in its name is all that it covers; null if its siblings do not tell.
    Column("is_daily", Boolean),
    Column("series", BigInteger, index=True),  # shared by the numbered pages of one archive
    Column("page", BigInteger),  # its number in the series
    Column("newest_first", Boolean),  # whether the series' lowest number holds its newest articles
    Column("newest_day", Integer),  # among its entries
    Column("listed_lastmod", BigInteger),  # stamp, from its index
    Column("priority", BigInteger, nullable=False),  # the highest goes first
    Column("due_at", Double, nullable=False),
    Column("interval", Double),
    Column("outcome", Text),
    Column("problem", Text),
    Column("failures", Integer, nullable=False, default=0),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("not_modified", Integer, nullable=False, default=0),  # answers of 304 since `read_at`
    Column("digest", Text),
    Column("entries", Integer),
    Column("fetched_at", Double),
    Column("read_at", Double),  # when its whole body last arrived
    Column("last_new_article_at", Double),
    Index(None, "due_at"),
    Index(None, "host", "priority"),
    sqlite_autoincrement=True,
)

outlet_sitemaps = Table(
    "outlet_sitemaps",
    metadata,
    _outlet_key(),
    Column(
        "sitemap_id", ForeignKey(sitemaps.c.id, ondelete="CASCADE"), primary_key=True, index=True
    ),
    Column("parent_id", BigInteger),
    Column("depth", Integer, nullable=False),
)

request_counts = Table(
    "request_counts",
    metadata,
    Column("outcome", Text, primary_key=True),
    Column("requests", BigInteger, nullable=False),
)

origins = Table(
    "origins",
    metadata,
    Column("id", Id, primary_key=True),
    Column("origin", Text, nullable=False, unique=True),  # https://www.example.org
)

# This table is most of the disk, so it has no second index and no foreign keys.
articles = Table(
    "articles",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("outlet_id", BigInteger, nullable=False),
    Column("sitemap_id", BigInteger),
    Column("origin_id", BigInteger, nullable=False),
    Column("path", Text, nullable=False),
    Column("title", Text),
    Column("language", Text),  # null: the outlet's
    # A place in stamps.DATE_SOURCES: which of the stamps below is believed.
    Column("date_source", SmallInteger),
    Column("declared", BigInteger),
    Column("page_date", BigInteger),
    Column("url_date", BigInteger),
    Column("sitemap_date", BigInteger),
    Column("lastmod", BigInteger),  # the earliest seen
    Column("import_id", BigInteger),  # the import that brought it; null for a crawl
    Column("partial", Boolean),  # true if it is held only as a result of someone's search
    Column("titled_at", BigInteger),  # when its title was first seen
)

# Each list of keywords or categories that a source has given an article, joined by commas.
article_keywords = Table(
    "article_keywords",
    metadata,
    Column("article_id", BigInteger, primary_key=True),
    Column("import_id", BigInteger, primary_key=True),  # 0 for the crawl
    Column("keywords", Text, primary_key=True),
    sqlite_with_rowid=False,
)

# The titles that an article has had after the one in `articles`.
later_headlines = Table(
    "later_headlines",
    metadata,
    Column("article_id", BigInteger, primary_key=True),
    Column("import_id", BigInteger, primary_key=True),  # 0 for the crawl
    Column("title", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    sqlite_with_rowid=False,
)

imports = Table(
    "imports",
    metadata,
    Column("id", Id, primary_key=True),
    Column("file", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("imported_at", Double, nullable=False),
    # It holds all that its outlets published, on any topic.
    Column("whole", Boolean, nullable=False),
    Column("reason", Text, nullable=False),  # for `whole`
    Column("articles", BigInteger, nullable=False),  # how many it added
    # Its articles lie between these, perhaps among others.
    Column("first_id", BigInteger, nullable=False),
    Column("last_id", BigInteger, nullable=False),
    Column("outlet_ids", JSON, nullable=False),  # those that it created
    sqlite_autoincrement=True,
)

# What each source says of an article that several have listed, so that an import can be undone.
article_sources = Table(
    "article_sources",
    metadata,
    Column("article_id", BigInteger, primary_key=True),
    Column("import_id", BigInteger, primary_key=True, index=True),  # 0 for the crawl
    Column("title", Text),
    Column("language", Text),
    Column("declared", BigInteger),
    Column("page_date", BigInteger),
    Column("url_date", BigInteger),
    Column("sitemap_date", BigInteger),
    Column("lastmod", BigInteger),
    Column("partial", Boolean),
    sqlite_with_rowid=False,
)

# What a site's own URLs have shown of their query parameters: see `url_variants`.
url_parameters = Table(
    "url_parameters",
    metadata,
    Column("site", Text, primary_key=True),
    # `name`, or `name=value` where only that value is meant.
    Column("parameter", Text, primary_key=True),
    Column("verdict", Text, nullable=False),
    Column("witness", BigInteger),  # the one article that has shown it to be idle so far
)

# URLs with a parameter that is not known to tell articles apart.
url_variants = Table(
    "url_variants",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),  # as in `article_keys`
    Column("site", Text, nullable=False, index=True),
    Column("path", Text, nullable=False),  # in the spelling that the key is made from
    # The key of the URL without those parameters.
    Column("stem", BigInteger, nullable=False, index=True),
    Column("article_id", BigInteger, nullable=False, index=True),
)

article_keys = Table(
    "article_keys",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),  # see `url_columns.identify`
    Column("article_id", BigInteger, nullable=False),
)

# Ranges of ids that between them hold all of an outlet's articles, and perhaps others.
article_runs = Table(
    "article_runs",
    metadata,
    _outlet_key(),
    Column("first_id", BigInteger, primary_key=True),
    Column("last_id", BigInteger, nullable=False),
)

pages = Table(
    "pages",
    metadata,
    Column("article_id", Id, primary_key=True, autoincrement=False),
    Column("host", Text, nullable=False),
    Column("due_at", Double),  # null once it is settled
    Column("outcome", Text),
    Column("problem", Text),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("text", Text),
    Index(None, "host", "due_at"),
    Index(None, "due_at"),
)

non_articles = Table(
    "non_articles",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    Column("outlet_id", ForeignKey(outlets.c.id, ondelete="CASCADE"), nullable=False),
    Column("sitemap_id", BigInteger),
    Column("url", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("title", Text),
    Column("language", Text),
    Column("declared", BigInteger),
    Column("sitemap_date", BigInteger),
    Column("lastmod", BigInteger),
    Index(None, "outlet_id", "rule"),
)

# How many of an outlet's articles have their lastmod on each day, to tell rebuilds from busy days.
lastmod_days = Table(
    "lastmod_days",
    metadata,
    _outlet_key(),
    Column("day", Integer, primary_key=True),
    Column("articles", BigInteger, nullable=False),
    Column("crowd", BigInteger, nullable=False),  # at least as many as share any one minute
    Column("first_id", BigInteger, nullable=False),
    Column("last_id", BigInteger, nullable=False),
    # How far it stood out when last read.
    Column("judged", BigInteger, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

# Spans of lastmod, within one day, that are not believed.
rebuilds = Table(
    "rebuilds",
    metadata,
    _outlet_key(),
    Column("first_stamp", BigInteger, primary_key=True),
    Column("last_stamp", BigInteger, nullable=False),
    Column("day", Integer, nullable=False),
    Column("reason", Text, nullable=False),
)

# Each article's story. The index finds a story's articles.
article_stories = Table(
    "article_stories",
    metadata,
    Column("article_id", Id, primary_key=True, autoincrement=False),
    Column("story_id", BigInteger, nullable=False),
    Column("day", Integer),  # the article's, when it joined; with another it must join anew
    Column("by_model", Boolean, nullable=False),
)

story_merges = Table(
    "story_merges",
    metadata,
    Column("story_id", Id, primary_key=True, autoincrement=False),
    Column("merged_into", BigInteger, nullable=False, index=True),
)

narratives = Table(
    "narratives",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("claim", Text, nullable=False),
    Column("within", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("words_only", Boolean, nullable=False),
    Column("sampled_up_to", BigInteger),
    Column("author", Text, nullable=False),
    Column("added_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

narrative_labels = Table(
    "narrative_labels",
    metadata,
    Column("narrative_id", ForeignKey(narratives.c.id, ondelete="CASCADE"), primary_key=True),
    Column("url", Text, primary_key=True),
    Column("author", Text, primary_key=True),
    Column("headline", Text, nullable=False),
    Column("label", Boolean),  # null for unsure
    Column("is_random", Boolean, nullable=False),
    Column("labelled_at", Double, nullable=False),
)

spellings = Table(
    "spellings",
    metadata,
    Column("word", OrderedText, primary_key=True),
    Column("spelling", Text, primary_key=True),
    Column("lane", Integer, primary_key=True, server_default="0"),  # see `own_lane`
    Column("uses", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)


# A search is stored as the fields of `Search`, with outlets by id: see `outlet_pins`.
saved_queries = Table(
    "saved_queries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("search", JSON, nullable=False),
    Column("vs", JSON, nullable=False),  # further queries, shown beside the search's own
    Column("unit", Text),
    Column("as_share", Boolean, nullable=False),
    Column("author", Text, nullable=False),
    Column("saved_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

# Where each reader's last digest of a saved query ended.
digest_marks = Table(
    "digest_marks",
    metadata,
    Column("saved_id", ForeignKey(saved_queries.c.id, ondelete="CASCADE"), primary_key=True),
    Column("reader", Text, primary_key=True),  # empty for the schedule
    Column("last_article", BigInteger, nullable=False),
    Column("last_day", Integer),  # the latest that was held
    Column("articles", BigInteger, nullable=False),
    Column("made_at", Double, nullable=False),
)

unsent_digests = Table(
    "unsent_digests",
    metadata,
    Column("id", Id, primary_key=True),
    Column("target_id", ForeignKey(alert_targets.c.id, ondelete="CASCADE"), nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
)

frozen_results = Table(
    "frozen_results",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("file", Text, nullable=False),  # in the home's folder `frozen`
    Column("sha256", Text, nullable=False),
    Column("search", JSON, nullable=False),
    Column("vs", JSON, nullable=False, server_default="[]"),
    Column("articles", BigInteger, nullable=False),
    # The names of all that were searched, with a match or not.
    Column("outlets", JSON, nullable=False),
    Column("version", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("frozen_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

# Each frozen result's file in pieces, where the database is a server that machines may share.
frozen_parts = Table(
    "frozen_parts",
    metadata,
    Column("frozen_id", ForeignKey(frozen_results.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
