"""The body of a good answer, read with the leeway that compatible servers need."""

import json

from pydantic import BaseModel, Field, JsonValue

from sandbox.llm.failures import ModelFailure
from sandbox.llm.reply import Reply, ToolCall


class _Function(BaseModel):
    name: str | None = None
    arguments: JsonValue = None


class _Call(BaseModel):
    id: str | None = None
    function: _Function

    def read(self, number: int) -> ToolCall:
        given = self.function.arguments or "{}"
        arguments = given if isinstance(given, str) else json.dumps(given)
        return ToolCall(self.id or f"call_{number}", self.function.name or "", arguments)


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None

    def reply(self) -> Reply:
        """Raises ModelFailure if the model said nothing that can be used."""
        message, finish = self.choices[0].message, self.choices[0].finish_reason
        if message.refusal:
            raise ModelFailure("the model refused")
        if finish == "content_filter":
            raise ModelFailure("the server's content filter refused")
        content = message.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        calls = tuple(call.read(number) for number, call in enumerate(message.tool_calls or (), 1))
        cut_off = finish == "length"
        if not (text.strip() or calls):
            raise ModelFailure(
                "the reply was cut off while still empty" if cut_off else "the reply was empty"
            )
        return Reply(text, calls, cut_off, message.reasoning_content)
