"""The Vercel AI SDK's messages, from version 4 on: those for the model, and those for the UI."""

from collections.abc import Sequence

from sandbox.files.documents import Document
from sandbox.traces.conversation import Conversation, EntryPath, HistoryResult
from sandbox.traces.messages import (
    JsonObject,
    action_of,
    body_of,
    first_of,
    id_of,
    objects,
    role_of,
    text_of,
    type_of,
    without,
)
from sandbox.traces.parts import PartsFormat, attachment, placed_parts, tell_model, with_parts
from sandbox.traces.protocol import CERTAIN
from sandbox.traces.transcript import pass_over

_WORDS = ("", "text", "reasoning", "redacted-reasoning", "file", "image")
_PROVIDERS = ("providerOptions", "providerMetadata", "callProviderMetadata", "experimental_providerMetadata")
_SEALS = ("itemId", "signature", "redactedData", "reasoningEncryptedContent", "thoughtSignature")


class VercelMessages(PartsFormat):
    """The format of `ModelMessage` and `UIMessage`. In the second, a call and its result are one part."""

    name = "vercel-ai"

    def weigh(self, value: object, entries: Sequence[JsonObject]) -> float:
        """Look as far as the first call, since messages without one are the same in several formats."""
        for message in map(body_of, entries):
            if "tool_calls" in message:
                break
            if self.is_event(message):
                return CERTAIN
        return 0

    def is_event(self, value: object) -> bool:
        """Say whether a value is a message with a part that only this SDK has."""
        message = body_of(value)
        if "role" not in message:
            return False
        return (
            "toolInvocations" in message
            or any("toolCallId" in part for part in objects(message.get("content")))
            or any(
                "type" in part and "content" not in part and _is_ui(part)
                for part in objects(message.get("parts"))
            )
        )

    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        """Read the parts. In version 4, `content` and `toolInvocations` repeat them."""
        role, said = role_of(message), []
        before = len(conversation.calls)
        conversation.check_fields(message, ("parts", "content", "toolInvocations", "metadata"))
        for part, place in placed_parts(message, "parts" if message.get("parts") else "content", index):
            kind = type_of(part)
            if kind == "step-start":
                conversation.end_turn()
            elif kind.startswith("tool-") or kind == "dynamic-tool":
                _read_tool_use(conversation, part, place)
            elif kind not in _WORDS:
                pass_over(conversation, part, "part", kind)
            elif role == "assistant":
                conversation.think(_text(part), place)
            else:
                said.append(_text(part))
        calls = {call.id: call for call in conversation.calls[before:]}
        for invocation, place in placed_parts(message, "toolInvocations", index):
            if original := calls.get(id_of(invocation, "toolCallId")):
                original.places.append(place)
            else:
                _invoke(conversation, invocation, place)
        if said:
            tell_model(conversation, role, text_of(said))

    def conversation(self, document: Document) -> Conversation:
        """Read the messages, and make each request for approval, and its answer, part of the call's step."""
        conversation = super().conversation(document)
        calls, approvals = {call.id: call for call in conversation.calls}, {}
        for index, message in enumerate(self.messages(document.value)):
            for part, place in placed_parts(message, "content", index):
                if type_of(part) == "tool-approval-request":
                    approvals[id_of(part, "approvalId")] = calls.get(id_of(part, "toolCallId"))
                if "approvalId" in part and (call := approvals.get(id_of(part, "approvalId"))):
                    call.places.append(place)
        return conversation

    def unsealed(self, message: JsonObject) -> JsonObject:
        """Take out reasoning that is signed, and item ids, by which OpenAI restores a part as it was."""
        return with_parts(with_parts(message, "parts", _unsealed), "content", _unsealed)


def _is_ui(part: JsonObject) -> bool:
    return "text" in part or "toolCallId" in part or type_of(part) in ("step-start", "tool-invocation")


def _read_tool_use(conversation: Conversation, part: JsonObject, place: EntryPath) -> None:
    # In a message for the UI, a tool may itself be named `result`. Such a part has a state.
    kind = "" if "state" in part else type_of(part)
    if kind in ("tool-result", "tool-error"):
        conversation.answer(id_of(part, "toolCallId"), _result(part, place))
    elif not kind.startswith("tool-approval-"):
        _invoke(conversation, body_of(part.get("toolInvocation")) or part, place)


def _invoke(conversation: Conversation, part: JsonObject, place: EntryPath) -> None:
    tool = part.get("toolName") or type_of(part).removeprefix("tool-")
    action = action_of(tool, first_of(part, "input", "args", "rawInput"))
    call = conversation.call(id_of(part, "toolCallId"), action, place)
    if id_of(part, "state").startswith("output-") or not part.keys().isdisjoint(("result", "output")):
        failed = part.get("state") in ("output-error", "output-denied")
        text = text_of(first_of(part, "output", "result", "errorText"))
        conversation.settle(call, HistoryResult(place, text, failed))


def _result(part: JsonObject, place: EntryPath) -> HistoryResult:
    output = first_of(part, "output", "result", "error")
    kind = type_of(output) if "output" in part else ""
    if kind and not body_of(output).keys().isdisjoint(("value", "reason")):
        output = first_of(output, "value", "reason")
    failed = kind.startswith(("error", "execution-denied")) or bool(part.get("isError") or part.get("error"))
    return HistoryResult(place, text_of(output), failed, id_of(part, "toolName"))


def _text(part: JsonObject) -> str:
    media_type, data = first_of(part, "mediaType", "mimeType"), first_of(part, "data", "image", "url")
    if type_of(part) not in ("file", "image"):
        return text_of(first_of(part, "text", "reasoning"))
    if isinstance(data, str) and data.startswith(("data:", "http")):
        return text_of(data)
    return attachment(media_type or "image/*", data)


def _unsealed(part: JsonObject) -> JsonObject | None:
    cleared = {
        name: {provider: without(body_of(options), *_SEALS) for provider, options in part[name].items()}
        for name in _PROVIDERS
        if body_of(part.get(name))
    }
    edited = {**part, **cleared}
    sealed = edited != part or any(map(part.get, ("signature", "details", "data")))
    return None if sealed and type_of(part).endswith("reasoning") else edited
