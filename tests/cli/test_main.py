import json
import subprocess
import sys

from gazetteer.cli.main import run
from gazetteer.cli.output import table


def test_home_and_json_stand_anywhere(tmp_path, capsys):
    for line in (["--home", tmp_path, "--json", "status"], ["status", "--json", "--home", tmp_path]):
        assert run(map(str, line)) == 0
        assert json.loads(capsys.readouterr().out)["home"] == str(tmp_path)


def test_bad_usage_and_bad_input_exit_2(cli):
    assert cli("status", "--nonsense").code == 2
    (cli.home.path / "gazetteer.toml").write_text("nonsense = 1")
    ran = cli("status")
    assert (ran.code, ran.out) == (2, "")
    assert "no setting 'nonsense'" in ran.err


def test_help_loads_no_heavy_library():
    script = "import sys; from gazetteer.cli.main import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"sqlalchemy", "polars", "pyarrow", "fastapi", "numpy"}.isdisjoint(loaded)


def test_tables_show_control_characters_as_text():
    assert table(["name", "n"], [("\x1b[2J\n", 1200)]).splitlines() == ["name           n", "\\x1b[2J\\n  1,200"]
