"""Sorts a source's members into clusters."""

from dataclasses import dataclass
from typing import Any

import polars as pl

GROUPING_VERSION = 1


@dataclass(frozen=True)
class Cluster:
    path: str
    name: str
    #: The folder that people also call it by.
    folder: str | None
    #: (name, kind)
    dimensions: tuple[tuple[str, str], ...]


def group(members: pl.DataFrame, location: str, rules: list[Any]) -> tuple[pl.DataFrame, list[Cluster]]:
    no_text = pl.lit(None, pl.String)
    return members.with_columns(cluster=pl.lit(None, pl.UInt32), coordinates=no_text, position=0.0, ruled=False), []
