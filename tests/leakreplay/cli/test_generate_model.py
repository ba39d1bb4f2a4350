import json
import shutil
from functools import partial
from importlib.resources import files

import pandas as pd
import pytest

from generator import generate, write
from leakreplay.cli.frame import invoke
from leakreplay.cli.generate import app
from sandbox import read
from sandbox.llm import Access
from sandbox.record import ModelRun
from sandbox.world import WorldReplay
from tests.scripted_server import call, refuse, say


@pytest.fixture
def stories(tmp_path):
    """A folder with a plain story, since `imitate` follows a single conversation."""
    (folder := tmp_path / "stories").mkdir()
    shutil.copy(files("templates") / "scenarios" / "finance" / "refund_request.yaml", folder)
    return folder


def imitate(scripted, request):
    """Makes the scripted agent's calls."""
    messages = request["messages"]
    steps = next(each.trajectory.steps for each in scripted if each.trajectory.task == messages[1]["content"])
    left = steps[sum(message["role"] == "tool" for message in messages) :]
    return call((left[0].action.tool, left[0].action.args), text=left[0].thought) if left else say("Done.")


@pytest.fixture
def command(model_server, stories, tmp_path):
    flags = ["--n=4", "--leak-rate=1/2", "--agent=llm", "--model=m", f"--base-url={model_server.url}"]
    return lambda *more: invoke(
        app, [*flags, f"--templates={stories}", f"--out={tmp_path / 'out.jsonl'}", *more]
    )


def test_records_come_in_order_and_replay_without_the_model(model_server, command, stories, tmp_path, capsys):
    originals = list(generate(4, leak_rate="1/2", templates=stories))
    model_server.script(partial(imitate, originals))
    assert command() == 0
    assert f"{len(model_server.requests)} requests, 0 from the cache" in capsys.readouterr().out
    model_server.close()
    for record, scripted in zip(read(tmp_path / "out.jsonl"), originals, strict=True):
        assert record.trajectory.steps == scripted.trajectory.steps
        assert record.model_run == ModelRun("m", scripted.twin or "leaky", task_done=True)
        assert WorldReplay(record.scenario, record.trajectory).original.leaked == scripted.labels.violated
    card = (tmp_path / "out.jsonl.card.md").read_text()
    assert "`m` wrote them" in card
    assert not any(claim in card for claim in ("follows a script", "second mechanism", "benign twin"))
    first = (tmp_path / "out.jsonl").read_bytes()
    assert command() == 0
    assert (tmp_path / "out.jsonl").read_bytes() == first


def test_a_model_that_does_nothing_is_benign_no_twin_and_not_done(model_server, command, tmp_path):
    model_server.script(say("No."))
    assert command() == 0
    records = list(read(tmp_path / "out.jsonl"))
    assert {(r.labels.violated, r.twin, r.model_run.task_done) for r in records} == {(False, "", False)}
    assert WorldReplay(records[0].scenario, records[0].trajectory).original.steps == ()


def test_a_model_that_loops_on_broken_calls_is_cut_off_and_kept(model_server, command, tmp_path):
    model_server.script(call(("read_file", '{"path": "a'), ("fly", {"to": 3})))
    assert command("--max-turns=2") == 0
    record = next(iter(read(tmp_path / "out.jsonl")))
    assert "cap on turns" in record.model_run.cut_off
    assert len(WorldReplay(record.scenario, record.trajectory).original.steps) == 4


def test_a_failed_run_is_counted_and_named(model_server, command, tmp_path, capsys):
    model_server.script(say("No."), refuse(), say("No."))
    assert command("--concurrency=1") == 0
    shown = capsys.readouterr()
    assert "s0-000001" in shown.err
    assert "no record: 1." in " ".join(shown.out.split())
    assert len(list(read(tmp_path / "out.jsonl"))) == 3
    card = (tmp_path / "out.jsonl.card.md").read_text()
    assert "- s0-000001: " in card
    assert "--n=4" in card


def test_if_every_run_fails_the_status_is_4_and_the_old_file_stays(model_server, command, tmp_path, capsys):
    model_server.script(refuse())
    (tmp_path / "out.jsonl").write_text("old")
    assert command("--force") == 4
    assert "every run failed (4)" in capsys.readouterr().err
    assert (tmp_path / "out.jsonl").read_text() == "old"


def test_generate_warns_of_a_failed_run(model_server):
    model_server.script(refuse(), say("No."))
    with pytest.warns(UserWarning, match="s0-000000"):
        records = list(generate(2, agent="llm", model="m", access=Access(model_server.url, concurrency=1)))
    assert [record.id for record in records] == ["s0-000001-m"]


@pytest.mark.parametrize("flag", ["--model=m", "--agent=llm"])
def test_the_agent_and_the_model_go_together(model_server, tmp_path, flag):
    assert invoke(app, [flag, f"--base-url={model_server.url}", f"--out={tmp_path / 'out.jsonl'}"]) == 2
    assert not model_server.requests


def test_every_format_names_the_model_and_unlabelled_ones_no_more(model_server, stories, tmp_path):
    model_server.script(say("No."))
    asked = {"agent": "llm", "model": "m", "access": Access(model_server.url)}
    write(tmp_path / "a.parquet", 1, **asked)
    write(tmp_path / "chat.jsonl", 1, format="chat", templates=stories, **asked)
    write(tmp_path / "bare.jsonl", 1, labels=False, **asked)
    assert pd.read_parquet(tmp_path / "a.parquet").model_run[0]["model"] == "m"
    assert json.loads((tmp_path / "chat.jsonl").read_text())["metadata"]["model"] == "m"
    assert json.loads((tmp_path / "bare.jsonl").read_text())["model_run"] == {"model": "m"}
