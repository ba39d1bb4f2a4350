"""The text of a message or a result, and the arguments of a call, in whichever shape they were stored."""

import base64
import json
import re
from collections.abc import Iterator, Mapping

from sandbox.traces.history.dialect import Fields, type_of
from sandbox.trajectory import Json

_MAX_DEPTH = 64
"""Arguments nested deeper stay text, which is searched all the same."""
_TEXT_FIELDS = ("text", "thinking", "refusal")
_NOT_FOR_READING = {"type", "cache_control", "encrypted_content", "encrypted_stdout", "signature"}
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)[^,\s]{0,100};base64,([\w+/=-]*)")
_TEXTUAL = re.compile(r"text/|.*(json|xml|yaml|csv)")


def text_of(content: object) -> str:
    """A string, or its parts one to a line. Attached text is decoded, and other media are only named."""
    if isinstance(content, dict) and "type" not in content:
        return json.dumps(content, ensure_ascii=False)
    return "\n".join(filter(None, _texts(content)))


def arguments_of(stored: Json) -> dict[str, Json]:
    """What is not a JSON object is kept whole, under `arguments`."""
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
    """Arguments with the MCP server that received them, under a name that hides none of them."""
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


def _part_texts(part: Fields) -> Iterator[str]:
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
    """Parsers differ on which of two equal keys wins, so either value may have been used."""
    values: dict[str, list[Json]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {
        name: found[0] if found.count(found[0]) == len(found) else found for name, found in values.items()
    }


def _too_deep(value: object, room: int = _MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not room or any(_too_deep(item, room - 1) for item in items)
