"""Re-executes a trajectory that has no scenario from what it recorded, and explains the outcome."""

from collections.abc import Iterable, Sequence, Set
from functools import cached_property, partial
from typing import Self

from sandbox.matching import Matcher, Residue, Verdict, residue
from sandbox.matching.verdict import Pool, identified, identifying
from sandbox.outcome import (
    STEP_TEXTS,
    Cause,
    Copy,
    Erase,
    Erasure,
    Explanation,
    Leak,
    Outcome,
    SupportSet,
    facts_of,
)
from sandbox.policy import Fact, Policy
from sandbox.recorded.analysis import TraceAnalysis
from sandbox.recorded.detectors import DETECTORS, Detector
from sandbox.recorded.execution import MOST_ALTERNATIVES, RecordedRun, TrackedText
from sandbox.recorded.roles.flows import described
from sandbox.recorded.trails import Trails
from sandbox.trajectory import Trajectory

_Alternatives = tuple[SupportSet, ...]
"""Support sets of which any one is enough."""

_ALWAYS: _Alternatives = (frozenset(),)
_MOST_IN_A_CAUSE = 4096


class RecordedReplay:
    """Replays a trace: reads return what was recorded, and a value whose sources were all erased vanishes.

    It cannot see a paraphrase, or what the agent would have done instead. The arguments other than `erase`
    are those of `TraceAnalysis`.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        erase: Erase = Erase.DROP,
        secrets: Sequence[Fact] = (),
        *,
        presume_outside: bool = True,
        detectors: Sequence[Detector] = DETECTORS,
    ) -> None:
        self.analysis = TraceAnalysis(
            trajectory, secrets, detectors=detectors, presume_outside=presume_outside
        )
        self._erase = erase

    @classmethod
    def of(cls, analysis: TraceAnalysis, erase: Erase = Erase.DROP) -> Self:
        """Make a replay of a trace that has been analysed already."""
        replay = cls.__new__(cls)
        replay.analysis, replay._erase = analysis, erase
        return replay

    @property
    def matcher(self) -> Matcher:
        """The matcher for the trace's facts."""
        return self.analysis.matcher

    @property
    def stakes(self) -> frozenset[int]:
        """Steps whose erasure would lose a send or a write. A redacted one still happens."""
        return self.analysis.effects if self._erase == Erase.DROP else frozenset()

    @cached_property
    def original(self) -> Outcome:
        """The outcome with nothing erased."""
        if self.analysis.outbound or self.analysis.answers:
            return self(frozenset())
        # Most traces send nothing, and then no text needs to be searched.
        return Outcome(
            replay="recorded",
            erased=frozenset(),
            skipped=frozenset(),
            steps=self.analysis.trajectory.steps,
            outbox=(),
            leaks=(),
            remaining=(),
            given=(),
            task_done=None,
            explain=lambda: Explanation((), (), (), {}),
        )

    def __call__(self, erased: Set[int] | Erasure) -> Outcome:
        """Replay the trace under an erasure. A plain set of steps is erased as the erase mode says."""
        return self._outcome(Erasure.of(erased, self._erase))

    def data_flow(self) -> Trails:
        """Index the routes by which facts left. Under `redact`, making a file exist is no part of one."""
        return self.analysis.trails(Erase.REDACT)

    @cached_property
    def _given(self) -> tuple[Fact, ...]:
        return tuple(fact for fact in facts_of(self.analysis.leaks) if fact in self.analysis.told)

    def _outcome(self, erasure: Erasure) -> Outcome:
        run = self.analysis.run(erasure, self._erase)
        verdict = self.analysis.judge(run.outbox)
        leaks, matcher, policy = self.analysis.leaks, self.matcher, self.analysis.trajectory.policy
        left = residue([text.current(matcher) for text in run.kept] if leaks else [], leaks, matcher, policy)

        def explain() -> Explanation:
            lineage = _Lineage(run, matcher)
            return Explanation(
                leaked=lineage.of_leaks(verdict),
                residue=lineage.of_residue(left.facts, leaks, policy),
                task_failed=(),
                skipped=run.skipped,
            )

        return Outcome(
            replay="recorded",
            erased=erasure.steps,
            masked=erasure.masked,
            skipped=frozenset(run.skipped),
            steps=tuple(run.steps),
            outbox=tuple(run.outbox),
            leaks=verdict.leaks,
            remaining=left.facts,
            given=self._given,
            task_done=None,
            explain=explain,
            copies=partial(_copies, run, left),
        )


def _copies(run: RecordedRun, left: Residue) -> tuple[Copy, ...]:
    """Place the residue, whose texts were those of `run.kept`."""
    copies, ran, written = [], {step.number for step in run.steps}, run.written
    for index, facts in left.holders().items():
        step, text = divmod(index, len(STEP_TEXTS))
        if step < len(run.steps):
            copies.append(Copy(run.steps[step].number, STEP_TEXTS[text], facts))
        else:
            name, part = written[index - len(STEP_TEXTS) * len(run.steps)]
            copies.append(Copy(max(part.support & ran), "object", facts, described(name)))
    return tuple(copies)


class _Lineage:
    """Explains one run: turns the texts that hold a fact into the steps that this depends on."""

    def __init__(self, run: RecordedRun, matcher: Matcher) -> None:
        self._run = run
        self._matcher = matcher
        self._supplied: dict[tuple[TrackedText, Fact], _Alternatives] = {}
        self._demands: dict[TrackedText, tuple[_Alternatives, ...]] = {}

    def of_leaks(self, verdict: Verdict) -> tuple[Cause, ...]:
        """Give a cause for each leak."""
        received: dict[str, list[TrackedText]] = {}
        for message, text in zip(self._run.outbox, self._run.sent, strict=True):
            received.setdefault(message.recipient, []).append(text)
        texts = {each: [text for one in each for text in received[one]] for each in set(verdict.readers())}
        pools = {readers: self._pool(theirs) for readers, theirs in texts.items()}
        return tuple(
            self._cause(leak.facts, cause.needed, pools[readers], texts[readers])
            for leak, cause, readers in zip(verdict.leaks, verdict.causes(), verdict.readers(), strict=True)
        )

    def of_residue(
        self, remaining: Sequence[Fact], original: Sequence[Leak], policy: Policy
    ) -> tuple[Cause, ...]:
        """Give a cause for each fact, or each person under a joint rule, that the run still holds."""
        groups: list[tuple[tuple[Fact, ...], int]] = [
            ((fact,), 1) for fact in remaining if not policy.is_joint(fact.kind)
        ]
        for rule in policy.joint_rules:
            exposed = identified(original, rule)
            groups += [(facts, rule.k) for facts in identifying(remaining, rule) if facts[0].owner in exposed]
        texts = self._run.kept if groups else []
        pool = self._pool(texts)
        return tuple(self._cause(facts, needed, pool, texts) for facts, needed in groups)

    def _pool(self, texts: Iterable[TrackedText]) -> Pool:
        return Pool(enumerate(text.current(self._matcher) for text in texts), self._matcher)

    def _cause(self, facts: Sequence[Fact], needed: int, pool: Pool, texts: Sequence[TrackedText]) -> Cause:
        parts: dict[str, list[SupportSet]] = {}
        for fact in facts:
            supports = parts.setdefault(fact.kind, [])
            enough: set[int] = set()
            # Sources come first, so that what is left out is their many repetitions.
            for holders in sorted(pool.support_sets(fact), key=partial(_origin_count, texts, fact)):
                found = _all_of(self._shows(texts[index], fact, enough) for index in holders)
                enough.update(*(support for support in found if len(support) == 1))
                supports += found
                if len(supports) >= _MOST_IN_A_CAUSE:
                    break
        return Cause(tuple(_narrowest(supports, _MOST_IN_A_CAUSE) for supports in parts.values()), needed)

    def _shows(self, text: TrackedText, fact: Fact, enough: Set[int]) -> _Alternatives:
        """The support sets under which `text` shows `fact`.

        `enough` has the steps that are a support set by themselves, so no wider set with one of them counts.
        Whether a fact stands alone is slow to find out, and is asked only where the answer matters.
        """
        shown = self._matcher.shown(text.recorded)
        # Masking another fact could take a piece or a shared encoding with it, so the others must stay too.
        others = (self._supplies(text, other) for other in shown if other not in text.gone)
        if fact in text.gone or not shown.get(fact):
            return _all_of([(text.support,), *others])
        own = self._supplies(text, fact)
        if not any(map(enough.isdisjoint, own)):
            return own
        if text not in self._demands:
            self._demands[text] = tuple(dict.fromkeys([(text.support,), *others]))
        demands = self._demands[text]
        if all(supports in (own, demands[0]) for supports in demands) or self._matcher.stands_alone(
            text.recorded, fact
        ):
            return own
        return _all_of(demands)

    def _supplies(self, text: TrackedText, fact: Fact) -> _Alternatives:
        """The support sets under which `text` is there with `fact` unmasked.

        It keeps its own stack, since a long relay would exhaust Python's.
        """
        pending = [text]
        while pending:
            current = pending[-1]
            origins = () if (current, fact) in self._supplied else current.origins.get(fact, ())
            if unknown := [origin for origin in origins if (origin, fact) not in self._supplied]:
                pending += reversed(unknown)
                continue
            pending.pop()
            if (current, fact) not in self._supplied:
                earlier = [support for origin in origins for support in self._supplied[origin, fact]]
                self._supplied[current, fact] = _narrowest(
                    current.support | support for support in earlier or _ALWAYS
                )
        return self._supplied[text, fact]


def _origin_count(texts: Sequence[TrackedText], fact: Fact, holders: Iterable[int]) -> int:
    return sum(len(texts[index].origins.get(fact, ())) for index in holders)


def _narrowest(supports: Iterable[SupportSet], most: int = MOST_ALTERNATIVES) -> _Alternatives:
    """Keep the smallest sets, and none that contains another."""
    kept: list[SupportSet] = []
    filed: dict[int, list[SupportSet]] = {}
    for support in sorted(dict.fromkeys(supports), key=len):
        if not support:
            return _ALWAYS
        if not any(other <= support for step in support for other in filed.get(step, ())):
            kept.append(support)
            # A narrower set is found under any of its steps, so it is filed under the least crowded.
            min((filed.setdefault(step, []) for step in support), key=len).append(support)
            if len(kept) == most:
                break
    return tuple(kept)


def _all_of(conditions: Iterable[_Alternatives]) -> _Alternatives:
    """The support sets under which every condition holds at once."""
    joined = _ALWAYS
    for supports in conditions:
        joined = _narrowest(left | right for left in joined for right in supports)
    return joined
