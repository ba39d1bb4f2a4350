"""Streaming JSON values from JSON Lines, an array or a single document, each with its place in the file."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sandbox.errors import InputError
from sandbox.files.text import MAX_CHARACTERS, read_blocks, shown_name, text_fault

MAX_DEPTH = 128
"""Levels of arrays and objects. Code that walks a value by recursion relies on it."""


# Files joined with `cat` keep their byte-order marks.
_BLANK = re.compile("[ \t\n\ufeff]*")
_FULL_LINE = r"[\[{][ \t]*+\S[^\n]*+\n[\n\ufeff]*+"
# Signs of JSON Lines: after a full line comes another list, or any value without a comma after it.
_LIST_FOLLOWS = re.compile(_FULL_LINE + r"\[")
_VALUE_FOLLOWS = re.compile(_FULL_LINE + r"[\[{](?![^\n]*,[ \t]*\n)")
# Line breaks to str.splitlines, and halves of a surrogate pair, which UTF-8 cannot hold.
_UNSAFE_IN_A_LINE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_LONE_LINE = re.compile(r"([^\n]*+)\n*+(?![ \t\]}])")
_MORE_ON_LINE = re.compile(r"[ \t]*+\S")
_STRAY_COMMA = "remove the comma before the closing bracket"
# What people and chat models put in JSON, by how it looks at the point where parsing stops.
_SLIPS = (
    (re.compile("```"), "remove the Markdown fence"),
    (re.compile("#|//|/[*]"), "JSON has no comments"),
    (re.compile("['‘“]"), "JSON needs straight double quotes"),
    (re.compile(r",\s*[]}]"), _STRAY_COMMA),
)


@dataclass(frozen=True, slots=True)
class Document:
    """A JSON value, with its place in a file."""

    value: object
    where: str
    """For messages: `runs.jsonl:12`."""
    start: int = 0
    end: int = 0
    """With `start`, the offsets of its text in the file."""
    array: int | None = None
    """For an item of a top-level array, the offset of that array."""


class ItemError(InputError):
    """A fault inside the top-level array that starts at the offset `array`."""

    def __init__(self, message: str, array: int = 0) -> None:
        super().__init__(message)
        self.array = array


class TornLineError(InputError):
    """A line of its own that is not JSON, as a writer leaves when it is killed. Its value is its text."""

    line: Document


def read_documents(path: Path | str, *, split_arrays: bool = True) -> Iterator[Document]:
    """Read each top-level value of a file. An array gives its items, unless `split_arrays` is off."""
    with closing(read_blocks(path)) as blocks:
        for found in scan(blocks, shown_name(path), split_arrays=split_arrays):
            if isinstance(found, InputError):
                raise found
            yield found


def scan(
    blocks: Iterator[str], name: str, *, split_arrays: bool = True, first_line: int = 1
) -> Iterator[Document | InputError]:
    """Yield each value of a text, or what is wrong with it. A fault that ends all reading comes last."""
    empty = True
    try:
        for found in _Cursor(name, blocks, first_line).values(split_arrays):
            empty = False
            yield found
    except InputError as error:
        yield error
    else:
        if empty:
            yield InputError(
                f"{name}:1: the file is empty. It should hold JSON, or one JSON object to a line."
            )


class _RepeatedKeyError(Exception):
    """A key with two values. Parsers differ in which they keep, so neither may be dropped unseen."""


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if fields[key] is not value and fields[key] != value:
                raise _RepeatedKeyError(key)
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


class _Cursor:
    """A position in a file, of which only the current value need be in memory.

    The buffer always ends at a line end, and no JSON token spans lines. So a value that fails at the very
    end of the buffer is unfinished, and one that fails sooner is wrong.
    """

    def __init__(self, name: str, blocks: Iterator[str], first_line: int) -> None:
        self._name = name
        self._blocks = blocks
        self._buffer = ""
        self._offset = 0
        self._position = 0
        self._line = first_line

    def values(self, split_arrays: bool) -> Iterator[Document | InputError]:
        first = True
        while next_character := self._peek():
            is_array = split_arrays and next_character == "["
            if is_array and first and not self._starts_json_lines():
                yield from self._items()
            elif isinstance(found := self._parse(), InputError):
                yield found
                self._skip_value()
            elif is_array:
                # Parsed whole first, so that a line that is cut short does not run into the next.
                yield from self._items()
            else:
                self._advance(found.end - self._offset)
                yield found
            first = False

    def _items(self) -> Iterator[Document | InputError]:
        array = self._offset + self._position
        try:
            for found in self._items_of(array):
                yield found if isinstance(found, Document) else ItemError(str(found), array)
        except InputError as error:
            raise ItemError(str(error), array) from None

    def _items_of(self, array: int) -> Iterator[Document | InputError]:
        opened, count = self._line, 0
        found: Document | InputError | None = None
        self._advance(self._position + 1)
        while (next_character := self._peek()) != "]":
            if not next_character:
                raise InputError(
                    f"{self._name}:{opened}: the array that starts here never ends. Was the file cut short?"
                )
            if isinstance(found, Document):
                if next_character != ",":
                    raise InputError(f"{self._name}:{self._line}: not valid JSON: expecting ',' or ']'.")
                self._advance(self._position + 1)
                if self._peek() == "]":
                    raise InputError(f"{self._name}:{self._line}: not valid JSON: {_STRAY_COMMA}.")
            count += 1
            found = self._parse(f" (item {count})" if self._line == opened else "", array)
            yield found
            if isinstance(found, Document):
                self._advance(found.end - self._offset)
            else:
                self._skip_value()
                if not self._peek():
                    return
        self._advance(self._position + 1)

    def _parse(self, note: str = "", array: int | None = None) -> Document | InputError:
        """Parse the value that starts here, without moving past it."""
        where = f"{self._name}:{self._line}{note}"
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
                break
            except json.JSONDecodeError as error:
                if error.pos < len(self._buffer) or not self._read_more():
                    fault = self._malformed(error, array is None)
                    return self._as_torn(fault, where) if array is None else fault
            except RecursionError:
                return too_deep(where)
            except ValueError:
                return InputError(f"{where}: a number has too many digits. Put it in quotes.")
            except _RepeatedKeyError as repeated:
                key = f'the key "{repeated}"' if re.fullmatch("[a-z_.]{1,30}", str(repeated)) else "a key"
                return InputError(f"{where}: {key} comes twice in one object, with two values. Keep one.")
        return self._checked(value, end, where, array)

    def _checked(self, value: object, end: int, where: str, array: int | None) -> Document | InputError:
        """Make a document of the value that was parsed up to `end`, or say what is wrong with it."""
        start = self._position
        if array is None and not isinstance(value, dict | list) and _MORE_ON_LINE.match(self._buffer, end):
            return self._as_torn(InputError(f"{where}: not valid JSON: this line is plain text."), where)
        if bad_text := text_fault(self._buffer, start, end, self._name, self._line):
            return bad_text
        if self._buffer.count("[", start, end) + self._buffer.count("{", start, end) > MAX_DEPTH:
            try:
                check_depth(value, where)
            except InputError as error:
                return error
        return Document(value, where, self._offset + start, self._offset + end, array)

    def _as_torn(self, fault: InputError, where: str) -> InputError:
        if not (alone := _LONE_LINE.match(self._buffer, self._position)):
            return fault
        torn, text, start = TornLineError(str(fault)), alone[1].rstrip(), self._offset + self._position
        torn.line = Document(text, where, start, start + len(text))
        return torn

    def _starts_json_lines(self) -> bool:
        if self._buffer.find("\n", self._position) == len(self._buffer) - 1:
            self._read_more(at_least=0)
        return bool(_LIST_FOLLOWS.match(self._buffer, self._position))

    def _skip_value(self) -> None:
        """Move to the next line that is not the inside or the end of a pretty-printed value."""
        indent = self._position - self._buffer.rfind("\n", 0, self._position) - 1
        before = self._buffer[self._position - indent : self._position]
        next_value = re.compile(rf"\n[ \t]{{0,{0 if before.strip() else indent}}}[^\s\]}}]")
        while not (found := next_value.search(self._buffer, self._position)):
            self._advance(max(self._position, len(self._buffer) - 1))
            if not self._read_more():
                self._advance(len(self._buffer))
                return
        self._advance(found.start())

    def _peek(self) -> str:
        """Return the next character that is not blank, or nothing at the end of the file."""
        while True:
            blank = _BLANK.match(self._buffer, self._position)
            self._advance(blank.end() if blank else self._position)
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self, at_least: int | None = None) -> bool:
        """By default, double what is unread, so that parsing a long value again and again stays linear."""
        unread = self._buffer[self._position :]
        if len(unread) > MAX_CHARACTERS:
            raise InputError(
                f"{self._name}:{self._line}: this value is over {MAX_CHARACTERS:,} characters long. Split it."
            )
        more, size = [], 0
        for block in self._blocks:
            more.append(block)
            size += len(block)
            if size >= (len(unread) if at_least is None else at_least):
                break
        if more:
            self._offset += self._position
            self._buffer, self._position = "".join([unread, *more]), 0
        return bool(more)

    def _malformed(self, error: json.JSONDecodeError, top_level: bool) -> InputError:
        buffer, start, here = self._buffer, self._position, f"{self._name}:{self._line}"
        line = self._line + buffer.count("\n", start, error.pos)
        ran_on = top_level and line > self._line and _VALUE_FOLLOWS.match(buffer, start)
        if ran_on or error.pos >= len(buffer) or error.msg.startswith("Unterminated"):
            return InputError(f"{here}: the JSON that starts here never ends. Was it cut short?")
        line_end = buffer.find("\n", error.pos)
        if fault := text_fault(
            buffer, start, len(buffer) if line_end < 0 else line_end, self._name, self._line
        ):
            return fault
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        if error.msg.startswith("Invalid control"):
            cause = "the line ends inside a string" if buffer[error.pos] == "\n" else cause
        else:
            # Python before 3.13 stops at the bracket after a stray comma, not at the comma.
            at = buffer.rfind(",", start, error.pos) if buffer[error.pos] in "]}" else error.pos
            cause = next((slip for sign, slip in _SLIPS if at >= 0 and sign.match(buffer, at)), cause)
        inside = f", in the value that starts on line {self._line}" if line != self._line else ""
        return InputError(f"{self._name}:{line}: not valid JSON at column {error.colno}: {cause}{inside}.")


def escape_line_breaks(text: str) -> str:
    """Escape the characters of a JSON text at which some readers of JSON Lines would split it or fail."""
    return text if text.isascii() else _UNSAFE_IN_A_LINE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def too_deep(where: str) -> InputError:
    """Make the error for JSON that is nested more than `MAX_DEPTH` levels deep."""
    return InputError(f"{where}: this JSON is nested too deeply to read. The limit is {MAX_DEPTH} levels.")


def check_depth(value: object, where: str) -> None:
    """Raise `InputError` if a value is nested too deeply to be walked by recursion."""
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else _items(parent))
            if isinstance(item, (dict, list))
        ]
        if not level:
            return
    raise too_deep(where)


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []
