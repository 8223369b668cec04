import random

import polars as pl
import pytest

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.errors import InputError, QueryError
from gazetteer.core.home import Home
from gazetteer.core.text.word_rules import tokens, words
from gazetteer.data.curation.annotate import Edit, annotate
from gazetteer.data.curation.bookmarks import set_bookmark
from gazetteer.data.lineage.evidence import Job
from gazetteer.data.lineage.own_lineage import record_own_runs
from gazetteer.data.search import token_columns, word_variants
from gazetteer.data.search.autocomplete import suggest
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.data.search.word_variants import numbers, opened
from tests.support.entries import NOW, add_entry, found

LINES, ITEMS, PEOPLE = "shop/InvoiceLine.csv", "shop/eu/order_items.parquet", "hr/people.csv"
CASES, FEED, CITIES, SWAPPED = (
    "health/covid19.csv.gz",
    "transit/feed.pb",
    "géo/東京都市.csv",
    "eu/shop/x_y.csv",
)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("catalog")) as home:
        buyer = {
            "name": "buyer",
            "type": "struct<nickname: string, homes: list<item: struct<postcode: string>>>",
        }
        add_entry(home, LINES, columns=["InvoiceId", "UnitPrice"], owner="billing@example.org")
        add_entry(
            home,
            ITEMS,
            columns=["order_id", buyer],
            format="parquet",
            storage="table",
            owner="Data Eng",
        )
        add_entry(
            home, PEOPLE, columns=["address"], content={"sensitive": "email", "entities": "country"}
        )
        add_entry(
            home,
            CASES,
            description="Daily cases, by *category*. See the safety notes.",
            modified_at=NOW - 4e7,
        )
        add_entry(
            home,
            FEED,
            format="protobuf",
            details={
                "message_types": [
                    {"name": "transit_realtime.FeedMessage", "score": 1, "evidence": ""}
                ]
            },
        )
        add_entry(
            home, CITIES, columns=["Größe"], content={"tokens": "shibuya minato"}, source="/maps"
        )
        add_entry(home, SWAPPED)
        add_entry(home, "shop/gone.csv", state="marked")
        edit = Edit(
            add_tags=["gold"],
            team="sales",
            fields={"tier": "platinum"},
            columns={"UnitPrice": "In euros"},
        )
        annotate(home, LINES, edit, viewer=OWNER)
        set_bookmark(home, FEED, viewer=OWNER)
        with home.write() as connection:
            runs = [("load_orders", LINES, ITEMS), ("load_orders_v2", ITEMS, PEOPLE)]
            record_own_runs(
                connection, [(Job(job), [f"/lake/{a}"], [f"/lake/{b}"], NOW) for job, a, b in runs]
            )
        yield home


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *(
            (query, [LINES])
            for query in ("invoice", "InvoiceLine", "invoiceline", "invoice_line", "invoice lines")
        ),
        *(
            (query, [LINES])
            for query in (
                "unit price",
                "unitprices",
                "gold",
                "platinum",
                "euro",
                "billing",
                "invo*",
            )
        ),
        *(
            (query, [ITEMS])
            for query in (
                "orderItems",
                "order_item",
                "orderid",
                "nickname",
                "column:homes.postcode",
            )
        ),
        *(
            (query, [PEOPLE])
            for query in ("person", "addresses", "countries", "entity:country", "sensitivity:email")
        ),
        *(
            (query, [CASES])
            for query in (
                "covid",
                "covid19",
                "covid-19",
                "categories",
                '"daily cases"',
                "cases of covid",
            )
        ),
        *(
            (query, [FEED])
            for query in ("proto:FeedMessage", "realtime", "format:PROTOBUF", "is:bookmarked")
        ),
        *(
            (query, [CITIES])
            for query in ("geo", "東京", "grosse", "shibuya", "source:/maps", "source:map")
        ),
        ('"cases daily"', []),
        ('"daily case"', []),
        ("gone", []),
        ("column:invoice", [LINES]),
        ("column:line", []),
        ("path:shop/eu", [ITEMS]),
        ("path:eu/shop", [SWAPPED]),
        ("path:lake/eu/x_y", []),
        ("path:x/y", []),
        ("path:hop/eu", []),
        ("path:shop/invoiceline", [LINES]),
        ("path:shop/Invoice*", [LINES]),
        ("/lake/shop/InvoiceLine.csv", [LINES]),
        ("shop -path:eu", [LINES]),
        ("kind:table", [ITEMS]),
        ("tag:gold OR tag:silver", [LINES]),
        ("team:sales invoice", [LINES]),
        ('owner:"data eng"', [ITEMS]),
        ("owner:billing", [LINES]),
        ("freshness:older", [CASES]),
        ("written_by:load_orders", [ITEMS]),
        ("written_by:load", [PEOPLE, ITEMS]),
        ("read_by:load_orders", [LINES]),
        ("v2", [PEOPLE, ITEMS]),
        ("upstream_of:people.csv", [LINES, ITEMS]),
        ("downstream_of:InvoiceLine.csv format:csv", [PEOPLE]),
    ],
)
def test_a_query_finds_exactly_these(catalog, query, expected):
    assert sorted(found(catalog, query, forgive=False)) == sorted(expected)


@pytest.mark.parametrize(
    ("query", "expected", "meant"),
    [
        ("saftey", CASES, "safety"),
        ("invoce line", LINES, "invoice"),
        ("column:adress", PEOPLE, "address"),
        ("ordr_items", ITEMS, "order_items"),
        ("catgeroy", CASES, "category"),
    ],
)
def test_a_typo_is_forgiven_and_named(catalog, query, expected, meant):
    results = search_datasets(catalog, query, viewer=OWNER)
    assert [result.path for result in results.results] == [f"/lake/{expected}"]
    assert list(results.corrections.values()) == [meant]


@pytest.mark.parametrize("query", ['"saftey"', "covid20", "gold safety", "zzzzzz", "tag:golf"])
def test_what_is_no_typo_is_not_forgiven(catalog, query):
    results = search_datasets(catalog, query, viewer=OWNER)
    assert (results.total, results.corrections, results.relaxed) == (0, {}, False)


def test_one_of_three_words_may_be_missing_when_nothing_has_all(catalog):
    results = search_datasets(catalog, "daily covid spreadsheet", viewer=OWNER)
    assert results.relaxed
    assert [(result.name, result.missing) for result in results.results] == [
        ("covid19.csv.gz", ["spreadsheet"])
    ]
    assert found(catalog, "daily covid spreadsheet format:parquet") == []


@pytest.mark.parametrize(
    ("query", "place", "marked"),
    [
        ("lines", "name", ["Line"]),
        ("unit_price", "columns", ["UnitPrice"]),
        ("orderid", "columns", ["order_id"]),
        ("categories", "description", ["category"]),
        ("grosse", "columns", ["Größe"]),
        ("東京", "name", ["東京"]),
        ("shib*", "content", ["shibuya"]),
        ("path:shop/eu", "path", ["shop/eu"]),
    ],
)
def test_the_matching_text_is_marked(catalog, query, place, marked):
    match = search_datasets(catalog, query, viewer=OWNER).results[0].matches[0]
    assert (match.place, [match.text[start:end] for start, end in match.spans]) == (place, marked)


def test_a_match_deep_in_a_long_description_is_cut_out(home):
    add_entry(home, "a.csv", description="filler " * 500 + "needle " + "filler " * 500)
    [match] = search_datasets(home, "needle", viewer=OWNER).results[0].matches
    assert len(match.text) < 220
    assert [match.text[start:end] for start, end in match.spans] == ["needle"]


@pytest.mark.parametrize(
    ("typed", "completion", "dataset"),
    [
        ("invo", "invoice", "InvoiceLine.csv"),
        ("shop column:unit", "shop column:UnitPrice", "InvoiceLine.csv"),
        ("price tag:g", "price tag:gold", None),
        ("owner:da", 'owner:"Data Eng"', None),
        ("written_by:load_orders_", "written_by:load_orders_v2", None),
        ("kind:clu", "kind:cluster", None),
        ("upst", "upstream_of:", None),
    ],
)
def test_suggestions_finish_the_last_word(catalog, typed, completion, dataset):
    suggestions = suggest(catalog, typed, viewer=OWNER).suggestions
    assert suggestions[0].text == completion
    assert next((each.text for each in suggestions if each.kind == "dataset"), None) == dataset


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("kind:tabel", "Use one of dataset"),
        ("upstream_of:nowhere", "No dataset"),
        ("(a", "never closed"),
        ("tag:", "missing"),
    ],
)
def test_a_bad_query_says_what_is_wrong(catalog, query, problem):
    with pytest.raises(QueryError, match=problem):
        search_datasets(catalog, query, viewer=OWNER)


def test_any_typing_gets_an_answer_or_a_clear_refusal(catalog):
    chance = random.Random(1)
    pieces = [
        *"()\"*-/.:_\\'\0 ",
        " ",
        " ",
        "OR ",
        "path:",
        "tag:",
        "owner:",
        "column:",
        "source:",
        "shop",
        "Ü",
        "東",
        "19",
        "ﬁ",
    ]
    answered = 0
    for _ in range(250):
        typed = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        suggest(catalog, typed, viewer=OWNER)
        try:
            results = search_datasets(catalog, typed, viewer=OWNER)
        except InputError:
            continue
        answered += 1
        assert all(
            0 <= a < b <= len(m.text)
            for result in results.results
            for m in result.matches
            for a, b in m.spans
        )
    assert answered > 80


@pytest.mark.parametrize(
    "pair", ["city cities", "movie movies", "box boxes", "status statuses", "sku skus", "id ids"]
)
def test_singular_and_plural_find_each_other(pair):
    one, many = pair.split()
    assert many in numbers(one)
    assert one in numbers(many)


def test_news_is_no_plural():
    assert "new" not in numbers("news")
    assert "news" not in numbers("new")


def test_the_command_shows_only_facets_that_narrow(lake, cli):
    lake.write("orders.csv")
    lake.write("orders.jsonl", text='{"a": 1}\n{"a": 2}\n')
    lake.scan()
    assert cli("data", "search", "orders").out.endswith(
        "2 of 2 datasets\nformat: csv (1), jsonl (1)\n"
    )


def test_words_may_be_run_together_or_cut_short(home):
    for name in ("del_shipment_box", "inventory", "customers", "cut", "cust_notes_old"):
        add_entry(
            home, f"{name}.csv", columns=["net_unit_price", "region"] if name == "customers" else []
        )

    def names(query):
        return [
            result.name.removesuffix(".csv")
            for result in search_datasets(home, query, viewer=OWNER).results
        ]

    assert names("delshipment") == names("shipmentbox") == names("delship") == ["del_shipment_box"]
    assert names("column:unitprice") == names("cust region") == names("custo") == ["customers"]
    assert (names("invent"), search_datasets(home, "invent", viewer=OWNER).corrections) == (
        ["inventory"],
        {"invent": "invent*"},
    )
    assert names("cutx") == names('"invent"') == []


def test_columns_are_spelled_as_single_texts_are():
    chance = random.Random(5)
    pieces = [*"_-./# \\é東İß7", "order", "Id", "HTTP", "Server", "2020", "q", "e\u0301"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(7))) for _ in range(500)]
    spellings = token_columns.Spellings(pl.Series(texts))
    found = (spellings.plain, spellings.split, spellings.run_together(), spellings.neighbours())
    parts = token_columns.path_parts(pl.Series(texts))
    for row, text in enumerate(texts):
        split = tokens(opened(text))
        runs = [split[at : at + n] for n in (2, 3) for at in range(len(split) - n + 1)]
        together = [run for run in map("".join, runs) if run.isascii() and run.isalpha()]
        expected = (tokens(text), split, "".join(words(text)).split(), together)
        assert tuple((column[row] or "").split() for column in found) == expected, text
        assert parts[row].split() == word_variants.path_parts(text)
