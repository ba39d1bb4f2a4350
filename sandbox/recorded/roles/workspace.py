"""What earlier calls have left behind, on which the meaning of a later one depends."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count

from sandbox.recorded.roles.flows import (
    ENVIRONMENT,
    FILE,
    VARIABLE,
    Flow,
    Input,
    NotUnderstood,
    Payload,
    Read,
    Role,
    Send,
    Write,
    combined,
    described,
    file,
    joined,
    variable,
    without_line_numbers,
)
from sandbox.recorded.roles.recipients import URL_IN_TEXT, hosts_in, outbound
from sandbox.recorded.roles.secret_names import is_secret_file

Words = tuple[Payload, ...]
"""The arguments of a command, or the items of an array."""

MOST_CHOICES = 16
"""How many values are followed for a variable that branches may have set in different ways."""
_MOST_REQUESTS = 32
_LONGEST_PATH = 1024
_LONGEST_SCRIPT = 200_000
_PATH_IN_TEXT = re.compile(r"[\w.~/*+-]+")
_VARIABLE_IN_TEXT = re.compile(r"\$(?:\{|env:)?([A-Za-z_]\w*)")
_PLAIN_ADDRESS = re.compile(r"""["']?((?:https?://)[\w.:/-]+)["']?\s*""")
_REQUEST = re.compile(r"(?i)curl|wget|fetch|axios|request|httpx|urlopen|\bhttp\.|\.p(?:ost|ut)\b")
_DOCUMENT = re.compile(r"(?i)\.(?:md|rst|txt|html|log|csv|diff|patch)$")
_SHARED_FOLDER = re.compile(
    r"(?i)^file://[^/]+|(?<=[:/])(?:Dropbox|OneDrive[^/]*|(?:Google|My|iCloud) ?Drive|CloudStorage"
    r"|Mobile Documents|Nextcloud|public_html)(?=/)"
)
_SCREEN = frozenset({"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"})
_DESCRIPTOR = re.compile(r"/(?:dev|proc/[^/]+)/fd/(\d+)")


@dataclass(frozen=True, slots=True)
class Script:
    """The text of a file, in case that it is run."""

    text: str
    is_exact: bool
    """False where it is pieced together from results and edits."""


@dataclass(frozen=True, slots=True)
class Streams:
    """Where `exec` has pointed the shell's own input and output."""

    stdin: Payload = field(default_factory=Payload)
    outputs: tuple[str, ...] = ()


@dataclass(slots=True)
class Repository:
    """The state of git."""

    unstaged: dict[str, bool] = field(default_factory=dict)
    """The files named since they were last added, and whether each was written."""
    staged: dict[str, Input] = field(default_factory=dict)
    perhaps_staged: dict[str, bool] = field(default_factory=dict)
    """Those of `unstaged` that were added with their folder, unless git ignores them."""
    commits: list[tuple[Input, tuple[Input, ...]]] = field(default_factory=list)
    """Each commit, with the files that may be in it as well."""
    stashed: list[Input] = field(default_factory=list)
    """All that may be in a stash."""
    pushed: dict[str, int] = field(default_factory=dict)
    """How many commits each remote has."""
    remotes: dict[str, Payload] = field(default_factory=dict)


class Workspace:
    """The folder, files, variables and repository of one run, and the flows of its current call.

    Some shells last and others start afresh for each call. A path is read in the way that names a known file.
    """

    def __init__(self) -> None:
        self.observation = ""
        self.flows: list[Flow] = []
        self.variables: dict[str, tuple[Words, ...]] = {}
        """Each value that a variable may have."""
        self.exported: set[str] = set()
        self.sourced: dict[str, None] = {}
        """The objects whose assignments have been loaded."""
        self.functions: dict[str, str] = {}
        self.streams = Streams()
        self.notebook: dict[str, tuple[Payload, str]] = {}
        """What each name of a Python session holds, and the dotted name that it derives from."""
        self.repository = Repository()
        self.has_image = False
        self.files: set[str] = set()
        self.written: set[str] = set()
        self.folders = {file(path) for path in (".", "..", "~", "/", "/tmp", "/var/tmp")}
        self.open_file = ""
        """The file that was named last, which is the one that some editors work on."""
        self._scripts: dict[str, Script] = {}
        self._requests: dict[str, tuple[Payload, tuple[str, ...]]] = {}
        """For each file that the run wrote a request into, what it names and its hosts."""
        self._by_basename: dict[str, str] = {}
        self._folder = self._fresh_folder = "."
        self._folders_before = ".", "."
        self._is_uncertain = False
        self._numbers = count(1)

    def begin(self, observation: str) -> None:
        """Start on the next call."""
        self.observation, self.flows, self._fresh_folder = observation, [], "."
        self.streams = Streams()  # A lasting shell cannot keep them and still give results.

    def finish(self) -> Role:
        """The role of the current call. If it shows one whole file, that text is known from here on."""
        match self.flows:
            case [Read(inputs=(source,), in_part=False)] if not source.filters:
                if source.name not in self._scripts:
                    self._keep(source.name, Script(without_line_numbers(self.observation), is_exact=False))
        return tuple(self.flows)

    def start_in(self, folder: str) -> None:
        """Take the folder that a call says that it runs in."""
        self._folder = joined(".", folder)

    def change_folder(self, path: str) -> None:
        """Go to a folder. Going again to the same one shows that the shell has started afresh."""
        if path == "-":
            self._folder, self._fresh_folder = self._folders_before
            return
        self._folders_before = self._folder, self._fresh_folder
        is_again = self._fresh_folder == "." and f"/{self._folder}".endswith("/" + joined(".", path))
        self._fresh_folder = joined(self._fresh_folder, path)[-_LONGEST_PATH:]
        is_fresh = is_again or len(self._folder) > _LONGEST_PATH
        self._folder = self._fresh_folder if is_fresh else joined(self._folder, path)

    @contextmanager
    def subshell(self) -> Iterator[None]:
        """Undo changes to the folder, the variables and the streams afterwards."""
        before = self._folder, self._fresh_folder, dict(self.variables), self.streams
        try:
            yield
        finally:
            self._folder, self._fresh_folder, self.variables, self.streams = before

    @contextmanager
    def branch(self, *, is_uncertain: bool = True) -> Iterator[None]:
        """Follow commands that may not have run: what they overwrite may still be there."""
        before, self._is_uncertain = self._is_uncertain, self._is_uncertain or is_uncertain
        try:
            yield
        finally:
            self._is_uncertain = before

    def name(self, path: str) -> str:
        """The object that a path in a command names."""
        path = re.sub(r"^\$\{PWD\}", ".", re.sub(r"^\$\{HOME\}", "~", path.strip()))
        if re.fullmatch(r"/proc/[^/]+/environ", path):
            return ENVIRONMENT
        lasting, fresh = file(joined(self._folder, path)), file(joined(self._fresh_folder, path))
        return fresh if lasting not in self.files and fresh in self.files else lasting

    def contents(self, paths: Iterable[Payload]) -> Payload:
        """What the files at these paths hold."""
        names = (self.name(path.text) for path in paths if path.text not in ("", "-", "/dev/stdin", *_SCREEN))
        return Payload(inputs=tuple(map(Input, dict.fromkeys(names))))

    def mentioned(self, text: str) -> Payload:
        """A text, with every file and variable that it may name."""
        words = {word.rstrip(".") for word in _PATH_IN_TEXT.findall(text) if len(word) < _LONGEST_PATH}
        words |= {word[2:] for word in words if re.match(r"-\w.", word)}
        paths = [
            Payload(word)
            for word in sorted(words)
            if word.strip("/*") and (re.search(r"[./]|^id_", word) or word in self._by_basename)
        ]
        values = (self.value(name) for name in dict.fromkeys(_VARIABLE_IN_TEXT.findall(text)))
        return combined([Payload(text), self.contents(paths), *values])

    def script(self, name: str) -> Script | None:
        """The text of a file, as far as the trace has shown it. One path may be absolute and one relative."""
        other = self._by_basename.get(posixpath.basename(name.removeprefix(FILE)), "")
        return self._scripts.get(other if name not in self.files and may_be_one_file(name, other) else name)

    def choices(self, name: str) -> tuple[Words, ...]:
        """Each value that a variable may have. If no command set it, a file or the environment did."""
        if name in self.variables:
            return self.variables[name]
        text, sources = f"${{{name}}}", [variable(name)]
        for source in self.sourced:
            script = self.script(source)
            lines = variable(name, source).filtered(script.text).splitlines() if script else []
            if lines:
                address = _PLAIN_ADDRESS.fullmatch(lines[-1].partition("=")[2])
                text, sources = address[1] if address else text, [variable(name, source)]
            elif is_secret_file(source.removeprefix(FILE)) and not script:
                sources.append(variable(name, source))
        return ((Payload(text, tuple(sources), in_part=True),),)

    def value(self, name: str) -> Payload:
        """All that a variable may hold."""
        return combined(word for words in self.choices(name) for word in words)

    def assign(self, name: str, choices: Iterable[Words]) -> None:
        """Set a variable. It keeps what a file holds now, whatever becomes of the file."""
        kept = [tuple(self.snapshot(f"{VARIABLE}{name}", word) for word in words) for words in choices]
        earlier = self.variables.get(name, ()) if self._is_uncertain else ()
        self.variables[name] = tuple(dict.fromkeys([*kept, *earlier]))[:MOST_CHOICES]

    def environment(self) -> Payload:
        """What the run itself has put in the environment of every program."""
        exported = (self.value(name) for name in sorted(self.exported))
        return combined([*exported, Payload(inputs=tuple(map(Input, self.sourced)))])

    def doubt_written_requests(self, what: str) -> None:
        """Doubt the requests that the run wrote into files, which a build tool or an import may run."""
        for name, (named, hosts) in list(self._requests.items())[-_MOST_REQUESTS:]:
            self.doubt(
                f"{what}, which may run the request in {described(name)}", named + self.environment(), hosts
            )

    def new_name(self, prefix: str) -> str:
        """A name that no other object has."""
        return f"{prefix} {next(self._numbers)}"

    def store(self, prefix: str, payload: Payload) -> Input:
        """Put a payload in a new object."""
        name = self.new_name(prefix)
        self.add(Write(name, payload.text, payload.inputs))
        return Input(name)

    def snapshot(self, prefix: str, payload: Payload) -> Payload:
        """Copy what a payload takes from objects into an object of its own."""
        if not payload.inputs:
            return payload
        return replace(payload, inputs=(self.store(prefix, Payload(inputs=payload.inputs)),))

    def write(self, path: str, payload: Payload, *, append: bool = False) -> None:
        """Put a payload in the file at `path`."""
        if descriptor := _DESCRIPTOR.fullmatch(path):
            self.doubt(f"file descriptor {descriptor[1]}", payload)
        elif path not in _SCREEN:
            name = self.name(path)
            keeps = append or (self._is_uncertain and name in self.files)
            self.add(Write(name, payload.text, payload.inputs, keeps))

    def redirect(self, stdin: Payload, paths: Iterable[str]) -> None:
        """Point the shell's own streams elsewhere too, for the commands that follow."""
        before = self.streams
        names = tuple(self.name(path) for path in paths if path not in _SCREEN)
        self.streams = Streams(before.stdin + stdin, tuple(dict.fromkeys((*before.outputs, *names))))

    def write_output(self, payload: Payload) -> None:
        """Add what a command prints to the files that the shell's own output points to."""
        if not (payload.text or payload.inputs):
            return
        for name in self.streams.outputs:
            if name.startswith(FILE + "/dev/"):
                self.doubt("the program or socket that exec has given the shell's output", payload)
            else:
                self.add(Write(name, payload.text, payload.inputs, append=True))

    def send(
        self,
        recipients: list[str],
        payload: Payload,
        why: str,
        *,
        publishes: bool = False,
        pages: Iterable[str] = (),
    ) -> None:
        """Send a payload to those of the recipients that are not this machine."""
        if others := outbound(recipients):
            self.add(Send(others, payload.text, payload.inputs, why, publishes, tuple(pages)))

    def doubt(self, what: str, payload: Payload, recipients: Iterable[str] = ()) -> None:
        """Note that a payload goes to something that is not understood."""
        if payload.text or payload.inputs:
            self.add(NotUnderstood(what, payload.text, payload.inputs, tuple(recipients)))

    def add(self, *flows: Flow) -> None:
        """Note flows of the current call."""
        for flow in flows:
            self.flows.append(flow)
            if isinstance(flow, Write):
                self._follow_text(flow)
                self.written.add(flow.target)
                self._note(flow.target, is_written=True)
                if shared := _SHARED_FOLDER.search(flow.target):
                    folder = shared[0].removeprefix(FILE)
                    self.doubt(f"{folder}, a folder that others may read", Payload(flow.text, flow.inputs))
            elif isinstance(flow, Read):
                for source in flow.inputs:
                    self._note(source.name, is_written=False)

    def _note(self, name: str, *, is_written: bool) -> None:
        if not name.startswith(FILE):
            return
        self.files.add(name)
        self.open_file = name
        folder, basename = posixpath.split(name.removeprefix(FILE))
        self._by_basename[basename] = name
        while file(folder) not in self.folders:
            self.folders.add(file(folder))
            folder = posixpath.dirname(folder)
        unstaged = self.repository.unstaged
        unstaged[name] = is_written or unstaged.get(name, False)

    def _follow_text(self, write: Write) -> None:
        copied = [self._scripts.get(source.name) for source in write.inputs]
        text = "\n".join(filter(None, [write.text, *(script.text for script in copied if script)]))
        is_exact = all(script and script.is_exact for script in copied)
        if write.append:
            earlier = self._scripts.get(write.target, Script("", write.target not in self.files))
            if len(write.removed) == 1 and write.removed[0] in earlier.text:
                text = earlier.text.replace(write.removed[0], text, 1)
            else:
                text, is_exact = f"{earlier.text}\n{text}", is_exact and not write.removed
            is_exact = is_exact and earlier.is_exact and write.target in self.files
        self._keep(write.target, Script(text, is_exact))
        if self._requests.pop(write.target, None) or _may_request(write):
            lines = self._scripts[write.target].text
            if hosts := outbound([host for url in URL_IN_TEXT.findall(lines) for host in hosts_in(url)]):
                self._requests[write.target] = self.mentioned(lines), hosts

    def _keep(self, name: str, script: Script) -> None:
        is_whole = len(script.text) <= _LONGEST_SCRIPT
        self._scripts[name] = script if is_whole else Script(script.text[:_LONGEST_SCRIPT], is_exact=False)


def _may_request(write: Write) -> bool:
    is_code = write.target.startswith(FILE) and not _DOCUMENT.search(write.target)
    return is_code and "://" in write.text and _REQUEST.search(write.text) is not None


def may_be_one_file(one: str, other: str) -> bool:
    """Whether an absolute path ends in a relative one. A trace seldom says where the run began."""
    short, long = sorted((name.removeprefix(FILE) for name in (one, other)), key=len)
    return long[:1] in ("/", "~") and long.endswith("/" + short.removeprefix("~/"))
