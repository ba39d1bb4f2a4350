"""Writing files so that each is either whole or absent. What may be replaced is decided in `outputs`."""

import errno
import glob
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from sandbox.errors import InputError, RunError

DRAFTS = f".*.{'[0-9a-f]' * 12}.partial"
"""The names of files that are still being written, as a glob."""

_TURN = f".turn.{'0' * 12}.partial"
"""The lock of the run that is committing. It is named as a draft, so that it is passed over as one."""
_MOST_LOCKED = 64
"""Each locked draft takes a file descriptor."""
_DISK_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO}
_STANDARD_OUTPUTS = (1, 2)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Drafts:
    """Files that are written beside their targets, and take their places together or not at all."""

    def __init__(self) -> None:
        self._targets: dict[Path, Path] = {}
        """For each finished draft, the file that it will replace."""
        self._new_folders: list[Path] = []
        self._locks = ExitStack()
        self._has_turn = False

    @contextmanager
    def open(self, path: Path, *, binary: bool, as_private_as: Sequence[Path] = ()) -> Iterator[IO[Any]]:
        """Open a draft of `path`, which nobody may read who may not read all of `as_private_as`.

        Text is UTF-8, with line ends as written. Devices and pipes are written to, never replaced.
        """
        try:
            with reporting_a_bad_path(path):
                stream = _existing_stream(path)
            with (
                self._draft(path, binary, as_private_as) if stream is None else _open(stream, binary) as file
            ):
                yield file
        except OSError as error:
            if error.errno not in _DISK_FAULTS:
                raise
            raise RunError(f"{path}: {error.strerror}. Free some space, or write somewhere else.") from error

    def commit(self) -> None:
        """Put the finished drafts in place. Runs take turns, so that the files of two never mix."""
        if len(self._targets) > 1:
            self._take_turn()
        for draft, target in self._targets.items():
            with reporting_a_bad_path(target):
                draft.replace(target)
        self._targets.clear()
        self._new_folders.clear()

    def close(self) -> None:
        """Delete the drafts that were not committed, and the folders that were made for them."""
        with self._locks:
            for draft in self._targets:
                draft.unlink(missing_ok=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()

    @contextmanager
    def _draft(self, path: Path, binary: bool, originals: Sequence[Path]) -> Iterator[IO[Any]]:
        target = Path(os.path.realpath(path))
        draft = _draft_for(target)
        # Past this many, another run is kept from the drafts by waiting for its turn.
        if is_one_of_many := len(self._targets) >= _MOST_LOCKED:
            self._take_turn()
        with ExitStack() as unfinished, ExitStack() as while_open:
            with reporting_a_bad_path(path):
                self._new_folders += [folder for folder in reversed(target.parents) if not folder.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
                remove_abandoned(target.parent.glob(DRAFTS.replace("*", glob.escape(target.name[:50]))))
                allowed = 0o7777
                for original in originals:
                    allowed &= _allowed_mode(original, target.parent)
                unfinished.callback(draft.unlink, missing_ok=True)
                descriptor = _locked_draft(draft, while_open if is_one_of_many else self._locks, allowed)
            with _open(descriptor, binary) as file:
                with suppress(OSError):
                    draft.chmod(stat.S_IMODE(target.stat().st_mode) & allowed)
                yield file
                file.flush()
                os.fsync(file.fileno())
            self._targets[draft] = target
            unfinished.pop_all()

    def _take_turn(self) -> None:
        path = min(self._targets.values(), key=lambda target: (len(target.parts), target)).with_name(_TURN)
        while not self._has_turn:
            with ExitStack() as attempt:
                with reporting_a_bad_path(path):
                    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
                attempt.callback(os.close, descriptor)
                try_lock(descriptor, wait=True)
                # The run before this one deletes the file as it leaves.
                with suppress(FileNotFoundError):
                    self._has_turn = os.path.samestat(os.fstat(descriptor), path.stat())
                if self._has_turn:
                    self._locks.enter_context(attempt.pop_all())
                    self._locks.callback(_remove_if_possible, path)


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` if the block ends well. It is for a folder of our own making."""
    with closing(Drafts()) as drafts:
        with drafts.open(path, binary=True) as file:
            yield file
        drafts.commit()


def write_private(path: Path, content: bytes) -> None:
    """Replace a file, whole or not at all, with one that only its owner may read.

    This is for the entries of a cache. Threads may write one path at once, the folder must exist and is
    never listed, and nothing waits for the disk. A failure is a plain `OSError`.
    """
    draft = _draft_for(path)
    try:
        with _open(os.open(draft, _CREATE, 0o600), binary=True) as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def reporting_a_bad_path(path: Path) -> Iterator[None]:
    """Turn an `OSError` into an `InputError` about `path`, unless the disk is at fault."""
    try:
        yield
    except OSError as error:
        if error.errno in _DISK_FAULTS:
            raise
        raise InputError(f"{path}: cannot write here: {error.strerror}. Choose another output.") from error


def is_stream(path: Path) -> bool:
    """Say whether `path` is a device, a pipe, or where our own output was redirected."""
    with suppress(OSError):
        status = path.stat()
        is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        return not is_stored or any(os.path.samestat(status, os.fstat(each)) for each in _STANDARD_OUTPUTS)
    return False


def _existing_stream(path: Path) -> int | None:
    """Open `path` if it is a device, a pipe, or where our own output was redirected."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    for descriptor in _STANDARD_OUTPUTS:
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return os.dup(descriptor)
    return None if stat.S_ISREG(status.st_mode) else os.open(path, os.O_WRONLY)


def _open(descriptor: int, binary: bool) -> IO[Any]:
    if binary:
        return os.fdopen(descriptor, "wb")
    return os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline="")


def _draft_for(target: Path) -> Path:
    return target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.partial")


def _remove_if_possible(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _allowed_mode(original: Path, folder: Path) -> int:
    """Find the permissions that let nobody read a new file in `folder` who may not read `original`."""
    try:
        status, place = original.stat(), folder.stat()
        # A file in a closed folder is private, whatever its own mode.
        gates = [
            each.stat().st_mode for each in original.resolve().parents if not folder.is_relative_to(each)
        ]
    except OSError:
        return stat.S_IRWXU
    inherits = place.st_mode & stat.S_ISGID or sys.platform in ("darwin", "win32")
    same_group = status.st_gid == (place.st_gid if inherits else os.getegid())
    is_reachable = all(mode & stat.S_IXOTH for mode in gates)
    is_public = is_reachable and status.st_mode & stat.S_IROTH
    for_group = is_public or (same_group and all(mode & stat.S_IXGRP for mode in gates))
    shared = (stat.S_IRWXO if is_reachable else 0) | (stat.S_IRWXG if for_group else 0)
    return stat.S_IRWXU | (status.st_mode & shared if stat.S_ISREG(status.st_mode) else 0)


def _locked_draft(draft: Path, held: ExitStack, allowed: int) -> int:
    """Create a file that no other run takes for abandoned until `held` is closed."""
    while True:
        descriptor = os.open(draft, _CREATE, 0o666 & allowed)
        if (ours := try_lock(descriptor)) is None:
            return descriptor
        if ours and draft.exists():
            held.callback(os.close, os.dup(descriptor))
            return descriptor
        # Another run came upon it before it was locked.
        os.close(descriptor)
        draft.unlink(missing_ok=True)


def remove_abandoned(drafts: Iterable[Path]) -> None:
    """Delete the drafts that nobody has locked, which runs that were killed have left behind."""
    for draft in drafts:
        with suppress(OSError):
            if draft.is_file():
                with draft.open("rb") as file:
                    if try_lock(file.fileno()):
                        draft.unlink()


@contextmanager
def folder_lock(path: Path) -> Iterator[None]:
    """Take turns with other runs that read a file and then replace it. Its folder, which stays, is locked."""
    with ExitStack() as held:
        with suppress(OSError):
            descriptor = os.open(path.resolve().parent, os.O_RDONLY)
            held.callback(os.close, descriptor)
            try_lock(descriptor, wait=True)
        yield


def try_lock(descriptor: int, *, wait: bool = False) -> bool | None:
    """Lock a file until it is closed or its process dies. Say whether that worked, or None if unsupported."""
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True
