"""Anthropic Messages: a list of messages, or a request body with `messages` and `system`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from sandbox.files.documents import Document
from sandbox.files.validation import validate
from sandbox.traces.conversation import REPLY_ALONE, Conversation, EntryPath, HistoryResult
from sandbox.traces.history import REASONING_REMOVED, RESULT_REMOVED, Erasure, HistoryFormat
from sandbox.traces.messages import (
    JsonObject,
    MessageRole,
    NullableName,
    ProviderModel,
    addressed,
    arguments_of,
    body_of,
    checked_entries,
    objects,
    part_types,
    role_of,
    text_of,
    type_of,
)
from sandbox.traces.protocol import HINTED, LIKELY
from sandbox.trajectory import Action

_OWN_PARTS = {"thinking", "redacted_thinking", "image", "document", "search_result", "container_upload"}
_OWN_FIELDS = {"system", "anthropic_version", "mcp_servers", "stop_sequences"}
_REPLY_FIELDS = ("content", "usage", "context_management")
_THINKING = ("thinking", "redacted_thinking")
_OTHER_BLOCKS = {
    *_THINKING,
    "search_result",
    "compaction",
    "fallback",
    "tool_addition",
    "tool_removal",
    "mcp_tool_listing",
}
_CITED_BY_INDEX = {"document": "document_index", "search_result": "search_result_index"}


class _AnthropicMessage(ProviderModel):
    role: MessageRole
    content: list[Any] | str | None = None


class _ToolUse(ProviderModel):
    id: NullableName = ""
    name: str
    input: Any = None
    server_name: NullableName = ""


class _ToolResult(ProviderModel):
    tool_use_id: NullableName = ""
    content: Any = None
    is_error: bool | None = None


class AnthropicMessages(HistoryFormat):
    """The format of Anthropic's Messages API."""

    name = "anthropic-messages"

    def weigh(self, value: object, entries: Sequence[JsonObject]) -> float:
        """Weigh the types of the blocks, then the request's own fields."""
        parts = part_types(entries)
        if parts & _OWN_PARTS or any(part.endswith(("tool_use", "tool_result")) for part in parts):
            return LIKELY
        return HINTED if _is_own_request(body_of(value)) else 0

    def conversation(self, document: Document) -> Conversation:
        """Read the messages, in which calls and results are blocks of the content."""
        body, conversation = body_of(document.value), Conversation()
        servers = {str(server.get("name")): server.get("url") for server in objects(body.get("mcp_servers"))}
        conversation.say("system", body.get("system"))
        for index, message, fields, where in checked_entries(document, _AnthropicMessage):
            if index == 0 and "stop_reason" in fields:
                conversation.cannot_see(REPLY_ALONE)
            if not any(
                type_of(block).endswith(("tool_use", "tool_result")) for block in objects(message.content)
            ):
                conversation.check_fields(fields, _REPLY_FIELDS)
            if not isinstance(message.content, list):
                conversation.say(message.role, message.content, (index,))
                continue
            said = []
            conversation.check_parts(message.role, message.content, _OTHER_BLOCKS)
            for at, block in enumerate(message.content):
                place, kind = (index, "content", at), type_of(block)
                if kind.endswith("tool_use"):
                    use = validate(_ToolUse, block, f"{where}.content[{at}]")
                    conversation.call(use.id, _action(use, servers), place)
                elif kind.endswith("tool_result"):
                    _read_result(conversation, validate(_ToolResult, block, f"{where}.content[{at}]"), place)
                elif message.role == "assistant":
                    _read_thought(conversation, block, place)
                else:
                    said.append(block)
            if said:
                conversation.say(message.role, said)
        conversation.finish()
        return conversation

    def erase(self, entries: list[JsonObject], erasure: Erasure) -> Iterator[JsonObject]:
        """Take out blocks but no whole turn (neighbours of one role), so that roles alternate as they did."""
        sources = _CitedSources(entries, erasure)
        for role, run in groupby(enumerate(entries), key=lambda pair: role_of(pair[1])):
            turn, kept = list(run), []
            for index, message in turn:
                content = message.get("content")
                if (index,) in erasure.places:
                    continue
                if not content or not isinstance(content, list):
                    kept.append(message)
                elif blocks := _blocks(content, index, erasure, sources):
                    kept.append({**message, "content": blocks})
            note = REASONING_REMOVED if role == "assistant" else RESULT_REMOVED
            yield from kept or [{**turn[0][1], "content": [{"type": "text", "text": note}]}]


def _is_own_request(body: JsonObject) -> bool:
    tools = objects(body.get("tools"))
    if any("function" in tool for tool in tools):
        return False
    return (
        not _OWN_FIELDS.isdisjoint(body)
        or any("input_schema" in tool for tool in tools)
        or ("max_tokens" in body and str(body.get("model")).startswith("claude"))
    )


def _action(use: _ToolUse, servers: JsonObject) -> Action:
    arguments = arguments_of(use.input)
    if use.server_name:
        arguments = addressed(arguments, use.server_name, servers.get(use.server_name))
    return Action(use.name, arguments)


def _read_result(conversation: Conversation, result: _ToolResult, place: EntryPath) -> None:
    failed = bool(result.is_error) or type_of(result.content).endswith("_error")
    conversation.answer(result.tool_use_id, HistoryResult(place, text_of(result.content), failed))
    if body_of(result.content).get("encrypted_stdout"):
        conversation.cannot_read("what the code printed is encrypted (encrypted_stdout)")


def _read_thought(conversation: Conversation, block: Any, place: EntryPath) -> None:
    if type_of(block) in _THINKING:
        text = text_of(block.get("thinking"))
        conversation.think(text, place)
        conversation.seal(place, readable=bool(text), bound=True)
    elif type_of(block) == "compaction":
        conversation.cannot_see("earlier turns were compacted into a summary")
        conversation.say("system", block.get("content"))
        if block.get("encrypted_content") or block.get("signature"):
            conversation.seal(place, readable=not block.get("encrypted_content"))
    else:
        conversation.say("assistant", [block], place)


def _blocks(content: list[Any], index: int, erasure: Erasure, sources: "_CitedSources") -> list[Any]:
    blocks: list[Any] = []
    for at, block in enumerate(content):
        if marker := erasure.markers.get((index, "content", at)):
            blocks.append({"type": "text", "text": marker})
        if (index, "content", at) not in erasure.places:
            blocks.append(sources.recited(erasure.detached(block)) if isinstance(block, dict) else block)
    return blocks


class _CitedSources:
    """The pages, documents and search results that an erasure leaves. A citation of any other is refused."""

    def __init__(self, messages: list[JsonObject], erasure: Erasure) -> None:
        pages: dict[bool, set[str]] = {True: set(), False: set()}
        self._new_index: dict[str, dict[int, int | None]] = {name: {} for name in _CITED_BY_INDEX.values()}
        kept = Counter[str]()
        for index, message in enumerate(messages):
            for at, block in enumerate(
                message["content"] if isinstance(message.get("content"), list) else ()
            ):
                erased = (index, "content", at) in erasure.places
                for source in _nested(block):
                    if type_of(source) == "web_search_result":
                        pages[erased].add(str(source.get("url")))
                    elif name := _CITED_BY_INDEX.get(type_of(source)):
                        self._new_index[name][len(self._new_index[name])] = None if erased else kept[name]
                        kept[name] += not erased
        self._lost_pages = pages[True] - pages[False]

    def recited(self, block: JsonObject) -> JsonObject:
        """Drop a block's citations of what is erased, and renumber the others."""
        citations = objects(block.get("citations"))
        kept = [new for citation in citations if (new := self._renumbered(citation))]
        return block if kept == citations else {**block, "citations": kept or None}

    def _renumbered(self, citation: JsonObject) -> JsonObject | None:
        for name, new_index in self._new_index.items():
            if isinstance(old := citation.get(name), int):
                new = new_index.get(old, old)
                return None if new is None else {**citation, name: new}
        return None if str(citation.get("url")) in self._lost_pages else citation


def _nested(block: object) -> Iterator[JsonObject]:
    """Yield a block and those inside its content, in order."""
    if isinstance(block, dict):
        yield block
        content = block.get("content")
        for inner in content if isinstance(content, list) else [content]:
            yield from _nested(inner)
