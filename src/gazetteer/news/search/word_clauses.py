"""What a query's words mean, with `title:`, `exact:`, `forms:` and their like before them."""

import re
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from gazetteer.core.errors import InputError
from gazetteer.core.query.proximity import has_wildcard
from gazetteer.core.query.query_parser import Clause
from gazetteer.core.query.tree import Everything, Fuzzy, Node, all_of, any_of
from gazetteer.core.text.word_rules import exact_tokens, tokens
from gazetteer.news.headlines.holdings import having
from gazetteer.news.headlines.word_matching import (
    ANYWHERE,
    BODY,
    EXACT,
    KEYWORDS,
    TITLE,
    URL,
    Interpretation,
    exact_readings,
    match_near,
    match_readings,
    plain_readings,
)
from gazetteer.news.index.article_index import PLACE_OF_FIELD
from gazetteer.news.search.outlet_filters import Directory, among_outlets

if TYPE_CHECKING:
    from gazetteer.news.search.vocabulary import Vocabulary

_PLACES = {
    "title": (TITLE,),
    "url": (URL,),
    "text": (BODY,),
    **dict.fromkeys(("keyword", "keywords", "category"), (KEYWORDS,)),
    # Media Cloud's names. There, `text_content` is where a word without a field is sought.
    "article_title": (TITLE,),
    "text_content": ANYWHERE,
}
MODIFIERS = (*_PLACES, "exact", "forms")
_ADDRESS = re.compile(
    r"(?:https?://|\*)*(?:\*?\.)?((?:[a-z0-9-]+\.)+[a-z]{2,}(?::[0-9]+)?)(/.*|\*?)", re.IGNORECASE
)
_FILE_NAME = re.compile(r"[^/]*\.(?:s?html?|php|aspx?)", re.IGNORECASE)
_SIMILAR = re.compile(r"([^\W_]+)~([012]?)")


class WordClauses:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def meaning(self, clause: Clause) -> Node | None:
        places, text = places_of(clause), pattern_of(clause)
        if text == "*":
            return Everything() if places == ANYWHERE else having(PLACE_OF_FIELD[places[0]])
        if is_address(clause):
            return self._at_address(clause)
        if is_similar(clause):
            return _similar(text, places)
        if clause.slop and KEYWORDS in places:
            raise InputError("Keywords have no order, so nearness cannot be sought in them")
        readings = self._readings(clause, is_alone=True)
        return match_readings(readings, places, clause.slop) if readings else None

    def near(self, ones: list[Clause], others: list[Clause], gap: int) -> Node:
        clauses = ones + others
        if any(clause.slop or is_similar(clause) or is_address(clause) for clause in clauses):
            raise InputError("NEAR cannot be used with ~ or a web address")
        if len({"exact" in clause.modifiers for clause in clauses}) > 1:
            raise InputError("Put exact: before both sides: exact:(a NEAR/5 b)")
        places = set(ANYWHERE).intersection(*map(places_of, clauses))
        if not places:
            raise InputError("Both sides of NEAR must be in one of title:, url: and text:")
        first, second = (
            list(chain.from_iterable(self._readings(clause, is_alone=False) for clause in side))
            for side in (ones, others)
        )
        return match_near(first, second, places, gap)

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        from gazetteer.news.search.vocabulary import Vocabulary

        return Vocabulary(self._directory.home)

    def _readings(self, clause: Clause, *, is_alone: bool) -> list[Interpretation]:
        text = pattern_of(clause)
        if "exact" in clause.modifiers:
            if EXACT.keys().isdisjoint(places_of(clause)):
                raise InputError("exact: works in titles and texts only")
            return exact_readings(text)
        readings = plain_readings(text)
        if readings and "forms" in clause.modifiers and can_inflect(clause):
            words = exact_tokens(text)
            readings += self._vocabulary.readings(words, is_alone=is_alone and len(words) == 1)
        return readings

    def _at_address(self, clause: Clause) -> Node:
        from gazetteer.news.headlines.tokeniser import url_words

        address = _ADDRESS.fullmatch(pattern_of(clause))
        assert address is not None
        host, path = address.groups()
        in_site = among_outlets(self._directory.at_domain(host))
        is_open = path.endswith("*") and not path.endswith("/*")
        pieces = [url_words(piece) for piece in path.rstrip("*").split("*")]
        pieces[-1] += "*" * is_open
        in_path = (plain_readings(piece) for piece in pieces)
        return all_of([in_site, *(match_readings(each, [URL]) for each in in_path if each)])


def places_of(clause: Clause) -> tuple[str, ...]:
    named = [_PLACES[name] for name in clause.modifiers if name in _PLACES]
    return named[-1] if named else ANYWHERE


def pattern_of(clause: Clause) -> str:
    """Its text, in which each `*` and `?` that is left is a wildcard."""
    if clause.quoted:
        # In a phrase, a question mark is punctuation unless it stands inside a word.
        text = re.sub(r"(?<![\w?*])\?+|\?+(?![\w?*])", " ", clause.text)
    else:
        text = re.sub(r"\\(.)", lambda escaped: escaped[1].strip("*?") or " ", clause.text)
    return text + "*" * clause.prefix


def can_inflect(clause: Clause) -> bool:
    """Whether `forms:` changes what it matches."""
    is_special = "exact" in clause.modifiers or is_similar(clause) or is_address(clause)
    is_word = clause.qualifier is None and bool(tokens(clause.text))
    return is_word and not is_special and not has_wildcard(pattern_of(clause))


def is_address(clause: Clause) -> bool:
    text = pattern_of(clause)
    is_in_url = places_of(clause) == (URL,)
    return is_in_url and bool(_ADDRESS.fullmatch(text)) and not _FILE_NAME.fullmatch(text)


def is_similar(clause: Clause) -> bool:
    return not clause.quoted and bool(_SIMILAR.fullmatch(pattern_of(clause)))


def _similar(text: str, places: tuple[str, ...]) -> Node:
    written, _, number = text.partition("~")
    word, *more = tokens(written)
    if more:
        raise InputError("Similar spellings cannot be sought in this script")
    # Without a number, as many edits as Elasticsearch allows a word of this length.
    edits = int(number) if number else min(len(word) // 3, 2)
    return any_of(Fuzzy(place, word, edits) for place in places)
