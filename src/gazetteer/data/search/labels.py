"""Exact values of a dataset: those that facets count, and those that qualifiers filter by."""

from collections.abc import Iterable, Iterator

from gazetteer.core.words import fold
from gazetteer.data.search.entries import Entry

COUNTED_LABELS = ("owner", "team", "format", "source", "tag", "sensitivity")
KINDS = ("dataset", "cluster", "file", "table", "view", "mentioned", "registered", "internal")
STATES = ("public", "restricted", "sensitive", "deprecated", "described", "copy", "unreadable")


def label(qualifier: str, value: str) -> str:
    return f"{qualifier}:{fold(value)}"


def counted_labels(entry: Entry) -> dict[str, list[str]]:
    dataset = entry.dataset
    return {
        "owner": [entry.owner] if entry.owner else [],
        "team": entry.teams,
        "format": [dataset.format] if dataset.format else [],
        "source": [dataset.source] if dataset.source else [],
        "tag": entry.tags,
        "sensitivity": entry.sensitivity,
    }


def filter_labels(entry: Entry, counted: dict[str, list[str]]) -> Iterator[str]:
    dataset = entry.dataset
    states = {
        "public": dataset.world_readable,
        "restricted": not dataset.world_readable,
        "sensitive": entry.sensitivity,
        "deprecated": entry.annotation.deprecated,
        "described": entry.description,
        "copy": entry.content.is_copy,
        "unreadable": dataset.error,
    }
    others: dict[str, Iterable[str]] = {
        "kind": [dataset.kind, dataset.storage],
        "is": [state for state, holds in states.items() if holds],
        "read_by": entry.usage.read_by,
        "written_by": entry.usage.written_by,
    }
    for qualifier, values in {**counted, **others}.items():
        for value in values:
            yield label(qualifier, value)


def audience(entry: Entry) -> list[str]:
    """Who may match the dataset by its content, besides admins. Team names count exactly, as they do for pages."""
    return ["everyone"] if entry.dataset.world_readable else [f"team {team}" for team in entry.teams]
