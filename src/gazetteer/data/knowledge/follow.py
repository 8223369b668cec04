"""After a split or a merge, what people wrote follows the members."""

from collections.abc import Iterable

from sqlalchemy import Connection, insert, select

from gazetteer.core.database import put_rows
from gazetteer.data.knowledge.store import Annotation, annotation_of, save
from gazetteer.data.knowledge.tables import bookmarks, reviews
from gazetteer.data.tables import datasets


def follow(connection: Connection, old_id: int, new_ids: Iterable[int]) -> None:
    """Copy to each new entry; the old one keeps its own. Doing it twice changes nothing."""
    inherited = annotation_of(connection, old_id)
    author = f"inherited from {connection.scalar(select(datasets.c.path).where(datasets.c.id == old_id))}"
    marks = connection.execute(select(bookmarks).where(bookmarks.c.dataset_id == old_id)).all()
    for new_id in set(new_ids) - {old_id}:
        save(connection, new_id, _merged(annotation_of(connection, new_id), inherited), author)
        put_rows(connection, bookmarks, [mark._asdict() | {"dataset_id": new_id} for mark in marks])
        _copy_open_reviews(connection, old_id, new_id)


def _merged(own: Annotation, inherited: Annotation) -> Annotation:
    """No text is lost. Where only one value can stand, the entry's own does."""
    return Annotation(
        description=_both(own.description, inherited.description),
        described_by=own.described_by or inherited.described_by,
        owner=own.owner or inherited.owner,
        team=own.team or inherited.team,
        tags=sorted({*own.tags, *inherited.tags}),
        fields=inherited.fields | own.fields,
        columns={
            name: _both(own.columns.get(name), inherited.columns.get(name)) or ""
            for name in own.columns | inherited.columns
        },
        deprecated=own.deprecated or inherited.deprecated,
        sensitive=own.sensitive or inherited.sensitive,
    )


def _both(own: str | None, inherited: str | None) -> str | None:
    if own and inherited and inherited not in own:
        return inherited if own in inherited else f"{own}\n\n{inherited}"
    return own or inherited


def _copy_open_reviews(connection: Connection, old_id: int, new_id: int) -> None:
    request = select(reviews.c.asked_by, reviews.c.asked_at, reviews.c.reason)
    known = connection.execute(request.where(reviews.c.dataset_id == new_id)).all()
    for review in connection.execute(
        request.where(reviews.c.dataset_id == old_id, reviews.c.closed_at.is_(None))
    ).all():
        if review not in known:
            connection.execute(insert(reviews).values(dataset_id=new_id, **review._asdict()))
