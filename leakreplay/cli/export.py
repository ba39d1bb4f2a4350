"""The `export` command."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import AgentFlags, OutputFlags, PolicyFlags, ReplayFlags, WorkerFlags
from leakreplay.cli.pipes import deferring_broken_pipe


@dataclass(frozen=True)
class _TargetFlags(OutputFlags):
    out: Annotated[Path, Option(metavar="FILE", help="Where to write.")] = Path("targets.jsonl")
    folds: Annotated[int, Option(metavar="K", help="Deal the templates into this many folds.")] = 5


def export(
    file: Annotated[Path, Argument(metavar="FILE", help="Records or traces: a file, a folder or -.")],
    *,
    output: Annotated[_TargetFlags, without("json")],
    replay: Annotated[ReplayFlags, without("guard")],
    policy: Annotated[PolicyFlags, without("reveal")],
    agents: Annotated[AgentFlags, only("tools")],
    workers: WorkerFlags,
) -> None:
    """Write each record's best repair beside its labels, and its fold, to train on.

    The agent must be a scripted one.
    """
    from attribution import api
    from attribution.report.phrases import counted
    from attribution.search import Status

    with deferring_broken_pipe(), redirect_stdout(sys.stderr), frame.progress_bar("Searching") as advance:
        counts = api.export(
            file,
            output.out,
            folds=output.folds,
            erase=replay.mode,
            agent=replay.agent_name,
            seal=replay.seal,
            protection=policy.protection(),
            tools=agents.tools,
            workers=workers.pool(),
            progress=advance,
            force=output.force,
        )
    total, statuses = counts.records.total(), counts.statuses
    sizes = ", ".join(f"{count:,}" for _, count in sorted(counts.records.items()))
    frame.note(f"Wrote the targets of {counted(total, 'record')} to {output.out}.")
    frame.note(f"Templates: {len(counts.fold_of):,}. Records in each fold: {sizes}.")
    frame.note(
        f"Leaking: {total - statuses[Status.NO_LEAK]:,}, of which {statuses[Status.BEST]:,} proven best, "
        f"{statuses[Status.BUDGET]:,} best within budget and {statuses[Status.UNREPAIRABLE]:,} unrepairable. "
        f"The best set is the labelled one in {counts.same_as_labels:,}."
    )
