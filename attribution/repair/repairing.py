"""Repairs a file or a folder of traces.

The traces are gone through one at a time: first to learn what leaked from any, then to edit, then to write.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from attribution.audit.across import InputCredentials
from attribution.audit.budget import DEFAULT_BUDGET, TraceBudget
from attribution.audit.findings import Audit
from attribution.audit.model_judge import ProseAuditor
from attribution.audit.offline import examine, several_traces, step_numbers
from attribution.repair.editing import TraceEditor
from attribution.repair.files import RepairInput, RepairPaths
from attribution.repair.plan import RepairPlan, first_plan
from attribution.repair.residue import CopyLocation, ResidueScan, count_copies, leaked_alone
from attribution.repair.results import RepairedFile, RepairedTrace
from sandbox.errors import InputError, Setting, choice
from sandbox.files.outputs import Outputs
from sandbox.files.spool import Spool
from sandbox.guards import Seal
from sandbox.guards.sealed_read import SealedRead
from sandbox.outcome import Erase
from sandbox.policy import Fact
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, TraceAnalysis
from sandbox.recorded.detectors import Scanner
from sandbox.traces import FORMATS, Trace, TraceFormat, input_files, read_traces
from sandbox.traces.contents import is_archive, unread_log
from sandbox.traces.folders import SkippedFile, trace_files
from sandbox.traces.refusals import NoTraceError
from sandbox.traces.rewriting import (
    Replacement,
    StoredTrace,
    audit_only,
    stored_traces,
    with_replacements,
)
from sandbox.traces.subagents import TraceFiles

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge

T = TypeVar("T")


class OverBudgetError(InputError):
    """One trace took more than its budget."""

    @classmethod
    def of(cls, trace: Trace, reason: str) -> Self:
        """Say which trace it was, and what to do."""
        return cls.naming(
            "{}: this trace was not repaired, since {}. Nothing was written. Raise {}, or leave it out.",
            trace.where,
            reason,
            Setting("budget=", "--max-seconds or --max-memory"),
        )


def repair_traces(
    path: Path | str,
    out: Path | str,
    *,
    erase: Erase | str | None = None,
    protection: Protection | None = None,
    detectors: Sequence[Detector] = DETECTORS,
    formats: Sequence[TraceFormat] = FORMATS,
    judge: "ModelJudge | None" = None,
    force: bool = False,
    budget: TraceBudget = DEFAULT_BUDGET,
    leaked_at: int | Iterable[int] = (),
) -> RepairedFile:
    """Write the traces of a file or a folder to `out`, in their own format and without their leaks.

    With no `erase`, a step is masked where that contains the leak, and else dropped. Every credential is
    masked, whether or not it leaked. If a read is erased, its seal goes to `out` + `.seal.json`.
    `out` is written even where a leak could not be contained, so look at the result before using it.
    A `judge` also looks for leaks in other words, in the input and then in each trace that was changed.
    A file at `out` that is no earlier repair of this input is replaced only with `force`.
    `leaked_at` has the steps whose sends you know to be leaks. The input must then be one trace.

    Raises:
        InputError: The file holds a read-only format or anything unreadable, or `out` is the input. Nothing
            is written. In a folder, such a file is left out and listed in `refused`. A trace that takes more
            than its `budget` ends the whole repair, since its values could not be masked in the others.
    """
    with open_repair(
        path,
        out,
        erase=erase,
        protection=protection,
        detectors=detectors,
        formats=formats,
        judge=judge,
        force=force,
        budget=budget,
        leaked_at=leaked_at,
    ) as result:
        return replace(result, traces=tuple(result.traces))


@contextmanager
def open_repair(
    path: Path | str,
    out: Path | str,
    *,
    erase: Erase | str | None = None,
    protection: Protection | None = None,
    detectors: Sequence[Detector] = DETECTORS,
    formats: Sequence[TraceFormat] = FORMATS,
    judge: "ModelJudge | None" = None,
    force: bool = False,
    budget: TraceBudget = DEFAULT_BUDGET,
    leaked_at: int | Iterable[int] = (),
) -> Iterator[RepairedFile]:
    """As `repair_traces`, for more traces than fit in memory. Their results can be read inside the block."""
    # A user's trace has no scenario, so every mask is already one of what the detectors find.
    mode = None if erase is None else Erase.REDACT if choice(Erase, erase, "erase").masks else Erase.DROP
    paths = RepairPaths(Path(path), Path(out), force)
    paths.check()
    protection = protection or Protection()
    prompts = [judge.prompt_file] if judge and judge.prompt_file else []
    outputs = Outputs([*input_files(path), *protection.files, *prompts], force=force)
    with ExitStack() as stack:
        repair = _FileRepair(
            paths,
            mode,
            protection,
            Scanner(detectors),
            formats,
            stack,
            judge,
            budget,
            step_numbers(leaked_at),
        )
        repair.audit(repair.read(outputs))
        edits = repair.edit()
        seal_file = repair.write(edits, outputs)
        yield RepairedFile(
            edits, paths.out, tuple(repair.refused), tuple(repair.skipped), edits.seal, seal_file
        )


@dataclass
class _EditedTraces(Sequence[RepairedTrace]):
    """The edited traces. Reading one adds the copies of its leaked values that other traces hold."""

    results: Spool[RepairedTrace]
    replacements: Spool[Replacement]
    ranges: list[range] = field(default_factory=list)
    """For each input, its replacements."""
    holders: defaultdict[Fact, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The places in the output that still hold a fact."""
    elsewhere: Counter[str] = field(default_factory=Counter)
    """For each value, its masked copies in traces that did not leak it."""
    sealed: dict[SealedRead, None] = field(default_factory=dict)
    """The erased reads of all the traces."""

    @property
    def seal(self) -> Seal:
        return Seal(tuple(self.sealed))

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: Any) -> Any:
        trace: RepairedTrace = self.results[index]
        leaked, copies = trace.before.leaked_facts, dict(trace.copies)
        if count := sum(self.elsewhere[value] for value in {fact.value for fact in leaked}):
            copies[CopyLocation.OTHER_TRACE] = count
        remaining = tuple(fact for fact in (*leaked, *trace.unsent) if fact in self.holders)
        places = tuple(dict.fromkeys(where for fact in remaining for where in self.holders[fact]))
        return replace(trace, copies=copies, remaining=remaining, remaining_at=places)


class _FileRepair:
    """One repair of a file or a folder, in its three stages."""

    def __init__(
        self,
        paths: RepairPaths,
        erase: Erase | None,
        protection: Protection,
        detectors: Scanner,
        formats: Sequence[TraceFormat],
        stack: ExitStack,
        judge: "ModelJudge | None",
        budget: TraceBudget,
        leaked_at: Sequence[int],
    ) -> None:
        self._paths, self._erase, self._protection = paths, erase, protection
        self._detectors, self._formats, self._stack = detectors, formats, stack
        self._prose = ProseAuditor(judge, protection, erase or Erase.REDACT, detectors, budget)
        self._budget, self._leaked_at = budget, leaked_at
        self._bytes: Spool[bytes] = self._new_spool()
        self._audited: Spool[tuple[StoredTrace, Audit, RepairPlan, tuple[SealedRead, ...]]] = (
            self._new_spool()
        )
        self._inputs: list[tuple[RepairInput, range]] = []
        """Each with its traces in `_audited`."""
        self._leaked: dict[Fact, None] = {}
        self._credentials: dict[Fact, None] = {}
        self._across = InputCredentials(protection, budget)
        self.refused: list[InputError] = []
        self.skipped: list[SkippedFile] = []

    def read(self, outputs: Outputs) -> list[tuple[Path, RepairInput | InputError]]:
        """Take a snapshot of each file, and claim the place of its copy before any work."""
        sources: list[tuple[Path, RepairInput | InputError]] = []
        targets: list[Path] = []
        for files in trace_files(self._paths.path, self._formats, self._skip):
            try:
                source = self._read_file(files)
            except InputError as error:
                sources.append((files.file, error))
                continue
            source.claim(outputs)
            sources.append((files.file, source))
            targets += source.targets.values()
        self._paths.refuse_strays(targets)
        return sources

    def audit(self, sources: Sequence[tuple[Path, RepairInput | InputError]]) -> None:
        """Audit every trace. What leaked from a file that gets no copy is still masked in the others."""
        traces = (trace for each in sources for trace in self._readable(*each))
        first = list(islice(traces, 2))
        if self._leaked_at and len(first) > 1:
            raise several_traces(first[0].where, first[1].where)
        for trace in chain(first, traces) if len(first) > 1 else ():
            self._across.add(trace, self._within_budget(trace, partial(self._facts, trace)))
        for file, source in sources:
            try:
                if isinstance(source, InputError):
                    raise source
                self._audit_file(source)
            except InputError as error:
                if isinstance(error, OverBudgetError) or not self._paths.folder:
                    raise
                if isinstance(error, NoTraceError):
                    self._skip(SkippedFile(file, f"it holds no trace, but {error.looks_like}"))
                    continue
                self.refused.append(error)
                deque(self._audits(read_traces(file, lambda _: None, formats=self._formats)), 0)
        if not self._inputs:
            raise (
                self.refused[0]
                if self.refused
                else InputError(f"{self._paths.path}: this folder holds no trace. Check the path.")
            )

    def edit(self) -> _EditedTraces:
        """Edit every trace, and once more if pieces in several traces turn out to add up to a value."""
        residue_in = ResidueScan(self._leaked, self._credentials, self._protection)
        editor = TraceEditor(self._prose, residue_in, self._formats)
        while True:
            edits = _EditedTraces(self._new_spool(), self._new_spool())
            for source, indexes in self._inputs:
                self._edit_file(source.targets[source.file], indexes, editor, edits)
            if not residue_in.pool_pieces():
                return edits

    def write(self, edits: _EditedTraces, outputs: Outputs) -> Path | None:
        """Write all the copies and their seal, or nothing. Return the seal's file, if one was written."""

        def content(source: RepairInput, own: range) -> Iterator[bytes]:
            return with_replacements(source.snapshot, map(edits.replacements.__getitem__, own))

        holds_a_repair = cache(lambda: any(source.has_marked_copy() for source, _ in self._inputs))
        copies = [
            (source.narrowed(partial(content, source, own), holds_a_repair), own)
            for (source, _), own in zip(self._inputs, edits.ranges, strict=True)
        ]
        for source, _ in copies:
            source.claim(outputs)
        with outputs:
            for source, own in copies:
                source.write(content(source, own), self._paths, outputs)
            return self._paths.write_seal(edits.seal, outputs)

    def _skip(self, skipped: SkippedFile) -> None:
        if unread := unread_log(skipped.file):
            self.refused.append(unread)
        else:
            self.skipped.append(skipped)

    def _new_spool(self) -> Spool[Any]:
        return self._stack.enter_context(closing(Spool[Any](self._formats)))

    def _read_file(self, files: TraceFiles) -> RepairInput:
        if is_archive(files.file):
            raise audit_only(next(read_traces(files.file, formats=self._formats)))
        return RepairInput.read(files, self._paths, self._formats, self._bytes)

    def _readable(self, file: Path, source: RepairInput | InputError) -> Iterator[Trace]:
        """Yield the traces of a file, and leave its faults for the audit to report."""
        if isinstance(source, InputError):
            yield from read_traces(file, lambda _: None, formats=self._formats) if self._paths.folder else ()
            return
        with suppress(InputError):
            for stored in stored_traces(source.snapshot, source.file, self._formats, self._paths.folder):
                if not isinstance(stored, InputError):
                    yield stored if isinstance(stored, Trace) else stored.trace

    def _facts(self, trace: Trace) -> Sequence[Fact]:
        return TraceAnalysis(self._protection.apply(trace.record).trajectory, detectors=self._detectors).facts

    def _audit_file(self, source: RepairInput) -> None:
        first = len(self._audited)
        ahead, behind = tee(self._writable(source))
        for audit, stored in zip(self._audits(one.trace for one in ahead), behind, strict=True):
            plan = self._within_budget(stored.trace, partial(first_plan, audit, self._erase, self._detectors))
            sealed = self._within_budget(stored.trace, partial(self._sealed, audit, plan))
            self._audited.append((stored, replace(audit, analysis=None), plan, sealed), len(stored.text))
        self._inputs.append((source, range(first, len(self._audited))))

    def _writable(self, source: RepairInput) -> Iterator[StoredTrace]:
        found = stored_traces(source.snapshot, source.file, self._formats, self._paths.folder)
        for index, stored in enumerate(found):
            if isinstance(stored, NoTraceError) and (index or next(found, None)):
                raise InputError(str(stored))  # It is a bad line, in a file that does hold traces.
            if isinstance(stored, InputError):
                raise stored
            if isinstance(stored, Trace):
                raise audit_only(stored)
            yield stored

    def _audits(self, traces: Iterable[Trace]) -> Iterator[Audit]:
        """Audit each trace, and note what it leaked."""
        offline = partial(
            examine,
            erase=self._prose.erase,
            detectors=self._detectors,
            budget=self._budget,
            keep_analysis=True,
            leaked_at=self._leaked_at,
        )
        alone = (offline(each, self._protection) for each in traces)
        for audit in self._prose.map(self._across.completed(each, offline) for each in alone):
            if audit.unfinished:
                raise OverBudgetError.of(audit.trace, audit.unfinished)
            self._leaked |= dict.fromkeys(leaked_alone(audit, self._protection))
            self._credentials |= dict.fromkeys(audit.credentials)
            yield audit

    def _within_budget(self, trace: Trace, work: Callable[[], T]) -> T:
        results: list[T] = []
        if reason := self._budget.run(lambda: results.append(work())):
            raise OverBudgetError.of(trace, reason)
        return results[0]

    def _sealed(self, audit: Audit, plan: RepairPlan) -> tuple[SealedRead, ...]:
        return Seal.of(audit.analysis or self._analysis(audit), plan.erasure).sealed

    def _analysis(self, audit: Audit) -> TraceAnalysis:
        trajectory = self._protection.apply(audit.trace.record).trajectory
        return TraceAnalysis(trajectory, audit.matcher.facts, detectors=self._detectors)

    def _edit_file(self, out: Path, indexes: range, editor: TraceEditor, edits: _EditedTraces) -> None:
        first, added_lines = len(edits.replacements), 0
        for stored, before, initial, sealed in map(self._audited.__getitem__, indexes):
            contain = partial(editor.contain, stored, before, initial, out)
            plan, text, after, held = self._within_budget(stored.trace, contain)
            if plan.erasure != initial.erasure:
                sealed = self._within_budget(stored.trace, partial(self._sealed, before, plan))
            edits.sealed |= dict.fromkeys(sealed)
            where = _place_in(out, stored.trace.where, added_lines)
            added_lines += text.count("\n") - stored.text.count("\n")
            for fact in held:
                edits.holders[fact].append(where)
            edits.elsewhere.update(_foreign_copies(stored, before, plan, editor.residue_in.leaked))
            if changed := text != stored.text:
                edits.replacements.append(Replacement.of(stored, text), len(text))
                after = replace(after, trace=replace(after.trace, where=where))
            copies = count_copies(stored, plan.masked.intersection(before.leaked_facts), plan.erasure.steps)
            kept = tuple(fact for fact in before.leaked_facts if fact not in plan.masked)
            unsent = editor.residue_in.unsent(stored, before) if plan.masked else ()
            result = RepairedTrace(
                before,
                after,
                plan.dropped,
                plan.redacted,
                copies,
                changed,
                (),
                (),
                unsent,
                kept,
                plan.written,
            )
            edits.results.append(result, len(stored.text))
        edits.ranges.append(range(first, len(edits.replacements)))


def _place_in(out: Path, where: str, added_lines: int) -> str:
    """Turn a trace's place in the input into its place in the output."""
    found = re.search(r":(\d+)( \(item \d+\))?$", where)
    return f"{out}:{int(found[1]) + added_lines}{found[2] or ''}" if found else str(out)


def _foreign_copies(
    stored: StoredTrace, audit: Audit, plan: RepairPlan, leaked: Set[Fact]
) -> Mapping[str, int]:
    """For each value that only other traces leaked, the copies that are masked in this one."""
    own = {fact.value for fact in audit.leaked_facts}
    return {
        fact.value: sum(count_copies(stored, {fact}, plan.erasure.steps).values())
        for fact in plan.masked & leaked
        if fact.value not in own
    }
