"""A word or phrase of a query, and how it is found in each place."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.query.tree import And, AnyOf, Node, Or, Scored, any_of, match_tokens
from gazetteer.core.text.word_rules import tokens
from gazetteer.data.search import match_fields
from gazetteer.data.search.facet_labels import audience
from gazetteer.data.search.match_fields import MatchField
from gazetteer.data.search.word_variants import opened, path_parts, spellings


@dataclass(frozen=True)
class Word:
    text: str
    quoted: bool = False
    prefix: bool = False
    #: The one place that a qualifier confines it to.
    only: MatchField | None = None
    #: The clusters that were found to have a member of this name.
    member_of: tuple[int, ...] = ()

    @cached_property
    def runs(self) -> list[tuple[str, ...]]:
        return spellings(self.text, plurals=not (self.quoted or self.prefix))

    @cached_property
    def joined(self) -> str:
        return "".join(tokens(self.text))

    @cached_property
    def pieces(self) -> list[str]:
        return tokens(opened(self.text))

    @property
    def places(self) -> tuple[MatchField, ...]:
        return (self.only,) if self.only else match_fields.PLACES

    def in_field(self, field: str) -> Node:
        return any_of(match_tokens(field, run, prefix=self.prefix) for run in self.runs)

    def in_place(self, place: MatchField, viewer: Viewer) -> Node:
        if place is match_fields.MEMBERS and self.member_of:
            return AnyOf("id", self.member_of)
        found = self.in_field(place.field)
        if place.whole:
            single = (run for run in self.runs if len(run) == 1)
            wholes = (match_tokens(place.whole, run, prefix=self.prefix) for run in single)
            found = either([found, *wholes])
        if place is not match_fields.PATH or not (self.only or "/" in self.text):
            return permitted(found, place, viewer)
        # The parts include the folders above the source, which are no words of the path.
        as_parts = match_tokens("parts", path_parts(self.text), prefix=self.prefix)
        return as_parts if self.only and "/" in self.text else either([found, as_parts])

    def anywhere(self, viewer: Viewer) -> Node:
        return either(self.in_place(place, viewer) for place in self.places)


def permitted(found: Node, place: MatchField, viewer: Viewer) -> Node:
    """Every query on a place goes through here, so that no one matches content that they may not
    see.
    """
    if place is not match_fields.CONTENT or viewer.may_see_content(False, None):
        return found
    return And((found, AnyOf("audience", tuple(audience(True, viewer.teams)))))


def either(parts: Iterable[Node]) -> Node:
    """One flat union, which the engines run much faster than nested ones."""
    return any_of(
        inner for part in parts for inner in (part.parts if isinstance(part, Or) else [part])
    )


def worth(part: Node, points: float) -> Node:
    return Scored(part, points, constant=True)
