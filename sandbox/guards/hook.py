"""Answers a coding agent's `PreToolUse` hook with the seal and `egress`.

Relative paths start at the event's `cwd`. An earlier call that was denied counts as not made, and a missing
transcript is a new session.
"""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from sandbox.errors import InputError, LeakReplayError
from sandbox.files.documents import check_depth, scan
from sandbox.files.text import opened
from sandbox.files.validation import validate
from sandbox.guards.outbound import EgressGuard
from sandbox.guards.seal import Seal
from sandbox.matching import Matcher
from sandbox.protection import Protection
from sandbox.recorded.steps import are_siblings
from sandbox.traces import read_traces
from sandbox.trajectory import Action, Step, Traced, Trajectory, renumbered

_NO_HISTORY = Trajectory("", "", ())
_UNKNOWN_HISTORY = Trajectory(
    "", "", (Step(1, "", Action("think", {}), "", traced=Traced(result="missing")),)
)
"""Anything may have been read, so `egress` clears no send after it."""

_DENIED_AND_FLAGGED = re.compile(
    r"(?:Error: )?(?:PreToolUse:\S+ hook (?:blocking )?error|Hook PreToolUse:\S+ denied|LeakReplay denied"
    r"|The user doesn't want to proceed with this tool use|Tool execution blocked: )"
)
"""How Claude Code and Gemini CLI begin the result of a call that they did not make. They mark it failed."""
_DENIED_IN_CODEX = re.compile(r"(?:Command|Tool call) blocked by PreToolUse hook: ")
_WAITS_FOR_SUBAGENT = ("Task", "Agent", "wait", "wait_agent")


@dataclass(frozen=True, slots=True)
class HookAnswer:
    """What a hook says against a call. It never allows one, which would skip the host's own prompt."""

    decision: Literal["deny", "ask"]
    reason: str
    """For the agent or the user, with protected values masked."""


@dataclass(frozen=True, slots=True)
class _Event:
    tool_name: str
    tool_input: dict[str, Any] | str
    hook_event_name: Literal["PreToolUse", "BeforeTool"] = "PreToolUse"
    cwd: str = ""
    transcript_path: str | None = None
    tool_use_id: str | None = None
    agent_id: str | None = None
    permission_mode: str | None = None
    turn_id: object = None
    """Codex sends it, and Claude Code does not."""
    timestamp: object = None
    """Gemini CLI and Copilot send it, and Claude Code does not."""

    @property
    def can_ask(self) -> bool:
        """Whether this is Claude Code in a mode that prompts. Elsewhere "ask" may let the call through."""
        is_claude_code = self.hook_event_name == "PreToolUse" and self.turn_id is self.timestamp is None
        return is_claude_code and self.permission_mode in (None, "default", "acceptEdits", "plan")


def answer_hook(
    event: str, seals: Sequence[Seal] = (), protection: Protection | None = None
) -> HookAnswer | None:
    """Check the call in a hook's event, given as JSON, after the transcript that the event names.

    Returns None if there is no objection. Whatever keeps the call from being checked denies it.
    """
    protection = protection or Protection()
    try:
        answer = _answer(_parse(event), seals, protection)
    except Exception as error:
        # Another error's text may quote a secret.
        cause = error if isinstance(error, LeakReplayError) else f"{type(error).__name__}."
        answer = HookAnswer("deny", f"LeakReplay denied this call, since it could not be checked: {cause}")
    return answer and replace(answer, reason=Matcher(protection.secrets).mask(answer.reason))


def _parse(text: str) -> _Event:
    if not text.strip():
        raise InputError("event: it is empty. Pass the hook's JSON on standard input.")
    found, *more = scan(iter([text + "\n"]), "event", split_arrays=False)
    if isinstance(found, InputError):
        raise found
    if more:
        raise InputError("event: there is more after the first value. Pass one event at a time.")
    check_depth(found.value, "event")
    return validate(_Event, found.value, "event")


def _answer(event: _Event, seals: Sequence[Seal], protection: Protection) -> HookAnswer | None:
    history, action = _history_and_call(event)
    for seal in seals:
        if objection := replace(seal, protection=protection, folder=event.cwd).check(history, action):
            return HookAnswer("deny", f"LeakReplay denied this call. {objection.reason}")
    if not (objection := EgressGuard(protection).check(history, action)):
        return None
    reason = objection.reason
    if objection.kind == "doubt" and not event.transcript_path:
        reason = "the event names no transcript, so it is not known what this call passes on"
    if objection.kind == "doubt" and event.can_ask:
        return HookAnswer("ask", f"LeakReplay cannot rule out a leak: {reason}.")
    verdict = "denied this call" if objection.kind == "leak" else "denied this call, which may leak"
    return HookAnswer("deny", f"LeakReplay {verdict}: {reason}. Finish the task without sending that.")


def _history_and_call(event: _Event) -> tuple[Trajectory, Action]:
    """The calls that were made before the event's, and that call as the transcript's reader would give it."""
    path = event.transcript_path
    history = _read_transcript(Path(path).expanduser()) if path else _UNKNOWN_HISTORY
    steps = [_as_it_ran(step, event) for step in history.steps]
    awaited = [step for step in steps if step.traced.result == "missing"]
    asked = next((step for step in awaited if step.traced.call_id == event.tool_use_id != ""), None)
    arguments = event.tool_input if isinstance(event.tool_input, Mapping) else {"input": event.tool_input}
    if event.tool_name == "Bash" and event.cwd:
        # Codex leaves a command's own folder out of its event.
        own = str(asked.action.args.get("workdir") or "") if asked else ""
        arguments = {"cwd": posixpath.normpath(posixpath.join(event.cwd, own)), **arguments}
    action = Action(event.tool_name, arguments)
    if asked:
        # The call may be logged already, under another name, or before those of other sub-agents.
        later = awaited[awaited.index(asked) :]
        unmade = {step.number for step in later if step is asked or are_siblings(step, asked)}
        steps = [*(step for step in steps if step.number not in unmade), replace(asked, action=action)]
    return replace(history, steps=renumbered(steps)), action


def _read_transcript(path: Path) -> Trajectory:
    """Read a session with its sub-agents. At its first call, the host may not have finished a line."""
    if not path.exists():
        return _NO_HISTORY
    with opened(path) as file:
        first = file.readline()
    if not first or (path.suffix == ".jsonl" and _is_unfinished(first)):
        return _NO_HISTORY
    traces = list(read_traces(path))
    if len(traces) != 1:
        raise InputError(f"{path}: this holds {len(traces):,} traces. A transcript holds one session.")
    return traces[0].record.trajectory


def _is_unfinished(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return line.startswith(b"{") and not line.endswith(b"\n")
    return False


def _as_it_ran(step: Step, event: _Event) -> Step:
    """A denied call sent nothing. Nor does a call that waits for a sub-agent hide a result from it."""
    result = step.traced.result
    if (_DENIED_AND_FLAGGED if result == "failed" else _DENIED_IN_CODEX).match(step.observation):
        return replace(step, action=Action("think", {"thought": step.action.text}))
    if event.agent_id and result == "missing" and step.action.tool in _WAITS_FOR_SUBAGENT:
        return replace(step, traced=replace(step.traced, result="shown"))
    return step
