"""Keeping more than fits in memory: a list that spills to disk, and a file's content as it was when read."""

import codecs
import json
import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from io import BufferedReader, BytesIO
from itertools import chain
from typing import IO, Any, BinaryIO, TypeVar

from sandbox.errors import PICKLING_FAULTS, RunError
from sandbox.files.text import ChunkReader, decoded, packed_like, unpacked

T = TypeVar("T")

IN_MEMORY = 2**20
"""A spool keeps items in memory until their sizes add up to this."""

_CHUNK = 2**18


class Spool(Sequence[T]):
    """A list whose later items are pickled into a nameless file, which only this process can read.

    Args:
        shared: Objects that items refer to, which stay in memory and need not be picklable.
    """

    def __init__(self, shared: Iterable[object] = ()) -> None:
        self._shared = {id(each): each for each in shared}
        self._in_memory: dict[int, T] = {}
        self._size = 0
        self._offsets: list[int] = []
        self._file: IO[bytes] | None = None

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        if index in self._in_memory or self._file is None:
            return self._in_memory[index]
        self._file.seek(self._offsets[index])
        return _Unpickler(self._file, self._shared).load()

    def append(self, item: T, size: int) -> None:
        """Add an item that stands for `size` characters or bytes."""
        if self._size >= IN_MEMORY and (pickled := self._pickled(item)):
            self._offsets.append(self._write(pickled))
            return
        self._in_memory[len(self)] = item
        self._offsets.append(0)
        self._size += size

    def close(self) -> None:
        """Delete the file now. Otherwise it goes when the spool does."""
        if self._file:
            _discard(self._file)

    def _pickled(self, item: T) -> bytes | None:
        buffer = BytesIO()
        try:
            (_Pickler(buffer, self._shared) if self._shared else pickle.Pickler(buffer)).dump(item)
        except PICKLING_FAULTS:
            # A record made in Python may hold any kind of mapping.
            return None
        return buffer.getvalue()

    def _write(self, pickled: bytes) -> int:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(pickled)
            self._file.flush()
        except OSError as error:
            raise RunError(
                f"cannot keep a working copy: {error.strerror}. Set TMPDIR to a folder with free space."
            ) from error
        return offset


def _discard(file: IO[bytes]) -> None:
    # Closing tries again to write what a full disk refused.
    with suppress(OSError):
        file.close()


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], shared: Mapping[int, object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_id(self, value: object) -> int | None:
        return id(value) if id(value) in self._shared else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], shared: Mapping[int, object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, key: int) -> object:
        return self._shared[key]


class TextSnapshot:
    """A text file as it was when it was read, even if it was a pipe or a log that is still growing."""

    def __init__(self, file: BinaryIO, name: str, spool: Spool[bytes]) -> None:
        first = len(spool)
        for chunk in iter(partial(file.read, _CHUNK), b""):
            spool.append(chunk, len(chunk))
        self._name, self._spool, self._chunks = name, spool, range(first, len(spool))

    def content(self) -> Iterator[bytes]:
        """Yield its bytes."""
        return map(self._spool.__getitem__, self._chunks)

    def text(self) -> Iterator[str]:
        """Yield its text in runs of whole lines, with their own line ends."""
        return (block for block, _ in decoded(self._open(), self._name, newline=""))

    def saved(self, texts: Iterable[str]) -> Iterator[bytes]:
        """Yield other text as bytes, encoded and compressed as this file was."""
        head, _ = unpacked(self._open(), self._name)
        encoding: str = json.detect_encoding(head)
        if encoding in ("utf-16", "utf-32"):
            # These codecs read either byte order, but write only the machine's own.
            texts = chain("\ufeff", texts)
            encoding += "-le" if head.startswith(codecs.BOM_LE) else "-be"
        # Only half of a surrogate pair cannot be encoded, and JSON spells it as Python does.
        chunks = codecs.iterencode(texts, encoding, "backslashreplace")
        yield from packed_like(self._open().read(4), chunks)

    def _open(self) -> BinaryIO:
        return BufferedReader(ChunkReader(self.content()))


class ForwardText:
    """A text that is read once, from start to end, in stretches given by offset."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._block, self._start, self._position = blocks, "", 0, 0

    def until(self, end: float) -> Iterator[str]:
        """Yield the text from where the last stretch ended to `end`, or to the end of the text."""
        while self._position < end:
            if self._position == self._start + len(self._block):
                self._start, self._block = self._position, next(self._blocks, "")
                if not self._block:
                    return
            begin, self._position = self._position, int(min(end, self._start + len(self._block)))
            yield self._block[begin - self._start : self._position - self._start]

    def skip_to(self, end: int) -> None:
        """Pass over the text up to `end`."""
        for _ in self.until(end):
            pass
