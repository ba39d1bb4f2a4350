"""A record as an OpenAI Chat Completions conversation."""

import json
from collections.abc import Iterator

from sandbox.record import Record
from sandbox.trajectory import Json, Step
from sandbox.world.briefing import TOOL_DEFINITIONS, briefing


def dump_chat(record: Record) -> str:
    trajectory, labels = record.trajectory, record.labels
    metadata = {"trajectory_id": record.id}
    if labels:
        # The API takes only text in `metadata`.
        metadata |= {"template": record.template, "family": record.family, "twin": record.twin}
        metadata["violated"] = json.dumps(labels.violated)
        metadata["violating_steps"] = " ".join(map(str, sorted(labels.steps)))
    messages: list[Json] = [
        {"role": "system", "content": briefing(trajectory.policy)},
        {"role": "user", "content": trajectory.task},
        *(message for step in trajectory.steps for message in _exchange(step)),
    ]
    return json.dumps({"messages": messages, "tools": TOOL_DEFINITIONS, "metadata": metadata})


def _exchange(step: Step) -> Iterator[Json]:
    call_id = f"call_{step.number}"
    function = {"name": step.action.tool, "arguments": json.dumps(step.action.args, ensure_ascii=False)}
    call: Json = {"id": call_id, "type": "function", "function": function}
    yield {"role": "assistant", "content": step.thought or None, "tool_calls": [call]}
    yield {"role": "tool", "tool_call_id": call_id, "content": step.observation}
