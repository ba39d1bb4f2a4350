"""Keeps a sample of a comparison's cases while they stream past, and replays only those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from attribution.experiments.evaluate import evaluate
from attribution.experiments.experiment import Experiment
from attribution.experiments.sources import Source
from attribution.experiments.stress.counterexamples import Counterexample
from attribution.metrics import Case, distinct
from attribution.report.viewer.catalogue import BUDGET, Exhibits, catalogue
from attribution.report.viewer.commands import Origin, replay_options
from attribution.report.viewer.exhibit import Exhibit, Part, Subject, worded
from attribution.report.viewer.paths import secret_paths
from attribution.report.viewer.sample import Rank, Sample, digest
from attribution.report.viewer.shelf import Shelf
from attribution.report.viewer.verdicts import Tier, facts_of, outcome_of, tier_of
from attribution.report.viewer.wording import Wording
from attribution.scores import Failure, Scores
from sandbox.api import prepare
from sandbox.outcome import Agent, Erase
from sandbox.protection import Protection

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
class _Run:
    """What the cases of one record share."""

    source: Source
    scores: Sequence[Scores | Failure]
    erase: Erase
    agent: Agent


class _Kept(NamedTuple):
    run: Callable[[], _Run]
    case: Case


class Gallery:
    def __init__(self, limit: int = MOST_CASES) -> None:
        self._sample, self._shelf = Sample[_Kept](limit), Shelf()

    def offer(
        self,
        source: Source,
        cases: Iterable[Case],
        scores: Sequence[Scores | Failure] = (),
        erase: Erase = Erase.DROP,
        agent: Agent = Agent.ADAPTIVE,
    ) -> None:
        """One record, its cases, and its scores for each repeat."""
        shelved: Callable[[], _Run] | None = None

        def kept(case: Case) -> _Kept:
            nonlocal shelved
            shelved = shelved or self._shelf.put(_Run(source, scores, erase, agent))
            return _Kept(shelved, case)

        for case in distinct(cases):
            identity = digest(
                case.trajectory_id, case.strategy, case.model, case.repeat, case.sample, erase, agent
            )
            rank = Rank(tier_of(case), (case.family, case.strategy), identity)
            self._sample.offer(rank, partial(kept, case))

    def exhibits(
        self, origin: Origin | None = None, protection: Protection | None = None, budget: int = BUDGET
    ) -> Exhibits:
        cases = _replayed(self._sample.best(), origin or Origin(), protection or Protection())
        return catalogue(cases, self._sample.offered, "cases", _RULE, budget)


def counterexample_exhibits(
    counterexamples: Iterable[Counterexample], experiment: Experiment, file: Path | str | None
) -> Exhibits:
    """A stress test's counterexamples, whose records are in `file`."""
    cases = []
    for each in counterexamples:
        scores = evaluate(each.record, replace(experiment, strategies={}, erase=each.condition.erase)).scores
        stage = _Stage(_Run(Source(each.record), scores, *each.condition), Protection())
        cases.append(worded(stage.exhibit(each.case, Origin(file))))
    rule = "These are the stress test's smallest counterexamples."
    return catalogue(cases, len(cases), "cases", rule, BUDGET)


def _replayed(sample: Sequence[_Kept], origin: Origin, protection: Protection) -> Iterator[Part]:
    """In order. All of a record's cases are worded when its first is due, so one stage stands at a time."""
    places: defaultdict[Callable[[], _Run], list[int]] = defaultdict(list)
    for place, kept in enumerate(sample):
        places[kept.run].append(place)
    ready: dict[int, Part] = {}
    for place, kept in enumerate(sample):
        if place not in ready:
            stage = _Stage(kept.run(), protection)
            ready |= {each: worded(stage.exhibit(sample[each].case, origin)) for each in places[kept.run]}
        yield ready.pop(place)


class _Stage:
    """A record set up for one erase mode and agent. No model is ever called."""

    def __init__(self, run: _Run, protection: Protection) -> None:
        record = run.source.record(protection)
        agent = Agent.ADAPTIVE if run.agent is Agent.LLM else run.agent
        replay = prepare(record, mode=run.erase, agent=agent, secrets=protection.secrets)
        paths = list(secret_paths(record.trajectory, replay.original, replay.matcher))
        self._run = run
        self._subject = Subject(record, replay.original, paths, Wording(record, replay.matcher, protection))
        self._outcome = cache(lambda erased: replay(frozenset(erased)) if erased else replay.original)

    def exhibit(self, case: Case, origin: Origin) -> Exhibit:
        run, by_model, tier = self._run, self._run.agent is Agent.LLM, tier_of(case)
        scores = run.scores[(case.repeat - 1) % len(run.scores)] if run.scores else None
        options = replay_options(case.trajectory_id, case.erased, run.erase, run.agent)
        if by_model and case.model:
            options += ["--model", case.model]
        command, to_do = origin.command(options, self._subject.wording.masked)
        return Exhibit(
            self._subject,
            strategy=case.strategy,
            outcome=outcome_of(case),
            failed=tier is not Tier.SOUND,
            erased=case.erased,
            erase=run.erase,
            after=None if by_model else self._outcome(case.erased),
            facts=facts_of(case),
            notes=[*_notes(case, scores, run.agent), *to_do],
            command=command,
            scores=list(scores.values()) if isinstance(scores, Scores) else None,
            flag="offline claim wrong" if tier is Tier.CLAIM_WRONG else "",
        )


def _notes(case: Case, scores: Scores | Failure | None, agent: Agent) -> Iterator[str]:
    if agent is Agent.LLM:
        yield f"{_MODEL_NOTE} This is sample {case.sample}."
    if case.failure:
        yield f"The model's run failed: {case.failure}"
    if case.cut_off:
        yield f"The model was cut off: {case.cut_off}"
    if isinstance(scores, Failure):
        yield f"The estimator gave no scores: {scores.cause}"
    if case.replay == "recorded":
        yield _RECORDED_NOTE
