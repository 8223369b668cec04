import pytest

from gazetteer.cli.main import run


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("gazetteer rest", ["restore"]),
        ("gazetteer users add ada --role e", ["editor"]),
        ("gazetteer serve --ho", ["--host", "--home"]),
    ],
)
def test_the_shell_is_offered_commands_options_and_choices(typed, offered, monkeypatch, capsys):
    monkeypatch.setenv("_GAZETTEER_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert run([]) == 0
    assert capsys.readouterr().out.split() == offered
