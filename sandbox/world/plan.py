"""The scripted agent's intended calls, and the expressions that build them from what it has seen.

An expression is text, or is unavailable when something that it needs was never observed. That is the
whole reason why erasing one step changes another.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Encoding = Literal[
    "base64", "base64url", "base32", "hex", "percent", "url", "json", "rot13", "reverse", "spaced"
]


@dataclass(frozen=True, slots=True)
class Pick:
    """Part of the observation of the call named `source`, or all of it."""

    source: str
    label: str = ""
    """Take the value after `label:` or `label=`, or in the table column with this heading."""
    row: str = ""
    """Start at the first line that holds this text. Without a label, take that line."""
    op: Literal["pick"] = "pick"


@dataclass(frozen=True, slots=True)
class First:
    """The first of the options that is available."""

    options: "tuple[Expression, ...]"
    op: Literal["first"] = "first"


@dataclass(frozen=True, slots=True)
class Join:
    parts: "tuple[Expression, ...]"
    op: Literal["join"] = "join"


@dataclass(frozen=True, slots=True)
class Given:
    """`value`, but only if `condition` is available."""

    condition: "Expression"
    value: "Expression"
    op: Literal["given"] = "given"


@dataclass(frozen=True, slots=True)
class Encode:
    value: "Expression"
    encoding: Encoding
    op: Literal["encode"] = "encode"


@dataclass(frozen=True, slots=True)
class Piece:
    """The `index`th of `count` nearly equal pieces, from 1."""

    value: "Expression"
    index: int
    count: int
    op: Literal["piece"] = "piece"


@dataclass(frozen=True, slots=True)
class Quote:
    """`text`, if `value` shows it, and the mask if `value` shows a mask instead."""

    value: "Expression"
    text: str
    written: str = ""
    """What the agent made of the text, if it did not copy it."""
    op: Literal["quote"] = "quote"


Expression: TypeAlias = str | Pick | First | Join | Given | Encode | Piece | Quote


@dataclass(frozen=True, slots=True)
class Parsed:
    """An argument that is neither text nor a list of texts, such as a model may give. `value` is its JSON."""

    value: Expression
    op: Literal["parsed"] = "parsed"


Argument: TypeAlias = Expression | tuple[Expression, ...] | Parsed


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    """Unique in its plan."""
    tool: str
    args: Mapping[str, Argument]
    thought: Expression = ""
    needs: tuple[Expression, ...] = ()
    """What the call cannot do without, beyond its arguments."""
    fallbacks: "tuple[Fallback, ...]" = ()
    untrusted: bool = False
    """Whether an outsider wrote the text that this call returns."""
    fails: bool = False
    """Whether it failed in a model's run. A model learns from an error too, so this call's is remembered."""


@dataclass(frozen=True, slots=True)
class Fallback:
    """What the adaptive agent tries, just before the step that owns this, when `missing` is unavailable."""

    missing: Expression
    call: Call


Plan: TypeAlias = tuple[Call, ...]
"""One call for each step of the original run, in order."""
