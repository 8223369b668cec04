"""Runs the command line."""

import json
import sys
from dataclasses import dataclass

import pytest

from gazetteer.cli.main import run

#: For tests that need a process of its own, to kill for instance.
GAZETTEER = [sys.executable, "-m", "gazetteer"]


@dataclass
class Ran:
    code: int
    out: str
    err: str


class CommandLine:
    def __init__(self, home, capsys):
        self.home, self.capsys = home, capsys

    def __call__(self, *arguments):
        self.capsys.readouterr()
        code = run(["--home", str(self.home.path), *map(str, arguments)])
        return Ran(code, *self.capsys.readouterr())

    def json(self, *arguments):
        ran = self(*arguments, "--json")
        assert ran.code == 0, ran.err
        return json.loads(ran.out)


@pytest.fixture
def cli(home, capsys, monkeypatch):
    """The command line on the `home` fixture, in this process."""
    monkeypatch.setenv("GAZETTEER_WORKERS", "1")
    return CommandLine(home, capsys)
