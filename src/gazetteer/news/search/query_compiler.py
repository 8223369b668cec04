"""What the words and filters of a news query mean."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from gazetteer.core.errors import InputError, QueryError
from gazetteer.core.query.query_parser import Clause, Extras, parse, quote
from gazetteer.core.query.tree import (
    And,
    AnyOf,
    Everything,
    Near,
    Node,
    Not,
    Or,
    Phrase,
    Prefix,
    Range,
    Row,
    Term,
    Wildcard,
    any_of,
    match_tokens,
)
from gazetteer.core.text.word_rules import fold, tokens
from gazetteer.news.dates.stamps import DATE_SOURCES
from gazetteer.news.headlines.holdings import HOLDINGS, having
from gazetteer.news.headlines.iso_codes import language_code
from gazetteer.news.headlines.word_matching import TITLE, URL, match_text, spell_out
from gazetteer.news.index.article_index import PLACE_OF_FIELD
from gazetteer.news.search.controls import Search
from gazetteer.news.search.foreign_syntax import check_words
from gazetteer.news.search.media_cloud_fields import MEDIA_CLOUD_FILTERS, media_cloud_filter
from gazetteer.news.search.outlet_filters import NONE, Directory, among_outlets
from gazetteer.news.search.periods import fixed_date, read_range
from gazetteer.news.search.story_filter import in_stories
from gazetteer.news.search.word_clauses import (
    MODIFIERS,
    WordClauses,
    can_inflect,
    is_address,
    is_similar,
)

QUALIFIERS = (
    "outlet",
    "collection",
    "country",
    "language",
    "date",
    "since",
    "until",
    "date_source",
    "slug",
    "word",
    "has",
    "story",
    "about",
    "cut",
    "narrative",
    "name",
    "tone",
)
#: These stay terms of their own until a `Selection` works them out: see `deferred_filters`.
DEFERRED = frozenset({"about", "cut", "narrative", "name", "tone"})
#: The nearness that `about:` asks for, in hundredths of a cosine.
USUAL_CUT, LOWEST_CUT = 50, 20
_ALL_QUALIFIERS = (*QUALIFIERS, *MEDIA_CLOUD_FILTERS)
UNDATED = Not(Range("day"))
_WORD_FIELDS = (*PLACE_OF_FIELD, "words")
_TOPIC_FIELDS = (*_WORD_FIELDS, *DEFERRED, "story", "id")
_PLAIN_GROUP = re.compile(r'\([^()"“”„«»]*\)')
_LISTED_WORD = re.compile(r'["“„«]([^"“”»]+)["“”»](\*?)|([^\s,"“”„«»]+)')


def compile_query(text: str, directory: Directory) -> Node:
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("The query holds a NUL or bytes that are not UTF-8. Type it again.")
    words = WordClauses(directory)
    meaning = partial(_meaning, directory, words)
    return parse(text, meaning, _ALL_QUALIFIERS, Extras(MODIFIERS, words.near))


def clauses_of(text: str) -> list[Clause]:
    """Its words and filters. A query that is not valid gets its message when it is compiled."""
    found: list[Clause] = []

    def note(clause: Clause) -> Node:
        found.append(clause)
        return Term("", len(found))

    with suppress(QueryError):
        parse(text, note, _ALL_QUALIFIERS, Extras(MODIFIERS, lambda *_: Everything()))
    return found


def named_narratives(search: Search) -> list[str]:
    clauses = clauses_of(search.q) + clauses_of(search.within)
    return [clause.text for clause in clauses if clause.qualifier == "narrative"]


def with_fixed_dates(text: str) -> str:
    """The query with a date in place of each `7d` and its like."""
    for clause in reversed(clauses_of(text)):
        if clause.qualifier in ("date", "since", "until"):
            fixed = "..".join(map(fixed_date, clause.text.split("..")))
            if fixed != clause.text:
                text = text[: clause.span[0]] + fixed + text[clause.span[1] :]
    return text


def with_forms(text: str) -> str:
    """The query with `forms:` before each word that can take it."""
    for clause in reversed(clauses_of(text)):
        if can_inflect(clause) and "forms" not in clause.modifiers:
            text = f"{text[: clause.span[0]]}forms:{text[clause.span[0] :]}"
    return text


def typed_text(search: Search) -> str:
    """What was typed, with the control `forms` applied."""
    return with_forms(search.q) if search.forms else search.q


def controls_text(search: Search) -> str:
    """The controls, as they would be typed."""
    read_range(search.since, search.until)
    parts = [_word_controls_text(search)]
    for name in ("outlet", "collection", "country", "language", "date_source"):
        parts.append(filter_text(name, *getattr(search, name)))
    parts.append(filter_text("-outlet", *search.not_outlet))
    parts += [
        f"{name}:{quote(day.strip())}"
        for name, day in (("since", search.since), ("until", search.until))
        if day
    ]
    return " ".join(filter(None, parts))


def words_text(search: Search) -> str:
    """What was typed, with the controls that concern words."""
    return both(typed_text(search), _word_controls_text(search))


def _word_controls_text(search: Search) -> str:
    parts = [*_listed_words(search.all_words), either(_listed_words(search.any_words))]
    parts += [f"-{word}" for word in _listed_words(search.no_words)]
    text = " ".join(filter(None, parts))
    return with_forms(text) if search.forms else text


def query_text(search: Search) -> str:
    """One query that matches what the search does, apart from its two switches."""
    return both(typed_text(search), controls_text(search), search.within)


def both(*queries: str) -> str:
    given = [query.strip() for query in queries if query.strip()]
    # OR binds loosest, so it needs brackets unless it plainly stands inside some.
    loose = {
        query
        for query in given
        if len(given) > 1 and re.search(r"\bOR\b", _PLAIN_GROUP.sub("", query))
    }
    return " ".join(f"({query})" if query in loose else query for query in given)


def either(queries: list[str]) -> str:
    return f"({' OR '.join(queries)})" if len(queries) > 1 else "".join(queries)


def filter_text(qualifier: str, *values: str) -> str:
    return f"{qualifier}:{either([quote(value) for value in values])}" if values else ""


def dates_text(first: str, last: str) -> str:
    return f"date:{first}" if first == last else f"date:{first}..{last}"


def conjuncts(node: Node) -> Iterator[Node]:
    """The parts that must all match."""
    if isinstance(node, And):
        for part in node.parts:
            yield from conjuncts(part)
    elif node != Everything():
        yield node


def fields_of(node: Node) -> set[str]:
    return {getattr(leaf, "field", "") for leaf in _leaves(node)}


def is_filter(node: Node) -> bool:
    """Whether it chooses a part of all coverage without regard to words."""
    return fields_of(node).isdisjoint(_TOPIC_FIELDS)


def named_words(node: Node) -> set[str]:
    """The words that the query itself names, which tell nothing about its matches."""
    named: set[str] = set()
    for leaf in _leaves(node):
        match leaf:
            case Term(field, str(word)) | Prefix(field, word) if field in _WORD_FIELDS:
                named.add(word)
            case Phrase(_, words):
                named.update(words)
            case AnyOf(field, values) if field in _WORD_FIELDS:
                named.update(map(str, values))
            case Wildcard(_, patterns):
                named.update(pattern.strip("*") for pattern in patterns)
            case Row(_, slots):
                named.update(*slots)
            case Near(_, first, second):
                named.update(*first, *second)
    return set(map(fold, named))


def _leaves(node: Node) -> Iterator[Node]:
    match node:
        case And(parts) | Or(parts):
            for part in parts:
                yield from _leaves(part)
        case Not(part):
            yield from _leaves(part)
        case _:
            yield node


def _listed_words(text: str) -> list[str]:
    """Words and "phrases" from a control. Nothing else in it is syntax, except stars."""
    found = [(phrase + star or word) for phrase, star, word in _LISTED_WORD.findall(text)]
    return [_with_stars(word) for word in found if match_text(word)]


def _with_stars(word: str) -> str:
    if re.fullmatch(r"[\w*]+", word) and "*" in word:
        return word
    return quote(word.rstrip("*")) + "*" * word.endswith("*")


def _meaning(directory: Directory, words: WordClauses, clause: Clause) -> Node | None:
    text = clause.text
    if clause.qualifier is None:
        if (text or not clause.prefix) and not (is_address(clause) or is_similar(clause)):
            check_words(clause, QUALIFIERS, MODIFIERS)
        return words.meaning(clause)
    if clause.qualifier in MEDIA_CLOUD_FILTERS:
        return media_cloud_filter(directory, clause)
    if clause.prefix and clause.qualifier not in ("outlet", "collection"):
        raise InputError(f"A star cannot be used with {clause.qualifier}:")
    if clause.qualifier in DEFERRED:
        return _deferred(clause.qualifier, text)
    return _filter(directory, clause.qualifier, clause)


def _filter(directory: Directory, qualifier: str, clause: Clause) -> Node:
    text = clause.text
    match qualifier:
        case "outlet":
            return among_outlets(directory.named(text, prefix=clause.prefix))
        case "collection":
            return among_outlets(directory.in_collection(text, prefix=clause.prefix))
        case "country":
            return among_outlets(directory.in_country(text))
        case "language":
            return _language(text.lower())
        case "date_source":
            return _date_source(text.lower())
        case "slug":
            if text.lower() != NONE:
                raise InputError(
                    f"The only value is slug:{NONE}, for articles whose URL holds no words."
                )
            return Term("no_slug", 1)
        case "has":
            return _holding(text.lower())
        case "story":
            return in_stories(directory.home, text)
        case "word":
            return any_of(map(counted_as, counted_forms(text)))
        case _:
            return _dates({"since": f"{text}..", "until": f"..{text}"}.get(qualifier, text))


def counted_as(form: str) -> Node:
    """The articles behind a word or phrase of a list: by their headline, or else by their URL."""
    if " " not in form:
        return Term("words", form)
    in_url = And((match_tokens(URL, tokens(form)), Not(having("title"))))
    return Or((match_tokens(TITLE, tokens(form)), in_url))


def counted_forms(text: str) -> list[str]:
    """Folded both ways: German words are counted with their umlauts spelled out, and others without
    accents.
    """
    return sorted({fold(text), fold(spell_out(text))})


def _deferred(qualifier: str, text: str) -> Node:
    if qualifier != "cut":
        if not text.strip():
            raise InputError(f"A value is missing after {qualifier}:")
        return Term(qualifier, " ".join(text.split()))
    cut = round(100 * float(text)) if re.fullmatch(r"[01]?\.[0-9]{1,2}|1", text) else 0
    if not LOWEST_CUT <= cut <= 100:
        raise InputError(f"A cut lies between {LOWEST_CUT / 100} and 1, such as cut:0.55")
    return Term(qualifier, cut)


def with_cut(text: str, cut: float) -> str:
    """The query with this cut in place of its own."""
    return both(re.sub(r"(?i)\s*\bcut:[0-9.]+", "", text), f"cut:{cut:g}")


def _language(text: str) -> Node:
    if text == NONE:
        return Not(Range("language"))
    code = text if re.fullmatch("[a-z]{2}", text) else language_code(text)
    if code:
        return Term("language", code)
    raise InputError(f"'{text}' is not a language. Write its name, or a code such as de.")


def _holding(text: str) -> Node:
    if text not in HOLDINGS:
        raise InputError(f"An article can have: {', '.join(HOLDINGS)}.")
    return having(text)


def _date_source(text: str) -> Node:
    if text not in (*DATE_SOURCES, NONE):
        raise InputError(
            f"'{text}' is not a date source. Choose {', '.join(DATE_SOURCES)} or {NONE}."
        )
    return UNDATED if text == NONE else Term("date_source", text)


def _dates(text: str) -> Node:
    if text.lower() == NONE:
        return UNDATED
    since, dots, until = text.partition("..")
    return Range("day", *read_range(since, until if dots else since))
