"""Reads a sitemap, index, feed or page of links. The bytes decide which it is."""

import html
import re
from dataclasses import dataclass, field
from typing import TypeAlias

from lxml import etree

from gazetteer.news.crawl.charsets import decode_document
from gazetteer.news.crawl.feed_parser import read_feed, read_json_feed
from gazetteer.news.crawl.gunzip import DocumentError, unpack
from gazetteer.news.crawl.outcomes import Outcome

Column: TypeAlias = list[str | None]

_PREFIX = r"(?:[\w.-]{1,40}:)?"
_ROOT = re.compile(
    rf"<!--.*?(?:-->|\Z)|<({_PREFIX})(urlset|sitemapindex|rss|feed|rdf|html)[\s>/]", re.I | re.S
)
_ENTRY_NAMES = {
    "urlset": "url|sitemap",
    "sitemapindex": "url|sitemap",
    "rss": "item",
    "rdf": "item",
    "feed": "entry",
}
_FIRST_ENTRY = re.compile(rf"<({_PREFIX})(url|sitemap)[\s>]", re.I)
_JSON_FEED = re.compile(r"\s*\{.{0,2000}?jsonfeed\.org", re.S)
_COMMENT_OR_CDATA = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_NEWS_BLOCK = re.compile(rf"<({_PREFIX})news(?:\s[^<>]*)?>")
#: With no prefix, its `loc` looks like the entry's own.
_BARE_IMAGE = re.compile(r"<image(?:\s[^<>]*)?>\s*<loc>[^<]*</loc>")
_NEWS_FIELDS = {
    "title": "title",
    "language": "language",
    "keywords": "keywords",
    "declared": "publication_date",
}
_FEED_TYPES = (
    "application/rss+xml",
    "application/atom+xml",
    "application/rdf+xml",
    "application/feed+json",
)
_MAX_FEEDS_ON_A_PAGE = 10
#: What the pages of Cloudflare, Imperva, DataDome, AWS, SiteGround, Sucuri and Anubis have in place
#: of the file.
_CHALLENGE = re.compile(
    r"<title>Just a moment|_cf_chl_opt|Incapsula incident|_Incapsula_Resource[^<]*</script>"
    r"\s*<body>\s*</body>"
    r"|captcha-delivery\.com|window\.gokuProps|/sgcaptcha/|sucuri_cloudproxy_js|anubis_challenge"
)
_LONGEST_CHALLENGE = 50_000
_CUT_OFF = "It is cut off midway."


@dataclass
class ParsedSitemap:
    kind: str
    #: `url`, and any of `title`, `language`, `keywords`, `declared` and `lastmod`, as written.
    entries: dict[str, Column] = field(default_factory=lambda: {"url": []})
    #: The sitemaps and feeds that it names, each with its lastmod.
    children: list[tuple[str, str | None]] = field(default_factory=list)
    language: str | None = None
    #: Why some of it is missing.
    problem: str | None = None


def read_listing(
    body: bytes,
    max_bytes: int,
    max_entries: int,
    *,
    is_cut: bool = False,
    charset: str | None = None,
    url: str = "",
) -> ParsedSitemap:
    data, is_whole = unpack(body, max_bytes)
    text = decode_document(data, charset)
    root = _root(text)
    if _JSON_FEED.match(text):
        entries, language = read_json_feed(text)
        listing = ParsedSitemap("feed", entries, language=language)
    elif root and root[2].lower() != "html":
        listing = _read_xml(text[root.start() :], root[1], root[2], max_entries, url)
    elif root or text.lstrip().startswith("<"):
        listing = _read_page(text)
    else:
        listing = _read_text(text, is_whole and not is_cut)
    if max(len(listing.entries["url"]), len(listing.children)) > max_entries:
        listing.entries = {name: column[:max_entries] for name, column in listing.entries.items()}
        del listing.children[max_entries:]
        listing.problem = (
            f"Only the first {max_entries:,} entries were read: see the setting 'sitemap_entries'."
        )
    return listing


def _root(text: str) -> re.Match[str] | None:
    """Some sites wrap a sitemap in their page's template."""
    roots = (found for found in _ROOT.finditer(text, 0, 1 << 20) if found[2])
    first = next(roots, None)
    if first and first[2].lower() == "html":
        return next(
            (found for found in roots if found[2] in ("urlset", "sitemapindex", "rss")), first
        )
    return first


def _read_text(text: str, is_whole: bool) -> ParsedSitemap:
    lines = (line.strip() for line in text.splitlines()[: None if is_whole else -1])
    urls: Column = [
        line for line in lines if re.match(r"https?://[^\s/]+(?:/[^\t<>]*|\?\S*)?$", line, re.I)
    ]
    if not urls:
        raise DocumentError("It is no sitemap or feed." if text.strip() else "It is empty.")
    return ParsedSitemap("text", {"url": urls}, problem=None if is_whole else _CUT_OFF)


def _read_page(text: str) -> ParsedSitemap:
    page = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8"))
    if page is None:
        raise DocumentError("It is no sitemap or feed.")
    links = [
        link.get("href", "")
        for link in page.iter("link")
        if link.get("type", "").lower() in _FEED_TYPES
    ]
    feeds = [link for link in links if "comments" not in link][:_MAX_FEEDS_ON_A_PAGE]
    if not feeds and len(text) < _LONGEST_CHALLENGE and _CHALLENGE.search(text):
        raise DocumentError("The site's firewall asks for a browser.", Outcome.CHALLENGED)
    title = " ".join((page.findtext(".//title") or "").split())[:80]
    problem = f"It is a web page{f' (“{title}”)' if title else ''}, and no sitemap or feed."
    return ParsedSitemap(
        "page",
        children=[(feed, None) for feed in feeds],
        language=page.get("lang"),
        problem=problem,
    )


def _read_xml(text: str, prefix: str, root_name: str, max_entries: int, url: str) -> ParsedSitemap:
    """`text` starts at the root, past any DTD, so it defines no entity."""
    names = _ENTRY_NAMES[root_name.lower()]
    is_cut = text.rfind(f"</{prefix}{root_name}") < 0 and not re.match(r"<[^>]*/>", text)
    if is_cut:
        ends = re.finditer(rf"</{_PREFIX}(?:{names})\s*>", text, re.I)
        text = text[: max((end.end() for end in ends), default=0)]
        if not text:
            raise DocumentError("It is cut off before its first entry.")
    if "url" in names:
        listing = _read_sitemap(text, root_name.lower() == "sitemapindex", max_entries)
    else:
        entries, language = read_feed(text, names, url)
        listing = ParsedSitemap("feed", entries, language=language)
    listing.problem = _CUT_OFF if is_cut else None
    return listing


def _read_sitemap(text: str, is_index: bool, max_entries: int) -> ParsedSitemap:
    """Splits the text at each entry, and searches the pieces.

    A sitemap is flat, so it needs no tree. This is several times faster than one, and a fault in
    one entry cannot reach the next, as it does when an XML parser recovers.
    """
    # One character is found many times faster than a text that starts with "<".
    if "!" in text and "<!" in text:
        text = _COMMENT_OR_CDATA.sub(lambda found: html.escape(found[1] or "", quote=False), text)
    if "image" in text and re.search("<image[ >]", text):
        text = _BARE_IMAGE.sub("", text)
    first = _FIRST_ENTRY.search(text)
    if first and not first[2].islower():
        text = re.sub(r"</?[\w:]+", lambda tag: tag[0].lower(), text)
    prefix = "" if first is None else first[1] if first[2].islower() else first[1].lower()
    entry, child = f"<{prefix}url>", f"<{prefix}sitemap>"
    text = _without_attributes(
        text, *(prefix + name for name in ("url", "sitemap", "loc", "lastmod"))
    )
    text = re.sub(
        rf"</{re.escape(prefix)}loc>\s*(?=<{re.escape(prefix)}loc>)", rf"\g<0>{entry}", text
    )
    block = _NEWS_BLOCK.search(text) if "news" in text and not is_index else None
    news = block[1] if block else ""
    if block:
        text = _without_attributes(text, *(news + name for name in _NEWS_FIELDS.values()))
    pieces = text.replace(child, entry + child).split(entry, max_entries + 1)[1:]
    entries = {
        "url": _values(pieces, f"<{prefix}loc>"),
        "lastmod": _values(pieces, f"<{prefix}lastmod>"),
    }
    listing = ParsedSitemap("index" if is_index else "news" if block else "urlset", entries)
    if block:
        blocks = [
            piece.partition(f"<{news}news")[2].partition(f"</{news}news")[0] for piece in pieces
        ]
        entries |= {
            ours: _values(blocks, f"<{news}{theirs}>", "</")
            for ours, theirs in _NEWS_FIELDS.items()
        }
    if is_index or child in text:
        for place, piece in enumerate(pieces):
            url = entries["url"][place]
            if url and (is_index or piece.startswith(child)):
                listing.children.append((url, entries["lastmod"][place]))
                entries["url"][place] = None
    return listing


def _without_attributes(text: str, *tags: str) -> str:
    return re.sub(rf"<({'|'.join(map(re.escape, tags))})\s[^<>]*>", r"<\1>", text)


def _values(pieces: list[str], tag: str, end: str = "<") -> Column:
    values = [piece.partition(tag)[2].partition(end)[0].strip() or None for piece in pieces]
    # Only whole references: `&copy=1` in a URL is no ©.
    return [
        _REFERENCE.sub(lambda code: html.unescape(code[0]), v) if v and "&" in v else v
        for v in values
    ]
