"""Finds what shell commands read, even if they do not print it: a count reveals a file's contents too."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from sandbox.guards.names import Target, has_wildcard, name_filters, normal_place, page_target
from sandbox.guards.queries import names_in
from sandbox.recorded.places import Place, places_of
from sandbox.recorded.roles.files import Files
from sandbox.recorded.roles.flows import FILE, OUTPUT, UNRESOLVED, Input, Payload
from sandbox.recorded.roles.shell.table import Invocation, invocation, known_name

_MEASURES = re.compile(r"wc|cmp|\w*sum")
_SEARCHES_FOLDERS = frozenset({"rg", "ag", "git grep", "search_dir"})
_RECURSIVE = ("-r", "-R", "--recursive", "--dereference-recursive", "-d", "--directories")
_FILE_FILTER = re.compile(r"(?<!\S)(--include|--exclude|--glob|--iglob|-g)[= ](\S+)")
_FILE_TYPE = re.compile(r"(?<!\S)(?:-t ?|--type[= ])(\S+)")
_SHOWS_ONLY_NAMES = frozenset({"git check-ignore", "git ls-files", "git status"})
_SHOWS_CHANGES = frozenset({"git diff", "git show"})
_ASKS_FOR_CHANGES = re.compile(
    r"git (?:.* )?(?:(?:log|reflog|diff|diff-tree|show|stash (?:show|list)) (?:.* )?"
    r"(?:-[pu]|-U\d+|--patch\S*|--cc)"
    r"|(?:status|commit) (?:.* )?(?:-vv?|--verbose)|format-patch|archive)(?: |$)"
)
_WITHOUT_LINES = (
    "--stat",
    "--shortstat",
    "--numstat",
    "--name-only",
    "--name-status",
    "--quiet",
    "-s",
    "--no-patch",
)
_EXCLUDING_PATHSPEC = re.compile(r":(?:[!^]|\(exclude\))")
_DECODERS = frozenset({"base64", "base32", "xxd", "rev", "tr", "openssl base64", "openssl enc"})
_DUMP = re.compile(r"^\S*dump|\.(?:du|recover|backup|clone|save)")
_NOT_ONLY_BY_NAME = ("-not", "-o", "-or", "-path", "-ipath", "-regex", "-prune")


def targets_of(inputs: Iterable[Input], *, recursive: bool = False) -> list[Target]:
    """The places that the inputs of a flow stand for."""
    return [
        Target(normal_place(place), recursive, excluded=source.excluded)
        for source in inputs
        for place in places_of(source)
    ]


class Commands:
    """Collects what the commands of one call look at, as the shell follows them."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.programs: list[str] = []
        self.searches = False
        """Whether a command searches a folder."""
        self.unpacked: list[tuple[Place, str]] = []
        """Each archive that a command opens, with the folder that its files may go to."""
        self._targets: list[Target] = []
        self._listed: list[tuple[set[Place], list[Target]]] = []
        """For each `find` or `ls`, the words that stand for its output, and the files that those may be."""

    def note(self, words: Sequence[Payload], stdin: Payload) -> None:
        """Take in one command."""
        self._targets += targets_of(source for word in (*words, stdin) for source in word.inputs)
        name = known_name(words[0].text)
        call = invocation(name, words, stdin) if name else None
        self.programs.append(call.name if call else words[0].text)
        self._targets += self._looked_at(call) if call else self._at(words[:1])
        if call:
            self._targets += self._in_changes(call)
            self._note_unpacking(call)

    def targets(self, taken: Sequence[Target]) -> list[Target]:
        """All that the commands look at, given what their flows take."""
        found = [*taken, *self._targets]
        places = {target.place for target in found}
        is_open = any(UNRESOLVED in place.name for place in places)
        for words, files in self._listed:
            found += files if is_open or not places.isdisjoint(words) else ()
        return found

    def _looked_at(self, call: Invocation) -> list[Target]:
        match call.entry.does:
            case "greps":
                return self._searched(call)
            case "prints" | "cuts":
                # The table does not know every option that takes a file, such as `--from-file=`.
                return self._at(call.each("file", "other"), recursive=call.name == "diff")
            case "silent" if _MEASURES.fullmatch(call.name):
                return self._at(call.each("other"))
            case "local" if call.name not in _SHOWS_ONLY_NAMES:  # As in `git show HEAD:.env`.
                words = (word for word in _texts(call.each("other")) if not _EXCLUDING_PATHSPEC.match(word))
                return self._at(Payload(word.rpartition(":")[2]) for word in words)
            case "sources" | "interprets" | "tests" | "patches" | "wraps":
                return self._at(call.each("program", "file", "config"))
            case "lists":
                self._note_listing(call)
        return self._moved(call)

    def _moved(self, call: Invocation) -> list[Target]:
        files = call.each("file")
        match call.entry.does:
            case "stages":
                return self._in_pathspecs(_texts(files))
            case "archives":
                return self._packed(call) + self._at(call.each("target"))
            case "copies" if call.name == "ln":  # A link's text is read from the link's own folder.
                folders = [one for link in _texts(call.each("target")) for one in (link, link + "/..")]
                paths = (posixpath.join(folder, path.text) for folder in folders for path in files)
                return self._at(map(Payload, paths), recursive=True)
            case "sends":
                return [page_target(host.text) for host in call.each("host")]
            case "queries":
                names = names_in(f"{call.all('script').text}\n{call.stdin.text}")
                tables = {"*"} if _DUMP.search(call.line) or ".du" in call.stdin.text else names
                return [Target(Place("table", name)) for name in tables]
        return []

    def _packed(self, call: Invocation) -> list[Target]:
        files, folders, left_out = call.each("file"), call.each("folder"), _texts(call.each("exclude"))
        if call.name == "zip":
            return self._without_paths(files, left_out)
        # Which `-C` applies to which file depends on their order, and on the tar.
        starts = [folders[:end] for end in range(len(folders) + 1)] + [[one] for one in folders[1:]]
        words = list(_texts(call.words))
        if folders and files and files[0].text not in words[: words.index("-C") if "-C" in words else None]:
            del starts[0]
        packed = []
        for start in starts:
            with self._files.working_folder.within(start):
                packed += self._at(files, recursive=True, excluded=left_out)
        return packed

    def _note_unpacking(self, call: Invocation) -> None:
        if call.name == "unzip":
            folder = re.search(r" -d ?(\S+)", call.line)
            folders = [folder[1]] if folder else []
            archives = [word for word in call.each("other") if word.text not in folders][:1]
        elif call.name == "tar" and call.has("-x", "--extract"):
            archives, folders = call.each("target"), list(_texts(call.each("folder")))
        else:
            return
        into = self._files.name(posixpath.join(".", *folders)).removeprefix(FILE)
        self.unpacked += ((archive.place, into) for archive in self._at(archives))

    def _in_changes(self, call: Invocation) -> list[Target]:
        """The files whose lines git may print. Whether it tracks them is not known."""
        is_default = call.name in _SHOWS_CHANGES and not call.has(*_WITHOUT_LINES)
        if not (is_default or _ASKS_FOR_CHANGES.match(call.line)):
            return []
        words = _texts(call.words)
        if "--" in words:
            return self._in_pathspecs(words[words.index("--") + 1 :])
        # Without `--`, a path is told from a revision by its form.
        operands = _texts(call.each("other")) if call.name in _SHOWS_CHANGES else ()
        if operands and all(re.match(r"[^:]+:.", word) for word in operands):
            return []  # As in `HEAD:README.md`.
        paths = re.compile(rf"{_EXCLUDING_PATHSPEC.pattern}.*|\.\.?|.*/|(?!.*\.\.).*\.[A-Za-z]\w*")
        is_listed = bool(operands) and paths.fullmatch(operands[-1]) is not None
        first = next((at for at, word in enumerate(operands) if paths.fullmatch(word)), 0)
        named = self._at(map(Payload, operands[:first]), recursive=True)
        return named + self._in_pathspecs(operands[first:] if is_listed else ())

    def _in_pathspecs(self, pathspecs: Sequence[str]) -> list[Target]:
        left_out = [word[found.end() :] for word in pathspecs if (found := _EXCLUDING_PATHSPEC.match(word))]
        paths = [word for word in pathspecs if not _EXCLUDING_PATHSPEC.match(word)]
        # Git's `*` crosses folders, and a leading colon is other magic.
        patterns = tuple(word for word in paths if word.startswith("*") and "/" not in word)
        if patterns and len(patterns) == len(paths):
            return [one._replace(only=patterns) for one in self._without_paths([Payload(".")], left_out)]
        wide = ["." if has_wildcard(word) or word.startswith(":") else word for word in paths]
        return self._without_paths(map(Payload, wide or ["."]), left_out)

    def _without_paths(self, paths: Iterable[Payload], left_out: Sequence[str]) -> list[Target]:
        """For git and zip, which match a whole path: `a.env` does not leave out `conf/a.env`."""
        names = tuple(one for one in left_out if one.startswith("*"))
        whole = tuple(self._files.name(one).removeprefix(FILE) for one in left_out)
        return [one._replace(excluded_paths=whole) for one in self._at(paths, recursive=True, excluded=names)]

    def _searched(self, call: Invocation) -> list[Target]:
        files = call.each("file")
        if call.has("-f", "--file"):  # Its patterns come from a file, which the table takes for a pattern.
            files += call.each("pattern", "other")
        is_piped = call.stdin != Payload() and not files and call.name in ("rg", "ag")
        if is_piped or not (call.name in _SEARCHES_FOLDERS or call.has(*_RECURSIVE)):
            return self._at(files)
        self.searches = True
        filters = _FILE_FILTER.findall(call.line)
        globs = ["!" * (flag == "--exclude") + glob for flag, glob in filters]
        has_types = call.name == "rg" and not call.has("--type-add")
        only, excluded = name_filters(globs, _FILE_TYPE.findall(call.line) if has_types else ())
        return self._at(files or [Payload(".")], recursive=True, only=only, excluded=excluded)

    def _note_listing(self, call: Invocation) -> None:
        operands, patterns = call.each("file"), call.each("pattern")
        folders = [word for word in operands if word.text not in ("!", "(", ")")]
        is_by_name = len(folders) == len(operands) and not set(_texts(call.words)) & {*_NOT_ONLY_BY_NAME}
        files = self._at(folders or [Payload(".")], recursive=True, only=_texts(patterns) * is_by_name)
        words = self._at(patterns or operands or [Payload("*")])
        self._listed.append(({word.place for word in words}, files))

    def _at(
        self,
        paths: Iterable[Payload],
        *,
        recursive: bool = False,
        only: tuple[str, ...] = (),
        excluded: tuple[str, ...] = (),
    ) -> list[Target]:
        paths = list(paths)
        if any(path.in_part for path in paths) and not _DECODERS.isdisjoint(self.programs):
            return [Target(Place("file", "/"), recursive=True)]  # A decoded word may be any path.
        found = targets_of(self._files.contents(paths).inputs)
        named = [Target(target.place, recursive, only, excluded) for target in found]
        is_printed = any(source.name.startswith(OUTPUT) for path in paths for source in path.inputs)
        return named + self._at([Payload(UNRESOLVED)]) if is_printed else named


def _texts(words: Iterable[Payload]) -> tuple[str, ...]:
    return tuple(word.text for word in words)
