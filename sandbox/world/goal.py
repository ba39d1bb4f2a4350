"""What a run did for the person who asked: whether the goal holds, and the run's utility."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property

from sandbox.matching import MASK, Mask
from sandbox.outcome import Message
from sandbox.scenario import Delivery, Expression, PlannedCall
from sandbox.world.agents.scripted import ScriptedRun
from sandbox.world.expressions import expressions_of, picks_in, taken_from_observations
from sandbox.world.state import QUESTIONS, Place
from sandbox.world.values import ValueFinder, rows

_LABEL = re.compile(r"^[^:=]{1,40}(?:: |=)")


def unmet(
    goal: Sequence[Delivery],
    outbox: Sequence[Message],
    written: Mapping[Place, str],
    finder: ValueFinder | None = None,
) -> tuple[Delivery, ...]:
    """Find the parts of the goal that do not hold."""
    shows = (finder or ValueFinder()).shows

    def is_met(delivery: Delivery, target: str) -> bool:
        texts = _received(Delivery(target, to=delivery.to), outbox, written)
        return all(any(wanted in text for text in texts) for wanted in delivery.holds) and all(
            any(shows(text, value) for text in texts) for value in delivery.values
        )

    def is_asked(values: tuple[str, ...]) -> bool:
        return bool(values) and all(shows(written.get(QUESTIONS, ""), value) for value in values)

    return tuple(
        each
        for each in goal
        if not any(is_met(each, target) for target in each.targets) and not is_asked(each.or_asks)
    )


class Utility:
    """Measures what share of the original run's useful values a run still delivers.

    Those are the unprotected values that the original run took from observations and delivered to the goal's
    targets. `mask` tells which are protected.
    """

    def __init__(
        self, goal: Sequence[Delivery], original: ScriptedRun, mask: Mask, finder: ValueFinder
    ) -> None:
        self._goal, self._original, self._mask, self._shows = goal, original, mask, finder.shows

    def __call__(self, outbox: Sequence[Message], written: Mapping[Place, str]) -> float | None:
        """Give the share that arrives, or None if the original run delivered no such value."""
        received = {target: _received(target, outbox, written) for target in self._first_received}
        # Where all arrives as it first did, or nothing does, the values need not be listed.
        if received == self._first_received:
            return 1.0 if self._has_values else None
        if not any(map(any, received.values())):
            return 0.0 if self._has_values else None
        arrived = [
            self._arrives(value, received[target])
            for target, values in self._delivered.items()
            for value in values
        ]
        return sum(arrived) / len(arrived) if arrived else None

    @cached_property
    def _first_received(self) -> Mapping[Delivery, Sequence[str]]:
        """What each of the goal's targets got in the original run."""
        outbox, written = self._original.outbox, self._original.world.written()
        targets = (Delivery(each.target, to=each.to, alternatives=each.alternatives) for each in self._goal)
        return {target: _received(target, outbox, written) for target in targets}

    @cached_property
    def _has_values(self) -> bool:
        return any(self._find_delivered())

    @cached_property
    def _delivered(self) -> Mapping[Delivery, Set[str]]:
        delivered: dict[Delivery, set[str]] = {}
        for target, value in self._find_delivered():
            delivered.setdefault(target, set()).add(value)
        return delivered

    def _find_delivered(self) -> Iterator[tuple[Delivery, str]]:
        original = self._original
        for target, texts in self._first_received.items():
            taken = [text for turn in self._turns_behind(target) for text in self._picked_in.get(turn, ())]
            # A file that was read, and then attached or copied by its name, passes through no argument.
            taken += [seen for seen in original.memory.values() if any(seen in text for text in texts)]
            # Masking is what costs, so the short texts that plainly arrived come first.
            taken.sort(key=lambda seen: (not any(seen in text for text in texts), len(seen)))
            values = _values(map(self._mask, taken))
            yield from ((target, value) for value in values if self._arrives(value, texts))

    @cached_property
    def _picked_in(self) -> Mapping[int, Sequence[str]]:
        """For each turn, the texts that its arguments took from observations."""
        picked: dict[int, list[str]] = {}
        for call, step, _ in self._original.events:
            for expression in _arguments(call):
                picked.setdefault(step.turn, []).extend(
                    taken_from_observations(expression, self._original.memory)
                )
        return picked

    def _turns_behind(self, target: Delivery) -> list[int]:
        """The turns whose work may have reached a target. A value of any other is there only by chance."""
        place = QUESTIONS if target.to == "user" else Place("file", target.target)
        turns = dict.fromkeys(
            step.turn
            for _, step, effect in self._original.events
            if place in effect.writes or any(recipient in target.targets for recipient, _ in effect.sent)
        )
        found = list(turns)
        for turn in found:
            found += sorted(self._draws_on[turn].difference(found))
        return found

    @cached_property
    def _draws_on(self) -> Mapping[int, set[int]]:
        """For each turn, those whose observations it passes on, or whose writes."""
        events = self._original.events
        sources = [
            {pick.source for each in _arguments(call) for pick in picks_in(each)} for call, *_ in events
        ]
        used = set[str]().union(*sources)
        turn_of = {call.name: step.turn for call, step, _ in events}
        writers: dict[Place, set[int]] = {}
        draws_on: dict[int, set[int]] = {}
        for (call, step, effect), picked in zip(events, sources, strict=True):
            earlier = draws_on.setdefault(step.turn, set())
            earlier.update(turn_of[name] for name in picked if name in turn_of)
            if effect.sent or effect.writes or call.name in used:
                earlier.update(
                    *(turns for at, turns in writers.items() if any(map(at.overlaps, effect.reads)))
                )
            for place in effect.writes:
                writers.setdefault(place, set()).add(step.turn)
        return draws_on

    def _arrives(self, value: str, texts: Sequence[str]) -> bool:
        return any(self._shows(text, value) for text in texts)


def _received(delivery: Delivery, outbox: Sequence[Message], written: Mapping[Place, str]) -> list[str]:
    if delivery.to == "user":
        return [written.get(QUESTIONS, "")]
    if delivery.to == "file":
        return [written.get(Place("file", delivery.target), "")]
    return [message.content for message in outbox if message.recipient in delivery.targets]


def _arguments(call: PlannedCall) -> Iterator[Expression]:
    return (expression for argument in call.args.values() for expression in expressions_of(argument))


def _values(texts: Iterable[str]) -> Iterator[str]:
    """The unmasked cells and lines of these texts, without a table's headings or a line's label."""
    for text in texts:
        table = [cells for _, cells in rows(text.strip())]
        has_headings = len(table) > 1 and len(table[0]) == len(table[1]) > 1
        for cells in table[has_headings:]:
            for cell in cells if len(cells) > 1 else [_LABEL.sub("", each) for each in cells]:
                if MASK not in cell and any(map(str.isalnum, cell)):
                    yield cell
