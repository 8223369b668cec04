"""The forms and compounds of words, in the languages of a home's articles."""

import unicodedata
from collections.abc import Callable, Collection, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import TypeVar

from sqlalchemy import select

from gazetteer.core.db.database import begins_with
from gazetteer.core.errors import TooMuchError
from gazetteer.core.home import Home
from gazetteer.core.index.aggregations import MAX_BUCKETS, Top
from gazetteer.core.index.engine_protocol import UnrankedSearcher
from gazetteer.core.query.tree import (
    Everything,
    Node,
    Not,
    Prefix,
    Term,
    all_of,
    any_of,
)
from gazetteer.core.recent_results import Cache
from gazetteer.core.text.compounds import COMPOUNDING, compound_members, holds
from gazetteer.core.text.word_forms import forms_of, other_spellings
from gazetteer.core.text.word_rules import fold
from gazetteer.news.db_schema import spellings
from gazetteer.news.headlines.holdings import NO_LANGUAGE, having
from gazetteer.news.headlines.languages import likeliest_language
from gazetteer.news.headlines.word_matching import (
    ANYWHERE,
    Interpretation,
    plain_readings,
    spell_out,
)
from gazetteer.news.index.article_index import open_articles
from gazetteer.news.search.count_cache import kept_on_disk

T = TypeVar("T")

_MOST_LANGUAGES = 300
#: A rarer language's dictionary is opened only if an article in it has a word that begins alike.
_RARE_SHARE = 0.02
_BEGINNING, _TELLING_LETTERS = 4, 5
#: OpenSearch takes a limited number of clauses, and each word of a slot in a phrase is one.
_MOST_IN_A_SLOT = 60
_MOST_COMPOUNDS = MAX_BUCKETS // 2
_SCRIPTS = {
    "CYRILLIC": ("ru", "uk", "bg", "mk", "sr"),
    "ARABIC": ("ar", "fa"),
    "GREEK": ("el",),
    "HEBREW": ("he",),
    "DEVANAGARI": ("hi", "ne"),
    "ARMENIAN": ("hy",),
    "GEORGIAN": ("ka",),
    "MALAYALAM": ("ml",),
    "TAMIL": ("ta",),
}
_CACHE = Cache(size=256)


class Vocabulary:
    def __init__(self, home: Home, view: tuple[UnrankedSearcher, str] | None = None) -> None:
        """`view` is the index and its version, where the caller has opened it."""
        self._home = home
        self._searcher, self._version = view or open_articles(home)

    @cached_property
    def languages(self) -> dict[str, int]:
        """How many articles each has."""

        def count() -> dict[str, int]:
            top = {"top": Top("language", _MOST_LANGUAGES)}
            counted = self._searcher.aggregate(Everything(), top)["top"]
            return {bucket.key: bucket.total for bucket in counted}

        return self._kept("languages", count)

    def languages_for(self, word: str) -> list[str]:
        """Those in which the word may have forms, the commonest first."""
        total = self._searcher.count(Everything())
        written_alike = [code for code in self.languages if is_written_in(word, code)]
        rare = [code for code in written_alike if self.languages[code] < _RARE_SHARE * total]
        begun = any_of(Prefix(field, fold(word)[:_BEGINNING]) for field in ANYWHERE)
        counts = self._searcher.count_each(begun, [Term("language", code) for code in rare])
        absent = {code for code, count in zip(rare, counts, strict=True) if not count}
        found = [code for code in written_alike if code not in absent]
        if 2 * sum(self.languages.values()) < total:
            found.append(likeliest_language(word))
        return list(dict.fromkeys(found))

    def forms(self, word: str, language: str) -> set[str]:
        return forms_of(word, language, self._words_starting)

    def compounds(self, word: str, language: str) -> list[str]:
        """Those that articles have, the commonest first."""
        if language not in COMPOUNDING:
            return []
        return self._kept(f"compounds {language} {word}", lambda: self._compounds(word, language))

    def readings(self, words: list[str], *, is_alone: bool) -> list[Interpretation]:
        """The words in a row, in any form. A word that stands alone is found in compounds too."""
        has_unknown = self._searcher.count(Everything()) > sum(self.languages.values())
        found = []
        for language in self.languages_for(max(words, key=len)):
            readings = self._alone(words[0], language) if is_alone else self._row(words, language)
            conditions: list[Node] = [Term("language", language)]
            conditions += [having(NO_LANGUAGE)] * has_unknown
            for reading in readings:
                found += [
                    reading._replace(condition=all_of([reading.condition, condition]))
                    for condition in conditions
                ]
        return found

    def _alone(self, word: str, language: str) -> Iterator[Interpretation]:
        forms = self.forms(word, language)
        clear = set(self.compounds(word, language))
        for form in sorted(forms):
            rivals = set() if language == "ar" else other_spellings(form, language) - forms
            if not rivals:
                clear.add(form)
            elif form != fold(form):
                yield from plain_readings(form)
            else:
                unaccented = all_of(Not(Term("accented", rival)) for rival in sorted(rivals))
                yield Interpretation(((form,),), unaccented)
        if clear:
            yield Interpretation((tuple(sorted(_indexed(clear))),))

    def _row(self, words: list[str], language: str) -> Iterator[Interpretation]:
        slots = (_indexed({word, *self.forms(word, language)}) for word in words)
        yield Interpretation(tuple(self._present(sorted(slot)) for slot in slots))

    def _present(self, tokens: list[str]) -> tuple[str, ...]:
        if len(tokens) <= _MOST_IN_A_SLOT:
            return tuple(tokens)
        anywhere = [any_of(Term(field, token) for field in ANYWHERE) for token in tokens]
        counts = self._searcher.count_each(Everything(), anywhere)
        ranked = sorted(zip(counts, tokens, strict=True), reverse=True)
        return tuple(token for count, token in ranked if count) or (tokens[0],)

    def _compounds(self, word: str, language: str) -> list[str]:
        forms, clipped = compound_members(word, language)
        parts = forms | set(map(spell_out, forms))
        parts |= {fold(form) for form in forms if not other_spellings(form, language)}
        candidates: set[str] = set()
        for letters in _shared_letters(parts | clipped):
            candidates.update(self._long_words_with(letters))
        found = sorted(long for long in candidates - parts if holds(long, parts, language, clipped))
        counts = self._searcher.count_each(
            Everything(), [Term("long_words", long) for long in found]
        )
        ranked = sorted(zip(found, counts, strict=True), key=lambda pair: -pair[1])
        return [long for long, count in ranked if count]

    def _long_words_with(self, letters: str) -> list[str]:
        found = self._searcher.terms_like("long_words", (f"*{letters}*",), _MOST_COMPOUNDS)
        if len(found) == _MOST_COMPOUNDS:
            raise TooMuchError
        return found

    def _words_starting(self, start: str) -> list[str]:
        query = select(spellings.c.spelling).where(begins_with(spellings.c.word, start))
        with self._home.read() as connection:
            return list(connection.scalars(query.distinct()))

    def _kept(self, question: str, compute: Callable[[], T]) -> T:
        return _CACHE.get(
            (self._home.path, self._version, question),
            lambda: kept_on_disk(self._home, self._version, question, compute),
        )


def is_written_in(word: str, language: str) -> bool:
    """Whether the word has the language's alphabet."""
    script = unicodedata.name(word[0], "?").split()[0]
    if script == "LATIN":
        return language == "sr" or all(language not in codes for codes in _SCRIPTS.values())
    return language in _SCRIPTS.get(script, ())


def _indexed(forms: Collection[str]) -> set[str]:
    return {fold(form) for form in forms} | {fold(spell_out(form)) for form in forms}


def _shared_letters(all_parts: Collection[str]) -> list[str]:
    """Each search reads the whole vocabulary, so parts that are alike share one."""
    parts = [part for part in sorted(all_parts) if not _has_another(part, all_parts)]
    shared = parts[0] if parts else ""
    for part in parts[1:]:
        start, _, size = SequenceMatcher(None, shared, part).find_longest_match()
        shared = shared[start : start + size]
    return [shared] if len(shared) >= _TELLING_LETTERS else parts


def _has_another(part: str, parts: Collection[str]) -> bool:
    return any(other != part and other in part for other in parts)
