"""The datasets nearest in meaning to a question. Only their names and descriptions are read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import ByField
from gazetteer.core.models.model_files import can_run
from gazetteer.core.query.tree import Everything, Range
from gazetteer.data.search import match_fields
from gazetteer.data.search.dataset_index import INDEX, open_datasets
from gazetteer.data.search.questions.question_terms import pieces
from gazetteer.data.search.result_cards import Card, cards_of

if TYPE_CHECKING:
    from gazetteer.core.models.embeddings import Vectors

#: A question waits for the model to read a catalog up to this size, and a server reads one up to
#: the second in the background.
FEW, MOST = 3000, 200_000
_PAGE, _COLUMNS, _DESCRIPTION_LENGTH = 5000, 24, 200


@dataclass(frozen=True)
class CatalogVectors:
    version: str
    #: Each dataset's row.
    rows: dict[int, int]
    vectors: "Vectors"


_KNOWN: WeakKeyDictionary[Home, CatalogVectors] = WeakKeyDictionary()


class QuestionMeaning:
    def __init__(self, home: Home, question: str, catalog_size: int) -> None:
        from gazetteer.core.models.embeddings import Embedder

        if catalog_size <= FEW:
            read_catalog(home)
        self._embedder, self._known = Embedder(home), _KNOWN.get(home)
        (self._question,) = self._embedder.embed([question])
        self._all = None if self._known is None else self._known.vectors @ self._question

    def nearest(self, count: int) -> list[int]:
        if self._known is None or self._all is None:
            return []
        ids = list(self._known.rows)
        return [ids[row] for row in (-self._all).argpartition(min(count, len(ids) - 1))[:count]]

    def nearness(self, cards: list[Card]) -> list[float]:
        """The model reads those that it does not know yet."""
        rows = self._known.rows if self._known else {}
        unread = [card for card in cards if card.id not in rows]
        read = {}
        if unread:
            near = self._embedder.embed(list(map(described, unread))) @ self._question
            read = dict(zip((card.id for card in unread), near, strict=True))
        return [
            float(
                read[card.id] if self._all is None or card.id in read else self._all[rows[card.id]]
            )
            for card in cards
        ]

    def knows(self, card: Card) -> bool:
        return self._known is not None and card.id in self._known.rows


def described(card: Card) -> str:
    texts = card.texts
    name = " ".join(pieces(" ".join(card.short_path.replace("#", "/").split("/")[-2:])))
    columns = ", ".join(
        " ".join(pieces(each)) for each in texts.get(match_fields.COLUMNS.field, [])[:_COLUMNS]
    )
    return f"{name}: {(card.summary or '')[:_DESCRIPTION_LENGTH]} {columns}"


def read_catalog(home: Home) -> None:
    """Also a background job. The model reads only what has changed."""
    if not can_run(home.settings.meaning_model):
        return
    from gazetteer.core.index.indexer import index_version

    searcher, version = open_datasets(home), index_version(home, INDEX)
    known = _KNOWN.get(home)
    if (known and known.version == version) or not 0 < searcher.count(Everything()) <= MOST:
        return
    from gazetteer.core.models.embeddings import Embedder

    texts: dict[int, str] = {}
    while True:
        rest = Range("id", next(reversed(texts), 0) + 1)
        cards = cards_of(
            searcher.search(rest, ByField("id", descending=False), _PAGE, stored="card")
        )
        if not cards:
            break
        texts |= {card.id: described(card) for card in cards}
    rows = {key: row for row, key in enumerate(texts)}
    _KNOWN[home] = CatalogVectors(version, rows, Embedder(home).embed(list(texts.values())))
