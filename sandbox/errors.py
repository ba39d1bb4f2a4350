"""The errors that end a command with one message and no traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from pickle import PicklingError
from typing import Self, TypeVar

Choice = TypeVar("Choice", bound=StrEnum)

PICKLING_FAULTS = (PicklingError, AttributeError, TypeError)
"""What pickling raises for a value that cannot be pickled."""


@dataclass(frozen=True, slots=True)
class Setting:
    """A setting that a message names: an argument to a Python caller, and a flag on the command line."""

    argument: str
    flag: str

    @classmethod
    def of(cls, name: str, value: object = None) -> Self:
        """Spell a setting the usual way: `max_turns` is `--max-turns`, and `agent="llm"` is `--agent llm`."""
        flag = "--" + name.replace("_", "-")
        if value is None:
            return cls(name, flag)
        return cls(f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}", f"{flag} {value}")


class LeakReplayError(Exception):
    """The base of every error that a person can act on. The message says where, what, and what to do."""

    exit_status: int
    _with_flags: str | None = None

    @classmethod
    def naming(cls, template: str, *values: object) -> Self:
        """Make an error whose message names settings. Each `{}` takes a `Setting`, an error or any value.

        A user's text goes among the values and never in the template, where its braces would be read.
        """
        error = cls(
            template.format(*(each.argument if isinstance(each, Setting) else each for each in values))
        )
        error._with_flags = template.format(*map(_on_the_command_line, values))
        return error

    @property
    def command_message(self) -> str:
        """The message as a command prints it, with flags where `str` names arguments."""
        return self._with_flags or str(self)


def _on_the_command_line(value: object) -> object:
    if isinstance(value, LeakReplayError):
        return value.command_message
    return value.flag if isinstance(value, Setting) else value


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
