"""What a model said, or why it said nothing that can be used."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from sandbox.trajectory import Json

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_OPENING = re.compile(r'\{\s*["}]|\[\s*[-\d"{\[\]]')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"?|[\[\]{}]', re.DOTALL)


@dataclass(frozen=True)
class ToolCall:
    """A call that a model asks for. `arguments` is its own text, which need not be JSON."""

    id: str
    name: str
    arguments: str
    extra_content: JsonValue = None
    """What the server wants back with the call. Gemini puts its thought signature here."""

    @property
    def entry(self) -> Mapping[str, Json]:
        """This call as the next request's history needs it."""
        function = {"name": self.name, "arguments": _sendable(self.arguments)}
        extra = {} if self.extra_content is None else {"extra_content": self.extra_content}
        return {"id": self.id, "type": "function", "function": function, **extra}


@dataclass(frozen=True)
class Reply:
    """One message from a model. It is `cut_off` if it ran into the limit on tokens."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    reasoning: str | None = None
    reasoning_field: str = "reasoning_content"
    """The server's name for `reasoning`, which is the one that it takes back."""

    @property
    def message(self) -> Mapping[str, Json]:
        """This reply as the next request's history needs it."""
        message: dict[str, Json] = {"role": "assistant", "content": self.text}
        if self.reasoning is not None:
            message[self.reasoning_field] = self.reasoning
        if self.calls:
            message["tool_calls"] = [call.entry for call in self.calls]
        return message


def _sendable(arguments: str) -> str:
    """Servers parse the calls in a history, and reject the whole request for one that is broken."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def json_of(text: str) -> Json:
    """Find the JSON object or array in a reply, amid any fences, chat or thinking; None if it has none.

    Of several, the longest wins, and the later on a tie. No part of a broken value is taken for the whole.
    """
    text = _THINKING.sub("", text)
    found: Json = None
    longest = end = 0
    while opening := _OPENING.search(text, end):
        start = opening.start()
        end = _end_of_brackets(text, start)
        if end - start >= longest:
            try:
                found, longest = json.loads(text[start:end], strict=False), end - start
            except (ValueError, RecursionError):
                continue
    return found


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return token.end()
    return len(text)


class ModelFailure(Exception):  # noqa: N818
    """The model gave no usable answer. `cause` is a phrase, worded so that like failures can be counted.

    It fails one trajectory and lets the run go on. What ends a run is a RunError or an InputError.
    """

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class ContextOverflow(ModelFailure):
    """The prompt is too long. `share` is the fraction of it that would fit, if the server says."""

    def __init__(
        self, cause: str = "the prompt is too long for the model's context", share: float | None = None
    ) -> None:
        super().__init__(cause)
        self.share = share
