"""Where a text holds protected values, and which observations a model could have had them from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sandbox.matching import MASK, Matcher, Sighting
from sandbox.policy import Fact
from sandbox.world.lookup import shows, splits_word


class Source(NamedTuple):
    """A call, and the text by which its observation showed something."""

    call: str
    shown: str


Need: TypeAlias = tuple[Source, ...]
"""Any one of these will do."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """Part of a text that the model could write only with all of its needs met."""

    start: int
    end: int
    needs: tuple[Need, ...]


def protected_stretches(
    text: str, task: str, observations: Mapping[str, str], matcher: Matcher
) -> Iterator[Stretch]:
    """Each value, piece or encoding, in order. One from the task, or made up, needs nothing."""
    places = {fact: list(_places(text, fact, matcher)) for fact in _facts_in(text, matcher)}
    for start, end in _places(text, None, matcher):
        written = text[start:end]
        facts = [fact for fact, own in places.items() if any(a < end and start < b for a, b in own)]
        # A value may look like a piece of another.
        facts = [fact for fact in facts if fact.value == written] or facts
        needs = [
            need
            for fact in facts
            if fact not in matcher.whole(task)
            for need in _needs(fact, written, observations, matcher)
        ]
        yield Stretch(start, end, tuple(dict.fromkeys(needs)))


def _facts_in(text: str, matcher: Matcher) -> list[Fact]:
    return list(dict.fromkeys(sighting.fact for sighting in matcher.find(text)))


def _places(text: str, fact: Fact | None, matcher: Matcher) -> Iterator[tuple[int, int]]:
    """The start and end of all that masking this fact, or every fact, would cover."""
    first, *kept = matcher.mask(text, [fact] if fact else None).split(MASK)
    start = len(first)
    for count, part in enumerate(kept, start=1):
        if text.startswith(MASK + part, start):
            start += len(MASK + part)
            continue
        end = len(text) - len(part) if count == len(kept) else text.index(part, start + 1)
        yield start, end
        start = end + len(part)


def _needs(fact: Fact, written: str, observations: Mapping[str, str], matcher: Matcher) -> list[Need]:
    """An observation that showed the fact whole; or, for each piece that it takes, one that showed that."""
    wanted = _covered(fact, matcher.find(written)) or _covered(fact, matcher.find(fact.value))
    wholes: list[Source] = []
    pieces: dict[frozenset[int], list[Source]] = {}
    for call, observation in observations.items():
        if fact in matcher.whole(observation):
            wholes.append(Source(call, _whole_form(fact, observation, matcher)))
        elif fact in _facts_in(observation, matcher):
            for form in _forms(fact, observation, matcher):
                if covered := wanted & _covered(fact, matcher.find(form)):
                    pieces.setdefault(covered, []).append(Source(call, form))
    if wholes and not wanted.issubset(frozenset[int]().union(*pieces)):
        return [tuple(wholes)]
    return [(*wholes, *sources) for sources in pieces.values()]


def _covered(fact: Fact, sightings: Sequence[Sighting]) -> frozenset[int]:
    """Which of the value's letters and digits were seen."""
    seen = {index for sighting in sightings if sighting.fact == fact for index in sighting.covers}
    return frozenset(index for index in seen if fact.value[index : index + 1].isalnum())


def _whole_form(fact: Fact, observation: str, matcher: Matcher) -> str:
    if shows(observation, fact.value):
        return fact.value
    forms = _forms(fact, observation, matcher)
    return next((form for form in forms if fact in matcher.whole(form)), forms[0])


def _forms(fact: Fact, observation: str, matcher: Matcher) -> list[str]:
    """The fact as the observation spells it, out to the edges of its words."""
    forms = []
    for start, end in _places(observation, fact, matcher):
        first = next(index for index in range(start, -1, -1) if not splits_word(observation, index))
        last = next(i for i in range(end, len(observation) + 1) if not splits_word(observation, i))
        forms.append(observation[first:last])
    return forms
