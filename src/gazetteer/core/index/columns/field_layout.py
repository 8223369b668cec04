"""Where a segment keeps each field of an index."""

from gazetteer.core.index.index_definition import FieldKind, IndexDefinition

_TOKENISED = (FieldKind.TEXT, FieldKind.TOKENS, FieldKind.COUNTED)


class FieldLayout:
    def __init__(self, definition: IndexDefinition) -> None:
        self.kinds = kinds = definition.all_fields
        #: These share one set of postings, so a word that an article has in four costs one entry.
        self.tokenised = [name for name in kinds if kinds[name] in _TOKENISED]
        #: These share the matrix of rows by terms. A cell is its term, followed by a bit for each.
        self.counted = [name for name in kinds if kinds[name] is FieldKind.COUNTED]
        #: One number for each row. A keyword's is that of its term.
        self.columns = [name for name in kinds if name not in self.tokenised]

    def is_text(self, field: str) -> bool:
        return field in self.tokenised or self.kinds[field] is FieldKind.KEYWORD
