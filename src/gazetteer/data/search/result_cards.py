"""Makes results of the hits.

All that they show is stored in the index, so a search reads no rows of the database.
"""

from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.index.engine_protocol import ByScore, Hits, Searcher
from gazetteer.core.query.tree import Node
from gazetteer.core.text.formatting import iso_time
from gazetteer.data.annotations.markdown import summary
from gazetteer.data.search import match_fields
from gazetteer.data.search.dataset_query import ParsedQuery
from gazetteer.data.search.highlights import Highlighter
from gazetteer.data.search.search_models import Explanation, Reason, Result, ResultCard


class Factor(NamedTuple):
    reason: str
    value: float


class Card(ResultCard):
    """What can be worked out from the rest is not stored: few cards are ever read."""

    modified_at: Annotated[str | None, BeforeValidator(iso_time)]
    summary: str | None = None
    short_path: str = ""
    world_readable: bool
    #: The searchable texts, by field.
    texts: dict[str, list[str]]
    factors: list[Factor]

    def model_post_init(self, _: object) -> None:
        descriptions = self.texts.get(match_fields.DESCRIPTION.field)
        self.summary = summary(descriptions[0]) if descriptions else None
        [self.short_path] = self.texts[match_fields.PATH.field]

    def is_open_to(self, viewer: Viewer) -> bool:
        return any(
            viewer.may_see_content(self.world_readable, team) for team in (None, *self.teams)
        )

    def texts_for(self, viewer: Viewer) -> dict[str, list[str]]:
        may_see = self.is_open_to(viewer)
        return {
            field: texts
            for field, texts in self.texts.items()
            if may_see or field != match_fields.CONTENT.field
        }


def best_hits(searcher: Searcher, query: Node, limit: int, offset: int = 0) -> Hits:
    return searcher.search(query, ByScore("weight"), limit, offset, stored="card")


def cards_of(hits: Hits) -> list[Card]:
    return [Card.model_validate_json(text) for text in hits.stored]


def results_of(
    viewer: Viewer,
    asked: ParsedQuery,
    hits: Hits,
    *,
    relaxed: bool,
    points: dict[int, list[Reason]] | None,
) -> list[Result]:
    highlighter, required = Highlighter(asked.meaningful()), asked.required()
    results = []
    for card, score in zip(cards_of(hits), hits.scores, strict=True):
        matches, missing = highlighter.find(card.texts_for(viewer))
        result = Result(
            **vars(card),
            score=round(score / match_fields.SCALE, 3),
            matches=matches,
            missing=[word.text for word in missing if relaxed and word in required],
        )
        if points:
            factors = [
                Reason(reason=reason, value=round(factor, 4)) for reason, factor in card.factors
            ]
            result.explanation = Explanation(points=points[card.id], factors=factors)
        results.append(result)
    return results
