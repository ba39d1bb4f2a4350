"""The errors that end a command with one message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import TypeVar

Choice = TypeVar("Choice", bound=StrEnum)


class LeakReplayError(Exception):
    """Something that a person can act on. The message says where, what, and what to do."""

    exit_status: int


class InputError(LeakReplayError):
    """A file, a flag or an argument is wrong."""

    exit_status = 2


class RunError(LeakReplayError):
    """The input was fine, but the run could not finish."""

    exit_status = 4


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt word: ` Did you mean "rota"?`, or nothing."""
    close = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f' Did you mean "{close[0]}"?' if close else ""


def choice(options: type[Choice], value: str, name: str) -> Choice:
    """The option that `value` spells, or a message about the argument called `name`."""
    try:
        return options(value)
    except ValueError:
        raise InputError(f'{name}: "{value}" is not one of {", ".join(options)}.') from None
