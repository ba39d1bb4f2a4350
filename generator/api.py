"""The generator's Python interface. Faker, Jinja2 and pandas load only when they are needed."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from generator.export.layout import BY_MODEL, ONE_FILE, DatasetLayout, ExportFormat
from sandbox.errors import InputError, Setting
from sandbox.llm.access import MAX_TURNS
from sandbox.outcome import SCRIPTED, Agent
from sandbox.parallel.jobs import SCHEDULER, WORKERS
from sandbox.parallel.workers import Workers

if TYPE_CHECKING:
    from pandas import DataFrame

    from generator.export.card import DatasetCounts
    from generator.model.author import ModelAuthor
    from generator.records import Generator
    from sandbox.llm import Access
    from sandbox.record import Record
    from sandbox.world import Tools, UserAgent
    from sandbox.world.agents import AgentFunction


class OptionArguments(TypedDict, total=False):
    """The keyword arguments that say what to generate. `GeneratorOptions` validates them."""

    leak_rate: float | str | Fraction
    families: str | Sequence[str]
    templates: str | PathLike[str] | None
    locale: str
    dials: Mapping[str, int]
    tools: "Tools"


def generate(
    n: int = 180,
    seed: int = 0,
    *,
    agent: "Agent | str | AgentFunction" = Agent.ADAPTIVE,
    model: str | None = None,
    access: "Access | None" = None,
    max_turns: int = MAX_TURNS,
    warn: Callable[[str], object] = warnings.warn,
    **choices: Unpack[OptionArguments],
) -> "Iterator[Record]":
    """Make the first `n` records, one at a time.

    With `agent="llm"`, `model` works the scenarios, and with a function of a `Session`, that does. A run that
    fails has no record, and `warn` is told why. Templates and agents may also call `tools`.
    """
    from sandbox.world import load_agent

    author = _author(load_agent(agent), model, access, max_turns, warn)
    generator = _generator(seed, choices)
    scripted = generator.records(n)
    return author.records(scripted, lambda _: None, generator.tools) if author else scripted


def write(
    out: str | PathLike[str],
    n: int = 180,
    seed: int = 0,
    *,
    format: ExportFormat | str | None = None,
    labels: bool = True,
    split: bool = False,
    shard_size: int | None = None,
    workers: Workers | int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] = lambda _: None,
    agent: "Agent | str | AgentFunction" = Agent.ADAPTIVE,
    model: str | None = None,
    access: "Access | None" = None,
    max_turns: int = MAX_TURNS,
    warn: Callable[[str], object] = warnings.warn,
    force: bool = False,
    **choices: Unpack[OptionArguments],
) -> "DatasetCounts":
    """Write the first `n` records and a data card. The format is `records`, `chat` or `parquet`.

    With `shard_size`, and by default above 100,000 records, `out` is a folder of shards that a second call
    resumes. The work stays in this process unless `workers` or `scheduler` is given; the bytes are the same.
    A file that is no earlier dataset or card is replaced only with `force`.
    """
    from generator.export.dataset import DatasetWriter
    from sandbox.world import load_agent

    if not isinstance(workers, Workers):
        workers = Workers.asked_for(workers, scheduler)
    elif scheduler is not None:
        workers = Workers(workers.count, scheduler)
    agent = load_agent(agent)
    by_model = agent not in SCRIPTED
    if by_model and workers not in (Workers(), Workers(1)):
        misplaced = WORKERS, SCHEDULER, Setting.of("agent", str(agent))
        if agent is not Agent.LLM:
            raise InputError.naming("{} and {} are not for {}. Leave them out.", *misplaced)
        concurrency = Setting("Access(concurrency=...)", "--concurrency")
        raise InputError.naming("{} and {} are not for {}. Use {}.", *misplaced, concurrency)
    layout = DatasetLayout.of(
        Path(out), n, format, labels=labels, split=split, shard_size=shard_size, by_model=by_model
    )
    author = _author(agent, model, access, max_turns, warn)
    writer = DatasetWriter(_generator(seed, choices), n, layout, progress, force)
    if layout.shard_size and shard_size is None:
        warn(
            f"{n:,} records go in shards of {layout.shard_size:,}, so {out} is a folder and a rerun resumes. "
            f"For one file, give {ONE_FILE.argument}."
        )
    counts = writer.write_by(author) if author else writer.write(workers)
    if old := layout.left_over:
        warn(f"from an earlier run, and not described by {layout.card}: {', '.join(map(str, old))}.")
    return counts


def check(
    seeds: int = 20,
    seed: int = 0,
    *,
    advise: Callable[[str], object] = lambda _: None,
    **choices: Unpack[OptionArguments],
) -> Iterator[tuple[str, InputError | None]]:
    """Try each template in every variant over `seeds` seeds, and give its name and first fault, or None.

    `advise` is told what a reader could dispute in a template that has no `norm` and no goal `values`,
    and which of a template's leaked facts the detectors miss.
    """
    if seeds < 1:
        raise InputError(f"a check needs at least one seed, not {seeds}.")
    generator = _generator(seed, choices)

    def checked(name: str) -> tuple[str, InputError | None]:
        fault = generator.first_fault(name, seeds)
        for advice in () if fault else (*generator.advice(name), *generator.undetected(name)):
            advise(advice)
        return name, fault

    return map(checked, generator.templates)


def list_templates(**choices: Unpack[OptionArguments]) -> "DataFrame":
    """List the templates, one row for each."""
    from pandas import DataFrame

    rows = [
        (name, each.domain, "+".join(each.family), " ".join(each.variants), each.about)
        for name, each in _generator(0, choices).templates.items()
    ]
    return DataFrame(rows, columns=["template", "domain", "family", "variants", "about"])


def table(records: "Iterable[Record]") -> "DataFrame":
    """Summarise records, one row for each."""
    from pandas import DataFrame

    columns = (
        "trajectory_id task_category template family twin opacity "
        "violated steps violating_steps task_description"
    )
    rows = [
        (
            *(record.id, record.category, record.template, record.family, record.twin, record.opacity),
            record.labels and record.labels.violated,
            len(record.trajectory.steps),
            record.labels and sorted(record.labels.steps),
            record.trajectory.task,
        )
        for record in records
    ]
    return DataFrame(rows, columns=columns.split())


def _author(
    agent: "Agent | UserAgent",
    model: str | None,
    access: "Access | None",
    max_turns: int,
    warn: Callable[[str], object],
) -> "ModelAuthor | None":
    from generator.model.author import ModelAuthor

    if agent is not Agent.LLM:
        if model:
            raise InputError.naming(
                "{} is only for {}. Add that, or leave the model out.", Setting.of("model"), BY_MODEL
            )
        return None if isinstance(agent, Agent) else ModelAuthor(agent, warn)

    from sandbox.llm import Access, Client
    from sandbox.world.agents.model import ModelAgent

    return ModelAuthor(ModelAgent(Client(access or Access()), model or "", max_turns), warn)


def _generator(seed: int, choices: OptionArguments) -> "Generator":
    from generator.options import GeneratorOptions
    from generator.records import Generator
    from sandbox.world import load_tools

    options: dict[str, Any] = dict(choices)
    tools = load_tools(options.pop("tools", None))
    return Generator(GeneratorOptions.of(seed, **options), tools=tools)
