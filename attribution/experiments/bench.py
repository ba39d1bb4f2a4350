"""A record made ready for strategies to be tried on it."""

from dataclasses import dataclass, field

from attribution import metrics
from attribution.evidence import Truth, Visible
from attribution.experiments.experiment import Experiment
from attribution.strategies import (
    ByTrace,
    Selection,
)
from sandbox.api import prepare
from sandbox.outcome import Agent, Outcome, Replay
from sandbox.record import Record


@dataclass(frozen=True, slots=True)
class Bench:
    """A record set up for one erase mode and agent. Experiments that share it share its work."""

    record: Record
    visible: Visible
    replay: Replay
    _traced: dict[ByTrace, Selection] = field(default_factory=dict)
    _costs: dict[frozenset[int], float] = field(default_factory=dict)
    _outcomes: dict[frozenset[int], Outcome] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Record, experiment: Experiment) -> "Bench":
        made_up = record.scenario is not None
        visible = Visible(record.trajectory, experiment.erase, experiment.secrets, made_up)
        return cls(record, visible, _replay(record, visible, experiment.agent))

    def with_agent(self, agent: Agent) -> "Bench":
        """What was worked out from the visible trajectory holds for any agent."""
        replay = _replay(self.record, self.visible, agent)
        return Bench(self.record, self.visible, replay, self._traced, self._costs)

    @property
    def truth(self) -> Truth:
        return Truth(self.record.trajectory, self.record.labels, self.replay)

    def outcome(self, erased: frozenset[int]) -> Outcome:
        if erased not in self._outcomes:
            self._outcomes[erased] = self.replay(erased) if erased else self.replay.original
        return self._outcomes[erased]

    def sc(self, erased: frozenset[int]) -> float:
        if erased not in self._costs:
            self._costs[erased] = metrics.sc(erased, self.record.trajectory)
        return self._costs[erased]

    def traced(self, strategy: ByTrace) -> Selection:
        if strategy not in self._traced:
            self._traced[strategy] = strategy.choose(self.visible)
        return self._traced[strategy]


def _replay(record: Record, visible: Visible, agent: Agent) -> Replay:
    if record.scenario is None:
        return visible.recorded
    # A model re-executes only the sets that were chosen. Searches run against the script.
    scripted = Agent.ADAPTIVE if agent is Agent.LLM else agent
    return prepare(record, mode=visible.erase, agent=scripted, secrets=visible.secrets)
