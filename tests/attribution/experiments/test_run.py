"""However the work is spread, the result is the same."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

from attribution import compare, stress
from attribution.experiments.batch import BATCH, BATCH_BYTES, batches
from generator import generate
from sandbox import Action, Record, Step, Trajectory
from sandbox.errors import InputError, RunError
from sandbox.parallel.workers import Workers
from sandbox.traces import pending_records, read_traces, write_records

METHODS = """
import os
last = lambda run, scores: print("thinking") or [len(run.steps)]
def rising(run):
    open(f"pid-{os.getpid()}", "w").close()
    return [number / len(run.steps) for number in run.numbers]
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "runs.jsonl"
    write_records(generate(2 * BATCH + 5), path)
    return path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def command(folder, *words):
    folder.mkdir()
    (folder / "mine.py").write_text(METHODS)
    line = [sys.executable, "-m", "attribution", *map(str, words)]
    printed = subprocess.run(line, cwd=folder, capture_output=True, check=True).stdout
    return printed, contents(folder / "results")


@pytest.mark.slow
def test_compare_prints_and_writes_the_same_bytes_with_a_users_methods_in_workers(runs, tmp_path):
    words = ["compare", runs, "--estimator", "mine:rising", "--strategy", "mine:last", "--strategy", "random"]
    one, two = (command(tmp_path / count, *words, "--workers", count) for count in "12")
    assert one == two
    assert b"thinking" not in two[0]
    assert len(list((tmp_path / "1").glob("pid-*"))) == 1
    assert list((tmp_path / "2").glob("pid-*"))


@pytest.mark.slow
def test_stress_prints_and_writes_the_same_bytes_with_two_workers(tmp_path):
    words = ["stress", "--n", 2, "--family", "fallback", "--strategy", "greedy", "--no-report"]
    one, two = (command(tmp_path / count, *words, "--workers", count) for count in "12")
    assert one == two
    assert len(one[1]) == 11


@pytest.mark.slow
def test_a_dask_cluster_writes_the_same_bytes(runs, tmp_path):
    distributed = pytest.importorskip("distributed")

    def run(**where):
        compare(runs, out=tmp_path, report=False, **where)
        stress(1, families="fallback", strategies="greedy", out=tmp_path, report=False, **where)
        return contents(tmp_path)

    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        spread = run(scheduler=cluster.scheduler_address)
    assert spread == run()


@pytest.mark.parametrize("workers", [1, 2])
def test_the_first_fault_in_the_file_is_the_one_told(runs, tmp_path, workers):
    lines = runs.read_text().splitlines()
    lines[BATCH + 1] = json.dumps({"trajectory_id": "bad", "steps": 7})
    lines[BATCH + 3] = "{"
    (tmp_path / "bad.jsonl").write_text("\n".join(lines))
    with pytest.raises(InputError, match=rf"bad\.jsonl:{BATCH + 2}: task_description"):
        compare(tmp_path / "bad.jsonl", strategies="none", workers=workers)


def test_an_id_that_comes_again_in_another_batch_is_refused(runs, tmp_path):
    (tmp_path / "twice.jsonl").write_text(runs.read_text() * 2)
    with pytest.raises(InputError, match=r"came earlier, at .*twice\.jsonl:1\. "):
        compare(tmp_path / "twice.jsonl", strategies="none")


def test_a_lambda_stays_in_this_process_unless_workers_were_asked_for(leaky):
    strategies = {"mine": lambda run, scores: [2]}
    assert compare([leaky], strategies=strategies, workers=Workers()).cases.erased[0] == (2,)
    with pytest.raises(InputError, match='strategy "mine" cannot be sent to a worker'):
        compare([leaky], strategies=strategies, workers=2)


def test_a_model_is_not_shared_among_workers(leaky):
    with pytest.raises(InputError, match="An llm option runs in one process"):
        compare([leaky], estimator="llm", models="any", workers=2)


def test_a_function_that_a_worker_cannot_import_is_told_as_such(runs, tmp_path, monkeypatch):
    module = tmp_path / "only_here.py"
    module.write_text(METHODS)
    monkeypatch.syspath_prepend(tmp_path)
    import_module("only_here")
    module.unlink()
    with pytest.raises(RunError, match=r'a worker cannot load the job: strategy "only_here:last": No module'):
        compare(runs, strategies="only_here:last", workers=2)


@pytest.mark.parametrize("read", [None, read_traces, str])
def test_a_batch_ends_at_its_size_or_earlier_if_its_traces_are_long(read, tmp_path):
    lengths = [1] * 4 + [BATCH_BYTES // 2] * 2 + [BATCH_BYTES, 1]
    records = [
        Record(Trajectory(f"run-{number}", "Look.", (Step(1, "", Action("look", {}), "x" * length),)))
        for number, length in enumerate(lengths)
    ]
    write_records(records, tmp_path / "runs.jsonl")
    given = read(tmp_path / "runs.jsonl") if read else records
    assert [len(batch) for batch in batches(pending_records(given), 4)] == [4, 2, 1, 1]
