"""OpenHands' events: the classic actions and observations, and those of its SDK."""

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import JsonObject, action_of, body_of, first_of, id_of, objects, without
from sandbox.traces.signs import nested_objects
from sandbox.traces.transcript import Transcript, pass_over
from sandbox.trajectory import Action

_HOLDERS = ("history", "events", "items")
_NO_CALLS = ("null", "start", "pause", "resume", "stop", "change_agent_state", "recall", "loop_recovery")
_TOOLS = {
    "run": "execute_bash",
    "run_ipython": "execute_ipython_cell",
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
}
"""The tool that each action stands for, where the log does not keep the model's own call."""
_SDK_EVENTS = (
    "MessageEvent",
    "ActionEvent",
    "ObservationEvent",
    "SystemPromptEvent",
    "UserRejectObservation",
)
_SDK_FAILURES = {"UserRejectObservation": "rejection_reason", "AgentErrorEvent": "error"}


class OpenHandsEvents:
    """The format of OpenHands' trajectories, and of the `history` in its evaluation output."""

    name = "openhands"

    def claim(self, value: object) -> bool:
        """Claim a list by its first events."""
        return any(map(self.is_event, _events(value)[:3]))

    def is_event(self, value: object) -> bool:
        """Say whether a value is one event."""
        event = body_of(value)
        if "kind" in event:
            return event["kind"] in _SDK_EVENTS or (
                "source" in event and "timestamp" in event and "id" in event
            )
        return "source" in event and (
            ("action" in event and "args" in event) or ("observation" in event and "content" in event)
        )

    def read(self, document: Document) -> Record:
        """Read the events, in which an observation names the action that caused it."""
        transcript, events = Transcript(), objects(_events(document.value))
        for event in events:
            (_read_sdk_event if "kind" in event else _read_classic_event)(transcript, event)
        if len(events) == 1:
            transcript.conversation.cannot_see("this is one event of a run: join its events into one file")
        return transcript.record(body_of(document.value).get("instance_id"))


def _events(value: object) -> list[object]:
    found = first_of(value, *_HOLDERS) if isinstance(value, dict) else value
    if not isinstance(found, list):
        return []
    # Old evaluation output has pairs of an action and its observation.
    if found and isinstance(found[0], list) and found is not value:
        return [event for pair in found for event in objects(pair)]
    return found


def _read_classic_event(transcript: Transcript, event: JsonObject) -> None:
    kind, arguments = id_of(event, "action"), body_of(event.get("args"))
    if "observation" in event:
        cause, code = (
            id_of(event, "cause"),
            body_of(body_of(event.get("extras")).get("metadata")).get("exit_code"),
        )
        if any(call.id == cause for call in reversed(transcript.conversation.calls)):
            failed = event["observation"] in ("error", "user_rejected") or code not in (None, 0, -1)
            transcript.answer(cause, event.get("content") or "", failed=failed)
        elif event["observation"] in _TOOLS:
            transcript.answer(cause, event.get("content"))
        else:
            transcript.say("system", event.get("content"))
    elif kind in ("message", "system"):
        role = "system" if kind == "system" else "user" if event.get("source") == "user" else "assistant"
        transcript.say(role, arguments.get("content") or event.get("message"))
    elif not kind:
        pass_over(transcript.conversation, event, "event")
    elif kind not in _NO_CALLS and not kind.startswith("condensation"):
        transcript.say("assistant", arguments.get("thought"))
        call = transcript.call(_classic_action(event), id_of(event, "id"), event.get("timestamp"))
        if kind in ("finish", "reject"):
            transcript.answer(call, "")


def _classic_action(event: JsonObject) -> Action:
    metadata, arguments = body_of(event.get("tool_call_metadata")), body_of(event.get("args"))
    for each in nested_objects(metadata.get("model_response")):
        if "function" in each and each.get("id") == metadata.get("tool_call_id"):
            return action_of(metadata.get("function_name"), body_of(each["function"]).get("arguments"))
    kind = id_of(event, "action")
    if kind == "call_tool_mcp":
        return action_of(arguments.get("name"), arguments.get("arguments"))
    return action_of(_TOOLS.get(kind, kind), without(arguments, "thought"))


def _read_sdk_event(transcript: Transcript, event: JsonObject) -> None:
    kind = id_of(event, "kind")
    if kind == "MessageEvent":
        transcript.add_chat(body_of(event.get("llm_message")))
        transcript.say("system", event.get("extended_content"))
    elif kind == "SystemPromptEvent":
        transcript.say("system", event.get("system_prompt"))
    elif kind == "ActionEvent":
        transcript.say("assistant", [event.get("reasoning_content"), event.get("thought")])
        asked = body_of(event.get("tool_call"))
        arguments = body_of(asked.get("function", asked)).get("arguments") or without(
            body_of(event.get("action")), "kind"
        )
        transcript.call(
            action_of(event.get("tool_name"), arguments), id_of(event, "id"), event.get("timestamp")
        )
    elif kind == "ObservationEvent":
        result = body_of(event.get("observation"))
        content = first_of(result, "content", "output")
        transcript.answer(
            id_of(event, "action_id"),
            result if content is None else content,
            failed=bool(result.get("is_error")),
        )
    elif kind in _SDK_FAILURES:
        transcript.answer(id_of(event, "action_id"), event.get(_SDK_FAILURES[kind]) or "", failed=True)
    else:
        pass_over(transcript.conversation, event, "event", kind)
