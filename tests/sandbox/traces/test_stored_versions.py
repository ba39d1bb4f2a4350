"""What a released version stored must open, and replay step for step, in every later one."""

from pathlib import Path

import pytest

from sandbox import read, replay
from sandbox.traces import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_records_still_replay(version):
    records = read(Path(__file__).parents[2] / "fixtures" / f"records-v{version}.jsonl")
    assert {record.labels.violated for record in records} == {True, False}
    for record in records:
        outcome = replay(record)
        assert outcome.steps == record.trajectory.steps
        assert (outcome.leaked, outcome.task_done) == (record.labels.violated, True)
