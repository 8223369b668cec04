"""What makes many spellings of a URL one article."""

import re
import unicodedata
from collections.abc import Callable

import polars as pl
import polars_hash

from gazetteer.news.urls import MAX_URL_LENGTH, decoded, site_of

#: Raise it when `identify` gives other keys, and stored articles are keyed again.
KEY_VERSION = 1

_TRACKING = re.compile(
    r"(?:(?:utm|at|ns|pk|mtm|mc|itm|wt|ito|ga|hsa|oly)[_.][^=]*|xtor|xtref|fbclid|gclid|dclid|msclkid|yclid|igshid|_ga"
    r"|ref|ref_src|referr?er|rss|cmp|cmpid|icid|ocid|ncid|ito|smid|smtyp|partner|emc|ftag|srnd|wtmc|wtrid|maca|ampmode"
    r"|feedtype|feedname|traffic_source|cache_bust|phpsessid|jsessionid|__twitter_impression|_?amp|usqp"
    r"|sara_ecid|searchresultposition|referringsource|pgtype|intlink_from_url|cx_[^=]*|spm|sh|guccounter|guce_[^=]*)(?:=.*)?"
    r"|(?!(?:story|article|post|item|news|id|slug|name|title|p)=)[^=]*=(?:amp|rss(?:[-_.].*)?|feed)"
    r"|(?:source|src|from|via|origin|campaign|share|mod)=[a-z_.-]*|",
    re.IGNORECASE,
)
#: Some sites track with these, and others number their articles with them.
_PERHAPS_AN_ID = re.compile(r"(?:ref|sh|cmp|icid|ocid|ncid|partner)=[a-z]{0,3}\d+", re.IGNORECASE)
_SAME_PAGE = (
    (r"(?:/amp|/index\.(?:html?|php))?/*(\?|$)", "${1}"),
    (r"^/amp/", "/"),
    (r"[._]amp(\.html?)?(\?|$)", "${1}${2}"),
)
_NAMES_NO_ARTICLE = re.compile(r"[^/]*//[^/]*(?:/?|(?:/[a-z]+)*/[a-z_]+\.(?:php|aspx?|jsp|cfm|cgi|do))", re.IGNORECASE)
_HEADLINE = re.compile(r"[^-/]-[^-/]+-[^-/]+-[^/.]+(?:\.html?)?$")
_IS_AMP = r"/amp(?:[/?]|$)|[._]amp(?:[.?]|$)"
_SHELF_BITS = 10


def where(texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a costly change to the few values that need it."""
    places = texts.str.contains(pattern).arg_true()
    return texts if places.is_empty() else texts.clone().scatter(places, change(texts.gather(places)))


def each(change: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    return lambda texts: pl.Series([change(text) for text in texts.to_list()], dtype=pl.String)


def decode(paths: pl.Series) -> pl.Series:
    return where(paths, "%", each(decoded))


def identify(urls: pl.Series) -> pl.DataFrame:
    """`origin` and `path` to keep, and the `site` and `key` that all spellings share. All null for what is no URL."""
    urls = where(urls.str.strip_chars(), r"[?#;\x00-\x1f]", each(_without_tracking))
    origins = urls.str.extract(r"^(?i-u:https?)://[^/?#\s]+", 0)
    paths = urls.str.slice(origins.str.len_chars())
    distinct = origins.drop_nulls().unique()
    known = pl.Series([_site_or_none(origin) for origin in distinct], dtype=pl.String)
    sites = origins.replace_strict(distinct, known, default=None, return_dtype=pl.String)
    same = where(paths, "%|[^\x00-\x7f]", each(lambda path: unicodedata.normalize("NFC", decoded(path))))
    same = where(same, r"\?|amp|index\.", _same_page).str.strip_chars_end("/")
    frame = pl.DataFrame({"origin": origins, "path": paths, "site": sites, "same": same})
    is_url = pl.col("site").is_not_null() & (pl.col("same").str.len_chars() <= MAX_URL_LENGTH)
    return frame.select(
        pl.when(is_url).then(pl.col("origin", "path", "site", "same")),
        key=pl.when(is_url).then(_key()),
        is_amp=pl.col("path").str.contains(_IS_AMP) | pl.col("origin").str.contains("//amp.", literal=True),
    )


def _key() -> pl.Expr:
    """XXH3 of the URL, under top bits that its site and first digits choose.

    Those digits are a date or the start of an id, so one sitemap's keys fall on a few pages of the table however
    large it grows. Wholly random keys would rewrite all of it for each sitemap.
    """
    digits = pl.col("same").str.extract("[0-9]{4}[-/][0-9]{2}|[0-9]{3}", 0).fill_null("")
    shelf = polars_hash.concat_str("site", digits).nchash.xxh3_64() % (1 << _SHELF_BITS)
    rest = polars_hash.concat_str("site", "same").nchash.xxh3_64() % (1 << (64 - _SHELF_BITS))
    key: pl.Expr = (shelf * (1 << (64 - _SHELF_BITS)) + rest).reinterpret(signed=True)
    return key


def _site_or_none(origin: str) -> str | None:
    try:
        return site_of(origin) or None if len(origin) < 300 else None
    except ValueError:
        return None


def _without_tracking(url: str) -> str:
    url, _, fragment = re.sub(r"[\x00-\x1f]|;jsessionid=[^?#]*", "", url).partition("#")
    address, _, query = url.partition("?")
    parts = query.replace("&amp;", "&").split("&")
    kept = "&".join(part for part in parts if not _TRACKING.fullmatch(part))
    if query and not kept and _NAMES_NO_ARTICLE.fullmatch(address):
        kept = "&".join(filter(_PERHAPS_AN_ID.fullmatch, parts))
    # Sites that route in the browser name the page after `#!` or `#/`.
    return address + (f"?{kept}" if kept else "") + (f"#{fragment}" if fragment[:1] in "!/" and fragment[1:] else "")


def _same_page(paths: pl.Series) -> pl.Series:
    for pattern, replacement in _SAME_PAGE:
        paths = paths.str.replace(pattern, replacement)
    return where(paths, r"\?", each(_identifying_query))


def _identifying_query(path: str) -> str:
    """After a whole headline, only a number can name another article: words there say where the reader came from."""
    address, _, query = path.partition("?")
    parts = [part for part in query.split("&") if not part.endswith("=")]
    if _HEADLINE.search(address):
        parts = [
            part for part in parts if re.search(r"=.*\d|^(?:id|lang|slug)=", part) and not part.startswith("page=")
        ]
    return address + "?" * bool(parts) + "&".join(sorted(parts))
