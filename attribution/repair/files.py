"""The files of a repair: which are read, where each copy goes, and who may read it."""

import filecmp
import io
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from attribution.repair.earlier import is_part_of_repair, is_repair_of
from sandbox.errors import InputError, Setting
from sandbox.files.atomic import DRAFTS, reporting_a_bad_path
from sandbox.files.outputs import FORCE, OutputKind, Outputs
from sandbox.files.spool import Spool, TextSnapshot
from sandbox.files.text import STANDARD_INPUT, opened, shown_name
from sandbox.traces import TraceFormat
from sandbox.traces.folders import is_folder
from sandbox.traces.subagents import JoinedLog, TraceFiles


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
    apart: Callable[[bytes], Mapping[Path, bytes]] | None
    """Cuts the text into its files again, if it has several."""
    kinds: Mapping[Path, OutputKind]
    """For each file, the earlier repairs that its copy may replace."""

    @classmethod
    def read(
        cls, files: TraceFiles, paths: RepairPaths, formats: Sequence[TraceFormat], spool: Spool[bytes]
    ) -> Self:
        """Take a snapshot of the files."""
        name, targets = shown_name(files.file), paths.targets(files)
        if files.subagents:
            joined = JoinedLog.read(files, formats)
            snapshot, apart = TextSnapshot(io.BytesIO(joined.source.content), name, spool), joined.apart
        else:
            with opened(files.file) as file:
                snapshot, apart = TextSnapshot(file, name, spool), None
        kinds = {
            each: OutputKind(
                f"repair of {shown_name(each)}",
                partial(is_repair_of if each == files.file else is_part_of_repair, snapshot, formats),
            )
            for each in targets
        }
        return cls(files.file, snapshot, targets, apart, kinds)

    def claim(self, outputs: Outputs) -> None:
        """Raise `InputError` if a copy would replace a file that it may not."""
        for file, target in self.targets.items():
            outputs.claim(target, self.kinds[file])

    def is_copied_as_it_is(self) -> bool:
        """Say whether the output already holds the input, byte for byte."""
        if self.apart:
            return all(
                target.is_file() and filecmp.cmp(file, target, False) for file, target in self.targets.items()
            )
        if not (target := self.targets[self.file]).is_file():
            return False
        with target.open("rb") as file:
            return all(file.read(len(chunk)) == chunk for chunk in self.snapshot.content()) and not file.read(
                1
            )

    def write(self, content: Iterator[bytes], paths: RepairPaths, outputs: Outputs) -> None:
        """Write the copies, none more readable than its original."""
        copies: Mapping[Path, Iterable[bytes]] = {self.file: content}
        if self.apart:
            copies = {file: [own] for file, own in self.apart(b"".join(content)).items()}
        for file, chunks in copies.items():
            paths.make_folders(file)
            original = Path("/dev/stdin") if str(file) == STANDARD_INPUT else file
            with outputs.open(self.targets[file], self.kinds[file], binary=True, copy_of=original) as copy:
                copy.writelines(chunks)
