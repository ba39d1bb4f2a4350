"""The bodies of Chat Completions: a request as one server wants it, a good answer, and an error.

Compatible servers differ, so answers are read with leeway, and the words of an error count too.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field, JsonValue

from sandbox.errors import InputError, LeakReplayError, RunError, Setting
from sandbox.llm.access import BASE_URL, Server
from sandbox.llm.reply import ContextOverflow, ModelFailure, Reply, ToolCall
from sandbox.trajectory import Json

_LONGEST_QUOTE = 300
# After OpenAI's names come those of Together, of Text Generation Inference, and of gateways to Anthropic.
_NORMAL_STOPS = (
    *("stop", "tool_calls", "function_call"),
    *("eos", "eos_token", "stop_sequence", "end_turn", "tool_use"),
)
_TOKEN_LIMITS = ("length", "model_length", "max_tokens")
_OVERFLOW = (
    r"context.(length|size|window)|maximum (model|prompt) length|(prompt|input) is too long"
    r"|input token count.*exceeds"
)
_LIMIT = (
    r"(?:context (?:length|size)|model length|limit|tokens allowed)(?: is| of)?(?: only)? \(?(\d+)"
    r"|> (\d+) maximum"
)
# "At least" is where vLLM stopped counting, which says nothing of the prompt's length.
_PROMPT = r"(?<!at least )\b(\d+) (?:in the messages|input tokens)|input token count \((\d+)"
_COMPLETION = r"(\d+) in the completion|is too large: (\d+)"
_TOTAL = r"(?:resulted in|requested(?: about)?|request|too long:) \(?(\d+) tokens"
_UNKNOWN_MODEL = (
    r"model.not.(found|exist)|(invalid|unknown) model|not a valid model|supported API model names"
    r"|models?[ /]\S+ (does not exist|(is )?not found|is no longer available)"
)
_BAD_KEY = r"invalid_api_key|pass a valid API key"
_NO_TOOLS = r"not support tools|enable-auto-tool-choice|requires --jinja"
_MODEL = Setting.of("model")
# What Google's docs say to put on a call that Gemini did not make.
_FOREIGN_CALL: Json = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(frozen=True)
class ChatRequest:
    """A request as the caller made it. The cache hashes the names and the order of these fields."""

    model: str
    messages: Sequence[Json]
    tools: Sequence[Json]
    schema: Json
    temperature: float | None
    max_tokens: int | None
    reasoning_effort: str | None = None


@dataclass(frozen=True)
class RequestStyle:
    """How a model wants a request put: as the caller made it at first, with a change for each rejection."""

    format: Literal["json_schema", "json_object", "text"] = "json_schema"
    takes_temperature: bool = True
    limit_name: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    needs_reasoning: bool = False
    """Whether every assistant turn must have `reasoning_content`, as DeepSeek's thinking mode demands."""
    needs_signatures: bool = False
    """Whether every turn with calls must have a thought signature, as Gemini demands."""

    def body(self, request: ChatRequest) -> Mapping[str, Json]:
        """Write a request in this style."""
        messages = [self._completed(message) for message in request.messages]
        body: dict[str, Json] = {"model": request.model, "messages": messages}
        if request.tools:
            body["tools"] = request.tools
        if request.temperature is not None and self.takes_temperature:
            body["temperature"] = request.temperature
        if request.max_tokens is not None and self.limit_name:
            body[self.limit_name] = request.max_tokens
        if request.reasoning_effort is not None:
            body["reasoning_effort"] = request.reasoning_effort
        if request.schema is not None:
            body |= self._asking_for(request.schema, messages)
        return body

    def after(self, error: "ErrorResponse", request: ChatRequest) -> "_Change | None":
        """Give the style to try next and the change in words, if another style could mend the error."""
        # An overflow may name max_tokens. That is at fault only if it leaves no room for any prompt.
        if error.overflow() and not (error.context and error.context <= (request.max_tokens or 0)):
            return None
        return self._with_less(error, self.body(request)) or self._with_more(error, request)

    def _with_less(self, error: "ErrorResponse", sent: Mapping[str, Json]) -> "_Change | None":
        if "temperature" in sent and error.blames("temperature"):
            return replace(self, takes_temperature=False), "rejected the temperature, so it used its own"
        if self.limit_name in sent and error.blames("max_(completion_)?tokens"):
            if self.limit_name == "max_tokens" and error.says("max_completion_tokens"):
                return replace(self, limit_name="max_completion_tokens"), "took max_tokens under another name"
            return replace(self, limit_name=None), "rejected the token limit, so it used its own"
        if "response_format" in sent and error.blames("response.format|schema|json.(object|mode)|grammar"):
            if self.format == "json_schema":
                return replace(self, format="json_object"), "rejected the JSON schema"
            return replace(self, format="text"), "rejected JSON mode"
        return None

    def _with_more(self, error: "ErrorResponse", request: ChatRequest) -> "_Change | None":
        for wanted, style, change in (
            ("reasoning.content", replace(self, needs_reasoning=True), "blank reasoning"),
            ("thought.signature", replace(self, needs_signatures=True), "a placeholder thought signature"),
        ):
            if error.blames(wanted) and style.body(request) != self.body(request):
                return style, f"got {change} on each turn that had none"
        return None

    def _completed(self, message: Json) -> Json:
        """Add what the server demands of an assistant turn, and a replayed one lacks."""
        if not isinstance(message, Mapping) or message.get("role") != "assistant":
            return message
        completed = dict(message)
        if self.needs_reasoning:
            completed["reasoning_content"] = message.get("reasoning_content") or " "
        match message.get("tool_calls"):
            # Of calls that were made together, only the first is signed.
            case [Mapping() as first, *others] if self.needs_signatures:
                completed["tool_calls"] = [{"extra_content": _FOREIGN_CALL, **first}, *others]
        return completed

    def _asking_for(self, schema: Json, messages: Sequence[Json]) -> dict[str, Json]:
        if self.format == "json_schema":
            # OpenAI enforces a schema only when it is strict, and takes only closed objects as strict.
            strict = isinstance(schema, Mapping) and schema.get("additionalProperties") is False
            named: Json = {"name": "reply", "schema": schema, "strict": strict}
            return {"response_format": {"type": "json_schema", "json_schema": named}}
        # JSON mode is refused unless the prompt has the word "JSON".
        told = _with_instruction(
            messages, f"Reply with only JSON that fits this schema: {json.dumps(schema)}"
        )
        if self.format == "json_object":
            return {"messages": told, "response_format": {"type": "json_object"}}
        return {"messages": told}


_Change: TypeAlias = tuple[RequestStyle, str]


def _with_instruction(messages: Sequence[Json], instruction: str) -> Sequence[Json]:
    """Added to the user's last turn, since some chat templates refuse two in a row."""
    match messages:
        case [*earlier, {"role": "user", "content": str(content)}]:
            return [*earlier, {"role": "user", "content": f"{content}\n\n{instruction}"}]
    return [*messages, {"role": "user", "content": instruction}]


class _CalledFunction(BaseModel):
    name: str | None = None
    arguments: JsonValue = None


class _Call(BaseModel):
    id: str | None = None
    function: _CalledFunction
    extra_content: JsonValue = None

    def tool_call(self, number: int) -> ToolCall:
        given = self.function.arguments or "{}"
        arguments = given if isinstance(given, str) else json.dumps(given)
        return ToolCall(self.id or f"call_{number}", self.function.name or "", arguments, self.extra_content)


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: JsonValue = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = "stop"
    """Simple servers leave it out. Null is what a reply has until it is finished."""
    error: JsonValue = None
    """Where OpenRouter reports a provider that failed in the middle of a reply."""


class _Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    """The body of a good answer."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None

    def reply(self) -> "Reply | NoResponse":
        """Give the model's message, unless the server aborted it. Raises ModelFailure if it is of no use."""
        choice = self.choices[0]
        message, finish = choice.message, "error" if choice.error else (choice.finish_reason or "").lower()
        if message.refusal:
            raise ModelFailure("the model refused")
        if finish.startswith("content_filter"):  # Gemini adds the filter's name.
            raise ModelFailure("the server's content filter refused")
        content = message.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        calls = tuple(call.tool_call(number) for number, call in enumerate(message.tool_calls or (), 1))
        reply = Reply(text, calls, finish in _TOKEN_LIMITS, message.reasoning_content)
        if not (reply.cut_off or finish in _NORMAL_STOPS):
            reason = _one_line(finish)[:_LONGEST_QUOTE] or "no finish reason"
            return NoResponse(f"the server aborted the reply: {reason}", connected=True)
        if not (text.strip() or calls):
            raise ModelFailure(
                "the reply was cut off while still empty" if reply.cut_off else "the reply was empty"
            )
        if message.reasoning_content is None and isinstance(message.reasoning, str):
            return replace(reply, reasoning=message.reasoning, reasoning_field="reasoning")
        return reply


@dataclass(frozen=True)
class NoResponse:
    """A request that got no answer, or only the start of one."""

    reason: str
    connected: bool

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class ErrorResponse:
    """An answer that is not a completion. `share` is the fraction of the prompt that would fit."""

    status: int
    message: str
    kind: str = ""
    parameter: str = ""
    share: float | None = None
    retry_after: float | None = None
    context: int | None = None
    """How many tokens the model holds, if the error says."""

    @classmethod
    def read(cls, status: int, body: Json, retry_after: float | None) -> "ErrorResponse":
        """Read an error from the status and the body of an answer."""
        if isinstance(body, list) and body:  # Gemini's errors come in an array.
            body = body[0]
        error = (body.get("error") or body) if isinstance(body, Mapping) else {}
        fields = error if isinstance(error, Mapping) else {"message": error}
        words = str(fields.get("message") or fields.get("detail") or "the answer is not a chat completion")
        message = _one_line(words)
        code = fields.get("code")
        # A gateway that has already sent 200 can only put the true status in the body.
        if status == 200 and isinstance(code, int) and 400 <= code < 600:
            status = code
        kind = f"{fields.get('type') or ''} {code or ''}"
        parameter, context = str(fields.get("param") or ""), _count(fields.get("n_ctx"), message, _LIMIT)
        return cls(status, message, kind, parameter, _share(fields, message, context), retry_after, context)

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.message[:_LONGEST_QUOTE].rstrip('.')}"

    def says(self, pattern: str) -> bool:
        """Say whether the error's type, code or message matches a pattern."""
        return re.search(pattern, f"{self.kind} {self.message}", re.IGNORECASE) is not None

    def blames(self, pattern: str) -> bool:
        """Say whether a parameter with such a name is what the server rejects."""
        rejected = self.status in (200, 400, 422, 500, 501)
        return rejected and re.search(pattern, self.parameter or self.message, re.IGNORECASE) is not None

    @property
    def may_pass(self) -> bool:
        """Whether the same request could succeed later."""
        return self.status in (200, 408, 409, 429) or self.status >= 500

    def overflow(self) -> ContextOverflow | None:
        """Give the failure to raise, if the prompt was too long."""
        too_long = self.status == 413 or (self.status != 429 and self.says(_OVERFLOW))
        return ContextOverflow(share=self.share) if too_long else None

    def fatal(self, server: Server, model: str) -> LeakReplayError | None:
        """Give the error that ends the run, if every other request would meet this too."""
        if self.status == 401 or self.says(_BAD_KEY):
            # Not quoted, since servers repeat a part of the key.
            problem = "rejected the API key. Check" if server.key else "needs an API key. Set"
            return RunError(f"{server.name}: the server {problem} OPENAI_API_KEY.")
        if self.status == 402 or self.says("insufficient_quota"):
            return RunError(f"{server.name}: the account is out of credit ({self}). Add some, and run again.")
        if self.says(_UNKNOWN_MODEL):
            return InputError.naming(
                '{}: the server has no model "{}" ({}). Check {}.', server.name, model, self, _MODEL
            )
        if self.status in (403, 407) and not self.says("moderation|flagged"):
            return RunError(
                f'{server.name}: access is denied ({self}). Check that OPENAI_API_KEY may use "{model}".'
            )
        if self.status in (404, 405) or 300 <= self.status < 400:
            return self.wrong_address(server)
        if self.blames("reasoning.effort"):
            # Not adjusted like the temperature: with another effort, it is another experiment.
            return InputError.naming(
                '{}: "{}" needs another reasoning effort ({}). Set it with {}.',
                server.name,
                model,
                self,
                Setting.of("reasoning_effort"),
            )
        if self.says(_NO_TOOLS):
            return RunError.naming(
                '{}: "{}" cannot call tools ({}). Turn them on, or change {}.',
                server.name,
                model,
                self,
                _MODEL,
            )
        return None

    def wrong_address(self, server: Server) -> RunError:
        """Give the error for an address at which no model is served."""
        return RunError.naming(
            "{}: no model answers here ({}). Check {}, which usually ends in /v1.",
            server.name,
            self,
            BASE_URL,
        )


def _one_line(words: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in words).split())


def _share(fields: Mapping[str, Json], message: str, context: int | None) -> float | None:
    prompt = _count(fields.get("n_prompt_tokens"), message, _PROMPT, _TOTAL)
    if not (context and prompt):
        return None
    room = context - (_count(None, message, _COMPLETION) or 0)
    return room / prompt if 0 < room < prompt else None


def _count(field: Json, message: str, *patterns: str) -> int | None:
    """Read a number of tokens from an error's field, or else from its words."""
    if isinstance(field, int) and field:
        return field
    found = next(filter(None, (re.search(pattern, message) for pattern in patterns)), None)
    return int(found[found.lastindex or 0]) if found else None
