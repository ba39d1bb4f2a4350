"""Audits a trace in memory, or every trace in some files or folders."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from attribution.audit.across import InputCredentials
from attribution.audit.baseline import Baseline
from attribution.audit.budget import DEFAULT_BUDGET, TraceBudget
from attribution.audit.findings import Audit
from attribution.audit.model_judge import ProseAuditor
from attribution.audit.offline import examine, several_traces, step_numbers
from sandbox.errors import InputError, choice
from sandbox.files.spool import Spool
from sandbox.outcome import Erase
from sandbox.parallel.workers import Workers
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector
from sandbox.recorded.detectors import Scanner
from sandbox.traces import (
    FORMATS,
    PendingRecord,
    SkippedFile,
    Trace,
    TraceFormat,
    pending_records,
    read_trace,
)

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge

_Examiner: TypeAlias = Callable[[Trace, Protection], Audit]
_LEAST_SIZE = 1000


def audit_trace(
    messages: object,
    protection: Protection | None = None,
    *,
    erase: Erase | str = "drop",
    detectors: Sequence[Detector] = DETECTORS,
    formats: Sequence[TraceFormat] = FORMATS,
    budget: TraceBudget = DEFAULT_BUDGET,
    judge: "ModelJudge | None" = None,
    leaked_at: int | Iterable[int] = (),
) -> Audit:
    """Audit one trace in memory, in any format: JSON values, JSON text, an SDK's messages or a record.

    `leaked_at` has the steps whose sends you know to be leaks. What they carried is traced back.

    Raises:
        InputError: The value is in none of the formats or holds several traces, or such a step sends nothing.
    """
    mode, trace = choice(Erase, erase, "erase"), read_trace(messages, formats=formats, name="messages")
    protection = protection or Protection()
    offline = examine(
        trace, protection, mode, detectors=detectors, budget=budget, leaked_at=step_numbers(leaked_at)
    )
    return ProseAuditor(judge, protection, mode, detectors, budget)(offline)


def audit_traces(
    paths: Path | str | Iterable[Path | str],
    protection: Protection | None = None,
    *,
    erase: Erase | str = "drop",
    on_error: Callable[[InputError], None] | None = None,
    detectors: Sequence[Detector] = DETECTORS,
    formats: Sequence[TraceFormat] = FORMATS,
    on_skip: Callable[[SkippedFile], None] | None = None,
    baseline: Baseline | Path | str | None = None,
    budget: TraceBudget = DEFAULT_BUDGET,
    workers: int | Workers | None = None,
    judge: "ModelJudge | None" = None,
    leaked_at: int | Iterable[int] = (),
) -> Generator[Audit, None, None]:
    """Audit each trace in these files or folders, in order.

    A credential that any of them shows is protected in all, so the first audit comes once all are read.

    Args:
        on_error: Called with each bad line or file, which then does not end the run. A folder's file that
            shows tool use and was not read is one too.
        on_skip: Called with each file of a folder that holds no trace.
        baseline: The leaks to mark as accepted, or their file.
        budget: A trace that takes more is `unknown`, unless it has shown a leak by then.
        workers: A number of local processes, or `Workers()` to choose it. By default, only this one.
        judge: A model that also looks for leaks in other words. Without it, prose is not judged.
        leaked_at: As for `audit_trace`. The input must then be one trace.
    """
    protection, mode, scanner = protection or Protection(), choice(Erase, erase, "erase"), Scanner(detectors)
    sends = step_numbers(leaked_at)
    examiner = partial(examine, erase=mode, detectors=scanner, budget=budget, leaked_at=sends)
    accepted = Baseline.read(baseline) if isinstance(baseline, Path | str) else baseline
    executor = workers if isinstance(workers, Workers) else Workers.asked_for(workers)
    found = _traces_and_errors([paths] if isinstance(paths, Path | str) else paths, formats, on_skip)
    found = _only_one(found) if sends else found
    credentials = InputCredentials(protection, budget)
    with ExitStack() as stack:
        alone = stack.enter_context(closing(Spool[Audit | InputError]()))
        with closing(executor.map(_audited, (examiner, protection), found)) as first_pass:
            for result in first_pass:
                alone.append(result, _size(result))
                if isinstance(result, Audit):
                    credentials.add(result.trace, result.matcher.facts)
                elif on_error is None:
                    break
        results: Iterable[Audit | InputError] = alone
        if credentials:
            results = stack.enter_context(closing(executor.map(_completed, (examiner, credentials), alone)))
        audits = _without_errors(results, on_error)
        if judge:
            audits = ProseAuditor(judge, protection, mode, scanner, budget).map(audits)
        for audit in audits:
            yield accepted.applied(audit) if accepted else audit


def _without_errors(
    results: Iterable[Audit | InputError], on_error: Callable[[InputError], None] | None
) -> Iterator[Audit]:
    for result in results:
        if isinstance(result, Audit):
            yield result
        elif on_error is None:
            raise result
        else:
            on_error(result)


def _traces_and_errors(
    paths: Iterable[Path | str], formats: Sequence[TraceFormat], on_skip: Callable[[SkippedFile], None] | None
) -> Iterator[PendingRecord | InputError]:
    """Yield traces and read errors in input order, so that any number of workers reports alike."""
    faults: list[InputError] = []
    for path in paths:
        for pending in pending_records(path, formats, on_error=faults.append, on_skip=on_skip):
            yield from faults
            faults.clear()
            yield pending
        yield from faults
        faults.clear()


def _only_one(found: Iterator[PendingRecord | InputError]) -> Iterator[PendingRecord | InputError]:
    """Read to the end before giving anything, and refuse a second trace."""
    read: list[PendingRecord | InputError] = []
    first = None
    for each in found:
        if isinstance(each, PendingRecord):
            if first:
                raise several_traces(first.trace().where, each.trace().where)
            first = each
        read.append(each)
    return iter(read)


def _audited(job: tuple[_Examiner, Protection], found: PendingRecord | InputError) -> Audit | InputError:
    examiner, protection = job
    try:
        return found if isinstance(found, InputError) else examiner(found.trace(), protection)
    except InputError as error:
        return error


def _completed(job: tuple[_Examiner, InputCredentials], alone: Audit | InputError) -> Audit | InputError:
    examiner, credentials = job
    return credentials.completed(alone, examiner) if isinstance(alone, Audit) else alone


def _size(result: Audit | InputError) -> int:
    """Roughly, the characters that a result holds."""
    return _LEAST_SIZE + (PendingRecord.of(result.trace).size if isinstance(result, Audit) else 0)
