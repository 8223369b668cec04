"""Puts a word that the catalog holds in the place of one that it does not."""

import difflib
from dataclasses import replace

from sqlalchemy import Connection

from gazetteer.core.database import among
from gazetteer.core.index.engine import ByScore, Searcher
from gazetteer.core.query.tree import And, Fuzzy, Node, Or, all_of, any_of
from gazetteer.core.viewer import Viewer
from gazetteer.core.words import tokens
from gazetteer.data.search.entries import load_entries
from gazetteer.data.search.language import Asked
from gazetteer.data.search.places import Place
from gazetteer.data.search.spelling import numbers, opened
from gazetteer.data.search.words import Word, permitted, worth
from gazetteer.data.tables import datasets

_SHORTEST, _SHORTEST_FOR_TWO_EDITS = 4, 8
_MOST_CORRECTIONS = 4
_WITNESSES = 3


def correct(connection: Connection, searcher: Searcher, viewer: Viewer, asked: Asked) -> dict[str, str]:
    """Changes the words of `asked`, and returns what each became. Only what the viewer may see is offered."""
    unknown = [word for word in asked.wanted() if not searcher.count(word.anywhere(viewer))]
    others = all_of(word.anywhere(viewer) for word in asked.required() if word not in unknown)
    corrections = {}
    for word in unknown[:_MOST_CORRECTIONS]:
        if word.quoted or word.prefix or "/" in word.text:
            continue
        meant = [
            _nearest(connection, searcher, viewer, replace(word, text=piece), others) or piece for piece in word.pieces
        ]
        if meant != word.pieces:
            corrections[word.text] = "_".join(meant)
            asked.words = [replace(word, text="_".join(meant)) if each == word else each for each in asked.words]
    return corrections


def _nearest(connection: Connection, searcher: Searcher, viewer: Viewer, word: Word, others: Node) -> str | None:
    # Another number is another thing, not a slip.
    if len(word.text) < _SHORTEST or not word.text.isalpha() or searcher.count(word.anywhere(viewer)):
        return None
    for edits in (1, 2) if len(word.text) >= _SHORTEST_FOR_TWO_EDITS else (1,):
        near = Or(
            tuple(worth(_near(word, place, edits, viewer), place.points) for place in word.places), best_only=True
        )
        # A word that goes with the rest of the query is likelier than one that stands in a better place.
        hits = searcher.search(And((near,), optional=(worth(others, 100),)), ByScore("weight"), _WITNESSES)
        if hits.ids:
            close = difflib.get_close_matches(word.text, _vocabulary(connection, viewer, word, hits.ids), n=1)
            return close[0] if close else None
    return None


def _near(word: Word, place: Place, edits: int, viewer: Viewer) -> Node:
    forms = numbers(word.text)[:2] if edits == 1 and len(word.text) > _SHORTEST + 1 else [word.text]
    fields = filter(None, (place.field, place.whole))
    return permitted(any_of(Fuzzy(field, form, edits) for field in fields for form in forms), place, viewer)


def _vocabulary(connection: Connection, viewer: Viewer, word: Word, ids: list[int]) -> set[str]:
    found: set[str] = set()
    for entry in load_entries(connection, among(connection, datasets.c.id, ids)):
        texts = entry.texts_for(viewer)
        for place in word.places:
            together = " ".join(texts[place.field])
            found.update(tokens(together), tokens(opened(together)))
            if place.whole:
                found.update("".join(tokens(text.partition(".")[0])) for text in texts[place.field])
    return {token for token in found if abs(len(token) - len(word.text)) <= 2}
