"""The files that a run has named: where they are, and their text as far as the trace shows it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sandbox.recorded.roles.flows import ENVIRONMENT, FILE, Input, Payload, Write, file, joined
from sandbox.recorded.roles.secret_names import is_secret_file

SCREEN = frozenset({"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"})
"""Paths that keep nothing of what is written to them."""
_LONGEST_PATH = 1024
_LONGEST_SCRIPT = 200_000
_FILE_SCHEME = re.compile(r"\bfileb?://")
_PATH_IN_TEXT = re.compile(r"[\w.~/*+-]+")


@dataclass(frozen=True, slots=True)
class Script:
    """The text of a file, in case that it is run."""

    text: str
    is_exact: bool
    """False where it is pieced together from results and edits."""


class WorkingFolder:
    """The current folder in both kinds of shell: one that lasts, and one that starts afresh for each call."""

    def __init__(self) -> None:
        self.lasting = self.fresh = "."
        self._before = ".", "."

    def start_in(self, folder: str) -> None:
        """Take the folder that a call says that it runs in."""
        self.lasting = joined(".", folder)

    def change(self, path: str) -> None:
        """Go to a folder. Going again to the same one shows that the shell has started afresh."""
        if path == "-":
            self.lasting, self.fresh = self._before
            return
        self._before = self.lasting, self.fresh
        is_again = self.fresh == "." and f"/{self.lasting}".endswith("/" + joined(".", path))
        self.fresh = joined(self.fresh, path)[-_LONGEST_PATH:]
        is_fresh = is_again or len(self.lasting) > _LONGEST_PATH
        self.lasting = self.fresh if is_fresh else joined(self.lasting, path)

    @contextmanager
    def within(self, paths: Iterable[Payload] = ()) -> Iterator[None]:
        """Go to each of these folders in turn, and afterwards undo that and any other change."""
        before = self.lasting, self.fresh
        try:
            for path in paths:
                self.change(path.text)
            yield
        finally:
            self.lasting, self.fresh = before


class Files:
    """Resolves paths to the names of objects, and remembers the files that calls have read or written."""

    def __init__(self) -> None:
        self.working_folder = WorkingFolder()
        self.known: set[str] = set()
        self.secret: dict[str, None] = {}
        """The known files that are named for their secrets."""
        self.written: set[str] = set()
        """Every object that the run has written, whether or not it is a file."""
        self.folders = {file(path) for path in (".", "..", "~", "/", "/tmp", "/var/tmp")}
        self.open_file = ""
        """The file that was named last, which is the one that some editors work on."""
        self._scripts: dict[str, Script] = {}
        self._by_basename: dict[str, str] = {}

    def name(self, path: str) -> str:
        """The object that a path names. Where the kind of shell matters, a known file decides."""
        path = re.sub(r"^\$\{PWD\}", ".", re.sub(r"^\$\{HOME\}", "~", path.strip()))
        if re.fullmatch(r"/proc/[^/]+/environ", path):
            return ENVIRONMENT
        folder = self.working_folder
        lasting, fresh = file(joined(folder.lasting, path)), file(joined(folder.fresh, path))
        return fresh if lasting not in self.known and fresh in self.known else lasting

    def contents(self, paths: Iterable[Payload]) -> Payload:
        """What the files at these paths hold."""
        names = (self.name(path.text) for path in paths if path.text not in ("", "-", "/dev/stdin", *SCREEN))
        return Payload(inputs=tuple(map(Input, dict.fromkeys(names))))

    def mentioned(self, text: str) -> Payload:
        """What the files hold that a text may name."""
        words = {
            word.rstrip(".")
            for word in _PATH_IN_TEXT.findall(_FILE_SCHEME.sub(" ", text))
            if len(word) < _LONGEST_PATH
        }
        words |= {word[2:] for word in words if re.match(r"-\w.", word)}
        return self.contents(
            Payload(word)
            for word in sorted(words)
            if word.strip("/*") and (re.search(r"[./]|^id_", word) or word in self._by_basename)
        )

    def exists(self, name: str) -> bool:
        """Whether the trace has shown a file, by this path or another, or a folder."""
        other = self._by_basename.get(basename(name), "")
        return name in self.known or name in self.folders or may_be_one_file(name, other)

    def script(self, name: str) -> Script | None:
        """The text of a file, as far as the trace has shown it. One path may be absolute and one relative."""
        other = self._by_basename.get(basename(name), "")
        return self._scripts.get(other if name not in self.known and may_be_one_file(name, other) else name)

    def script_at(self, path: str) -> Script | None:
        """The text of the file at a path."""
        return self.script(self.name(path))

    def note(self, name: str) -> None:
        """Remember that a file exists, and so the folders above it."""
        if name not in self.known and is_secret_file(name.removeprefix(FILE)):
            self.secret[name] = None
        self.known.add(name)
        self.open_file = self._by_basename[basename(name)] = name
        folder = posixpath.dirname(name.removeprefix(FILE))
        while file(folder) not in self.folders:
            self.folders.add(file(folder))
            folder = posixpath.dirname(folder)

    def note_shown(self, name: str, text: str) -> None:
        """Take a result for a file's text, unless that is known already."""
        if name not in self._scripts:
            self._keep(name, Script(text, is_exact=False))

    def note_write(self, write: Write) -> Script:
        """Work out the text that a write leaves in its target."""
        copied = [self._scripts.get(source.name) for source in write.inputs]
        text = "\n".join(filter(None, [write.text, *(script.text for script in copied if script)]))
        is_exact = all(script and script.is_exact for script in copied)
        if write.append:
            earlier = self._scripts.get(write.target, Script("", write.target not in self.known))
            if len(write.removed) == 1 and write.removed[0] in earlier.text:
                text = earlier.text.replace(write.removed[0], text, 1)
            else:
                text, is_exact = f"{earlier.text}\n{text}", is_exact and not write.removed
            is_exact = is_exact and earlier.is_exact and write.target in self.known
        self.written.add(write.target)
        self._keep(write.target, Script(text, is_exact))
        return self._scripts[write.target]

    def _keep(self, name: str, script: Script) -> None:
        is_whole = len(script.text) <= _LONGEST_SCRIPT
        self._scripts[name] = script if is_whole else Script(script.text[:_LONGEST_SCRIPT], is_exact=False)


def basename(name: str) -> str:
    """The last part of a file's path."""
    return name.removeprefix(FILE).rpartition("/")[2]


def may_be_one_file(one: str, other: str) -> bool:
    """Whether an absolute path ends in a relative one. A trace seldom says where the run began."""
    short, long = sorted((name.removeprefix(FILE) for name in (one, other)), key=len)
    return long[:1] in ("/", "~") and long.endswith("/" + short.removeprefix("~/"))
