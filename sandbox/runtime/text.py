"""Text files as people save them: any Unicode encoding, any line ends, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

from sandbox.runtime.errors import InputError

MAX_CHARACTERS = 256 * 2**20
"""The most that is held in memory at once: one line, or one document."""

_BLOCK = 2**16
_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_text(path: Path | str) -> str:
    return "".join(read_blocks(path))


def read_blocks(path: Path | str) -> Generator[str, None, None]:
    """The text in runs of whole lines, with every line end turned into `\\n`."""
    line = 1
    try:
        with ExitStack() as stack:
            file = _decoded(Path(path), stack)
            while block := file.read(_BLOCK) + file.readline(MAX_CHARACTERS):
                _check(block, path, line)
                yield block
                line += block.count("\n")
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path}: this is a folder. Name a file in it.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}:{line}: the gzip data is cut short or damaged. Copy it again.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path}:{line}: the file is cut short, or is not text. Save it as UTF-8."
        ) from error
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}.") from error


def _decoded(path: Path, stack: ExitStack) -> io.TextIOWrapper:
    # Peeking, not seeking, so that pipes can be read too.
    raw: io.BufferedReader | gzip.GzipFile = stack.enter_context(path.open("rb"))
    if raw.peek(2).startswith(_GZIP_MAGIC):
        raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
    encoding = json.detect_encoding(raw.peek(4)[:4])
    # Bad UTF-8 is let through, so that `_check` can name its line.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    return stack.enter_context(io.TextIOWrapper(raw, encoding=encoding, errors=errors))


def _check(block: str, path: Path | str, first_line: int) -> None:
    def fault(position: int, cause: str) -> InputError:
        line = first_line + block.count("\n", 0, position)
        return InputError(f"{path}:{line}: {cause}")

    if "\0" in block:
        raise fault(block.index("\0"), "this is binary data, not text. Check that it is the right file.")
    if not block.isascii() and (undecoded := _UNDECODED.search(block)):
        raise fault(undecoded.start(), "this is not UTF-8 or UTF-16 text. Save the file as UTF-8.")
    if len(block) > MAX_CHARACTERS:
        raise fault(len(block) - 1, f"this line is over {MAX_CHARACTERS:,} characters long. Split the file.")
