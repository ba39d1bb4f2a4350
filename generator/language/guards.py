"""Refuses what Jinja2 would do without complaint, but wrongly or for ever."""

import re
from collections.abc import Callable, Iterable
from functools import wraps

from jinja2 import Undefined

from generator.language.references import Observation, Seen, has_reference

MAX_SIZE = 1_000_000
_PADDING = ("center", "indent", "batch", "slice", "ljust", "rjust", "zfill", "expandtabs", "tojson")
_HUGE_WIDTH = re.compile(r"(%(\(\w*\))?|\{\w*:)[-+#<>^=0 .]*[1-9][0-9]{6}")
_PASS_THROUGH = ("default", "d", "string", "join", "format", "trim")


def refuse_seen(value: object, operation: str) -> None:
    if isinstance(value, Observation) or (isinstance(value, str) and has_reference(value)):
        raise ValueError(
            f"{operation} cannot look inside something `seen`, which has no text until the agent runs. "
            "Use otherwise, given, encode or piece."
        )


def check_operation(name: str, values: Iterable[object]) -> None:
    """`values` are the subject and the arguments of a filter or of a method of text."""
    for value in values:
        if name not in _PASS_THROUGH:
            refuse_seen(value, f'"{name}"')
        pads = name in _PADDING and isinstance(value, int) and value > MAX_SIZE
        if pads or (name == "format" and isinstance(value, str) and _HUGE_WIDTH.search(value)):
            raise OverflowError(f'the result of "{name}" would be too large.')


def guarded(name: str, function: Callable[..., object]) -> Callable[..., object]:
    @wraps(function)
    def apply(*args: object, **kwargs: object) -> object:
        check_operation(name, (*args, *kwargs.values()))
        return function(*args, **kwargs)

    return apply


def as_text(value: object) -> str:
    """A value as it goes into a record, where Python's notation for an object is never what was meant."""
    if isinstance(value, str | Undefined):
        return str(value)
    if isinstance(value, Seen):
        raise ValueError("`seen` needs the name of a step, as in seen.config.")
    if callable(value):
        raise ValueError("this is a function; call it, with ( ).")
    if isinstance(value, Iterable):
        raise ValueError("this is a list or mapping, not text. Pick from it, or add | join(', ').")
    return str(value)
