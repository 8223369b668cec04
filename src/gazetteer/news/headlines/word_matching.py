"""What a word or phrase of a query matches."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import regex

from gazetteer.core.errors import InputError
from gazetteer.core.query.proximity import match_row
from gazetteer.core.query.tree import (
    AnyOf,
    Everything,
    Near,
    Node,
    Not,
    Slot,
    all_of,
    any_of,
)
from gazetteer.core.text.word_rules import accented_words, exact_tokens, fold, tokens
from gazetteer.news.headlines.holdings import having

#: The index's fields for the places in which words are sought.
TITLE, URL, BODY, KEYWORDS = "title", "url", "body", "keywords"
ANYWHERE = (TITLE, URL, BODY)
#: A headline's words with their umlauts spelled out, each on its own.
UMLAUTS = "umlauts"
#: The fields that keep case and accents.
EXACT = {TITLE: "exact_title", BODY: "exact_body"}
#: How URLs spell these letters in German and the Nordic languages.
SPELLED_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"}
#: In a word this long, an added or missing `e` is an umlaut's spelling and not another word (as in
#: poet and pot).
_LONG_WORD = 8
_MAX_RESPELLINGS = 12
_SPELL_OUT = str.maketrans(SPELLED_OUT)
_PLAIN_VOWEL = re.compile("(?<![aeq])u(?![aeiou])|(?<![aeiou])(?:a(?![aeio])|o(?![aeiou]))")
_SPELLED_VOWEL = re.compile("(?:(?<![aeq])u|a|o)e(?=[a-z])")
_BEFORE_LAST_STAR = regex.compile(r"[^\p{L}\p{N}\p{M}*?]+(?=\*$)")
#: Wildcards pass through the word rules as two ancient letters that no rule changes.
_AS_LETTERS, _AS_WILDCARDS = str.maketrans("*?", "𐀀𐀁"), str.maketrans("𐀀𐀁", "*?")
_WITHOUT_CASE = (TITLE, URL, BODY, KEYWORDS)
_WITHOUT_BODY = (TITLE, URL, KEYWORDS)


class Interpretation(NamedTuple):
    """One way in which what was typed can stand in an article."""

    slots: tuple[Slot, ...]
    #: What else must hold of the article.
    condition: Node = Everything()
    fields: tuple[str, ...] = _WITHOUT_CASE


def match_text(text: str, *, prefix: bool = False) -> Node | None:
    """Articles whose title, URL or fetched page has these words in a row; None if `text` holds no
    word.
    """
    readings = plain_readings(text.replace("*", " ").replace("?", " ").strip() + "*" * prefix)
    return match_readings(readings, ANYWHERE) if readings else None


def match_readings(
    readings: Iterable[Interpretation], places: Collection[str], slop: int = 0
) -> Node:
    parts = []
    for slots, condition, all_fields in readings:
        fields = _fields_for(all_fields, places)
        if TITLE in fields and len(slots) == 1:
            fields.append(UMLAUTS)
        found = any_of(match_row(field, slots, slop) for field in fields)
        parts.append(all_of([found, condition]))
    return any_of(parts)


def match_near(
    ones: Sequence[Interpretation],
    others: Sequence[Interpretation],
    places: Collection[str],
    gap: int,
) -> Node:
    """In either order, with up to `gap` words between them."""
    parts = []
    for one, other in product(_merged(ones), _merged(others)):
        fields = [field for field in _fields_for(one.fields, places) if field in other.fields]
        orders = ((one.slots, other.slots), (other.slots, one.slots))
        found = any_of(Near(field, *order, gap) for field, order in product(fields, orders))
        parts.append(all_of([found, one.condition, other.condition]))
    return any_of(parts)


def _fields_for(fields: Iterable[str], places: Collection[str]) -> list[str]:
    wanted = {*places, *(EXACT.get(place) for place in places)}
    return [field for field in fields if field in wanted]


def _merged(readings: Sequence[Interpretation]) -> list[Interpretation]:
    """Single words that differ in nothing else share a slot."""
    words: dict[Interpretation, Slot] = defaultdict(tuple)
    for reading in readings:
        if len(reading.slots) == 1:
            words[reading._replace(slots=())] += reading.slots[0]
    phrases = [reading for reading in readings if len(reading.slots) > 1]
    return phrases + [reading._replace(slots=(slot,)) for reading, slot in words.items()]


def exact_readings(text: str) -> list[Interpretation]:
    found = _slots(exact_tokens(text.translate(_AS_LETTERS)))
    return [Interpretation(found, fields=tuple(EXACT.values()))] if found else []


def plain_readings(text: str) -> list[Interpretation]:
    """`text` may hold wildcards. Empty if it holds no word."""
    text = _BEFORE_LAST_STAR.sub("", text).translate(_AS_LETTERS)
    plain = tuple(tokens(text))
    if not _slots(plain):
        return []
    if accented_words(text):
        return list(_accented_readings(text))
    readings = [Interpretation(_slots(plain))]
    is_open = text.translate(_AS_WILDCARDS).endswith("*")
    for respelled, length in dict.fromkeys(_respellings(plain)[:_MAX_RESPELLINGS]):
        if length >= _LONG_WORD:
            readings.append(Interpretation(_slots(respelled), fields=_WITHOUT_BODY))
        elif not is_open or length > 4:
            readings.append(
                Interpretation(_slots(respelled), AnyOf("language", ("de",)), _WITHOUT_BODY)
            )
    return readings


def spell_out(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().translate(_SPELL_OUT)


def _slots(found: Iterable[str]) -> tuple[Slot, ...]:
    patterns = [re.sub(r"\*+", "*", token.translate(_AS_WILDCARDS)) for token in found]
    # Where each character is a token, a star before or after a word adds nothing.
    inner = " ".join(patterns).removeprefix("* ").removesuffix(" *").split()
    if inner == ["*"]:
        return ()
    if not all(pattern.strip("*?") for pattern in inner):
        raise InputError('A wildcard needs a letter beside it. For words between, write "a b"~2')
    return tuple((pattern,) for pattern in inner)


def _accented_readings(text: str) -> Iterator[Interpretation]:
    """The words without their accents, in an article that has them with accents or cannot
    show any.
    """
    plain, spelled_out = _slots(tokens(text)), _slots(tokens(spell_out(text)))
    accents = all_of(_spellings(word.translate(_AS_WILDCARDS)) for word in accented_words(text))
    # No word of a URL can show accents.
    yield Interpretation(plain, any_of([accents, Not(having("title"))]), (TITLE, URL))
    yield Interpretation(plain, accents, (BODY,))
    yield Interpretation(plain, fields=(KEYWORDS,))
    if spelled_out != plain:
        yield Interpretation(spelled_out, fields=_WITHOUT_BODY)


def _spellings(word: str) -> Node:
    spellings = [("accented", word), ("unaccented", fold(word))]
    # A capital often loses its accent, as in "Etat", but never its umlaut.
    if word[0] != fold(word[0]) and word[0] not in SPELLED_OUT:
        spellings.append(("accented", fold(word[0]).upper() + word[1:]))
    return any_of(match_row(field, ((spelling,),)) for field, spelling in spellings)


def _respellings(plain: tuple[str, ...]) -> list[tuple[tuple[str, ...], int]]:
    """The phrase with one word's possible umlaut written the other way, and that word's shorter
    length.
    """
    found = []
    for place, word in enumerate(plain):
        letters = word.translate(_AS_WILDCARDS).rstrip("*")
        others = [
            f"{word[: vowel.end()]}e{word[vowel.end() :]}"
            for vowel in _PLAIN_VOWEL.finditer(letters[:-1])
        ]
        others.insert(0, _SPELLED_VOWEL.sub(lambda pair: pair[0][0], word))
        stars = word.translate(_AS_WILDCARDS).count("*")
        for other in others:
            length = min(len(word), len(other)) - stars
            if other != word and length > 3:
                found.append(((*plain[:place], other, *plain[place + 1 :]), length))
    return found
