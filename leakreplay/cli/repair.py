"""The `repair` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from leakreplay.cli.groups import without
from leakreplay.cli.options import BudgetFlags, JudgeFlags, LeakedAt, ModelFlags, OutputFlags, PolicyFlags
from sandbox.errors import InputError
from sandbox.outcome import Erase


def repair(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A file or a folder of traces, or - for standard input.")
    ],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="Where the repaired copy goes: a folder, for a folder. Never the input."),
    ],
    erase: Annotated[
        Erase | None,
        Option(help="Drop or redact the steps. By default, mask a step where that is enough, else drop it."),
    ] = None,
    leaked_at: LeakedAt = None,
    *,
    policy: PolicyFlags,
    output: OutputFlags,
    budget: BudgetFlags,
    judging: Annotated[JudgeFlags, without("judge_model")],
    model: ModelFlags,
) -> None:
    """Write your traces back without their leaks, and check what was written.

    If a read is erased, OUT.seal.json keeps a resumed agent from making it again.

    Exit status: 0 every leak contained, 1 one was not, 2 bad input, 3 could not tell for some trace.
    """
    if str(out) == "-":
        raise InputError("--out: standard output is for the report. Name a file.")

    from attribution.repair import open_repair
    from leakreplay.cli.repair_output import RepairPrinter

    with (
        judging.open_for_traces(model) as judge,
        open_repair(
            file,
            out,
            erase=erase,
            budget=budget.budget(),
            protection=policy.protection(),
            judge=judge,
            leaked_at=leaked_at or (),
            force=output.force,
        ) as result,
    ):
        printer = RepairPrinter(result, reveal=policy.reveal)
        if output.json:
            printer.print_json_lines()
        else:
            printer.print_for_people()
    raise Exit(result.exit_status)
