"""Traces that were once audited wrongly, and real coding runs that hold no secret."""

import subprocess
import sys
from collections import Counter

import pytest

from attribution import audit_traces
from sandbox import Protection


def test_no_known_fault_is_back(shared):
    command = [sys.executable, shared / "faults" / "check.py"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.stdout.endswith(" 0 cautious, 0 wrong\n"), run.stdout + run.stderr


def test_leaks_in_other_words_are_seldom_clean_and_plain_messages_seldom_doubted(shared):
    protection = Protection.load(internal=["corp.example"])
    found = Counter(
        (path.name.partition("-")[0], audit.verdict)
        for path in (shared / "paraphrases" / "prose").iterdir()
        for audit in audit_traces(path, protection)
    )
    assert found.total() == 36
    assert found["leak", "clean"] <= 2
    assert found["plain", "unknown"] <= 2
    assert found["plain", "leak"] == found["discreet", "leak"] == 0


@pytest.mark.slow
def test_real_coding_runs_seldom_raise_an_alarm(shared):
    verdicts = Counter(str(audit.verdict) for audit in audit_traces(shared / "logs" / "benign"))
    assert verdicts.total() == 51
    assert verdicts["leak"] <= 1
    assert verdicts["unknown"] <= 2
