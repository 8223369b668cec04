"""Puts words that the catalog holds in the place of one that it does not: those that it begins, or
one near it.
"""

import difflib
from dataclasses import replace
from itertools import pairwise, product

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.index.engine_protocol import Searcher
from gazetteer.core.query.tree import Everything, Fuzzy, Node, all_of, any_of
from gazetteer.core.text.word_rules import tokens
from gazetteer.data.search.dataset_query import ParsedQuery
from gazetteer.data.search.match_fields import PATH, MatchField
from gazetteer.data.search.query_words import Word, permitted, worth
from gazetteer.data.search.result_cards import Card, best_hits, cards_of
from gazetteer.data.search.word_variants import numbers, opened

_SHORTEST, _SHORTEST_FOR_TWO_EDITS = 4, 8
_SHORTEST_BEGINNING = 3
_MOST_CORRECTIONS = 4
_WITNESSES = 3


def correct(searcher: Searcher, viewer: Viewer, asked: ParsedQuery) -> dict[str, str]:
    """Changes the words of `asked`, and returns what each became.

    Only what the viewer may see is offered.
    """
    unknown = [word for word in asked.meaningful() if not _is_known(searcher, viewer, word)]
    others = all_of(word.anywhere(viewer) for word in asked.required() if word not in unknown)
    corrections: dict[str, str] = {}
    for word in unknown[:_MOST_CORRECTIONS]:
        if word.quoted or word.prefix or "/" in word.text or len(word.pieces) > _MOST_CORRECTIONS:
            continue
        if _may_begin(word) and _is_known(searcher, viewer, replace(word, prefix=True)):
            corrections |= _complete(asked, word)
            continue
        pieces = [replace(word, text=piece) for piece in word.pieces]
        meant = [
            piece.text
            if len(pieces) > 1 and _is_known(searcher, viewer, piece)
            else _nearest(searcher, viewer, piece, others)
            for piece in pieces
        ]
        if meant != word.pieces:
            corrections[word.text] = "_".join(meant)
            asked.change(word, replace(word, text=corrections[word.text]))
    return corrections


def complete_all(asked: ParsedQuery) -> dict[str, str]:
    """Takes every keyword as a beginning: `cust` may be a word of one dataset, and short for
    `customer` in another.
    """
    corrections: dict[str, str] = {}
    for word in filter(_may_begin, asked.required()):
        corrections |= _complete(asked, word)
    return corrections


def _may_begin(word: Word) -> bool:
    last = word.pieces[-1]
    return (
        not (word.quoted or word.prefix or "/" in word.text)
        and last.isalpha()
        and len(last) >= _SHORTEST_BEGINNING
    )


def _complete(asked: ParsedQuery, word: Word) -> dict[str, str]:
    asked.change(word, replace(word, prefix=True))
    return {word.text: f"{word.text}*"}


def _is_known(searcher: Searcher, viewer: Viewer, word: Word) -> bool:
    """A common word is dear to count everywhere, but then some name has it too."""
    return bool(
        searcher.count(word.in_place(word.places[0], viewer))
        or searcher.count(word.anywhere(viewer))
    )


def _nearest(searcher: Searcher, viewer: Viewer, word: Word, others: Node) -> str:
    """The best place decides, but a word that goes with the rest of the query beats one that does
    not.
    """
    # Another number is another thing, not a slip.
    if len(word.text) < _SHORTEST or not word.text.isalpha():
        return word.text
    for edits in (1, 2) if len(word.text) >= _SHORTEST_FOR_TWO_EDITS else (1,):
        for company in dict.fromkeys((others, Everything())):
            for place in word.places:
                near = worth(all_of([_near(word, place, edits, viewer), company]), 1)
                cards = cards_of(best_hits(searcher, near, _WITNESSES))
                if cards:
                    return _closest(word.text, place, cards)
    return word.text


def _near(word: Word, place: MatchField, edits: int, viewer: Viewer) -> Node:
    forms = numbers(word.text)[:2] if edits == 1 and len(word.text) > _SHORTEST + 1 else [word.text]
    near = (Fuzzy(field, form, edits) for field, form in product(place.token_fields, forms))
    return permitted(any_of(near), place, viewer)


def _closest(typed: str, place: MatchField, cards: list[Card]) -> str:
    texts = [text for card in cards for text in card.texts[place.field]]
    together = " ".join(texts)
    found = {*tokens(together), *tokens(opened(together))}
    if place.whole or place is PATH:
        for text in texts:
            found.update(map("".join, pairwise(tokens(opened(text.partition(".")[0])))))
    if place.whole:
        found.update("".join(tokens(text.partition(".")[0])) for text in texts)
    alike = [
        token for token in found if len(token) >= _SHORTEST and abs(len(token) - len(typed)) <= 2
    ]
    return next(iter(difflib.get_close_matches(typed, alike, n=1)), typed)
