"""Shows where in a dataset's texts the words of a query stand."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

import regex

from gazetteer.core.words import UNSPACED, fold
from gazetteer.data.knowledge.prose import plain
from gazetteer.data.search import places
from gazetteer.data.search.models import Match
from gazetteer.data.search.places import Place
from gazetteer.data.search.spelling import opened
from gazetteer.data.search.words import Word

Span: TypeAlias = tuple[int, int]

_RUN = regex.compile(rf"{UNSPACED}|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+", regex.VERSION1)
_SENTENCE_END = regex.compile(r"\n+|(?<=[.!?]) +")
_PROSE = (places.DESCRIPTION, places.NOTES)
_TEXTS_SHOWN = 4
_EXCERPT, _LEAD = 200, 60


def find_matches(texts: dict[str, list[str]], words: list[Word]) -> tuple[list[Match], list[Word]]:
    """The matches, best place first, and the words that were found nowhere."""
    matches, missing = [], list(words)
    for place in places.PLACES:
        # A word that already shows in a better place needs no second showing, except among the columns.
        sought = [
            word for word in words if place in word.places and (word in missing or place.whole or place == places.PATH)
        ]
        shown: dict[str, list[Span]] = {}
        for word in sought if texts[place.field] else ():
            for text, spans in islice(
                _occurrences(texts[place.field], word, place), 1 if place in _PROSE else _TEXTS_SHOWN
            ):
                shown.setdefault(text, []).extend(spans)
                missing = [other for other in missing if other != word]
        matches += [_excerpt(place, text, _merged(spans)) for text, spans in shown.items()]
    return matches, missing


def _occurrences(texts: list[str], word: Word, place: Place) -> Iterator[tuple[str, list[Span]]]:
    hints = {run[0] for run in word.runs} | {word.joined[:3] if place.whole else word.joined}

    def may_hold(text: str) -> bool:
        folded = fold(text)
        return any(hint in folded for hint in hints)

    if not may_hold("\n".join(texts)):
        return
    for text in texts:
        for sentence in map(plain, _SENTENCE_END.split(text)) if place in _PROSE else (text,):
            if may_hold(sentence) and (spans := list(_spans(sentence, word))):
                yield sentence, spans


def _spans(text: str, word: Word) -> Iterator[Span]:
    """Runs of the text's pieces that, run together, spell the word."""
    pieces = [
        (piece, run.start() + start, run.start() + end)
        for run in _RUN.finditer(text)
        for piece, start, end in _pieces(run[0])
    ]
    spelt = {"".join(run) for run in word.runs}
    for first, (_, start, _) in enumerate(pieces):
        together = ""
        for piece, _, end in islice(pieces, first, None):
            together += piece
            if together in spelt or (word.prefix and together.startswith(word.joined)):
                yield start, end
                break
            if not any(spelling.startswith(together) for spelling in spelt):
                break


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


def _excerpt(place: Place, text: str, spans: list[Span]) -> Match:
    if place in (places.NAME, places.PATH) or len(text) <= _EXCERPT:
        return Match(place=place.label, text=text, spans=spans)
    start = text.rfind(" ", 0, max(0, spans[0][0] - _LEAD)) + 1
    start = max(start, spans[0][0] - 2 * _LEAD)
    end = max(start + _EXCERPT, spans[0][1])
    before, after = "…" * (start > 0), "…" * (end < len(text))
    shift = len(before) - start
    kept = [(first + shift, last + shift) for first, last in spans if last <= end]
    return Match(place=place.label, text=before + text[start:end] + after, spans=kept)
