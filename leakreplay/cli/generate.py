"""The `generator` command: its flags, and what it prints."""

import json
from collections.abc import Iterable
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
from generator.families import DIALS, FAMILIES
from leakreplay.cli import options
from leakreplay.cli.frame import console, make_app, note, plain, progress_bar, track, warn
from leakreplay.cli.pipes import outlasting_the_reader
from sandbox.errors import InputError
from sandbox.llm.access import CONCURRENCY, MAX_TURNS, TIMEOUT
from sandbox.outcome import MAX_CALLS, SCRIPTED, Agent
from sandbox.parallel.workers import Workers

if TYPE_CHECKING:
    from pandas import DataFrame

    from generator.export.card import DatasetCounts, GroupCounts


app = make_app()


@app.command()
def main(
    n: Annotated[int, Option("--n", help="How many records.")] = 180,
    seed: Annotated[int, Option(help="The same seed and options give the same bytes.")] = 0,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write.")] = Path("trajectories.jsonl"),
    force: options.ForceOption = False,
    leak_rate: Annotated[str, Option(metavar="R", help="The share of leaky records.")] = "7/18",
    family: Annotated[
        list[str] | None, Option(metavar="F", help="Only this family; chain+guard means both. Repeatable.")
    ] = None,
    dial: Annotated[
        list[str] | None, Option(metavar="NAME=N", help=f"Set one of {', '.join(DIALS)}. Repeatable.")
    ] = None,
    templates: Annotated[Path | None, Option(metavar="DIR", help="Use your own templates.")] = None,
    locale: Annotated[str, Option(metavar="L", help="en_US, de_DE, fr_FR or zh_CN.")] = "en_US",
    format: Annotated[
        ExportFormat | None, Option(help="Default: parquet for FILE.parquet, else records.")
    ] = None,
    labels: Annotated[bool, Option(help="Whether to write labels, and all that gives them away.")] = True,
    split: Annotated[bool, Option("--split", help="Write train, validation and test files.")] = False,
    shard_size: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Make --out a folder of shards of N records, which a rerun resumes; 0 is one file. "
            f"Default: {DEFAULT_SHARD_SIZE:,} if --n is above {MOST_IN_ONE_FILE:,}.",
        ),
    ] = None,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    list_: Annotated[bool, Option("--list", help="Only list the templates.")] = False,
    check: Annotated[bool, Option("--check", help="Only check the templates, in every variant.")] = False,
    seeds: Annotated[int, Option(metavar="N", help="How many seeds --check tries.")] = 20,
    schema: Annotated[bool, Option("--schema", help="Only print the templates' JSON Schema.")] = False,
    agent: Annotated[
        str,
        Option(
            metavar="NAME",
            help="llm, or your own module:function, works the scenarios in place of their script.",
        ),
    ] = Agent.ADAPTIVE.value,
    model: options.ModelOption = None,
    base_url: options.BaseUrlOption = None,
    concurrency: options.ConcurrencyOption = CONCURRENCY,
    timeout: options.TimeoutOption = TIMEOUT,
    max_requests: options.MaxRequestsOption = None,
    cache: options.CacheOption = True,
    temperature: options.TemperatureOption = None,
    max_tokens: options.MaxTokensOption = None,
    reasoning_effort: options.ReasoningEffortOption = None,
    max_turns: options.MaxTurnsOption = MAX_TURNS,
    tools: options.ToolsOption = None,
    max_calls: options.MaxCallsOption = MAX_CALLS,
) -> None:
    """Write leaky and benign agent trajectories, labelled by running them in the sandbox."""
    from sandbox.llm import Access, default_cache
    from sandbox.world import UserAgent, load_agent, load_tools

    dials = dict(map(_dial_setting, dial or ()))
    choices = api.OptionArguments(
        leak_rate=leak_rate,
        families=family or (),
        templates=templates,
        locale=locale,
        dials=dials,
        tools=tools,
    )
    if schema:
        from generator.language.schema import json_schema

        print(json.dumps(json_schema(load_tools(tools)), indent=2))
    elif list_:
        _print_templates(api.list_templates(**choices))
    elif check:
        _print_checks(api.check(seeds, seed, advise=warn, **choices), seeds)
    else:
        author = load_agent(agent)
        if isinstance(author, UserAgent):
            author = UserAgent(author.function, max_calls, timeout)
        folder = default_cache() if cache and author is Agent.LLM else None
        access = Access(
            base_url, concurrency, timeout, max_requests, folder, temperature, max_tokens, reasoning_effort
        )
        layout = DatasetLayout.of(
            out, n, format, labels=labels, split=split, shard_size=shard_size, by_model=author not in SCRIPTED
        )
        with outlasting_the_reader(), progress_bar("Generating", n) as advance:
            counts = api.write(
                out,
                n,
                seed,
                format=format,
                labels=labels,
                split=split,
                shard_size=shard_size,
                workers=Workers(workers, scheduler),
                progress=advance,
                agent=author,
                model=model,
                access=access,
                max_turns=max_turns,
                warn=_warn_with_flags,
                force=force,
                **choices,
            )
        _print_summary(counts, layout)


def _warn_with_flags(message: str) -> None:
    warn(message.replace(f"give {ONE_FILE.argument}", f"give {ONE_FILE.flag}"))


def _dial_setting(text: str) -> tuple[str, int]:
    name, _, setting = text.partition("=")
    try:
        return name, int(setting)
    except ValueError:
        raise InputError(f'--dial takes a name and a whole number, as in copies=3, not "{text}".') from None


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
