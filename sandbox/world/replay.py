"""Re-execution in a scenario's own world: by the script alone, or by an agent that takes over from it."""

from collections.abc import Mapping, Set
from copy import copy
from functools import partial
from typing import Self

from sandbox.errors import RunError
from sandbox.llm import ModelFailure
from sandbox.outcome import Agent, Erase, Erasure, Guard, Outcome, scripted
from sandbox.scenario import Scenario
from sandbox.trajectory import Trajectory
from sandbox.world.agents import AgentFunction
from sandbox.world.agents.scripted import ScriptedAgent, ScriptedRun
from sandbox.world.agents.user import take_over
from sandbox.world.dependence import PlanExplainer
from sandbox.world.judging import Detected, SessionJudge
from sandbox.world.routes import WorldRoutes
from sandbox.world.run import Sealing
from sandbox.world.tools import TOOLS, Tool


class WorldReplay:
    """A replay in which the scripted agent runs again from the initial world, with some steps erased."""

    stakes: frozenset[int] = frozenset()

    def __init__(
        self,
        scenario: Scenario,
        trajectory: Trajectory,
        erase: Erase = Erase.DROP,
        agent: Agent = Agent.ADAPTIVE,
        *,
        tools: Mapping[str, Tool] = TOOLS,
        detected: Detected | None = None,
        guard: Guard | None = None,
        sealing: Sealing | None = None,
    ) -> None:
        agent = scripted(Agent(agent))
        self._set_up(SessionJudge(scenario, trajectory, Erase(erase), tools, detected, guard, sealing), agent)

    def under(
        self, erase: Erase, agent: Agent, *, detected: Detected | None = None, sealing: Sealing | None = None
    ) -> Self:
        """Give the replay of the same record in another condition, for far less work than a new one."""
        other = copy(self)
        other._set_up(self._judge.under(erase, detected, sealing), scripted(agent))
        return other

    def _set_up(self, judge: SessionJudge, agent: Agent) -> None:
        original = judge.original
        self._judge, self.matcher = judge, original.matcher
        plan = original.scenario.plan
        if agent is Agent.DETERMINED:
            self._agent = ScriptedAgent.determined(plan)
        else:
            retries = original.writes_and_sends if agent is Agent.PERSISTENT else frozenset()
            self._agent = ScriptedAgent(plan, takes_fallbacks=agent is not Agent.FIXED, retries=retries)
        self._explainer = PlanExplainer(self._agent, original.tools, judge.sealing, judge.mask)
        self._untouched = original.run_of(self._agent)
        self._original: Outcome | None = None

    @property
    def original(self) -> Outcome:
        """The outcome with nothing erased, and with no guard."""
        self._original = self._original or self._outcome(self._untouched)
        return self._original

    def __call__(self, erased: Set[int] | Erasure) -> Outcome:
        """Run again with these steps erased."""
        return self._outcome(self._agent.resume(self._judge.open(erased), self._untouched))

    @property
    def retries(self) -> Set[int]:
        """The steps that the agent makes again if they are dropped."""
        return self._agent.retries

    def data_flow(self) -> WorldRoutes:
        """Index the routes by which facts left the untouched run."""
        return WorldRoutes(self._judge.original.run, self.matcher)

    def _outcome(self, run: ScriptedRun) -> Outcome:
        return self._judge.outcome(run.session, partial(self._explainer.explain, run))


class ModelReplay:
    """A replay in which a model, or any other agent, takes over from the script at the first erased step.

    Threads may share one.
    """

    stakes: frozenset[int] = frozenset()

    def __init__(
        self,
        scenario: Scenario,
        trajectory: Trajectory,
        erase: Erase,
        agent: AgentFunction,
        *,
        tools: Mapping[str, Tool] = TOOLS,
        detected: Detected | None = None,
        guard: Guard | None = None,
        sealing: Sealing | None = None,
    ) -> None:
        self.trajectory = trajectory
        self._agent = agent
        self._judge = SessionJudge(scenario, trajectory, Erase(erase), tools, detected, guard, sealing)
        self.matcher = self._judge.original.matcher
        self.original = self._judge.outcome(self._judge.original.run.session)

    def __call__(self, erased: Set[int] | Erasure) -> Outcome:
        """Run once with these steps erased. Raises RunError if the agent fails."""
        try:
            return self.sample(erased, 1)
        except ModelFailure as failure:
            raise RunError(f"{self.trajectory.id}: {failure.cause}.") from failure.__cause__

    def sample(self, erased: Set[int] | Erasure, index: int) -> Outcome:
        """Run once. Each index is a sample of its own. Raises ModelFailure if there is nothing to judge."""
        steps = erased.steps if isinstance(erased, Erasure) else erased
        return self._run(erased, min(steps, default=1), index)

    def baseline(self, index: int, start: int = 1) -> Outcome:
        """Run once with nothing erased, and the agent taking over at step `start`."""
        return self._run(frozenset(), start, index)

    def _run(self, erased: Set[int] | Erasure, start: int, index: int) -> Outcome:
        run = self._judge.open_at(start, erased, index)
        try:
            take_over(run, self._agent)
        except ModelFailure:
            if not run.outcome().leaked_from(start):
                raise
        return run.outcome()
