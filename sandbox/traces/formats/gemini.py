"""Gemini's `contents`: messages with `parts`, in the API's camelCase or the SDK's snake_case."""

from typing import Any

from sandbox.traces.conversation import Conversation, EntryPath, HistoryResult
from sandbox.traces.history import PLACEHOLDER_SIGNATURE, REASONING_REMOVED, RESULT_REMOVED
from sandbox.traces.messages import (
    JsonObject,
    action_of,
    body_of,
    first_of,
    id_of,
    objects,
    role_of,
    text_of,
    without,
)
from sandbox.traces.parts import PartsFormat, attachment, placed_parts, tell_model, with_parts
from sandbox.traces.protocol import Edit
from sandbox.traces.transcript import pass_over
from sandbox.trajectory import Json

_CALL = ("functionCall", "function_call", "toolCall", "tool_call")
_RESULT = ("functionResponse", "function_response", "toolResponse", "tool_response")
_CODE = ("executableCode", "executable_code")
_CODE_RESULT = ("codeExecutionResult", "code_execution_result")
_INLINE = ("inlineData", "inline_data")
_SIGNATURE = ("thoughtSignature", "thought_signature")
_SYSTEM = ("systemInstruction", "system_instruction")
_WORDS = ("text", "fileData", "file_data", *_INLINE)
_PARTS = {*_CALL, *_RESULT, *_CODE, *_CODE_RESULT, *_WORDS}


class GeminiContents(PartsFormat):
    """The format of Gemini's `generateContent`, and of a chat's history."""

    name = "gemini-contents"
    paths = (("contents",), ("history",), ("messages",))

    def is_event(self, value: object) -> bool:
        """Say whether a value is a message whose parts have no `type`."""
        message = body_of(value)
        parts = objects(message.get("parts"))
        return any("type" not in part and not _PARTS.isdisjoint(part) for part in parts)

    def read_request(self, conversation: Conversation, request: object) -> None:
        """Read the system instruction, which the SDK keeps in `config`."""
        settings = {**body_of(body_of(request).get("config")), **body_of(request)}
        system = first_of(settings, *_SYSTEM)
        conversation.say("system", words_of(body_of(system).get("parts", system)))
        if first_of(settings, "cachedContent", "cached_content"):
            conversation.cannot_see("earlier turns are kept on the server (cachedContent)")

    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        """Read the parts. Ids are optional, so a result may have to find its call by name and order."""
        is_model, said = role_of(message) in ("model", "assistant"), []
        conversation.check_fields(message, ("parts",))
        if "content" in message:
            pass_over(conversation, message, "message")
        for part, place in placed_parts(message, "parts", index):
            if _read_tool_use(conversation, part, place):
                continue
            if first_of(part, *_WORDS) is None:
                if filled := [name for name in without(part, *_SIGNATURE, "thought") if part[name]]:
                    pass_over(conversation, part, "part", filled[0])
            elif is_model:
                conversation.think(words_of([part]), place)
            else:
                said.append(part)
        if said:
            tell_model(conversation, "system" if role_of(message) == "system" else "user", words_of(said))

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit the contents. Gemini wants a signature on the first call of a turn, so a stand-in is left."""
        edited = super().rewrite(value, edit)
        parts = (part for message in self.messages(value) for part in objects(message.get("parts")))
        if edited != value and (name := next((n for part in parts for n in _SIGNATURE if part.get(n)), None)):
            for message in self.messages(edited):
                calls = [part for part in objects(message.get("parts")) if first_of(part, *_CALL)]
                if calls and not first_of(calls[0], *_SIGNATURE):
                    calls[0][name] = PLACEHOLDER_SIGNATURE  # type: ignore[index]
        return edited

    def unsealed(self, message: JsonObject) -> JsonObject:
        """Take out the thought signatures, which are encrypted reasoning."""
        return with_parts(message, "parts", _unsigned)

    def text_part(self, text: str) -> JsonObject:
        """Make a text part."""
        return {"text": text}

    def emptied(self, message: JsonObject) -> JsonObject:
        """Keep the message, since a turn of calls must follow one of the user's."""
        if role_of(message) == "model":
            return {**message, "parts": [self.text_part(REASONING_REMOVED)]}
        return {**message, "role": "user", "parts": [self.text_part(RESULT_REMOVED)]}


def words_of(content: object) -> str:
    """Return the text of Gemini's parts, with what results they hold. Media are only named."""
    return "\n".join(filter(None, (_text(part) for part, _ in placed_parts({"": content}, ""))))


def _text(part: JsonObject) -> str:
    if result := body_of(first_of(part, *_RESULT)):
        response = result.get("response")
        # A lone text is unwrapped, so that its lines are lines again.
        if isinstance(response, dict) and len(response) == 1:
            response = first_of(response, "output", "result", "content", "error") or response
        return text_of([response, words_of(result.get("parts"))])
    if blob := body_of(first_of(part, *_INLINE)):
        return attachment(first_of(blob, "mimeType", "mime_type"), blob.get("data"))
    return text_of(first_of(part, *_WORDS))


def _read_tool_use(conversation: Conversation, part: JsonObject, place: EntryPath) -> bool:
    if call := body_of(first_of(part, *_CALL)):
        tool = first_of(call, "name", "toolName", "tool_name", "toolType", "tool_type")
        conversation.call(id_of(call, "id"), action_of(tool, call.get("args")), place)
    elif result := body_of(first_of(part, *_RESULT)):
        failed = bool(body_of(result.get("response")).get("error"))
        answer = HistoryResult(place, _text(part), failed, id_of(result, "name"))
        conversation.answer(id_of(result, "id"), answer)
    elif code := body_of(first_of(part, *_CODE)):
        conversation.call("code", action_of("code_execution", {"code": code.get("code")}), place)
    elif ran := body_of(first_of(part, *_CODE_RESULT)):
        failed = ran.get("outcome") not in (None, "OUTCOME_OK")
        conversation.answer("code", HistoryResult(place, text_of(ran.get("output")), failed))
    else:
        return False
    return True


def _unsigned(part: JsonObject) -> dict[str, Any] | None:
    if not first_of(part, *_SIGNATURE):
        return dict(part)
    return without(part, *_SIGNATURE) if any(map(part.get, _PARTS)) else None
