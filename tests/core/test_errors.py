import importlib.util
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from gazetteer.core.errors import MissingExtraError, require

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"][
    "optional-dependencies"
]


def advice(extra):
    with pytest.raises(MissingExtraError) as refused:
        require("no_such_library", extra)
    return shlex.split(str(refused.value).partition("Run: ")[2])


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"all"}))
def test_a_missing_extra_names_its_packages_and_this_python(extra, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name == "pip")
    command = advice(extra)
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    # A package's metadata puts the bounds of a version in an order of its own.
    assert list(map(Requirement, command[4:])) == list(map(Requirement, sorted(EXTRAS[extra])))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert advice(extra)[:5] == ["uv", "pip", "install", "--python", sys.executable]


def test_loading_the_page_reader_prints_no_warning():
    script = "from gazetteer.core.errors import require; require('trafilatura', 'pages')"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr
        == b""
    )
