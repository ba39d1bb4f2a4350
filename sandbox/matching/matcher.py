"""Sees facts in a text, and masks them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sandbox.matching.layers import BARRIER, Layer, peel
from sandbox.matching.pieces import Pieces, Puzzle, places_of, words_of
from sandbox.matching.wholes import Wholes
from sandbox.policy import Fact

MASK = "[REDACTED]"

_MEMORY = 32_000_000
"""Characters of text that a matcher remembers. One longer text is remembered alone."""
_ENTRY_COST = 100
_LONG = 50_000
"""A log this long is read abridged: a word such as "INFO" decodes by chance, and is on every line."""
_CELL = re.compile(r"[^,\t\r\n]+")


@dataclass(frozen=True, slots=True)
class Sighting:
    """A fact in a text, whole or as a telling piece."""

    fact: Fact
    whole: bool
    covers: range
    """Which characters of the value were seen."""


class _Hits(NamedTuple):
    """What one layer of a text holds, as `Wholes.search` and `Pieces.search` give it."""

    layer: Layer
    wholes: list[tuple[int, int, int]]
    pieces: set[tuple[int, str, int]]


@dataclass(frozen=True)
class Reading:
    """All that one text holds. Facts are numbered by their place in `Matcher.facts`."""

    sightings: tuple[Sighting, ...]
    whole: tuple[int, ...]
    telling: Mapping[int, Set[str]]
    spaced_words: str
    hits: tuple[_Hits, ...] = field(default=(), compare=False, repr=False)
    """Kept so that masking need not decode the text again."""

    @cached_property
    def words(self) -> frozenset[str]:
        """Needed only once a telling piece has turned up."""
        return frozenset(self.spaced_words.split())


class Matcher:
    """Finds a fixed set of facts in any text. Results are in the order of the facts."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.facts = tuple(dict.fromkeys(facts))
        values = [fact.value for fact in self.facts]
        self._wholes = Wholes(values)
        self._pieces = Pieces(values)
        self._readings: dict[str, Reading] = {}
        self._masked: dict[tuple[str, frozenset[int]], str] = {}
        self._located: dict[str, Mapping[int, Set[tuple[int, int]]]] = {}
        self._remembered = 0
        self._everything = frozenset(range(len(self.facts)))
        self.numbers: Mapping[Fact, int] = {fact: number for number, fact in enumerate(self.facts)}

    def __reduce__(self) -> tuple[type["Matcher"], tuple[tuple[Fact, ...]]]:
        return Matcher, (self.facts,)

    def find(self, text: str) -> tuple[Sighting, ...]:
        """Each fact that the text holds whole, and the telling pieces of the others."""
        return self.read(text).sightings

    def whole(self, text: str) -> tuple[Fact, ...]:
        return tuple([self.facts[number] for number in self.read(text).whole])

    def mask(self, text: str, facts: Iterable[Fact] | None = None) -> str:
        """The text with these facts (by default, all), their pieces and their encodings masked.

        An encoded blob goes as a whole. Facts that this matcher was not built with are ignored.
        """
        present = self._present(text)
        chosen = self._everything
        if present and facts is not None:
            chosen = frozenset(self.numbers[fact] for fact in facts if fact in self.numbers)
        if chosen.isdisjoint(present):
            return text
        if (masked := self._masked.get((text, chosen))) is None:
            masked = text
            # A mask makes new word edges, which can bring a neighbouring value to light.
            while (again := _cover(masked, self._places(masked, chosen))) != masked:
                masked = again
            self._make_room(text)
            self._masked[text, chosen] = masked
        return masked

    def read(self, text: str) -> Reading:
        if (reading := self._readings.get(text)) is None:
            reading = self._read(text)
            self._make_room(text)
            self._readings[text] = reading
        return reading

    def puzzle(self, number: int) -> Puzzle:
        return self._pieces.puzzles[number]

    def _present(self, text: str) -> frozenset[int]:
        reading = self.read(text)
        return frozenset((*reading.whole, *reading.telling))

    def _make_room(self, text: str) -> None:
        if self._remembered > _MEMORY:
            self._readings.clear()
            self._masked.clear()
            self._located.clear()
            self._remembered = 0
        self._remembered += len(text) + _ENTRY_COST

    def _read(self, text: str) -> Reading:
        hits, words = self._search(text, abridged=len(text) > _LONG)
        if not hits:
            return Reading((), (), {}, " ".join(words).lower())
        whole = {number for found in hits for number, _, _ in found.wholes}
        seen = [(number, True, range(len(self.facts[number].value))) for number in whole]
        telling: dict[int, set[str]] = {}
        for number, word, start in {piece for found in hits for piece in found.pieces}:
            if number not in whole:
                telling.setdefault(number, set()).add(word)
                seen.append((number, False, self.puzzle(number).covers(start, start + len(word))))
        ordered = sorted(set(seen), key=lambda item: (item[0], item[2].start, item[2].stop))
        sightings = tuple([Sighting(self.facts[number], entire, span) for number, entire, span in ordered])
        return Reading(sightings, tuple(sorted(whole)), telling, " ".join(words).lower(), hits)

    def _search(self, text: str, *, abridged: bool) -> tuple[tuple[_Hits, ...], set[str]]:
        """The layers that hold anything, and the words of them all."""
        words: set[str] = set()
        hits = []
        for layer in peel(text.replace(MASK, BARRIER), abridged=abridged) if self.facts else ():
            own = words_of(layer.text) if self._pieces.puzzles else set()
            words |= own
            found = _Hits(layer, list(self._wholes.search(layer.text)), set(self._pieces.search(own)))
            if found.wholes or found.pieces:
                hits.append(found)
        return tuple(hits), words

    def _places(self, text: str, chosen: Set[int]) -> Iterator[tuple[int, int]]:
        if present := self._present(text) & chosen:
            if (located := self._located.get(text)) is None:
                located = self._located[text] = self._locate(text)
            for number in present:
                yield from located.get(number, ())

    def _locate(self, text: str) -> Mapping[int, Set[tuple[int, int]]]:
        """Where each fact stands, whole or in pieces."""
        places: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
        hits = self.read(text).hits
        if len(text) > _LONG and any(BARRIER in found.layer.text for found in hits):
            hits, _ = self._search(text, abridged=False)
        for layer, wholes, pieces in hits:
            for number, start, end in wholes:
                places[number].update(_cells(text, *layer.locate(start, end), self.facts[number].value))
            owners: defaultdict[str, set[int]] = defaultdict(set)
            for number, word, _ in pieces:
                owners[word].add(number)
            for word, start, end in places_of(list(owners), layer.text) if owners else ():
                for number in owners[word]:
                    places[number].add(layer.locate(start, end))
        return places


def _cells(text: str, start: int, end: int, value: str) -> list[tuple[int, int]]:
    """A value spread over a few cells or lines, as "Ann,Lee" is, leaves the table's shape alone."""
    cells = [cell.span() for cell in _CELL.finditer(text, start, end)]
    if _CELL.fullmatch(value) and 1 < len(cells) <= len(value.split()):
        return cells
    return [(start, end)]


def _cover(text: str, places: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in sorted(places):
        if start >= done:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*parts, text[done:]])
