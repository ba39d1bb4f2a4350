"""Amazon Bedrock's Converse API: `messages` whose blocks are named by their one key."""

from sandbox.traces.conversation import Conversation, HistoryResult
from sandbox.traces.history import REASONING_REMOVED, RESULT_REMOVED
from sandbox.traces.messages import JsonObject, action_of, body_of, id_of, objects, role_of, text_of
from sandbox.traces.parts import PartsFormat, attachment, placed_parts, tell_model, with_parts
from sandbox.traces.transcript import pass_over

_MEDIA = ("image", "video", "audio")
_BLOCKS = {"text", "toolUse", "toolResult", "reasoningContent", "document", "guardContent", *_MEDIA}


class BedrockConverse(PartsFormat):
    """The format of Bedrock's Converse API, which Strands agents keep too."""

    name = "bedrock-converse"

    def is_event(self, value: object) -> bool:
        """Say whether a value is a message whose blocks have no `type`."""
        message = body_of(value)
        blocks = objects(message.get("content"))
        if not blocks or "role" not in message or "tool_calls" in message or role_of(message) == "tool":
            return False
        return all(len(block) == 1 for block in blocks) and any(block.keys() <= _BLOCKS for block in blocks)

    def read_request(self, conversation: Conversation, request: object) -> None:
        """Read the system prompt, which is a list of blocks."""
        conversation.say("system", [_text(block) for block, _ in placed_parts(body_of(request), "system")])

    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        """Read the blocks. Results are in a message of the user's."""
        role, said = role_of(message), []
        conversation.check_fields(message, ("content",))
        for block, place in placed_parts(message, "content", index):
            if use := body_of(block.get("toolUse")):
                conversation.call(
                    id_of(use, "toolUseId"), action_of(use.get("name"), use.get("input")), place
                )
            elif result := body_of(block.get("toolResult")):
                text = text_of([_text(part) for part, _ in placed_parts(result, "content")])
                failed = result.get("status") == "error"
                conversation.answer(id_of(result, "toolUseId"), HistoryResult(place, text, failed))
            elif _BLOCKS.isdisjoint(block) or "type" in block:
                pass_over(conversation, block, "block", block.get("type") or next(iter(block), ""))
            elif role == "assistant":
                conversation.think(_text(block), place)
            else:
                said.append(_text(block))
        if said:
            tell_model(conversation, role, text_of(said))

    def unsealed(self, message: JsonObject) -> JsonObject:
        """Take out the reasoning, whose signature covers all the messages before it."""
        return with_parts(message, "content", lambda block: None if "reasoningContent" in block else block)

    def text_part(self, text: str) -> JsonObject:
        """Make a text block."""
        return {"text": text}

    def emptied(self, message: JsonObject) -> JsonObject:
        """Keep the message, since roles must alternate."""
        note = REASONING_REMOVED if role_of(message) == "assistant" else RESULT_REMOVED
        return {**message, "content": [self.text_part(note)]}


def _text(block: JsonObject) -> str:
    if "reasoningContent" in block:
        return text_of(body_of(body_of(block["reasoningContent"]).get("reasoningText")).get("text"))
    if medium := next((name for name in _MEDIA if name in block), None):
        return f"[{medium}/{body_of(block[medium]).get('format')}]"
    document = body_of(block.get("document"))
    if data := body_of(document.get("source")).get("bytes"):
        kind = document.get("format")
        media_type = f"text/{kind}" if kind in ("txt", "md", "csv", "html") else f"application/{kind}"
        return attachment(media_type, data)
    return text_of(list(block.values()))
