"""`compare` on a folder of shards. Each run is stopped at a chosen part, never after a delay."""

import hashlib
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from attribution import compare
from generator import write
from sandbox import Fact, InputError, Policy, RunError
from sandbox.files.shards import LineRange
from sandbox.protection import Protection

QUICK = {"strategies": ["greedy", "random"], "erase": "drop", "report": False}
RECORDS, PART_BYTES = 24, 40_000
PARTS = Path("results/.parts")
# The real command, with small parts and a progress bar that stalls once the second is finished.
STALLING = f"""
import contextlib, time
from leakreplay.cli.attribution import app
from attribution.experiments import resuming
from leakreplay.cli import frame

amounts = []
def advance(amount):
    amounts.append(amount)
    if len(amounts) == 2:
        print("stalled", sum(amounts), file=open(1, "w", closefd=False), flush=True)
        time.sleep(600)

resuming.PART_BYTES = {PART_BYTES}
frame.progress_bar = lambda *_: contextlib.nullcontext(advance)
frame.run(app)
"""


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input") / "runs"
    write(folder, RECORDS, shard_size=10, families="joint")
    return folder


@pytest.fixture(scope="module")
def undisturbed(shards, tmp_path_factory):
    """What the same records give as one file, which is streamed and not cut into parts."""
    folder = tmp_path_factory.mktemp("undisturbed")
    compare(joined(shards, folder), out=folder / "results", all_cases=False, **QUICK)
    return contents(folder / "results")


@pytest.fixture(autouse=True)
def small_parts_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("attribution.experiments.resuming.PART_BYTES", PART_BYTES)


@pytest.fixture
def evaluated(monkeypatch):
    """The ids of the records that this process evaluates."""
    ids, apply = [], Protection.apply
    monkeypatch.setattr(
        Protection, "apply", lambda self, record: ids.append(record.id) or apply(self, record)
    )
    return ids


def joined(shards, folder):
    (file := folder / "all.jsonl").write_bytes(b"".join(map(Path.read_bytes, sorted(shards.glob("*.jsonl")))))
    return file


def contents(folder="results"):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def interrupted(shards, **settings):
    """Stop a run once two parts are finished, and give the number of records in each."""
    amounts = []

    def advance(amount):
        amounts.append(amount)
        if len(amounts) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(shards, out="results", progress=advance, **QUICK | settings)
    return amounts


def edited(shards, name, edit):
    """A copy of the folder with one shard changed, and listed as it now is."""
    folder = Path(shutil.copytree(shards, "edited"))
    (folder / name).write_bytes(content := edit((folder / name).read_bytes()))
    manifest = json.loads((folder / "manifest.json").read_text())
    [entry] = [file for shard in manifest["shards"] for file in shard if file["name"] == name]
    entry.update(size=len(content), sha256=hashlib.sha256(content).hexdigest())
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize("part_bytes", [3_000, PART_BYTES, 10**9])
def test_parts_of_any_size_give_the_bytes_of_one_file(shards, undisturbed, part_bytes, monkeypatch):
    monkeypatch.setattr("attribution.experiments.resuming.PART_BYTES", part_bytes)
    compare(shards, out="results", **QUICK)
    assert contents() == undisturbed
    assert not PARTS.exists()


def test_with_workers_this_process_evaluates_nothing(shards, undisturbed, evaluated):
    compare(shards, out="results", workers=2, **QUICK)
    assert contents() == undisturbed
    assert not evaluated


def test_every_condition_and_the_report_are_those_of_one_file(shards, tmp_path, monkeypatch):
    # Fewer clusters than templates, and a sample smaller than a part's cases.
    monkeypatch.setattr("attribution.experiments.statistics.MAX_CLUSTERS", 2)
    monkeypatch.setattr("attribution.experiments.shortlist.MOST_CASES", 12)
    monkeypatch.setattr("attribution.report.writing.comparison_charts", lambda *_: [])
    settings = {"strategies": ["greedy", "lineage"], "estimator": "noisy", "guard": "egress"}
    file = joined(shards, tmp_path)
    shutil.copytree(shards, "runs")
    assert compare("runs", out="parts", **settings).census.templates.grouped
    # The report names its input.
    shutil.rmtree("runs")
    file.rename("runs")
    compare("runs", out="whole", all_cases=False, **settings)
    assert contents("parts") == contents("whole")


def test_split_chat_logs_give_what_a_plain_folder_of_them_gives():
    write("runs", 12, shard_size=5, format="chat", split=True, labels=False)
    compare("runs", out="parts", **QUICK)
    listed = json.loads(Path("runs/manifest.json").read_text())["shards"]
    Path("plain").mkdir()
    for number, file in enumerate(file for shard in listed for file in shard):
        shutil.copy(Path("runs", file["name"]), f"plain/{number:02}.jsonl")
    compare("plain", out="whole", all_cases=False, **QUICK)
    assert contents("parts") == contents("whole")


def test_traces_in_a_folder_beside_the_shards_are_compared_too(shards):
    shutil.copytree(shards, "runs")
    write("runs/more/other.jsonl", 3, seed=5)
    assert compare("runs", **QUICK).census.runs == RECORDS + 3


@pytest.mark.slow
def test_a_killed_run_resumes_with_other_workers(shards, undisturbed, evaluated):
    flags = ["--strategy=greedy", "--strategy=random", "--erase=drop", "--no-report", "--workers=2"]
    command = [sys.executable, "-c", STALLING, "compare", str(shards), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            said, finished = run.stdout.readline().split()
            with pytest.raises(RunError, match="another run is writing here"):
                compare(shards, out="results", **QUICK)
        finally:
            run.kill()
    assert (said, run.returncode) == ("stalled", -signal.SIGKILL)
    assert not Path("results/cases.csv").exists()
    amounts = []
    compare(shards, out="results", progress=amounts.append, **QUICK)
    assert 0 < len(evaluated) == RECORDS - int(finished) < sum(amounts) == RECORDS
    assert contents() == undisturbed


def test_a_kept_part_that_was_damaged_is_made_again(shards, undisturbed, evaluated):
    _, second = interrupted(shards)
    min(PARTS.glob("*.part")).write_bytes(b"cut short")
    evaluated.clear()
    compare(shards, out="results", **QUICK)
    assert len(evaluated) == RECORDS - second
    assert contents() == undisturbed


def test_a_run_that_fails_in_its_report_evaluates_nothing_again(shards, evaluated, monkeypatch):
    def full_disk(*_):
        raise RunError("no space")

    with monkeypatch.context() as patch:
        patch.setattr("attribution.report.writing.comparison_charts", full_disk)
        with pytest.raises(RunError):
            compare(shards, out="results", **QUICK | {"report": True})
    monkeypatch.setattr("attribution.report.writing.comparison_charts", lambda *_: [])
    assert compare(shards, out="results", **QUICK | {"report": True}).census.runs == len(evaluated) == RECORDS


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"strategies": ["greedy"]}, "the rows greedy random, not greedy"),
        ({"erase": "redact"}, "the conditions drop, adaptive, not redact, adaptive"),
        ({"estimator": "noisy"}, "estimator rules, not noisy 0.2"),
        ({"repeats": 2}, "repeats 3, not 2"),
        ({"tau": 0.8}, "tau 0.75, not 0.8"),
        ({"theta": 0.1}, "theta 0.25, not 0.1"),
        ({"seed": 1}, "seed 0, not 1"),
        ({"baseline": "random"}, "baseline greedy, not random"),
        ({"report": True}, "the report off, not on"),
        ({"protection": Protection(Policy(internal=("corp.example",)))}, "a policy and secrets of digest"),
        ({"protection": Protection(secrets=(Fact("hunter22", "credential"),))}, "a policy and secrets of"),
    ],
)
def test_other_settings_are_refused_and_lose_nothing(shards, change, told):
    interrupted(shards)
    kept = contents()
    with pytest.raises(InputError, match=f"made with {told}.* or delete that folder to start afresh"):
        compare(shards, out="results", **QUICK | change)
    assert contents() == kept


def test_other_records_are_refused(shards):
    interrupted(shards)
    write("others", RECORDS, shard_size=10, seed=1)
    with pytest.raises(InputError, match="parts: the files in this folder were made with input of digest"):
        compare("others", out="results", **QUICK)


def test_an_edited_strategy_or_repairs_file_is_refused(shards, monkeypatch):
    monkeypatch.delitem(sys.modules, "edited_later", raising=False)
    first = json.loads(min(shards.glob("*.jsonl")).read_text().partition("\n")[0])["trajectory_id"]
    files = {
        Path("edited_later.py"): "def choose(trajectory, scores):\n    return [1]\n",
        Path("repairs.jsonl"): json.dumps({"trajectory_id": first, "steps": [1]}),
    }
    settings = {"strategies": "edited_later:choose", "repairs": {"mine": "repairs.jsonl"}, "warn": str}
    for file, text in files.items():
        file.write_text(text)
    interrupted(shards, **settings)
    for file, text in files.items():
        file.write_text(text.replace("[1]", "[2]"))
        with pytest.raises(InputError, match="made with your own code, scores and repairs of digest"):
            compare(shards, out="results", **QUICK | settings)
        file.write_text(text)
    assert compare(shards, out="results", **QUICK | settings).census.runs == RECORDS


def test_an_agent_that_always_failed_is_tried_again_and_its_failures_add_up(shards, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "needs_a_file", raising=False)
    Path("needs_a_file.py").write_text(
        "import os\n\ndef agent(session):\n"
        "    assert os.path.exists('ready') and len(session.task) % 2\n    return 'Done.'\n"
    )
    settings = QUICK | {"strategies": "greedy", "agent": "needs_a_file:agent", "samples": 2}
    with pytest.raises(RunError, match="No sample could be re-executed"):
        compare(shards, out="results", **settings)
    Path("ready").touch()
    failures = compare(shards, out="results", **settings).samples["greedy"].failures
    assert 0 < failures.failed < failures.asked
    whole = compare(joined(shards, tmp_path), out="whole", all_cases=False, **settings)
    assert whole.samples["greedy"].failures == failures
    assert contents() == contents("whole")


def test_a_lambda_keeps_no_parts_since_it_could_be_another_next_time(shards, monkeypatch):
    monkeypatch.setattr("attribution.experiments.batch.BATCH", 4)
    interrupted(shards, strategies={"mine": lambda run, scores: [1]})
    assert not Path("results").exists()


def test_a_kept_part_cannot_run_code(shards):
    class Planted:
        def __reduce__(self):
            return os.mkdir, ("planted",)

    interrupted(shards)
    edited(PARTS, min(PARTS.glob("*.part")).name, lambda _: zlib.compress(pickle.dumps(Planted())))
    shutil.copytree("edited", PARTS, dirs_exist_ok=True)
    with pytest.raises(InputError, match="no comparison wrote this file"):
        compare(shards, out="results", **QUICK)
    assert not Path("planted").exists()


def test_a_kept_part_holds_no_given_secret():
    write("runs", 12, shard_size=5, format="chat")
    protection = Protection(secrets=(Fact("zq81-Vx7k-pw93-Hm2d", "credential"),))
    interrupted("runs", protection=protection, report=True)
    stored = b"".join(zlib.decompress(part.read_bytes()) for part in PARTS.glob("*.part"))
    assert b"KeptRecord" in stored
    assert b"zq81" not in stored


def test_a_fault_names_its_shard_and_line(shards):
    def spoil_the_ninth(content):
        lines = content.splitlines(keepends=True)
        return b"".join([*lines[:8], b'{"trajectory_id": "bad", "steps": 7}\n', *lines[9:]])

    with pytest.raises(InputError, match=r"^edited/shard-00001-of-00003\.jsonl:9: task_description"):
        compare(edited(shards, "shard-00001-of-00003.jsonl", spoil_the_ninth), **QUICK)


def test_a_run_that_finishes_no_part_leaves_nothing(shards):
    folder = edited(shards, "shard-00000-of-00003.jsonl", lambda content: b"{\n" + content)
    with pytest.raises(InputError, match=r"00003\.jsonl:1"):
        compare(folder, out="new/results", **QUICK)
    assert not Path("new").exists()


def test_an_id_that_comes_again_in_another_part_is_refused(shards):
    first = (shards / "shard-00000-of-00003.jsonl").read_bytes().splitlines(keepends=True)[0]
    folder = edited(shards, "shard-00002-of-00003.jsonl", lambda content: content + first)
    with pytest.raises(
        InputError, match=r"00002-of-00003\.jsonl:5: .* earlier, at .*00000-of-00003\.jsonl:1\. "
    ):
        compare(folder, **QUICK)


def test_a_shard_that_changes_during_the_run_is_refused(shards, monkeypatch):
    shutil.copytree(shards, "runs")
    read = LineRange.read

    def after_a_change(lines, folder):
        with (folder / lines.name).open("r+b") as file:
            file.write(b" ")
        return read(lines, folder)

    monkeypatch.setattr(LineRange, "read", after_a_change)
    with pytest.raises(InputError, match="a shard has changed during the run"):
        compare("runs", **QUICK)


@pytest.fixture
def scheduler():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.mark.slow
@pytest.mark.parametrize("shares_the_disk", [True, False])
def test_a_cluster_gives_the_same_bytes_whether_or_not_it_sees_the_shards(
    shards, undisturbed, scheduler, shares_the_disk, monkeypatch
):
    from distributed import Client

    def hide_the_shards():
        from sandbox.files.shards import LineRange

        LineRange.read = lambda *_: None

    read, read_here = LineRange.read, []
    with Client(scheduler, set_as_default=False) as client:
        if not shares_the_disk:
            client.run(hide_the_shards)
        monkeypatch.setattr(LineRange, "read", lambda *given: read_here.append(given) or read(*given))
        compare(shards, out="results", scheduler=scheduler, **QUICK)
    assert contents() == undisturbed
    assert bool(read_here) != shares_the_disk


def test_stored_parts_are_readable_by_their_owner_alone(shards):
    PARTS.mkdir(parents=True)
    PARTS.chmod(0o755)
    interrupted(shards)
    assert {path.stat().st_mode & 0o777 for path in PARTS.glob("*.part")} == {0o600}
    assert PARTS.stat().st_mode & 0o777 == 0o700
