"""A title without its " - Brand - Section" ending."""

import re
from collections.abc import Collection
from functools import lru_cache

from gazetteer.core.words import words

SEPARATOR = r" (?:[-–—|·•»/]|::) |｜|\| ?"
MAX_ENDING_LENGTH = 40
_SEPARATOR = re.compile(SEPARATOR)
_GENERIC_LABELS = frozenset(["co", "com", "org", "net", "gov", "ac", "or", "ne", "news", "edition", "feeds", "rss"])
_AROUND_BRAND = "(?:the|der|die|das|le|la|el|il)?{}(?:online|news|zeitung|sport|[a-z]{{2,3}}|couk)?"


@lru_cache(maxsize=4096)
def brand_key(text: str) -> str:
    """The same for "Süddeutsche.de" and "sueddeutsche de"."""
    return re.sub("([aou])e", r"\1", "".join(words(text)))


def brand_pattern(name: str, site: str, learned: Collection[str]) -> re.Pattern[str]:
    """Matches the `brand_key` of the ways in which an outlet signs its titles."""
    labels = [label for label in site.split(".")[:-1] if label not in _GENERIC_LABELS and not label.isdigit()]
    own = "|".join(re.escape(key) for key in map(brand_key, (name, *labels[-1:])) if key)
    return re.compile("|".join([_AROUND_BRAND.format(f"(?:{own or '(?!)'})"), *map(re.escape, learned)]))


def endings(title: str) -> list[tuple[int, str]]:
    """Where each of the short last pieces of a title begins, with its `brand_key`; the last piece first."""
    found, end = [], len(title)
    for separator in reversed(list(_SEPARATOR.finditer(title))[-4:]):
        if end - separator.end() > MAX_ENDING_LENGTH or separator.start() == 0:
            break
        found.append((separator.start(), brand_key(title[separator.end() : end])))
        end = separator.start()
    return found


def headline(title: str, brands: re.Pattern[str]) -> str:
    cuts = [start for start, key in endings(title) if brands.fullmatch(key)]
    return title[: cuts[-1]].rstrip() if cuts else title
