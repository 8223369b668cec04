"""What a worker does with fetched sitemaps and feeds. Small ones come in batches, to share the cost of each step."""

from dataclasses import dataclass, field

import polars as pl

from gazetteer.news.crawl.listings import Listing, read_listing
from gazetteer.news.crawl.outcomes import Outcome
from gazetteer.news.crawl.unpacking import DocumentError
from gazetteer.news.dates import read_dates
from gazetteer.news.rules import LISTED_RULE, SHORT_NAME
from gazetteer.news.sightings import sightings
from gazetteer.news.sitemap_names import day_in_name, lists_no_articles
from gazetteer.news.stamps import DAY
from gazetteer.news.urls import resolved

_COLUMNS = ("url", "title", "language", "declared", "lastmod")
_SITEMAP_FILE = r"(?i)(?:sitemap.*\.(?:xml|gz)|sitemap[^/]*\.txt)(?:\?|\s*$)"
_XML_FILE = r"(?i)\.xml(?:\.gz)?\s*$"


@dataclass(frozen=True)
class Document:
    id: int
    #: After any redirects.
    url: str
    body: bytes
    is_cut: bool = False
    #: Whether a web page is what was asked for.
    is_page: bool = False


@dataclass
class Summary:
    outcome: Outcome
    problem: str | None = None
    kind: str | None = None
    entries: int = 0
    newest_day: int | None = None
    language: str | None = None
    #: URLs, each with the stamp of its lastmod.
    children: dict[str, int | None] = field(default_factory=dict)


def read_documents(
    documents: list[Document], max_bytes: int, max_entries: int
) -> tuple[dict[int, Summary], pl.DataFrame | None]:
    """A summary of each, and their `sightings` with a `sitemap_id`."""
    summaries, frames = {}, []
    for document in documents:
        try:
            listing = read_listing(document.body, max_bytes, max_entries, is_cut=document.is_cut)
            summaries[document.id], entries = _summarise(document, listing)
            frames += [] if entries is None else [entries]
        except DocumentError as error:
            summaries[document.id] = Summary(error.outcome, error.problem)
    if not frames:
        return summaries, None
    seen = sightings(pl.concat(frames, rechunk=True))
    if of_tags := [document.id for document in documents if lists_no_articles(document.url)]:
        is_listed = (
            pl.col("sitemap_id").is_in(of_tags) & pl.col("declared").is_null() & pl.col("path").str.contains(SHORT_NAME)
        )
        seen = seen.with_columns(pl.col("rule").fill_null(pl.when(is_listed).then(pl.lit(LISTED_RULE))))
    newest = pl.max_horizontal("declared", "url_date", "lastmod").max() // DAY
    for sitemap_id, day, language in (
        seen.group_by("sitemap_id").agg(newest, pl.col("language").drop_nulls().mode().min()).rows()
    ):
        summaries[sitemap_id].newest_day = day
        summaries[sitemap_id].language = language or summaries[sitemap_id].language
    return summaries, seen


def _summarise(document: Document, listing: Listing) -> tuple[Summary, pl.DataFrame | None]:
    if listing.kind == "page" and not document.is_page:
        raise DocumentError(listing.problem or "")
    problem = None if listing.kind == "page" else listing.problem
    entries = _entries(document, listing) if listing.entries else None
    summary = Summary(Outcome.PARTIAL if problem else Outcome.OK, problem, listing.kind, language=listing.language)
    if listing.children:
        links, lastmods = zip(*listing.children, strict=True)
        stamps = read_dates(pl.Series(lastmods, dtype=pl.String))
        urls = (resolved(document.url, link) for link in links)
        summary.children = {url: stamp for url, stamp in zip(urls, stamps, strict=True) if url}
    summary.entries = len(summary.children) + (0 if entries is None else entries.height)
    return summary, entries


def _entries(document: Document, listing: Listing) -> pl.DataFrame | None:
    """Moves entries that are themselves sitemaps to the listing's children."""
    columns = zip(*listing.entries, strict=True)
    frame = pl.DataFrame(
        [pl.Series(name, values, dtype=pl.String) for name, values in zip(_COLUMNS, columns, strict=True)]
    )
    urls = frame["url"].str.strip_chars()
    if not (is_absolute := urls.str.starts_with("http")).all():
        places = (~is_absolute).arg_true()
        links = (resolved(document.url, link) if "/" in link or "?" in link else None for link in urls.gather(places))
        urls.scatter(places, pl.Series(list(links), dtype=pl.String))
    day = day_in_name(document.url)
    frame = frame.with_columns(url=urls, sitemap_id=pl.lit(document.id, pl.Int64), sitemap_date=pl.lit(day, pl.Int64))
    if listing.kind in ("urlset", "text") and urls.str.contains(r"(?i)\.(?:xml|gz|txt)").any():
        is_child = urls.str.contains(_SITEMAP_FILE).fill_null(False) | urls.str.contains(_XML_FILE).all()
        listing.children += frame.filter(is_child).select("url", "lastmod").drop_nulls("url").rows()
        frame = frame.filter(~is_child)
    if frame.is_empty():
        listing.kind = "index"
    return None if frame.is_empty() else frame
