"""The files that a path stands for."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sandbox.runtime.errors import InputError
from sandbox.runtime.streams import STANDARD_INPUT

SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz")


def is_folder(path: Path | str) -> bool:
    with suppress(OSError):
        return str(path) != STANDARD_INPUT and Path(path).is_dir()
    return False


def trace_files(path: Path | str) -> list[Path]:
    """A file itself, or the trace files in and under a folder, in order of name."""
    if not is_folder(path):
        return [Path(path)]
    files = list(_walk(Path(path), set()))
    if not files:
        raise InputError(f"{path}: this folder holds no {', '.join(SUFFIXES)} file. Check the path.")
    return files


def input_files(path: Path | str) -> list[Path]:
    """What reading `path` opens, and so no output may replace."""
    return [Path("/dev/stdin")] if str(path) == STANDARD_INPUT else trace_files(path)


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Links are followed, to each folder once."""
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        # Reading it then fails with the cause, as it does for a file that cannot be opened.
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if is_folder(entry.absolute()):
            yield from _walk(entry, visited)
        elif entry.suffix.lower() in SUFFIXES:
            yield entry
