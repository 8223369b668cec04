"""`name:`, which matches the headlines that have any spelling of a name.

A model finds the names in a sample of the topic. The index then counts them in all of it.
"""

from collections import Counter
from typing import TYPE_CHECKING

from gazetteer.core.models.model_files import ModelFiles, require_model
from gazetteer.core.models.name_finding import NameKind, find_mentions
from gazetteer.core.query.tree import AnyOf, Node, Not, Term, all_of, any_of, match_tokens
from gazetteer.core.text.word_rules import exact_tokens, tokens
from gazetteer.news.analysis.name_spellings import (
    KnownName,
    WholeNames,
    in_sentence_case,
    known_names,
)
from gazetteer.news.headlines.holdings import having
from gazetteer.news.headlines.word_matching import EXACT, TITLE
from gazetteer.news.search.selection import Selection

if TYPE_CHECKING:
    from gazetteer.core.home import Home

SAMPLE_SIZE = 2500


def names_model(home: "Home") -> ModelFiles:
    return require_model(home.settings.names_model, "names_model")


def with_names(topic: Selection) -> Selection:
    """The part of it in which names are sought."""
    languages = AnyOf("language", tuple(topic.home.settings.names_languages))
    return topic.narrowed(all_of([languages, having("title")]))


def names_in(topic: Selection) -> list[KnownName]:
    model, readable = names_model(topic.home), with_names(topic)
    found = readable.kept(("names", model.key), lambda: _find(readable, model))
    return [KnownName(kind, Counter(spellings)) for kind, spellings in found]


def mentions_of(name: KnownName, known: list[KnownName]) -> Node:
    """A spelling that only occurs inside another name, as in "Washington Post", is no mention."""
    others = [spelling for other in known if other is not name for spelling in other.spellings]
    parts = []
    for spelling in sorted(name.spellings):
        longer = [other for other in others if f" {spelling} " in f" {other} "]
        parts.append(all_of([_written(spelling), *(Not(_written(other)) for other in longer)]))
    return any_of(parts)


def named(scope: Selection, text: str) -> Node:
    """A name that is too rare for the topic's sample is sought among the headlines with
    its words.
    """
    wanted = tokens(text)
    if not wanted:
        return any_of([])
    for topic in (scope, scope.narrowed(Term(TITLE, wanted[-1]))):
        known = names_in(topic)
        for name in known:
            if wanted in map(tokens, name.spellings):
                return all_of([with_names(scope.unbounded()).matches, mentions_of(name, known)])
    return match_tokens(TITLE, wanted)


def _written(spelling: str) -> Node:
    return match_tokens(EXACT[TITLE], exact_tokens(spelling))


def _find(readable: Selection, model: ModelFiles) -> list[tuple[NameKind, dict[str, int]]]:
    sample = readable.read(sorted(readable.sample(SAMPLE_SIZE)))
    headlines = list(dict.fromkeys(article.headline for article in sample))
    found = find_mentions(readable.home, model, in_sentence_case(headlines))
    whole = WholeNames(headlines)
    mentions: list[tuple[str, NameKind]] = []
    for headline, theirs in zip(headlines, found, strict=True):
        mentions += {
            whole.mentioned(headline, start, end): kind for start, end, kind in theirs
        }.items()
    return [(name.kind, dict(name.spellings)) for name in known_names(headlines, mentions)]
