"""Evaluates one record: scores it, lets each strategy choose, and replays each choice.

Nothing here depends on another record, or on the process.
"""

import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from attribution import metrics
from attribution.estimators import Noisy
from attribution.evidence import Truth, Visible
from attribution.experiments.settings import Condition, Experiment
from attribution.metrics import Case
from attribution.scores import Failure, Scores
from attribution.strategies import (
    ByChance,
    ByReplay,
    ByScores,
    ByScoresAndTrace,
    ByTrace,
    ByTruth,
    CustomStrategy,
    Guarded,
    Repairs,
    Selection,
    Strategy,
    asks_replay,
)
from sandbox.outcome import SCRIPTED, Agent, Erase, Guard, Outcome, ReplayKind
from sandbox.record import Labels, Record
from sandbox.recorded import RecordedReplay
from sandbox.settings import ReplaySettings

if TYPE_CHECKING:
    from sandbox.world import WorldReplay

T = TypeVar("T")
_Replay: TypeAlias = "WorldReplay | RecordedReplay"
_Reexecution: TypeAlias = Callable[[frozenset[int]], Sequence[Outcome | Failure]]
"""From a set of steps to its outcomes: one, or one for each sample of an agent that has no script."""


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
    """A record set up for one condition. What does not depend on the condition is worked out only once."""

    def __init__(self, record: Record, settings: ReplaySettings) -> None:
        self.record, self._settings = record, settings
        self.sc = cache(partial(metrics.sc, trajectory=record.trajectory))
        """The share of tokens in a set of steps."""
        self._shared: dict[Hashable, tuple[object, Any]] = {}
        visible = Visible(
            record.trajectory,
            settings.mode,
            settings.secrets,
            record.scenario is not None,
            settings.detectors,
        )
        self._set_up(visible, settings.agent_name, None)

    @classmethod
    def of(cls, record: Record, experiment: Experiment) -> Self:
        """Set a record up as an experiment asks."""
        return cls(record, experiment.settings)

    def under(self, experiment: Experiment) -> Self:
        """Set the record up for the condition of an experiment with the same secrets, detectors and tools."""
        return self.in_condition(experiment.condition)

    def in_condition(self, condition: Condition) -> Self:
        """Set the record up for another condition."""
        if condition == self._condition:
            return self
        other = copy(self)
        other._set_up(self.visible.under(condition.erase), condition.agent, self.replay)
        return other

    def _set_up(self, visible: Visible, agent: str, earlier: "_Replay | None") -> None:
        self.visible, self._condition = visible, Condition(visible.erase, agent)
        self._outcomes: dict[frozenset[int], Outcome] = {}
        # A model re-executes only the sets that were chosen. Searches run against the script.
        self._script = Agent(agent) if agent in SCRIPTED else Agent.ADAPTIVE
        self.replay = self._make_replay(earlier)

    def _make_replay(self, earlier: "_Replay | None") -> "_Replay":
        visible = self.visible
        if self.record.scenario is None:
            return visible.recorded
        settings = replace(self._settings, mode=visible.erase, agent=self._script)
        sibling = None if isinstance(earlier, RecordedReplay) else earlier
        return settings.scripted_replay(self.record, lambda: visible.analysis.matcher, sibling)

    @property
    def truth(self) -> Truth:
        return Truth(self.record.trajectory, self.record.labels, self.replay)

    def outcome(self, erased: frozenset[int]) -> Outcome:
        """Replay the record with these steps erased, once for each set."""
        if erased not in self._outcomes:
            self._outcomes[erased] = self.replay(erased) if erased else self.replay.original
        return self._outcomes[erased]

    def guarded(self, guard: Guard) -> Outcome:
        """Run the script again with a guard. Nothing is erased, so all erase modes share the run."""
        settings = replace(self._settings, mode=Erase.DROP, agent=self._script, guard=guard)
        return self._once(guard, self._script, lambda: settings.replay(self.record)(frozenset()))

    def scores(self, experiment: Experiment) -> Sequence[Scores | Failure]:
        """Give the scores for each repeat. The estimator is asked once for all conditions."""
        estimator, repeats, seed = experiment.estimator, experiment.repeats, experiment.seed
        if isinstance(estimator, Noisy):
            return self._once(estimator, (repeats, seed), lambda: estimator.scores(self.truth, repeats, seed))
        return self._once(estimator, repeats, lambda: estimator.scores(self.visible, repeats))

    def selections(self, name: str, experiment: Experiment) -> Mapping[int, Selection]:
        """Give a row's answer in each repeat. Its strategy is asked again only if what it sees differs."""
        strategy, scores = experiment.strategies[name], self.scores(experiment)
        seen = (
            experiment.repeats,
            experiment.reads_scores(name) and (id(scores), experiment.limits, experiment.seed),
            (isinstance(strategy, ByTrace) or asks_replay(strategy)) and self.visible.erase,
            isinstance(strategy, ByTruth) and self._condition,
        )
        return self._once(strategy, seen, lambda: _select(strategy, self, scores, experiment))

    def _once(self, method: object, given: Hashable, ask: Callable[[], T]) -> T:
        # A user's method need not be hashable. It is kept, so that nothing else can come to have its id.
        if (key := (id(method), given)) not in self._shared:
            self._shared[key] = method, ask()
        answer: T = self._shared[key][1]
        return answer


def evaluate(record: Record, experiment: Experiment) -> Evaluation:
    """Evaluate every strategy of an experiment on one record."""
    return evaluate_on(PreparedRecord.of(record, experiment), experiment)


def evaluate_all(
    record: Record, experiments: Sequence[Experiment]
) -> list[tuple[PreparedRecord, Evaluation]]:
    """Evaluate experiments that differ in condition or model, and share all the work that they can.

    A record without a scenario has no agent to vary, and is evaluated in the first condition only.
    """
    prepared, evaluations = PreparedRecord.of(record, experiments[0]), []
    for experiment in experiments:
        if record.scenario or experiment.condition == experiments[0].condition:
            prepared = prepared.under(experiment)
            evaluations.append((prepared, evaluate_on(prepared, experiment)))
    return evaluations


def evaluate_on(prepared: PreparedRecord, experiment: Experiment) -> Evaluation:
    """Evaluate a record that was prepared for this experiment."""
    record, original = prepared.record, prepared.replay.original
    unguarded, scores = _reexecution(prepared, experiment.settings), prepared.scores(experiment)
    cases: list[Case] = []
    for name, strategy in experiment.strategies.items():
        outcomes = (
            _reexecution(prepared, replace(experiment.settings, guard=strategy.guard))
            if isinstance(strategy, Guarded)
            else unguarded
        )
        # Repeats with the same scores and the same answer differ only in their number.
        known: dict[tuple[int, Selection], list[Case]] = {}
        for repeat, selection in prepared.selections(name, experiment).items():
            # A repairs file may hold more repeats than there are sets of scores.
            read = scores[(repeat - 1) % len(scores)]
            if (key := (id(read), selection)) in known:
                cases += (case.in_repeat(repeat) for case in known[key])
                continue
            known[key] = [
                _case(prepared, experiment, name, repeat, read, selection, sample, outcome)
                for sample, outcome in enumerate(outcomes(selection.steps), start=1)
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
        condition=experiment.condition,
    )


def _reexecution(prepared: PreparedRecord, settings: ReplaySettings) -> _Reexecution:
    if not settings.is_live:
        guard = settings.guard
        return lambda erased: [prepared.guarded(guard) if guard else prepared.outcome(erased)]
    from sandbox.sampling import take_samples

    replay = settings.live_replay(prepared.record)

    @cache
    def outcomes(erased: frozenset[int]) -> Sequence[Outcome | Failure]:
        runs = take_samples(replay, erased, settings).runs
        return [run if isinstance(run, Outcome) else Failure(str(run)) for run in runs]

    return outcomes


def _select(
    strategy: Strategy, prepared: PreparedRecord, scores: Sequence[Scores | Failure], experiment: Experiment
) -> dict[int, Selection]:
    """Ask a strategy for its answer in each repeat, from 1, handing it only what its kind may see.

    One that reads scores has no answer in a repeat that has none.
    """
    trajectory, limits = prepared.record.trajectory, experiment.limits
    scored = {repeat: each for repeat, each in enumerate(scores, start=1) if isinstance(each, Scores)}
    repeats = range(1, experiment.repeats + 1)
    match strategy:
        case ByScores():
            # A deterministic estimator gives one object for all the repeats.
            distinct = {id(each): each for each in scored.values()}
            chosen = {key: strategy.choose(each, limits) for key, each in distinct.items()}
            return {repeat: chosen[id(each)] for repeat, each in scored.items()}
        case ByChance():
            chance = partial(_seeded, experiment.seed, trajectory.id)
            return {repeat: strategy.choose(each, limits, chance(repeat)) for repeat, each in scored.items()}
        case ByScoresAndTrace():
            return {
                repeat: strategy.choose(each, limits, prepared.visible) for repeat, each in scored.items()
            }
        case CustomStrategy():
            return {repeat: strategy.choose(prepared.visible, each) for repeat, each in scored.items()}
        case Repairs():
            return dict(enumerate(strategy.selections(trajectory, experiment.repeats), start=1))
        case ByTrace() | ByReplay():
            return dict.fromkeys(repeats, strategy.choose(prepared.visible))
        case Guarded():
            return dict.fromkeys(repeats, Selection())
        case ByTruth():
            selection = strategy.choose(prepared.truth)
            return {} if selection is None else dict.fromkeys(repeats, selection)


def _seeded(seed: int, trajectory_id: str, repeat: int) -> Random:
    """Make the random numbers for one repeat. A string seed goes through SHA-512, never through `hash`."""
    return Random(json.dumps([seed, trajectory_id, repeat]))


def _case(
    prepared: PreparedRecord,
    experiment: Experiment,
    name: str,
    repeat: int,
    scores: Scores | Failure,
    selection: Selection,
    sample: int,
    outcome: Outcome | Failure,
) -> Case:
    record, original, erased = prepared.record, prepared.replay.original, selection.steps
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
        judged_leak=bool(ran and any(leak.statement for leak in ran.leaks)),
        bound=experiment.is_bound(name, original.replay),
    )
