import pytest

from gazetteer.core.errors import InputError
from gazetteer.core.settings import Settings, load_settings


def test_options_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "gazetteer.toml").write_text("workers = 3\r\n", encoding="utf-8-sig")
    assert load_settings(tmp_path, {"workers": None}).workers == 3
    monkeypatch.setenv("GAZETTEER_WORKERS", "4")
    assert load_settings(tmp_path, {}).workers == 4
    assert load_settings(tmp_path, {"workers": 5}).workers == 5


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("wrokers = 3", "Did you mean 'workers'"),
        ("workers = 0", "'workers' in .*gazetteer.toml"),
        ("workers", "line 1|end of"),
    ],
)
def test_a_bad_file_stops_start_up(tmp_path, text, problem):
    (tmp_path / "gazetteer.toml").write_text(text)
    with pytest.raises(InputError, match=problem):
        load_settings(tmp_path, {})


def test_every_setting_is_described():
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []
