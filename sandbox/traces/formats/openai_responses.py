"""OpenAI Responses: a list of items, or a request body with `input` and `instructions`."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from sandbox.files.documents import Document
from sandbox.files.validation import validate
from sandbox.traces.conversation import Conversation, EntryPath, HistoryCall, HistoryResult
from sandbox.traces.history import Erasure, HistoryFormat
from sandbox.traces.messages import (
    JsonObject,
    MessageRole,
    NullableName,
    ProviderModel,
    addressed,
    arguments_of,
    body_of,
    checked_entries,
    entries_of,
    history_field,
    is_item,
    objects,
    part_types,
    role_of,
    text_of,
    type_of,
    with_entries,
)
from sandbox.traces.protocol import CERTAIN, HINTED, LIKELY, Edit
from sandbox.trajectory import Action, Json

COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
"""The items that hold an encrypted summary of earlier turns."""

_OWN_PARTS = {"input_text", "output_text", "input_image", "input_file"}
_NAMED_CALLS = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request")
_HOSTED_CALLS = (
    "mcp_call",
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
)
_ID_IS_OPTIONAL = ("function_call", "custom_tool_call", "shell_call", "apply_patch_call", "tool_search_call")
_BOOKKEEPING = {"type", "id", "call_id", "status", "caller", "container_id", "fingerprint", "execution"}
_BOOKKEEPING |= {"turn_id", "agent", "duration_ms", "exit_code"}
_LISTS_TOOLS = ("additional_tools", "mcp_list_tools")
_CALLS_BY_OTHER_NAMES = ("program", "mcp_approval_request", "command_execution")
_OUTPUTS = ("output", "outputs", "result", "results", "tools", "error")


class _ResponseItem(ProviderModel):
    type: NullableName = ""
    id: NullableName = ""
    call_id: NullableName = ""
    approval_request_id: NullableName = ""


class _MessageItem(ProviderModel):
    role: MessageRole
    content: Any = None


class _NamedCall(ProviderModel):
    name: str
    arguments: Any = None
    input: Any = None
    server_label: NullableName = ""
    namespace: NullableName = ""


class OpenAIResponses(HistoryFormat):
    """The format of OpenAI's Responses API."""

    name = "openai-responses"

    def weigh(self, value: object, entries: Sequence[JsonObject]) -> float:
        """Weigh items that are no messages, then parts and the field `input`, then typed messages."""
        if any(map(is_item, entries)):
            return CERTAIN
        has_other_items = any(type_of(entry) and "role" not in entry for entry in entries)
        if has_other_items or part_types(entries) & _OWN_PARTS or history_field(value) == "input":
            return LIKELY
        is_typed = isinstance(value, list) and any(type_of(entry) == "message" for entry in entries)
        return HINTED if is_typed else 0

    def conversation(self, document: Document) -> Conversation:
        """Read the items, in which each call and each result stands alone."""
        return _ItemReader(document).conversation

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit a history, and leave it in the order that it had."""
        if not _is_newest_first(entries_of(value)):
            return super().rewrite(value, edit)
        edited = super().rewrite(with_entries(value, entries_of(value)[::-1]), edit)
        return cast("Json", with_entries(edited, entries_of(edited)[::-1]))

    def stranded(self, conversation: Conversation, entries: list[JsonObject], erasure: Erasure) -> set[int]:
        """Find the calls that need erased reasoning, and that cannot shed the `id` which ties them to it."""
        loose = _after_erased_reasoning(entries, _erased_items(entries, erasure))
        return {
            call.number
            for call in conversation.calls
            if (index := int(call.places[0][0])) in loose and _unlinked(entries[index]).get("id")
        }

    def erase(self, entries: list[JsonObject], erasure: Erasure) -> Iterator[JsonObject]:
        """Take out items, and with them the reasoning that is tied to them."""
        gone = _erased_items(entries, erasure)
        markers = {place[0]: text for place, text in erasure.markers.items()}
        for index in reversed(range(len(entries) - 1)):
            # Not even a marker may come between reasoning and the item that followed it.
            if type_of(entries[index]) == "reasoning" and index + 1 in markers:
                markers[index] = markers.pop(index + 1)
        loose = _after_erased_reasoning(entries, gone)
        for index, item in enumerate(entries):
            if marker := markers.get(index):
                yield {"role": "assistant", "content": marker}
            if index not in gone:
                yield erasure.detached(_unlinked(item) if index in loose else item)


def _erased_items(entries: list[JsonObject], erasure: Erasure) -> set[int]:
    """Find the items that go. Reasoning needs the very item that followed it."""
    gone = {int(place[0]) for place in erasure.places}
    for index in reversed(range(len(entries) - 1)):
        if type_of(entries[index]) == "reasoning" and index + 1 in gone:
            gone.add(index)
    return gone


def _after_erased_reasoning(entries: list[JsonObject], gone: set[int]) -> set[int]:
    """Find the items of each reply that came after reasoning which is erased."""
    found, reasoning_gone = set(), False
    for index, item in enumerate(entries):
        if type_of(item) == "reasoning":
            reasoning_gone = index in gone
        elif type_of(item).endswith("_output") or role_of(item) not in ("", "assistant"):
            reasoning_gone = False
        elif reasoning_gone:
            found.add(index)
    return found


def _is_newest_first(entries: object) -> bool:
    """Say whether results come before their calls, as they do where the API lists a conversation's items."""
    first: dict[str, bool] = {}
    paired = []
    for item in objects(entries):
        if call_id := item.get("call_id"):
            is_output = type_of(item).endswith("_output")
            if first.setdefault(str(call_id), is_output) != is_output:
                paired.append(not is_output)
    return bool(paired) and all(paired)


class _ItemReader:
    def __init__(self, document: Document) -> None:
        body = body_of(document.value)
        self.conversation = conversation = Conversation()
        listed = (item for item in objects(entries_of(document.value)) if type_of(item) == "additional_tools")
        self._servers = {
            str(tool.get("server_label")): tool.get("server_url")
            for holder in (body, *listed)
            for tool in objects(holder.get("tools"))
        }
        self._approvals: dict[str, HistoryCall] = {}
        for name in ("previous_response_id", "conversation"):
            if body.get(name):
                conversation.cannot_see(f"earlier turns are kept on the server ({name})")
        if prompt := body_of(body.get("prompt")):
            conversation.cannot_see("the prompt is kept on the server (prompt)")
            conversation.say("system", prompt.get("variables"))
        conversation.say("system", body.get("instructions"))
        if isinstance(text := entries_of(document.value), str):
            conversation.say("user", text)
        else:
            items = list(checked_entries(document, _ResponseItem))
            for index, item, fields, where in reversed(items) if _is_newest_first(text) else items:
                self._read(item, fields, (index,), where)
        conversation.finish()

    def _read(self, item: _ResponseItem, fields: JsonObject, place: EntryPath, where: str) -> None:
        conversation, kind = self.conversation, item.type
        if kind == "item_reference" or (not kind and item.id and "role" not in fields):
            conversation.cannot_see("some items are kept on the server (item_reference)")
        elif kind in ("", "message"):
            message = validate(_MessageItem, fields, where)
            conversation.check_parts(message.role, message.content)
            conversation.check_fields(fields, ("content",))
            conversation.say(message.role, message.content, place)
        elif kind == "agent_message":
            self._agent_message(fields, place)
        elif kind == "reasoning":
            conversation.think(text_of([fields.get("summary"), fields.get("content")]), place)
            # With neither content nor ciphertext, the id alone brings the reasoning back from the server.
            conversation.seal(
                place, readable=bool(fields.get("content")) and not fields.get("encrypted_content")
            )
        elif kind in COMPACTIONS:
            conversation.cannot_see("earlier turns were compacted and encrypted")
            conversation.seal(place, readable=False)
        elif request := self._approvals.get(item.approval_request_id):
            self._follow_up(request, fields, place)
        elif kind.endswith("_output") and (item.call_id or kind.endswith("_call_output")):
            conversation.answer(item.call_id or item.id, _result(fields, place))
        elif kind.endswith("_call") or kind in _CALLS_BY_OTHER_NAMES:
            self._call(item, fields, place, where)
        elif kind not in _LISTS_TOOLS:
            conversation.not_understood(fields, "an item")
            conversation.hear(text_of(fields))

    def _agent_message(self, fields: JsonObject, place: EntryPath) -> None:
        """Read a message between agents. One to a sub-agent leaves what this history shows."""
        if "encrypted_content" in part_types([fields]):
            self.conversation.cannot_read("a message between agents is encrypted (agent_message)")
            self.conversation.seal(place, readable=False)
        if not str(fields.get("author")).startswith(f"{fields.get('recipient')}/"):
            self.conversation.not_understood(fields, "an item")
        self.conversation.hear(text_of(fields.get("content")))

    def _call(self, item: _ResponseItem, fields: JsonObject, place: EntryPath, where: str) -> None:
        call = self.conversation.call(item.call_id or item.id, self._action(fields, where), place)
        if item.type == "mcp_approval_request" and item.id:
            self._approvals[item.id] = call
        elif item.type in _HOSTED_CALLS or not fields.keys().isdisjoint(_OUTPUTS):
            self.conversation.settle(call, _result(fields, place))

    def _follow_up(self, request: HistoryCall, fields: JsonObject, place: EntryPath) -> None:
        """Join an answer to a request for approval, or the call that it allowed, to the request's step."""
        if type_of(fields) == "mcp_call":
            self.conversation.settle(request, _result(fields, place))
        elif fields.get("approve"):
            request.places.append(place)
        else:
            self.conversation.settle(
                request, HistoryResult(place, text_of(fields.get("reason")), failed=True)
            )

    def _action(self, fields: JsonObject, where: str) -> Action:
        kind = type_of(fields)
        if kind == "command_execution":
            return Action("shell", _built_in_arguments(fields))
        if kind not in _NAMED_CALLS:
            return Action(kind.removesuffix("_call"), _built_in_arguments(fields))
        call = validate(_NamedCall, fields, where)
        arguments = {"input": call.input} if kind == "custom_tool_call" else arguments_of(call.arguments)
        if call.server_label:
            arguments = addressed(arguments, call.server_label, self._servers.get(call.server_label))
        if call.namespace.startswith("mcp__"):
            return Action(f"{call.namespace.removesuffix('__')}__{call.name.lstrip('_')}", arguments)
        if call.namespace not in ("", "functions"):
            arguments = {"namespace": call.namespace} | arguments
        return Action(call.name, arguments)


def _built_in_arguments(item: JsonObject) -> dict[str, Json]:
    arguments: dict[str, Json] = {}
    for name, value in item.items():
        if name in ("action", "operation", "arguments") and isinstance(value, dict):
            arguments |= {key: part for key, part in value.items() if key != "sources"}
        elif name not in _BOOKKEEPING and name not in _OUTPUTS and value not in (None, []):
            arguments[name] = value
    return arguments


def _result(item: JsonObject, place: EntryPath) -> HistoryResult:
    outputs = [item.get(name) for name in _OUTPUTS] + [body_of(item.get("action")).get("sources")]
    shown = [output for output in outputs if output is not None]
    if shown and type_of(item) == "image_generation_call":
        shown = ["[image]"]
    failed = item.get("status") == "failed" or bool(item.get("error"))
    return HistoryResult(place, text_of(shown) if shown else None, failed, str(item.get("name") or ""))


def _unlinked(item: JsonObject) -> JsonObject:
    """Drop the `id` that ties an item to erased reasoning, which the API would refuse."""
    without_id = {name: value for name, value in item.items() if name != "id"}
    if role_of(item) == "assistant" and "id" in item:
        return {**without_id, "content": text_of(item.get("content"))}
    return without_id if type_of(item) in _ID_IS_OPTIONAL and item.get("call_id") else item
