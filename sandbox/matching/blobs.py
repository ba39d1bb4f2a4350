"""Reads the text in a run of base64, base32 or hex, which may also be reversed or in rot13."""

import binascii
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sandbox.matching.encodings import turns

_READABLE = r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]"
_ALL_READABLE = re.compile(_READABLE + "{2,}+")
_SALVAGE_LENGTH = 12
"""Random bytes read as text for this long once in about 50,000 places."""
_READABLE_STRETCH = re.compile(f"{_READABLE}{{{_SALVAGE_LENGTH},}}")
_SEGMENTS = (re.compile(r"[^/]{4,}"), re.compile(r"[^-_/+]{4,}"))
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_BASE32 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_BASE32_DIGITS = bytes.maketrans(_BASE32 + _BASE32.lower(), b"0123456789abcdefghijklmnopqrstuv" * 2)
_IS_BASE32 = re.compile("[A-Z2-7]++|[a-z2-7]++").fullmatch
_IS_HEX = re.compile("[0-9a-fA-F]++").fullmatch
_LONGEST_REMEMBERED = 200


class Decoded(NamedTuple):
    start: int
    end: int
    text: str


def _from_base64(run: str) -> bytes:
    usable = run[:-1] if len(run) % 4 == 1 else run
    return binascii.a2b_base64(usable.encode().translate(_FROM_URL_SAFE) + b"==")


def _from_base32(run: str) -> bytes:
    # The standard library's decoder loops in Python; int() takes linear time in a power-of-two base.
    size, spare = divmod(5 * len(run), 8)
    return (int(b"0" + run.encode().translate(_BASE32_DIGITS), 32) >> spare).to_bytes(size)


def _from_hex(run: str) -> bytes:
    return bytes.fromhex(run[: len(run) & ~1])


def _decoders(run: str) -> Iterator[tuple[Callable[[str], bytes], int]]:
    """Each decoder whose alphabet fits, with the number of characters in its block."""
    if not run.isdigit():
        yield _from_base64, 4
    if _IS_HEX(run):
        yield _from_hex, 2
    if _IS_BASE32(run):
        yield _from_base32, 8


def _read_whole(run: str) -> list[str]:
    texts = (
        decode(turned).decode("utf-8", "replace")
        for turned in dict.fromkeys(turns(run))
        for decode, _ in _decoders(turned)
    )
    return list(filter(_ALL_READABLE.fullmatch, texts))


def _salvage(run: str) -> Iterator[str]:
    """Stretches of text in a run that is cut short, glued to something else or partly binary."""
    for turned in dict.fromkeys(turns(run)):
        for decode, block in _decoders(turned):
            data = b"\0".join([decode(turned[offset:]) for offset in range(block)])
            yield from _READABLE_STRETCH.findall(data.decode("utf-8", "replace"))


def _read(run: str) -> tuple[Decoded, ...]:
    found = [Decoded(0, len(run), text) for text in _read_whole(run)]
    if any(len(item.text) >= _SALVAGE_LENGTH for item in found):
        return tuple(found)
    if not run.isalnum():
        # A blob in a path or a file name, whose delimiters are in the base64 alphabet too.
        spans = dict.fromkeys(part.span() for pattern in _SEGMENTS for part in pattern.finditer(run))
        for start, end in spans:
            if end - start < len(run) and not is_word(run[start:end]):
                found += [Decoded(start, end, text) for text in _read_whole(run[start:end])]
    if len(run) >= 16:
        salvaged = [text for text in _salvage(run) if not any(item.text in text for item in found[:8])]
        found += [Decoded(0, len(run), text) for text in salvaged]
    return tuple(found)


_read_remembered = lru_cache(maxsize=8192)(_read)


def is_word(run: str) -> bool:
    return run.isalpha() and run[1:].islower() and len(run) < 16


def read_blob(run: str) -> tuple[Decoded, ...]:
    """Every text that a run of the base64 alphabets decodes to."""
    return _read_remembered(run) if len(run) <= _LONGEST_REMEMBERED else _read(run)
