"""Exact values of a dataset: those that facets count, and those that qualifiers filter by."""

from collections.abc import Iterable

from gazetteer.core.text.word_rules import fold

COUNTED_LABELS = ("owner", "team", "format", "source", "tag", "sensitivity")
KINDS = ("dataset", "cluster", "file", "table", "view", "mentioned", "registered", "internal")
STATES = ("public", "restricted", "sensitive", "deprecated", "described", "copy", "unreadable")
EVERYONE = "everyone"


def label(qualifier: str, value: str) -> str:
    return f"{qualifier}:{fold(value)}"


def audience(world_readable: bool, teams: Iterable[str]) -> list[str]:
    """Of a dataset, who may match it by content, besides admins.

    Of a viewer, which audiences they belong to.
    """
    return [EVERYONE] * world_readable + [f"team {team}" for team in sorted(teams)]
