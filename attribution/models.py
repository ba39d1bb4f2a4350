"""Which models a comparison uses, and how."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from attribution.estimators import Estimator
from attribution.estimators.model import ModelEstimator, Prompt
from attribution.experiments.settings import Experiment
from attribution.strategies import Strategy
from sandbox.errors import InputError, Setting
from sandbox.llm import Access, Client
from sandbox.llm.access import MAX_TURNS, SAMPLES
from sandbox.outcome import Agent
from sandbox.prose.judge import client_beside
from sandbox.settings import ReplaySettings
from sandbox.world.agents.model import ModelAgent


@dataclass(frozen=True, slots=True)
class Models:
    """The models for `estimator="llm"`, `agent="llm"` or both. Each gets rows of its own."""

    names: str | Sequence[str]
    access: Access | None = None
    prompt: Path | str | None = None
    """A Jinja template in place of the estimator's own."""
    context: int | None = None
    """The estimator's context in tokens, for a server that cuts a long prompt without saying so."""
    send_secrets: bool = False
    """Whether the estimator sees a user's trace as it is, and not with stand-ins."""
    samples: int = SAMPLES
    """Re-executions of each distinct set of steps."""
    max_turns: int = MAX_TURNS

    def __post_init__(self) -> None:
        for name in ("context", "samples", "max_turns"):
            if (value := getattr(self, name)) is not None and (not isinstance(value, int) or value < 1):
                raise InputError(f"{name} is {value!r}. Give a whole number, 1 or more.")

    @property
    def listed(self) -> list[str]:
        """The names, each once."""
        return [self.names] if isinstance(self.names, str) else list(dict.fromkeys(self.names))

    @contextmanager
    def experiments(
        self,
        build: Callable[..., Experiment],
        strategies: Mapping[str, Strategy],
        estimator: Estimator | None,
        settings: ReplaySettings,
    ) -> Iterator[tuple[list[Experiment], Client]]:
        """Open a client, and build each model's experiment. Without an `estimator`, the model gives scores.

        `build` is given the fields of `Experiment` that depend on the model, and supplies the others.
        """
        if not self.listed or not all(name.strip() for name in self.listed):
            raise InputError.naming(
                "An llm option needs a model. Name one with {}.", Setting("models", "--model")
            )
        if estimator and (self.prompt or self.context or self.send_secrets):
            options = map(Setting.of, ("prompt", "context", "send_secrets"))
            raise InputError.naming("{}, {} and {} need {}.", *options, Setting.of("estimator", "llm"))
        prompt = Prompt.load(self.prompt)

        def experiment(model: str, client: Client) -> Experiment:
            suffix = f" ({model})" if len(self.listed) > 1 else ""
            own = settings
            if settings.agent is Agent.LLM:
                own = replace(settings, agent=ModelAgent(client, model, self.max_turns), samples=self.samples)
            return build(
                strategies={name + suffix: strategy for name, strategy in strategies.items()},
                estimator=estimator or ModelEstimator(client, model, prompt, self.context, self.send_secrets),
                settings=own,
                model=model,
                scores_by_model=estimator is None,
            )

        with client_beside(settings.judge, self.access) as client:
            yield [experiment(model, client) for model in self.listed], client
