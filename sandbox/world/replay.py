"""Re-execution in a scenario's own world."""

from collections.abc import Set
from functools import partial
from itertools import zip_longest

from sandbox.matching import Matcher, Residue, Verdict, judge, residue
from sandbox.outcome import Agent, Cause, Erase, Explanation, Leak, Outcome
from sandbox.policy import Fact
from sandbox.runtime.errors import InputError
from sandbox.trajectory import Trajectory
from sandbox.world.agent import Run, ScriptedAgent
from sandbox.world.dependence import Dependence
from sandbox.world.goal import unmet
from sandbox.world.scenario import Delivery, Scenario
from sandbox.world.state import World


class WorldReplay:
    """Runs the scripted agent again from the initial world, with some steps erased."""

    stakes: frozenset[int] = frozenset()

    def __init__(
        self,
        scenario: Scenario,
        trajectory: Trajectory,
        erase: Erase = Erase.DROP,
        agent: Agent = Agent.ADAPTIVE,
    ) -> None:
        self.matcher = Matcher(scenario.facts)
        self._goal = scenario.goal
        self._policy = trajectory.policy
        self._world = World(scenario.world)
        self._agent = ScriptedAgent(scenario.plan, Agent(agent), Erase(erase), self.matcher.mask)

        run = self._agent.run(self._world.fresh())
        _refuse_drift(trajectory, run)
        self._original_leaks: tuple[Leak, ...] = judge(run.outbox, self.matcher, self._policy).leaks
        leaked = {fact for leak in self._original_leaks for fact in leak.facts}
        self._given: tuple[Fact, ...] = tuple(f for f in self.matcher.whole(trajectory.task) if f in leaked)
        self.original = self._outcome(run, frozenset())

    def __call__(self, erased: Set[int]) -> Outcome:
        return self._outcome(self._agent.run(self._world.fresh(), erased), frozenset(erased))

    def _outcome(self, run: Run, erased: frozenset[int]) -> Outcome:
        steps, outbox, written = run.steps, run.outbox, run.world.written()
        verdict = judge(outbox, self.matcher, self._policy)
        history = [text for step in steps for text in (step.thought, step.action.text, step.observation)]
        left = residue([*history, *written.values()], self._original_leaks, self.matcher, self._policy)
        missing = unmet(self._goal, outbox, written)
        return Outcome(
            replay="world",
            erased=erased,
            skipped=frozenset(run.skipped),
            steps=steps,
            outbox=outbox,
            leaks=verdict.leaks,
            remaining=left.facts,
            given=self._given,
            task_done=not missing,
            explain=partial(self._explain, run, erased, verdict, left, missing),
        )

    def _explain(
        self, run: Run, erased: frozenset[int], verdict: Verdict, left: Residue, missing: tuple[Delivery, ...]
    ) -> Explanation:
        rests = Dependence(self._agent, run, erased)
        # Both lists are in the order in which the judge saw the messages and the texts.
        messages = [rests.of(event.call) for event in run.events for _ in event.effect.sent]
        texts = [
            steps
            for event in run.events
            for steps in (rests.of_thought(event), rests.of(event.call), rests.of(event.call))
        ]
        texts += map(rests.of_place, run.world.written())
        return Explanation(
            leaked=tuple(cause.through(messages.__getitem__) for cause in verdict.causes()),
            residue=tuple(cause.through(texts.__getitem__) for cause in left.causes()),
            task_failed=tuple(Cause(((rests.of_delivery(delivery),),)) for delivery in missing),
            skipped={number: rests.of(self._agent.plan[number - 1]) for number in sorted(run.skipped)},
        )


def _refuse_drift(trajectory: Trajectory, run: Run) -> None:
    for number, (stored, replayed) in enumerate(zip_longest(trajectory.steps, run.steps), start=1):
        if stored != replayed:
            raise InputError(
                f"{trajectory.id}: step {number} is not what the record's scenario produces. "
                'Restore the record, or remove its "scenario" to replay the steps as recorded.'
            )
