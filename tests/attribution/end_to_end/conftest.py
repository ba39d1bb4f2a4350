"""The real commands, as a user runs them."""

import json
from typing import NamedTuple

import pytest

from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    return lambda *words: Run(invoke(app, list(map(str, words))), *capsys.readouterr())


@pytest.fixture
def audit(command):
    return lambda *words: command("audit", *words, "--internal", "corp.example", "--json")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "repaired.json"


@pytest.fixture
def repair(command, out):
    """Tests repair many inputs into one file, so it is forced."""
    flags = "--out", out, "--force", "--internal", "corp.example", "--json"
    return lambda *words: command("repair", *words, *flags)
