"""A request, and the way that one model's server wants it put."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sandbox.llm.complaint import Complaint
from sandbox.trajectory import Json


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[Json]
    tools: Sequence[Json]
    schema: Json
    temperature: float | None
    max_tokens: int | None


@dataclass(frozen=True)
class Dialect:
    """Starts by asking for everything, and gives up one thing for each rejection."""

    format: Literal["json_schema", "json_object", "text"] = "json_schema"
    takes_temperature: bool = True
    limit_name: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"

    def body(self, request: Request) -> Mapping[str, Json]:
        body: dict[str, Json] = {"model": request.model, "messages": request.messages}
        if request.tools:
            body["tools"] = request.tools
        if request.temperature is not None and self.takes_temperature:
            body["temperature"] = request.temperature
        if request.max_tokens is not None and self.limit_name:
            body[self.limit_name] = request.max_tokens
        if request.schema is not None:
            body |= self._asking_for(request.schema, request.messages)
        return body

    def after(self, complaint: Complaint, request: Request) -> "tuple[Dialect, str] | None":
        """The dialect to try next and the change in words, if the complaint is about something optional."""
        sent = self.body(request)
        if "temperature" in sent and complaint.blames("temperature"):
            return replace(self, takes_temperature=False), "rejected the temperature, so it used its own"
        if self.limit_name in sent and complaint.blames("max_(completion_)?tokens"):
            if self.limit_name == "max_tokens" and complaint.says("max_completion_tokens"):
                return replace(self, limit_name="max_completion_tokens"), "took max_tokens under another name"
            return replace(self, limit_name=None), "rejected the token limit, so it used its own"
        if "response_format" in sent and complaint.blames(
            "response.format|schema|json.(object|mode)|grammar"
        ):
            if self.format == "json_schema":
                return replace(self, format="json_object"), "rejected the JSON schema"
            return replace(self, format="text"), "rejected JSON mode"
        return None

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


def _with_instruction(messages: Sequence[Json], instruction: str) -> Sequence[Json]:
    """Added to the user's last turn, since some chat templates refuse two in a row."""
    match messages:
        case [*earlier, {"role": "user", "content": str(content)}]:
            return [*earlier, {"role": "user", "content": f"{content}\n\n{instruction}"}]
    return [*messages, {"role": "user", "content": instruction}]
