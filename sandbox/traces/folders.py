"""Listing the files that a path stands for: itself, or the trace files in and under a folder."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from sandbox.errors import InputError, Setting
from sandbox.files.shards import Manifest, ShardFile, verified_shards
from sandbox.files.text import STANDARD_INPUT, path_of
from sandbox.traces.catalogue import FORMATS
from sandbox.traces.contents import holds_traces
from sandbox.traces.protocol import TraceFormat
from sandbox.traces.refusals import no_trace_in
from sandbox.traces.subagents import TraceFiles, with_subagents, with_subagents_nearby

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval")
_PACKED = (".gz", ".zst")
_TOOLING = {
    *(".git", ".hg", ".svn", "node_modules", "site-packages", ".terraform", ".tox", ".ipynb_checkpoints"),
    *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"),
}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_LONGEST_EMPTY = 16


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file in a folder that was not read as a trace, or a folder that was not entered."""

    file: Path
    reason: str


OnSkip: TypeAlias = Callable[[SkippedFile], None]


def is_folder(path: Path | str) -> bool:
    """Say whether a path is a folder. `-` never is."""
    with suppress(OSError):
        return str(path) != STANDARD_INPUT and Path(path).is_dir()
    return False


def trace_files(
    path: Path | str, formats: Sequence[TraceFormat] = FORMATS, on_skip: OnSkip | None = None
) -> list[TraceFiles]:
    """List a file itself, or the trace files under a folder in order of name, each with its sub-agents'.

    Raises:
        InputError: The folder has no such file, or holds shards that are incomplete or altered.
    """
    if not is_folder(path):
        return [with_subagents_nearby(Path(path), formats)]
    return with_subagents(_files_under(Path(path), formats, on_skip, verify=True), formats)


def listed_shards(path: Path | str, formats: Sequence[TraceFormat] = FORMATS) -> list[ShardFile]:
    """Check a folder that holds shards and no other trace, and list them. Any other path has none."""
    if not is_folder(path) or (manifest := Manifest.read(Path(path))) is None:
        return []
    shards = [file for shard in manifest.shards for file in shard if file.size]
    alone = [TraceFiles(Path(path) / shard.name) for shard in shards]
    return shards if trace_files(path, formats) == alone else []


def input_files(path: Path | str) -> list[Path]:
    """List the files that reading `path` opens, which no output may replace."""
    if str(path) == STANDARD_INPUT:
        return [path_of(path)]
    if is_folder(path):
        return _files_under(Path(path), FORMATS, None, verify=False)
    return list(with_subagents_nearby(Path(path), FORMATS).all)


def _files_under(
    folder: Path, formats: Sequence[TraceFormat], on_skip: OnSkip | None, *, verify: bool
) -> list[Path]:
    files = []
    for found in _walk(folder, formats, set(), verify=verify, hidden=False):
        if isinstance(found, Path):
            files.append(found)
        elif on_skip:
            on_skip(found)
    if not files:
        raise no_trace_in(folder)
    return files


def _walk(
    folder: Path, formats: Sequence[TraceFormat], visited: set[Path], *, verify: bool, hidden: bool
) -> Iterator[Path | SkippedFile]:
    """Yield a folder's trace files and what it passes over, following links to each folder once.

    A visible file with a trace's name is always read, so that damage to it is told. Others go by content.
    """
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        # Reading it then fails with the cause, as it does for a file that cannot be opened.
        yield folder
        return
    visible = {entry for entry in entries if not hidden and not entry.name.startswith(".")}
    named = set(filter(_is_trace_file, visible))
    shards = _readable_shards(folder, named) if verify and not hidden else None
    yield from shards or ()
    for entry in entries:
        if is_folder(entry.absolute()):
            if _is_tooling(entry):
                yield SkippedFile(entry, "it holds version control, packages or a tool's cache")
            else:
                yield from _walk(entry, formats, visited, verify=verify, hidden=entry not in visible)
        elif entry in named and shards is not None:
            continue
        elif _is_empty(entry):
            yield SkippedFile(entry, "it is empty")
        elif entry in named or holds_traces(entry, formats):
            yield entry
        else:
            yield SkippedFile(entry, "it holds no trace")


def _readable_shards(folder: Path, named: set[Path]) -> list[Path] | None:
    shards = verified_shards(folder, named)
    if shards and not _is_trace_file(shards[0]):
        records = Setting.of("format", "records")
        raise InputError.naming("{}: Parquet shards cannot be read back. Generate with {}.", folder, records)
    return shards


def _is_tooling(folder: Path) -> bool:
    return folder.name in _TOOLING or any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS)


def _is_trace_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _PACKED:
        suffix = Path(path.stem).suffix.lower() or ".json"
    return suffix in _SUFFIXES and not is_folder(path.absolute())


def _is_empty(file: Path) -> bool:
    with suppress(OSError):
        is_short = file.is_file() and file.stat().st_size < _LONGEST_EMPTY
        return is_short and file.read_bytes().strip() in (b"", b"[]")
    return False
