"""The `generate` command."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from generator import api
from generator.export.layout import (
    DEFAULT_SHARD_SIZE,
    MOST_IN_ONE_FILE,
    ONE_FILE,
    DatasetLayout,
    ExportFormat,
)
from generator.families import FAMILIES
from leakreplay.cli.frame import console, make_app, note, plain, progress_bar, track, warn
from leakreplay.cli.groups import OptionGroup, without
from leakreplay.cli.options import AgentFlags, Dial, ModelFlags, OutputFlags, WorkerFlags, dial_settings
from leakreplay.cli.pipes import deferring_broken_pipe
from sandbox.errors import InputError
from sandbox.outcome import SCRIPTED, Agent

if TYPE_CHECKING:
    from pandas import DataFrame

    from generator.export.card import DatasetCounts, GroupCounts


@dataclass(frozen=True)
class _RecordFlags(OptionGroup):
    title = "Records"

    n: Annotated[int, Option("--n", help="How many records.")] = 180
    seed: Annotated[int, Option(help="The same seed and options give the same bytes.")] = 0
    leak_rate: Annotated[str, Option(metavar="R", help="The share of leaky records.")] = "7/18"
    family: Annotated[
        list[str] | None, Option(metavar="F", help="Only this family; chain+guard means both. Repeatable.")
    ] = None
    dial: Dial = None
    templates: Annotated[Path | None, Option(metavar="DIR", help="Use your own templates.")] = None
    locale: Annotated[str, Option(metavar="L", help="en_US, de_DE, fr_FR or zh_CN.")] = "en_US"
    agent: Annotated[
        str,
        Option(
            metavar="NAME",
            help="llm, or your own module:function, works the scenarios in place of their script.",
        ),
    ] = Agent.ADAPTIVE.value

    def choices(self, tools: list[str] | None) -> api.OptionArguments:
        """Give the keyword arguments that say what to generate."""
        return api.OptionArguments(
            leak_rate=self.leak_rate,
            families=self.family or (),
            templates=self.templates,
            locale=self.locale,
            dials=dial_settings(self.dial),
            tools=tools,
        )


@dataclass(frozen=True)
class _DatasetFlags(OutputFlags):
    out: Annotated[Path, Option(metavar="FILE", help="Where to write.")] = Path("trajectories.jsonl")
    format: Annotated[
        ExportFormat | None, Option(help="Default: parquet for FILE.parquet, else records.")
    ] = None
    labels: Annotated[bool, Option(help="Whether to write labels, and all that gives them away.")] = True
    split: Annotated[bool, Option("--split", help="Write train, validation and test files.")] = False
    shard_size: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Make --out a folder of shards of N records, which a rerun resumes; 0 is one file. "
            f"Default: {DEFAULT_SHARD_SIZE:,} if --n is above {MOST_IN_ONE_FILE:,}.",
        ),
    ] = None


@dataclass(frozen=True)
class _AuthoringFlags(OptionGroup):
    title = "Writing templates"

    list_: Annotated[bool, Option("--list", help="Only list the templates.")] = False
    check: Annotated[bool, Option("--check", help="Only check the templates, in every variant.")] = False
    seeds: Annotated[int, Option(metavar="N", help="How many seeds --check tries.")] = 20
    schema: Annotated[bool, Option("--schema", help="Only print the templates' JSON Schema.")] = False


def generate(
    records: _RecordFlags,
    output: Annotated[_DatasetFlags, without("json")],
    authoring: _AuthoringFlags,
    workers: WorkerFlags,
    agents: Annotated[AgentFlags, without("samples")],
    model: Annotated[ModelFlags, without("context", "send_secrets")],
) -> None:
    """Write leaky and benign agent trajectories, labelled by running them in the sandbox."""
    choices = records.choices(agents.tools)
    if authoring.schema:
        from generator.language.schema import json_schema
        from sandbox.world import load_tools

        print(json.dumps(json_schema(load_tools(agents.tools)), indent=2))
    elif authoring.list_:
        _print_templates(api.list_templates(**choices))
    elif authoring.check:
        _print_checks(api.check(authoring.seeds, records.seed, advise=warn, **choices), authoring.seeds)
    else:
        agent = agents.load(records.agent, model.timeout)
        layout = DatasetLayout.of(
            output.out,
            records.n,
            output.format,
            labels=output.labels,
            split=output.split,
            shard_size=output.shard_size,
            by_model=agent not in SCRIPTED,
        )
        with deferring_broken_pipe(), progress_bar("Generating", records.n) as advance:
            counts = api.write(
                output.out,
                records.n,
                records.seed,
                format=output.format,
                labels=output.labels,
                split=output.split,
                shard_size=output.shard_size,
                force=output.force,
                workers=workers.pool(),
                agent=agent,
                model=model.name,
                access=model.access() if agent is Agent.LLM else None,
                max_turns=agents.max_turns,
                progress=advance,
                warn=_warn_with_flags,
                **choices,
            )
        _print_summary(counts, layout)


app = make_app(generate)


def _warn_with_flags(message: str) -> None:
    warn(message.replace(f"give {ONE_FILE.argument}", f"give {ONE_FILE.flag}"))


def _print_summary(counts: "DatasetCounts", layout: DatasetLayout) -> None:
    from rich import box
    from rich.table import Column, Table

    headings = ("templates", "leaky", "benign", "mean steps", "mean violating steps")
    table = Table("family", *(Column(heading, justify="right") for heading in headings), box=box.SIMPLE_HEAD)
    for family in (*FAMILIES, "none"):
        if family in counts.by_family:
            table.add_row(family, *_cells(counts.by_family[family]))
    table.add_row("all", *_cells(counts.total), style="bold")
    for split in filter(None, layout.splits):
        table.add_row(f"  {split}", *_cells(counts.by_split[split]))

    total, paths = counts.total, ", ".join(str(layout.path(split)) for split in layout.splits)
    # Records written to standard output must stay alone there.
    screen = console(stderr=layout.is_stream)
    screen.print(plain(f"Wrote {total.leaky:,} leaky and {total.benign:,} benign trajectories to {paths}."))
    if counts.kept:
        screen.print(f"Of these, {counts.kept:,} were kept from the shards of an earlier run.")
    if total.records:
        screen.print(table)
    if counts.by_agent:
        runs = total.records + len(counts.failures)
        screen.print(
            f"Runs of the {'model' if counts.usage else 'agent'}: {runs:,}. "
            f"Task done: {counts.tasks_done:,}. Cut off: {counts.cut_off:,}. "
            f"Failed, with no record: {len(counts.failures):,}."
        )
    if counts.usage:
        screen.print(plain(f"Used: {counts.usage}."))
    if not layout.is_stream:
        screen.print(plain(f"The data card is {layout.card}."))


def _cells(group: "GroupCounts") -> list[str]:
    return [str(len(group.templates)), f"{group.leaky:,}", f"{group.benign:,}", *group.means]


def _print_templates(templates: "DataFrame") -> None:
    from rich.padding import Padding

    screen = console()
    for row in templates.to_dict("records"):
        screen.print(
            plain(row["template"], "bold"), plain(f"({row['family'] or 'no family'}: {row['variants']})")
        )
        screen.print(Padding(plain(row["about"]), (0, 0, 0, 4), expand=False))


def _print_checks(checks: Iterable[tuple[str, InputError | None]], seeds: int) -> None:
    faults = [fault for _, fault in track(checks, "Checking")]
    for fault in filter(None, faults):
        note(fault.command_message)
    if failed := len(faults) - faults.count(None):
        raise InputError(f"{failed} of {len(faults)} templates failed the check.")
    print(f"No fault in any variant. Templates: {len(faults)}. Seeds: {seeds}.")
