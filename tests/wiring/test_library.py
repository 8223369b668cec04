import asyncio
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pytest

import gazetteer
from gazetteer.demo.site_files import urlset
from gazetteer.demo.site_server import SiteServer


@pytest.fixture(scope="module")
def g(filled):
    with gazetteer.Gazetteer(filled.path) as opened:
        yield opened


def test_importing_the_package_loads_nothing():
    script = "import sys, gazetteer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if name.startswith(("gazetteer.", "polars", "pydantic", "sqlalchemy"))] == []


def test_tables_convert_with_their_types(g):
    timeline = g.news.trend("harbour OR election", by="day", until="2024-03-04").timeline
    assert timeline.to_polars().select("date", "count").rows()[2:] == [(date(2024, 3, 3), 4), (date(2024, 3, 4), 2)]
    assert timeline.to_pandas().set_index("date")["count"].resample("MS").sum().tolist() == [14]
    assert duckdb.sql("SELECT sum(count) FROM timeline").fetchall() == [(14,)]

    listed = g.data.list()
    assert str(listed.to_pandas()["rows"].dtype) == "Int64"
    assert listed.to_polars().schema["modified_at"] == pl.Datetime("us", "UTC")


def test_an_empty_table_has_the_same_columns(g):
    for ask, query in ((g.data.search, "customers"), (g.news.articles, "harbour")):
        some, none = ask(query), ask("qqqqqqqq")
        assert (len(some) > 0, len(none)) == (True, 0)
        assert none.to_polars().schema == some.to_polars().schema


def test_the_catalog(g):
    found = g.data.search("column:customer_id", limit=2)
    assert (len(found), found.total, "2 of 4 rows" in found._repr_html_()) == (2, 4, True)
    assert [(c["name"], c["distinct"]) for c in g.data.columns("customers.csv")] == [("customer_id", 30), ("city", 1)]
    assert g.data.related("payroll.csv")[0]["relation"] == "copy"
    lineage = g.data.lineage("marts.cities")
    assert (lineage.upstream["name"], lineage.columns["source_column"]) == (["customers.csv"], ["city"])
    g.data.annotate("customers.csv", owner="<script>ada</script>")
    assert "<script>" not in g.data.search("customers")._repr_html_()
    with pytest.raises(gazetteer.GazetteerError, match=r"nothing\.csv"):
        g.data.show("nothing.csv")


def test_a_crawl_runs_inside_a_notebooks_event_loop(tmp_path):
    async def cell(site):
        with gazetteer.Gazetteer(tmp_path, delay=0, workers=1) as g:
            g.news.add(site.url)
            g.news.crawl()
            return g.news.articles("harbour"), g.news.outlets()

    with SiteServer() as sites:
        site = sites.add()
        site.files["/robots.txt"] = f"Sitemap: {site.url}/map.xml"
        site.files["/map.xml"] = urlset([f"{site.url}/2024/03/05/harbour-opens-again"])
        articles, outlets = asyncio.run(cell(site))
    assert (articles["date"], outlets["articles"]) == ([date(2024, 3, 5)], [1])


def test_the_example_in_the_docs_runs(filled, monkeypatch):
    monkeypatch.setenv("GAZETTEER_HOME", str(filled.path))
    [example] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/interfaces.md").read_text(), re.S)
    exec(example, names := {})
    names["g"].close()
    assert names["by_month"]["count"].tolist() == [0, 0, 6]
