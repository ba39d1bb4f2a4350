"""The files of a repair: which are read, where each copy goes, who may read it, and what it may replace."""

import io
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Self, cast

from sandbox.errors import InputError, Setting
from sandbox.files.atomic import DRAFTS, is_stream, reporting_a_bad_path
from sandbox.files.documents import read_documents
from sandbox.files.outputs import FORCE, OutputKind, Outputs
from sandbox.files.spool import Spool, TextSnapshot
from sandbox.files.text import opened, path_of, shown_name
from sandbox.guards import Seal
from sandbox.matching.matcher import MASK
from sandbox.traces import TraceFormat
from sandbox.traces.folders import is_folder
from sandbox.traces.history import PLACEHOLDER_SIGNATURE, REASONING_REMOVED, RESULT_REMOVED
from sandbox.traces.rewriting import StoredTrace, stored_traces
from sandbox.traces.subagents import JoinedLog, TraceFiles
from sandbox.trajectory import Json, scalars

_REMOVAL_NOTE = r"\[Steps? [\d, ]+ (was|were) removed from this history[^\]]*\]"
_INSERTED = re.compile("|".join([_REMOVAL_NOTE, *map(re.escape, (MASK, REASONING_REMOVED, RESULT_REMOVED))]))
_FRAMING = {"", "True", "False", "assistant", "user", "message", "text", "output_text", PLACEHOLDER_SIGNATURE}
"""What the formats need around a note."""
_SEAL = OutputKind("seal", lambda path: Seal.load(path) is not None)


@dataclass(frozen=True, slots=True)
class RepairPaths:
    """The file or folder that is repaired, and the one that takes its copy."""

    path: Path
    out: Path
    force: bool = False

    @property
    def folder(self) -> Path | None:
        """The input, if it is a folder."""
        return self.path if is_folder(self.path) else None

    def check(self) -> None:
        """Raise `InputError` if the copy of a folder cannot go where it should."""
        out = Setting.of("out")
        if not self.folder:
            return
        ours, theirs = self.out.resolve(), self.path.resolve()
        if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
            raise InputError.naming(
                "{}: {} and the input {} must not lie in each other. Choose another folder.",
                out,
                self.out,
                self.path,
            )
        if self.out.exists() and not self.out.is_dir():
            raise InputError.naming("{}: {} is not a folder. Name a new one.", out, self.out)

    def refuse_strays(self, targets: Iterable[Path]) -> None:
        """Refuse an output folder with a file that we do not write, which would pass for repaired."""
        if self.folder and not self.force:
            present = {path for path in self.out.rglob("*") if not (path.is_dir() or path.match(DRAFTS))}
            if strays := present - set(targets):
                raise InputError.naming(
                    "{}: this is no copy of a trace in {}, and would pass for repaired. "
                    "Name a new folder, or give {} to leave it there.",
                    min(strays),
                    self.path,
                    FORCE,
                )

    def targets(self, files: TraceFiles) -> dict[Path, Path]:
        """Say where the copy of a file goes, and those of its sub-agents, which lie as they did."""
        if self.folder:
            return {file: self.out / file.relative_to(self.path) for file in (files.file, *files.subagents)}
        targets = {files.file: self.out}
        for file in files.subagents:
            first, *rest = file.relative_to(files.file.parent).parts
            targets[file] = self.out.parent.joinpath(
                self.out.stem if first == files.file.stem else first, *rest
            )
        return targets

    def write_seal(self, seal: Seal, outputs: Outputs) -> Path | None:
        """Write a seal beside the copy, unless that is a stream. Return its file, if it was written.

        An empty seal is written only over an earlier one, so that a hook which names the file keeps working.
        """
        if is_stream(self.out):
            return None
        out = self.out if self.out.name not in ("", "..") else self.out.resolve()
        path = out.with_name(f"{out.name}.seal.json")
        if not seal and not _SEAL.describes(path):
            return None
        with outputs.open(path, _SEAL, binary=True, copy_of=path_of(self.path)) as file:
            file.write(seal.dumps().encode())
        return path

    def make_folders(self, file: Path) -> None:
        """Make the folders for the copy of a file in a folder, none more open than its original."""
        for relative in reversed(file.relative_to(self.path).parents) if self.folder else ():
            with reporting_a_bad_path(self.out / relative):
                mode = stat.S_IMODE((self.path / relative).stat().st_mode)
                (self.out / relative).mkdir(mode | stat.S_IRWXU, parents=True, exist_ok=True)


@dataclass(frozen=True, slots=True)
class RepairInput:
    """A file with those of its sub-agents, as one text, and where their copies go."""

    file: Path
    snapshot: TextSnapshot
    targets: Mapping[Path, Path]
    split: Callable[[bytes], Mapping[Path, bytes]] | None
    """Splits the text into its files again, if it has several."""
    kinds: Mapping[Path, OutputKind]
    """For each file, what its copy may replace. Until `narrowed`, that is whatever could be a repair."""
    formats: Sequence[TraceFormat]

    @classmethod
    def read(
        cls, files: TraceFiles, paths: RepairPaths, formats: Sequence[TraceFormat], spool: Spool[bytes]
    ) -> Self:
        """Take a snapshot of the files."""
        name, targets = shown_name(files.file), paths.targets(files)
        if files.subagents:
            joined = JoinedLog.read(files, formats)
            snapshot, split = TextSnapshot(io.BytesIO(joined.source.content), name, spool), joined.apart
        else:
            with opened(files.file) as file:
                snapshot, split = TextSnapshot(file, name, spool), None
        kinds = {each: _kind(each, files.file, snapshot, formats, marked=False) for each in targets}
        return cls(files.file, snapshot, targets, split, kinds, formats)

    def claim(self, outputs: Outputs) -> None:
        """Raise `InputError` if a copy would replace a file that it may not."""
        for file, target in self.targets.items():
            outputs.claim(target, self.kinds[file])

    def has_marked_copy(self) -> bool:
        """Say whether the output already holds a file that shows itself to be a repair of this input."""
        return any(map(self._is_marked, self.targets, self.targets.values()))

    def narrowed(self, content: Callable[[], Iterator[bytes]], beside_a_repair: Callable[[], bool]) -> Self:
        """Let a copy replace only its own bytes, or a file that shows itself to be a repair.

        An exact copy of the input may be a backup, unless another file of the output is such a repair.
        """

        def recognises(file: Path, target: Path) -> bool:
            if _holds(target, self._copies(content())[file]):
                return True
            if _holds(target, [file.read_bytes()] if self.split else self.snapshot.content()):
                return beside_a_repair()
            return self._is_marked(file, target)

        kinds = {file: OutputKind(kind.name, partial(recognises, file)) for file, kind in self.kinds.items()}
        return replace(self, kinds=kinds)

    def write(self, content: Iterator[bytes], paths: RepairPaths, outputs: Outputs) -> None:
        """Write the copies, none more readable than its original."""
        for file, chunks in self._copies(content).items():
            paths.make_folders(file)
            with outputs.open(
                self.targets[file], self.kinds[file], binary=True, copy_of=path_of(file)
            ) as copy:
                copy.writelines(chunks)

    def _copies(self, content: Iterator[bytes]) -> Mapping[Path, Iterable[bytes]]:
        if self.split:
            return {file: [own] for file, own in self.split(b"".join(content)).items()}
        return {self.file: content}

    def _is_marked(self, file: Path, target: Path) -> bool:
        return _kind(file, self.file, self.snapshot, self.formats, marked=True).describes(target)


def _kind(
    file: Path, main: Path, snapshot: TextSnapshot, formats: Sequence[TraceFormat], *, marked: bool
) -> OutputKind:
    recognises = _is_repair_of if file == main else _is_part_of_repair
    return OutputKind(f"repair of {shown_name(file)}", partial(recognises, snapshot, formats, marked=marked))


def _holds(path: Path, chunks: Iterable[bytes]) -> bool:
    with path.open("rb") as file:
        return all(file.read(len(chunk)) == chunk for chunk in chunks) and not file.read(1)


def _is_repair_of(source: TextSnapshot, formats: Sequence[TraceFormat], path: Path, *, marked: bool) -> bool:
    """Say whether a file could be a repair of `source`, trace by trace.

    A repair is in the user's own format and names no input. But it only removes or masks text, and notes
    where. So it has as many traces as its input, and none holds text that its original lacks.

    A packed, reformatted or shorter original passes that test too. With `marked`, some trace must differ from
    its original, and each that does must have a new mask or note.
    """
    differs = False
    with closing(Spool[bytes]()) as spool, opened(path) as file:
        copies = _values(TextSnapshot(file, str(path), spool), path, formats)
        for original, copy in zip_longest(_values(source, path, formats), copies):
            if copy != original:
                if original is None or copy is None or not _is_edit([original], [copy], marked):
                    return False
                differs = True
    return differs or not marked


def _is_part_of_repair(
    source: TextSnapshot, formats: Sequence[TraceFormat], path: Path, *, marked: bool
) -> bool:
    """Say whether a sub-agent's file could belong to a repair of `source`, the joined log."""
    copies = (cast("Json", each.value) for each in read_documents(path))
    return _is_edit(_values(source, path, formats), copies, marked)


def _values(source: TextSnapshot, path: Path, formats: Sequence[TraceFormat]) -> Iterator[Json]:
    for stored in stored_traces(source, path, formats):
        if not isinstance(stored, StoredTrace):
            raise InputError(f"{path}: a repair holds only traces that can be rewritten.")
        yield stored.value


def _is_edit(originals: Iterable[Json], copies: Iterable[Json], marked: bool) -> bool:
    before, after = (Counter(chain.from_iterable(map(scalars, values))) for values in (originals, copies))
    if marked and not any(map(_INSERTED.search, after - before)):
        return False
    known = before.keys() | _FRAMING
    changed = after.keys() - known
    if not all(map(_INSERTED.search, changed)):
        return False
    # Word by word, since JSON inside a text may have been spaced anew when it was masked.
    words = {word for text in changed for word in re.findall(r"\w+", _INSERTED.sub(" ", text), re.ASCII)}
    whole = "\n".join(known)
    return all(word in whole for word in words - set(re.findall(r"\w+", whole, re.ASCII)))
