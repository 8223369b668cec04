"""Reads RSS and Atom."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from lxml import etree

from gazetteer.news.crawl.unpacking import DocumentError

_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#[0-9]{2,7}|#x[0-9a-fA-F]{2,6});)", re.S
)
_CONTROLS = bytes(set(range(32)) - {9, 10, 13})
_PUBLISHED = ("pubdate", "published", "issued", "date", "created")
_COLUMNS = ("url", "title", "declared", "lastmod")


def parse_xml(text: str) -> Any:
    """The root, of XML that may be ill-formed. `text` starts past any DTD, so it defines no entity."""
    # The parser's own recovery would drop a bare `&`, and the word after it.
    data = _CDATA_OR_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text).encode().translate(None, _CONTROLS)
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    if (root := etree.fromstring(data, parser)) is None:
        raise DocumentError("Its XML is damaged.")
    return root


def read_feed(text: str, entry_name: str) -> tuple[dict[str, list[str | None]], str | None]:
    """The entries' columns, and the feed's language."""
    root = parse_xml(text)
    rows = [_entry(element) for element in root.iter(f"{{*}}{entry_name}")]
    language = root.findtext("{*}channel/{*}language") or root.findtext("{*}language")
    columns = {name: [row[place] for row in rows] for place, name in enumerate(_COLUMNS)}
    return columns, language or root.get("{http://www.w3.org/XML/1998/namespace}lang")


def _entry(element: Any) -> tuple[str | None, ...]:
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
    link = other.get("origlink") or own.get("link") or other.get("link") or permalink
    with suppress(ValueError):
        link = urljoin(element.base, link) if link and element.base else link
    return (
        link,
        own.get("title"),
        next((dates[name] for name in _PUBLISHED if name in dates), None),
        dates.get("updated") or dates.get("modified"),
    )


def _split(tag: str) -> tuple[str, str]:
    """The namespace, or a prefix that was never declared, and the name in lower case."""
    space, _, name = tag.replace("}", ":").rpartition(":")
    return space, name.lower()
