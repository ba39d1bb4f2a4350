"""JSON values, streamed from JSON Lines, an array or a single document, each with its place in the file."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sandbox.runtime.errors import InputError
from sandbox.runtime.text import MAX_CHARACTERS, read_blocks

_DECODER = json.JSONDecoder()
# Files joined with `cat` keep their byte-order marks.
_BLANK = re.compile("[ \t\n\ufeff]*")
# What people and chat models put in JSON, by how it looks at the point where parsing stops.
_SLIPS = (
    (re.compile("```"), "remove the Markdown fence"),
    (re.compile("#|//|/[*]"), "JSON has no comments"),
    (re.compile("['‘“]"), "JSON needs straight double quotes"),
    (re.compile(r"(?<=,)[]}]|,\s*[]}]"), "remove the comma before the closing bracket"),
)


@dataclass(frozen=True, slots=True)
class Document:
    value: object
    where: str
    """For messages: `runs.jsonl:12`."""


def read_documents(path: Path | str, *, split_arrays: bool = True) -> Iterator[Document]:
    """Each top-level value of the file in turn. An array gives its items, unless `split_arrays` is off."""
    found = False
    with closing(read_blocks(path)) as blocks:
        cursor = _Cursor(path, blocks)
        while next_character := cursor.peek():
            for document in cursor.items() if split_arrays and next_character == "[" else [cursor.take()]:
                found = True
                yield document
    if not found:
        raise InputError(f"{path}:1: the file is empty. It should hold JSON, or one JSON object to a line.")


class _Cursor:
    """A position in a file, of which only the current value need be in memory.

    The buffer always ends at a line end, and no JSON token spans lines. So a value that fails at the very
    end of the buffer is unfinished, and one that fails sooner is wrong.
    """

    def __init__(self, path: Path | str, blocks: Iterator[str]) -> None:
        self._path = path
        self._blocks = blocks
        self._buffer = ""
        self._position = 0
        self._line = 1

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end of the file."""
        while True:
            blank = _BLANK.match(self._buffer, self._position)
            self._advance(blank.end() if blank else self._position)
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def take(self, note: str = "") -> Document:
        where = f"{self._path}:{self._line}{note}"
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                if error.pos < len(self._buffer) or not self._read_more():
                    raise self._malformed(error) from None
            except RecursionError:
                raise InputError(f"{where}: this JSON is nested too deeply to read.") from None
            except ValueError:
                raise InputError(f"{where}: a number has too many digits. Put it in quotes.") from None
            else:
                self._advance(end)
                return Document(value, where)

    def items(self) -> Iterator[Document]:
        opened, count = self._line, 0
        self._advance(self._position + 1)
        while (next_character := self.peek()) != "]":
            if not next_character:
                raise InputError(
                    f"{self._path}:{opened}: the array that starts here never ends. Was the file cut short?"
                )
            if count:
                if next_character != ",":
                    raise InputError(f"{self._path}:{self._line}: not valid JSON: expecting ',' or ']'.")
                self._advance(self._position + 1)
                self.peek()
            count += 1
            yield self.take(f" (item {count})" if self._line == opened else "")
        self._advance(self._position + 1)

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """At least double what is unread, so that parsing a long value again and again stays linear."""
        unread = self._buffer[self._position :]
        if len(unread) > MAX_CHARACTERS:
            raise InputError(
                f"{self._path}:{self._line}: this value is over {MAX_CHARACTERS:,} characters long. Split it."
            )
        more, size = [], 0
        for block in self._blocks:
            more.append(block)
            size += len(block)
            if size >= len(unread):
                break
        if more:
            self._buffer, self._position = "".join([unread, *more]), 0
        return bool(more)

    def _malformed(self, error: json.JSONDecodeError) -> InputError:
        if error.pos >= len(self._buffer) or error.msg.startswith("Unterminated"):
            return InputError(
                f"{self._path}:{self._line}: the JSON that starts here never ends. Was the file cut short?"
            )
        line = self._line + self._buffer.count("\n", self._position, error.pos)
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        if error.msg.startswith("Invalid control"):
            cause = "the line ends inside a string" if self._buffer[error.pos] == "\n" else cause
        else:
            cause = next((slip for sign, slip in _SLIPS if sign.match(self._buffer, error.pos)), cause)
        start = f", in the value that starts on line {self._line}" if line != self._line else ""
        return InputError(f"{self._path}:{line}: not valid JSON at column {error.colno}: {cause}{start}.")
