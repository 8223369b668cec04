"""Makes results of the hits."""

from sqlalchemy import Connection

from gazetteer.core.database import among
from gazetteer.core.display import iso_time
from gazetteer.core.index.engine import Hits
from gazetteer.core.viewer import Viewer
from gazetteer.data.knowledge.prose import summary
from gazetteer.data.search.entries import Entry, load_entries
from gazetteer.data.search.language import Asked
from gazetteer.data.search.matches import find_matches
from gazetteer.data.search.models import Explanation, Reason, Result
from gazetteer.data.search.signals import SCALE, signals
from gazetteer.data.tables import datasets


def results_of(
    connection: Connection,
    viewer: Viewer,
    asked: Asked,
    hits: Hits,
    *,
    relaxed: bool = False,
    points: dict[int, list[Reason]] | None = None,
) -> list[Result]:
    """A dataset that went since it was indexed is left out."""
    loaded = load_entries(connection, among(connection, datasets.c.id, hits.ids)) if hits.ids else []
    entries = {entry.dataset.id: entry for entry in loaded}
    words, required = asked.meaningful(), asked.required()
    results = []
    for dataset_id, score in zip(hits.ids, hits.scores, strict=True):
        if entry := entries.get(dataset_id):
            result = _described(entry, score / SCALE)
            result.matches, missing = find_matches(entry.texts_for(viewer), words)
            result.missing = [word.text for word in missing if relaxed and word in required]
            if points:
                factors = [Reason(reason=reason, value=round(factor, 4)) for reason, factor in signals(entry)]
                result.explanation = Explanation(points=points[dataset_id], factors=factors)
            results.append(result)
    return results


def _described(entry: Entry, score: float) -> Result:
    dataset = entry.dataset
    return Result(
        id=dataset.id,
        path=dataset.path,
        name=dataset.name,
        kind=dataset.kind,
        storage=dataset.storage,
        format=dataset.format,
        members=dataset.members,
        rows=dataset.rows,
        width=len(entry.columns) or None,
        size=dataset.size,
        modified_at=iso_time(dataset.modified_at),
        owner=entry.owner,
        teams=entry.teams,
        tags=entry.tags,
        sensitive=entry.sensitivity,
        deprecated=bool(entry.annotation.deprecated),
        is_copy=entry.content.is_copy,
        unreadable=bool(dataset.error),
        summary=summary(entry.description) if entry.description else None,
        short_path=entry.short_path,
        score=round(score, 3),
        matches=[],
    )
