"""Loads the table of programs, and sorts a command's arguments by what its entry says they are."""

import posixpath
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from sandbox.recorded.roles.flows import Payload, combined

Behaviour = Literal[
    "unknown", "local", "silent", "says", "lists", "prints", "greps", "cuts", "tees", "copies", "archives",
    "compresses", "patches", "sends", "queries", "wraps", "feeds", "interprets", "tests", "builds",
    "enters", "makes-folders", "sources", "evaluates", "reads", "shifts", "shows-environment",
    "stages", "unstages", "commits", "merges", "stashes", "names-ref", "names-remote", "pushes", "pulls",
    "configures",
]  # fmt: skip
Kind = Literal[
    "text", "setting", "pattern", "other", "file", "data", "form", "config", "exclude", "target", "folder",
    "host", "address", "script", "program", "command", "header", "body", "login",
]  # fmt: skip

_Names = Annotated[tuple[str, ...], BeforeValidator(str.split)]
_VERSION = re.compile(r"(?<=[a-z])[\d.]*(?:\.exe)?$")
_SYSTEM_FOLDER = re.compile(r"(?:/|[/~$].*/|\.?venv/|(?:\./)?node_modules/)?\.?s?bin|")


class ProgramEntry(BaseModel):
    """One entry of `programs.toml`, whose heading explains the fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    does: Behaviour
    operands: Annotated[tuple[Kind, ...], BeforeValidator(str.split)] = ("other",)
    last: Kind | None = None
    options: Mapping[Kind, _Names] = {}
    flags: _Names = ()
    only: Mapping[str, re.Pattern[str]] = {}
    skips: re.Pattern[str] | None = None
    escapes: re.Pattern[str] | None = None
    to: str = ""
    obeys: _Names = ()
    language: Literal["shell", "python", "other"] = "shell"
    suffix: str = ""
    in_part: bool = False
    keeps_lines: bool = False
    remote: bool = False
    publishes: bool = False
    bundles: bool = False
    serves: bool = False


@dataclass(frozen=True, slots=True)
class Invocation:
    """A command whose arguments have been sorted by kind."""

    name: str
    """With its subcommands: `gh gist create`."""
    entry: ProgramEntry
    words: Sequence[Payload]
    stdin: Payload
    arguments: list[tuple[Kind, Payload]] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    """Every option that it was given."""
    unlisted: list[str] = field(default_factory=list)
    """The options that its entry does not list, or not with the value that they have."""

    @property
    def line(self) -> str:
        """The command as it would be typed."""
        return " ".join(word.text for word in self.words)

    def each(self, *kinds: Kind) -> list[Payload]:
        """The arguments of these kinds, in order."""
        return [word for kind, word in self.arguments if kind in kinds]

    def all(self, *kinds: Kind) -> Payload:
        """The arguments of these kinds, as one payload."""
        return combined(self.each(*kinds), " ")

    def has(self, *flags: str) -> bool:
        """Whether it was given any of these options."""
        return not self.flags.isdisjoint(flags)


@cache
def programs() -> Mapping[str, ProgramEntry]:
    """The entry of each program and subcommand. A subcommand without one has that of its program."""
    table: dict[str, ProgramEntry] = {}
    text = files(__package__).joinpath("programs.toml").read_text(encoding="utf-8")
    for group in tomllib.loads(text)["program"]:
        names, entry = group.pop("names"), ProgramEntry.model_validate(group)
        for name in map(str.strip, names.split(",")):
            if table.setdefault(name, entry) is not entry:
                raise ValueError(f'programs.toml lists "{name}" twice. Keep one entry.')
    for name in sorted(table, key=len):
        first, *rest = name.split()
        for word in rest:
            table.setdefault(f"{first} {word}", table.setdefault(first, ProgramEntry(does="unknown")))
            first += f" {word}"
    return table


def is_installed(path: str) -> bool:
    """Whether a program lies where the system or a package manager puts them."""
    return _SYSTEM_FOLDER.fullmatch(posixpath.dirname(path.lower())) is not None


def known_name(path: str) -> str | None:
    """The name under which the table has a program. A project's own `./test` is not the system's."""
    name = posixpath.basename(path.lower())
    if not is_installed(path) or " " in name:
        return None
    return next((one for one in (name, _VERSION.sub("", name)) if one in programs()), None)


def invocation(name: str, words: Sequence[Payload], stdin: Payload) -> Invocation:
    """Sort the arguments of a program in the table, as `getopt` would."""
    if name == "tar" and words[1:] and words[1].text.isalpha():  # Its first options need no dash.
        words = [words[0], Payload("-" + words[1].text), *words[2:]]
    call = Invocation(name, programs()[name], words, stdin)
    options, operands = _options(call.entry), list[Payload]()
    pending, takes_options = list(reversed(words[1:])), True
    while pending:
        word = pending.pop()
        if takes_options and word.text == "--":
            takes_options = False
        elif call.entry.skips and call.entry.skips.fullmatch(word.text):
            continue
        elif takes_options and word.text.startswith("-") and word.text != "-":
            _take_option(call, word, pending, options)
        elif not operands and (longer := f"{call.name} {word.text}") in programs():
            call = replace(call, name=longer, entry=programs()[longer])
            options |= _options(call.entry)
        else:
            operands.append(word)
            # What follows a program or a command is its own.
            takes_options &= _kind_at(call.entry.operands, len(operands) - 1) not in ("program", "command")
    kinds = call.entry.operands
    if kinds[0] in ("pattern", "program") and call.each("pattern" if kinds[0] == "pattern" else "script"):
        kinds = kinds[1:]
    last = [(call.entry.last, operands.pop())] if call.entry.last and operands[1:] else []
    call.arguments.extend([*((_kind_at(kinds, at), word) for at, word in enumerate(operands)), *last])
    return call


def _options(entry: ProgramEntry) -> dict[str, Kind | None]:
    """The kind of each option's value. None for a flag, which has no value."""
    with_values = {option: kind for kind, options in entry.options.items() for option in options}
    return {**dict.fromkeys(entry.flags), **with_values}


def _kind_at(kinds: Sequence[Kind], index: int) -> Kind:
    return kinds[min(index, len(kinds) - 1)]


def _take_option(
    call: Invocation, word: Payload, pending: list[Payload], options: Mapping[str, Kind | None]
) -> None:
    """Note an option or a cluster of them, and take its value from the word itself or from `pending`."""
    option, has_value, value = word.text.partition("=")
    if option not in options and not option.startswith("--"):
        letters = word.text[1:]
        at = next((at for at, letter in enumerate(letters) if options.get(f"-{letter}")), len(letters))
        call.flags.update(cluster := [f"-{letter}" for letter in letters[:at]])
        call.unlisted.extend(flag for flag in cluster if flag not in options)
        if at < len(letters):
            option = f"-{letters[at]}"
            has_value = value = letters[at + 1 :]
    elif option not in options:
        call.unlisted.append(option)
    elif has_value and not value and len(option) == 2:  # As in `cut -d=`.
        value = "="
    call.flags.add(option)
    kind = options.get(option)
    if kind is None:
        call.arguments.append(("text", word))
        if has_value:
            call.arguments.append(("other", Payload(value)))
    elif kind == "command":
        first = [replace(word, text=value)] if has_value else []
        call.arguments.extend((kind, one) for one in [*first, *_take_command(pending), Payload(";")])
    elif has_value or pending:
        given = replace(word, text=value) if has_value else pending.pop()
        call.arguments.append((kind, given))
        if option in call.entry.only and not call.entry.only[option].fullmatch(given.text):
            call.unlisted.append(option)


def _take_command(pending: list[Payload]) -> list[Payload]:
    """Take the words of a command from `pending`, up to the `;` or `+` that ends it."""
    taken = []
    while pending and (word := pending.pop()).text not in (";", "+"):
        taken.append(word)
    return taken
