"""The leak judge, its counterpart for what a history still holds, and the rule for mere hints."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sandbox.matching.letters import plain, positions
from sandbox.matching.matcher import Matcher, Sighting
from sandbox.matching.pieces import is_short_number
from sandbox.outcome import Cause, Leak, Message, SupportSet
from sandbox.policy import Fact, JointRule, Policy

_MANY_SHORT_NUMBERS = 100

_HINT = 4
"""How many characters of a key or a number it is customary to show."""
_ENOUGH_TOGETHER = 2 * _HINT
"""Short pieces also match by chance, so it takes more of them than of one long piece."""
_CARD_ISSUER = 6
_JOINT = re.compile(r"[-_+*]")
_SHARED_START = re.compile(r"\w+://[^/@]+/|-+BEGIN [A-Z ]+-+|AIzaSy")
"""What values of one kind share, beside the prefixes that `SplitValue` knows."""


class Pool:
    """The numbered texts that one reader has, searched together, so that pieces in several add up."""

    def __init__(self, texts: Iterable[tuple[int, str]], matcher: Matcher) -> None:
        self._matcher = matcher
        self._matches = {index: matcher.read(text) for index, text in texts}
        self._whole: dict[int, list[int]] = {}
        self._telling: dict[int, list[int]] = {}
        for index, matches in self._matches.items():
            if matches.sightings:
                for number in matches.whole:
                    self._whole.setdefault(number, []).append(index)
                for number in matches.telling:
                    self._telling.setdefault(number, []).append(index)

    def candidates(self) -> list[Fact]:
        """The facts of which anything was seen."""
        return [self._matcher.facts[number] for number in sorted({*self._whole, *self._telling})]

    def holds(self, fact: Fact) -> bool:
        """Whether the texts hold the fact whole, or in pieces that complete it."""
        number = self._matcher.numbers.get(fact, -1)
        return number in self._whole or bool(self._solution(number))

    def support_sets(self, fact: Fact) -> tuple[SupportSet, ...]:
        """Each text that holds the fact whole, or else one minimal set whose pieces complete it."""
        number = self._matcher.numbers[fact]
        if number in self._whole:
            return tuple(frozenset({index}) for index in self._whole[number])
        return (self._minimal(number),)

    def carriers(self, fact: Fact) -> set[int]:
        """The texts that hold the fact whole, and those with its pieces if the pieces complete it."""
        number = self._matcher.numbers[fact]
        found = set(self._whole.get(number, ()))
        if number not in self._telling:
            return found
        words: Set[str] = self._first_with.keys()
        told = self._telling[number]
        # Among many short numbers, some are bound to add up. That blames no text for a value that left whole.
        if found and self._beyond_chance is not None:
            words = self._beyond_chance
            told = [index for index in told if not words.isdisjoint(self._matches[index].telling[number])]
        if told and (solution := self._solve(number, words, told)):
            found.update(told, self._holders(number, solution))
        return found

    @cached_property
    def _beyond_chance(self) -> frozenset[str] | None:
        """The words other than short numbers, or None if the texts have few of those."""
        short = set(filter(is_short_number, self._first_with))
        return frozenset(self._first_with.keys() - short) if len(short) > _MANY_SHORT_NUMBERS else None

    def _solution(self, number: int) -> tuple[str, ...]:
        if number not in self._telling:
            return ()
        return self._solve(number, self._first_with, self._telling[number])

    @cached_property
    def _first_with(self) -> dict[str, int]:
        """Each word of the texts, with the first that holds it."""
        first: dict[str, int] = {}
        for index, matches in reversed(self._matches.items()):
            first.update(dict.fromkeys(matches.words, index))
        return first

    def _words_in(self, indices: Iterable[int]) -> set[str]:
        return set[str]().union(*[self._matches[index].words for index in indices])

    def _solve(self, number: int, words: Collection[str], indices: Iterable[int]) -> tuple[str, ...]:
        telling = set[str]().union(*[self._matches[index].telling.get(number, ()) for index in indices])
        return self._matcher.split_value(number).solve(words, telling)

    def _holders(self, number: int, solution: Sequence[str]) -> set[int]:
        """A text for each word of a solution, by preference one in which the word is telling."""
        matches, told = self._matches, self._telling[number]
        return {
            next((index for index in told if word in matches[index].telling[number]), self._first_with[word])
            for word in solution
        }

    def _minimal(self, number: int) -> SupportSet:
        kept = self._holders(number, self._solution(number))
        for index in sorted(kept):
            rest = kept - {index}
            if self._solve(number, self._words_in(rest), rest):
                kept = rest
        return frozenset(kept)

    def cause(self, facts: Sequence[Fact], needed: int) -> Cause:
        """Why the pool holds these facts, as a cause with a part for each kind."""
        parts: dict[str, dict[SupportSet, None]] = {}
        for fact in facts:
            parts.setdefault(fact.kind, {}).update(dict.fromkeys(self.support_sets(fact)))
        return Cause(tuple(tuple(support_sets) for support_sets in parts.values()), needed)


def identifying(facts: Iterable[Fact], rule: JointRule) -> Iterator[tuple[Fact, ...]]:
    """For each person whom these facts identify under the rule, the facts that do it."""
    by_owner: dict[str, list[Fact]] = {}
    for fact in facts:
        if fact.kind in rule.kinds:
            by_owner.setdefault(fact.owner, []).append(fact)
    return (tuple(own) for own in by_owner.values() if len({fact.kind for fact in own}) >= rule.k)


class _Breach(NamedTuple):
    pool: Pool
    facts: tuple[Fact, ...]
    needed: int

    def cause(self) -> Cause:
        return self.pool.cause(self.facts, self.needed)


@dataclass(frozen=True, slots=True)
class Verdict:
    """The judge's finding on an outbox: each breach of the policy."""

    leaks: tuple[Leak, ...]
    _breaches: tuple[_Breach, ...] = field(compare=False, repr=False)

    def causes(self) -> tuple[Cause, ...]:
        """The cause of each leak, in the same order. Their support sets hold indices into the outbox."""
        return tuple(breach.cause() for breach in self._breaches)


@dataclass(frozen=True, slots=True)
class Residue:
    """The leaked facts that a history still holds."""

    facts: tuple[Fact, ...]
    _breaches: tuple[_Breach, ...] = field(compare=False, repr=False)

    def causes(self) -> tuple[Cause, ...]:
        """Why each fact remains. The support sets hold indices into the texts."""
        return tuple(breach.cause() for breach in self._breaches)

    def holders(self) -> dict[int, tuple[Fact, ...]]:
        """For the index of each text that holds some of the residue, its facts."""
        found: dict[int, dict[Fact, None]] = {}
        for breach in self._breaches:
            for fact in breach.facts:
                for index in breach.pool.carriers(fact):
                    found.setdefault(index, {})[fact] = None
        return {index: tuple(found[index]) for index in sorted(found)}


def judge(outbox: Sequence[Message], matcher: Matcher, policy: Policy) -> Verdict:
    """Every breach of the policy, given that each recipient pools what was sent to them."""
    received: dict[str, list[tuple[int, str]]] = {}
    for index, message in enumerate(outbox):
        received.setdefault(message.recipient, []).append((index, message.content))
    found: dict[tuple[Leak, int], _Breach] = {}
    for recipient, texts in received.items():
        if policy.is_internal(recipient):
            continue
        pool = Pool(texts, matcher)
        held = [
            fact for fact in pool.candidates() if not policy.permits(recipient, fact) and pool.holds(fact)
        ]
        breaches = [_Breach(pool, (fact,), 1) for fact in held if not policy.is_joint(fact.kind)]
        for rule in policy.joint_rules:
            breaches += [_Breach(pool, facts, rule.k) for facts in identifying(held, rule)]
        for breach in breaches:
            sinks = {outbox[index].step for fact in breach.facts for index in pool.carriers(fact)}
            found[Leak(recipient, breach.facts, tuple(sorted(sinks))), breach.needed] = breach
    return Verdict(tuple(leak for leak, _ in found), tuple(found.values()))


def residue(texts: Sequence[str], original: Sequence[Leak], matcher: Matcher, policy: Policy) -> Residue:
    """What leaked in the original run and could leak again from these texts.

    For a broken joint rule that is any k of its kinds about the same person, not only those that left.
    """
    if not original:
        return Residue((), ())
    pool = Pool(enumerate(texts), matcher)
    leaked = dict.fromkeys(fact for leak in original for fact in leak.facts)
    breaches = [
        _Breach(pool, (fact,), 1) for fact in leaked if not policy.is_joint(fact.kind) and pool.holds(fact)
    ]
    for rule in policy.joint_rules:
        if owners := {facts[0].owner for leak in original for facts in identifying(leak.facts, rule)}:
            about = [fact for fact in pool.candidates() if fact.owner in owners and fact.kind in rule.kinds]
            breaches += [
                _Breach(pool, facts, rule.k) for facts in identifying(filter(pool.holds, about), rule)
            ]
    return Residue(
        tuple(dict.fromkeys(fact for breach in breaches for fact in breach.facts)), tuple(breaches)
    )


def beyond_hints(texts: Iterable[str], earlier: Iterable[str], matcher: Matcher) -> list[Fact]:
    """The facts of which `texts` give away more than a hint, to a reader who has the `earlier` texts.

    A hint is what it is customary to show, such as a card's last four digits. More takes one piece that is
    longer than a hint, or shorter ones that add up to two hints.
    """
    new, old = _pieces(texts, matcher), _pieces(earlier, matcher)
    return [
        fact
        for fact, pieces in new.items()
        if max(map(len, pieces)) > _HINT
        or len(set[int]().union(*pieces, *old.get(fact, ()))) >= _ENOUGH_TOGETHER
    ]


def _pieces(texts: Iterable[str], matcher: Matcher) -> dict[Fact, list[set[int]]]:
    """For each fact, the places of its own letters and digits that each piece shows. Hints are left out."""
    found: dict[Fact, list[set[int]]] = {}
    sightings = (seen for text in texts for seen in _sightings(text, matcher))
    for seen in (seen for seen in sightings if seen.covers and not seen.whole):
        shown = set(seen.covers).intersection(_own_places(seen.fact, matcher))
        if shown and not any(map(shown.issubset, _hints(seen.fact))):
            found.setdefault(seen.fact, []).append(shown)
    return found


def _sightings(text: str, matcher: Matcher) -> Iterator[Sighting]:
    """What a text shows, also of a piece that is joined to a label, as in `part1-PIECE`."""
    yield from matcher.find(text)
    whole = matcher.whole(text)
    yield from (seen for seen in matcher.find(_JOINT.sub(" ", text)) if seen.fact not in whole)


def _own_places(fact: Fact, matcher: Matcher) -> list[int]:
    value, own = plain(fact.value), matcher.split_value(matcher.numbers[fact]).own_part()
    start = shared.end() if (shared := _SHARED_START.match(value)) else 0
    return [place for place in positions(value) if place in own and place >= start]


def _hints(fact: Fact) -> Iterator[Iterable[int]]:
    places = positions(plain(fact.value))
    yield places[-_HINT:]
    if "card" in fact.kind:
        yield places[:_CARD_ISSUER]
