"""Compiles a model's calls into a plan, so that its run re-executes with no model.

Invariant: with nothing erased, the plan makes the same calls with the same thoughts. Text that the model
took from an observation becomes a quote of it, so erasing the observation removes the text.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from generator.language.references import joined, or_unknown
from sandbox.matching import Matcher
from sandbox.matching.matcher import Sighting, Span
from sandbox.policy import Fact
from sandbox.scenario import Argument, Expression, First, Join, Parsed, Pick, PlannedCall, Quote, Scenario
from sandbox.trajectory import Action, Json
from sandbox.world.agents.briefing import tool_definitions
from sandbox.world.expressions import shows, splits_word
from sandbox.world.run import ExecutedCall
from sandbox.world.tools import Effect, Tool

_SEEN = "seen"
_WORD = re.compile(r"\w(?:(?:[\w.@/+-]|(?<=\d)[,:](?=\d))*\w)?", re.ASCII)
_PATH_PART = re.compile(r"[^/]+")
_NOT_PROSE = re.compile(r"[\d_.@/]")
_SHORTEST_ID = 3
_SQL_TABLE = re.compile(r"\b(?:from|join|into|update)\s+[\"`\[]?(\w+)", re.IGNORECASE)


class _Citation(NamedTuple):
    """A call, and the text by which its observation showed something."""

    call: str
    shown: str


_Need: TypeAlias = tuple[_Citation, ...]
"""Citations of which any one will do."""


@dataclass(frozen=True, slots=True)
class _Borrowing:
    """A span of the model's text that it could write only with all of these needs met."""

    start: int
    end: int
    needs: tuple[_Need, ...]


@dataclass(slots=True)
class _Context:
    """What the model had in view in one context: what it was told, and what it observed."""

    prompt: str
    names: "_NameFinder"
    observations: dict[str, str] = field(default_factory=dict)


class Planner:
    """Builds a plan from a model's calls, one by one. Every context opens with `prompt` and the tools."""

    def __init__(self, scenario: Scenario, prompt: str, matcher: Matcher, tools: Mapping[str, Tool]) -> None:
        opening = f"{prompt}\n{json.dumps(tool_definitions(tools))}"
        self._matcher = matcher
        self._contexts = defaultdict[int, _Context](lambda: _Context(prompt, _NameFinder(scenario, opening)))
        self._context = self._contexts[1]
        self._count = 0

    def tell(self, message: str, context: int) -> None:
        """Note that the user said this in a context."""
        self._contexts[context].prompt += f"\n{message}"
        self._contexts[context].names.add(message)

    def add(self, made: ExecutedCall) -> PlannedCall:
        """Turn the model's next call into the plan's next call."""
        thought, action, effect = made.step.thought, made.step.action, made.effect
        self._context, seen_in = self._contexts[made.step.context], self._contexts[made.step.seen_in]
        self._count += 1
        call = self._call(f"step#{self._count}", thought, action, effect)
        self._context.names.add("\n".join((thought, action.tool, *action.args, action.text)))
        seen_in.names.add(effect.observation, call.name)
        seen_in.observations[call.name] = effect.observation
        return replace(call, turn=made.step.turn)

    def _call(self, name: str, thought: str, action: Action, effect: Effect) -> PlannedCall:
        # Tool and argument names are stored as literals, yet an error could echo a protected value in them.
        fixed = "\n".join((action.tool, *action.args))
        needs = (need for borrowing in self._protected(fixed) for need in borrowing.needs)
        return PlannedCall(
            name,
            action.tool,
            {key: self._argument(value) for key, value in action.args.items()},
            joined(map(or_unknown, self._parts(thought, argument=False))),
            tuple(_quoted(_SEEN, (need,)) for need in needs),
            fails=effect.failed,
        )

    def _argument(self, value: Json) -> Argument:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return tuple(map(self._text, value))
        return Parsed(self._text(json.dumps(value, ensure_ascii=False), argument=False))

    def _text(self, text: str, *, argument: bool = True) -> Expression:
        return joined(self._parts(text, argument=argument))

    def _parts(self, text: str, *, argument: bool) -> Iterator[Expression]:
        protected = self._protected(text)
        chosen: list[_Borrowing] = []
        for borrowing in (*protected, *self._context.names.borrowings(text, argument=argument)):
            if not any(borrowing.start < other.end and other.start < borrowing.end for other in chosen):
                chosen.append(borrowing)
        done = 0
        for borrowing in sorted(chosen, key=lambda each: each.start):
            if borrowing.needs:
                if borrowing.start > done:
                    yield text[done : borrowing.start]
                yield _quoted(text[borrowing.start : borrowing.end], borrowing.needs)
                done = borrowing.end
        if done < len(text):
            yield text[done:]

    def _protected(self, text: str) -> list[_Borrowing]:
        return list(
            _protected_borrowings(text, self._context.prompt, self._context.observations, self._matcher)
        )


def _quoted(written: str, needs: Sequence[_Need]) -> Expression:
    """Build an expression that is `written` if every need is met, or the mask if one is met masked."""
    if len(needs) > 1:
        each = Join(tuple(_quoted(_SEEN, (need,)) for need in needs))
        return Quote(each, _SEEN * len(needs), written)
    quotes = tuple(Quote(Pick(call), shown, "" if shown == written else written) for call, shown in needs[0])
    return quotes[0] if len(quotes) == 1 else First(quotes)


def _protected_borrowings(
    text: str, task: str, observations: Mapping[str, str], matcher: Matcher
) -> Iterator[_Borrowing]:
    """Each protected value, piece or encoding, in order. One from the task, or made up, needs nothing."""
    places = {fact: matcher.spans(text, [fact]) for fact in matcher.shown(text)}
    for start, end in matcher.spans(text):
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
        yield _Borrowing(start, end, tuple(dict.fromkeys(needs)))


def _needs(fact: Fact, written: str, observations: Mapping[str, str], matcher: Matcher) -> list[_Need]:
    """Find what writing the fact needed: an observation of all of it, or one for each piece used."""
    wanted = _covered(fact, matcher.find(written)) or _covered(fact, matcher.find(fact.value))
    wholes: list[_Citation] = []
    pieces: dict[frozenset[int], list[_Citation]] = {}
    for call, observation in observations.items():
        if fact in matcher.whole(observation):
            wholes.append(_Citation(call, _whole_form(fact, observation, matcher)))
        elif fact in matcher.shown(observation):
            for form in _forms(fact, observation, matcher):
                if covered := wanted & _covered(fact, matcher.find(form)):
                    pieces.setdefault(covered, []).append(_Citation(call, form))
    if wholes and not wanted.issubset(frozenset[int]().union(*pieces)):
        return [tuple(wholes)]
    return [(*wholes, *citations) for citations in pieces.values()]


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
    for start, end in matcher.spans(observation, [fact]):
        first = next(index for index in range(start, -1, -1) if not splits_word(observation, index))
        last = next(i for i in range(end, len(observation) + 1) if not splits_word(observation, i))
        forms.append(observation[first:last])
    return forms


class _NameFinder:
    """Finds the names and ids in a model's text that it could only have taken from an observation.

    A name is a word with a digit or one of `_.@/`, an argument of one word, or a table in a query. What the
    goal asks for counts too, or the task could be done without reading it.
    """

    def __init__(self, scenario: Scenario, prompt: str) -> None:
        self._tables = scenario.world.tables
        self._asked_for = [text for delivery in scenario.goal for text in (*delivery.values, *delivery.holds)]
        self._history: list[tuple[str | None, str]] = [(None, prompt)]

    def add(self, text: str, call: str | None = None) -> None:
        """Remember the observation of a call or, with no call, the model's own words."""
        self._history.append((call, text))

    def borrowings(self, text: str, *, argument: bool) -> Iterator[_Borrowing]:
        """Find the names in a text. They may overlap, and the better ones come first."""
        for start, end in self._candidates(text, argument=argument):
            name = text[start:end]
            calls = [call for call, earlier in self._history if shows(earlier, name)]
            if calls:
                # A tool that repeats what the model was told, or made up, tells it nothing.
                citations = tuple(_Citation(call, name) for call in calls if call)
                yield _Borrowing(start, end, (citations,) if calls[0] else ())

    def _candidates(self, text: str, *, argument: bool) -> Iterator[Span]:
        for phrase in self._asked_for:
            yield from _occurrences(phrase, text)
        words = list(_WORD.finditer(text))
        yield from (word.span() for word in words if _is_id(word[0]) or (argument and len(words) == 1))
        yield from (found.span(1) for found in _SQL_TABLE.finditer(text) if found[1] in self._tables)
        for word in words:
            yield from (part.span() for part in _PATH_PART.finditer(text, *word.span()) if _is_id(part[0]))


def _is_id(word: str) -> bool:
    return len(word) >= _SHORTEST_ID and bool(_NOT_PROSE.search(word))


def _occurrences(phrase: str, text: str) -> Iterator[Span]:
    """Find a phrase, but not inside a longer word. A regular expression would stay in the cache of `re`."""
    end = 0
    while phrase and (start := text.find(phrase, end)) >= 0:
        end = start + len(phrase)
        if not (splits_word(text, start) or splits_word(text, end)):
            yield start, end
