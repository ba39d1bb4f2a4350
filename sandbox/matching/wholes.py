"""Finds values that stand whole in a decoded text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from ahocorasick_rs import AhoCorasick, Implementation

from sandbox.matching.encodings import encode, turns
from sandbox.matching.layers import BARRIER
from sandbox.matching.letters import is_unspaced, joins, plain, positions, shape, skeleton

_SHORTEST_TURNED = 5
"""Below this, a turned value is too often another word: "Eva" and "Ave"."""
_UNMISTAKABLE = 9
"""From this many letters and digits on, separators may stand anywhere in a value."""
_NUMBER_BEFORE = re.compile(r"\d[-./:]")
_NUMBER_AFTER = re.compile(r"[-./:]\d")


class Spelling:
    """One way in which a value may be written."""

    __slots__ = ("letters", "one_case", "text", "value")

    def __init__(self, value: int, text: str, letters: str, one_case: bool = False) -> None:
        self.value = value
        self.text = text
        self.letters = letters
        self.one_case = one_case

    def extent(self, text: str, start: int, end: int) -> tuple[int, int] | None:
        """Where the value stands, given that its letters fill text[start:end]; None if that is chance."""
        seen = text[start:end]
        if BARRIER in seen or (self.one_case and seen not in (seen.upper(), seen.lower())):
            return None
        if self._inside_something_longer(text, start, end):
            return None
        outline = shape(self.text)
        if len(self.letters) < _UNMISTAKABLE and not _same_breaks(shape(seen), outline.strip()):
            return None
        lead, trail = self.text[: outline.index("a")], self.text[outline.rindex("a") + 1 :]
        has_lead, has_trail = text.endswith(lead, 0, start), text.startswith(trail, end)
        if len(self.letters) < _SHORTEST_TURNED and not (has_lead and has_trail):
            return None  # "A+" is not "A-".
        return start - len(lead) * has_lead, end + len(trail) * has_trail

    def _inside_something_longer(self, text: str, start: int, end: int) -> bool:
        before, after = text[start - 1 : start], text[end : end + 1]
        size = len(self.letters)
        if self.letters.isdigit():
            if size >= _UNMISTAKABLE:
                return before.isdigit() or after.isdigit()
            if _NUMBER_BEFORE.fullmatch(text, max(start - 2, 0), start) or _NUMBER_AFTER.match(text, end):
                return True
            if size == 8 and after == "T":  # A date with its time.
                after = ""
        elif size >= (20 if self.letters.isalpha() else 12) and " " not in self.text and "@" not in self.text:
            return False
        return joins(before, text[start]) or joins(text[end - 1], after)


def _same_breaks(seen: str, own: str) -> bool:
    """Whether a short value is broken only where it always is, or else after every character."""
    if seen == own or "aa" not in seen:
        return True
    return _breaks(seen) <= _breaks(own)


def _breaks(outline: str) -> set[int]:
    total, found = 0, set()
    for word in outline.split()[:-1]:
        total += len(word)
        found.add(total)
    return found


def _spellings(number: int, value: str) -> Iterator[Spelling]:
    variants = [value]
    if not value.isascii():
        composed = unicodedata.normalize("NFC", value)
        variants += [composed, unicodedata.normalize("NFD", value), composed.upper(), composed.lower()]
    seen = set()
    for variant in dict.fromkeys(variants):
        written = [plain(turned) for turned in turns(variant)]
        size = len(skeleton(written[0]))
        turnable = size >= _SHORTEST_TURNED or (size >= 3 and is_unspaced(variant[0]))
        for text in written if turnable else written[:1]:
            if (letters := skeleton(text)) and letters not in seen:
                seen.add(letters)
                yield Spelling(number, text, letters)
    if len(value) >= 12:
        # Base64 forced into one case cannot be decoded, but it can be recognised.
        blob = encode(value, "base64")
        yield Spelling(number, blob, skeleton(blob), one_case=True)


class Wholes:
    """One automaton over every spelling of every value."""

    def __init__(self, values: Sequence[str]) -> None:
        self._spellings = [each for number, value in enumerate(values) for each in _spellings(number, value)]
        self._automaton = AhoCorasick(
            [each.letters for each in self._spellings], implementation=Implementation.NoncontiguousNFA
        )
        self._symbols_only = [
            (number, re.compile(re.escape(text)))
            for number, text in enumerate(map(plain, values))
            if text.strip() and not skeleton(text)
        ]

    def search(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Each value's number, with a start and an end, for every place where it stands."""
        if matches := self._automaton.find_matches_as_indexes(skeleton(text), overlapping=True):
            at = positions(text)
            for index, start, end in matches:
                spelling = self._spellings[index]
                if extent := spelling.extent(text, at[start], at[end - 1] + 1):
                    yield spelling.value, *extent
        for number, pattern in self._symbols_only:
            yield from ((number, *match.span()) for match in pattern.finditer(text))
