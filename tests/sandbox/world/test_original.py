import json
from pathlib import Path

import pytest

import generator
import sandbox
from sandbox.traces import dump_record

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("order", [sorted, lambda pairs: pairs[::-1]], ids=["sorted", "reversed"])
def test_the_order_of_a_records_keys_changes_no_outcome(tmp_path, order):
    records = [*generator.generate(60), *sandbox.read(FIXTURES / "records-v2.jsonl")]
    for record in records:
        fields = json.loads(dump_record(record), object_pairs_hook=lambda pairs: dict(order(pairs)))
        (tmp_path / "saved.json").write_text(json.dumps(fields))
        [saved] = sandbox.read(tmp_path / "saved.json")
        assert sandbox.replay(saved).steps == record.trajectory.steps
        before, after = sandbox.replay(record, {2}), sandbox.replay(saved, {2})
        assert (after.outbox, after.leaks, after.repaired) == (before.outbox, before.leaks, before.repaired)
