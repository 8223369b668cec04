"""A cluster's dimensions, and the coarser ones that a date implies."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

#: How much of an ISO time each kind keeps, from coarse to fine.
_LENGTHS = {"year": 4, "month": 7, "date": 10, "hour": 13, "time": 19}
TIME_KINDS = (*_LENGTHS, "season", "quarter", "week")
#: The dimension that a merge adds: which of the merged entries a member came from.
MERGED = "merged"


class Dimension(NamedTuple):
    name: str
    kind: str


@dataclass(frozen=True)
class Axis:
    name: str
    kind: str
    #: Which of a member's coordinates it reads, and how many characters of it.
    place: int
    length: int | None = None

    def value(self, coordinates: str) -> str:
        return coordinates.split("/")[self.place][: self.length]


@dataclass(frozen=True)
class Cluster:
    path: str
    name: str
    dimensions: tuple[Dimension, ...]


def dimensions_text(dimensions: Iterable[tuple[str, str]]) -> str:
    """Names and kinds, as a value for a frame's column."""
    return json.dumps(list(dimensions))


def dimensions_from(text: str) -> tuple[Dimension, ...]:
    return tuple(Dimension(*pair) for pair in json.loads(text))


def clock_of(dimensions: Sequence[Dimension]) -> int | None:
    """The place of the finest time."""
    fineness = ("year", "season", "quarter", "month", "week", "date", "hour", "time")
    times = [
        (-fineness.index(kind), place)
        for place, (_, kind) in enumerate(dimensions)
        if kind in TIME_KINDS
    ]
    return min(times)[1] if times else None


def axes_of(dimensions: Sequence[Dimension]) -> dict[str, Axis]:
    axes = {name: Axis(name, kind, place) for place, (name, kind) in enumerate(dimensions)}
    clock = clock_of(dimensions)
    if clock is None:
        return axes
    own = _LENGTHS.get(dimensions[clock].kind, 7 if dimensions[clock].kind != "season" else 4)
    coarser = {
        kind: Axis(kind, kind, clock, length)
        for kind, length in _LENGTHS.items()
        if length < min(own, 13)
    }
    return coarser | axes
