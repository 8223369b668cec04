from collections.abc import Collection

from sqlalchemy import Connection


def plan_readings(connection: Connection, dataset_ids: Collection[int]) -> None:
    """Choose the members to read."""
