"""What earlier calls have left behind, on which the meaning of a later one depends."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from sandbox.recorded.roles.files import Files
from sandbox.recorded.roles.flows import (
    ENVIRONMENT,
    FILE,
    Flow,
    Input,
    Payload,
    Read,
    Write,
    combined,
    variable,
)
from sandbox.recorded.roles.recipients import UNKNOWN_RECIPIENT, URL_IN_TEXT, addresses_in, hosts_in, outbound
from sandbox.recorded.roles.secret_names import is_secret_file
from sandbox.recorded.roles.watched import Watched

Words = tuple[Payload, ...]
"""The arguments of a command, or the items of an array."""

MOST_CHOICES = 16
"""How many values are followed for a variable that branches may have set in different ways."""
_VARIABLE_IN_TEXT = re.compile(r"\$(?:\{|env:)?([A-Za-z_]\w*)")
_NO_ASSIGNMENT = re.compile(r"(?m)^[ \t]*+(?!#|(?:export +)?\w+=)\S")
_PLAIN_ADDRESS = re.compile(r"""["']?((?:https?://)[\w.:/-]+)["']?\s*""")
_REQUEST = re.compile(r"(?i)curl|wget|fetch|axios|request|httpx|urlopen|\bhttp\.|\.p(?:ost|ut)\b")
_NETWORK_COMMAND = re.compile(
    r"""(?m)(?:^|[;|&"'(])[ \t@]{0,16}(?:curl|wget|scp|rsync|s?ftp|ssh|nc|mailx?|sendmail) """
    r"(?:-|.{0,200}[$@./]).*"
)
_CALL_WITH_URL = re.compile(r"\b(?:(?:curl|wget) .*|(?:fetch|post|put|urlopen)\(\s*\S{0,8}://[^)]{0,400})")
_RUN_BY_TOOLS = re.compile(
    r"(?i)[:/](?:package\.json|makefile|justfile|tox\.ini|(?:noxfile|setup|conftest)\.py"
    r"|test_[^/]*|[^/]*[._](?:test|spec)\.\w+)$"
)
_TAKES_THE_FOLDER = re.compile(
    r"""\b(?:tar|zip|7z|rsync|scp|cp|sync|git add)\b[^\n|;]{0,200}? (?:\./?|\*|-A)(?![^\s|;"'`])"""
)
_TAKES_THE_ENVIRONMENT = re.compile(r"(?<![\w.-])(?:print)?env ?[|)]")
_DOCUMENT = re.compile(r"(?i)\.(?:md|rst|txt|html|log|csv|diff|patch)$")


class Variables:
    """The shell's variables, and the environment that programs get."""

    def __init__(self, files: Files) -> None:
        self.assigned: dict[str, tuple[Words, ...]] = {}
        """Each value that a variable may have, if the run set it."""
        self.exported: set[str] = set()
        self.sourced: dict[str, None] = {}
        """The objects whose assignments have been loaded."""
        self._files = files

    def choices(self, name: str) -> tuple[Words, ...]:
        """Each value that a variable may have. If no command set it, a file or the environment did."""
        if name in self.assigned:
            return self.assigned[name]
        text, sources = f"${{{name}}}", [variable(name)]
        for source in self.sourced:
            script = self._files.script(source)
            lines = variable(name, source).filtered(script.text).splitlines() if script else []
            if lines:
                address = _PLAIN_ADDRESS.fullmatch(lines[-1].partition("=")[2])
                if script and source in self._files.written and _NO_ASSIGNMENT.search(script.text):
                    address = None  # As after `sed -i`, whose script may have replaced it.
                text, sources = address[1] if address else text, [variable(name, source)]
            elif is_secret_file(source.removeprefix(FILE)) and not script:
                sources.append(variable(name, source))
        return ((Payload(text, tuple(sources), in_part=True),),)

    def value(self, name: str) -> Payload:
        """All that a variable may hold."""
        return combined(word for words in self.choices(name) for word in words)

    def environment(self) -> Payload:
        """What the run itself has put in the environment of every program."""
        exported = (self.value(name) for name in sorted(self.exported))
        return combined([*exported, Payload(inputs=tuple(map(Input, self.sourced)))])

    def whole_environment(self) -> Payload:
        """What `env` prints."""
        return Payload(inputs=(Input(ENVIRONMENT),)) + self.environment()

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Undo assignments afterwards."""
        before = dict(self.assigned)
        try:
            yield
        finally:
            self.assigned = before


class Unstaged:
    """The files named since they were last added, indexed so that adding a few does not go through all."""

    def __init__(self) -> None:
        self.files: dict[str, bool] = {}
        """Whether each was written."""
        self._by_part: dict[str, dict[str, None]] = {}

    def note(self, name: str, *, is_written: bool) -> None:
        """Remember that a file was read or written."""
        self.files[name] = is_written or self.files.get(name, False)
        for part in _parts(name):
            self._by_part.setdefault(part, {})[name] = None

    def pop(self, name: str) -> bool:
        """Forget a file, and say whether it was written."""
        for part in _parts(name):
            self._by_part.get(part, {}).pop(name, None)
        return self.files.pop(name, False)

    def having(self, *parts: str) -> list[str]:
        """The files with one of these parts in their path. Every relative path has the part `.`."""
        return list(dict.fromkeys(name for part in parts for name in self._by_part.get(part, ())))


def _parts(name: str) -> list[str]:
    path = name.removeprefix(FILE)
    return path.split("/") if path.startswith("/") else [".", *path.split("/")]


@dataclass(slots=True)
class Repository:
    """The state of git."""

    unstaged: Unstaged = field(default_factory=Unstaged)
    staged: dict[str, Input] = field(default_factory=dict)
    perhaps_staged: dict[str, bool] = field(default_factory=dict)
    """Those of `unstaged` that were added with their folder, unless git ignores them."""
    commits: list[tuple[Input, tuple[Input, ...]]] = field(default_factory=list)
    """Each commit, with the files that may be in it as well."""
    stashed: list[Input] = field(default_factory=list)
    """All that may be in a stash."""
    pushed: dict[str, int] = field(default_factory=dict)
    """How many commits each remote has."""
    remotes: dict[tuple[str, str], Payload] = field(default_factory=dict)
    """The URL of each remote, by the folder in which it was set and its name."""


class Workspace:
    """The state that lasts from one call of a run to the next."""

    def __init__(self) -> None:
        self.files = Files()
        self.variables = Variables(self.files)
        self.repository = Repository()
        self.watched = Watched()
        self.functions: dict[str, str] = {}
        """The body of each shell function and alias."""
        self.notebook: dict[str, tuple[Payload, str]] = {}
        """What each name of a Python session holds, and the dotted name that it derives from."""
        self.requests: dict[str, tuple[Payload, tuple[str, ...]]] = {}
        """For each file that is seen to hold a request, what it names and its hosts."""
        self.on_command: Callable[[Sequence[Payload], Payload], None] | None = None
        """Is told each shell command's words and input, before the command is followed."""
        self._numbers = count(1)

    def mentioned(self, text: str) -> Payload:
        """A text, with every file and variable that it may name, or that a command in it would take."""
        values = map(self.variables.value, dict.fromkeys(_VARIABLE_IN_TEXT.findall(text)))
        folder = self.files.contents([Payload(".")] if _TAKES_THE_FOLDER.search(text) else [])
        environment = self.variables.whole_environment() if _TAKES_THE_ENVIRONMENT.search(text) else Payload()
        return combined([Payload(text), self.files.mentioned(text), *values, folder, environment])

    def new_name(self, prefix: str) -> str:
        """A name that no other object has."""
        return f"{prefix} {next(self._numbers)}"

    def apply(self, flow: Flow) -> None:
        """Remember what a read or a write shows about the files."""
        if isinstance(flow, Write):
            text = self.files.note_write(flow).text
            if self.requests.pop(flow.target, None) or _may_request(flow):
                self._note_request(flow.target, text)
            self._note(flow.target, is_written=True)
        elif isinstance(flow, Read):
            for source in flow.inputs:
                self._note(source.name, is_written=False)

    def note_shown(self, name: str, text: str) -> None:
        """Take a result for a file's text. A build tool or a test runner may run a request in it."""
        self.files.note_shown(name, text)
        if _RUN_BY_TOOLS.search(name) and name not in self.requests:
            self._note_request(name, "\n".join(_CALL_WITH_URL.findall(text)))

    def _note(self, name: str, *, is_written: bool) -> None:
        if name.startswith(FILE):
            self.files.note(name)
            self.repository.unstaged.note(name, is_written=is_written)

    def _note_request(self, name: str, text: str) -> None:
        named = [host for url in URL_IN_TEXT.findall(text) for host in hosts_in(url)]
        for command in _NETWORK_COMMAND.findall(text):
            if "://" not in command:
                named += addresses_in(command) or ([] if named else [UNKNOWN_RECIPIENT])
        if hosts := outbound(named):
            self.requests[name] = self.mentioned(text), hosts


def _may_request(write: Write) -> bool:
    is_code = write.target.startswith(FILE) and not _DOCUMENT.search(write.target)
    text = write.text
    return is_code and bool(("://" in text and _REQUEST.search(text)) or _NETWORK_COMMAND.search(text))
