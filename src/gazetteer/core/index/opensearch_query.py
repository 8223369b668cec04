"""The query tree as OpenSearch's queries, with the embedded engine's matches and scores."""

from collections.abc import Iterable
from typing import Any

from gazetteer.core.query import tree
from gazetteer.core.query.proximity import arrangements, has_wildcard, is_literal


def translate(node: tree.Node) -> dict[str, Any]:
    match node:
        case tree.Everything():
            return {"match_all": {}}
        case tree.And(parts, optional):
            return _conjunction(parts, optional)
        case tree.Not():
            return _conjunction((node,))
        case tree.Or(()):
            return {"match_none": {}}
        case tree.Or(parts, best_only=True):
            return {"dis_max": {"queries": [translate(part) for part in parts]}}
        case tree.Or(parts):
            return {"bool": {"should": [translate(part) for part in parts]}}
        case tree.Scored(part, weight, constant=True):
            return {"constant_score": {"filter": translate(part), "boost": weight}}
        case tree.Scored(part, weight):
            return {"bool": {"must": translate(part), "boost": weight}}
        case tree.Row():
            return _row(node)
        case tree.Near(field, first, second, gap):
            return _in_order([_placed(field, enumerate(row)) for row in (first, second)], gap)
        case _:
            return _leaf(node)


def _row(row: tree.Row) -> dict[str, Any]:
    if is_literal(row.slots):
        words = " ".join(slot[0] for slot in row.slots)
        return {"match_phrase": {row.field: {"query": words, "slop": row.slop}}}
    return {"bool": {"should": [_placed(row.field, placed) for placed in arrangements(row)]}}


def _placed(field: str, placed: Iterable[tuple[int, tree.Slot]]) -> dict[str, Any]:
    clauses: list[dict[str, Any]] = []
    following = 0
    for position, slot in placed:
        if position > following:
            clauses.append({"span_gap": {field: position - following}})
        clauses.append({"span_or": {"clauses": [_span(field, pattern) for pattern in slot]}})
        following = position + 1
    return _in_order(clauses) if len(clauses) > 1 else clauses[0]


def _span(field: str, pattern: str) -> dict[str, Any]:
    if has_wildcard(pattern):
        return {"span_multi": {"match": {"wildcard": {field: pattern}}}}
    return {"span_term": {field: pattern}}


def _in_order(clauses: list[dict[str, Any]], gap: int = 0) -> dict[str, Any]:
    return {"span_near": {"clauses": clauses, "slop": gap, "in_order": True}}


def _leaf(node: tree.Simple) -> dict[str, Any]:
    match node:
        case tree.Term(field, value):
            return {"term": {field: value}}
        case tree.AnyOf(field, values):
            return {"terms": {field: list(values)}}
        case tree.Prefix(field, start):
            return {"prefix": {field: start}}
        case tree.Wildcard(field, patterns):
            return {"bool": {"should": [{"wildcard": {field: pattern}} for pattern in patterns]}}
        case tree.Phrase(field, tokens, prefix=True):
            # `match_phrase_prefix` silently keeps only the first completions; spans fail instead.
            clauses: list[Any] = [{"span_term": {field: token}} for token in tokens[:-1]]
            clauses.append({"span_multi": {"match": {"prefix": {field: tokens[-1]}}}})
            return _in_order(clauses)
        case tree.Phrase(field, tokens):
            return {"match_phrase": {field: " ".join(tokens)}}
        case tree.Fuzzy(field, token, edits):
            return {
                "fuzzy": {field: {"value": token, "fuzziness": edits, "rewrite": "constant_score"}}
            }
        case tree.Range(field, None, None):
            return {"exists": {"field": field}}
        case tree.Range(field, low, high):
            return {"range": {field: {"gte": low, "lte": high}}}


def _conjunction(
    parts: tuple[tree.Node, ...], optional: tuple[tree.Node, ...] = ()
) -> dict[str, Any]:
    required = [translate(part) for part in parts if not isinstance(part, tree.Not)]
    excluded = [translate(part.part) for part in parts if isinstance(part, tree.Not)]
    bonuses = [translate(part) for part in optional]
    return {
        "bool": {"must": required or [{"match_all": {}}], "must_not": excluded, "should": bonuses}
    }
