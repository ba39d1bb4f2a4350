"""What a span says that an agent did, and the reading of attributes that all conventions share."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from sandbox.traces.messages import keeping_repeats
from sandbox.trajectory import Json, UnreadPart, scalars

_HIDDEN_BY_TRACER = "__REDACTED__"
_INDEXED = re.compile(r"([0-9]{1,9})(?:\.(.*))?")
# Python's parser needs hundreds of times the memory of the text that it reads.
_LONGEST_PYTHON_LITERAL = 100_000


@dataclass(frozen=True, slots=True)
class Span:
    """One stretch of an agent's work, in the same terms whichever tracer wrote it."""

    trace: str
    id: str
    parent: str
    name: str
    start: int
    """On any clock that the whole trace shares, or 0 where the file has no time."""
    end: int
    attributes: Mapping[str, Json] = field(default_factory=dict)
    error: str | None = None
    """What went wrong, perhaps in no words; None if nothing did."""
    dropped_attributes: int = 0
    events: Sequence[tuple[str, Mapping[str, Json]]] = ()
    """The name and the attributes of each."""


@dataclass(frozen=True)
class SpanCall:
    """A tool call, as one span shows it."""

    id: str
    tool: str
    args: Mapping[str, Json]
    hidden: bool
    """The arguments were not recorded, or only in part."""

    @cached_property
    def signature(self) -> tuple[str, str]:
        """The tool and the arguments, which are equal wherever one call is shown, whatever its ids."""
        return self.tool, json.dumps(self.args, sort_keys=True)


@dataclass(frozen=True, slots=True)
class SpanResult:
    """A tool's result, as a message in a span shows it."""

    call_id: str
    text: str | None
    failed: bool = False


@dataclass(frozen=True, slots=True)
class SpanMessage:
    """One message that a model was given or wrote."""

    role: str
    text: str = ""
    calls: tuple[SpanCall, ...] = ()
    results: tuple[SpanResult, ...] = ()
    unknown: tuple[Mapping[str, Json], ...] = ()
    """Its parts of a type that is not understood."""


@dataclass(slots=True)
class SpanActivity:
    """What one span shows: a call and its result, or the messages of a model or an agent."""

    call: SpanCall | None = None
    result: str | None = None
    inputs: list[SpanMessage] = field(default_factory=list)
    outputs: list[SpanMessage] = field(default_factory=list)
    request: str = ""
    """What an agent or a chain was asked to do."""
    is_agent: bool = False
    cut_short: bool = False
    blind_spots: list[str] = field(default_factory=list)
    unread: list[UnreadPart] = field(default_factory=list)


def read_call(call_id: Json, tool: Json, arguments: Json, parameters: Json = None) -> SpanCall:
    """Make a call from its recorded parts. The schema `parameters` names arguments given by position."""
    value = decoded(arguments)
    hidden = value is None or is_cut_short(value) or any(_HIDDEN_BY_TRACER in text for text in scalars(value))
    if isinstance(value, Mapping):
        args = _unwrapped(value, as_object(parameters))
    else:
        args = {} if value in (None, "", _HIDDEN_BY_TRACER) else {"input": value}
    return SpanCall(recorded_text(call_id) or "", recorded_text(tool) or "unnamed", args, hidden)


def _unwrapped(value: Mapping[str, Json], schema: Mapping[str, Json]) -> Mapping[str, Json]:
    """Take the arguments out of `{args, kwargs}`, as decorators record a call, or a LangChain callback's."""
    if value.keys() >= {"input_str", "kwargs"}:
        given = value.get("inputs") or decoded(value["input_str"])
        return given if isinstance(given, Mapping) else {"input": given}
    positional, named = value.get("args"), value.get("kwargs")
    others = value.keys() - {"args", "kwargs", "sanitize_inputs_outputs"}
    if others or not isinstance(positional, list) or not isinstance(named, dict):
        return value
    if len(positional) == 1 and isinstance(positional[0], dict) and not named:
        return positional[0]
    names = [name for name in as_object(schema.get("properties", schema)) if name not in named]
    if len(positional) > len(names):
        return {"args": positional, **named}
    return dict(zip(names, positional, strict=False)) | named


def decoded(value: Json) -> Json:
    """Decode the object or list that a string holds, as JSON or as Python prints it, if it holds one."""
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


def recorded_text(value: Json) -> str | None:
    """Return a value as text, or None if it is absent or the tracer hid it."""
    if value is None or value == _HIDDEN_BY_TRACER:
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def joined(*values: Json) -> str:
    """Join the texts of the values that were recorded, one to a line."""
    return "\n".join(filter(None, map(recorded_text, values)))


def as_object(value: Json) -> Mapping[str, Json]:
    """Return the object that a value is or spells, and else an empty one."""
    value = decoded(value)
    return value if isinstance(value, Mapping) else {}


def as_objects(value: Json) -> list[Mapping[str, Json]]:
    """The objects of a list, any of which may itself be written as a string."""
    value = decoded(value)
    return [found for item in (value if isinstance(value, list) else [value]) if (found := as_object(item))]


def indexed(attributes: Mapping[str, Json], prefix: str) -> list[dict[str, Json]]:
    """The list that was flattened into `prefix.N.key`, in numeric order. `prefix.N` itself has the key ""."""
    items: dict[int, dict[str, Json]] = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}.") and (match := _INDEXED.fullmatch(key, len(prefix) + 1)):
            items.setdefault(int(match[1]), {})[match[2] or ""] = value
    return [items[index] for index in sorted(items)]
