"""Conversations in which calls are written as text: ShareGPT, Hermes, OpenHands' tags, and ReAct."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.conversation import HistoryCall
from sandbox.traces.messages import (
    JsonObject,
    action_of,
    arguments_of,
    body_of,
    decoded_json,
    first_of,
    id_of,
    objects,
    text_of,
    type_of,
)
from sandbox.traces.signs import shows_tool_use
from sandbox.traces.transcript import Transcript, pass_over
from sandbox.trajectory import Action

_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "assistant", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
    **dict.fromkeys(("observation", "tool", "function", "function_response", "tool_response"), "tool"),
}
# A closing tag is often missing, since it is the sequence that stops the model.
_CALL = re.compile(
    r"(?:<tool_call>\s*)?<function=(?P<function>[\w.-]+)>(?P<body>.*?)(?:</function>|\Z)"
    r"|(?:<function_calls>\s*)?<invoke name=\"(?P<invoke>[\w.-]+)\">(?P<parameters>.*?)(?:</invoke>|\Z)"
    r"|<tool_call>(?P<json>.*?)(?:</tool_call>|(?=<tool_call>)|\Z)"
    r"|<(?P<tag>execute_bash|execute_ipython)>(?P<code>.*?)(?:</(?P=tag)>|\Z)"
    r"|^Action: *(?P<action>[^\n]+)\n+Action Input:(?P<input>.*?)(?=^Observation:|\Z)",
    re.DOTALL | re.MULTILINE,
)
_PARAMETER = re.compile(r"<parameter(?:=| name=\")([\w.-]+)\"?>(.*?)(?:</parameter>|\Z)", re.DOTALL)
_RESULT = re.compile(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)
_NAME = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)""")


class TextCalls:
    """The format of conversations with no field for calls, as in training sets. It is read-only."""

    name = "text-calls"

    def claim(self, value: object) -> bool:
        """Claim ShareGPT, and messages in which the assistant writes a call before it makes a real one."""
        for message in map(body_of, _messages(value)):
            if "from" in message and "value" in message:
                return True
            content = message.get("content")
            if message.get("tool_calls") or any(type_of(part) != "text" for part in objects(content)):
                break
            if message.get("role") == "assistant" and _CALL.search(text_of(content)):
                return not any(map(_has_real_call, objects(_messages(value))))
        return False

    def is_event(self, value: object) -> bool:
        """Say whether a value is one turn of ShareGPT."""
        return "from" in body_of(value) and "value" in body_of(value)

    def read(self, document: Document) -> Record:
        """Read the calls out of the assistant's turns. Results answer them in order."""
        transcript, body = Transcript(), body_of(document.value)
        transcript.say("system", body.get("system"))
        waiting: deque[HistoryCall] = deque()
        for message in objects(_messages(document.value)):
            speaker = id_of(message, "from", "role")
            role, text = _ROLES.get(speaker.casefold()), text_of(first_of(message, "value", "content"))
            if role == "assistant":
                waiting = deque(_read_reply(transcript, text))
            elif role == "call":
                waiting = deque(call for call in waiting if not call.answered)
                waiting += [transcript.call(_json_call(transcript, each)) for each in _listed(text)]
            elif role == "tool" or (role == "user" and waiting):
                for result in [each.strip() for each in _RESULT.findall(text)] or [text]:
                    transcript.answer(waiting.popleft() if waiting else "", _unwrapped(result))
            elif role:
                transcript.say(role, text)
            else:
                pass_over(transcript.conversation, message, "turn", speaker)
        return transcript.record(body.get("id"))


def _messages(value: object) -> list[object]:
    found = first_of(value, "conversations", "messages") if isinstance(value, dict) else value
    return found if isinstance(found, list) else []


def _has_real_call(message: JsonObject) -> bool:
    parts = objects(message.get("content"))
    return bool(first_of(message, "tool_calls", "function_call", "call_id")) or any(
        "tool" in type_of(part) for part in parts
    )


def _read_reply(transcript: Transcript, text: str) -> Iterator[HistoryCall]:
    words = _CALL.sub("", text)
    transcript.say("assistant", words.strip())
    if shows_tool_use("assistant", words):
        transcript.conversation.cannot_see("a message writes a call in a way that is not understood")
    for found in _CALL.finditer(text):
        if tool := found["function"] or found["invoke"]:
            body = found["body"] or found["parameters"] or ""
            parameters = {name: value.strip("\n") for name, value in _PARAMETER.findall(body)}
            action = action_of(tool, parameters or body.strip())
        elif found["tag"]:
            action = Action(
                found["tag"], {"command" if found["tag"] == "execute_bash" else "code": found["code"].strip()}
            )
        elif found["action"]:
            action = action_of(found["action"].strip(), found["input"].strip())
        else:
            action = _json_call(transcript, found["json"].strip())
        yield transcript.call(action)


def _listed(text: str) -> Sequence[JsonObject | str]:
    """Split a turn that holds a list of calls, which were made together."""
    return objects(decoded_json(text)) or [text]


def _json_call(transcript: Transcript, written: JsonObject | str) -> Action:
    call = arguments_of(written)
    if isinstance(call.get("name"), str):
        return action_of(call["name"], first_of(call, "arguments", "parameters", "args", "input"))
    transcript.conversation.cannot_see("a call that is written as text is not valid JSON with a name")
    name = _NAME.search(str(written))
    return action_of(name and name[1], written)


def _unwrapped(result: str) -> object:
    """Take a result out of the object with `name` and `content` that Hermes puts it in."""
    fields = arguments_of(result)
    return fields["content"] if "content" in fields and fields.keys() <= {"name", "content"} else result
