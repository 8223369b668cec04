import json
import subprocess
import sys

from gazetteer.cli.main import run
from gazetteer.core.text.terminal import table


def test_home_and_json_stand_anywhere(tmp_path, capsys):
    for line in (
        ["--home", tmp_path, "--json", "status"],
        ["status", "--json", "--home", tmp_path],
    ):
        assert run(list(map(str, line))) == 0
        assert json.loads(capsys.readouterr().out)["home"] == str(tmp_path)


def test_bad_usage_and_bad_input_exit_2(cli):
    assert cli("status", "--nonsense").code == 2
    (cli.home.path / "gazetteer.toml").write_text("nonsense = 1")
    ran = cli("status")
    assert (ran.code, ran.out) == (2, "")
    assert "no setting 'nonsense'" in ran.err


def test_help_loads_no_heavy_library():
    script = "import sys; from gazetteer.cli.main import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {"sqlalchemy", "polars", "pyarrow", "fastapi", "numpy"}.isdisjoint(loaded)


def test_tables_show_control_characters_as_text():
    assert table(["name", "n"], [("\x1b[2J\n", 1200)]).splitlines() == [
        "name           n",
        "\\x1b[2J\\n  1,200",
    ]


def test_a_mistyped_command_is_still_compared_with_all_the_others(cli):
    assert "Did you mean 'search'" in cli("data", "serch", "list").err
    assert {"scan", "search", "cluster"} <= set(cli("data", "--help", "search").out.split())


def test_a_home_may_be_named_like_a_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(["--home", "news", "data", "--home=list", "--json", "sources", "list"]) == 0
    assert json.loads(capsys.readouterr().out) == {"total": 0, "sources": []}


def test_a_search_or_trend_loads_no_dataframe_library_and_no_other_database(tmp_path):
    for command in (["data", "search", "orders"], ["news", "trend", "flood"]):
        script = (
            "import sys; from gazetteer.cli.main import run; "
            f"run(sys.argv[1:] + {command}, is_only_command=True); "
            "print(*sys.modules)"
        )
        line = [sys.executable, "-c", script, "--home", tmp_path]
        # The first run makes the home and its index.
        runs = [subprocess.run(line, capture_output=True, text=True, check=True) for _ in range(2)]
        loaded = runs[1].stdout.split()
        assert "gazetteer.core.index.index_state" in loaded
        assert {"polars", "pyarrow", "sqlalchemy.dialects.postgresql"}.isdisjoint(loaded)
        unneeded = {"numpy", "sqlalchemy"} if "data" in command else {"tantivy"}
        assert {*unneeded, "gazetteer.cli.news.crawl_commands"}.isdisjoint(loaded)


def test_no_view_has_the_name_of_another_command():
    """A view's command is run without a look at the others."""
    script = (
        "from gazetteer.cli.main import application, groups; application(); "
        "from gazetteer.news.results.view_declaration import VIEWS; "
        "assert not any(map(groups.news.has, VIEWS.all()))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
