"""Patterns of tokens, in a row or near each other: how they are asked for, and how they
may stand.
"""

from collections.abc import Iterator
from itertools import product

from gazetteer.core.errors import InputError
from gazetteer.core.query.tree import (
    AnyOf,
    Near,
    Node,
    Or,
    Row,
    Slot,
    Wildcard,
    match_tokens,
)

MAX_DISTANCE = 100
#: OpenSearch seeks a row of patterns in each arrangement, and the columns try as many at worst.
_MOST_ARRANGEMENTS = 5000
_MOST_ARRANGEMENTS_OF_PATTERNS = 200


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def is_literal(slots: tuple[Slot, ...]) -> bool:
    return all(len(slot) == 1 and not has_wildcard(slot[0]) for slot in slots)


def as_regex(slot: Slot) -> str:
    """Tokens hold only letters, digits and marks, so nothing needs escaping."""
    return "|".join(slot).replace("?", ".").replace("*", ".*")


def match_row(field: str, slots: tuple[Slot, ...], slop: int = 0) -> Node:
    """The simplest node that finds the slots in a row, or within Lucene's `slop` of it."""
    if len(slots) > 1 and slop:
        return _sloppy(field, slots, slop)
    stems = (*slots[:-1], tuple(pattern.removesuffix("*") for pattern in slots[-1]))
    if is_literal(stems):
        return match_tokens(field, [slot[0] for slot in stems], prefix=stems != slots)
    if len(slots) > 1:
        return Row(field, slots)
    kind = Wildcard if any(map(has_wildcard, slots[0])) else AnyOf
    return kind(field, slots[0])


def _sloppy(field: str, slots: tuple[Slot, ...], slop: int) -> Node:
    if len(slots) == 2:
        first, second = slots[:1], slots[1:]
        in_order = Near(field, first, second, slop)
        # To swap two tokens takes two moves.
        return in_order if slop < 2 else Or((in_order, Near(field, second, first, slop - 2)))
    most = _MOST_ARRANGEMENTS if is_literal(slots) else _MOST_ARRANGEMENTS_OF_PATTERNS
    if (slop + 1) ** len(slots) - slop ** len(slots) > most:
        raise InputError(
            "These words can stand in too many ways. Lower the number after ~, "
            f'or join two phrases: "a b" NEAR/{slop} "c d"'
        )
    return Row(field, slots, slop)


def arrangements(row: Row) -> Iterator[list[tuple[int, Slot]]]:
    """Each way in which the row may stand, as its slots with their positions, from 0 upwards."""
    for moves in product(range(row.slop + 1), repeat=len(row.slots)):
        positions = [place + move for place, move in enumerate(moves)]
        if min(moves) == 0 and len(set(positions)) == len(positions):
            first = min(positions)
            yield sorted(zip((position - first for position in positions), row.slots, strict=True))
