"""The `repair` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import JudgeFlags, ModelFlags, OutputFlags, PolicyFlags, ReplayFlags
from sandbox.errors import InputError

if TYPE_CHECKING:
    from attribution.repair.results import RepairedFile
    from leakreplay.cli.repair_output import RepairText

_COLOURS = {"FAILED": "bold red", "UNKNOWN": "bold yellow", "MASKED": "bold"}
_MARGIN = 11


def repair(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A file or a folder of traces, or - for standard input.")
    ],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="Where the repaired copy goes: a folder, for a folder. Never the input."),
    ],
    replay: Annotated[ReplayFlags, only("erase")],
    policy: PolicyFlags,
    output: OutputFlags,
    judging: Annotated[JudgeFlags, without("judge_model")],
    model: ModelFlags,
) -> None:
    """Write your traces back without their leaks, and check what was written.

    Exit status: 0 every leak contained, 1 one was not, 2 bad input, 3 could not tell for some trace.
    """
    if str(out) == "-":
        raise InputError("--out: standard output is for the report. Name a file.")

    from attribution.repair import open_repair
    from leakreplay.cli.repair_output import RepairText

    with (
        judging.open_for_traces(model) as judge,
        open_repair(
            file, out, erase=replay.mode, protection=policy.protection(), judge=judge, force=output.force
        ) as result,
    ):
        report = RepairText(result, reveal=policy.reveal)
        (_print_json_lines if output.json else _print_for_people)(result, report)
    raise Exit(result.exit_status)


def _print_json_lines(result: "RepairedFile", report: "RepairText") -> None:
    if result.totals.without_internal:
        frame.warn(frame.NO_INTERNAL_DOMAIN)
    for trace in result.traces:
        frame.print_json(report.as_json(trace))
        for warning in report.warnings(trace):
            frame.warn(warning)
    for line in report.left_out():
        frame.warn(f"{line.label.lower()}: {line.text}")
    for sentence in report.closing():
        frame.note(sentence)


def _print_for_people(result: "RepairedFile", report: "RepairText") -> None:
    console = frame.console()

    def show(label: str, text: str, style: str) -> None:
        console.print(frame.plain(label.ljust(_MARGIN), style) + frame.plain(text), soft_wrap=True)

    if result.totals.without_internal:
        console.print(frame.plain(frame.NO_INTERNAL_DOMAIN, "yellow"))
    for trace in result.traces:
        if lines := list(report.lines(trace)):
            label, name = report.heading(trace)
            show(label, name, _COLOURS.get(label, "bold green"))
            for line in lines:
                show(f"  {line.label}", line.text, "dim")
    for line in report.left_out():
        show(line.label, line.text, "bold red" if line.label == "REFUSED" else "dim")
    for sentence in report.closing():
        console.print(frame.plain(sentence), soft_wrap=True)
