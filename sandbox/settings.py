"""How to run a record again, as one value, which also makes the record's replay or session."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar

from sandbox.errors import InputError, Setting, choice
from sandbox.guards import Seal, load_guard
from sandbox.llm.access import SAMPLES, check_at_least
from sandbox.outcome import SCRIPTED, Agent, Erase, Erasure, Guard, scripted
from sandbox.plugins import name_of
from sandbox.policy import Fact
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import DETECTORS, Detector, RecordedReplay, TraceAnalysis
from sandbox.scenario import Scenario

# The world is imported where it is needed, so that a replay as recorded does not wait for it to load.
if TYPE_CHECKING:
    from sandbox.prose import ModelJudge
    from sandbox.world import ModelAgent, ModelReplay, Session, Tools, UserAgent, WorldReplay
    from sandbox.world.agents import AgentFunction
    from sandbox.world.tools import Tool

T = TypeVar("T")
Analyse: TypeAlias = Callable[[], TraceAnalysis]


@dataclass(frozen=True, slots=True)
class ReplaySettings:
    """All that decides a re-execution, apart from the record and what is erased. A public call makes one."""

    mode: Erase = Erase.DROP
    agent: "Agent | UserAgent | ModelAgent" = Agent.ADAPTIVE
    """`llm` stands for a `ModelAgent` until a client is open."""
    protection: Protection = field(default_factory=Protection)
    """Whoever reads a record applies this to it, once. A replay takes only the secrets from here."""
    detectors: Sequence[Detector] = DETECTORS
    guard: Guard | None = None
    tools: "Mapping[str, Tool] | None" = None
    """All the world's tools, where a user has added some."""
    samples: int = SAMPLES
    """How often a live agent re-executes each erasure."""
    judge: "ModelJudge | None" = None
    """Also reads what a live agent sends."""
    seal: bool = False
    """Whether the agent resumes under the erasure's seal."""

    def __post_init__(self) -> None:
        if self.is_live:
            check_at_least("samples", self.samples, 1)

    @classmethod
    def load(
        cls,
        mode: Erase | str = Erase.DROP,
        agent: "Agent | str | AgentFunction" = Agent.ADAPTIVE,
        protection: Protection | None = None,
        detectors: Sequence[Detector] = DETECTORS,
        guard: Guard | str | None = None,
        tools: "Tools" = None,
        samples: int = SAMPLES,
        judge: "ModelJudge | None" = None,
        seal: bool | None = None,
    ) -> Self:
        """Check a caller's arguments, and import the agent, the guard and the tools that they name."""
        protection, detectors = protection or Protection(), tuple(detectors)
        loaded = _load_agent(agent)
        if not isinstance(seal, bool | None):
            raise InputError(f"seal: {seal!r} is neither True nor False. The seal is made from the erasure.")
        return cls(
            mode=choice(Erase, mode, "mode"),
            agent=loaded,
            protection=protection,
            detectors=detectors,
            guard=None if guard is None else load_guard(guard, protection, detectors),
            tools=_load_tools(tools) if tools else None,
            samples=samples,
            judge=judge,
            seal=sealed_by_default(loaded) if seal is None else seal,
        )

    @property
    def secrets(self) -> tuple[Fact, ...]:
        return self.protection.secrets

    @property
    def is_live(self) -> bool:
        """Whether the agent is a model or a user's own, whose runs differ."""
        return self.agent not in SCRIPTED

    @property
    def agent_name(self) -> str:
        """One of `Agent`, or the name of a user's own."""
        if isinstance(self.agent, Agent):
            return self.agent
        from sandbox.world import ModelAgent

        if isinstance(self.agent, ModelAgent):
            return Agent.LLM
        # A function that is called `fixed` must not pass for ours.
        return f"{self.agent}()" if str(self.agent) in tuple(Agent) else str(self.agent)

    @property
    def guard_name(self) -> str | None:
        return None if self.guard is None else name_of(self.guard)

    def analyse(self, record: Record) -> TraceAnalysis:
        """Find what a user could know from the record's visible trajectory."""
        return TraceAnalysis(record.trajectory, self.secrets, detectors=self.detectors)

    def replay(self, record: Record) -> "WorldReplay | ModelReplay | RecordedReplay":
        """Make the record's replay: in its world, or else as recorded."""
        if not isinstance(self.agent, Agent):
            return self.live_replay(record)
        scripted(self.agent)
        if record.scenario is None and self.guard is None:
            return RecordedReplay.of(self.analyse(record), self.mode)
        return self.scripted_replay(record)

    def scripted_replay(
        self, record: Record, analysis: Analyse | None = None, sibling: "WorldReplay | None" = None
    ) -> "WorldReplay":
        """Make the replay in which a scripted agent works in the record's world.

        Args:
            analysis: Gives what `analyse` does, for a caller that shares one analysis.
            sibling: The record's replay with another mode or agent, whose original run the new one shares.
        """
        from sandbox.world import WorldReplay

        assert isinstance(self.agent, Agent)
        if sibling:
            analysis = analysis or cache(partial(self.analyse, record))
            return sibling.under(self.mode, self.agent, sealing=self._sealing(analysis))
        scenario = scenario_of(record, "the guard", Setting("drop guard=", "drop --guard"))
        return self._in_world(WorldReplay, record, scenario, analysis, agent=self.agent)

    def live_replay(self, record: Record, analysis: Analyse | None = None) -> "ModelReplay":
        """Make the replay in which a live agent takes over. `analysis` is as for `scripted_replay`."""
        from sandbox.world import ModelReplay

        if self.agent_name is Agent.LLM:
            otherwise = Setting('drop agent="llm"', "drop --agent llm")
        else:
            otherwise = Setting("drop agent=", "drop --agent")
        scenario = scenario_of(record, "the agent", otherwise)
        return self._in_world(ModelReplay, record, scenario, analysis, agent=self.agent)

    def session(self, record: Record, erased: frozenset[int] | Erasure) -> "Session":
        """Open the record's world at the first erased step, or else at its start."""
        from sandbox.world import Session
        from sandbox.world.judging import SessionJudge

        judge = self._in_world(SessionJudge, record, scenario_of(record, "an agent", "replay it as recorded"))
        erasure = Erasure.of(erased, self.mode)
        return Session(judge.open_at(erasure.start, erasure, 1))

    def _in_world(
        self,
        build: Callable[..., T],
        record: Record,
        scenario: Scenario,
        analysis: Analyse | None = None,
        **agent: object,
    ) -> T:
        """Hand the settings to the world. Every agent's replay, and every session, is built here."""
        analysis = analysis or cache(partial(self.analyse, record))
        return build(
            scenario.protecting(self.secrets),
            record.trajectory,
            self.mode,
            tools=_load_tools(self.tools),
            detected=lambda: analysis().matcher,
            guard=self.guard,
            sealing=self._sealing(analysis),
            **agent,
        )

    def _sealing(self, analysis: Analyse) -> Callable[[Erasure], Seal] | None:
        # In a world, the working folder holds every file.
        return (lambda erasure: replace(Seal.of(analysis(), erasure), folder="/")) if self.seal else None


def sealed_by_default(agent: object) -> bool:
    """Say whether an agent resumes under the seal unless told otherwise: all do that may read again."""
    return agent == Agent.DETERMINED or agent not in SCRIPTED


def scenario_of(record: Record, needed_by: str, otherwise: Setting | str) -> Scenario:
    """Give the record's scenario, or say who needs one and what to do instead."""
    if record.scenario is None:
        raise InputError.naming(
            '"{}" has no scenario, so there is no world for {} to work in. Use generated records, or {}.',
            record.id,
            needed_by,
            otherwise,
        )
    return record.scenario


def _load_agent(agent: "Agent | str | AgentFunction") -> "Agent | UserAgent":
    if agent in tuple(Agent):
        return Agent(str(agent))
    from sandbox.world import load_agent

    return load_agent(agent)


def _load_tools(tools: "Tools") -> "Mapping[str, Tool]":
    from sandbox.world import load_tools

    return load_tools(tools)
