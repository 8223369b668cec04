"""Where in its articles a query matches, and in which articles it could."""

from collections.abc import Iterable
from dataclasses import replace

import regex

from gazetteer.core.query.tree import NOTHING, And, Node, Not, Or, all_of, any_of
from gazetteer.news.headlines.holdings import NON_LATIN_URL, having
from gazetteer.news.index.article_index import PLACE_OF_FIELD
from gazetteer.news.search.query_compiler import is_filter, named_words

_NON_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")


def only_in(node: Node, *places: str) -> Node:
    """The query with its words sought in these places alone. What it leaves out stays out."""
    if isinstance(node, And | Or):
        return replace(node, parts=tuple(only_in(part, *places) for part in node.parts))
    field = getattr(node, "field", "")
    if field == "words":
        # The counted words are the headline's, or else the URL's.
        has_title = having("title")
        counted_in: dict[str, Node] = {"title": has_title, "url": Not(has_title)}
        return And((node, any_of(counted_in[place] for place in places if place in counted_in)))
    return NOTHING if field in PLACE_OF_FIELD and PLACE_OF_FIELD[field] not in places else node


def matched_in(topic: Iterable[Node], *places: str) -> Node:
    """Those of the topic's matches that have here the words which it seeks here."""
    kept = (only_in(part, *places) for part in topic if not isinstance(part, Not))
    sought = [part for part in kept if not is_filter(part)]
    return all_of(sought) if sought else NOTHING


def could_match(topic: Iterable[Node]) -> Node:
    """The articles that have words in the places where the topic seeks them."""
    needs = sorted({tuple(sorted(_needed(part))) for part in topic})
    return all_of(any_of(having(place) for place in places) for places in needs if places)


def _needed(node: Node) -> set[str]:
    """What an article must have one of. Empty if any article may match."""
    if isinstance(node, And):
        return min(filter(None, map(_needed, node.parts)), key=len, default=set())
    if isinstance(node, Or):
        needs = [_needed(part) for part in node.parts if not _is_impossible(part)]
        return set().union(*needs) if all(needs) else set()
    field = getattr(node, "field", "")
    places = {"title", "url"} if field == "words" else {PLACE_OF_FIELD.get(field, "")} - {""}
    # A transliterated slug cannot match a word in another script.
    if "url" in places and any(map(_NON_LATIN.search, named_words(node))):
        return places - {"url"} | {NON_LATIN_URL}
    return places


def _is_impossible(node: Node) -> bool:
    return node == NOTHING or (isinstance(node, And) and NOTHING in node.parts)
