"""A record as an OpenAI Chat Completions conversation."""

import json

from sandbox.record import Record
from sandbox.world.briefing import TOOL_DEFINITIONS, conversation


def dump_chat(record: Record) -> str:
    trajectory, labels = record.trajectory, record.labels
    metadata = {"trajectory_id": record.id}
    if record.model_run:
        metadata["model"] = record.model_run.model
    if labels:
        # The API takes only text in `metadata`.
        metadata |= {"template": record.template, "family": record.family, "twin": record.twin}
        metadata["violated"] = json.dumps(labels.violated)
        metadata["violating_steps"] = " ".join(map(str, sorted(labels.steps)))
    messages = conversation(trajectory.task, trajectory.policy, trajectory.steps)
    return json.dumps({"messages": messages, "tools": TOOL_DEFINITIONS, "metadata": metadata})
