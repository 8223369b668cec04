"""Lineage from code, through scans, imports and pages."""

import httpx
import pytest

from gazetteer.core.home import Home
from gazetteer.data.lineage.query.dataset_lineage import lineage
from gazetteer.data.lineage.query.impact import impact
from gazetteer.data.lineage.store.unparsed_statements import unparsed
from gazetteer.data.scan.followed_logs import follow_logs, read_logs
from gazetteer.data.scan.import_lineage import import_lineage
from gazetteer.data.scan.run_scan import scan
from tests.support.browser import serving
from tests.support.lineage import everything, pairs, sources, write_files

COMMIT = "ab" * 20
CLEAN = """\
import pandas as pd
API_KEY = "hunter2"
open("was_run", "w")
days = pd.read_csv(f"data/day_{input()}.csv")
days = days[days.name != "hunter2"].rename(columns={"n": "total"})
days[["total"]].to_csv("data/out.csv")
pd.read_csv(f"https://me:hunter2@files.example/{API_KEY}/x.csv?key=hunter2")
pd.read_sql("SELECT * FROM t WHERE word = 'hunter2'", "postgresql://me:hunter2@db.example/shop")
"""
REPOSITORY = {
    ".git/HEAD": COMMIT,
    ".git/config": '[remote "origin"]\nurl = https://me:hunter2@github.com/o/r.git',
    "README.md": "Notes",
    "src/clean.py": CLEAN,
    "data/out.csv": "total\n1\n",
    "data/day_notes.csv": "note\nx\n",
    **{f"data/day_2026-03-0{day}.csv": "name,n\nx,1\n" for day in range(1, 6)},
}
EDGE = "repo/data/day_{date}.csv > repo/data/out.csv"


@pytest.fixture
def home(tmp_path, new_home_path):
    write_files(tmp_path / "repo", REPOSITORY)
    with Home(new_home_path, workers=1) as opened:
        yield opened


def test_a_scan_reads_code_and_keeps_up_with_it(home, tmp_path):
    folder = tmp_path / "repo"
    scan(home, [str(folder)])
    assert pairs(home) == {EDGE}
    assert sources(home, "out.csv")["total"].endswith(".n")
    found = lineage(home, "out.csv")
    assert (found.edges[0].read_at.line, found.edges[0].written_at.line) == (4, 6)
    link = f"https://github.com/o/r/blob/{COMMIT}/src/clean.py#L6"
    assert [(use.label, use.url) for use in found.made_by] == [("src/clean.py:6", link)]
    assert "hunter2" not in str(everything(home))
    assert not list(tmp_path.rglob("was_run"))
    with serving(home) as url:
        page = httpx.get(f"{url}/data/datasets/{found.id}").text
    assert "Made by" in page
    assert f'href="{link}"' in page

    write_files(folder, {"src/clean.py": f"\n\n{CLEAN}pd.read_csv(input())"})
    scan(home)
    assert [use.line for use in lineage(home, "out.csv").made_by] == [8]
    assert [one.place for one in unparsed(home).statements] == ["line 11"]
    assert impact(home, "out.csv").verdict == "unknown"

    (folder / "src/clean.py").unlink()
    scan(home)
    assert (pairs(home), unparsed(home).total) == (set(), 0)
    assert lineage(home, "out.csv").made_by == []


def test_a_repository_is_imported_without_its_data(home, tmp_path):
    folder = tmp_path / "repo"
    write_files(folder, {"view.sql": "CREATE VIEW b AS SELECT * FROM a", "data/x.json": "[1]"})
    report = import_lineage(home, [folder])
    assert (report.files, report.code_files, report.problems) == (2, 1, [])
    assert pairs(home) == {"a > b", "repo/data/day_*.csv > repo/data/out.csv"}

    follow_logs(home, [folder])
    write_files(folder, {"src/clean.py": CLEAN.replace("out.csv", "new.csv")})
    assert read_logs(home).problems == []
    assert pairs(home) == {"a > b", "repo/data/day_*.csv > repo/data/new.csv"}

    with serving(home) as url:
        files = [("files", ("job.R", "write.csv(read.csv('x.csv'), 'y.csv')"))]
        sent = httpx.post(f"{url}/api/data/lineage/imports", files=files)
    assert sent.json()["resolved"] == 2
    assert "x.csv > y.csv" in pairs(home)
