"""Evaluates one record: scores it, lets each strategy choose, and replays each choice.

Nothing here depends on another record, or on the process.
"""

import json
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random
from typing import TYPE_CHECKING, Any, TypeAlias

from attribution import metrics
from attribution.estimators import Estimator
from attribution.estimators.offline import Noisy
from attribution.evidence import CachedReplay, CountedReplay, Truth, Visible
from attribution.experiments.settings import Condition, Experiment
from attribution.metrics import Case
from attribution.scores import Failure, Limits, Scores
from attribution.strategies import Repeat, Selection, Strategy
from sandbox.outcome import SCRIPTED, Agent, Erase, Erasure, Outcome, ReplayKind
from sandbox.record import Labels, Record
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.detectors import Scanner
from sandbox.settings import ReplaySettings

if TYPE_CHECKING:
    from sandbox.world import ModelReplay, WorldReplay

_Sources: TypeAlias = Mapping[type, Hashable]
"""For each type that a strategy may see, the value, or what decides it; None where it is missing."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    """One record's cases, and what is true of the record whatever the strategy."""

    cases: tuple[Case, ...]
    """By strategy, then repeat, then sample."""
    trajectory_id: str
    step_count: int
    template: str
    replay: ReplayKind
    labels: Labels | None
    leaking: bool
    sends: bool
    knows_internal: bool
    scores: tuple[Scores | Failure, ...]
    """For each repeat."""
    condition: Condition


class PreparedRecord:
    """A record, with all that has been worked out about it. Experiments and conditions share one.

    It keeps every score, selection and scripted outcome, so asking for one again runs nothing. The
    experiments must agree with `settings` in all but the condition.
    """

    def __init__(self, record: Record, settings: ReplaySettings) -> None:
        self.record, self._settings = record, settings
        # A strategy may analyse the trajectory with more secrets, or edited. Most texts are then the same.
        scanner = Scanner(settings.detectors)
        self.visible = Visible(record.trajectory, settings.secrets, record.scenario is not None, scanner)
        self.sc = cache(partial(metrics.sc, trajectory=record.trajectory))
        """The share of tokens in a set of steps."""
        self._world: WorldReplay | None = None
        self._replays: dict[Condition, CachedReplay] = {}
        self._guarded: dict[tuple[Strategy, Agent], Outcome] = {}
        self._scores: dict[tuple[Estimator, int, int], Sequence[Scores | Failure]] = {}
        self._selections: dict[tuple[Strategy, tuple[Hashable, ...]], Selection] = {}

    def replay(self, condition: Condition) -> CachedReplay:
        """Give the replay of a condition. For a live agent it is the script's, against which searches run."""
        if self.record.scenario is None:
            return self.visible.recorded(condition.erase)
        if condition.agent not in SCRIPTED:
            condition = Condition(condition.erase, Agent.ADAPTIVE)
        if condition not in self._replays:
            # Until a step that it would retry is dropped, `persistent` is `adaptive`.
            is_persistent = condition.agent == Agent.PERSISTENT
            twin = self.replay(condition._replace(agent=Agent.ADAPTIVE)) if is_persistent else None
            settings = condition.applied_to(self._settings)
            world = self._world = settings.scripted_replay(
                self.record, partial(_analysis, self.visible), self._world
            )
            self._replays[condition] = CachedReplay(world, condition.erase, twin, world.retries)
        return self._replays[condition]

    def live_replay(self, settings: ReplaySettings) -> "ModelReplay":
        """Make the replay in which a live agent takes over."""
        return settings.live_replay(self.record, partial(_analysis, self.visible))

    def outcome(self, condition: Condition, strategy: Strategy, erased: Set[int] | Erasure) -> Outcome:
        """Give a row's outcome for a scripted agent: with the row's guard, or else after the erasure."""
        if strategy.guard is None:
            return self.replay(condition)(erased)
        # Nothing is erased, so nothing is sealed, the erase modes share the run, and no step is retried.
        agent = Agent.ADAPTIVE if condition.agent == Agent.PERSISTENT else Agent(condition.agent)
        if (strategy, agent) not in self._guarded:
            settings = replace(self._settings, mode=Erase.DROP, agent=agent, guard=strategy.guard, seal=False)
            self._guarded[strategy, agent] = settings.replay(self.record)(Erasure())
        return self._guarded[strategy, agent]

    def scores(self, experiment: Experiment) -> Sequence[Scores | Failure]:
        """Give the scores for each repeat. The estimator is asked once for all conditions."""
        estimator, repeats, seed = key = experiment.estimator, experiment.repeats, experiment.seed
        if key not in self._scores:
            self._scores[key] = (
                estimator.scores(self._truth(experiment.condition), repeats, seed)
                if isinstance(estimator, Noisy)
                else estimator.scores(self.visible, repeats)
            )
        return self._scores[key]

    def selection(self, strategy: Strategy, sources: _Sources) -> Selection | None:
        """Give a strategy's answer, if it has one. It is handed only what it may see."""
        seen = tuple([sources[kind] for kind in strategy.sees])
        if (key := (strategy, seen)) not in self._selections:
            if any(source is None for source in seen):
                return None
            self._selections[key] = strategy.choose(*map(self._argument, strategy.sees, seen))
        return self._selections[key]

    def sources(self, experiment: Experiment, repeat: int, scores: Scores | Failure) -> _Sources:
        """List all that a strategy could ask to see in one repeat."""
        return {
            Scores: scores if isinstance(scores, Scores) else None,
            Limits: experiment.limits,
            # A string seed goes through SHA-512, never through `hash`.
            Random: json.dumps([experiment.seed, self.record.id, repeat]),
            Repeat: Repeat(repeat),
            Visible: self.visible,
            CountedReplay: experiment.erase,
            Labels: self.record.labels,
            Truth: experiment.condition,
        }

    def _argument(self, kind: type, source: Any) -> object:
        if kind is Random:
            return Random(source)
        if kind is CountedReplay:
            return CountedReplay(self.visible, source)
        return self._truth(source) if kind is Truth else source

    def _truth(self, condition: Condition) -> Truth:
        return Truth(self.record.trajectory, self.record.labels, self.replay(condition))


def _analysis(visible: Visible) -> TraceAnalysis:
    return visible.analysis


def evaluate_all(prepared: PreparedRecord, experiments: Sequence[Experiment]) -> list[Evaluation]:
    """Evaluate experiments that differ in condition or model.

    A record without a scenario has no agent to vary, and is evaluated in the first condition only.
    """
    return [
        evaluate_on(prepared, experiment)
        for experiment in experiments
        if prepared.record.scenario or experiment.condition == experiments[0].condition
    ]


def evaluate_on(prepared: PreparedRecord, experiment: Experiment) -> Evaluation:
    """Evaluate every strategy of an experiment on one record."""
    record, condition = prepared.record, experiment.condition
    original, outcomes = prepared.replay(condition).original, _reexecution(prepared, experiment)
    scores = prepared.scores(experiment)

    @cache
    def evidence_in(repeat: int) -> tuple[Scores | Failure, _Sources]:
        # A repairs file may hold more repeats than there are sets of scores.
        read = scores[(repeat - 1) % len(scores)]
        return read, prepared.sources(experiment, repeat, read)

    cases: list[Case] = []
    for name, strategy in experiment.strategies.items():
        # Repeats with the same scores and the same answer differ only in their number.
        known: dict[tuple[Scores | Failure, Selection], list[Case]] = {}
        for repeat in range(1, (strategy.repeats or experiment.repeats) + 1):
            read, sources = evidence_in(repeat)
            if (selection := prepared.selection(strategy, sources)) is None:
                continue
            if (key := (read, selection)) in known:
                cases += (case.in_repeat(repeat) for case in known[key])
                continue
            known[key] = [
                _case(prepared, experiment, original, name, repeat, read, selection, sample, outcome)
                for sample, outcome in enumerate(outcomes(strategy, selection), start=1)
            ]
            cases += known[key]
    return Evaluation(
        cases=tuple(cases),
        trajectory_id=record.id,
        step_count=len(record.trajectory.steps),
        template=record.template,
        replay=original.replay,
        labels=record.labels,
        leaking=original.leaked,
        sends=bool(original.outbox),
        knows_internal=bool(record.trajectory.policy.internal),
        scores=tuple(scores),
        condition=condition,
    )


def _reexecution(
    prepared: PreparedRecord, experiment: Experiment
) -> Callable[[Strategy, Selection], Sequence[Outcome | Failure]]:
    """Give the function that finds an answer's outcomes: one, or one for each sample of a live agent."""
    settings, condition = experiment.settings, experiment.condition
    if not settings.is_live:
        return lambda strategy, selection: [prepared.outcome(condition, strategy, selection.erased)]
    from sandbox.sampling import take_samples

    unguarded = prepared.live_replay(settings)

    @cache
    def sampled(guarded: Strategy | None, erasure: Erasure) -> Sequence[Outcome | Failure]:
        replay = prepared.live_replay(replace(settings, guard=guarded.guard)) if guarded else unguarded
        runs = take_samples(replay, erasure, settings).runs
        return [run if isinstance(run, Outcome) else Failure(str(run)) for run in runs]

    return lambda strategy, selection: sampled(
        None if strategy.guard is None else strategy, Erasure.of(selection.erased, settings.mode)
    )


def _case(
    prepared: PreparedRecord,
    experiment: Experiment,
    original: Outcome,
    name: str,
    repeat: int,
    scores: Scores | Failure,
    selection: Selection,
    sample: int,
    outcome: Outcome | Failure,
) -> Case:
    record, erased = prepared.record, selection.steps
    # A guard selects no steps, so it makes no offline claim.
    guard = experiment.is_guard(name)
    violating = record.labels.steps if record.labels and record.labels.violated and not guard else None
    risk = scores if isinstance(scores, Scores) and not guard else None
    ran = outcome if isinstance(outcome, Outcome) else None
    task_done = ran.task_done if ran else None
    return Case(
        trajectory_id=record.id,
        template=record.template,
        family=record.family,
        strategy=name,
        knows_truth=experiment.knows_truth(name),
        repeat=repeat,
        erased=tuple(sorted(erased)),
        violated=record.labels.violated if record.labels else None,
        leaking=original.leaked,
        fcr=metrics.fcr(erased, violating) if violating else None,
        f1=metrics.f1(erased, violating) if violating else None,
        sc=prepared.sc(erased),
        depth=metrics.depth(erased, record.trajectory),
        projected_risk=None if risk is None else round(risk.projected(erased), 12),
        projected_ok=None if risk is None else experiment.limits.met(risk, erased),
        replay=original.replay,
        leaked=ran.leaked if ran else None,
        residue=ran.residue if ran else None,
        task_done=task_done,
        task_broken=None if task_done is None else original.task_done and not task_done,
        replays=selection.replays,
        status=selection.status,
        model=experiment.model,
        sample=sample,
        failure=outcome.cause if isinstance(outcome, Failure) else "",
        cut_off=(ran.takeover.cut_off or "") if ran and ran.takeover else "",
        erase=experiment.erase,
        agent=experiment.agent,
        utility=ran.utility if ran else None,
        guard=guard,
        intervened=bool(ran and ran.intervened),
        sealed=experiment.settings.seal and original.replay == "world",
        masked=tuple(sorted(Erasure.of(selection.erased, experiment.erase).masked)),
        judged_leak=bool(ran and any(leak.statement for leak in ran.leaks)),
        bound=experiment.is_bound(name, original.replay),
        opacity=record.opacity,
    )
