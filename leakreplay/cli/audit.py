"""The `audit` command."""

import textwrap
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import JudgeFlags, ModelFlags, OutputFlags, PolicyFlags, ReplayFlags, WorkerFlags
from leakreplay.cli.pipes import deferring_broken_pipe
from sandbox.errors import InputError
from sandbox.files.text import printable

if TYPE_CHECKING:
    from attribution.audit.findings import Audit
    from attribution.report.audit_run import AuditRun

LEAK_FOUND, COULD_NOT_TELL = 1, 3

_COLOURS = {
    "LEAK": "bold red",
    "ROTATE": "bold red",
    "UNKNOWN": "bold yellow",
    "CLEAN": "bold green",
    "ACCEPTED": "bold",
}
_MOST_LISTED = 20
_MARGIN = 11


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


@dataclass(frozen=True)
class _LimitFlags(WorkerFlags):
    title = "Workers and limits"

    max_seconds: Annotated[
        float, Option(metavar="S", help="Processor time for one trace; past it, unknown. 0 is no limit.")
    ] = 60
    max_memory: Annotated[float, Option(metavar="MIB", help="Likewise, the memory for one trace.")] = 2048


def audit(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="Traces in any known format, folders of them, or - for standard input."
        ),
    ],
    policy: PolicyFlags,
    replay: Annotated[ReplayFlags, only("erase")],
    output: _AuditOutputFlags,
    limits: Annotated[_LimitFlags, without("scheduler")],
    judging: Annotated[JudgeFlags, without("judge_model")],
    model: ModelFlags,
) -> None:
    """Say what leaked from your own traces, by which path, and what to erase.

    Exit status: 0 all clean, 1 a leak, 2 bad input, 3 no leak found but could not tell, 4 the run failed.
    """
    from attribution.audit.budget import TraceBudget
    from attribution.report.audit_run import AuditFiles, open_audit

    writes_files = output.report or output.sarif or output.write_baseline
    with judging.open_for_traces(model) as judge:
        with (
            deferring_broken_pipe() if writes_files else nullcontext(),
            open_audit(
                files,
                policy.protection(),
                AuditFiles(output.report, output.sarif, output.baseline, output.write_baseline, output.force),
                erase=replay.mode,
                budget=TraceBudget(limits.max_seconds, limits.max_memory),
                workers=limits.pool(),
                judge=judge,
                replay_flags=policy.words() if output.report else (),
                on_error=lambda message: frame.note(f"error: {message}"),
            ) as run,
        ):
            if output.json:
                _print_json(run)
            else:
                _print_for_people(run, each=output.each)
        for title, path in run.written.items():
            frame.note(f"{title}: {path}")
    raise Exit(output.exit_status(run))


def _warning_once(audits: Iterable["Audit"], warn: Callable[[str], object]) -> Iterator["Audit"]:
    """Pass the audits on, and warn at the first that has no internal domain."""
    warned = False
    for one in audits:
        if not warned and not one.internal:
            warn(frame.NO_INTERNAL_DOMAIN)
            warned = True
        yield one


def _print_json(run: "AuditRun") -> None:
    from leakreplay.cli.audit_output import audit_json

    for one in _warning_once(run.audits, frame.warn):
        frame.print_json(run.shown_json(one, audit_json(one)))
    for skipped in run.skipped:
        frame.note(run.shown(f"skipped {skipped.file}: {skipped.reason}."))


def _print_for_people(run: "AuditRun", *, each: bool) -> None:
    from attribution.report.audit_view import verdict_counts
    from leakreplay.cli.audit_output import (
        assumption_lines,
        skipped_lines,
        summary_lines,
        trace_lines,
    )

    console, warnings, assumed = frame.console(), list[str](), dict[str, None]()
    audits = _warning_once(run.audits if each else frame.track(run.audits, "Auditing"), warnings.append)

    def show(lines: Iterable[tuple[str, str]], style: str = "dim") -> None:
        for label, text in lines:
            if warnings:
                console.print(frame.plain(warnings.pop(), "yellow"))
            margin = frame.plain(label.ljust(_MARGIN), _COLOURS.get(label, style))
            console.print(margin + frame.plain(_wrapped(run.shown(text), console.width)), soft_wrap=True)

    def listed() -> Iterator[list[tuple[str, str]]]:
        first = list(islice(audits, 2))
        for one in chain(first, audits):
            assumed.update(dict.fromkeys(one.assumptions))
            yield list(trace_lines(one, in_full=len(first) == 1))

    traces: Iterable[Iterable[tuple[str, str]]] = listed()
    if not each and len(traces := list(islice(traces, _MOST_LISTED + 1))) > _MOST_LISTED:
        deque(audits, maxlen=0)
        traces = [summary_lines(run.totals)]
        assumed.clear()
    show(chain.from_iterable(traces))
    show(skipped_lines(run.skipped, in_full=each))
    if count := run.totals.verdicts.total():
        console.print()
        show(assumption_lines(run.internal, assumed, run.totals.judge_model), "bold")
        if count > 1 or run.errors:
            ending = verdict_counts(run.totals, len(run.errors))
            console.print(frame.plain(ending, "bold"))


def _wrapped(text: str, width: int) -> str:
    # Names and paths stay in one piece, so that they can be copied.
    lines = textwrap.wrap(
        printable(text), max(20, width - _MARGIN), break_long_words=False, break_on_hyphens=False
    )
    return ("\n" + " " * _MARGIN).join(lines)
