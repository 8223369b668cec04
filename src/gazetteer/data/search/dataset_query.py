"""What a query asks for: its words, and the filters that its qualifiers stand for."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import Searcher
from gazetteer.core.query.query_parser import Clause, parse
from gazetteer.core.query.tree import And, AnyOf, Node, Not, Or, Prefix, Range, Term, all_of
from gazetteer.data.search import facet_labels, match_fields
from gazetteer.data.search.query_words import Word

QUALIFIERS = {
    "path": "a word of the path, or consecutive parts of it",
    "name": "a word of the name",
    "column": "a column's name",
    "proto": "a protobuf message type",
    "entity": "what a column holds, such as country",
    "kind": ", ".join(facet_labels.KINDS),
    "format": "csv, parquet and so on",
    "source": "where it was found",
    "owner": "its owner",
    "team": "its team",
    "tag": "a tag",
    "sensitivity": "a kind of sensitive data, such as email",
    "freshness": "when it last changed",
    "is": ", ".join((*facet_labels.STATES, "bookmarked", "unused")),
    "read_by": "a job that reads it",
    "written_by": "a job that writes it",
    "upstream_of": "a dataset that is made from it",
    "downstream_of": "a dataset that it is made from",
}
#: Seconds.
AGES = {"day": 86_400, "week": 7 * 86_400, "month": 30 * 86_400, "year": 365 * 86_400}
CHOICES = {
    "kind": facet_labels.KINDS,
    "is": (*facet_labels.STATES, "bookmarked", "unused"),
    "freshness": (*AGES, "older"),
}

_PLACES = {
    "path": match_fields.PATH,
    "name": match_fields.NAME,
    "column": match_fields.COLUMNS,
    "proto": match_fields.TYPES,
    "entity": match_fields.ENTITIES,
}
#: Where a value that is nobody's whole name is looked for as words.
_WORDS_OF = {"owner": match_fields.OWNERS.field, "read_by": "read_by", "written_by": "written_by"}
_FILLERS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "per", "the", "to", "with"}
)
_WORD = "word"


@dataclass
class ParsedQuery:
    """A parsed query.

    Its tree holds a stand-in for each word, since a word may yet be corrected or let go.
    """

    skeleton: Node
    words: list[Word] = field(default_factory=list)

    def tree(self, meaning: Callable[[Word], Node], skeleton: Node | None = None) -> Node:
        node = skeleton or self.skeleton
        match node:
            case Term(name, int(number)) if name == _WORD:
                return meaning(self.words[number])
            case And(parts) | Or(parts):
                return type(node)(tuple(self.tree(meaning, part) for part in parts))
            case Not(part):
                return Not(self.tree(meaning, part))
        return node

    def change(self, old: Word, new: Word) -> None:
        self.words = [new if word == old else word for word in self.words]

    def wanted(self) -> list[Word]:
        """The words that are not excluded."""
        return list(dict.fromkeys(self.words[number] for number in _stand_ins(self.skeleton)))

    def keywords(self) -> list[Word]:
        """The unqualified words that stand side by side at the top, in their order."""
        return [word for _, word in self._top() if word]

    def required(self) -> list[Word]:
        """The keywords, without `of` and its like unless there are no others."""
        keywords = self.keywords()
        kept = [
            word for word in keywords if word.quoted or word.prefix or word.joined not in _FILLERS
        ]
        return kept or keywords

    def meaningful(self) -> list[Word]:
        """The words that earn points, and are shown in results."""
        fillers = set(self.keywords()) - set(self.required())
        return [word for word in self.wanted() if word not in fillers]

    def is_plain(self) -> bool:
        """Whether all its words are bare keywords, beside any qualifiers."""
        bare = [word for word in self.keywords() if not (word.quoted or word.prefix)]
        return bool(bare) and len(bare) == sum(not word.only for word in self.words)

    def besides_keywords(self) -> Node:
        return all_of(part for part, word in self._top() if word is None)

    def _top(self) -> Iterator[tuple[Node, Word | None]]:
        for part in self.skeleton.parts if isinstance(self.skeleton, And) else (self.skeleton,):
            word = (
                self.words[int(part.value)]
                if isinstance(part, Term) and part.field == _WORD
                else None
            )
            yield part, word if word and not word.only else None


def _stand_ins(node: Node, *, negated: bool = False) -> Iterator[int]:
    match node:
        case Term(name, int(number)) if name == _WORD and not negated:
            yield number
        case And(parts) | Or(parts):
            for part in parts:
                yield from _stand_ins(part, negated=negated)
        case Not(part):
            yield from _stand_ins(part, negated=not negated)


def understand(home: Home, searcher: Searcher, viewer: Viewer, query: str) -> ParsedQuery:
    words: list[Word] = []

    def meaning(clause: Clause) -> Node | None:
        if clause.qualifier and clause.qualifier not in _PLACES:
            return _filter(home, searcher, viewer, clause.qualifier, clause)
        word = Word(clause.text, clause.quoted, clause.prefix, _PLACES.get(clause.qualifier or ""))
        if not word.runs:
            return None
        words.append(word)
        return Term(_WORD, len(words) - 1)

    return ParsedQuery(parse(query, meaning, QUALIFIERS), words)


def _filter(home: Home, searcher: Searcher, viewer: Viewer, qualifier: str, clause: Clause) -> Node:
    value = clause.text.lower()
    if qualifier in CHOICES and value not in CHOICES[qualifier]:
        raise InputError(
            f"'{clause.text}' cannot follow {qualifier}:. "
            f"Use one of {', '.join(CHOICES[qualifier])}"
        )
    if qualifier == "freshness":
        now = int(time.time())
        return (
            Range("modified", None, now - AGES["year"] - 1)
            if value == "older"
            else Range("modified", now - AGES[value])
        )
    is_unindexed_state = qualifier == "is" and value not in facet_labels.STATES
    if is_unindexed_state or qualifier in ("upstream_of", "downstream_of"):
        from gazetteer.data.search.database_filters import looked_up_ids

        with home.read() as connection:
            return AnyOf("id", tuple(looked_up_ids(home, connection, viewer, clause)))
    if clause.prefix:
        return Prefix("labels", facet_labels.label(qualifier, clause.text))
    exact = Term("labels", facet_labels.label(qualifier, clause.text))
    if qualifier == "source" and not searcher.count(exact):
        locations = [row[0] for row in home.plain_rows("SELECT location FROM sources")]
        return AnyOf(
            "source", tuple(place for place in locations if value.rstrip("/") in place.lower())
        )
    if qualifier in _WORDS_OF and not clause.quoted and not searcher.count(exact):
        return Word(clause.text).in_field(_WORDS_OF[qualifier])
    return exact
