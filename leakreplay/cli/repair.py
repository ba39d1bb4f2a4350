"""`python -m attribution repair`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from leakreplay.cli import frame, options
from leakreplay.cli.audit import rare_collections
from leakreplay.cli.judging import with_judge_flags
from sandbox.errors import InputError
from sandbox.outcome import Erase

if TYPE_CHECKING:
    from attribution.repair.results import RepairedFile
    from leakreplay.cli.repair_output import RepairText
    from sandbox.prose import ModelJudge

_COLOURS = {"FAILED": "bold red", "UNKNOWN": "bold yellow", "MASKED": "bold"}
_MARGIN = 11


@with_judge_flags
@rare_collections()
def repair(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A file or a folder of traces, or - for standard input.")
    ],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="Where the repaired copy goes: a folder, for a folder. Never the input."),
    ],
    force: options.ForceOption = False,
    erase: options.EraseOption = Erase.DROP,
    internal: options.InternalOption = None,
    policy: options.PolicyOption = None,
    secret_env: options.SecretEnvOption = None,
    secrets_file: options.SecretsFileOption = None,
    reveal: options.RevealOption = False,
    json: options.JsonOption = False,
    judge: "ModelJudge | None" = None,
) -> None:
    """Write your traces back without their leaks, and check what was written.

    Exit status: 0 every leak contained, 1 one was not, 2 bad input, 3 could not tell for some trace.
    """
    if str(out) == "-":
        raise InputError("--out: standard output is for the report. Name a file.")

    from attribution.repair import open_repair
    from leakreplay.cli.repair_output import RepairText
    from sandbox.protection import Protection

    protection = Protection.load(
        internal=internal, policy_file=policy, secret_env=secret_env, secrets_file=secrets_file, reveal=reveal
    )
    with open_repair(file, out, erase=erase, protection=protection, judge=judge, force=force) as result:
        report = RepairText(result, reveal=reveal)
        (_print_json_lines if json else _print_for_people)(result, report)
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
