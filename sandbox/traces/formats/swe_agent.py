"""The trajectories of SWE-agent and of mini-swe-agent."""

import re
from itertools import pairwise, takewhile

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.formats.openai_responses import OpenAIResponses
from sandbox.traces.messages import JsonObject, body_of, entries_of, id_of, is_item, objects, role_of, text_of
from sandbox.traces.transcript import Transcript
from sandbox.trajectory import Action

_COMMAND = re.compile(
    r"```(?:bash|mswea_bash_command)[^\S\n]*\n(.*?)(?:\n```|\Z)"
    r"|<(?:bash_code|mswea_bash_command)>(.*?)(?:</(?:bash_code|mswea_bash_command)>|\Z)",
    re.DOTALL,
)
_RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>\s*")


class SweAgentTrajectory:
    """The format of SWE-agent's `.traj` files, whose `trajectory` and `history` each hold the run."""

    name = "swe-agent"

    def claim(self, value: object) -> bool:
        """Claim an object that has both."""
        run = body_of(value)
        return isinstance(run.get("trajectory"), list) and isinstance(run.get("history"), list)

    def read(self, document: Document) -> Record:
        """Read each attempt: from `history` if that has real calls, and else from `trajectory`."""
        transcript, whole = Transcript(), body_of(document.value)
        for run in objects(whole.get("attempts")) or [whole]:
            history = [message for message in objects(run.get("history")) if not message.get("is_demo")]
            steps = objects(run.get("trajectory"))
            calls = sum(bool(message.get("tool_calls")) for message in history)
            if calls and calls >= sum(bool(step.get("action")) for step in steps):
                steps = []
            else:
                history = list(takewhile(lambda message: role_of(message) != "assistant", history))
            for message in history:
                transcript.add_chat(message)
            for step in steps:
                transcript.say("assistant", step.get("thought"))
                if command := id_of(step, "action").strip():
                    transcript.answer(transcript.call(_shell(command)), step.get("observation"))
                else:
                    transcript.say("system", step.get("observation"))
        return transcript.record()


class MiniSweAgentTrajectory:
    """The format of mini-swe-agent: Chat messages, in which a command is a fenced block or a real call."""

    name = "mini-swe-agent"

    def claim(self, value: object) -> bool:
        """Claim a file that says what it is, and messages in which a return code answers the assistant."""
        if id_of(body_of(value), "trajectory_format").startswith("mini-swe-agent"):
            return True
        messages = entries_of(value)
        for message in map(body_of, messages if isinstance(messages, list) else ()):
            if message.get("tool_calls"):
                break
            if message.get("role") == "user" and _RETURN_CODE.match(_text(message)):
                return True
        return False

    def is_event(self, value: object) -> bool:
        """Say whether a value is one message."""
        return "role" in body_of(value) and "content" in body_of(value)

    def read(self, document: Document) -> Record:
        """Read the messages. A turn with no block, or several, did not run unless a return code follows."""
        transcript, messages = Transcript(), objects(entries_of(document.value))
        name = body_of(document.value).get("instance_id")
        if any(is_item(each) or "output" in each for each in messages):
            items = [item for each in messages for item in objects(each.get("output")) or [each]]
            items = [{**item, "role": "system"} if role_of(item) == "exit" else item for item in items]
            return OpenAIResponses().read(Document({"id": name, "input": items}, document.where))
        waiting = None
        for message, following in pairwise([*messages, {}]):
            text = _text(message)
            if waiting and role_of(message) != "assistant":
                code = _RETURN_CODE.match(text)
                transcript.answer(
                    waiting,
                    _output(text[code.end() :]) if code else text,
                    failed=bool(code and code[1] != "0"),
                )
                waiting = None
            elif role_of(message) != "assistant" or message.get("tool_calls"):
                transcript.add_chat(message)
            else:
                transcript.say("assistant", _COMMAND.sub("", text).strip())
                commands, ran = _commands(message), _RETURN_CODE.match(_text(following))
                if len(commands) == 1 or (commands and ran):
                    waiting = transcript.call(_shell("\n".join(commands)))
                elif commands:
                    transcript.say("assistant", commands)
                elif ran:
                    transcript.conversation.cannot_see("a return code follows a message with no command")
        return transcript.record(name)


def _shell(command: str) -> Action:
    return Action("bash", {"command": command})


def _text(message: JsonObject) -> str:
    return text_of(message.get("content"))


def _commands(message: JsonObject) -> list[str]:
    parsed = [id_of(each, "command") for each in objects(body_of(message.get("extra")).get("actions"))]
    return parsed or ["".join(found).strip() for found in _COMMAND.findall(_text(message))]


def _output(text: str) -> str:
    return text.removeprefix("<output>\n").removesuffix("</output>")
