"""An audit of many traces as a whole: its totals, and its report, SARIF and baseline files."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from attribution.audit.baseline import BASELINE, Baseline
from attribution.audit.batch import audit_traces
from attribution.audit.budget import DEFAULT_BUDGET, TraceBudget
from attribution.audit.findings import Audit
from attribution.audit.totals import AuditTotals
from attribution.report.folder import AUDIT_REPORT
from attribution.report.sarif import SARIF, SarifLog
from sandbox.errors import InputError
from sandbox.files.atomic import folder_lock
from sandbox.files.outputs import Outputs
from sandbox.matching import Matcher, mask_json
from sandbox.matching.redactor import Redactor
from sandbox.outcome import Erase
from sandbox.parallel.workers import Workers
from sandbox.protection import Protection
from sandbox.traces import SkippedFile, input_files
from sandbox.traces.folders import is_folder
from sandbox.traces.refusals import UnreadLogError
from sandbox.trajectory import Json, scalars

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge

_MOST_FAULTS = 3
_FROM_LINE_NUMBER = re.compile(r":\d+[: ].*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class AuditFiles:
    """The files of an audit, beside its traces."""

    report: Path | None = None
    sarif: Path | None = None
    baseline: Path | None = None
    """The leaks that are accepted."""
    write_baseline: Path | None = None
    """Gets every leak found, beside those that it and `baseline` already list."""
    force: bool = False


class AuditRun:
    """The audits still to come, and what the run has met so far."""

    def __init__(self, protection: Protection, on_error: Callable[[str], object]) -> None:
        self.audits: Iterator[Audit] = iter(())
        self.totals = AuditTotals()
        self.errors: list[str] = []
        self.unread_logs = 0
        """How many of the errors are logs of a kind that cannot be read, and not bad input."""
        self.skipped: list[SkippedFile] = []
        self.internal: list[str] = []
        """The domains that were internal in every trace."""
        self.has_doubts = False
        self.for_files = Redactor()
        """Masks the secrets of every trace so far. SARIF and a baseline use it even under `reveal`."""
        self.for_files.remember(protection.secrets)
        self.for_screen = Redactor() if protection.reveal else self.for_files
        self.written: dict[str, Path] = {}
        """Once the run has ended, its files by their titles."""
        self._given = Redactor(Matcher(protection.secrets))
        self._faults = Counter[str]()
        self._reveal, self._on_error = protection.reveal, on_error

    def masked_json(self, audit: Audit, fields: dict[str, Json]) -> dict[str, Json]:
        """Mask an audit's JSON for the screen. Its file stays as it is, since a script opens it."""
        # A fingerprint is our own hash, and would take longer to decode than all the rest.
        ours = {leak.fingerprint for leak in audit.leaks}
        texts = (text for text in dict.fromkeys(scalars(fields)) if text not in ours)
        if not self.for_screen.remembered_in("\n".join(texts)):
            return fields
        return {
            name: value if name == "file" else mask_json(value, self.for_screen.mask_line, keys=False)
            for name, value in fields.items()
        }

    def _add(self, audit: Audit) -> None:
        self.internal = [one for one in audit.internal if one in self.internal or not self.totals.verdicts]
        self.totals.add(audit)
        self.for_files.remember(audit.secrets)
        self.has_doubts |= bool(audit.doubts)

    def _fail(self, error: InputError) -> None:
        self.unread_logs += isinstance(error, UnreadLogError)
        self.errors.append(self._given.mask(error.command_message))
        shown = error.command_message if self._reveal else self.for_screen.mask_line(self.errors[-1])
        file = _FROM_LINE_NUMBER.sub("", shown)
        self._faults[file] += 1
        if self._faults[file] <= _MOST_FAULTS or file == shown:
            self._on_error(shown)
        elif self._faults[file] == _MOST_FAULTS + 1:
            self._on_error(f"{file}: more of this file is bad than these {_MOST_FAULTS} faults.")

    def _skip(self, skipped: SkippedFile) -> None:
        mask = self._given.mask
        self.skipped.append(replace(skipped, file=Path(mask(str(skipped.file))), reason=mask(skipped.reason)))


class _NothingReadError(Exception):
    """No trace could be read. Raising it discards the new files, so that the earlier ones stay."""


@contextmanager
def open_audit(
    paths: Sequence[Path],
    protection: Protection,
    files: AuditFiles,
    *,
    erase: Erase = Erase.DROP,
    budget: TraceBudget = DEFAULT_BUDGET,
    workers: int | Workers | None = None,
    judge: "ModelJudge | None" = None,
    leaked_at: Sequence[int] = (),
    replay_flags: Sequence[str] = (),
    on_error: Callable[[str], object] = lambda _: None,
) -> Iterator[AuditRun]:
    """Give a run whose `audits` stream, and write its files when the block ends.

    `on_error` gets the message for each input that cannot be read, masked for display: a few for one file.
    """
    run = AuditRun(protection, on_error)
    known = Baseline.read(files.baseline) if files.baseline else None
    audits = audit_traces(
        paths,
        protection,
        erase=erase,
        on_error=run._fail,
        on_skip=run._skip,
        baseline=known,
        budget=budget,
        workers=workers,
        judge=judge,
        leaked_at=leaked_at,
    )
    kinds = {
        "Report": (files.report, AUDIT_REPORT),
        "SARIF": (files.sarif, SARIF),
        "Baseline": (files.write_baseline, BASELINE),
    }
    wanted = {title: (path, kind) for title, (path, kind) in kinds.items() if path}
    watchers: list[Callable[[Audit], object]] = [run._add]
    if files.sarif:
        log = SarifLog()
        watchers.append(log.add)
    if files.write_baseline:
        accepted = Baseline(dict(known.entries), known.notes) if known else Baseline()
        watchers.append(accepted.accept)
    if files.report:
        # The page loads Jinja2 and the viewer.
        from attribution.report.audit_page import AuditReport

        page = AuditReport(protection, erase)
        watchers.append(page.offer)

    with suppress(_NothingReadError), closing(audits), ExitStack() as until_committed, ExitStack() as stack:
        if wanted:
            # Opened first, so that a path that cannot be written is reported before the work.
            outputs = stack.enter_context(_outputs(paths, files, protection, judge))
            opened = {title: stack.enter_context(outputs.open(*each)) for title, each in wanted.items()}
        run.audits = _watched(audits, watchers)
        yield run
        deque(run.audits, maxlen=0)
        if run.errors and not run.totals.verdicts:
            raise _NothingReadError
        if files.report:
            names = list(map(str, paths))
            opened["Report"].write(
                page.html(names, replay_flags, run.errors, run.skipped, files.report.parent)
            )
        if files.sarif:
            opened["SARIF"].write(log.text(run.errors, run.skipped, run.for_files.mask_line))
        if path := files.write_baseline:
            until_committed.enter_context(folder_lock(path))
            merged = Baseline.read(path) if BASELINE.describes(path) else Baseline()
            merged.merge(accepted)
            opened["Baseline"].write(merged.text(run.for_files.mask_line))
        run.written = {title: path for title, (path, _) in wanted.items()}


def _watched(audits: Iterable[Audit], watchers: Sequence[Callable[[Audit], object]]) -> Iterator[Audit]:
    for audit in audits:
        for watch in watchers:
            watch(audit)
        yield audit


def _outputs(
    paths: Sequence[Path], files: AuditFiles, protection: Protection, judge: "ModelJudge | None"
) -> Outputs:
    """Protect what the audit reads from its outputs. Only a baseline may be replaced, and by a baseline."""
    rewritten = (
        files.write_baseline if files.write_baseline and BASELINE.describes(files.write_baseline) else None
    )
    inputs = [*protection.files, *([judge.prompt_file] if judge and judge.prompt_file else [])]
    found = [files.baseline] if files.baseline else []
    for path in paths:
        # The audit itself reports a path that cannot be read, and goes on.
        with suppress(InputError):
            (found if is_folder(path) or path == rewritten else inputs).extend(input_files(path))
    return Outputs(inputs, found=found, force=files.force, private=protection.reveal)
