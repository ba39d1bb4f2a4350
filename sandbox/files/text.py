"""Reading and saving text in any Unicode encoding, with any line ends, packed or not, also from a pipe."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Self

from sandbox.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Control characters other than tab and line feed, marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

MAX_CHARACTERS = 256 * 2**20
"""The most that is held in memory at once: a line, a JSON value, or the messages or spans of a file."""

GZIP_WINDOW = 128 * 2**10
MAX_EXPANDED = 32 * 2**20
"""What any `GZIP_WINDOW` packed bytes may expand to. A ratio, so that a large dataset is not refused."""


_BLOCK = 2**16
_BINARY = "this is binary data, not text. Check that it is the right file."
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

STANDARD_INPUT = "-"
ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_GZIP_FRAMING = 31
PACKING_FAULTS = (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError)

_CHUNK = 2**13


def read_text(path: Path | str) -> str:
    """Read a whole text file, or raise `InputError`."""
    text = "".join(read_blocks(path))
    if fault := text_fault(text, 0, len(text), shown_name(path), 1):
        raise fault
    return text


def read_blocks(path: Path | str) -> Generator[str, None, None]:
    """Read a text file in runs of whole lines, with every line end turned into `\\n`.

    Bytes that are not text are let through, so that one bad line spoils no other. See `text_fault`.
    """
    name = shown_name(path)
    with opened(path) as file:
        yield from (block for block, _ in decoded(file, name, newline=None))


def text_fault(text: str, start: int, end: int, name: str, first_line: int) -> InputError | None:
    """Find what is not text in a stretch that was decoded, and that starts on `first_line`."""
    if text.isascii() and text.find("\0", start, end) < 0:  # Far quicker than the pattern.
        return None
    if not (found := _NOT_TEXT.search(text, start, end)):
        return None
    line = first_line + text.count("\n", start, found.start())
    if text.find("\0", start, end) >= 0:
        return InputError(f"{name}:{line}: {_BINARY}")
    return InputError(f"{name}:{line}: this is not UTF-8 or UTF-16 text. Save the file as UTF-8.")


@dataclass(frozen=True, slots=True)
class SavedText:
    """The text of a whole file, with what it takes to save other text in the same way."""

    content: bytes
    text: str
    """With its own line ends."""
    encoding: str

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Read a file, or standard input for `-`."""
        with opened(path) as file:
            content = file.read()
        return cls.of(content, shown_name(path))

    @classmethod
    def of(cls, content: bytes, name: str) -> Self:
        """Decode the bytes of a file that messages call `name`."""
        blocks = list(decoded(io.BytesIO(content), name, newline=""))
        return cls(content, "".join(block for block, _ in blocks), blocks[0][1] if blocks else "utf-8")

    def blocks(self) -> Iterator[str]:
        """Yield the text as `read_blocks` does, but with each character at its offset in `text`."""
        yield self.text.replace("\r\n", " \n").replace("\r", "\n")

    def saved(self, text: str) -> bytes:
        """Return a text as bytes, encoded and compressed as this file was."""
        if text == self.text:
            return self.content
        encoding = self.encoding
        if encoding in ("utf-16", "utf-32"):
            # These codecs read either byte order, but write only the machine's own.
            head, _ = unpacked(io.BytesIO(self.content), "")
            text, encoding = "\ufeff" + text, encoding + ("-le" if head.startswith(codecs.BOM_LE) else "-be")
        # Only half of a surrogate pair cannot be encoded, and JSON spells it as Python does.
        content = text.encode(encoding, "backslashreplace")
        return b"".join(packed_like(self.content, [content]))


def packed_like(head: bytes, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Compress as a file that starts with `head` is: with gzip, with Zstandard, or not at all."""
    if not head.startswith((_GZIP_MAGIC, _ZSTD_MAGIC)):
        yield from chunks
        return
    is_gzip = head.startswith(_GZIP_MAGIC)
    packer = (
        zlib.compressobj(zlib.Z_BEST_COMPRESSION, wbits=_GZIP_FRAMING) if is_gzip else zstd.ZstdCompressor()
    )
    yield from (packer.compress(chunk) for chunk in chunks)
    yield packer.flush()


def decoded(file: BinaryIO, name: str, newline: str | None) -> Iterator[tuple[str, str]]:
    """Yield each run of lines, with the encoding of the file."""
    line = 1
    try:
        head, content = unpacked(file, name)
        encoding = json.detect_encoding(head)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        text = io.TextIOWrapper(content, encoding=encoding, errors=errors, newline=newline)
        while block := text.read(_BLOCK) + text.readline(MAX_CHARACTERS):
            if len(block) > MAX_CHARACTERS:
                line += block.count("\n", 0, -1)
                raise InputError(
                    f"{name}:{line}: this line is over {MAX_CHARACTERS:,} characters long. Split the file."
                )
            yield block, encoding
            line += block.count("\n")
    except PACKING_FAULTS as error:
        raise InputError(
            f"{name}:{line}: the Zstandard or gzip data is cut short or damaged. Copy it again."
        ) from error
    except UnicodeError as error:
        cause = "the file is cut short, or is not text. Save it as UTF-8." if any(head) else _BINARY
        raise InputError(f"{name}:{line}: {cause}") from error


def path_of(file: Path | str) -> Path:
    """The path at which the system knows an input. Standard input has one too."""
    return Path("/dev/stdin" if str(file) == STANDARD_INPUT else file)


def shown_name(path: Path | str) -> str:
    """Return what messages call a path."""
    return "<stdin>" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def opened(path: Path | str) -> Iterator[BinaryIO]:
    """Open a file, or standard input for `-`. Failing to open or to read it is an `InputError`."""
    try:
        if str(path) != STANDARD_INPUT:
            with Path(path).open("rb") as file:
                yield file
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError("-: nothing is piped to standard input. Pipe a file in, or name one.")
        else:
            yield sys.stdin.buffer
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path}: this is a folder. Name a file in it.") from error
    except OSError as error:
        raise InputError(f"{shown_name(path)}: cannot read it: {error.strerror}.") from error


def unpacked(file: BinaryIO, name: str) -> tuple[bytes, BinaryIO]:
    """Return the first four bytes of a file's content, and the whole of it, without seeking."""
    head = file.read(4)
    if head == ZIP_MAGIC:
        raise InputError(
            f"{name}: this is a zip archive. Unpack it. Only an Inspect log is read as it is, "
            "when it is named as a file, and it cannot be repaired."
        )
    chunks: Iterator[bytes] = chain([head], iter(partial(file.read, _CHUNK), b""))
    if head.startswith((_GZIP_MAGIC, _ZSTD_MAGIC)):
        content = io.BufferedReader(ChunkReader(_expanded(ChunkReader(chunks), name, head)))
        head = content.read(4)
        chunks = chain([head], iter(content.read1, b""))
    return head, io.BufferedReader(ChunkReader(chunks))


class ChunkReader(io.RawIOBase):
    """Chunks as one file, which counts what has been read from it."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._unread = memoryview(b"")
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        self.count += size
        return size


def _expanded(packed: ChunkReader, name: str, head: bytes) -> Iterator[bytes]:
    """Expand a window at a time, so that a bomb is refused before any of it is parsed."""
    method = "gzip" if head.startswith(_GZIP_MAGIC) else "Zstandard"
    with gzip.GzipFile(fileobj=packed, mode="rb") if method == "gzip" else zstd.ZstdFile(packed) as file:
        window, end = bytearray(), GZIP_WINDOW
        try:
            while chunk := file.read1(2**16):
                window += chunk
                if len(window) > MAX_EXPANDED:
                    raise InputError(
                        f"{name}: this {method} data expands more than {MAX_EXPANDED // GZIP_WINDOW}-fold, "
                        f"as a {method} bomb does. If you trust it, unpack it first."
                    )
                if packed.count >= end:
                    yield bytes(window)
                    window, end = bytearray(), packed.count + GZIP_WINDOW
        except PACKING_FAULTS:
            # What came before the damage can still be read.
            if window:
                yield bytes(window)
            raise
        yield bytes(window)


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
