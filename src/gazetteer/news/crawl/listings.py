"""Reads a sitemap, index, feed or page of links. The bytes decide which it is."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from lxml import etree

from gazetteer.core.text import decode
from gazetteer.news.crawl.unpacking import DocumentError, unpack

#: URL, title, language, date of publication and lastmod, as written.
Entry: TypeAlias = tuple[str | None, str | None, str | None, str | None, str | None]

_ROOT = re.compile(
    rb"<!--.*?(?:-->|\Z)|<((?:[\w.-]{1,40}:)?(urlset|sitemapindex|rss|feed|rdf|html))[\s>/]", re.I | re.S
)
_ENTRY_NAMES = {"urlset": "url|sitemap", "sitemapindex": "url|sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
_BARE_AMPERSAND = rb"&(?!(?:amp|lt|gt|quot|apos|#[0-9]{2,7}|#x[0-9a-fA-F]{2,6});)"
_CONTROLS = bytes(set(range(32)) - {9, 10, 13})
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_MAX_FEEDS_ON_A_PAGE = 10


@dataclass
class Listing:
    kind: str
    entries: list[Entry] = field(default_factory=list)
    #: The sitemaps and feeds that it names, each with its lastmod.
    children: list[tuple[str, str | None]] = field(default_factory=list)
    language: str | None = None
    #: Why some of it is missing.
    problem: str | None = None


def read_listing(body: bytes, max_bytes: int, max_entries: int, *, is_cut: bool = False) -> Listing:
    data, is_whole = unpack(body, max_bytes)
    if not data.isascii() or b"\0" in data[:64]:
        data = decode(data).encode()
    root = next((found for found in _ROOT.finditer(data, 0, 1 << 16) if found[1]), None)
    if root and root[2].lower() != b"html":
        listing = _read_xml(data[root.start() :], root[1], root[2].lower().decode())
    elif root or data.lstrip().startswith(b"<"):
        listing = _read_page(data)
    else:
        listing = _read_text(data.decode(), is_whole and not is_cut)
    if max(len(listing.entries), len(listing.children)) > max_entries:
        del listing.entries[max_entries:], listing.children[max_entries:]
        listing.problem = f"Only the first {max_entries:,} entries were read: see the setting 'sitemap_entries'."
    return listing


def _read_text(text: str, is_whole: bool) -> Listing:
    lines = [line.strip() for line in text.splitlines()[: None if is_whole else -1]]
    urls = [line for line in lines if re.match(r"https?://\S+$", line, re.I)]
    if not urls:
        raise DocumentError("It is no sitemap or feed." if text.strip() else "It is empty.")
    entries: list[Entry] = [(url, None, None, None, None) for url in urls]
    return Listing("text", entries, problem=None if is_whole else "It is cut off midway.")


def _read_page(data: bytes) -> Listing:
    page = etree.fromstring(data, etree.HTMLParser(encoding="utf-8"))
    if page is None:
        raise DocumentError("It is no sitemap or feed.")
    feeds = [
        (link.get("href", ""), None)
        for link in page.iter("link")
        if link.get("type", "").lower() in _FEED_TYPES and "comments" not in link.get("href", "")
    ]
    title = " ".join((page.findtext(".//title") or "").split())[:80]
    problem = f"It is a web page{f' (“{title}”)' if title else ''}, and no sitemap or feed."
    return Listing("page", children=list(feeds[:_MAX_FEEDS_ON_A_PAGE]), language=page.get("lang"), problem=problem)


def _read_xml(data: bytes, root_tag: bytes, root_name: str) -> Listing:
    names = _ENTRY_NAMES[root_name]
    entry_end = re.compile(rf"</(?:[\w.-]+:)?(?:{names})\s*>".encode())
    is_cut = b"</" + root_tag not in data and not re.match(rb"<[^>]*/>", data)
    if is_cut:
        data = data[: max((found.end() for found in entry_end.finditer(data)), default=0)]
    root, is_damaged = parse_xml(data)
    if root is None:
        raise DocumentError("It is cut off or damaged before its first entry.")
    elements = list(root.iter(*(f"{{*}}{name}" for name in names.split("|"))))
    listing = _read_sitemap(elements, root_name) if "url" in names else _read_feed(root, elements)
    if is_cut:
        listing.problem = "It is cut off midway."
    elif "url" in names and is_damaged and len(elements) < len(entry_end.findall(data)):
        listing.problem = "Its XML is damaged, and some entries could not be read."
    return listing


def parse_xml(data: bytes) -> tuple[Any, bool]:
    """The root or None, and whether it needed mending. `data` starts past any DTD, so it defines no entity."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(_repaired(data), parser) if data else None, len(parser.error_log) > 0


def _repaired(data: bytes) -> bytes:
    """The parser's own recovery would drop a bare `&`, and the word after it."""
    data = data.translate(None, _CONTROLS)
    if not re.search(_BARE_AMPERSAND, data):
        return data
    outside_cdata = rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|" + _BARE_AMPERSAND
    return re.sub(outside_cdata, lambda found: found[1] or b"&amp;", data, flags=re.S)


@lru_cache(maxsize=1024)
def _split(tag: str) -> tuple[str, str]:
    """The namespace, or a prefix that was never declared, and the name in lower case."""
    space, _, name = tag.replace("}", ":").rpartition(":")
    return space, name.lower()


@lru_cache(maxsize=64)
def _own_tags(entry_tag: str) -> tuple[str, str, bool]:
    name = _split(entry_tag)[1]
    return entry_tag[: -len(name)] + "loc", entry_tag[: -len(name)] + "lastmod", name == "sitemap"


def _read_sitemap(elements: list[Any], root_name: str) -> Listing:
    listing = Listing("index" if root_name == "sitemapindex" else "urlset")
    for element in elements:
        loc_tag, lastmod_tag, is_child = _own_tags(element.tag)
        url = lastmod = title = language = published = None
        for child in element:
            tag = child.tag
            if tag == loc_tag:
                url = url or child.text
            elif tag == lastmod_tag:
                lastmod = child.text
            elif _split(tag)[1] == "news":
                news = {_split(part.tag)[1]: part.text for part in child.iter()}
                title, language, published = news.get("title"), news.get("language"), news.get("publication_date")
                listing.kind = "news"
        if url and (is_child or root_name == "sitemapindex"):
            listing.children.append((url, lastmod))
        elif url:
            listing.entries.append((url, title, language, published, lastmod))
    return listing


def _read_feed(root: Any, elements: list[Any]) -> Listing:
    language = root.findtext("{*}channel/{*}language") or root.findtext("{*}language")
    listing = Listing("feed", language=language or root.get("{http://www.w3.org/XML/1998/namespace}lang"))
    for element in elements:
        space = _split(element.tag)[0]
        own: dict[str, str] = {}
        other: dict[str, str] = {}
        for child in element:
            child_space, name = _split(child.tag)
            is_wanted = child.get("rel", "alternate") == "alternate" and child.get("isPermaLink", "").lower() != "false"
            if is_wanted and (text := (child.get("href") or "".join(child.itertext())).strip()):
                (own if child_space == space else other).setdefault(name, text)
        dates = other | own
        permalink = next((own[name] for name in ("guid", "id") if own.get(name, "").startswith("http")), None)
        if url := other.get("origlink") or own.get("link") or other.get("link") or permalink:
            published = next(
                (dates[n] for n in ("pubdate", "published", "issued", "date", "created") if n in dates), None
            )
            listing.entries.append(
                (url, own.get("title"), None, published, dates.get("updated") or dates.get("modified"))
            )
    return listing
