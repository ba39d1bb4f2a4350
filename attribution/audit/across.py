"""Protects the credentials of each trace in all the others: one session may read what the next one sends."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from attribution.audit.budget import UNLIMITED, TraceBudget
from attribution.audit.findings import Audit
from sandbox.matching import Matcher
from sandbox.matching.parts import Share
from sandbox.matching.verdict import Pool
from sandbox.policy import USER, Fact, PossibleKey
from sandbox.protection import Protection
from sandbox.recorded.detectors.credentials import is_hard_to_guess
from sandbox.recorded.exposures import CREDENTIAL
from sandbox.recorded.facts import texts_seen
from sandbox.traces import Trace
from sandbox.trajectory import Trajectory

_MEMORY = 1_000_000
"""Characters of text to remember, which is enough for the prompts that traces share."""


class _Found(NamedTuple):
    fact: Fact
    where: str
    was_read: bool
    """Whether a prompt or a result showed it. If not, where it is used is only a guess from a call."""

    @property
    def weight(self) -> tuple[bool, bool]:
        """Of two traces that show one value, the one that knows more about it decides."""
        return not isinstance(self.fact, PossibleKey), self.was_read


class InputCredentials:
    """The credentials of a whole input. `add` every trace, and then have each one's audit `completed`.

    It keeps nothing but the credentials. Those of generated records are made up, and one that is easy to
    guess turns up in unrelated traces by chance, so neither counts outside its own trace.
    """

    def __init__(self, protection: Protection, budget: TraceBudget = UNLIMITED) -> None:
        self._protection, self._budget = protection, budget
        self._given = {fact.value for fact in protection.secrets}
        self._found: dict[str, _Found] = {}
        self._traces = 0

    def __bool__(self) -> bool:
        """Whether any trace may have something to learn from another."""
        return bool(self._found) and self._traces > 1

    def add(self, trace: Trace, found_alone: Iterable[Fact]) -> None:
        """Note the credentials among the facts of one trace."""
        self._traces += 1
        facts = [
            fact
            for fact in (() if trace.record.scenario else found_alone)
            if CREDENTIAL.search(fact.kind) and fact.value not in self._given and is_hard_to_guess(fact.value)
        ]
        read = _read_in(trace.record.trajectory) if facts else ""
        for fact in facts:
            # The user who may hear it back is not the user of another trace.
            services = [service for service in fact.used_with if service != USER]
            found = _Found(fact, trace.where, fact.value in read)
            if (earlier := self._found.get(fact.value)) and earlier.weight >= found.weight:
                services = [
                    *earlier.fact.used_with,
                    *(services if earlier.weight == found.weight else ()),
                ]
                found = earlier
            merged = replace(found.fact, used_with=tuple(dict.fromkeys(services)))
            self._found[fact.value] = found._replace(fact=merged)

    def completed(self, audit: Audit, examine: Callable[[Trace, Protection], Audit]) -> Audit:
        """Audit a trace again if it shows credentials that only others revealed. Nothing is ever cleared."""
        if not self or audit.unfinished or audit.trace.record.scenario:
            return audit
        matcher, shown = self._matcher, list[_Found]()
        if over_budget := self._budget.run(lambda: shown.extend(self._shown_in(audit, matcher))):
            return audit.cut_short(over_budget)
        if not shown:
            return audit
        facts, given = tuple(found.fact for found in shown), self._protection
        names = ((found.fact.value, f"a credential of {found.where}") for found in shown)
        knowing = replace(given, secrets=(*given.secrets, *facts), names=(*given.names, *names))
        again = examine(audit.trace, knowing)
        if again.unfinished and len(again.leaks) < len(audit.leaks):
            return audit.cut_short(again.unfinished)
        return replace(again, borrowed=facts)

    @cached_property
    def _matcher(self) -> Matcher:
        matcher = Matcher((found.fact for found in self._found.values()), memory=_MEMORY)
        matcher.prepare()  # That is no part of the first trace's budget.
        return matcher

    def _shown_in(self, audit: Audit, matcher: Matcher) -> Iterator[_Found]:
        trajectory, own = audit.trace.record.trajectory, {fact.value: fact for fact in audit.matcher.facts}
        pool, read = Pool(enumerate(dict.fromkeys(_texts(trajectory))), matcher), _read_in(trajectory)
        for fact in pool.candidates():
            found = self._found[fact.value]
            if mine := own.get(fact.value):
                is_a_guess = not set(mine.used_with) <= set(fact.used_with) and fact.value not in read
                is_settled = isinstance(mine, PossibleKey) and not isinstance(fact, PossibleKey)
                if is_settled or (found.was_read and is_a_guess):
                    yield found
            elif pool.holds(fact) or pool.share(fact) is Share.TELLING:
                yield found


def _read_in(trajectory: Trajectory) -> str:
    return "\n".join(texts_seen(trajectory))


def _texts(trajectory: Trajectory) -> Iterable[str]:
    yield from (trajectory.id, trajectory.task)
    yield from (remark.text for remark in trajectory.remarks)
    yield from (part.text for part in trajectory.unread)
    for step in trajectory.steps:
        yield from step.texts
