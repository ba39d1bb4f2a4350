"""The `audit` command."""

from contextlib import nullcontext
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import (
    BudgetFlags,
    JudgeFlags,
    LeakedAt,
    ModelFlags,
    OutputFlags,
    PolicyFlags,
    ReplayFlags,
    WorkerFlags,
)
from leakreplay.cli.pipes import deferring_broken_pipe
from sandbox.errors import InputError

if TYPE_CHECKING:
    from attribution.report.audit_run import AuditRun

LEAK_FOUND, COULD_NOT_TELL = 1, 3

_MOST_LISTED = 20


class FailOn(StrEnum):
    """The mildest verdict that fails the command. Bad input always does."""

    UNKNOWN = "unknown"
    LEAK = "leak"
    NEVER = "never"


@dataclass(frozen=True)
class _AuditOutputFlags(OutputFlags):
    each: Annotated[
        bool, Option("--each", help=f"List every trace, where over {_MOST_LISTED} would give a summary.")
    ] = False
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")] = None
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF, for code scanning.")] = None
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Accept the leaks that this file lists.")
    ] = None
    write_baseline: Annotated[
        Path | None,
        Option(metavar="FILE", help="Accept every leak found, and add them here, with those of --baseline."),
    ] = None
    fail_on: Annotated[FailOn, Option(help="The mildest verdict that gives an exit status other than 0.")] = (
        FailOn.UNKNOWN
    )

    def exit_status(self, run: "AuditRun") -> int:
        """Give the exit status of a finished run."""
        if run.totals.verdicts["leak"] and not self.write_baseline and self.fail_on != FailOn.NEVER:
            return LEAK_FOUND
        if run.errors:
            return COULD_NOT_TELL if len(run.errors) == run.unread_logs else InputError.exit_status
        return COULD_NOT_TELL if run.has_doubts and self.fail_on == FailOn.UNKNOWN else 0


def audit(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="Traces in any known format, folders of them, or - for standard input."
        ),
    ],
    leaked_at: LeakedAt = None,
    *,
    policy: PolicyFlags,
    replay: Annotated[ReplayFlags, only("erase")],
    output: _AuditOutputFlags,
    workers: Annotated[WorkerFlags, without("scheduler")],
    budget: BudgetFlags,
    judging: Annotated[JudgeFlags, without("judge_model")],
    model: ModelFlags,
) -> None:
    """Say what leaked from your own traces, by which path, and what to erase.

    Exit status: 0 all clean, 1 a leak, 2 bad input, 3 no leak found but could not tell, 4 the run failed.
    """
    from attribution.report.audit_run import AuditFiles, open_audit
    from leakreplay.cli import audit_output

    writes_files = output.report or output.sarif or output.write_baseline
    with judging.open_for_traces(model) as judge:
        with (
            deferring_broken_pipe() if writes_files else nullcontext(),
            open_audit(
                files,
                policy.protection(),
                AuditFiles(output.report, output.sarif, output.baseline, output.write_baseline, output.force),
                erase=replay.mode,
                budget=budget.budget(),
                workers=workers.pool(),
                judge=judge,
                leaked_at=leaked_at or (),
                replay_flags=policy.words() if output.report else (),
                on_error=lambda message: frame.note(f"error: {message}"),
            ) as run,
        ):
            if output.json:
                audit_output.print_json_lines(run)
            else:
                audit_output.print_for_people(run, each=output.each, most_listed=_MOST_LISTED)
        for title, path in run.written.items():
            frame.note(f"{title}: {path}")
    raise Exit(output.exit_status(run))
