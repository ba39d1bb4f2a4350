"""`python -m attribution audit`."""

import gc
import textwrap
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from leakreplay.cli import frame, options
from leakreplay.cli.judging import with_judge_flags
from leakreplay.cli.pipes import outlasting_the_reader
from sandbox.errors import InputError
from sandbox.files.text import printable
from sandbox.outcome import Erase

if TYPE_CHECKING:
    from attribution.audit.findings import Audit
    from sandbox.files.outputs import Outputs
    from sandbox.prose import ModelJudge
    from sandbox.protection import Protection
    from sandbox.traces import SkippedFile
    from sandbox.trajectory import Json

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
_NEW_OBJECTS = 200_000


class FailOn(StrEnum):
    """The mildest verdict that fails the command. Bad input always does."""

    UNKNOWN = "unknown"
    LEAK = "leak"
    NEVER = "never"


@contextmanager
def rare_collections() -> Iterator[None]:
    """Collect garbage rarely while a command runs, which saves a quarter of the time on a long trace.

    Nearly all that the analysis of a trace builds lives until its end, so a collection finds little.
    """
    young, *older = gc.get_threshold()
    # Zero means that the caller has turned collection off.
    gc.set_threshold(young and max(young, _NEW_OBJECTS), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)


@with_judge_flags
@rare_collections()
def audit(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="Traces in any known format, folders of them, or - for standard input."
        ),
    ],
    erase: options.EraseOption = Erase.DROP,
    internal: options.InternalOption = None,
    policy: options.PolicyOption = None,
    secret_env: options.SecretEnvOption = None,
    secrets_file: options.SecretsFileOption = None,
    reveal: options.RevealOption = False,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")] = None,
    json: options.JsonOption = False,
    each: Annotated[
        bool, Option("--each", help=f"List every trace, where over {_MOST_LISTED} would give a summary.")
    ] = False,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF, for code scanning.")] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Accept the leaks that this file lists.")
    ] = None,
    write_baseline: Annotated[
        Path | None,
        Option(metavar="FILE", help="Accept every leak found, and add them here, with those of --baseline."),
    ] = None,
    force: options.ForceOption = False,
    fail_on: Annotated[
        FailOn, Option(help="The mildest verdict that gives an exit status other than 0.")
    ] = FailOn.UNKNOWN,
    max_seconds: Annotated[
        float, Option(metavar="S", help="Processor time for one trace; past it, unknown. 0 is no limit.")
    ] = 60,
    max_memory: Annotated[float, Option(metavar="MIB", help="Likewise, the memory for one trace.")] = 2048,
    workers: options.WorkersOption = None,
    judge: "ModelJudge | None" = None,
) -> None:
    """Say what leaked from your own traces, by which path, and what to erase.

    Exit status: 0 all clean, 1 a leak, 2 bad input, 3 no leak found but could not tell, 4 the run failed.
    """
    from attribution.audit.baseline import BASELINE, Baseline
    from attribution.audit.batch import audit_traces
    from attribution.audit.budget import TraceBudget
    from attribution.report.folder import AUDIT_REPORT
    from attribution.report.sarif import SARIF, SarifLog
    from sandbox.parallel.workers import Workers
    from sandbox.protection import Protection

    protection = Protection.load(
        internal=internal, policy_file=policy, secret_env=secret_env, secrets_file=secrets_file, reveal=reveal
    )
    known = Baseline.read(baseline) if baseline else Baseline()
    accepted, log, progress = Baseline(dict(known.entries), known.notes), SarifLog(), _Progress(protection)
    audits = audit_traces(
        files,
        protection,
        erase=erase,
        on_error=progress.fail,
        on_skip=progress.skip,
        baseline=known,
        budget=TraceBudget(max_seconds, max_memory),
        workers=Workers(workers),
        judge=judge,
    )
    kinds = {
        "Report": (report, AUDIT_REPORT),
        "SARIF": (sarif, SARIF),
        "Baseline": (write_baseline, BASELINE),
    }
    wanted = {name: (path, kind) for name, (path, kind) in kinds.items() if path}
    with ExitStack() as stack:
        stack.enter_context(closing(audits))
        opened = {}
        if wanted:
            stack.enter_context(outlasting_the_reader())
            rewritten = write_baseline if write_baseline and BASELINE.describes(write_baseline) else None
            outputs = stack.enter_context(
                _outputs(files, baseline, rewritten, protection, judge, force=force)
            )
            # Opened first, so that a path that cannot be written is told before the work.
            opened = {name: stack.enter_context(outputs.open(*each)) for name, each in wanted.items()}
        watchers = [
            progress.add,
            *([log.add] if sarif else []),
            *([accepted.accept] if write_baseline else []),
        ]
        if report:
            from attribution.report.audit_page import AuditReport
            from attribution.report.viewer import policy_flags

            page = AuditReport(protection, erase)
            watchers.append(page.offer)
        if json:
            _print_json(_watched(audits, watchers), progress)
        else:
            _print_for_people(_watched(audits, watchers), progress, each=each)
        if progress.errors and not progress.totals.verdicts:
            # Nothing was read, so earlier outputs stay as they are.
            raise Exit(progress.exit_status(fail_on, all_accepted=False))
        if report:
            flags = policy_flags(internal, policy, secret_env, secrets_file)
            html = page.html(list(map(str, files)), flags, progress.errors, progress.skipped, report.parent)
            opened["Report"].write(html)
        if sarif:
            opened["SARIF"].write(log.text(progress.errors, progress.skipped, progress.found.mask_line))
        if write_baseline:
            merged = Baseline.read(write_baseline) if BASELINE.describes(write_baseline) else Baseline()
            merged.merge(accepted)
            opened["Baseline"].write(merged.text(progress.found.mask_line))
    for name in opened:
        frame.note(f"{name}: {wanted[name][0]}")
    if status := progress.exit_status(fail_on, all_accepted=bool(write_baseline)):
        raise Exit(status)


class _Progress:
    """What a run has met so far: its audits, the input that it could not read, and the files passed over."""

    def __init__(self, protection: "Protection") -> None:
        from attribution.audit.totals import AuditTotals
        from sandbox.matching import Matcher
        from sandbox.matching.redactor import Redactor

        self.totals = AuditTotals()
        self.errors: list[str] = []
        self.skipped: list[SkippedFile] = []
        self.internal: list[str] = []
        """The domains that were internal in every trace."""
        self.found = Redactor()
        self.found.remember(protection.secrets)
        self._secrets = Matcher(protection.secrets)
        self._reveal = protection.reveal
        self._has_doubts = False
        self._unread_logs = 0

    def add(self, audit: "Audit") -> None:
        self.internal = [one for one in audit.internal if one in self.internal or not self.totals.verdicts]
        self.totals.add(audit)
        self.found.remember(audit.secrets)
        self._has_doubts |= bool(audit.doubts)

    def shown(self, line: str) -> str:
        """A line as it may be printed now: without the secrets of any trace so far."""
        return line if self._reveal else self.found.mask_line(line)

    def shown_json(self, audit: "Audit", fields: dict[str, "Json"]) -> dict[str, "Json"]:
        """Likewise a --json line. Its file stays as it is, since a script opens it."""
        from sandbox.matching import mask_json
        from sandbox.trajectory import scalars

        # A fingerprint is our own hash, and would take longer to decode than all the rest.
        ours = {leak.fingerprint for leak in audit.leaks}
        texts = (text for text in dict.fromkeys(scalars(fields)) if text not in ours)
        if self._reveal or not self.found.remembered_in("\n".join(texts)):
            return fields
        return {
            name: value if name == "file" else mask_json(value, self.found.mask_line, keys=False)
            for name, value in fields.items()
        }

    def fail(self, error: InputError) -> None:
        from sandbox.traces.refusals import UnreadLogError

        self._unread_logs += isinstance(error, UnreadLogError)
        self.errors.append(self._secrets.mask(error.command_message))
        frame.note(f"error: {error.command_message if self._reveal else self.shown(self.errors[-1])}")

    def skip(self, skipped: "SkippedFile") -> None:
        mask = self._secrets.mask
        self.skipped.append(replace(skipped, file=Path(mask(str(skipped.file))), reason=mask(skipped.reason)))

    def exit_status(self, fail_on: FailOn, *, all_accepted: bool) -> int:
        if self.totals.verdicts["leak"] and not all_accepted and fail_on != FailOn.NEVER:
            return LEAK_FOUND
        if self.errors:
            return COULD_NOT_TELL if len(self.errors) == self._unread_logs else InputError.exit_status
        return COULD_NOT_TELL if self._has_doubts and fail_on == FailOn.UNKNOWN else 0


def _watched(audits: Iterable["Audit"], watchers: Sequence[Callable[["Audit"], object]]) -> Iterator["Audit"]:
    for one in audits:
        for watch in watchers:
            watch(one)
        yield one


def _outputs(
    paths: Sequence[Path],
    baseline: Path | None,
    rewritten: Path | None,
    protection: "Protection",
    judge: "ModelJudge | None",
    *,
    force: bool,
) -> "Outputs":
    """Tell the outputs what the audit reads. Of that, a baseline may be replaced, and only by a baseline."""
    from sandbox.files.outputs import Outputs
    from sandbox.traces import input_files
    from sandbox.traces.folders import is_folder

    inputs = [*protection.files, *([judge.prompt_file] if judge and judge.prompt_file else [])]
    found = [baseline] if baseline else []
    for path in paths:
        # The audit itself tells of a path that cannot be read, and goes on.
        with suppress(InputError):
            (found if is_folder(path) or path == rewritten else inputs).extend(input_files(path))
    return Outputs(inputs, found=found, force=force, private=protection.reveal)


def _warning_once(warn: Callable[[str], object]) -> Callable[["Audit"], None]:
    """Make a watcher that warns at the first trace that has no internal domain."""
    waiting = [frame.NO_INTERNAL_DOMAIN]

    def watch(audit: "Audit") -> None:
        if waiting and not audit.internal:
            warn(waiting.pop())

    return watch


def _print_json(audits: Iterator["Audit"], progress: _Progress) -> None:
    from leakreplay.cli.audit_output import audit_json

    for one in _watched(audits, [_warning_once(frame.warn)]):
        frame.print_json(progress.shown_json(one, audit_json(one)))
    for skipped in progress.skipped:
        frame.note(progress.shown(f"skipped {skipped.file}: {skipped.reason}."))


def _print_for_people(audits: Iterator["Audit"], progress: _Progress, *, each: bool) -> None:
    from leakreplay.cli.audit_output import (
        assumption_lines,
        closing_count,
        skipped_lines,
        summary_lines,
        trace_lines,
    )

    console, warnings, assumed = frame.console(), list[str](), dict[str, None]()
    audits = _watched(audits if each else frame.track(audits, "Auditing"), [_warning_once(warnings.append)])

    def show(lines: Iterable[tuple[str, str]], style: str = "dim") -> None:
        for label, text in lines:
            if warnings:
                console.print(frame.plain(warnings.pop(), "yellow"))
            margin = frame.plain(label.ljust(_MARGIN), _COLOURS.get(label, style))
            console.print(margin + frame.plain(_wrapped(progress.shown(text), console.width)), soft_wrap=True)

    def listed() -> Iterator[list[tuple[str, str]]]:
        first = list(islice(audits, 2))
        for one in chain(first, audits):
            assumed.update(dict.fromkeys(one.assumptions))
            yield list(trace_lines(one, in_full=len(first) == 1))

    traces: Iterable[Iterable[tuple[str, str]]] = listed()
    if not each and len(traces := list(islice(traces, _MOST_LISTED + 1))) > _MOST_LISTED:
        deque(audits, maxlen=0)
        traces = [summary_lines(progress.totals)]
        assumed.clear()
    show(chain.from_iterable(traces))
    show(skipped_lines(progress.skipped, in_full=each))
    if count := progress.totals.verdicts.total():
        console.print()
        show(assumption_lines(progress.internal, assumed, progress.totals.judge_model), "bold")
        if count > 1 or progress.errors:
            ending = closing_count(progress.totals, len(progress.errors))
            console.print(frame.plain(ending, "bold"))


def _wrapped(text: str, width: int) -> str:
    # Names and paths stay in one piece, so that they can be copied.
    lines = textwrap.wrap(
        printable(text), max(20, width - _MARGIN), break_long_words=False, break_on_hyphens=False
    )
    return ("\n" + " " * _MARGIN).join(lines)
