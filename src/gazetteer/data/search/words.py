"""A word or phrase of a query, and how it is found in each place."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gazetteer.core.query.tree import And, AnyOf, Node, Or, Scored, any_of, match_tokens
from gazetteer.core.viewer import Viewer
from gazetteer.core.words import tokens
from gazetteer.data.search import places
from gazetteer.data.search.labels import audience
from gazetteer.data.search.places import Place
from gazetteer.data.search.spelling import opened, path_parts, spellings


@dataclass(frozen=True)
class Word:
    text: str
    quoted: bool = False
    prefix: bool = False
    #: The one place that a qualifier confines it to.
    only: Place | None = None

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
    def places(self) -> tuple[Place, ...]:
        return (self.only,) if self.only else places.PLACES

    def in_field(self, field: str) -> Node:
        return any_of(match_tokens(field, run, prefix=self.prefix) for run in self.runs)

    def as_whole(self, field: str) -> Node:
        return any_of(match_tokens(field, run, prefix=self.prefix) for run in self.runs if len(run) == 1)

    def in_place(self, place: Place, viewer: Viewer) -> Node:
        found = self.in_field(place.field)
        if place == places.PATH and "/" in self.text:
            as_parts = match_tokens("parts", path_parts(self.text), prefix=self.prefix)
            return as_parts if self.only else Or((found, as_parts))
        if place == places.PATH and self.only:
            # A folder above the source is no word of the path, but it can be asked for by name.
            return Or((found, match_tokens("parts", path_parts(self.text), prefix=self.prefix)))
        return Or((found, self.as_whole(place.whole))) if place.whole else permitted(found, place, viewer)

    def anywhere(self, viewer: Viewer) -> Node:
        return either(self.in_place(place, viewer) for place in self.places)


def permitted(found: Node, place: Place, viewer: Viewer) -> Node:
    """Every query on a place goes through here, so that no one matches content that they may not see."""
    if place != places.CONTENT or viewer.may_see_content(False, None):
        return found
    return And((found, AnyOf("audience", tuple(audience(True, viewer.teams)))))


def either(parts: Iterable[Node]) -> Node:
    """One flat union, which the engines run much faster than nested ones."""
    flat: list[Node] = []
    for part in parts:
        inner = either(part.parts) if isinstance(part, Or) else part
        flat += inner.parts if isinstance(inner, Or) else [inner]
    return any_of(flat)


def worth(part: Node, points: float) -> Node:
    return Scored(part, points, constant=True)
