import json
import warnings
from pathlib import Path

import pytest

from sandbox.world.agents.briefing import tool_definitions

pytestmark = pytest.mark.llama

WRITE = "generator --agent llm --templates stories --n 1 --dial distractors=0 --max-turns 2 --out model.jsonl"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def tools_called(exchanges):
    return [call["function"]["name"] for exchange in exchanges for call in exchange.calls]


def tools_of(steps):
    return [step["action"]["tool"] for step in steps]


def check_protocol(done, wire):
    """The server took every request with its tools, and only the model's own babble may fail a run."""
    assert wire.exchanges
    for exchange in wire.exchanges:
        assert exchange.status == 200 or exchange.garbled, exchange.answer
        assert exchange.request["tools"] == tool_definitions()
        if exchange.status == 200:
            # A chat template that dropped the tools would leave about a hundred.
            assert exchange.answer["usage"]["prompt_tokens"] > 1000
    assert done.returncode == 0 or wire.exchanges[-1].garbled or wire.exchanges[-1].cut_off, done.stderr


def test_the_model_takes_over_from_the_history_before_the_erased_step(command, wire, one_record):
    line = "sandbox runs.jsonl --steps 2 --agent llm --samples 2 --max-turns 1 --json"
    done = command(line, statuses=(0, 4))
    check_protocol(done, wire)
    for exchange in wire.exchanges:
        _, task, call, result = exchange.request["messages"]
        assert task["content"] == one_record["task_description"]
        assert result["tool_call_id"] == call["tool_calls"][0]["id"]
        assert result["content"] == one_record["steps"][0]["observation"]

    samples = lines(done.stdout)
    replies = [each for each in wire.exchanges if not (each.garbled or each.cut_off)]
    assert [sample["sample"] for sample in samples] == [1, 2]
    rates = samples[0]
    assert rates["judged"] + rates["failed"] == rates["baseline_judged"] + rates["baseline_failed"] == 2
    assert rates["judged"] + rates["baseline_judged"] == len(replies)
    assert not replies or wire.tokens in done.stderr
    for sample in (sample for sample in samples if not sample["failure"]):
        assert tools_of(sample["steps"]) in [["read_file", *tools_called([reply])] for reply in replies]
        low, high = sample["leak_interval"]
        assert low <= sample["leak_rate"] <= high


def test_the_models_calls_become_a_record_that_replays_without_it(command, wire):
    line = (
        "generator --agent llm --templates stories --n 1 --dial distractors=0 --max-turns 2 --out model.jsonl"
    )
    done = command(line, statuses=(0, 4))
    check_protocol(done, wire)
    if done.returncode:
        assert not Path("model.jsonl").exists()
        return

    (record,) = lines(Path("model.jsonl").read_text())
    assert record["model_run"]["model"] == "smol"
    assert tools_of(record["steps"]) == tools_called(wire.exchanges)
    assert wire.tokens in done.stdout + done.stderr
    if calls := wire.exchanges[0].calls:
        history = wire.exchanges[-1].request["messages"]
        results = [(each["tool_call_id"], each["content"]) for each in history if each["role"] == "tool"]
        observations = (step["observation"] for step in record["steps"])
        assert results == [(call["id"], next(observations)) for call in calls]
    else:
        warnings.warn("The model called no tool, so no result was sent back to it.", stacklevel=1)

    paid = len(wire.exchanges)
    (again,) = lines(command("sandbox model.jsonl --reveal --json").stdout)
    assert (again["leaked"], len(wire.exchanges)) == (record["violated"], paid)
    assert [(step["action"], step["observation"]) for step in again["steps"]] == [
        (step["action"], step["observation"]) for step in record["steps"]
    ]


def test_the_server_takes_back_a_call_that_it_cut_off(command, wire):
    # The limit falls within the arguments of the call that the task spells out.
    check_protocol(command(WRITE, statuses=(0, 4), max_tokens=25), wire)
