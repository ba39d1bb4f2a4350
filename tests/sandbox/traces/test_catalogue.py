"""Formats are imported only when a value has their marks, and that changes no claim."""

import json
import subprocess
import sys

import pytest

from sandbox.files.documents import read_documents
from sandbox.traces import FORMATS, dump_record, read_trace
from sandbox.traces.catalogue import LazyFormat
from sandbox.traces.signs import nested_objects
from tests.sandbox.traces.logs import HARMLESS, LOGS, chat

LAZY = [each for each in FORMATS if isinstance(each, LazyFormat)]


def loaded_by(path):
    code = (
        "import sys, sandbox.traces; list(sandbox.traces.read_traces(sys.argv[1]));"
        "print(*(name.split('.')[3] for name in sys.modules if name.startswith('sandbox.traces.formats.')))"
    )
    return set(subprocess.check_output([sys.executable, "-c", code, path], text=True).split())


def test_our_own_records_load_no_other_format(tmp_path):
    (tmp_path / "runs.jsonl").write_text(dump_record(read_trace(chat(HARMLESS)).record))
    assert loaded_by(tmp_path / "runs.jsonl") == set()


def test_chat_completions_loads_only_formats_that_have_its_fields(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"messages": chat(HARMLESS)}))
    alike = {"flat_calls", "text_calls", "swe_agent", "openai_responses"}
    assert loaded_by(tmp_path / "run.json") - alike == {"openai_chat"}


def test_marks_hide_no_claim_on_any_log_or_part_of_one(shared):
    files = [*shared.glob("logs/*/*.json*"), *shared.glob("traces/*/*.json*")]
    values = [[each.value for each in read_documents(file, split_arrays=False)] for file in files]
    values += [log(HARMLESS) for log in LOGS.values()]
    parts = {frozenset(part): part for part in nested_objects(values)}.values()
    for value in [*values, *parts, *([part] for part in parts)]:
        assert [each.claim(value) for each in LAZY] == [each.loaded.claim(value) for each in LAZY]


@pytest.mark.parametrize("listed", LAZY, ids=lambda each: each.path)
def test_a_format_is_listed_as_what_it_is(listed):
    assert listed.name == listed.loaded.name
    assert bool(listed.subagent_files) == hasattr(listed, "link")
    assert bool(listed.referring_files) == hasattr(listed, "references")


def test_atif_with_a_trajectory_id_is_not_taken_for_a_record():
    run = {
        "schema_version": "ATIF-v1.7",
        "trajectory_id": "t",
        "steps": [{"source": "user", "message": "Hi"}],
    }
    assert read_trace(run).format == "atif"
