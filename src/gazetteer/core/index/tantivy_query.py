"""The query tree as Tantivy's queries."""

from collections.abc import Iterable, Mapping

from tantivy import FieldType, Occur, Query, Schema

from gazetteer.core.index.index_definition import FieldKind
from gazetteer.core.query import tree

#: A set of terms costs a bit for every document, so a few are found sooner one by one.
_FEW_VALUES = 16


class Translator:
    def __init__(self, schema: Schema, fields: Mapping[str, FieldKind]) -> None:
        self.schema, self.fields = schema, fields

    def __call__(self, node: tree.Node) -> Query:
        match node:
            case tree.Everything():
                return Query.all_query()
            case tree.And(parts, optional):
                return self.conjunction(parts, optional)
            case tree.Not():
                return self.conjunction((node,))
            case tree.Or(()):
                return Query.empty_query()
            case tree.Or(parts, best_only=True):
                return Query.disjunction_max_query([self(part) for part in parts])
            case tree.Or(parts):
                return Query.boolean_query([(Occur.Should, self(part)) for part in parts])
            case tree.Scored(part, weight, constant):
                return (Query.const_score_query if constant else Query.boost_query)(
                    self(part), weight
                )
            case _:
                return self.leaf(node)

    def leaf(self, node: tree.Node) -> Query:
        schema = self.schema
        match node:
            case tree.Term(field, value):
                return Query.term_query(schema, field, value, "freq")
            case tree.AnyOf(field, values) if 0 < len(values) <= _FEW_VALUES:
                terms = (Query.term_query(schema, field, value, "basic") for value in values)
                return Query.const_score_query(_either(terms), 1.0)
            case tree.AnyOf(field, values):
                return (
                    Query.term_set_query(schema, field, values) if values else Query.empty_query()
                )
            case tree.Prefix(field, start):
                return Query.regex_query(schema, field, _literal(start) + "(?s:.*)")
            case tree.Phrase(field, tokens, prefix=True):
                # `phrase_prefix_query` silently keeps only the first 50 completions.
                return Query.regex_phrase_query(
                    schema, field, [*map(_literal, tokens[:-1]), _literal(tokens[-1]) + ".*"]
                )
            case tree.Phrase(field, tokens):
                return Query.phrase_query(schema, field, list(tokens))
            case tree.Fuzzy(field, token, edits):
                return Query.fuzzy_term_query(schema, field, token, edits)
            case tree.Range(field, None, None):
                return Query.exists_query(field)
            case tree.Range(field, low, high):
                kind = (
                    FieldType.Float if self.fields[field] is FieldKind.FLOAT else FieldType.Integer
                )
                return Query.range_query(schema, field, kind, low, high)
            case _:
                raise TypeError(f"A ranked index cannot match {node}")

    def conjunction(
        self, parts: tuple[tree.Node, ...], optional: tuple[tree.Node, ...] = ()
    ) -> Query:
        required = [(Occur.Must, self(part)) for part in parts if not isinstance(part, tree.Not)]
        excluded = [
            (Occur.MustNot, self(part.part)) for part in parts if isinstance(part, tree.Not)
        ]
        bonuses = [(Occur.Should, self(part)) for part in optional]
        # Exclusions alone would match nothing.
        return Query.boolean_query(
            (required or [(Occur.Must, Query.all_query())]) + excluded + bonuses
        )


def _either(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _literal(text: str) -> str:
    return "".join(
        character if character.isalnum() else f"\\x{{{ord(character):x}}}" for character in text
    )
