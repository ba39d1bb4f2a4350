"""The matcher: finds facts in a text, says where they stand, and masks them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from sandbox.matching.blobs import BlobDecoder
from sandbox.matching.layers import BARRIER, Layer, decode_layers
from sandbox.matching.pieces import FragmentIndex, SplitValue, places_of, words_of
from sandbox.matching.rewordings import RewordingIndex
from sandbox.matching.wholes import Place, WholeValueIndex
from sandbox.policy import Fact, Statement

MASK = "[REDACTED]"

Span: TypeAlias = tuple[int, int]
"""The start and end of a stretch of text."""

_MEMORY = 32_000_000
"""Characters of text that a matcher remembers. One longer text is remembered alone."""
_ENTRY_COST = 100
_MANY_FACTS = 32
_LONG = 50_000
"""A log this long is read abridged: a word such as "INFO" decodes by chance, and is on every line."""
_CELL = re.compile(r"[^,\t\r\n]+")


@dataclass(frozen=True, slots=True)
class Sighting:
    """A fact in a text: whole, which it may be in other words, or as a telling piece."""

    fact: Fact
    whole: bool
    covers: range
    """Which characters of the value were seen."""


class _Hits(NamedTuple):
    """What one layer of a text holds, as the indexes give it."""

    layer: Layer
    wholes: list[Place]
    pieces: set[tuple[int, str, range]]
    unattributed: Sequence[Place]
    """Rewordings that lack only somebody to be about. Like pieces, they are masked, but are no leak."""


@dataclass(frozen=True)
class TextMatches:
    """All that one text holds. Facts are numbered by their place in `Matcher.facts`."""

    sightings: tuple[Sighting, ...]
    whole: tuple[int, ...]
    telling: Mapping[int, Set[str]]
    spaced_words: str
    hits: tuple[_Hits, ...] = field(default=(), compare=False, repr=False)
    """Kept so that masking need not decode the text again."""

    @cached_property
    def shown(self) -> Mapping[Fact, bool]:
        """Each fact, and whether it is there whole."""
        return {sighting.fact: sighting.whole for sighting in self.sightings}

    @cached_property
    def covered(self) -> Mapping[Fact, Sequence[range]]:
        """For each fact that is there only in pieces, what each piece covers."""
        covered: dict[Fact, list[range]] = {}
        for sighting in self.sightings:
            if not sighting.whole:
                covered.setdefault(sighting.fact, []).append(sighting.covers)
        return covered

    def among(self, facts: Set[Fact]) -> list[Fact]:
        """Those of these facts that a mask would cover something of. Only the fewer are gone through."""
        fewer, more = (facts, self.shown) if len(facts) < len(self.shown) else (self.shown, facts)
        return [fact for fact in fewer if fact in more]

    @cached_property
    def words(self) -> frozenset[str]:
        """Needed only once a telling piece has turned up."""
        return frozenset(self.spaced_words.split())


class Matcher:
    """Finds a fixed set of facts in any text. Results are in the order of the facts."""

    def __init__(self, facts: Iterable[Fact], *, memory: int = _MEMORY) -> None:
        self._memory = memory
        self.facts = tuple(dict.fromkeys(facts))
        self._blobs = BlobDecoder()
        self._matches: dict[str, TextMatches] = {}
        self._beside_wholes: dict[str, TextMatches] = {}
        self._masked: dict[tuple[str, frozenset[Fact]], str] = {}
        self._located: dict[str, Mapping[int, Set[Span]]] = {}
        self._remembered = 0
        self._everything = frozenset(self.facts)
        self.numbers: Mapping[Fact, int] = {fact: number for number, fact in enumerate(self.facts)}

    # The indexes are built when the first text is read. Many matchers never read one.
    @cached_property
    def _rewordings(self) -> RewordingIndex:
        return RewordingIndex(self.facts)

    @cached_property
    def _wholes(self) -> WholeValueIndex:
        values = [fact.value for fact in self.facts]
        return WholeValueIndex(values, _quotes(self.facts), self._rewordings.anchors)

    @cached_property
    def _pieces(self) -> FragmentIndex:
        # The words of a sentence are no pieces of it.
        values = ["" if isinstance(fact, Statement) else fact.value for fact in self.facts]
        return FragmentIndex(
            values, {number for fact, number in self.numbers.items() if fact.kind == "phone"}
        )

    def prepare(self) -> None:
        """Build the indexes now, and not when the first text is read."""
        self.read("Any text with a word such as q8Zr2LmX0vTb.")

    def __reduce__(self) -> tuple[type["Matcher"], tuple[tuple[Fact, ...]]]:
        return Matcher, (self.facts,)

    def find(self, text: str) -> tuple[Sighting, ...]:
        """Each fact that the text holds whole, and the telling pieces of the others."""
        return self.read(text).sightings

    def whole(self, text: str) -> tuple[Fact, ...]:
        """The facts that the text holds whole."""
        return tuple([self.facts[number] for number in self.read(text).whole])

    def mask(self, text: str, facts: Iterable[Fact] | None = None) -> str:
        """The text with these facts (by default, all), their pieces and their encodings masked.

        An encoded blob goes as a whole. Facts that this matcher was not built with are ignored.
        """
        matches = self.read(text)
        if not matches.sightings or not matches.among(chosen := self._chosen(facts)):
            return text
        if (masked := self._masked.get((text, chosen))) is None:
            masked = _cover(text, self._spans(text, chosen))
            self._make_room(text)
            self._masked[text, chosen] = masked
        return masked

    def spans(self, text: str, facts: Iterable[Fact] | None = None) -> list[Span]:
        """The start and end of each stretch of the text that `mask` replaces, in order."""
        return self._spans(text, self._chosen(facts))

    def shown(self, text: str) -> Mapping[Fact, bool]:
        """Each fact in the text, and whether it is there whole or only in pieces."""
        return self.read(text).shown

    def without(self, text: str, gone: frozenset[Fact]) -> str:
        """As `mask`, but quick where `gone` is empty, or large beside what the text holds."""
        here = gone and self.read(text).among(gone)
        return self.mask(text, here) if here else text

    def stands_alone(self, text: str, fact: Fact) -> bool:
        """Whether `fact` shows whole even when every other fact is masked."""
        shown = self.shown(text)
        return shown.get(fact, False) and fact in self.whole(self.without(text, frozenset(shown) - {fact}))

    def start_of(self, text: str, fact: Fact) -> int:
        """Where the value first stands as it is written, or -1. A table is not searched anew for each row."""
        if len(self.read(text).whole) >= _MANY_FACTS:
            spans = self._located_in(text).get(self.numbers[fact], ())
            if starts := [start for start, _ in spans if text.startswith(fact.value, start)]:
                return min(starts)
        return text.find(fact.value)

    def read(self, text: str) -> TextMatches:
        """All that the text holds. It is remembered for as long as this matcher lives, within a limit."""
        if (matches := self._matches.get(text)) is None:
            matches = self._read(text)
            self._make_room(text)
            self._matches[text] = matches
        return matches

    def read_beside_wholes(self, text: str) -> TextMatches:
        """What is left in a text once the facts that it holds whole are masked."""
        if (matches := self._beside_wholes.get(text)) is None:
            matches = self.read(self.without(text, frozenset(self.whole(text))))
            self._beside_wholes[text] = matches
        return matches

    def beyond_chance(self, of_digits: bool) -> int:
        """The fewest characters of a piece, or of one made of digits, that is more than chance."""
        return self._pieces.beyond_chance(of_digits)

    def split_value(self, number: int) -> SplitValue:
        """The fact with this number, as a value that may leave in pieces."""
        return self._pieces.split_values[number]

    def _chosen(self, facts: Iterable[Fact] | None) -> frozenset[Fact]:
        """A frozen set is taken as it is, since one large set is often masked in every text of a trace."""
        return self._everything if facts is None else frozenset(facts)

    def _spans(self, text: str, chosen: Set[Fact]) -> list[Span]:
        spans, masked = list[Span](), text
        # A mask makes new word edges, which can bring a neighbouring value to light.
        while places := self._places(masked, chosen):
            spans, before = _merged([*spans, *_in_the_original(places, spans)]), masked
            if (masked := _cover(text, spans)) == before:
                break
        return spans

    def _make_room(self, text: str) -> None:
        if self._remembered > self._memory:
            self._matches.clear()
            self._beside_wholes.clear()
            self._masked.clear()
            self._located.clear()
            self._remembered = 0
        self._remembered += len(text) + _ENTRY_COST

    def _read(self, text: str) -> TextMatches:
        hits, words = self._search(text, abridged=len(text) > _LONG)
        if not hits:
            return TextMatches((), (), {}, " ".join(words).lower())
        whole = {number for found in hits for number, _, _ in found.wholes}
        seen = [(number, True, range(len(self.facts[number].value))) for number in whole]
        telling: dict[int, set[str]] = {}
        for number, word, span in {piece for found in hits for piece in found.pieces}:
            if number not in whole:
                telling.setdefault(number, set()).add(word)
                seen.append((number, False, span))
        unattributed = tuple({place[0] for found in hits for place in found.unattributed} - whole)
        seen += [(number, False, range(0)) for number in unattributed]
        ordered = sorted(set(seen), key=lambda item: (item[0], item[2].start, item[2].stop))
        sightings = tuple([Sighting(self.facts[number], entire, span) for number, entire, span in ordered])
        return TextMatches(sightings, tuple(sorted(whole)), telling, " ".join(words).lower(), hits)

    def _search(self, text: str, *, abridged: bool) -> tuple[tuple[_Hits, ...], set[str]]:
        """The layers that hold anything, and the words of them all."""
        words: set[str] = set()
        hits = []
        for layer in (
            decode_layers(text.replace(MASK, BARRIER), self._blobs, abridged=abridged) if self.facts else ()
        ):
            own = words_of(layer.text) if self._pieces.split_values else set()
            words |= own
            wholes, anchors = self._wholes.search(layer.text)
            unattributed: Sequence[Place] = ()
            if anchors or self._rewordings.abbreviations:
                reworded, unattributed = self._rewordings.search(layer.text, anchors, wholes)
                wholes += reworded
            if (pieces := set(self._pieces.search(own) if own else ())) or wholes or unattributed:
                hits.append(_Hits(layer, wholes, pieces, unattributed))
        return tuple(hits), words

    def _places(self, text: str, chosen: Set[Fact]) -> set[Span]:
        if not (present := self.read(text).among(chosen)):
            return set()
        located = self._located_in(text)
        return set[Span]().union(*[located.get(self.numbers[fact], ()) for fact in present])

    def _located_in(self, text: str) -> Mapping[int, Set[Span]]:
        if (located := self._located.get(text)) is None:
            located = self._located[text] = self._locate(text)
        return located

    def _locate(self, text: str) -> Mapping[int, Set[Span]]:
        """Where each fact stands, whole or in pieces."""
        places: defaultdict[int, set[Span]] = defaultdict(set)
        hits = self.read(text).hits
        if len(text) > _LONG and any(BARRIER in found.layer.text for found in hits):
            hits, _ = self._search(text, abridged=False)
        for layer, wholes, pieces, unattributed in hits:
            for number, start, end in (*wholes, *unattributed):
                places[number].update(_cells(text, *layer.locate(start, end), self.facts[number].value))
            owners: defaultdict[str, set[int]] = defaultdict(set)
            for number, word, _ in pieces:
                owners[word].add(number)
            for word, start, end in places_of(list(owners), layer.text) if owners else ():
                span = layer.locate(start, end)
                for number in owners[word]:
                    places[number].add(span)
        return places


def _quotes(facts: Sequence[Fact]) -> Iterator[tuple[int, str]]:
    for number, fact in enumerate(facts):
        if isinstance(fact, Statement):
            yield from ((number, quote) for quote in fact.quotes)


def _cells(text: str, start: int, end: int, value: str) -> list[Span]:
    """A value spread over a few cells or lines, as "Ann,Lee" is, leaves the table's shape alone."""
    cells = [cell.span() for cell in _CELL.finditer(text, start, end)]
    if _CELL.fullmatch(value) and 1 < len(cells) <= len(value.split()):
        return cells
    return [(start, end)]


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Spans in order, with those that overlap joined. Two that only touch stay two."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _cover(text: str, spans: Iterable[Span]) -> str:
    parts, done = list[str](), 0
    for start, end in spans:
        parts += text[done:start], MASK
        done = end
    return "".join([*parts, text[done:]])


def _in_the_original(places: Iterable[Span], covered: Sequence[Span]) -> Iterator[Span]:
    """Turn places in a text whose `covered` spans are masked into places in the text as it was."""
    shifts = [0, *accumulate(end - start - len(MASK) for start, end in covered)]
    mask_ends = [end - shift for (_, end), shift in zip(covered, shifts[1:], strict=True)]
    for start, end in places:
        yield start + shifts[bisect_right(mask_ends, start)], end + shifts[bisect_right(mask_ends, end)]
