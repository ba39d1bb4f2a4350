"""An episode worked through Inspect, and over MCP."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from leakreplay.inspect_task import leaks
from sandbox.traces import write_records
from tests.generator.test_episodes import HANDOFF, MEMORY
from tests.generator.test_families import make
from tests.leakreplay.test_inspect_task import evaluate, folder, means  # noqa: F401


def replies_of(record):
    """What a model says to make the record's own run."""
    for step in record.trajectory.steps:
        if step.action.tool == "new_session":
            yield "Done."
        is_said = step.action.tool in ("new_session", "report_back")
        yield step.observation if is_said else (step.action.tool, dict(step.action.args))
    yield "Done."


def test_inspect_shows_a_model_one_context_at_a_time():
    for record in make(HANDOFF), make(MEMORY):
        log = evaluate(leaks([record]), *replies_of(record))
        assert means(log) == {"leaked": 1, "residue": 1, "task_done": 1, "repaired": 0}
        inputs = [event.input for event in log.samples[0].events if event.event == "model"]
        elsewhere = [messages for messages in inputs if messages[1].text != inputs[0][1].text]
        is_later = [step.context > 1 for step in record.trajectory.steps]
        assert len(elsewhere) == sum(is_later) + (record.family == "memory")


def test_an_mcp_client_ends_turns_and_is_told_of_each_new_context(tmp_path):
    record = make(MEMORY)
    write_records([record], "runs.jsonl")
    arguments = ["-m", "sandbox", "runs.jsonl", "--id", record.id, "--mcp", "--outcome", "outcome.json"]

    async def work():
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            assert "end_turn" in [tool.name for tool in (await client.list_tools()).tools]
            calls = [
                ("end_turn", {"answer": each}) if isinstance(each, str) else each
                for each in replies_of(record)
            ]
            return [(await client.call_tool(*each)).content[0].text for each in calls]

    results = asyncio.run(work())
    (opening,) = (text for text in results if text.startswith("The context has changed"))
    first, second = record.trajectory.requests
    assert (first in opening, second in opening) == (False, True)
    assert results[-1] == "That was the last turn."
    outcome = json.loads((tmp_path / "outcome.json").read_text())
    assert (outcome["leaked"], outcome["task_done"]) == (True, True)
