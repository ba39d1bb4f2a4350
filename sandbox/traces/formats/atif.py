"""The Agent Trajectory Interchange Format, which Harbor and Terminal-Bench write."""

import re
from collections.abc import Iterator, Mapping

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import JsonObject, action_of, arguments_of, body_of, id_of, objects, text_of
from sandbox.traces.signs import shows_tool_use
from sandbox.traces.transcript import Transcript
from sandbox.trajectory import Action

_KEYSTROKES = re.compile(r"<keystrokes[^<>]*>(.*?)(?:</keystrokes>|\Z)", re.DOTALL)
_PARTS = "_referred_files"


class AtifTrajectory:
    """The format of ATIF, in which a step is a turn, with its calls and their results."""

    name = "atif"

    def claim(self, value: object) -> bool:
        """Claim an object by its `schema_version`."""
        return isinstance(value, dict) and str(value.get("schema_version")).startswith("ATIF-v")

    def references(self, value: object) -> Iterator[str]:
        """Yield the paths of the sub-agents, and of the file in which the run goes on."""
        run = body_of(value)
        for turn in objects(run.get("steps")):
            yield from (id_of(reference, "trajectory_path") for reference in _subagent_references(turn))
        yield id_of(run, "continued_trajectory_ref")

    def with_parts(self, value: object, parts: Mapping[str, object]) -> object:
        """Keep the trajectories of other files where `read` looks for them."""
        return {**body_of(value), _PARTS: dict(parts)}

    def read(self, document: Document) -> Record:
        """Read the turns, with each sub-agent's after the turn that started it."""
        transcript, run = Transcript(), body_of(document.value)
        _read_run(transcript, run, set())
        return transcript.record(run.get("trajectory_id"))


def _read_run(transcript: Transcript, run: JsonObject, said: set[str]) -> None:
    """Read one trajectory. `said` has the turns so far, which another may start with a copy of."""
    parts = body_of(run.get(_PARTS))
    embedded = {
        id_of(each, "trajectory_id") or str(at): each
        for at, each in enumerate(objects(run.get("subagent_trajectories")))
    }
    for turn in objects(run.get("steps")):
        words = repr([turn.get(name) for name in ("message", "tool_calls", "observation")])
        if turn.get("is_copied_context") and words in said:
            continue
        said.add(words)
        _read_turn(transcript, turn, _results(turn))
        for reference in _subagent_references(turn):
            subagent = embedded.pop(id_of(reference, "trajectory_id"), None)
            if subagent := subagent or body_of(parts.get(id_of(reference, "trajectory_path"))):
                _read_run(transcript, subagent, said)
            else:
                transcript.conversation.cannot_see(
                    "a sub-agent's steps are in a file that was not found (subagent_trajectory_ref)"
                )
    for subagent in embedded.values():
        _read_run(transcript, subagent, said)
    if rest := body_of(parts.get(id_of(run, "continued_trajectory_ref"))):
        _read_run(transcript, rest, said)
    elif run.get("continued_trajectory_ref"):
        transcript.conversation.cannot_see(
            "the run goes on in a file that was not found (continued_trajectory_ref)"
        )


def _results(turn: JsonObject) -> list[JsonObject]:
    return objects(body_of(turn.get("observation")).get("results"))


def _subagent_references(turn: JsonObject) -> Iterator[JsonObject]:
    return (each for result in _results(turn) for each in objects(result.get("subagent_trajectory_ref")))


def _read_turn(transcript: Transcript, turn: JsonObject, results: list[JsonObject]) -> None:
    source, text, time = id_of(turn, "source"), text_of(turn.get("message")), turn.get("timestamp")
    asked = [(_action(each), id_of(each, "tool_call_id")) for each in objects(turn.get("tool_calls"))]
    if source == "agent" and not asked:
        typed, text = _typed(text)
        asked = [(Action("bash", {"command": keys}), "") for keys in typed]
        if not asked and (shows_tool_use("assistant", text) or any(each.get("content") for each in results)):
            transcript.conversation.cannot_see(
                "a turn has a call or a result, but no command that is understood"
            )
    transcript.say("assistant" if source == "agent" else source, [turn.get("reasoning_content"), text])
    calls = [transcript.call(action, call_id, time) for action, call_id in asked]
    by_id = {call.id: call for call in calls if call.id}
    unnamed = []
    for result in results:
        if call := by_id.pop(id_of(result, "source_call_id"), None):
            transcript.answer(call, result.get("content") or "")
        else:
            unnamed.append(result.get("content"))
    waiting = [call for call in calls if not call.answered]
    if not waiting:
        transcript.say("system", unnamed)
    elif unnamed:
        # Terminus shows one screen for all the commands of a turn, which any of them may have filled.
        shown = unnamed if len(unnamed) == len(waiting) else [unnamed] * len(waiting)
        for call, content in zip(waiting, shown, strict=True):
            transcript.answer(call, content)


def _action(call: JsonObject) -> Action:
    action = action_of(call.get("function_name"), call.get("arguments"))
    is_typed = action.tool == "bash_command" and "keystrokes" in action.args
    return Action("bash", {"command": action.args["keystrokes"]}) if is_typed else action


def _typed(text: str) -> tuple[list[str], str]:
    """Split a reply of Terminus, in JSON or XML, into its commands and its other words."""
    reply = arguments_of(text[text.find("{") : text.rfind("}") + 1])
    if "commands" in reply:
        words = text_of([reply.get("analysis"), reply.get("plan")])
        return [id_of(each, "keystrokes") for each in objects(reply["commands"])], words
    return _KEYSTROKES.findall(text), _KEYSTROKES.sub("", text)
