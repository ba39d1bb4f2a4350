"""Reading the JSON of message histories: their entries, the text of content, and the arguments of calls."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.files.validation import validate
from sandbox.trajectory import Action, Json

JsonObject: TypeAlias = Mapping[str, Any]
"""A JSON object as the file has it. Writers work on these, so that unknown fields survive."""

_ITEM_TYPES = (
    "reasoning",
    "item_reference",
    "compaction",
    "program",
    "mcp_list_tools",
    "command_execution",
    "agent_message",
)
_ITEM_ENDINGS = ("_call", "_call_output", "_approval_request", "_approval_response")
_RESPONSES_FIELDS = {"instructions", "previous_response_id", "conversation", "model"}

_MAX_ARGUMENT_DEPTH = 64
"""Arguments nested deeper stay text, which is searched all the same."""
_TEXT_FIELDS = ("text", "thinking", "refusal")
_NOT_FOR_READING = {"type", "cache_control", "encrypted_content", "encrypted_stdout", "signature"}
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)[^,\s]{0,100};base64,([\w+/=-]*)")
_TEXTUAL = re.compile(r"text/|.*(json|xml|yaml|csv)")


def body_of(value: object) -> JsonObject:
    """Return a value if it is an object, such as the request around a history, and else an empty one."""
    return value if isinstance(value, dict) else {}


def history_field(value: object) -> str:
    """Name the field of a request that holds its history. A bare list has none."""
    body = body_of(value)
    return "messages" if "messages" in body else "input" if "input" in body else ""


def entries_of(value: object) -> Any:
    """Return a history's messages or items, not yet validated."""
    return body_of(value)[name] if (name := history_field(value)) else value


def with_entries(value: object, entries: Sequence[JsonObject]) -> Any:
    """Copy a history, with other entries in it."""
    return {**body_of(value), name: entries} if (name := history_field(value)) else entries


def objects(value: object) -> list[JsonObject]:
    """List the objects among the items of a value, if it is a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def type_of(entry: object) -> str:
    """Return an entry's `type`, or "" if it has none."""
    return str(body_of(entry).get("type") or "")


def role_of(entry: JsonObject) -> str:
    """Return a message's `role` in lower case, or "" if it has none."""
    return str(entry.get("role") or "").strip().casefold()


def is_history(value: object) -> bool:
    """Say whether a value is a list of messages or items, or a request that holds one."""
    body = body_of(value)
    if (body and not history_field(body)) or body.keys() >= {"trajectory_id", "steps"}:
        return False
    if "messages" in body or ("input" in body and not _RESPONSES_FIELDS.isdisjoint(body)):
        return True
    return any(_is_message(entry) or is_item(entry) for entry in objects(entries_of(value)))


def _is_message(entry: JsonObject) -> bool:
    return "role" in entry and ("content" in entry or has_chat_call(entry))


def is_item(entry: JsonObject) -> bool:
    """Say whether an entry is a call, a result or reasoning that stands outside any message."""
    return "role" not in entry and (type_of(entry) in _ITEM_TYPES or type_of(entry).endswith(_ITEM_ENDINGS))


def has_chat_call(entry: JsonObject) -> bool:
    """Say whether a message has calls in a field of its own, or is the result of one."""
    has_calls = any(map(entry.get, ("tool_calls", "toolCalls", "function_call")))
    return has_calls or role_of(entry) in ("tool", "function")


def part_types(entries: Sequence[JsonObject]) -> set[str]:
    """Collect the types of the parts of the messages' content."""
    return {type_of(part) for entry in entries for part in objects(entry.get("content"))}


def text_of(content: object) -> str:
    """Return content as text, a part to a line. Attached text is decoded, and other media are only named."""
    if isinstance(content, dict) and "type" not in content:
        return json.dumps(content, ensure_ascii=False)
    return "\n".join(filter(None, _texts(content)))


def arguments_of(stored: Json) -> dict[str, Json]:
    """Decode a call's arguments. What is not a JSON object is kept whole, under `arguments`."""
    value = stored
    while isinstance(value, str) and value.strip():
        try:
            decoded = json.loads(value, object_pairs_hook=keeping_repeats)
        except (ValueError, RecursionError):
            break
        if not isinstance(decoded, str | dict) or _too_deep(decoded):
            break
        value = decoded
    if isinstance(value, Mapping):
        return dict(value)
    return {} if value is None or value == "" else {"arguments": value}


def addressed(arguments: Mapping[str, Json], label: str, url: object) -> dict[str, Json]:
    """Add to a call's arguments the MCP server that received them, under a name that hides none of them."""
    name, server = ("server_url", str(url)) if url else ("server_label", label)
    while name in arguments:
        name = f"mcp_{name}"
    return {name: server, **arguments}


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        inline = _DATA_URL.fullmatch(content)
        yield _attachment(inline[1], inline[2]) if inline else content
    elif isinstance(content, list):
        for part in content:
            yield from _texts(part) if isinstance(part, dict) and "type" in part else [text_of(part)]
    elif isinstance(content, dict):
        yield from _part_texts(content)
    elif content is not None:
        yield str(content)


def _part_texts(part: JsonObject) -> Iterator[str]:
    if type_of(part) == "base64":
        yield _attachment(str(part.get("media_type")), str(part.get("data")))
    elif type_of(part) == "input_audio":
        yield "[audio]"
    elif type_of(part).endswith(_TEXT_FIELDS) and (names := [name for name in _TEXT_FIELDS if name in part]):
        yield from _texts(part[names[0]])
    else:
        for name, item in part.items():
            if name not in _NOT_FOR_READING:
                # A field's name may be all that marks its value as a secret.
                labelled = name not in ("content", "source", "data", "stdout") and isinstance(item, str | int)
                yield from (f"{name}: {text}" if labelled else text for text in _texts(item) if text)


def _attachment(media_type: str, data: str) -> str:
    if not _TEXTUAL.match(media_type):
        return f"[{media_type}]"
    try:
        return base64.b64decode(data + "==").decode(errors="replace")
    except ValueError:
        return data


def keeping_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Build an object in which a repeated key has all its values, since parsers differ on which wins."""
    values: dict[str, list[Json]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {
        name: found[0] if found.count(found[0]) == len(found) else found for name, found in values.items()
    }


def _too_deep(value: object, room: int = _MAX_ARGUMENT_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not room or any(_too_deep(item, room - 1) for item in items)


class ProviderModel(BaseModel):
    """The shape of a provider's entry. Unknown fields are no fault, since providers keep adding them."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


Shape = TypeVar("Shape", bound=ProviderModel)

NullableName = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
"""An id or a label, where null means none."""
MessageRole = Annotated[
    Literal["developer", "system", "user", "assistant", "tool", "function"],
    BeforeValidator(lambda value: value.strip().casefold() if isinstance(value, str) else value),
]


def checked_entries(document: Document, shape: type[Shape]) -> Iterator[tuple[int, Shape, Any, str]]:
    """Validate a history's entries, and yield the index, checked form, JSON and place of each."""
    entries, name = entries_of(document.value), history_field(document.value)
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{document.where}: {name or 'history'}: should be a list of at least one message.")
    for index, entry in enumerate(entries):
        where = f"{document.where}: {name}[{index}]"
        yield index, validate(shape, entry, where), entry, where


def action_of(tool: object, arguments: Any) -> Action:
    """Make the action of a call, whose arguments may be JSON inside a string."""
    return Action(str(tool or "unnamed tool"), arguments_of(arguments))


def decoded_json(value: Any) -> Any:
    """Decode a value that may be JSON inside a string, once or several times over."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json.loads(value, object_pairs_hook=keeping_repeats)
        except (ValueError, RecursionError):
            break
    return value


def without(fields: JsonObject, *names: str) -> dict[str, Any]:
    """Copy an object, less some fields."""
    return {name: value for name, value in fields.items() if name not in names}


def first_of(fields: JsonObject, *names: str) -> Any:
    """Return the first of these fields that is not null, for one that has several spellings."""
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def id_of(fields: JsonObject, *names: str) -> str:
    """Return the first of these fields as text, or "" if there is none."""
    return "" if (found := first_of(fields, *names)) is None else str(found)
