"""What several texts hold between them."""

from collections.abc import Iterable, Iterator, Sequence

from sandbox.matching.matcher import Matcher
from sandbox.outcome import Cause
from sandbox.policy import Fact, JointRule

Way = frozenset[int]


class Pool:
    """Numbered texts that one reader has. A further text never takes a fact out of the pool."""

    def __init__(self, texts: Iterable[tuple[int, str]], matcher: Matcher) -> None:
        self._matcher = matcher
        self._readings = {index: matcher.read(text) for index, text in texts}
        self._whole: dict[int, list[int]] = {}
        self._telling: dict[int, list[int]] = {}
        for index, reading in self._readings.items():
            if reading.sightings:
                for number in reading.whole:
                    self._whole.setdefault(number, []).append(index)
                for number in reading.telling:
                    self._telling.setdefault(number, []).append(index)
        self._words: set[str] | None = None

    def candidates(self) -> list[Fact]:
        """The facts of which anything was seen."""
        return [self._matcher.facts[number] for number in sorted({*self._whole, *self._telling})]

    def holds(self, fact: Fact) -> bool:
        number = self._matcher.numbers.get(fact, -1)
        return number in self._whole or bool(self._solution(number))

    def ways(self, fact: Fact) -> tuple[Way, ...]:
        """Each text that holds the fact whole, or else one minimal set whose pieces complete it."""
        number = self._matcher.numbers[fact]
        if number in self._whole:
            return tuple(frozenset({index}) for index in self._whole[number])
        return (self._minimal(number),)

    def carriers(self, fact: Fact) -> set[int]:
        """The texts that hold the fact whole, and those with its pieces if the pieces complete it."""
        number = self._matcher.numbers[fact]
        found = set(self._whole.get(number, ()))
        if solution := self._solution(number):
            found.update(self._telling[number], self._holders(number, solution))
        return found

    def _solution(self, number: int) -> tuple[str, ...]:
        if number not in self._telling:
            return ()
        if self._words is None:
            self._words = self._words_in(self._readings)
        return self._solve(number, self._words, self._telling[number])

    def _words_in(self, indices: Iterable[int]) -> set[str]:
        return set[str]().union(*[self._readings[index].words for index in indices])

    def _solve(self, number: int, words: set[str], indices: Iterable[int]) -> tuple[str, ...]:
        telling = set[str]().union(*[self._readings[index].telling.get(number, ()) for index in indices])
        return self._matcher.puzzle(number).solve(words, telling)

    def _holders(self, number: int, solution: Sequence[str]) -> set[int]:
        """A text for each word of a solution, by preference one in which the word is telling."""
        readings, told = self._readings, self._telling[number]
        return {
            ([index for index in told if word in readings[index].telling[number]] or anywhere)[0]
            for word in solution
            if (anywhere := [index for index, reading in readings.items() if word in reading.words])
        }

    def _minimal(self, number: int) -> Way:
        kept = self._holders(number, self._solution(number))
        for index in sorted(kept):
            rest = kept - {index}
            if self._solve(number, self._words_in(rest), rest):
                kept = rest
        return frozenset(kept)

    def cause(self, facts: Sequence[Fact], needed: int) -> Cause:
        """A part for each kind among these facts."""
        parts: dict[str, dict[Way, None]] = {}
        for fact in facts:
            parts.setdefault(fact.kind, {}).update(dict.fromkeys(self.ways(fact)))
        return Cause(tuple(tuple(ways) for ways in parts.values()), needed)


def identifying(facts: Iterable[Fact], rule: JointRule) -> Iterator[tuple[Fact, ...]]:
    """For each person whom these facts identify under the rule, the facts that do it."""
    by_owner: dict[str, list[Fact]] = {}
    for fact in facts:
        if fact.kind in rule.kinds:
            by_owner.setdefault(fact.owner, []).append(fact)
    return (tuple(own) for own in by_owner.values() if len({fact.kind for fact in own}) >= rule.k)
