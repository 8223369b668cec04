"""Shows where in a dataset's texts the words of a query stand."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

import regex

from gazetteer.core.text.word_rules import UNSPACED, fold
from gazetteer.data.annotations.markdown import plain
from gazetteer.data.search import match_fields
from gazetteer.data.search.match_fields import MatchField
from gazetteer.data.search.query_words import Word
from gazetteer.data.search.search_models import Match
from gazetteer.data.search.word_variants import opened

Span: TypeAlias = tuple[int, int]

_RUN = regex.compile(rf"{UNSPACED}|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+", regex.VERSION1)
_SENTENCE_END = regex.compile(r"\n+|(?<=[.!?]) +")
_PROSE = (match_fields.DESCRIPTION.field, match_fields.NOTES.field)
#: Elsewhere, a word is shown only if no better place has shown it.
_ALWAYS_MARKED = (match_fields.PATH.field, match_fields.COLUMNS.field)
_TEXTS_SHOWN = 4
_EXCERPT, _LEAD = 200, 60


class Highlighter:
    def __init__(self, words: list[Word]) -> None:
        self._finders = [_Finder(word) for word in words]

    def find(self, texts: dict[str, list[str]]) -> tuple[list[Match], list[Word]]:
        """The matches, best place first, and the words that were found nowhere."""
        matches, missing = [], set(self._finders)
        for place in match_fields.PLACES:
            sought = [
                finder
                for finder in self._finders
                if finder in missing or place.field in _ALWAYS_MARKED
            ]
            if not sought or not texts.get(place.field):
                continue
            shown: dict[str, list[Span]] = {}
            together = "\n".join(texts[place.field])
            for finder in sought:
                if finder.word.only in (None, place) and finder.may_be_in(together):
                    for text, spans in finder.occurrences(
                        texts[place.field], is_prose=place.field in _PROSE
                    ):
                        shown.setdefault(text, []).extend(spans)
                        missing.discard(finder)
            matches += [_excerpt(place, text, _merged(spans)) for text, spans in shown.items()]
        return matches, [finder.word for finder in self._finders if finder in missing]


def match_of(place: MatchField, text: str, tokens: list[str]) -> Match:
    """A text that is known to hold these tokens."""
    text = plain(text) if place.field in _PROSE else text
    spans = [span for token in tokens for span in _Finder(Word(token, quoted=True)).spans(text)]
    return _excerpt(place, text, _merged(spans) or [(0, 0)])


class _Finder:
    def __init__(self, word: Word) -> None:
        self.word = word
        self._spellings = {"".join(run) for run in word.runs}
        self._starts = {
            spelling[:end] for spelling in self._spellings for end in range(1, len(spelling))
        }
        self._hints = {run[0] for run in word.runs if len(run) > 1} | self._spellings

    def may_be_in(self, text: str) -> bool:
        """Splitting a text into pieces is slow, so only one that holds the right letters
        is split.
        """
        squeezed = fold(text).replace("_", "").replace("-", "").replace(" ", "")
        return any(map(squeezed.__contains__, self._hints))

    def occurrences(self, texts: list[str], *, is_prose: bool) -> Iterator[tuple[str, list[Span]]]:
        pieces = (
            (sentence for text in texts for sentence in _SENTENCE_END.split(text))
            if is_prose
            else texts
        )
        likely = (plain(text) if is_prose else text for text in pieces if self.may_be_in(text))
        searched = ((text, list(self.spans(text))) for text in likely)
        found = ((text, spans) for text, spans in searched if spans)
        return islice(found, 1 if is_prose else _TEXTS_SHOWN)

    def spans(self, text: str) -> Iterator[Span]:
        """Pieces of the text that, run together, spell the word."""
        together, first = "", 0
        for run in _RUN.finditer(text):
            for piece, start, end in _pieces(run[0]):
                if not (
                    together
                    and (together + piece in self._starts or self._spells(together + piece))
                ):
                    together, first = "", run.start() + start
                together += piece
                if self._spells(together):
                    yield first, run.start() + end
                if together not in self._starts:
                    together = ""

    def _spells(self, together: str) -> bool:
        return together in self._spellings or (
            self.word.prefix and together.startswith(self.word.joined)
        )


@lru_cache(maxsize=50_000)
def _pieces(run: str) -> list[tuple[str, int, int]]:
    found, start = [], 0
    for piece in opened(run).split():
        found.append((fold(piece), start, start + len(piece)))
        start += len(piece)
    return found


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _excerpt(place: MatchField, text: str, spans: list[Span]) -> Match:
    if place in (match_fields.NAME, match_fields.PATH) or len(text) <= _EXCERPT:
        return Match(place=place.label, text=text, spans=spans)
    start = text.rfind(" ", 0, max(0, spans[0][0] - _LEAD)) + 1
    start = max(start, spans[0][0] - 2 * _LEAD)
    end = max(start + _EXCERPT, spans[0][1])
    before, after = "…" * (start > 0), "…" * (end < len(text))
    shift = len(before) - start
    kept = [(first + shift, last + shift) for first, last in spans if last <= end]
    return Match(place=place.label, text=before + text[start:end] + after, spans=kept)
