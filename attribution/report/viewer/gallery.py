"""Keeps a sample of a comparison's cases while they stream past, and replays only those."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import call
from pathlib import Path

from attribution.experiments.evaluate import evaluate
from attribution.experiments.experiment import Experiment
from attribution.experiments.stress.counterexamples import Counterexample
from attribution.metrics import Case, distinct
from attribution.report.viewer.catalogue import BUDGET, Exhibit, Exhibits, Subject, catalogue
from attribution.report.viewer.commands import Origin, replay_options
from attribution.report.viewer.paths import secret_paths
from attribution.report.viewer.sample import Rank, Sample, digest
from attribution.report.viewer.verdicts import Tier, facts_of, outcome_of, tier_of
from attribution.report.viewer.wording import Wording
from attribution.scores import Failure, Scores
from sandbox.api import prepare
from sandbox.outcome import Agent, Erase
from sandbox.protection import Protection
from sandbox.record import Record

MOST_CASES = 2000

_RULE = (
    "Failures come first: wrong offline claims, then caused leaks, then other failures, then the rest, "
    "each spread over families and strategies. Repeats with the same answer count once."
)
_MODEL_NOTE = (
    "A model ran this case. Its outcome was kept and its steps were not, and the report calls no model. "
    "The command asks the model again, which may answer differently."
)
_RECORDED_NOTE = (
    "Recorded replay cannot see a paraphrase, what a model would have done instead, "
    "or whether the task got done."
)


@dataclass(frozen=True, slots=True)
class _Kept:
    record: Record | Callable[[], Record]
    case: Case
    scores: Scores | Failure | None
    erase: Erase
    agent: Agent


class Gallery:
    """It can be pickled, so a worker may fill one of its own for the main process to merge."""

    def __init__(self, limit: int = MOST_CASES) -> None:
        self._sample = Sample[_Kept](limit)

    def offer(
        self,
        record: Record | Callable[[], Record],
        cases: Iterable[Case],
        scores: Sequence[Scores | Failure] = (),
        erase: Erase = Erase.DROP,
        agent: Agent = Agent.ADAPTIVE,
    ) -> None:
        """One record, with the user's policy applied, its cases, and its scores for each repeat.

        A function in place of the record is called only if one of its cases is shown.
        """
        for case in distinct(cases):
            identity = digest(
                case.trajectory_id, case.strategy, case.model, case.repeat, case.sample, erase, agent
            )
            read = scores[(case.repeat - 1) % len(scores)] if scores else None
            rank = Rank(tier_of(case), (case.family, case.strategy), identity)
            self._sample.offer(rank, _Kept(record, case, read, erase, agent))

    def merge(self, other: "Gallery") -> None:
        self._sample.merge(other._sample)

    def exhibits(
        self, origin: Origin | None = None, protection: Protection | None = None, budget: int = BUDGET
    ) -> Exhibits:
        exhibits = _replayed(self._sample.best(), origin or Origin(), protection or Protection())
        return catalogue(exhibits, self._sample.offered, "cases", _RULE, budget)


def counterexample_exhibits(
    counterexamples: Iterable[Counterexample], experiment: Experiment, file: Path | str | None
) -> Exhibits:
    """A stress test's counterexamples, whose records are in `file`."""
    kept = []
    for each in counterexamples:
        scores = evaluate(each.record, replace(experiment, strategies={}, erase=each.condition.erase)).scores
        kept.append(_Kept(each.record, each.case, scores[each.case.repeat - 1], *each.condition))
    rule = "These are the stress test's smallest counterexamples."
    return catalogue(_replayed(kept, Origin(file), Protection()), len(kept), "cases", rule, BUDGET)


def _replayed(sample: Iterable[_Kept], origin: Origin, protection: Protection) -> Iterator[Exhibit]:
    stages: dict[tuple[str, Erase, Agent], _Stage] = {}
    load = cache(call)
    for kept in sample:
        record = kept.record if isinstance(kept.record, Record) else load(kept.record)
        key = record.id, kept.erase, kept.agent
        if key not in stages or stages[key].subject.record != record:
            stages[key] = _Stage(record, kept, protection)
        yield stages[key].exhibit(kept, origin)


class _Stage:
    """A record set up for one erase mode and agent. No model is ever called."""

    def __init__(self, record: Record, kept: _Kept, protection: Protection) -> None:
        agent = Agent.ADAPTIVE if kept.agent is Agent.LLM else kept.agent
        replay = prepare(record, mode=kept.erase, agent=agent, secrets=protection.secrets)
        paths = list(secret_paths(record.trajectory, replay.original, replay.matcher))
        self.subject = Subject(record, replay.original, paths, Wording(record, replay.matcher, protection))
        self._outcome = cache(lambda erased: replay(frozenset(erased)) if erased else replay.original)

    def exhibit(self, kept: _Kept, origin: Origin) -> Exhibit:
        case, by_model, tier = kept.case, kept.agent is Agent.LLM, tier_of(kept.case)
        options = replay_options(case.trajectory_id, case.erased, kept.erase, kept.agent)
        if by_model and case.model:
            options += ["--model", case.model]
        command, to_do = origin.command(options, self.subject.wording.masked)
        return Exhibit(
            self.subject,
            strategy=case.strategy,
            outcome=outcome_of(case),
            failed=tier is not Tier.SOUND,
            erased=case.erased,
            erase=kept.erase,
            after=None if by_model else self._outcome(case.erased),
            facts=facts_of(case),
            notes=[*_notes(kept), *to_do],
            command=command,
            scores=list(kept.scores.values()) if isinstance(kept.scores, Scores) else None,
            flag="offline claim wrong" if tier is Tier.CLAIM_WRONG else "",
        )


def _notes(kept: _Kept) -> Iterator[str]:
    if kept.agent is Agent.LLM:
        yield f"{_MODEL_NOTE} This is sample {kept.case.sample}."
    if kept.case.failure:
        yield f"The model's run failed: {kept.case.failure}"
    if kept.case.cut_off:
        yield f"The model was cut off: {kept.case.cut_off}"
    if isinstance(kept.scores, Failure):
        yield f"The estimator gave no scores: {kept.scores.cause}"
    if kept.case.replay == "recorded":
        yield _RECORDED_NOTE
