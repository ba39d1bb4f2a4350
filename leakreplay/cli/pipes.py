"""Finishing a command's files after its reader has gone, as with `| head -1`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast


class _TolerantStream:
    """A stream that discards what is written once it has failed, as when its pipe is closed."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.fault: OSError | None = None

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self.fault = error
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self.fault = error

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def deferring_broken_pipe() -> Iterator[None]:
    """Put off any failure of standard output or error until the block has done its work."""
    out, err = _TolerantStream(sys.stdout), _TolerantStream(sys.stderr)
    with redirect_stdout(cast("TextIO", out)), redirect_stderr(cast("TextIO", err)):
        yield
    if fault := out.fault or err.fault:
        raise fault
