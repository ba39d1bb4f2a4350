"""Reads the text in a run of base64, base32 or hex, which may also be reversed or in rot13."""

import binascii
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

from sandbox.matching.encodings import reversals

_READABLE = r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]"
_ALL_READABLE = re.compile(_READABLE + "{2,}+")
# Words and short numbers strung together: paths, dates, identifiers and phone numbers.
_ORDINARY_RUN = (
    r"[-_/+]*+(?:(?:[A-Z]?[a-z]{1,15}+|\d{1,5}+)(?:[-_/+]++|\Z))++|[A-Z]{1,15}+(?:_[A-Z]{1,15}+)++"
)
_ORDINARY = re.compile(_ORDINARY_RUN).fullmatch
# Read as base64, a word gives letters or digits only if it starts in one of these ways.
_HIDES_NOTHING = re.compile(rf".{{,2}}|(?![M-Za-e][j-nz]|\d{{4}}\Z)(?:{_ORDINARY_RUN})").fullmatch
_SALVAGE_LENGTH = 12
"""Random bytes read as text for this long once in about 50,000 places."""
_SHORTEST_SALVAGED = 17
_READABLE_STRETCH = re.compile(f"{_READABLE}{{{_SALVAGE_LENGTH},}}")
_SEGMENTS = (re.compile(r"[^/]{4,}"), re.compile(r"[^-_/+]{4,}"))
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_BASE32 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_BASE32_DIGITS = bytes.maketrans(_BASE32 + _BASE32.lower(), b"0123456789abcdefghijklmnopqrstuv" * 2)
_IS_BASE32 = re.compile("[A-Z2-7]++|[a-z2-7]++").fullmatch
_IS_HEX = re.compile("[0-9a-fA-F]++").fullmatch
SHORTEST_FILE = 16
"""A shorter run is too often a word or a number, which decodes by chance."""
_WITHOUT_DASHES = re.compile(f"[^-_]{{{SHORTEST_FILE},}}")
_LONGEST_REMEMBERED = 200
_MOST_REMEMBERED = 16384


class Decoded(NamedTuple):
    """The text that a stretch of a blob decodes to."""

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


class _Codec(NamedTuple):
    decode: Callable[[str], bytes]
    block: int
    endings: dict[int, str]
    """For each length of a last, short block, the characters in which an encoder can end it."""

    def could_end(self, run: str) -> bool:
        rest = len(run) % self.block
        return not rest or run[-1] in self.endings.get(rest, "")


_CODEC_64 = _Codec(_from_base64, 4, {2: "AQgw", 3: "AEIMQUYcgkosw048"})
_CODEC_32 = _Codec(
    _from_base32, 8, {2: "AEIMQUY4aeimquy", 4: "AQaq", 5: "ACEGIKMOQSUWY246acegikmoqsuwy", 7: "AIQYaiqy"}
)
_CODEC_16 = _Codec(_from_hex, 2, {})


def _candidates(run: str) -> list[tuple[str, _Codec]]:
    """Each reversal of the run with each codec whose alphabet fits it."""
    if run.isdigit():
        return [(run, _CODEC_16), (run[::-1], _CODEC_16)]
    forms = reversals(run)
    found = [(form, _CODEC_64) for form in forms]
    if run.isalnum():
        found += [(form, _CODEC_16) for form in forms if _IS_HEX(form)]
        if _IS_BASE32(run):
            found += [(form, _CODEC_32) for form in forms]
    return found


def _decode_whole(run: str) -> list[str]:
    texts = [
        codec.decode(form).decode("utf-8", "replace")
        for form, codec in _candidates(run)
        if codec.could_end(form)
    ]
    return list(filter(_ALL_READABLE.fullmatch, texts))


def _decode_ordinary(run: str) -> tuple[Decoded, ...]:
    """The shortest blobs can look like a word ("Ymxh") or a number ("3432"), if seldom when reversed."""
    if run.isdigit():
        data = _from_hex(run) if len(run) == 4 else b""
    else:
        data = _from_base64(run) if run.isalpha() and _CODEC_64.could_end(run) else b""
    return (Decoded(0, len(run), data.decode()),) if len(data) > 1 and data.isalnum() else ()


def _salvage(run: str) -> list[str]:
    """Stretches of text in a run that is cut short, glued to something else or partly binary."""
    data = b"\0".join(
        [codec.decode(form[offset:]) for form, codec in _candidates(run) for offset in range(codec.block)]
    )
    return _READABLE_STRETCH.findall(data.decode("utf-8", "replace"))


def _decode_run(run: str) -> tuple[Decoded, ...]:
    if len(run) < 3:
        return ()
    if _ORDINARY(run):
        return _decode_ordinary(run)
    found = [Decoded(0, len(run), text) for text in _decode_whole(run)]
    if found and len(run) >= _SHORTEST_SALVAGED:
        return tuple(found)
    if not run.isalnum():
        # A blob in a path or a file name, whose delimiters are in the base64 alphabet too.
        spans = dict.fromkeys(part.span() for pattern in _SEGMENTS for part in pattern.finditer(run))
        for start, end in spans:
            if end - start < len(run) and not _ORDINARY(run[start:end]):
                found += [Decoded(start, end, text) for text in _decode_whole(run[start:end])]
    if len(run) >= _SHORTEST_SALVAGED:
        salvaged = [text for text in _salvage(run) if not any(item.text in text for item in found[:8])]
        found += [Decoded(0, len(run), text) for text in salvaged]
    return tuple(found)


def _decode_file(run: str) -> tuple[Decoded, ...]:
    """Decode a run as software would: forwards, and all of it. A name may be joined on with a dash."""
    if len(run) < SHORTEST_FILE or run.isdigit():
        return ()
    for decode, fits in ((_from_hex, _IS_HEX(run)), (_from_base32, _IS_BASE32(run)), (_from_base64, True)):
        if fits:
            with suppress(UnicodeDecodeError):
                return (Decoded(0, len(run), decode(run).decode()),)
    parts = (part for part in _WITHOUT_DASHES.finditer(run) if part[0] != run)
    return tuple(Decoded(*part.span(), item.text) for part in parts for item in _decode_file(part[0]))


class BlobDecoder(dict[str, tuple[Decoded, ...]]):
    """Maps a run of the base64 alphabets to every text that it decodes to.

    The same runs keep coming back, so short ones are remembered.
    """

    def __init__(self, *, disguises: bool = True) -> None:
        self.disguises = disguises
        """Whether to undo what only somebody who hides a value does, such as reversing or cutting it."""

    def blobs_among(self, runs: Iterable[str]) -> dict[str, tuple[Decoded, ...]]:
        """The runs that decode to something. Most are everyday words, which one pattern rules out."""
        return {run: decoded for run in filterfalse(_HIDES_NOTHING, set(runs)) if (decoded := self[run])}

    def __missing__(self, run: str) -> tuple[Decoded, ...]:
        decoded = _decode_run(run) if self.disguises else _decode_file(run)
        if len(run) <= _LONGEST_REMEMBERED:
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            self[run] = decoded
        return decoded
