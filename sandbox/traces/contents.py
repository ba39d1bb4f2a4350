"""Looking inside a file: whether it is an Inspect archive, a log that we read or do not, or no log."""

import bz2
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, BinaryIO

from sandbox.errors import InputError
from sandbox.files.documents import Document, scan
from sandbox.files.text import (
    MAX_CHARACTERS,
    PACKING_FAULTS,
    STANDARD_INPUT,
    ZIP_MAGIC,
    ChunkReader,
    SavedText,
    decoded,
    opened,
    read_blocks,
    unpacked,
)
from sandbox.traces.grouping import Grouper, ValueGroup
from sandbox.traces.protocol import TraceFormat
from sandbox.traces.refusals import SEAL_FORMAT, UnreadLogError
from sandbox.traces.signs import has_named_call, line_of_tool_use, sign_of_tool_use

_HEAD = 2**13
_CHUNK = 2**20
_FIRST_VALUES = 50
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\[]*\{\s*"')
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_MOST_CONTROL = 0.02
"""The share of control characters above which bytes are not text. Compressed media have about 0.09."""
_SQLITE = b"SQLite format 3\0"
_TAR = re.compile(rb"(?s).{257}ustar[\0 ]")
_GZIP_OR_ZSTD = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd")
_BZIP2 = re.compile(rb"BZh[1-9]1AY")
_XZ = b"\xfd7zX"
_OTHER_PACKING = (b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18", b"\x1f\x9d")
"""7-Zip, RAR, LZ4 and compress, which are not unpacked."""
_MOST_LAYERS = 8
_OUR_OUTPUT = re.compile(
    rb'(?is)<!doctype html.*?(?:<title>[^<]*|content=")LeakReplay|\{\s*"\$schema": "[^"]*sarif'
    rb'|\{\s*"format": "%b"' % SEAL_FORMAT.encode()
)
# Code that handles tool calls spells them as a log does, so only the name tells the two apart.
_SOURCE = re.compile(
    r".*\.(?:pyi?|ipynb|[cm]?[jt]sx?|map|vue|svelte|s?css|go|rs|java|kts?|scala|swift|[ch](?:pp)?|cc|cs|rb|php"
    r"|lua|dart|exs?|(?:ba|z)?sh|ps1|proto|jinja2?|j2|toml|lock|whl|jar)|compile_commands\.json"
)
_MARKDOWN = (".md", ".mdx")
_QUOTED_CODE = re.compile(rb"(?ms)^ *```.*?^ *```|`[^`\n]+`")
_SPEAKER = re.compile(rb"(?im)^[#*_ ]*(?:assistant|agent|claude|ai)[*_ ]*(?::|\(|\r?$)")
_DAMAGE = (
    *PACKING_FAULTS,
    InputError,
    OSError,
    RuntimeError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def holds_traces(file: Path, formats: Sequence[TraceFormat]) -> bool:
    """Say whether a file starts with something that one of the formats reads. A pipe is never opened."""
    with suppress(*_DAMAGE):
        if not file.is_file():
            return False
        if is_archive(file):
            return isinstance(next(archived_samples(file), None), Document)
        with opened(file) as packed:
            head = unpacked(packed, str(file))[1].read(_HEAD)
        if not _JSON_START.match(head.replace(b"\0", b"")):
            return False
        with closing(read_blocks(file)) as blocks:
            groups = Grouper(formats).groups(islice(scan(blocks, str(file)), _FIRST_VALUES))
            return any(isinstance(group, ValueGroup) and group.format() for group in groups)
    return False


def unread_log(file: Path) -> UnreadLogError | None:
    """Search a file that was not read as a trace. Make its error if it shows tool use, or may hide some."""
    try:
        if _SOURCE.fullmatch(file.name) or not file.is_file():
            return None
        line = _search(file, _line_of_tool_use) or _search(file, _line_of_call_in_json)
    except _DAMAGE:
        return UnreadLogError(
            f"{file}: this file may be a log, but cannot be opened or unpacked. "
            "Check it, or move it out of the folder."
        )
    if line is None:
        return None
    return UnreadLogError(
        f"{file}: this file shows tool use (line {line:,} of its text), but is in no format that is read. "
        "Unpack or convert it, or move it out of the folder."
    )


def _search(file: Path, find_line: Callable[[str, BinaryIO], int | None]) -> int | None:
    with opened(file) as content, closing(_unpacked_streams(file.name, content, 0)) as streams:
        return next(filter(None, (find_line(name, stream) for name, stream in streams)), None)


def _unpacked_streams(
    name: str, stream: IO[bytes], layers: int
) -> Generator[tuple[str, BinaryIO], None, None]:
    """Yield a file with its name or, if its content is packed or an archive, each file inside it."""
    if _SOURCE.fullmatch(name):
        return
    head = stream.read(_HEAD)
    if layers > _MOST_LAYERS or head.startswith(_OTHER_PACKING):
        raise InputError(f"{name}: this cannot be unpacked.")
    content, stem = _rejoined(head, stream), Path(name).stem
    members: Iterable[tuple[str, IO[bytes]]]
    if head.startswith(ZIP_MAGIC):
        # Its index is at its end. One that is too large to hold is cut short, and so counts as damaged.
        members = _zip_members(io.BytesIO(content.read(MAX_CHARACTERS)) if layers else stream)
    elif _TAR.match(head):
        members = _tar_members(content)
    elif head.startswith(_GZIP_OR_ZSTD):
        members = [(stem, unpacked(content, name)[1])]
    elif _BZIP2.match(head):
        members = [(stem, bz2.BZ2File(content))]
    elif head.startswith(_XZ):
        members = [(stem, lzma.LZMAFile(content))]  # noqa: SIM115 (it opens no file)
    else:
        yield name, content
        return
    for member in members:
        yield from _unpacked_streams(*member, layers + 1)


def _zip_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as member:
                yield entry.filename, member


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and (member := archive.extractfile(entry)):
                yield entry.name, member


def _rejoined(head: bytes, rest: IO[bytes]) -> BinaryIO:
    return io.BufferedReader(ChunkReader(chain([head], iter(partial(rest.read, _CHUNK), b""))))


def _line_of_call_in_json(name: str, stream: BinaryIO) -> int | None:
    """Look at parsed JSON as the readers do, so that a file shows the same signs under any name."""
    head = stream.read(_HEAD)
    if _OUR_OUTPUT.match(head) or not _JSON_START.match(head.replace(b"\0", b"")):
        return None
    for found in scan((block for block, _ in decoded(_rejoined(head, stream), name, None)), ""):
        if isinstance(found, Document) and (sign_of_tool_use(found.value) or has_named_call(found.value)):
            return int(re.findall(r"\d+", found.where)[0])
    return None


def _line_of_tool_use(name: str, stream: IO[bytes]) -> int | None:
    """Find the first line that shows tool use. Of a binary file, only the head is read."""
    head = stream.read(_HEAD)
    is_binary = len(_CONTROL.findall(head)) > _MOST_CONTROL * len(head.replace(b"\0", b""))
    if _OUR_OUTPUT.match(head) or (is_binary and not head.startswith(_SQLITE)):
        return None
    lines, unfinished = 0, b""
    for chunk in chain([head + stream.read(_CHUNK)], iter(partial(stream.read, _CHUNK), b"")):
        # The signs are ASCII, which UTF-16 and UTF-32 only pad with zeros.
        text = unfinished + chunk.replace(b"\0", b"")
        if name.endswith(_MARKDOWN) and not _SPEAKER.search(text):
            # A manual quotes calls as code. A conversation does too, but names who speaks.
            text = _QUOTED_CODE.sub(lambda code: b"\n" * code[0].count(b"\n"), text)
        if line := line_of_tool_use(text):
            return lines + line
        unfinished = text[-_HEAD:]
        lines += text.count(b"\n") - unfinished.count(b"\n")
    return None


def is_archive(file: Path) -> bool:
    """Say whether a path is a zip file. A pipe is never looked into, since that would use it up."""
    with suppress(OSError):
        if str(file) != STANDARD_INPUT and file.is_file():
            with file.open("rb") as content:
                return content.read(len(ZIP_MAGIC)) == ZIP_MAGIC
    return False


def archived_samples(file: Path) -> Iterator[Document | InputError]:
    """Yield each sample of an archive, one at a time, or what is wrong with it."""
    # Newer logs are packed with Zstandard.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    damage = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, OSError, RuntimeError, ValueError)
    try:
        with zipfile.ZipFile(file) as archive:
            members = [each for each in archive.infolist() if Path(each.filename).match("samples/*.json")]
            if not members:
                yield InputError(
                    f"{file}: this is a zip archive without the samples of an Inspect log. "
                    "If it holds traces, unpack it first."
                )
            for member in members:
                name = f"{file}/{member.filename}"
                if member.file_size > MAX_CHARACTERS:
                    yield InputError(f"{name}: this sample is over {MAX_CHARACTERS:,} bytes long. Split it.")
                    continue
                with archive.open(member) as packed:
                    text = SavedText.of(packed.read(member.file_size), name)
                for found in scan(text.blocks(), name):
                    yield replace(found, where=name) if isinstance(found, Document) else found
    except damage:
        yield InputError(f"{file}: this zip archive is cut short, damaged or encrypted. Copy it again.")
