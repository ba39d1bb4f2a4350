"""Traces that the release audited or repaired wrongly."""

import runpy
import sys

import pytest


def test_no_fault_of_the_release_is_back(shared, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["check.py", str(shared / "open-faults")])
    with pytest.raises(SystemExit):
        runpy.run_path(str(shared / "faults" / "check.py"))
    report = capsys.readouterr().out
    assert report.endswith("64 right, 0 cautious, 0 wrong\n"), report
