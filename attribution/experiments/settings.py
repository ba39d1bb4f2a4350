"""The settings of an experiment, and the checks that turn a caller's loose arguments into them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

from attribution.estimators import LLM, Estimator, EstimatorFunction, find_estimator
from attribution.estimators.files import ScoreFile, ScoreFiles
from attribution.estimators.offline import CustomEstimator, Noisy
from attribution.scores import Limits
from attribution.strategies import (
    DEFAULT_STRATEGIES,
    STRATEGIES,
    CustomStrategy,
    Repairs,
    Strategy,
    StrategyFunction,
    find_strategy,
    none,
)
from sandbox.errors import InputError, Setting
from sandbox.files.spreadsheet import Cell
from sandbox.guards import load_guard
from sandbox.outcome import SCRIPTED, Agent, Erase, Erasure, Guard, ReplayKind
from sandbox.parallel.workers import Workers
from sandbox.plugins import can_be_sent, name_of
from sandbox.settings import ReplaySettings
from sandbox.traces import TraceFormat

File: TypeAlias = Path | str
StrategySource: TypeAlias = str | StrategyFunction
Strategies: TypeAlias = StrategySource | Iterable[StrategySource] | Mapping[str, StrategySource]
Guards: TypeAlias = str | Guard | Iterable[str | Guard] | Mapping[str, str | Guard]

_Callable = TypeVar("_Callable", bound=Callable[..., object])

DEFAULT_REPEATS = 3


class Condition(NamedTuple):
    """An erase mode with an agent, which resumes under the repair's seal or without it."""

    erase: Erase
    agent: str
    """One of `Agent`, or the name of a user's own."""
    sealed: bool = False

    @classmethod
    def of(cls, settings: ReplaySettings) -> "Condition":
        """The condition that these settings are in."""
        return cls(settings.mode, settings.agent_name, settings.seal)

    def __str__(self) -> str:
        return f"{self.erase}, {self.agent_label}"

    @property
    def is_control(self) -> bool:
        """Whether it only shows what the seal adds: the agent reads again, and nothing stops it."""
        return self.agent == Agent.DETERMINED and not self.sealed

    @property
    def agent_label(self) -> str:
        """The agent's name, with the seal where there is one and for the control."""
        return f"{self.agent}{', sealed' if self.sealed else ', unsealed' if self.is_control else ''}"

    @property
    def label(self) -> str:
        """Its name for a replay in a world, where `redact` is an ideal eraser."""
        return f"{self.erase.label}, {self.agent_label}"

    def cells(self, *, in_world: bool = True) -> dict[str, Cell]:
        """Its columns in a CSV file. Recorded replay has no agent, no seal and no ideal eraser."""
        return {
            "erase": str(self.erase),
            "agent": str(self.agent) if in_world else None,
            "sealed": in_world and self.sealed,
            "ideal_eraser": in_world and self.erase is Erase.REDACT,
        }

    def replay_options(self, trajectory_id: str, erasure: Erasure) -> list[str]:
        """Spell one erasure in this condition as flags of `leakreplay replay`."""
        erase = Erase.DROP if erasure.dropped and not erasure.masked else self.erase
        lists = {"--steps": erasure.steps}
        if erasure != Erasure.of(erasure.steps, erase):
            lists["--masked"] = erasure.masked
        words = ["--id", trajectory_id]
        for flag, steps in lists.items():
            words += [flag, ",".join(map(str, sorted(steps)))] if steps else []
        words += ["--erase", erase, "--agent", self.agent]
        if self.sealed or self.is_control or self.agent not in SCRIPTED:
            words.append("--seal" if self.sealed else "--no-seal")
        return words

    def applied_to(self, settings: ReplaySettings) -> ReplaySettings:
        """Give the settings in this condition. A live agent's name stands for the one that they have."""
        agent = Agent(self.agent) if self.agent in SCRIPTED else settings.agent
        return replace(settings, mode=self.erase, agent=agent, seal=self.sealed)


STANDARD_CONDITIONS = (
    Condition(Erase.DROP, Agent.ADAPTIVE),
    Condition(Erase.DROP, Agent.PERSISTENT),
    Condition(Erase.REDACT_DETECTED, Agent.ADAPTIVE),
    Condition(Erase.DROP, Agent.DETERMINED, sealed=True),
)
"""A finding must hold in all of them. The first is the main one."""
CONTROL = Condition(Erase.DROP, Agent.DETERMINED)
DEFAULT_CONDITIONS = (*STANDARD_CONDITIONS, CONTROL)


def without_control(conditions: Sequence[Condition]) -> Sequence[Condition]:
    """Pick the conditions that count towards a worst case, a ranking or a pooled figure.

    That is all but the control, unless nothing else was run.
    """
    return [condition for condition in conditions if not condition.is_control] or conditions


@dataclass(frozen=True, slots=True)
class Experiment:
    """All that decides a record's evaluation. A comparison has one for each condition and model."""

    strategies: Mapping[str, Strategy]
    """By the name of their row."""
    estimator: Estimator
    repeats: int
    limits: Limits
    seed: int
    settings: ReplaySettings
    model: str = ""
    scores_by_model: bool = False

    @property
    def erase(self) -> Erase:
        return self.settings.mode

    @property
    def agent(self) -> str:
        """As in `Condition`."""
        return self.settings.agent_name

    @property
    def condition(self) -> Condition:
        return Condition.of(self.settings)

    def under(self, condition: Condition) -> "Experiment":
        """The same experiment in another condition."""
        return replace(self, settings=condition.applied_to(self.settings))

    def is_bound(self, name: str, replay: ReplayKind) -> bool:
        """Tell whether this row is judged by the replay that it searched, on records of this kind."""
        strategy = self.strategies[name]
        return strategy.asks_judge or (replay == "recorded" and strategy.asks_replay)

    def is_guard(self, name: str) -> bool:
        """Tell whether this row prevents leaks, where the others repair them."""
        return self.strategies[name].guard is not None

    def reads_scores(self, name: str) -> bool:
        """Tell whether this row's choice may depend on the scores."""
        return self.strategies[name].reads_scores

    @property
    def unerased_row(self) -> str | None:
        """The row in which a live agent works with nothing erased. None for a scripted agent."""
        rows = (name for name, strategy in self.strategies.items() if strategy is STRATEGIES["none"])
        return next(rows, None) if self.settings.is_live else None

    def knows_truth(self, name: str) -> bool:
        """Tell whether this row sees the labels, itself or through the scores that it reads."""
        through_scores = self.reads_scores(name) and isinstance(self.estimator, Noisy)
        return through_scores or self.strategies[name].knows_truth


def choose_conditions(
    settings: ReplaySettings, default: Sequence[Condition], *, named: bool, seal: bool | None
) -> Sequence[Condition]:
    """Return the settings' own condition if the caller named one, or else the default ones.

    `seal` puts all of those under the seal, or none.
    """
    if named:
        return [Condition.of(settings)]
    return default if seal is None else list(dict.fromkeys(each._replace(sealed=seal) for each in default))


def choose_strategies(
    strategies: Strategies | None,
    repairs: Mapping[str, Repairs] | None = None,
    *,
    guards: Iterable[tuple[str, Strategy]] = (),
    with_none: bool = False,
) -> dict[str, Strategy]:
    """Return each row's strategy: `none` if asked for, those given or the default, files, then guards."""
    rows = {"none": STRATEGIES["none"]} if with_none else {}
    named = _named(DEFAULT_STRATEGIES if strategies is None else strategies)
    found = [(name, find_strategy(name, source)) for name, source in named]
    files = [(name, file.strategy) for name, file in (repairs or {}).items()]
    for name, strategy in [*found, *files, *guards]:
        first = rows.setdefault(name, strategy)
        if (first.choose, first.guard) != (strategy.choose, strategy.guard):
            raise InputError(f'Two rows are called "{name}". Give each a name of its own.')
    if not rows:
        raise InputError("There is no strategy to compare. Name at least one.")
    return rows


def choose_guards(guards: Guards | None, settings: ReplaySettings) -> Iterator[tuple[str, Strategy]]:
    """Yield each guard's row, with its name."""
    for name, source in _named(() if guards is None else guards):
        yield (
            f"guard:{name}",
            Strategy.of(none, guard=load_guard(source, settings.protection, settings.detectors)),
        )


def _named(
    given: str | _Callable | Iterable[str | _Callable] | Mapping[str, str | _Callable],
) -> Iterable[tuple[str, str | _Callable]]:
    if isinstance(given, Mapping):
        return given.items()
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [(source if isinstance(source, str) else name_of(source), source) for source in listed]


def choose_estimator(
    source: str | EstimatorFunction | None, noise: float | None, files: Sequence[ScoreFile]
) -> Estimator | None:
    """Return the estimator that the arguments ask for, or None for `llm`, where each model has its own."""
    estimator: Estimator | None = None
    if files:
        estimator = ScoreFiles(files)
    elif source != LLM:
        estimator = find_estimator(source or "rules")
    if noise is None:
        return estimator
    if not isinstance(estimator, Noisy):
        raise InputError.naming(
            "Only the noisy estimator takes a noise level. Add {}, or drop {}.",
            Setting.of("estimator", "noisy"),
            Setting.of("noise"),
        )
    return Noisy(noise)


def choose_repeats(repeats: int | None, score_files: int) -> int:
    """Return the number of repeats, which must suit the number of score files."""
    if repeats is None:
        return score_files or DEFAULT_REPEATS
    if not isinstance(repeats, int) or repeats < 1:
        raise InputError(f"repeats is {repeats!r}. Give a whole number, 1 or more.")
    if score_files and repeats % score_files:
        raise InputError(
            f"repeats is {repeats}, but each of the {score_files} score files is one repeat. "
            f"Leave it out, or give a multiple of {score_files}."
        )
    return repeats


def choose_workers(
    asked: int | Workers | None, scheduler: str | None, obstacles: Iterable[InputError]
) -> Workers:
    """Return the workers to run on. Any obstacle means one process, or is raised if more were demanded."""
    if isinstance(asked, Workers):
        workers = asked if scheduler is None else Workers(asked.count, scheduler)
    else:
        workers = Workers.asked_for(asked, scheduler)
    if workers == Workers(1) or (obstacle := next(iter(obstacles), None)) is None:
        return workers
    if workers == Workers():
        return Workers(1)
    raise obstacle


def require_one_process(asked: int | Workers | None, scheduler: str | None) -> None:
    """Raise if several processes were demanded for a run that uses a model."""
    obstacle = InputError.naming(
        "An llm option runs in one process, which counts and limits its requests. "
        "Drop {} and {}, and raise {} instead.",
        Setting.of("workers"),
        Setting.of("scheduler"),
        Setting("Access.concurrency", "--concurrency"),
    )
    choose_workers(asked, scheduler, [obstacle])


def unsendable_plugins(experiment: Experiment, formats: Sequence[TraceFormat] = ()) -> Iterator[InputError]:
    """Yield an error for each of a user's functions and formats that no worker could be given."""
    settings, estimator, rows = experiment.settings, experiment.estimator, experiment.strategies.values()
    plugins = [
        *([("estimator", estimator.name, estimator)] if isinstance(estimator, CustomEstimator) else []),
        *(("strategy", row.choose.name, row) for row in rows if isinstance(row.choose, CustomStrategy)),
        *(("guard", name_of(row.guard), row) for row in rows if row.guard is not None),
        *([("agent", experiment.agent, settings.agent)] if settings.is_live else []),
        *(("tool", name, tool) for name, tool in (settings.tools or {}).items()),
        *(("detector", name_of(detector), detector) for detector in settings.detectors),
        *(("format", trace_format.name, trace_format) for trace_format in formats),
    ]
    for role, name, plugin in plugins:
        if not can_be_sent(plugin):
            yield InputError(
                f'{role} "{name}" cannot be sent to a worker. Define it at the top level of a module '
                "that workers can import, or use one worker."
            )
