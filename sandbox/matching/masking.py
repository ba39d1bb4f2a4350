"""Applies a mask to JSON values and to whole documents."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from sandbox.matching.matcher import MASK, Matcher
from sandbox.policy import Fact
from sandbox.trajectory import Json

Mask: TypeAlias = Callable[[str], str]
"""Gives a text without its protected values, and any other text unchanged."""


_IDS = {"id", "call_id", "tool_call_id", "tool_use_id", "approval_request_id"}
_PAYLOADS = {"args", "arguments", "input", "metadata"}
_TOOL_FIELDS = ("tool", "tool_name", "toolName")
_BESIDE_A_TOOLS_NAME = {"arguments", "args", "input", "parameters", "input_schema", "inputSchema"}
_PLAIN_NAME = re.compile(r"[A-Za-z]++\d{0,3}(?:[_.-]++[A-Za-z]++\d{0,3})*+")
_SETTING = re.compile(
    r"(?i)(?:\w*(?:tokens|token_?count|index|penalty|budget|_ms)|temperature|top_?[pk]|max_\w+|seed|n|step"
    r"|created(?:_at)?|timestamp|(?:exit|return|status)_?code)"
)
_KEY_NAME = re.compile(
    r"\b(?:(?:[A-Z]{1,12}_){1,6}(?:(?:PASSWORD|PASSWD|PASS|PWD|SECRET|TOKEN|KEY)\b|[A-Z]{1,12}(?==))"
    r"|(?:[a-z]{1,12}_){1,6}(?:password|passwd|pass|pwd|secret|token|key)\b)"
)
_STARTS_AS_JSON = re.compile(r'\s*[\[{"]')
_LITERAL = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|-?\d[\d.eE+-]*')


def mask_json(value: Json, mask: Mask, *, keys: bool = True) -> Json:
    """Copy a JSON value with every string, number and (unless `keys` is false) key masked.

    A card or account number may be stored as a number. If it is masked, it becomes a string.
    """
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, Mapping):
        names = _masked_keys(value, mask) if keys else value
        return {
            new: mask_json(item, mask, keys=keys) for new, item in zip(names, value.values(), strict=True)
        }
    if isinstance(value, Sequence):
        return [mask_json(item, mask, keys=keys) for item in value]
    if value is None or isinstance(value, bool):
        return value
    return value if (masked := mask(str(value))) == str(value) else masked


def mask_arguments(args: Mapping[str, Json], mask: Mask) -> dict[str, Json]:
    """Mask a call's arguments and the keys inside them. Plain names stay, so that the tool takes the call."""
    names = _masked_keys(args, lambda name: name if _PLAIN_NAME.fullmatch(name) else mask(name))
    return {name: mask_json(value, mask) for name, value in zip(names, args.values(), strict=True)}


def mask_but_names(text: str, matcher: Matcher, facts: Iterable[Fact] | None = None) -> str:
    """As `Matcher.mask`, but a password `postgres` leaves the name `POSTGRES_PASSWORD` whole."""
    if not (spans := matcher.spans(text, facts)):
        return text
    inside = {at for start, end in _key_names(text, matcher) for at in range(start, end)}
    parts, done = list[str](), 0
    for start, end in spans:
        if not inside.issuperset(range(start, end)):
            parts += text[done:start], MASK
            done = end
    return "".join([*parts, text[done:]])


def without_names(text: str, matcher: Matcher) -> str:
    """Put `MASK` for the names that `mask_but_names` leaves, so that a search passes over them."""
    for start, end in reversed(list(_key_names(text, matcher))):
        text = text[:start] + MASK + text[end:]
    return text


def _key_names(text: str, matcher: Matcher) -> Iterator[tuple[int, int]]:
    """Find the names of keys and variables in which a value is one word among others."""
    return (name.span() for name in _KEY_NAME.finditer(text) if matcher.mask(name[0]) not in (name[0], MASK))


def _masked_keys(fields: Mapping[str, Json], mask: Mask) -> list[str]:
    """Mask an object's keys, and keep them distinct."""
    names: dict[str, None] = {}
    for name in fields:
        new = mask(name)
        while new != name and (new in fields or new in names):
            new += f" {len(names)}"
        names[new] = None
    return list(names)


def mask_document(value: Json, mask: Mask) -> Json:
    """Copy a JSON document with every key, string and number masked, and keep it valid for a provider.

    Beyond `mask_json`, it sees through JSON inside strings, and keeps call ids distinct. Tool names and
    settings stay: a password `postgres` is no part of `postgres_query`, nor a salary of `max_tokens`.
    """
    return _DocumentMasker(value, mask).value(value)


def without_settings(value: Json) -> Json:
    """Copy a JSON document with null for the tool names and settings, which `mask_document` leaves."""
    tools = set(_tool_names(value))

    def copy(value: Json) -> Json:
        if isinstance(value, Mapping):
            return {
                name: None
                if _is_setting(name, item, tools)
                else item
                if _is_payload(name, item)
                else copy(item)
                for name, item in value.items()
            }
        return [copy(item) for item in value] if isinstance(value, list | tuple) else value

    return copy(value)


def _is_payload(name: str, item: Json) -> bool:
    """Say whether a field holds the user's own data, in which no key has a meaning that we know."""
    return name in _PAYLOADS and isinstance(item, Mapping)


def _tool_names(value: Json, declared: bool = False) -> Iterator[str]:
    """Find the names of the tools that a document calls or declares."""
    if isinstance(value, Mapping):
        is_tool = declared or not _BESIDE_A_TOOLS_NAME.isdisjoint(value)
        for name, item in value.items():
            if isinstance(item, str):
                if name in _TOOL_FIELDS or (is_tool and name == "name"):
                    yield item
            elif not _is_payload(name, item):
                yield from _tool_names(item, name in ("tools", "function", "functionDeclarations"))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tool_names(item, declared)


def _names_a_tool(name: str, item: Json, tools: set[str]) -> bool:
    return isinstance(item, str) and (name == "name" or name in _TOOL_FIELDS) and item in tools


def _is_setting(name: str, item: Json, tools: set[str]) -> bool:
    """Say whether a field can hold a protected value only by chance. A random name may be one."""
    if isinstance(item, int | float):
        return _SETTING.fullmatch(name) is not None
    return _names_a_tool(name, item, tools) and _PLAIN_NAME.fullmatch(str(item)) is not None


class _DocumentMasker:
    def __init__(self, document: Json, mask: Mask) -> None:
        self._mask = mask
        self._tools = set(_tool_names(document))
        self._new_ids: dict[str, str] = {}

    def value(self, value: Json, in_payload: bool = False) -> Json:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, Mapping):
            items = [self._field(name, item, in_payload) for name, item in value.items()]
            return dict(zip(_masked_keys(value, self._mask), items, strict=True))
        if isinstance(value, Sequence):
            return [self.value(item, in_payload) for item in value]
        return mask_json(value, self._mask)

    def _field(self, name: str, item: Json, in_payload: bool) -> Json:
        if not in_payload and _is_setting(name, item, self._tools):
            return item
        new = self.value(item, in_payload or _is_payload(name, item))
        if isinstance(item, str) and isinstance(new, str) and new != item and not in_payload:
            return self._still_valid(name, item, new)
        return new

    def _still_valid(self, name: str, old: str, new: str) -> str:
        if name in _IDS or _names_a_tool(name, old, self._tools):
            # Providers allow few characters in an id or a name, and two must not become one.
            return self._new_ids.setdefault(old, f"redacted_{len(self._new_ids) + 1}")
        if name == "arguments" and _is_json(old) and not _is_json(new):
            return json.dumps({name: new}, ensure_ascii=False)
        return new

    def _text(self, text: str) -> str:
        """JSON inside a string is masked literal by literal, to see through escapes and keep its layout."""
        if _is_json(text):
            text = _LITERAL.sub(self._literal, text)
        return self._mask(text)

    def _literal(self, found: re.Match[str]) -> str:
        literal = found[0]
        text = json.loads(literal) if literal.startswith('"') else literal
        hidden = self._text(text)
        return literal if hidden == text else json.dumps(hidden, ensure_ascii=literal.isascii())


def _is_json(text: str) -> bool:
    if not _STARTS_AS_JSON.match(text):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True
