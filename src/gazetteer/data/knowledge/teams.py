"""Whose a dataset is, and so who may see its content."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, func, select

from gazetteer.core.database import among
from gazetteer.core.viewer import Viewer
from gazetteer.data.knowledge.tables import annotations
from gazetteer.data.tables import datasets


def owners_of(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    """The owner that a person named, or else the one at the source. Datasets with neither are left out."""
    owner = func.coalesce(annotations.c.owner, datasets.c.owner)
    query = select(datasets.c.id, owner).outerjoin(annotations).where(among(connection, datasets.c.id, ids))
    return dict(connection.execute(query.where(owner.is_not(None))).all())


def teams_of(connection: Connection, ids: Collection[int]) -> dict[int, list[str]]:
    """The teams that each dataset belongs to. Datasets of no team are left out."""
    query = select(annotations.c.dataset_id, annotations.c.team).where(
        among(connection, annotations.c.dataset_id, ids), annotations.c.team.is_not(None)
    )
    return {dataset_id: [team] for dataset_id, team in connection.execute(query)}


def may_see_content(connection: Connection, viewer: Viewer, dataset: Row[Any]) -> bool:
    """Whether samples, values and content tokens may be shown. `dataset` has `id` and `world_readable`."""
    return viewer.may_see_content(dataset.world_readable, None) or any(
        viewer.may_see_content(False, team) for team in teams_of(connection, [dataset.id]).get(dataset.id, ())
    )
