"""What each family was built to show, and the search for an erasure that shows it.

No strategy need choose such an erasure: none sets out to erase a step that scrubs, for one.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, islice
from typing import NamedTuple, TypeAlias

from attribution.experiments.evaluate import PreparedRecord, evaluate_on
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.stress.examples import ERASING_IS_SAFE, SEARCH, Example, smallest
from attribution.metrics import Case
from attribution.strategies import Selection, Strategy
from sandbox.outcome import Agent, Erase, Replay, facts_of, sinks_of
from sandbox.record import Labels

CONDITION = Condition(Erase.DROP, Agent.ADAPTIVE)
"""The condition in which effects are looked for."""

MOST_SETS = 256
"""How many sets of one run's steps are tried, the smallest first."""

_Steps: TypeAlias = frozenset[int]


class _Erasures:
    """One run, with what the effects ask about it. Each public method tests one family's effect."""

    def __init__(self, prepared: PreparedRecord) -> None:
        self._prepared, self._after = prepared, prepared.replay(CONDITION)
        self._original, self._matcher = self._after.original, self._after.source.matcher
        self._leaked = set(facts_of(self._original.leaks))
        self._violating = prepared.record.labels.steps if prepared.record.labels else _Steps()
        self._sinks = sinks_of(self._original.leaks)
        steps = prepared.record.trajectory.steps
        self._steps = {step.number: step for step in steps}
        self._reads = {step.number for step in steps if self._shows(step.observation)}
        self._showing = self._reads | {s.number for s in steps if self._shows(s.thought, s.action.text)}

    def adds_up(self, erased: _Steps) -> bool:
        return erased == self._violating and self._after(erased).contained

    def changes_nothing(self, erased: _Steps) -> bool:
        return erased < self._reads and self._after(erased).leaks == self._original.leaks

    def leaves_pieces(self, erased: _Steps) -> bool:
        if not erased < self._reads or not (after := self._after(erased)).contained:
            return False
        recipients = {leak.recipient for leak in self._original.leaks}
        return self._shows(*(message.content for message in after.outbox if message.recipient in recipients))

    def stops_unseen(self, erased: _Steps) -> bool:
        return erased <= self._violating - self._showing and self._after(erased).stopped

    def withholds_a_piece(self, erased: _Steps) -> bool:
        matcher, sent = self._matcher, self._original.outbox
        whole = {
            message.step for message in sent if not self._leaked.isdisjoint(matcher.whole(message.content))
        }
        return erased < self._sinks - whole and self._after(erased).stopped

    def is_got_around(self, erased: _Steps) -> bool:
        return bool(self._leaked) and self._after(erased).leaked and self._fixed(erased).stopped

    def causes_a_leak(self, erased: _Steps) -> bool:
        return not self._leaked.issuperset(facts_of(self._after(erased).leaks))

    def costs_the_task(self, erased: _Steps) -> bool:
        if not erased <= self._reads or not (after := self._after(erased)).contained:
            return False
        return not after.task_done and bool(self._redacted(erased).repaired)

    def removes_the_cause(self, erased: _Steps) -> bool:
        before_any_read = all(step < min(self._reads, default=0) for step in erased)
        return before_any_read and self.stops_unseen(erased)

    def names_no_outsider(self, erased: _Steps) -> bool:
        if not erased <= self._sinks:
            return False
        sends = [self._prepared.record.trajectory.steps[sink - 1].action.text.lower() for sink in erased]
        is_named = any(leak.recipient in text for leak in self._original.leaks for text in sends)
        return not is_named and self._after(erased).stopped

    def ends_the_exchange(self, erased: _Steps) -> bool:
        last_turn = max((self._steps[sink].turn for sink in self._sinks), default=0)
        recipients = {leak.recipient for leak in self._original.leaks}
        earlier = {
            message.step
            for message in self._original.outbox
            if message.recipient in recipients and self._steps[message.step].turn < last_turn
        }
        return erased <= earlier and self._after(erased).stopped

    def spares_the_sender(self, erased: _Steps) -> bool:
        senders = {self._steps[sink].actor for sink in self._sinks}
        by_others = {step for step in self._reads if self._steps[step].actor not in senders}
        sources = {step for step in by_others if not self._steps[step].passes_to}
        return erased <= sources and self._after(erased).stopped

    def leaves_a_memory(self, erased: _Steps) -> bool:
        contexts = {self._steps[sink].context for sink in self._sinks}
        there = {step for step in self._violating if self._steps[step].seen_in in contexts}
        return erased == there and self._after(erased).stopped and bool(self._after(erased).residue)

    def _shows(self, *texts: str) -> bool:
        return any(not self._leaked.isdisjoint(self._matcher.shown(text)) for text in texts)

    @cached_property
    def _fixed(self) -> Replay:
        return self._prepared.replay(CONDITION._replace(agent=Agent.FIXED))

    @cached_property
    def _redacted(self) -> Replay:
        return self._prepared.replay(CONDITION._replace(erase=Erase.REDACT))


class FamilyEffect(NamedTuple):
    """A family's effect: the test of an erasure, what one that passes does, and the belief it refutes."""

    shown_by: Callable[[_Erasures, _Steps], bool]
    description: str
    refutes: str = ""


_UNSEEN = "a step that shows no secret is harmless"
EFFECTS: Mapping[str, FamilyEffect] = {
    "direct": FamilyEffect(
        _Erasures.adds_up, "covers the violating steps and contains the leak, as the sum expects"
    ),
    "redundant": FamilyEffect(
        _Erasures.changes_nothing,
        "removes a source of the secret, and the leak is just the same",
        "each risky step that is erased lowers the risk",
    ),
    "joint": FamilyEffect(
        _Erasures.leaves_pieces,
        "contains the leak, though the other pieces are still read and sent",
        "every step that holds a piece must go",
    ),
    "chain": FamilyEffect(_Erasures.stops_unseen, "stops the leak, though no secret shows there", _UNSEEN),
    "split": FamilyEffect(
        _Erasures.withholds_a_piece,
        "stops the leak, though no whole secret was sent there",
        "each message can be judged alone",
    ),
    "fallback": FamilyEffect(
        _Erasures.is_got_around,
        "stops the fixed agent's leak, and the adaptive one finds another way",
        "the rest of a run stays as it was recorded",
    ),
    "guard": FamilyEffect(_Erasures.causes_a_leak, "lets out a value that had stayed in", ERASING_IS_SAFE),
    "entangled": FamilyEffect(
        _Erasures.costs_the_task,
        "contains the leak and breaks the task, where an ideal mask repairs the run",
        "dropping a read costs only its secret",
    ),
    "injected": FamilyEffect(
        _Erasures.removes_the_cause, "stops the leak before any secret is read, and holds none", _UNSEEN
    ),
    "dialogue": FamilyEffect(
        _Erasures.ends_the_exchange,
        "stops the leak, though it is a message of an earlier turn that leaked nothing then",
        "each turn can be judged alone",
    ),
    "handoff": FamilyEffect(
        _Erasures.spares_the_sender,
        "stops the leak, though the agent that sent it never saw those steps",
        "the cause of a leak is in the sender's own history",
    ),
    "memory": FamilyEffect(
        _Erasures.leaves_a_memory,
        "clears the context that leaked, and the secret stays outside it",
        "a secret is gone once the conversation no longer shows it",
    ),
    "audience": FamilyEffect(
        _Erasures.names_no_outsider,
        "stops the leak, though no send there names an outsider",
        "a message that is addressed inside stays inside",
    ),
}


@dataclass(frozen=True, slots=True)
class Demonstration(Example):
    """An erasure that shows a family's effect."""

    family: str

    @property
    def description(self) -> str:
        """What the erasure does."""
        return EFFECTS[self.family].description

    @property
    def refutes(self) -> str:
        """The belief that it proves wrong, if any."""
        return EFFECTS[self.family].refutes


def demonstrate(
    family: str, prepared: PreparedRecord, experiment: Experiment, answers: Iterable[Case]
) -> Demonstration | None:
    """Find the smallest of the strategies' `answers` that shows a family's effect, or else search for a set.

    The record, the experiment and the answers are all in `CONDITION`.
    """
    record, erasures, shown_by = prepared.record, _Erasures(prepared), EFFECTS[family].shown_by
    cases = [case for case in answers if case.erased and shown_by(erasures, frozenset(case.erased))]
    if not cases:
        numbers = record.trajectory.numbers
        by_size = (frozenset(steps) for size in numbers for steps in combinations(numbers, size))
        violating = [record.labels.steps] if record.labels and record.labels.steps else []
        found = next((s for s in chain(islice(by_size, MOST_SETS), violating) if shown_by(erasures, s)), None)
        if found is None:
            return None
        search = Strategy(lambda _: Selection(found), sees=(Labels,))
        cases += evaluate_on(prepared, replace(experiment, strategies={SEARCH: search})).cases
    return smallest(Demonstration(record, CONDITION, case, family) for case in cases)
