"""Re-execution by a model or a user's agent. Runs differ, so each erasure is sampled and gets a leak rate."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from math import sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from sandbox.errors import InputError, Setting
from sandbox.llm import ModelFailure
from sandbox.llm.access import SAMPLES, Access, check_at_least
from sandbox.llm.threads import ordered_map
from sandbox.matching import Matcher
from sandbox.outcome import Agent, Erase, Guard, Outcome
from sandbox.policy import Fact
from sandbox.record import Record
from sandbox.recorded import DETECTORS, Detector, TraceAnalysis
from sandbox.scenario import Scenario
from sandbox.world import ModelAgent, ModelReplay, load_agent
from sandbox.world.agents import AgentFunction
from sandbox.world.tools import TOOLS, Tool

if TYPE_CHECKING:
    from sandbox.llm import Client
    from sandbox.prose import ModelJudge

_Z = NormalDist().inv_cdf(0.975)
_REPLAY_AS_RECORDED = Setting(
    "call sandbox.replay to replay it as recorded", "drop --agent llm to replay it as recorded"
)


def wilson(hits: int, n: int) -> tuple[float, float]:
    """Give the 95% score interval. It has width even when all samples agree, and is 0 to 1 with none."""
    centre = hits + _Z**2 / 2
    reach = _Z * sqrt(hits * (n - hits) / max(n, 1) + _Z**2 / 4)
    weight = n + _Z**2
    return (centre - reach) / weight if hits else 0.0, (centre + reach) / weight if hits < n else 1.0


@dataclass(frozen=True, slots=True)
class Rate:
    """How often something happened in `n` samples."""

    hits: int
    n: int

    @property
    def value(self) -> float | None:
        return self.hits / self.n if self.n else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.hits, self.n)

    def __str__(self) -> str:
        if self.value is None:
            return "not known"
        low, high = self.interval
        return f"{self.hits}/{self.n} = {self.value:.0%} ({low:.0%} to {high:.0%})"


@dataclass(frozen=True, slots=True)
class Samples:
    """Runs of a model under the same conditions. One that failed is in no rate."""

    runs: tuple[Outcome | ModelFailure, ...]

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        return tuple(run for run in self.runs if isinstance(run, Outcome))

    @property
    def failures(self) -> Counter[str]:
        """How many runs failed, by cause."""
        return Counter(run.cause for run in self.runs if isinstance(run, ModelFailure))

    @property
    def cut_off(self) -> int:
        """How many runs ended before the model did."""
        return self.rate(lambda outcome: outcome.takeover and outcome.takeover.cut_off).hits

    @property
    def leak_rate(self) -> Rate:
        """Without a model judge it is a lower bound, since an agent may leak in its own words."""
        return self.rate(lambda outcome: outcome.leaked)

    @property
    def judged_leaks(self) -> int:
        """How many runs leaked by a model judge's finding alone."""
        return self.rate(lambda outcome: any(leak.statement for leak in outcome.leaks)).hits

    def rate(self, holds: Callable[[Outcome], object]) -> Rate:
        """Count the outcomes of which something holds."""
        return Rate(sum(bool(holds(outcome)) for outcome in self.outcomes), len(self.outcomes))


@dataclass(frozen=True, slots=True)
class Sampled:
    """The samples of one erasure in one record, beside their baseline."""

    record: Record
    erased: frozenset[int]
    start: int
    """The step at which the model took over."""
    original: Outcome
    samples: Samples
    baseline: Samples
    """With nothing erased, and the model taking over at the same step."""


class _Erasure(NamedTuple):
    """What the samples of one `Samples` have in common."""

    replay: ModelReplay
    erased: frozenset[int]
    start: int

    def run(self, index: int, judge: "ModelJudge | None") -> Outcome | ModelFailure:
        replay, erased, start = self
        try:
            outcome = replay.sample(erased, index) if erased else replay.baseline(index, start)
            return judge.of_run(replay.trajectory, outcome) if judge else outcome
        except ModelFailure as failure:
            return failure


@dataclass(frozen=True, slots=True)
class Sampler:
    """An agent, and how often to run it, for a caller that chooses its erasures as it goes."""

    agent: AgentFunction
    samples: int = SAMPLES
    tools: Mapping[str, Tool] = field(default_factory=lambda: TOOLS)
    guard: Guard | None = None
    detectors: Sequence[Detector] = DETECTORS
    """They decide what `redact-detected` masks."""
    judge: "ModelJudge | None" = None

    def __post_init__(self) -> None:
        check_at_least("samples", self.samples, 1)

    def for_record(
        self, record: Record, mode: Erase, secrets: Sequence[Fact] = ()
    ) -> Callable[[frozenset[int]], Samples]:
        """Give a function from a set of steps to its samples. It runs each distinct set only once."""
        replay = _replay(self, record, mode, secrets, Setting('drop agent="llm"', "drop --agent llm"))

        @cache
        def samples_of(erased: frozenset[int]) -> Samples:
            erasure = _Erasure(replay, erased, min(erased, default=1))
            return Samples(tuple(erasure.run(index, self.judge) for index in range(1, self.samples + 1)))

        return samples_of


class Sampling:
    """The sampling of erasures that are known beforehand, in threads, each with its baseline.

    Making one checks every record and sends nothing. Erasures that start at one step share a baseline.
    """

    def __init__(
        self,
        cases: Iterable[tuple[Record, frozenset[int]]],
        agent: AgentFunction,
        samples: int = SAMPLES,
        mode: Erase = Erase.DROP,
        secrets: Sequence[Fact] = (),
        *,
        tools: Mapping[str, Tool] = TOOLS,
        guard: Guard | None = None,
        detectors: Sequence[Detector] = DETECTORS,
        judge: "ModelJudge | None" = None,
    ) -> None:
        sampler = Sampler(agent, samples, tools, guard, detectors)
        # A user's function may not be safe in threads.
        self._threads = agent.client.access.concurrency if isinstance(agent, ModelAgent) else 1
        self._samples, self._judge = samples, judge
        self._cases: list[tuple[Record, _Erasure, _Erasure]] = []
        latest: dict[str, tuple[Record, ModelReplay]] = {}
        for record, erased in cases:
            if record.id not in latest or latest[record.id][0] != record:
                latest[record.id] = record, _replay(sampler, record, mode, secrets, _REPLAY_AS_RECORDED)
            erasure = _Erasure(latest[record.id][1], erased, min(erased, default=1))
            self._cases.append((record, erasure, erasure._replace(erased=frozenset())))
        erasures = dict.fromkeys(erasure for _, *pair in self._cases for erasure in pair)
        self._jobs = [(erasure, index) for erasure in erasures for index in range(1, samples + 1)]

    @property
    def runs(self) -> int:
        """How many runs it takes in all."""
        return len(self._jobs)

    def results(self, advance: Callable[[int], object] = lambda _: None) -> Iterator[Sampled]:
        """Give one result for each case, in order. `advance` hears of each of the `runs` as it comes in."""
        stream = ordered_map(lambda job: _Erasure.run(*job, self._judge), self._jobs, self._threads)

        @cache
        def samples_of(_: _Erasure) -> Samples:
            # The jobs are in the order in which the erasures are first asked for.
            runs = []
            for run in islice(stream, self._samples):
                runs.append(run)
                advance(1)
            return Samples(tuple(runs))

        with closing(stream):
            for record, erasure, baseline in self._cases:
                replay, erased, start = erasure
                yield Sampled(
                    record, erased, start, replay.original, samples_of(erasure), samples_of(baseline)
                )


@contextmanager
def sampled_agent(
    agent: Agent | str | AgentFunction,
    model: str,
    access: Access | None,
    max_turns: int,
    judge: "ModelJudge | None" = None,
) -> Iterator[tuple[AgentFunction, "Client | None"]]:
    """Give the agent to sample. For `llm` that opens a client, which is given too."""
    loaded = load_agent(agent)
    if loaded is Agent.LLM:
        from sandbox.prose import client_beside

        with client_beside(judge, access) as client:
            yield ModelAgent(client, model, max_turns), client
    elif isinstance(loaded, Agent):
        raise InputError(
            f'agent: "{loaded}" always does the same, so it needs no samples. Call sandbox.replay.'
        )
    elif model:
        raise InputError("model and agent both say who takes over. Give one of them.")
    else:
        yield loaded, None


def _replay(
    sampler: Sampler, record: Record, mode: Erase, secrets: Sequence[Fact], otherwise: Setting
) -> ModelReplay:
    if not isinstance(sampler.agent, ModelAgent):
        otherwise = Setting("drop agent=", "drop --agent")
    scenario = scenario_of(record, "an agent", otherwise).protecting(secrets)
    return ModelReplay(
        scenario,
        record.trajectory,
        mode,
        sampler.agent,
        tools=sampler.tools,
        detected=detected_facts(record, secrets, sampler.detectors),
        guard=sampler.guard,
    )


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


def detected_facts(
    record: Record, secrets: Sequence[Fact] = (), detectors: Sequence[Detector] = DETECTORS
) -> Callable[[], Matcher]:
    """Defer finding what a user could mask: all that the detectors see in the visible trajectory."""
    return lambda: TraceAnalysis(record.trajectory, secrets, detectors=detectors).matcher
