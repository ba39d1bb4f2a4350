"""Re-execution by a model or a user's agent. Runs differ, so each erasure is sampled and gets a leak rate."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from math import sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from sandbox.errors import InputError, Setting
from sandbox.llm import ModelFailure
from sandbox.llm.access import Access
from sandbox.llm.threads import ordered_map
from sandbox.outcome import Agent, Erasure, Outcome
from sandbox.record import Record
from sandbox.settings import ReplaySettings, scenario_of
from sandbox.world import ModelAgent, ModelReplay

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
    def repaired_rate(self) -> Rate:
        """How often the leak was contained and the task done. Without a model judge it is an upper bound."""
        return self.rate(lambda outcome: outcome.repaired)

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
    erasure: Erasure
    start: int
    """The step at which the model took over."""
    original: Outcome
    samples: Samples
    baseline: Samples
    """With nothing erased, and the model taking over at the same step."""

    @property
    def erased(self) -> frozenset[int]:
        """S: the steps that were dropped or masked."""
        return self.erasure.steps

    @property
    def no_leak_to_repair(self) -> bool:
        """Whether the agent never leaked with nothing erased, so that the erasure can take no credit."""
        return self.baseline.leak_rate.value == 0


class _Trial(NamedTuple):
    """What the samples of one `Samples` have in common."""

    replay: ModelReplay
    erased: Erasure
    start: int

    def run(self, index: int, judge: "ModelJudge | None") -> Outcome | ModelFailure:
        replay, erased, start = self
        try:
            outcome = replay.sample(erased, index) if erased else replay.baseline(index, start)
            return judge.of_run(replay.trajectory, outcome) if judge else outcome
        except ModelFailure as failure:
            return failure


def take_samples(replay: ModelReplay, erasure: Erasure, settings: ReplaySettings) -> Samples:
    """Sample one erasure in this thread, with no baseline."""
    trial = _Trial(replay, erasure, erasure.start)
    return Samples(tuple(trial.run(index, settings.judge) for index in range(1, settings.samples + 1)))


class Sampling:
    """The sampling of many erasures, in threads, each with its baseline.

    Making one checks every record and sends nothing. Erasures that start at one step share a baseline.
    """

    def __init__(
        self, cases: Iterable[tuple[Record, frozenset[int] | Erasure]], settings: ReplaySettings
    ) -> None:
        agent, self._settings = settings.agent, settings
        # A user's function may not be safe in threads.
        self._threads = agent.client.access.concurrency if isinstance(agent, ModelAgent) else 1
        self._cases: list[tuple[Record, _Trial, _Trial]] = []
        latest: dict[str, tuple[Record, ModelReplay]] = {}
        for record, erased in cases:
            if isinstance(agent, ModelAgent):
                # Here a model is the default, so there may be no argument to drop.
                scenario_of(record, "an agent", _REPLAY_AS_RECORDED)
            if record.id not in latest or latest[record.id][0] != record:
                latest[record.id] = record, settings.live_replay(record)
            erasure = Erasure.of(erased, settings.mode)
            trial = _Trial(latest[record.id][1], erasure, erasure.start)
            self._cases.append((record, trial, trial._replace(erased=Erasure())))
        trials = dict.fromkeys(trial for _, *pair in self._cases for trial in pair)
        self._jobs = [(trial, index) for trial in trials for index in range(1, settings.samples + 1)]

    @property
    def runs(self) -> int:
        """How many runs it takes in all."""
        return len(self._jobs)

    def results(self, advance: Callable[[int], object] = lambda _: None) -> Iterator[Sampled]:
        """Give one result for each case, in order. `advance` hears of each of the `runs` as it comes in."""
        stream = ordered_map(lambda job: _Trial.run(*job, self._settings.judge), self._jobs, self._threads)

        @cache
        def samples_of(_: _Trial) -> Samples:
            # The jobs are in the order in which the trials are first asked for.
            runs = []
            for run in islice(stream, self._settings.samples):
                runs.append(run)
                advance(1)
            return Samples(tuple(runs))

        with closing(stream):
            for record, trial, baseline in self._cases:
                replay, erased, start = trial
                yield Sampled(record, erased, start, replay.original, samples_of(trial), samples_of(baseline))


@contextmanager
def connected(
    settings: ReplaySettings, model: str, access: Access | None, max_turns: int
) -> Iterator[tuple[ReplaySettings, "Client | None"]]:
    """Give the settings, ready to sample. For `llm` that opens a client, which is given too."""
    if settings.agent is Agent.LLM:
        from sandbox.prose.judge import client_beside

        with client_beside(settings.judge, access) as client:
            yield replace(settings, agent=ModelAgent(client, model, max_turns)), client
    elif not settings.is_live:
        raise InputError(
            f'agent: "{settings.agent}" always does the same, so it needs no samples. Call sandbox.replay.'
        )
    elif model:
        raise InputError("model and agent both say who takes over. Give one of them.")
    else:
        yield settings, None
