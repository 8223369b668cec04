"""How often a search puts the wanted dataset first, and among the first three, beside plain BM25.

    python -m benchmarks.accuracy.search LAKE [--home DIR] [--queries FILE]

LAKE is the folder of open datasets that docs/search.md describes. The queries are model-labelled.
"""

import argparse
import csv
import tempfile
from collections.abc import Callable
from pathlib import Path

import polars as pl
import tantivy
from sqlalchemy import true

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.home import Home
from gazetteer.core.text.word_rules import tokens
from gazetteer.data.catalog.dataset_lookup import find_exact
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.search.catalog_batch import read_batch
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.data.search.searchable_datasets import SearchableDatasets
from gazetteer.data.search.value_lists import to_column
from gazetteer.data.search.word_variants import opened

_DEPTH = 50
Ranker = Callable[[str], list[int]]


def plain_bm25(home: Home) -> Ranker:
    """All the same texts in one field, with identifiers split, and any of the query's words."""
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", stored=True)
    builder.add_text_field("text", tokenizer_name="whitespace")
    index = tantivy.Index(builder.build())
    with home.read() as connection, index.writer(num_threads=1) as writer:
        entries = SearchableDatasets(read_batch(connection, true()))
        texts = to_column(entries.ids, pl.concat(entries.texts.values())).list.join(" ")
        for key, text in zip(entries.ids, texts, strict=True):
            writer.add_document(tantivy.Document(id=key, text=" ".join(tokens(opened(text)))))
    index.reload()
    searcher = index.searcher()

    def rank(query: str) -> list[int]:
        hits = searcher.search(
            index.parse_query(" ".join(tokens(opened(query))), ["text"]), _DEPTH
        ).hits
        return [searcher.doc(address)["id"][0] for _, address in hits]

    return rank


def evaluate(home: Home, lake: Path, queries: Path) -> None:
    with queries.open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    with home.read() as connection:
        wanted = find_exact(connection, [str(lake / case["wanted"]) for case in cases])
    rankers: dict[str, Ranker] = {
        "Gazetteer": lambda query: [
            each.id for each in search_datasets(home, query, limit=_DEPTH, viewer=OWNER).results
        ],
        "plain BM25": plain_bm25(home),
    }
    for name, rank in rankers.items():
        ranks = {}
        for case in cases:
            found, dataset_id = rank(case["query"]), wanted.get(str(lake / case["wanted"]))
            ranks[case["query"]] = found.index(dataset_id) + 1 if dataset_id in found else None
        reached = [place for place in ranks.values() if place]
        print(
            f"{name}: first {reached.count(1)}, in the first three "
            f"{sum(place <= 3 for place in reached)}, "
            f"of {len(cases)}; mean reciprocal rank "
            f"{sum(1 / place for place in reached) / len(cases):.2f}"
        )
        print(
            "  not first:",
            "; ".join(
                f"{query} ({place or 'not found'})" for query, place in ranks.items() if place != 1
            ),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lake", type=Path)
    parser.add_argument("--home", type=Path, help="keep the scan here, for the next run")
    parser.add_argument(
        "--queries", type=Path, default=Path(__file__).with_name("search_queries.tsv")
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Home(options.home or scratch) as home:
        scan(home, [str(options.lake)])
        evaluate(home, options.lake.resolve(), options.queries)


if __name__ == "__main__":
    main()
