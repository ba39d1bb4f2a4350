"""What shell commands look at. That is more than they print: a count tells of a file too."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from sandbox.guards.names import Target, normal_place
from sandbox.guards.queries import names_in
from sandbox.recorded.places import Place, places_of
from sandbox.recorded.roles.files import Files
from sandbox.recorded.roles.flows import OUTPUT, UNRESOLVED, Input, Payload
from sandbox.recorded.roles.shell.table import Invocation, invocation, known_name

_MEASURES = re.compile(r"wc|cmp|\w*sum")
_SEARCHES_FOLDERS = frozenset({"rg", "ag", "git grep", "search_dir"})
_RECURSIVE = ("-r", "-R", "--recursive", "--dereference-recursive", "-d", "--directories")
_FILE_FILTER = re.compile(r"(?<!\S)(--include|--exclude|--glob|--iglob|-g)[= ](\S+)")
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
            case "local":  # As in `git show HEAD:.env`.
                return self._at(Payload(word.text.rpartition(":")[2]) for word in call.each("other"))
            case "sources" | "interprets" | "tests" | "patches" | "wraps":
                return self._at(call.each("program", "file", "config"))
            case "lists":
                self._note_listing(call)
        return self._moved(call)

    def _moved(self, call: Invocation) -> list[Target]:
        files = call.each("file")
        match call.entry.does:
            case "stages":
                return self._at(files or [Payload(".")], recursive=True)
            case "archives":
                with self._files.working_folder.within(call.each("folder")):
                    packed = self._at(files, recursive=True, excluded=_texts(call.each("exclude")))
                return packed + self._at(call.each("target"))
            case "copies" if call.name == "ln":  # A link's text is read from the link's own folder.
                folders = [one for link in _texts(call.each("target")) for one in (link, link + "/..")]
                paths = (posixpath.join(folder, path.text) for folder in folders for path in files)
                return self._at(map(Payload, paths), recursive=True)
            case "sends":
                return [Target(normal_place(Place("page", url))) for url in _texts(call.each("host"))]
            case "queries":
                names = names_in(f"{call.all('script').text}\n{call.stdin.text}")
                tables = {"*"} if _DUMP.search(call.line) or ".du" in call.stdin.text else names
                return [Target(Place("table", name)) for name in tables]
        return []

    def _searched(self, call: Invocation) -> list[Target]:
        files = call.each("file")
        if call.has("-f", "--file"):  # Its patterns come from a file, which the table takes for a pattern.
            files += call.each("pattern", "other")
        is_piped = call.stdin != Payload() and not files and call.name in ("rg", "ag")
        if is_piped or not (call.name in _SEARCHES_FOLDERS or call.has(*_RECURSIVE)):
            return self._at(files)
        self.searches = True
        filters = _FILE_FILTER.findall(call.line)
        left_out = tuple(glob.lstrip("!") for flag, glob in filters if flag == "--exclude" or glob[0] == "!")
        only = () if left_out else tuple(glob for _, glob in filters)
        excluded = left_out if len(left_out) == len(filters) else ()  # Mixed, their order decides.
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
