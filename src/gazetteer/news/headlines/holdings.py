"""What an article has. The index's field `has` is a number with one bit for each."""

from functools import cache

from gazetteer.core.query.tree import AnyOf

#: The places in which an article has words, and whether its headline has changed.
HOLDINGS = ("title", "url", "text", "keywords", "changed_headline")
NO_LANGUAGE, NON_LATIN_URL = "no_language", "non_latin_url"
BITS = {name: 1 << bit for bit, name in enumerate((*HOLDINGS, NO_LANGUAGE, NON_LATIN_URL))}


@cache
def having(holding: str) -> AnyOf:
    return AnyOf("has", tuple(bits for bits in range(2 ** len(BITS)) if bits & BITS[holding]))
