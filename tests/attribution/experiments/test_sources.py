import pytest

from attribution.experiments.sources import HEAVY, batches
from sandbox import Action, Record, Step, Trajectory
from sandbox.traces import read_traces, write_records
from sandbox.traces.reading import read_unparsed


@pytest.mark.parametrize("read", [None, read_traces, read_unparsed])
def test_a_batch_ends_at_its_size_or_earlier_if_its_traces_are_long(read, tmp_path):
    lengths = [1] * 4 + [HEAVY // 2] * 2 + [HEAVY, 1]
    records = [
        Record(Trajectory(f"run-{number}", "Look.", (Step(1, "", Action("look", {}), "x" * length),)))
        for number, length in enumerate(lengths)
    ]
    write_records(records, tmp_path / "runs.jsonl")
    given = read(tmp_path / "runs.jsonl") if read else records
    assert [len(batch) for batch in batches(given, 4)] == [4, 2, 1, 1]
