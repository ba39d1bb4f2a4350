"""The one rule for what a run may write over.

An output never replaces an input. It replaces another file only if that is, by its content, an earlier output
of the same kind, or if the user forces it. An empty file, a device and a pipe have nothing to lose.
"""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, Self, TextIO, overload

from sandbox.errors import InputError, Setting
from sandbox.files.atomic import Drafts

FORCE = Setting("force=True", "--force")

_END_BYTES = 256_000


@dataclass(frozen=True, slots=True)
class OutputKind:
    """A kind of file that we write, and how to tell one by its content, whichever release wrote it."""

    name: str
    """As it stands in "this file is not an earlier …"."""
    recognises: Callable[[Path], bool]
    """It may also say no by raising `InputError` or `OSError`."""

    @classmethod
    def matching(cls, name: str, pattern: str) -> Self:
        """A kind of file that starts with a pattern. Of a long file, the pattern sees only the two ends."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                start = file.read(_END_BYTES)
                file.seek(max(len(start), path.stat().st_size - _END_BYTES))
                return bool(re.match(pattern.encode(), start + file.read(), re.DOTALL))

        return cls(name, recognises)

    @classmethod
    def of_lines(cls, name: str, pattern: str) -> Self:
        """A kind of file in which every line starts with a pattern."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return all(map(re.compile(pattern.encode()).match, filter(bytes.strip, file)))

        return cls(name, recognises)

    @classmethod
    def of_table(cls, name: str, columns: str) -> Self:
        """A kind of CSV file whose header has at least these columns, which spaces part."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return set(columns.encode().split()) <= set(file.readline(_END_BYTES).rstrip().split(b","))

        return cls(name, recognises)

    def describes(self, path: Path) -> bool:
        """Say whether `path` is a file of this kind."""
        try:
            return path.is_file() and self.recognises(path)
        except (InputError, OSError):
            return False


class _Version(NamedTuple):
    """What tells one state of a file from another."""

    identity: tuple[int, int]
    size: int
    modified: int


class Outputs:
    """The files that one run writes. They take their places together, if the `with` block ends well.

    Args:
        inputs: The files that the run reads, which nothing may replace.
        found: Files that it comes upon in a folder. They are inputs too, unless they are earlier outputs.
        force: Whether to replace a file that is no earlier output.
        private: Whether the outputs show values, and so may be no more readable than any input.
    """

    def __init__(
        self,
        inputs: Iterable[Path] = (),
        *,
        found: Iterable[Path] = (),
        force: bool = False,
        private: bool = False,
    ) -> None:
        self._inputs, self._found = _by_identity(inputs), _by_identity(found)
        self._force = force
        self._originals = [*self._inputs.values(), *self._found.values()] if private else []
        self._claims: dict[Path, tuple[OutputKind, _Version | None]] = {}
        self._opened: dict[Path, Path] = {}
        """For each target, the name that it was given by."""
        self._drafts = Drafts()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with closing(self._drafts):
            if error is None:
                # A file may have appeared while the run was at work.
                for target, path in self._opened.items():
                    self.claim(path, self._claims[target][0])
                self._drafts.commit()

    def claim(self, path: Path, kind: OutputKind) -> None:
        """Raise `InputError` unless `path` may be written. Call it before any work, so that none is lost."""
        # Resolved first, because "new/../input" names nothing until its folder has been made.
        target = Path(os.path.realpath(path))
        version = _version(target) if os.path.isfile(target) else None  # noqa: PTH113 (never raises)
        if version and _is_imported(target, version):
            raise InputError(f"{path}: this would overwrite the input {target.name}. Choose another output.")
        if version and self._claims.get(target) != (kind, version):
            source = self._inputs.get(version.identity)
            if source or not kind.describes(target):
                if source := source or self._found.get(version.identity):
                    raise InputError(
                        f"{path}: this would overwrite the input {source}. Choose another output."
                    )
                if version.size and not self._force and not _is_our_own_output(version):
                    raise refusal(path, kind)
        self._claims[target] = kind, version

    @overload
    def open(
        self, path: Path, kind: OutputKind, *, binary: Literal[False] = False
    ) -> AbstractContextManager[TextIO]: ...
    @overload
    def open(
        self, path: Path, kind: OutputKind, *, binary: Literal[True], copy_of: Path | None = None
    ) -> AbstractContextManager[BinaryIO]: ...
    def open(
        self, path: Path, kind: OutputKind, *, binary: bool = False, copy_of: Path | None = None
    ) -> AbstractContextManager[Any]:
        """Claim a file and open its draft. A copy is no more readable than its original."""
        self.claim(path, kind)
        if (target := Path(os.path.realpath(path))) in self._opened:
            raise InputError(f"{path}: two outputs would be written here. Give each its own file.")
        self._opened[target] = path
        return self._drafts.open(path, binary=binary, as_private_as=[copy_of] if copy_of else self._originals)


def joining(outputs: Outputs | None) -> AbstractContextManager[Outputs]:
    """Write among the caller's outputs, which the caller commits, or else on one's own."""
    return nullcontext(outputs) if outputs else Outputs()


def refusal(path: Path, kind: OutputKind) -> InputError:
    """The error for a file that only force may replace."""
    return InputError.naming(
        "{}: this file exists, and is not an earlier {}. Choose another output, or give {} to replace it.",
        path,
        kind.name,
        FORCE,
    )


def _version(path: Path) -> _Version | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return _Version((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


def _by_identity(paths: Iterable[Path]) -> dict[tuple[int, int], Path]:
    """Index files by device and inode, so that they are known under any name or link."""
    return {version.identity: Path(path) for path in paths if (version := _version(Path(path)))}


def _is_imported(path: Path, version: _Version) -> bool:
    """Say whether a file is code that this process runs, such as a user's agent, strategy or tools."""
    if path.suffix != ".py":
        return False
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    return version.identity in _by_identity(Path(file) for file in files if isinstance(file, str))


def _is_our_own_output(version: _Version) -> bool:
    """Say whether the shell sent standard output or error to this file, which is then only added to."""
    for descriptor in (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and (status.st_dev, status.st_ino) == version.identity:
                return True
    return False
