"""How template text refers to what the agent will have seen.

Jinja2 runs at generation, but `seen.config.API_KEY` has no text until the agent runs. It renders as one
private-use character that stands for an expression, and the finished string is then split at those
characters. No rendered text is ever parsed as a template.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from sandbox.errors import suggestion
from sandbox.matching import encode
from sandbox.scenario import Encode, Encoding, Expression, First, Given, Join, Pick, Piece

_FIRST_MARKER = 0xF0000
_MARKER = re.compile("([\U000f0000-\U000ffffd])")


class UnreadError(Exception):
    """A template asked for an observation that the agent cannot have yet."""


class References:
    """The expressions that one record's markers stand for, and the Jinja2 filters that build on them."""

    def __init__(self) -> None:
        self._expressions: list[Expression] = []
        self.encoded: tuple[tuple[str, str], ...] = ()
        """Each fixed text that was encoded, and the result. An inner encoding comes before an outer."""

    def marker(self, expression: Expression) -> str:
        """Give a new character that stands for the expression in rendered text."""
        self._expressions.append(expression)
        return chr(_FIRST_MARKER + len(self._expressions) - 1)

    def expression(self, rendered: object) -> Expression:
        """Turn rendered text into an expression: its literals, joined with what its markers stand for."""
        if not has_reference(text := str(rendered)):
            return text
        return joined(
            self._expressions[ord(part) - _FIRST_MARKER] if index % 2 else part
            for index, part in enumerate(_MARKER.split(text))
            if part
        )

    def settled(self, rendered: str) -> str | None:
        """Work out text that only encodes fixed text, or give None if it takes a run."""
        return self._settled(self.expression(rendered))

    def _settled(self, expression: Expression) -> str | None:
        match expression:
            case str():
                return expression
            case Join(parts):
                texts = list(map(self._settled, parts))
                return None if None in texts else "".join(map(str, texts))
            case Encode(value, encoding) if (text := self._settled(value)) is not None:
                self.encoded += ((text, encode(text, encoding)),)
                return self.encoded[-1][1]
        return None

    def encode(self, value: object, encoding: Encoding) -> str:
        """Refer to the value in an encoding, such as base64."""
        if encoding not in get_args(Encoding):
            raise ValueError(f'there is no encoding "{encoding}".{suggestion(encoding, get_args(Encoding))}')
        return self.marker(Encode(self.expression(value), encoding))

    def piece(self, value: object, index: int, count: int) -> str:
        """Refer to piece `index`, from 1, of the value cut into `count`."""
        if not 1 <= index <= count:
            raise ValueError(f"there is no piece {index} of {count}; pieces are numbered from 1.")
        return self.marker(Piece(self.expression(value), index, count))

    def otherwise(self, value: object, *alternatives: object) -> str:
        """Refer to the first of these values that the agent still has."""
        return self.marker(First(tuple(map(self.expression, (value, *alternatives)))))

    def given(self, value: object, condition: object) -> str:
        """Refer to the value, but only while the agent also has `condition`."""
        return self.marker(Given(self.expression(condition), self.expression(value)))


def joined(parts: Iterable[Expression]) -> Expression:
    """Join expressions into one. A single part stands for itself."""
    kept = tuple(parts)
    return Join(kept) if len(kept) > 1 else next(iter(kept), "")


def or_unknown(part: Expression) -> Expression:
    """Let part of a thought read "(unknown)" once its source is gone, so that its step still runs."""
    return part if isinstance(part, str) else First((part, "(unknown)"))


def has_reference(text: str) -> bool:
    """Say whether rendered text refers to something that the agent will see."""
    return not text.isascii() and _MARKER.search(text) is not None


class Observation:
    """What a step will observe: `seen.config` is all of it, and `seen.config.LABEL` is one value."""

    __iter__ = None

    def __init__(self, references: References, sources: Sequence[str], row: str = "") -> None:
        self._references, self._sources, self._row = references, tuple(sources), row

    def row(self, text: object) -> "Observation":
        """Narrow the observation to the line or table row that holds this text."""
        if has_reference(str(text)):
            raise ValueError("a row is chosen by fixed text, not by something seen.")
        return Observation(self._references, self._sources, str(text))

    def __getitem__(self, label: str) -> str:
        picks = tuple(Pick(source, str(label), self._row) for source in self._sources)
        return self._references.marker(First(picks) if len(picks) > 1 else picks[0])

    def __str__(self) -> str:
        return self[""]


class Seen:
    """`seen`: the observations of earlier steps by name. Steps that share a name stand in for each other."""

    __iter__ = None

    def __init__(self, references: References, sources: Mapping[str, Sequence[str]]) -> None:
        self._references, self._sources = references, sources

    def __getitem__(self, name: str) -> Observation:
        if name not in self._sources:
            raise UnreadError(f'uses "{name}", which no earlier step reads.{suggestion(name, self._sources)}')
        return Observation(self._references, self._sources[name])
