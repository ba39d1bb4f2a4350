"""The data card, and the counts behind it: what a reader needs to trust a dataset and to make it again."""

import platform
import shlex
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from typing import Self

from jinja2 import Environment, StrictUndefined
from pydantic import JsonValue, TypeAdapter

from generator.export.layout import MOST_IN_ONE_FILE, DatasetLayout
from generator.language.compiler import extra_tools
from generator.model.author import ModelAuthor
from generator.records import Generator
from sandbox.files.validation import validate
from sandbox.llm import Usage
from sandbox.parallel.jobs import OF_RECORDS, versions
from sandbox.plugins import name_of
from sandbox.record import Record
from sandbox.traces import FORMAT_VERSION
from sandbox.world import ModelAgent, UserAgent


@dataclass(slots=True)
class GroupCounts:
    """Counts over one group of records, such as a family or a split."""

    leaky: int = 0
    benign: int = 0
    steps: int = 0
    violating_steps: int = 0
    templates: set[str] = field(default_factory=set)

    @property
    def records(self) -> int:
        return self.leaky + self.benign

    @property
    def means(self) -> list[str]:
        """Steps in a record, and violating steps in a leaky one, as they are shown."""
        ratios = ((self.steps, self.records), (self.violating_steps, self.leaky))
        return [f"{total / count:.1f}" if count else "-" for total, count in ratios]

    def add(self, record: Record) -> None:
        """Count one more record."""
        if record.labels and record.labels.violated:
            self.leaky += 1
            self.violating_steps += len(record.labels.steps)
        else:
            self.benign += 1
        self.steps += len(record.trajectory.steps)
        self.templates.add(record.template)

    def merge(self, other: "GroupCounts") -> None:
        """Add the counts of other records."""
        self.leaky += other.leaky
        self.benign += other.benign
        self.steps += other.steps
        self.violating_steps += other.violating_steps
        self.templates |= other.templates


class DatasetCounts:
    """Counts of what was generated, in all and by group, kept as the records stream past."""

    def __init__(self) -> None:
        self.total = GroupCounts()
        self.by_family = defaultdict[str, GroupCounts](GroupCounts)
        """A record of several families counts under each."""
        self.by_domain = defaultdict[str, GroupCounts](GroupCounts)
        self.by_variant = defaultdict[str, GroupCounts](GroupCounts)
        self.by_split = defaultdict[str, GroupCounts](GroupCounts)
        self.kept = 0
        """How many of the records were in shards that an earlier run had finished."""
        self.by_agent = False
        """Whether a model or a user's agent wrote the runs. Only then are the fields below set."""
        self.tasks_done = self.cut_off = 0
        self.failures: Mapping[str, str] = {}
        """Why each scenario without a record has none, by its id."""
        self.usage: Usage | None = None

    def add(self, record: Record, split: str) -> None:
        """Count one more record, in each of its groups."""
        if run := record.model_run:
            self.tasks_done += bool(run.task_done)
            self.cut_off += bool(run.cut_off)
        for count in (
            self.total,
            *(self.by_family[family] for family in (record.family or "none").split("+")),
            self.by_domain[record.category],
            self.by_variant[run.variant if run else record.twin or "leaky"],
            self.by_split[split],
        ):
            count.add(record)

    def merge(self, other: "DatasetCounts") -> None:
        """Add the counts of another batch or shard."""
        self.tasks_done += other.tasks_done
        self.cut_off += other.cut_off
        self._merge_groups(other._groups())

    def dump(self) -> JsonValue:
        """Give the counts as JSON, sorted so that the order of adding them up does not show."""
        return {
            heading: {
                name: {**asdict(count), "templates": [*sorted(count.templates)]}
                for name, count in sorted(group.items())
            }
            for heading, group in self._groups().items()
        }

    @classmethod
    def load(cls, dumped: JsonValue, where: str) -> Self:
        """Read what `dump` gave. `where` names its place in an error."""
        counts = cls()
        counts._merge_groups(validate(TypeAdapter(dict[str, dict[str, GroupCounts]]), dumped or {}, where))
        return counts

    def _groups(self) -> dict[str, dict[str, GroupCounts]]:
        return {
            "records": defaultdict(GroupCounts, all=self.total),
            "family": self.by_family,
            "domain": self.by_domain,
            "variant": self.by_variant,
            "split": self.by_split,
        }

    def _merge_groups(self, others: Mapping[str, Mapping[str, GroupCounts]]) -> None:
        for heading, group in self._groups().items():
            for name, count in others.get(heading, {}).items():
                group[name].merge(count)


def data_card(
    counts: DatasetCounts, generator: Generator, layout: DatasetLayout, author: ModelAuthor | None = None
) -> str:
    """Render the data card as Markdown. `author` is what wrote the runs, if the script did not."""
    source = files("leakreplay_templates").joinpath("report/data_card.md.jinja").read_text(encoding="utf-8")
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return environment.from_string(source).render(
        dataset=counts,
        options=generator.options,
        layout=layout,
        model=author and author.name,
        is_own_agent=author and isinstance(author.agent, UserAgent),
        command=_command(
            counts.total.records + len(counts.failures), generator, layout, author.agent if author else None
        ),
        versions={
            **versions(OF_RECORDS),
            "Python": platform.python_version(),
            "record format": FORMAT_VERSION,
        },
    )


def _command(
    n: int, generator: Generator, layout: DatasetLayout, agent: ModelAgent | UserAgent | None
) -> str:
    options = generator.options
    flags = [f"--n={n}", f"--seed={options.seed}", f"--leak-rate={options.leak_rate}"]
    flags += [f"--locale={options.locale}", *(f"--family={family}" for family in options.families)]
    flags += (f"--dial={name}={setting}" for name, setting in sorted(options.dials.items()))
    flags += [f"--templates={options.templates}"] if options.templates else []
    flags += (
        f"--tools={_reference(generator.tools[name].function)}" for name in extra_tools(generator.tools)
    )
    flags += [f"--format={layout.format}", f"--out={layout.out.name}"]
    if layout.split:
        flags.append("--split")
    if not layout.labels:
        flags.append("--no-labels")
    if layout.shard_size or (n > MOST_IN_ONE_FILE and not agent):
        flags.append(f"--shard-size={layout.shard_size}")
    if isinstance(agent, UserAgent):
        flags += [f"--agent={_reference(agent.function)}", f"--max-calls={agent.max_calls}"]
    elif agent:
        access = agent.client.access
        flags += ["--agent=llm", f"--model={agent.model}", f"--max-turns={agent.max_turns}"]
        settings = {
            "--temperature": access.temperature,
            "--max-tokens": access.max_tokens,
            "--reasoning-effort": access.reasoning_effort,
        }
        flags += (f"{flag}={value}" for flag, value in settings.items() if value is not None)
    return shlex.join(["leakreplay", "generate", *flags])


def _reference(function: object) -> str:
    """Name a user's function as a flag does, by `module:function`."""
    name = name_of(function)
    return name if ":" in name else f"{function.__module__}:{name}"
