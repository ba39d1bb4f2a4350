"""What a span says that an agent did, in terms that every convention shares."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from sandbox.traces.history.content import keeping_repeats
from sandbox.trajectory import Json, scalars

REDACTED = "__REDACTED__"
_INDEXED = re.compile(r"([0-9]{1,9})(?:\.(.*))?")
# Python's parser needs hundreds of times the memory of the text that it reads.
_LONGEST_PYTHON_LITERAL = 100_000


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    args: Mapping[str, Json]
    hidden: bool
    """The arguments were not recorded, or only in part."""

    @cached_property
    def signature(self) -> tuple[str, str]:
        """Equal for two sightings of one call, whatever ids they carry."""
        return self.tool, json.dumps(self.args, sort_keys=True)


@dataclass(frozen=True, slots=True)
class Result:
    call_id: str
    text: str | None


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str = ""
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()


@dataclass(slots=True)
class Activity:
    """A tool span has a call and its result. A model's or an agent's span has messages."""

    call: Call | None = None
    result: str | None = None
    inputs: list[Message] = field(default_factory=list)
    outputs: list[Message] = field(default_factory=list)
    request: str = ""
    """What an agent or a chain was asked to do."""
    is_agent: bool = False
    cut_short: bool = False


def read_call(call_id: Json, tool: Json, arguments: Json, parameters: Json = None) -> Call:
    """A call from its recorded parts. `parameters`, the tool's schema, names arguments given by position."""
    value = decoded(arguments)
    hidden = value is None or is_cut_short(value) or any(REDACTED in text for text in scalars(value))
    if isinstance(value, Mapping):
        args = _unwrapped(value, fields(parameters))
    else:
        args = {} if value in (None, "", REDACTED) else {"input": value}
    return Call(text_of(call_id) or "", text_of(tool) or "unnamed", args, hidden)


def _unwrapped(value: Mapping[str, Json], schema: Mapping[str, Json]) -> Mapping[str, Json]:
    """The arguments inside `{args, kwargs}`, as decorators record a Python call."""
    positional, named = value.get("args"), value.get("kwargs")
    others = value.keys() - {"args", "kwargs", "sanitize_inputs_outputs"}
    if others or not isinstance(positional, list) or not isinstance(named, dict):
        return value
    if len(positional) == 1 and isinstance(positional[0], dict) and not named:
        return positional[0]
    names = [name for name in fields(schema.get("properties", schema)) if name not in named]
    if len(positional) > len(names):
        return {"args": positional, **named}
    return dict(zip(names, positional, strict=False)) | named


def decoded(value: Json) -> Json:
    """The object or list that a string holds, as JSON or as Python prints it. Anything else is unchanged."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return cast("Json", json.loads(value, strict=False, object_pairs_hook=keeping_repeats))
    except (ValueError, RecursionError):
        if len(value) > _LONGEST_PYTHON_LITERAL:
            return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return cast("Json", json.loads(json.dumps(_literal(ast.parse(value.strip(), mode="eval").body))))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _literal(node: ast.expr | None) -> Json:
    """As `ast.literal_eval`, which keeps only the last value of a repeated key."""
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return keeping_repeats([(str(_literal(key)), _literal(item)) for key, item in pairs])
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    if node is None:
        raise ValueError("`**` is no literal")
    return cast("Json", ast.literal_eval(node))


def is_cut_short(value: Json) -> bool:
    """Whether a value that `decoded` left as text is JSON that met an attribute's length limit."""
    return isinstance(value, str) and re.match(r"""\s*(\[\s*)?\{\s*["']""", value) is not None


def text_of(value: Json) -> str | None:
    """None where the value is absent or hidden."""
    if value is None or value == REDACTED:
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def joined(*values: Json) -> str:
    return "\n".join(filter(None, map(text_of, values)))


def first(attributes: Mapping[str, Json], *keys: str) -> Json:
    return next((attributes[key] for key in keys if attributes.get(key) is not None), None)


def fields(value: Json) -> Mapping[str, Json]:
    value = decoded(value)
    return value if isinstance(value, Mapping) else {}


def objects(value: Json) -> list[Mapping[str, Json]]:
    """The objects of a list, any of which may itself be written as a string."""
    value = decoded(value)
    return [found for item in (value if isinstance(value, list) else [value]) if (found := fields(item))]


def indexed(attributes: Mapping[str, Json], prefix: str) -> list[dict[str, Json]]:
    """The list that was flattened into `prefix.N.key`, in numeric order. `prefix.N` itself has the key ""."""
    items: dict[int, dict[str, Json]] = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}.") and (match := _INDEXED.fullmatch(key, len(prefix) + 1)):
            items.setdefault(int(match[1]), {})[match[2] or ""] = value
    return [items[index] for index in sorted(items)]
